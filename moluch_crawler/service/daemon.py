"""Scrapyd itself, in the current folder: deploys, then listens, until standard input closes."""

import json
import os
import re
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from scrapyd import Config, get_application
from scrapyd.exceptions import RunnerError
from scrapyd.interfaces import IEggStorage, IPoller, ISpiderScheduler
from scrapyd.spiderqueue import SqliteSpiderQueue
from scrapyd.webservice import spider_list
from twisted import logger
from twisted.application.internet import TCPServer, TimerService
from twisted.application.service import IService
from twisted.internet import reactor as installed_reactor
from twisted.internet.defer import DeferredList
from twisted.internet.error import CannotListenError, ProcessExitedAlready
from twisted.web.server import Request

from moluch_crawler.errors import MoluchError
from moluch_crawler.files.atomic import explaining_errors
from moluch_crawler.service.egg import PROJECT, build_egg
from moluch_crawler.terminal.console import counted, say
from moluch_crawler.terminal.exits import tell

# Their types are zope interfaces, which mypy cannot follow.
reactor: Any = installed_reactor
log: Any = logger

_SECONDS_TO_STOP = 60
# Any port, as an SSH tunnel may have another.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost\.?|\[::1\])(:\d+)?", re.I)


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


def main() -> None:
    try:
        _run()
    except MoluchError as error:
        sys.exit(tell(error))


def _run() -> None:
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
    with _claim_folder():
        _deploy(application, config)
        services.startService()
        say(
            f"Scrapyd is at http://127.0.0.1:{port}/ with {PROJECT} deployed. Ctrl-C stops it.\n"
            f"Jobs harvest into {os.environ['MOLUCH_DATA_DIR']}. To start one:\n"
            f"  curl http://127.0.0.1:{port}/schedule.json -d project={PROJECT} -d spider=moluch"
        )
        shown = log.FilteringLogObserver(log.textFileLogObserver(sys.stderr), [log.LogLevelFilterPredicate()])
        log.globalLogBeginner.beginLoggingTo([shown], discardBuffer=True, redirectStandardIO=False)
        reactor.addSystemEventTrigger("before", "shutdown", _stop_jobs, services)
        threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
        reactor.run()
    say("Scrapyd has stopped.")


def _listen(services: Any) -> str:
    """Takes the port. Clients wait there until the reactor runs, so none finds the project missing."""
    port = os.environ["SCRAPYD_HTTP_PORT"]
    try:
        services.privilegedStartService()
    except CannotListenError as error:
        raise MoluchError(
            f"Port {port} cannot be used: {error.socketError.strerror}. "
            "Stop the program that has it, or choose another with --port."
        ) from None
    return port


def _claim_folder() -> Any:
    try:
        return FileLock(".lock").acquire(timeout=0)
    except Timeout:
        raise MoluchError(
            f"Another Scrapyd already serves {os.environ['MOLUCH_DATA_DIR']}. "
            "Use that one, or name another folder with -s MOLUCH_DATA_DIR=…"
        ) from None


def _deploy(application: Any, config: Config) -> None:
    """What addversion.json does, but an egg that cannot be loaded is not kept."""
    eggs = application.getComponent(IEggStorage)
    version = str(int(time.time()))
    with explaining_errors(Path(config.get("eggs_dir")).absolute()):
        eggs.put(build_egg(), PROJECT, version)
    try:
        spider_list.set(PROJECT, None, runner=config.get("runner"))
    except RunnerError as error:
        eggs.delete(PROJECT, version)
        cause = str(error).strip().rpartition("\n")[2]
        raise MoluchError(f"The deploy failed: {cause}. `scrapy list` may tell more.") from None
    if (latest := eggs.list(PROJECT)[-1]) != version:
        say(f"Jobs will run version {latest}, which sorts after {version}. delversion.json removes it.")
    for component in (IPoller, ISpiderScheduler):
        application.getComponent(component).update_projects()


def _stop_at_end_of_input() -> None:
    # Not sys.stdin, whose lock a thread must not hold when Python exits.
    while os.read(0, 1024):
        pass
    reactor.callFromThread(reactor.stop)


def _stop_jobs(services: Any) -> Any:
    """Scrapyd alone would leave them running. Pending jobs stay in its queue for the next start."""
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
