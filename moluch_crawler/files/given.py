"""A text file that the user names, as people save them."""

from pathlib import Path

from moluch_crawler.errors import WrongUsage
from moluch_crawler.text.decoding import decode
from moluch_crawler.text.normal_forms import normalized

MAX_FILE_BYTES = 20 * 2**20


def read_text(path: Path, role: str, most_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise WrongUsage(
            f"The {role} file {path} cannot be read: {error.strerror}. Check its path."
        ) from error
    if len(data) > most_bytes:
        raise WrongUsage(f"The {role} file {path} is over the limit of {most_bytes >> 20} MB. Split it.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b", b"{\\rtf")):
        raise WrongUsage(f"The {role} file {path} is not plain text. Save it as text, such as .txt or .csv.")
    # cp1251 is what Notepad and Excel call ANSI on a Russian Windows.
    return normalized(decode(data, ["cp1251"]).text)
