import threading
from types import SimpleNamespace

import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer


@pytest.fixture(scope="module")
def ftp(tmp_path_factory):
    folder, users = tmp_path_factory.mktemp("ftp"), DummyAuthorizer()
    users.add_user("anna", "se#cret", str(folder), perm="elamw")
    handler = type("Handler", (FTPHandler,), {"authorizer": users, "auth_failed_timeout": 0})
    server, stop = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop()), threading.Event()

    def serve():
        while not stop.is_set():
            server.serve_forever(timeout=0.05, blocking=False, handle_exit=False)
        server.close_all()

    thread = threading.Thread(target=serve)
    thread.start()
    yield SimpleNamespace(folder=folder, url=f"ftp://anna:se%23cret@127.0.0.1:{server.address[1]}")
    stop.set()
    thread.join()
