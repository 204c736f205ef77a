"""A keep-alive HTTP/1.1 server on loopback, in a thread of its own, that logs and misbehaves on request."""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from .fault_plan import FaultPlan, is_article
from .faults import require_loopback
from .messages import Request, Response, Site, Wire

logger = logging.getLogger(__name__)
_MAX_HEAD = 256 * 1024


class Server:
    """``site``, ``latency``, ``log`` and ``faults`` may be changed while it runs."""

    def __init__(self, site: Site, host: str, port: int, latency: float, log: bool) -> None:
        require_loopback(host)
        self.site, self.host, self.port, self.latency, self.log = site, host, port, latency, log
        self.faults = FaultPlan()
        self.requests: list[Request] = []
        self._running: tuple[threading.Thread, asyncio.AbstractEventLoop, asyncio.Event] | None = None

    @property
    def url(self) -> str:
        return f"http://{self.host}:{self.port}"

    @property
    def start_url(self) -> str:
        return f"{self.url}/archive/"

    @property
    def paths(self) -> list[str]:
        return [request.path for request in self.requests]

    @property
    def article_requests(self) -> list[Request]:
        return list(filter(is_article, self.requests))

    def start(self) -> None:
        """Listens on the port that it had before, if it had one."""
        if self._running:
            return
        listener = socket.create_server((self.host, self.port), backlog=1024)
        self.port = listener.getsockname()[1]
        loop, stopping = asyncio.SelectorEventLoop(), asyncio.Event()
        thread = threading.Thread(
            target=loop.run_until_complete,
            args=[self._serve(listener, stopping)],
            name="test site",
            daemon=True,
        )
        self._running = thread, loop, stopping
        thread.start()

    def stop(self) -> None:
        """Stops listening, and drops the open connections."""
        if self._running:
            (thread, loop, stopping), self._running = self._running, None
            loop.call_soon_threadsafe(stopping.set)
            thread.join()
            loop.close()

    async def _serve(self, listener: socket.socket, stopping: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        transports: set[asyncio.Transport] = set()
        server = await loop.create_server(lambda: _Connection(self, transports), sock=listener, backlog=1024)
        await stopping.wait()
        # Connections that are being accepted have no transport yet: let them get one, to be dropped too.
        loop.remove_reader(listener)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        server.close()
        while transports:
            for transport in list(transports):
                transport.abort()
            await asyncio.sleep(0)

    def answer(self, request: Request) -> Wire:
        try:
            response = self.faults.respond(self.site, request)
        except Exception:
            logger.exception("The site failed on %s", request.path)
            response = Response(500)
        request.status = response.status
        if self.log:
            self.requests.append(request)
        if isinstance(response, Wire):
            return response
        head = response.head(f"Content-Length: {len(response.body)}")
        closing = request.headers.get("connection", "").lower() == "close"
        data = head if request.method == "HEAD" else head + response.body
        return Wire(response.status, [data], "close" if closing else "serve")


class _Connection(asyncio.Protocol):
    def __init__(self, server: Server, transports: set[asyncio.Transport]) -> None:
        self._server, self._transports = server, transports
        self._received = b""
        self._busy = False
        self._paused = False
        self._sending: Wire | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._transports.add(self._transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transports.discard(self._transport)

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        self._paused = False
        asyncio.get_running_loop().call_soon(self._send)

    def data_received(self, data: bytes) -> None:
        self._received += data
        if self._busy:
            return
        head, end, rest = self._received.partition(b"\r\n\r\n")
        # A TLS handshake has no blank line to wait for.
        if not head[:1].isalpha() or len(head) > _MAX_HEAD:
            self._transport.close()
        elif end:
            self._received, self._busy = rest, True
            wire = self._server.answer(_parse(head))
            wire = wire._replace(chunks=iter(wire.chunks))
            if self._server.latency:
                asyncio.get_running_loop().call_later(self._server.latency, self._send, wire)
            else:
                self._send(wire)

    def _send(self, wire: Wire | None = None) -> None:
        wire = self._sending = wire or self._sending
        if wire is None or self._transport.is_closing():
            return
        for chunk in wire.chunks:
            self._transport.write(chunk)
            if self._paused or self._transport.is_closing():
                return
        self._sending = None
        if wire.then == "close":
            self._transport.close()
        elif wire.then == "reset":
            self._transport.abort()
        elif wire.then == "serve":
            self._busy = False
            if self._received:
                asyncio.get_running_loop().call_soon(self.data_received, b"")


def _parse(head: bytes) -> Request:
    first, *lines = head.decode(errors="replace").split("\r\n")
    method, _, target = first.partition(" ")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return Request(target.rpartition(" ")[0], headers, method, time.monotonic())


@contextmanager
def serve(
    site: Site, host: str = "127.0.0.1", port: int = 0, *, latency: float = 0.0, log: bool = True
) -> Iterator[Server]:
    server = Server(site, host, port, latency, log)
    server.start()
    try:
        yield server
    finally:
        server.stop()
