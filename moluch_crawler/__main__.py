"""Runs `moluch-crawler COMMAND`, which does from any folder what `scrapy COMMAND` does in the checkout."""

import argparse
import gc
import logging
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, NoReturn

from moluch_crawler import __version__
from moluch_crawler import settings as project_settings
from moluch_crawler.utils.console import INSTALLED, as_typed, say, use_installed_name, wrapped, write_utf8
from moluch_crawler.utils.exits import exit_status, refuse_misspelt
from moluch_crawler.utils.files import DataFolder

_OURS, _SCRAPYS = "moluch_crawler.commands", "scrapy.commands"
_WITHOUT_SCRAPY = ("search", "status")
"""These commands skip the import of Scrapy, which takes longer than their work."""

_HELP = """\
Version {version} of {name} harvests the journal «Молодой учёный» and other scholarly sites into a database.

Usage: {name} COMMAND [options]

{commands}

Scrapy's own commands, such as shell, fetch and parse, work too. \
The collection is in ./data, unless -s MOLUCH_DATA_DIR=FOLDER names another folder. \
Run `{name} COMMAND --help` to read about a command, or `{name} demo` to try the program."""


def main() -> None:
    """Run the command that `sys.argv` names, or print the help or the version."""
    write_utf8()
    match sys.argv[1:]:
        case ["--version" | "-V", *_]:
            print(f"{INSTALLED} {__version__}")
        case [] | ["--help" | "-h" | "help"]:
            print(_help())
        case ["--help" | "-h" | "help", command, *_]:
            _execute(command, ["--help"])
        case [command, *arguments]:
            _execute(command, arguments)


def _commands_in(package: str) -> dict[str, Any]:
    names = (module.name for module in iter_modules(import_module(package).__path__))
    modules = {name: import_module(f"{package}.{name}") for name in names}
    return {name: module.Command for name, module in modules.items() if hasattr(module, "Command")}


def _help() -> str:
    lines = [
        f"  {command:<11}{cls().short_desc()}"
        for command, cls in _commands_in(_OURS).items()
        if "short_desc" in vars(cls)  # The others only adapt Scrapy's commands.
    ]
    text = _HELP.format(name=INSTALLED, version=__version__, commands="\n".join(lines))
    return wrapped(text, 80)


def _execute(command: str, arguments: list[str]) -> None:
    use_installed_name()
    # Imports create objects that live to the end, so frequent garbage collection only costs time.
    gc.set_threshold(50_000, 20, 20)
    if command in _WITHOUT_SCRAPY and (status := _execute_without_scrapy(command, arguments)) is not None:
        gc.freeze()  # This skips the garbage collection at exit.
        sys.exit(status)
    _execute_with_scrapy(command, arguments)


class _QuietParser(argparse.ArgumentParser):
    """Raises an error where argparse would print it and exit."""

    def error(self, message: str) -> NoReturn:
        raise argparse.ArgumentError(None, message)


def _execute_without_scrapy(command: str, arguments: list[str]) -> int | None:
    """Run the command and return its exit status.

    Return None if Scrapy must handle the command line, which has --help, an option of Scrapy's, or a mistake.
    """
    tool = import_module(f"moluch_crawler.tools.{command}")
    parser = _QuietParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-s", "--set", action="append", default=[])
    tool.add_options(parser)
    try:
        opts, args = parser.parse_known_args(arguments)
    except argparse.ArgumentError:
        return None
    if any(each.startswith("-") for each in args) or not all("=" in each for each in opts.set):
        return None
    settings = vars(project_settings) | dict(each.split("=", 1) for each in opts.set)

    def work() -> None:
        refuse_misspelt(settings)
        tool.run(args, opts, DataFolder.from_settings(settings))

    return exit_status(work)


def _execute_with_scrapy(command: str, arguments: list[str]) -> None:
    from scrapy import cmdline
    from scrapy.commands import ScrapyHelpFormatter

    class HelpFormatter(ScrapyHelpFormatter):
        def format_help(self) -> str:
            return as_typed(super().format_help())

    _refuse_unknown_command(command)
    # This wins over the scrapy.cfg of whatever project the folder belongs to.
    os.environ["SCRAPY_SETTINGS_MODULE"] = "moluch_crawler.settings"
    # As in a project, a user's pipeline or exporter may be a file in this folder.
    sys.path.append(os.fspath(Path.cwd()))
    # Scrapy writes its own name into each usage line, and has no hook for another.
    vars(cmdline)["ScrapyHelpFormatter"] = HelpFormatter
    cmdline.execute([INSTALLED, command, *arguments])


def _refuse_unknown_command(command: str) -> None:
    commands = _commands_in(_OURS) | _commands_in(_SCRAPYS)
    if command in commands:
        return
    if command.startswith("-"):
        problem = f"Write the command first, then its options: {INSTALLED} COMMAND [options]."
    else:
        close = get_close_matches(command.lower(), commands, n=1)
        problem = f"There is no command {command!r}." + (f" Did you mean {close[0]}?" if close else "")
    say(f"Wrong usage: {problem} `{INSTALLED} --help` lists the commands.", logging.ERROR)
    sys.exit(2)


if __name__ == "__main__":
    main()
