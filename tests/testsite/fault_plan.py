"""Which requests meet which faults."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from .faults import Fault, status
from .messages import Request, Response, Site, Wire

Chooser = Callable[[Request], bool]

_ARTICLE = re.compile(r"/archive/\d+/\d+/?")
_ISSUE = re.compile(r"/archive/\d+/?")


def is_article(request: Request) -> bool:
    return bool(_ARTICLE.fullmatch(request.route))


_GROUPS: dict[str, Chooser] = {
    "everything": lambda request: True,
    "pages": lambda request: request.route != "/robots.txt",
    "issues": lambda request: bool(_ISSUE.fullmatch(request.route)),
    "articles": is_article,
}


@dataclass(eq=False)
class Rule:
    fault: Fault
    chooses: Chooser
    times: int | None
    after: int
    limit: int | None
    seen: int = 0
    hits: int = 0
    _hits_by_path: Counter[str] = field(default_factory=Counter)

    def strikes(self, request: Request) -> bool:
        if not self.chooses(request):
            return False
        self.seen += 1
        spent = self.hits == self.limit or self._hits_by_path[request.path] == self.times
        if spent or self.seen <= self.after:
            return False
        self.hits += 1
        self._hits_by_path[request.path] += 1
        return True


class FaultPlan:
    """May be changed while the server runs. Faults that meet one request apply in the order given."""

    def __init__(self) -> None:
        self.robots: str | int | None = None  # the text or the status of robots.txt, in place of the site's
        self._rules: list[Rule] = []

    def add(
        self,
        fault: Fault,
        on: str | Iterable[str] | Chooser = "pages",
        *,
        times: int | None = None,
        after: int = 0,
        limit: int | None = None,
    ) -> Rule:
        """Lets ``after`` chosen requests pass, then strikes ``times`` at each path and ``limit`` in all.

        ``on`` is "everything", "pages" (all but robots.txt), "issues", "articles", a test of the request,
        or paths or URLs, in which a trailing slash does not count.
        """
        rule = Rule(fault, _chooser(on), times, after, limit)
        self._rules = [*self._rules, rule]
        return rule

    def remove(self, rule: Rule) -> None:
        self._rules = [other for other in self._rules if other is not rule]

    def clear(self) -> None:
        self.robots, self._rules = None, []

    def respond(self, site: Site, request: Request) -> Response | Wire:
        robots = self.robots
        response: Response | Wire
        if robots is None or request.path != "/robots.txt":
            response = site(request)
        elif isinstance(robots, int):
            response = status(robots)(request, Response())
        else:
            response = Response(200, robots, {"Content-Type": "text/plain; charset=utf-8"})
        for rule in self._rules:
            if isinstance(response, Response) and rule.strikes(request):
                response = rule.fault(request, response)
        return response


def _chooser(on: str | Iterable[str] | Chooser) -> Chooser:
    if callable(on):
        return on
    if isinstance(on, str) and on in _GROUPS:
        return _GROUPS[on]
    chosen = set()
    for address in [on] if isinstance(on, str) else on:
        if not address.startswith(("/", "http://")):
            raise ValueError(f"{address!r} is no path, URL or group; the groups are {', '.join(_GROUPS)}.")
        parts = urlsplit(address)
        chosen.add((parts.path.rstrip("/"), parts.query))

    def chooses(request: Request) -> bool:
        route, _, query = request.path.partition("?")
        return not chosen.isdisjoint({(route.rstrip("/"), query), (route.rstrip("/"), "")})

    return chooses
