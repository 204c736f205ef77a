"""Runs Scrapyd for `scrapy serve`, with this project deployed.

`serve` runs in the user's terminal. It starts a second process, in which `run_scrapyd` deploys the project
and listens until its standard input closes. This module needs the `scrapyd` extra.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from importlib.resources import files
from importlib.resources.abc import Traversable
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from filelock import FileLock, Timeout
from scrapy.settings import BaseSettings
from scrapyd import Config, get_application
from scrapyd.exceptions import RunnerError
from scrapyd.interfaces import IEggStorage, IPoller, ISpiderScheduler
from scrapyd.spiderqueue import SqliteSpiderQueue
from scrapyd.webservice import spider_list
from twisted import logger
from twisted.application.internet import TCPServer, TimerService
from twisted.application.service import IService
from twisted.internet.defer import DeferredList
from twisted.internet.error import CannotListenError, ProcessExitedAlready
from twisted.web.server import Request

from moluch_crawler import __version__
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.store.connection import Location
from moluch_crawler.tools.processes import start_process, typed_settings
from moluch_crawler.utils.console import counted, say
from moluch_crawler.utils.exits import report_error
from moluch_crawler.utils.files import DataFolder, explaining_errors, make_private

PROJECT = "moluch_crawler"

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")
_SECONDS_TO_STOP = 60
# Any port is allowed, as an SSH tunnel may use another.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost\.?|\[::1\])(:\d+)?", re.I)

# Its types are zope interfaces, which mypy cannot follow.
log: Any = logger


def serve(settings: BaseSettings, port: int) -> bool:
    """Run Scrapyd in another process until it stops, and return whether it stopped on request."""
    if not 0 < port < 2**16:
        raise WrongUsage(f"--port {port} is not valid. Give a number from 1 to 65535, such as 6801.")
    folder = DataFolder.from_settings(settings)
    environment = os.environ | _settings_for_jobs(settings, folder)
    environment |= {"SCRAPYD_BIND_ADDRESS": "127.0.0.1", "SCRAPYD_HTTP_PORT": str(port)}
    home = folder.path / "scrapyd"
    with explaining_errors(home):
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.mkdir(exist_ok=True)
        make_private(folder.path)
        (home / ".gitignore").write_text("*\n", encoding="utf-8")
    # The daemon stops when this pipe closes, so it cannot outlive us, however we end.
    with start_process(run_scrapyd, cwd=home, env=environment, stdin=subprocess.PIPE) as daemon:
        return _wait_for(daemon) == 0


def _settings_for_jobs(settings: BaseSettings, folder: DataFolder) -> dict[str, str]:
    """Return the user's settings as environment variables, which Scrapyd does not log. Paths are absolute."""
    names = typed_settings(settings)
    for name in names:
        if not name.startswith("MOLUCH_"):
            raise WrongUsage(
                f"{name} would not reach the jobs. Give it to schedule.json: -d setting={name}=…"
            )
    values = {name: str(settings[name]) for name in names} | {"MOLUCH_DATA_DIR": str(folder.path)}
    if settings.get("MOLUCH_DATABASE") and (file := Location.parse(folder.database).file):
        values["MOLUCH_DATABASE"] = str(file)
    return values


def _wait_for(daemon: subprocess.Popen[bytes]) -> int:
    """Wait for the daemon and return its exit status. A signal to this process asks it to stop."""

    def stop(*_: object) -> None:
        assert daemon.stdin
        daemon.stdin.close()

    for name in _STOP_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), stop)
    while True:
        try:
            # On Windows, a wait with no timeout ignores Ctrl-C.
            return daemon.wait(1)
        except subprocess.TimeoutExpired:
            continue


def build_egg() -> BytesIO:
    """Pack the running package as an egg for Scrapyd. Unlike `scrapyd-deploy`, this needs no checkout."""
    egg = BytesIO()
    with ZipFile(egg, "w", ZIP_DEFLATED) as archive:
        archive.writestr(
            "EGG-INFO/PKG-INFO", f"Metadata-Version: 1.1\nName: {PROJECT}\nVersion: {__version__}\n"
        )
        archive.writestr("EGG-INFO/entry_points.txt", f"[scrapy]\nsettings = {PROJECT}.settings\n")
        _add_to_egg(archive, files(PROJECT), PROJECT)
    egg.seek(0)
    return egg


def _add_to_egg(archive: ZipFile, entry: Traversable, name: str) -> None:
    if entry.is_file():
        archive.writestr(name, entry.read_bytes())
    elif entry.is_dir() and entry.name != "__pycache__":
        for child in entry.iterdir():
            _add_to_egg(archive, child, f"{name}/{child.name}")


class _LocalRequest(Request):
    """Refuses what another site's page makes the user's browser send, directly or by DNS rebinding."""

    def process(self) -> None:
        request: Any = self
        host, origin = ((request.getHeader(name) or b"").decode("latin-1") for name in (b"Host", b"Origin"))
        if host and not _LOOPBACK_HOST.fullmatch(host):
            self._refuse("The Host header names another machine. Use 127.0.0.1 or localhost in the URL.")
        elif origin and origin.lower() != f"http://{host.lower()}":
            self._refuse("The Origin header names another site, and a web page may not use this server.")
        else:
            super().process()  # type: ignore[no-untyped-call]

    def _refuse(self, message: str) -> None:
        request: Any = self
        request.setResponseCode(403)
        request.setHeader("Content-Type", "application/json")
        request.write(json.dumps({"status": "error", "message": message}).encode() + b"\n")
        request.finish()


