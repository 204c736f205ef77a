"""Keeps a request from private addresses. The connection uses the very answer that was checked."""

from collections.abc import Hashable
from typing import Any

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure
from twisted.web.client import HTTPConnectionPool

from moluch_crawler.addresses.private import PRIVATE_REASON, is_private
from moluch_crawler.sources.reading import PageSkipped

FROM_PRIVATE = "private"
"""The flag of a response that came from a private address."""


class PrivateAddress(PageSkipped, IgnoreRequest):
    def __init__(self, reason: str = PRIVATE_REASON) -> None:
        super().__init__(reason)


async def seems_private(host: str, *, look_up: bool) -> bool:
    """A name that does not resolve is public: behind a proxy, public names often do not."""
    if is_private(host):
        return True
    if not look_up:
        return False
    answers = await maybe_deferred_to_future(_Lookup(_reactor().nameResolver, host).answers)
    return any(is_private(answer.host) for answer in answers)


def came_from_private(response: Response) -> bool:
    """One that was stopped at its headers has no address, and leads nowhere either."""
    return response.ip_address is None or is_private(str(response.ip_address))


class PublicPool(HTTPConnectionPool):
    def __init__(self, most_per_host: int) -> None:
        super().__init__(_reactor())  # type: ignore[no-untyped-call]
        self.maxPersistentPerHost = most_per_host

    def getConnection(self, key: Hashable, endpoint: Any) -> Deferred[Any]:
        return super().getConnection(key, _PublicEndpoint(endpoint))  # type: ignore[arg-type]


class _PublicEndpoint:
    """Is the endpoint's name resolver for the length of one call, and hides the private answers from it."""

    def __init__(self, endpoint: Any) -> None:
        self._endpoint = endpoint
        self._names = _reactor().nameResolver
        self._has_only_private = False

    def connect(self, factory: Any) -> Any:
        _reactor().installNameResolver(self)
        try:
            return self._endpoint.connect(factory).addCallbacks(self._connected, self._failed)
        finally:
            _reactor().installNameResolver(self._names)

    def resolveHostName(self, receiver: Any, host: str, portNumber: int = 0) -> None:
        def pass_on(answers: list[Any]) -> None:
            public = [answer for answer in answers if not is_private(answer.host)]
            self._has_only_private = bool(answers) and not public
            for answer in public:
                receiver.addressResolved(answer)
            receiver.resolutionComplete()

        _Lookup(self._names, host, portNumber).answers.addCallback(pass_on)

    def _connected(self, protocol: Any) -> Any:
        # Holds even if Twisted comes to look names up in some other way.
        if is_private(protocol.transport.getPeer().host):
            protocol.transport.abortConnection()
            raise PrivateAddress
        return protocol

    def _failed(self, failure: Failure) -> Failure:
        if self._has_only_private:
            raise PrivateAddress
        return failure


class _Lookup:
    """Twisted's IResolutionReceiver."""

    def __init__(self, names: Any, host: str, port: int = 0) -> None:
        self.answers: Deferred[list[Any]] = Deferred()
        self._found: list[Any] = []
        names.resolveHostName(self, host, port)

    def resolutionBegan(self, resolution: object) -> None:
        pass

    def addressResolved(self, address: object) -> None:
        self._found.append(address)

    def resolutionComplete(self) -> None:
        self.answers.callback(self._found)


def _reactor() -> Any:
    # Importing it at the top would install the wrong one.
    from twisted.internet import reactor

    return reactor
