"""Starts the daemon, and asks it to stop when the user does."""

import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

import moluch_crawler
from moluch_crawler.errors import ExtraMissing, WrongUsage
from moluch_crawler.files.atomic import explaining_errors
from moluch_crawler.files.folder import DataFolder, make_private
from moluch_crawler.store.location import Location

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")


def serve(settings: BaseSettings, port: int) -> bool:
    """Returns once Scrapyd has stopped: whether it did so on request."""
    if not 0 < port < 2**16:
        raise WrongUsage(f"--port {port} is not valid. Give a number from 1 to 65535, such as 6801.")
    if not find_spec("scrapyd"):
        raise ExtraMissing("Scrapyd is not installed.", "scrapyd")
    folder = DataFolder.from_settings(settings)
    environment = os.environ | _settings_for_jobs(settings, folder) | _listening_on(port)
    home = folder.path / "scrapyd"
    with explaining_errors(home):
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.mkdir(exist_ok=True)
        make_private(folder.path)
        (home / ".gitignore").write_text("*\n", encoding="utf-8")
    # The package may be in a checkout that is not installed, and the daemon runs in another folder.
    start = "import sys; sys.path.append(sys.argv[1]); from moluch_crawler.service.daemon import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", start, str(Path(moluch_crawler.__file__).parents[1])],
        cwd=home,
        env=environment,
        # The daemon stops when this pipe closes, so it cannot outlive us, however we end.
        stdin=subprocess.PIPE,
        # Else Ctrl-C would reach each job twice, from the terminal and from the daemon, and cut it short.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as daemon:
        return _wait_for(daemon) == 0


def _settings_for_jobs(settings: BaseSettings, folder: DataFolder) -> dict[str, str]:
    """In the environment, which Scrapyd does not log, and with absolute paths."""
    given = [str(name) for name in settings if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]]
    # Every command sets this one for itself, as each job will.
    given = [name for name in given if name != "TWISTED_REACTOR_ENABLED"]
    for name in given:
        if not name.startswith("MOLUCH_"):
            raise WrongUsage(
                f"{name} would not reach the jobs. Give it to schedule.json: -d setting={name}=…"
            )
    values = {name: str(settings[name]) for name in given} | {"MOLUCH_DATA_DIR": str(folder.path)}
    if settings.get("MOLUCH_DATABASE") and (file := Location.parse(folder.database).file):
        values["MOLUCH_DATABASE"] = str(file)
    return values


def _listening_on(port: int) -> dict[str, str]:
    return {"SCRAPYD_BIND_ADDRESS": "127.0.0.1", "SCRAPYD_HTTP_PORT": str(port)}


def _wait_for(daemon: subprocess.Popen[bytes]) -> int:
    def stop(*_: object) -> None:
        assert daemon.stdin
        daemon.stdin.close()

    for name in _STOP_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), stop)
    while True:
        try:
            # On Windows, a wait with no timeout is deaf to Ctrl-C.
            return daemon.wait(1)
        except subprocess.TimeoutExpired:
            continue
