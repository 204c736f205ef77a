"""`moluch-crawler VERB …`: what `scrapy VERB …` does in the checkout, from any folder."""

import gc
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from moluch_crawler import __version__
from moluch_crawler.commands import readers
from moluch_crawler.utils.console import INSTALLED, as_typed, call_it_installed, write_utf8

_OURS, _SCRAPYS = "moluch_crawler.commands", "scrapy.commands"

_HELP = """\
{name} {version} harvests the journal «Молодой учёный» and other scholarly sites into a database.

Usage: {name} VERB [options]

{verbs}

Scrapy's own verbs work too: shell, fetch, parse, list, settings and others.
The collection is in ./data, unless -s MOLUCH_DATA_DIR=FOLDER names another folder.
`{name} VERB --help` tells more, and `{name} demo` is a good start."""


def main() -> None:
    write_utf8()
    match sys.argv[1:]:
        case ["--version" | "-V", *_]:
            print(f"{INSTALLED} {__version__}")
        case [] | ["--help" | "-h" | "help"]:
            print(_help())
        case ["--help" | "-h" | "help", verb, *_]:
            _execute(verb, ["--help"])
        case [verb, *arguments]:
            _execute(verb, arguments)


def _verbs_in(package: str) -> dict[str, Any]:
    names = (module.name for module in iter_modules(import_module(package).__path__))
    modules = {name: import_module(f"{package}.{name}") for name in names}
    return {name: module.Command for name, module in modules.items() if hasattr(module, "Command")}


def _help() -> str:
    lines = [
        f"  {verb:<11}{command().short_desc()}"
        for verb, command in _verbs_in(_OURS).items()
        if "short_desc" in vars(command)  # the rest are Scrapy's, with a setting changed
    ]
    return _HELP.format(name=INSTALLED, version=__version__, verbs="\n".join(lines))


def _execute(verb: str, arguments: list[str]) -> None:
    call_it_installed()
    # Most of what the imports make stays, so the collector would walk it in vain.
    gc.set_threshold(50_000, 20, 20)
    if verb in readers.VERBS and (status := readers.run_without_scrapy(verb, arguments)) is not None:
        gc.freeze()  # Spares the walk at the exit.
        sys.exit(status)
    _execute_with_scrapy(verb, arguments)


def _execute_with_scrapy(verb: str, arguments: list[str]) -> None:
    from scrapy import cmdline
    from scrapy.commands import ScrapyHelpFormatter

    class HelpFormatter(ScrapyHelpFormatter):
        def format_help(self) -> str:
            return as_typed(super().format_help())

    _check(verb)
    # This wins over the scrapy.cfg of whatever project the folder belongs to.
    os.environ["SCRAPY_SETTINGS_MODULE"] = "moluch_crawler.settings"
    # As in a project, a user's pipeline or exporter may be a file in this folder.
    sys.path.append(os.fspath(Path.cwd()))
    # Scrapy writes its own name into each usage line, and has no hook for another.
    vars(cmdline)["ScrapyHelpFormatter"] = HelpFormatter
    cmdline.execute([INSTALLED, verb, *arguments])


def _check(verb: str) -> None:
    verbs = _verbs_in(_OURS) | _verbs_in(_SCRAPYS)
    if verb in verbs:
        return
    if verb.startswith("-"):
        problem = f"Write the verb first, then its options: {INSTALLED} VERB [options]."
    else:
        close = get_close_matches(verb.lower(), verbs, n=1)
        problem = f"There is no verb {verb!r}." + (f" Did you mean {close[0]}?" if close else "")
    print(f"Wrong usage: {problem} `{INSTALLED} --help` lists the verbs.", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
