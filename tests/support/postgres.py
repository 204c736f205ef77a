"""A real PostgreSQL server for the tests and benchmarks, from the machine's own programs."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

PASSWORD = "s3cret-pw"


def find_programs():
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return found[-1].parent if found else None


class Postgres:
    def __init__(self, programs, *, fsync=False):
        self._programs = programs
        self._fsync = fsync
        # The server refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="moluch-postgres-"))
        (self._folder / "password").write_text(PASSWORD, encoding="utf-8")
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb",
            "-D",
            "db",
            "-U",
            "moluch",
            "--pwfile=password",
            "-A",
            "md5",
            "-E",
            "UTF8",
            "--locale=C",
            "-N",
        )
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = (
            f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync={self._fsync}"
        )
        self._run("pg_ctl", "-D", "db", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "db", "-m", "fast", "-w", "stop")

    @property
    def pid(self):
        return int((self._folder / "db" / "postmaster.pid").read_text(encoding="utf-8").split()[0])

    def url(self, database):
        return f"postgresql://moluch:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        import psycopg

        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="session")
def postgres():
    programs = find_programs()
    if not programs:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's initdb is not on this machine")
    with Postgres(programs) as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_address(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "collection.sqlite")
    return request.getfixturevalue("postgres_url")
