"""ETag and Last-Modified, and the 304 that they earn."""

from email.utils import formatdate
from zlib import crc32

from .messages import Request, Response

_NEW_YEAR_2020 = 1_577_836_800


class Validators:
    """A page's date moves on a day whenever it is served with other bytes than the last time."""

    def __init__(self) -> None:
        self._versions: dict[str, tuple[int, int]] = {}

    def apply(self, request: Request, response: Response, etag: bool, last_modified: bool) -> Response:
        checksum = crc32(response.body)
        headers = {"ETag": f'"{checksum:08x}"'} if etag else {}
        if last_modified:
            before, days = self._versions.get(request.path, (checksum, 0))
            days += before != checksum
            self._versions[request.path] = checksum, days
            headers["Last-Modified"] = formatdate(_NEW_YEAR_2020 + days * 86_400, usegmt=True)
        if etag and "if-none-match" in request.headers:
            unchanged = headers["ETag"] in request.headers["if-none-match"]
        else:
            unchanged = last_modified and request.headers.get("if-modified-since") == headers["Last-Modified"]
        return (
            Response(304, b"", headers)
            if unchanged
            else Response(200, response.body, response.headers | headers)
        )
