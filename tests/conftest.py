import gc
import os
import runpy

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import Workspace
from tests.support.forks import ForkServer
from tests.support.shared import ROOT
from tests.testsite import Journal, serve

pytest_plugins = ["tests.support.postgres"]

# The same examples on every run, and none judged by its time.
settings.register_profile(
    "steady", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")

GUARD = ROOT / "tests" / "support" / "guard"
runpy.run_path(str(GUARD / "sitecustomize.py"))

SLOW_FIXTURES = {"postgres", "server", "work"}
SLOW_FOLDERS = ("crawls", "extensions", "middlewares", "nextjs", "spiders/any_journal", "tools")
SLOW_IMPORTS = {"Harvest", "Process", "Workspace", "run_spider"}


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the tests import lives to the end, and the garbage collector would walk it again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_ignore_collect(collection_path, config):
    """A quick run need not even import the slow folders."""
    is_slow = any(collection_path == ROOT / "tests" / folder for folder in SLOW_FOLDERS)
    return (is_slow and config.option.markexpr == "not slow") or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """What crawls, or needs another program, is slow."""
    for item in items:
        on_postgres = "[postgresql" in item.name or "-postgresql" in item.name
        in_slow_folder = item.nodeid.removeprefix("tests/").startswith(SLOW_FOLDERS)
        crawls = SLOW_IMPORTS & vars(item.module).keys()
        if on_postgres or crawls or in_slow_folder or SLOW_FIXTURES & {*item.fixturenames}:
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def clean_environment():
    """Before any other fixture, so that the servers and crawls of wider scopes are guarded too."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("MOLUCH_", "SCRAPY_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("PYTHONPATH", str(GUARD))
        yield


@pytest.fixture(scope="session", autouse=True)
def _fork_server(clean_environment):
    with ForkServer() as Workspace.fork_server:
        yield


@pytest.fixture(scope="session")
def _guard_log(tmp_path_factory, clean_environment):
    log = tmp_path_factory.mktemp("guard") / "refused.txt"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NETWORK_GUARD_LOG", str(log))
        yield log


@pytest.fixture(autouse=True)
def refused_hosts(_guard_log):
    """Fails a test that tried to leave loopback, even where the product swallowed the error."""
    yield _guard_log
    if _guard_log.exists():
        hosts = _guard_log.read_text(encoding="utf-8").split()
        _guard_log.unlink()
        pytest.fail(f"the test tried to reach {hosts}")


@pytest.fixture
def work(tmp_path):
    with Workspace(tmp_path) as workspace:
        yield workspace


@pytest.fixture
def journal():
    return Journal(issues=3, articles_per_issue=4)


@pytest.fixture
def server(journal):
    with serve(journal) as running:
        yield running
