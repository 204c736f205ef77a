"""Builds the Next.js journal, and serves it on loopback. Only this needs Node."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.commands import wait_until

APP = Path(__file__).with_name("journal")
_NEXT = ("node", APP / "node_modules/next/dist/bin/next")
_QUIET = {"NEXT_TELEMETRY_DISABLED": "1"}

needs_build = pytest.mark.skipif(
    not (shutil.which("node") and (APP / ".next/BUILD_ID").exists()),
    reason="`make record` has not built the journal",
)


def build():
    if not (npm := shutil.which("npm")):
        raise SystemExit("Recording needs Node.js 20.9 or later, with npm. Install it, and run this again.")
    for command in ([npm, "install", "--no-package-lock", "--no-audit", "--no-fund"], [*_NEXT, "build"]):
        if subprocess.run(command, cwd=APP, env=os.environ | _QUIET).returncode:
            raise SystemExit("The journal was not built: see the error above. The cassettes are unchanged.")


@contextmanager
def next_server(contents):
    """Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        data, log = Path(folder, "journal.json"), Path(folder, "log.txt")
        data.write_text(json.dumps(contents.for_the_server()), encoding="utf-8")
        command = [*_NEXT, "start", "-H", "127.0.0.1", "-p", str(port)]
        env = os.environ | _QUIET | {"JOURNAL": str(data)}
        with log.open("wb") as output:
            server = subprocess.Popen(command, cwd=APP, env=env, stdout=output, stderr=output)
        try:
            wait_until(lambda: server.poll() is not None or b"Ready" in log.read_bytes())
            assert server.poll() is None, log.read_text(encoding="utf-8")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()