class ErasingQueue(SqliteSpiderQueue):  # type: ignore[misc]
    """Overwrites a job's arguments, which may hold a password, when the job leaves the queue."""

    def __init__(self, config: Config, project: str) -> None:
        super().__init__(config, project)
        self.q.conn.execute("PRAGMA secure_delete = ON")


def run_scrapyd() -> None:
    """Run Scrapyd in the current folder. This is the main function of the second process."""
    try:
        _run()
    except MoluchError as error:
        sys.exit(report_error(error))


def _run() -> None:
    # Importing a reactor installs it, which only Scrapyd's own process may do.
    reactor: Any = import_module("twisted.internet.reactor")
    config = Config()
    config.cp.read_dict({"scrapyd": {"poll_interval": "1", "unix_socket_path": ""}})
    if config.get("spiderqueue") == "scrapyd.spiderqueue.SqliteSpiderQueue":
        config.cp.set("scrapyd", "spiderqueue", f"{__name__}.{ErasingQueue.__name__}")
    application = get_application(config)
    services = application.getComponent(IService)
    server: Any = next(service for service in services if isinstance(service, TCPServer))
    _, site = server.args
    site.requestFactory = _LocalRequest
    port = _listen(services)
    with _lock_folder():
        _deploy(application, config)
        services.startService()
        say(
            f"Scrapyd is at http://127.0.0.1:{port}/ with {PROJECT} deployed. Ctrl-C stops it.\n"
            f"Jobs harvest into {os.environ['MOLUCH_DATA_DIR']}. This one harvests all of moluch.ru:\n"
            f"  curl http://127.0.0.1:{port}/schedule.json -d project={PROJECT} -d spider=moluch"
        )
        shown = log.FilteringLogObserver(log.textFileLogObserver(sys.stderr), [log.LogLevelFilterPredicate()])
        log.globalLogBeginner.beginLoggingTo([shown], discardBuffer=True, redirectStandardIO=False)
        reactor.addSystemEventTrigger("before", "shutdown", _stop_jobs, reactor, services)
        threading.Thread(target=_stop_at_end_of_input, args=[reactor], daemon=True).start()
        reactor.run()
    say("Scrapyd has stopped.")


def _listen(services: Any) -> str:
    """Bind the port and return it. Clients wait until the reactor runs, so none finds the project missing."""
    port = os.environ["SCRAPYD_HTTP_PORT"]
    try:
        services.privilegedStartService()
    except CannotListenError as error:
        raise MoluchError(
            f"Port {port} cannot be used: {error.socketError.strerror}. "
            "Stop the program that has it, or choose another with --port."
        ) from None
    return port


def _lock_folder() -> Any:
    try:
        return FileLock(".lock").acquire(timeout=0)
    except Timeout:
        raise MoluchError(
            f"Another Scrapyd already serves {os.environ['MOLUCH_DATA_DIR']}. "
            "Use that one, or name another folder with -s MOLUCH_DATA_DIR=…"
        ) from None


def _deploy(application: Any, config: Config) -> None:
    """Deploy the project as addversion.json does, but delete the egg again if it cannot be loaded."""
    eggs = application.getComponent(IEggStorage)
    version = str(int(time.time()))
    with explaining_errors(Path(config.get("eggs_dir")).absolute()):
        eggs.put(build_egg(), PROJECT, version)
    try:
        spider_list.set(PROJECT, None, runner=config.get("runner"))
    except RunnerError as error:
        eggs.delete(PROJECT, version)
        cause = str(error).strip().rpartition("\n")[2]
        raise MoluchError(f"The deploy failed: {cause}. `scrapy list` may say more.") from None
    if (latest := eggs.list(PROJECT)[-1]) != version:
        say(f"Jobs will run version {latest}, which sorts after {version}. delversion.json removes it.")
    for component in (IPoller, ISpiderScheduler):
        application.getComponent(component).update_projects()


def _stop_at_end_of_input(reactor: Any) -> None:
    # sys.stdin is not used, as a thread must not hold its lock when Python exits.
    while os.read(0, 1024):
        pass
    reactor.callFromThread(reactor.stop)


def _stop_jobs(reactor: Any, services: Any) -> Any:
    """Stop the running jobs, which Scrapyd would leave running. Pending jobs stay queued for the next start."""
    poller: Any = next(service for service in services if isinstance(service, TimerService))
    poller.stopService()
    jobs = list(services.getServiceNamed("launcher").processes.values())
    if jobs:
        say(f"Stopping {counted(len(jobs), 'job')}. The next one resumes.")
    _signal(jobs, "INT")
    reactor.callLater(_SECONDS_TO_STOP, _signal, jobs, "KILL")
    return DeferredList([job.deferred for job in jobs])


def _signal(jobs: list[Any], name: str) -> None:
    for job in jobs:
        with suppress(ProcessExitedAlready):
            job.transport.signalProcess(name)
