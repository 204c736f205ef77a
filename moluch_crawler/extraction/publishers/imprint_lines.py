"""Whether a line says where this work appeared, and is no citation, licence number or address."""

import re

from moluch_crawler.extraction.toolkit.containers import COLLECTION
from moluch_crawler.extraction.toolkit.identifiers import doi_in
from moluch_crawler.extraction.toolkit.imprints import read_imprint
from moluch_crawler.extraction.toolkit.names import INITIAL, WORD, has_patronymic
from moluch_crawler.text.folding import letters

_VOLUME = re.compile(r"\b(?:vol(?:ume)?|том)\b\.? ?\d", re.I)
_NUMBERS_SOMETHING_ELSE = re.compile(
    r"свидетельств|\bФС ?\d|грант|проект|приказ|закон|лицензи|\bот \d|\bул\."
    r"|grant|patent|\d:\d\d(?::| ?[AP]M|$)|\d\.\d\d\.\d{4}",
    re.I,
)
_CITES = re.compile(rf"(?<!:)//|”,|^(?:{WORD},? )?{INITIAL} ?(?:{INITIAL}|{WORD},)")
_LONGEST_BARE_NAME = 80
_LONGEST_TRACK = 30


def is_bare_imprint(text: str) -> bool:
    imprint = read_imprint(text)
    name = imprint.journal or ""
    return (
        bool(imprint.year)
        and len(name) < _LONGEST_BARE_NAME
        and "//" not in text.partition("http")[0]
        and not has_patronymic(name)
    )


def is_volume_line(text: str, title: str) -> bool:
    """Not the citation of this work or of another."""
    imprint = read_imprint(text)
    is_placed = imprint.number or (imprint.volume and imprint.pages)
    is_dated = imprint.year and is_placed and not _NUMBERS_SOMETHING_ELSE.search(text)
    name = imprint.journal or ""
    is_paged = imprint.pages and doi_in(text) and (len(name) < _LONGEST_TRACK or COLLECTION.search(name))
    return (
        bool(is_dated or is_paged or _VOLUME.search(text))
        and title not in letters(text)
        and not _CITES.search(text)
    )
