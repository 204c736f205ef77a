"""What the site has answered, so that all orders together ask it for nothing twice."""

import pickle
import zlib
from copy import copy
from pathlib import Path

from scrapy.http import Response

from moluch_crawler.files.atomic import explaining_errors


class Answers:
    """Responses and failures alike. Scrapy's own cache forgets failures, and knows one spelling of a page."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._answers: dict[str, Path | Exception] = {}
        self.requests = 0
        """How many went to the site."""

    def get(self, *names: str) -> Response | None:
        answer = next(filter(None, map(self._answers.get, names)), None)
        if isinstance(answer, Exception):
            raise copy(answer)
        if answer is None:
            return None
        kind, parts = pickle.loads(zlib.decompress(answer.read_bytes()))
        response: Response = kind(**parts)
        # The pause that it asks for has been noted.
        response.headers.pop("Retry-After", None)
        return response

    def put(self, answer: Response | Exception, *names: str) -> None:
        self.requests += 1
        kept: Path | Exception
        if isinstance(answer, Exception):
            kept = copy(answer)
        else:
            parts = {name: getattr(answer, name) for name in ("url", "status", "body", "flags")}
            kept = self._folder / f"answer-{self.requests}"
            pickled = pickle.dumps((type(answer), parts | {"headers": dict(answer.headers)}))
            with explaining_errors(kept):
                kept.write_bytes(zlib.compress(pickled, 1))
        self._answers.update(dict.fromkeys(names, kept))
