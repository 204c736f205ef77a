"""Requests and responses, as a site and the server exchange them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from http.client import responses
from typing import Literal, NamedTuple

HTML = "text/html; charset=utf-8"


@dataclass(slots=True)
class Request:
    path: str  # with the query
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    method: str = "GET"
    time: float = 0.0  # time.monotonic() on arrival
    status: int | None = None  # of the answer, if it had one

    @property
    def route(self) -> str:
        return self.path.partition("?")[0]

    @property
    def base_url(self) -> str:
        return f"http://{self.headers.get('host', '127.0.0.1')}"


class Response:
    """Text is sent as UTF-8, and anything is HTML unless ``headers`` gives a ``Content-Type``."""

    def __init__(self, status: int = 200, body: bytes | str = b"", headers: Mapping[str, str] | None = None):
        self.status = status
        self.body = body.encode() if isinstance(body, str) else body
        self.headers = {"Content-Type": HTML} | {
            name.title(): value for name, value in (headers or {}).items()
        }

    def as_gzip(self, stream: bytes) -> "Response":
        """The same answer, with ``stream`` for its compressed body."""
        return Response(self.status, stream, self.headers | {"Content-Encoding": "gzip"})

    def head(self, framing: str) -> bytes:
        """The status line and the headers; ``framing`` is the one that says where the body ends."""
        lines = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items() if value)
        return f"HTTP/1.1 {self.status} {responses.get(self.status, '')}\r\n{lines}{framing}\r\n\r\n".encode()


class Wire(NamedTuple):
    """An answer given as raw bytes, for what a well-formed response cannot do."""

    status: int | None
    chunks: Iterable[bytes]
    then: Literal["serve", "close", "reset", "hang"]


Site = Callable[[Request], Response]
