"""The name of what holds a work: a journal, a book or proceedings."""

import re

QUOTED = re.compile(r"«[^«»]{0,300}»|“[^“”]{0,300}”|\"[^\"]{0,300}\"")
COLLECTION = re.compile(
    r"\bсб(?:орник\w*|\.) (?:\w+\.? )?(?:ст|тр|мат|докл|тез|науч)|\bматериалы\b|\bтезисы\b|конф(?:\.|еренц)"
    r"|симпозиум|conference|symposium|workshop",
    re.I,
)
_KIND_OF_BOOK = r"(?i:сб(?:орник|\.)|материалы|тезисы|труды) "
SUBTITLE = re.compile(f"[:/] {_KIND_OF_BOOK}")
_BEFORE_THE_CONTAINER = re.compile(f" ?// ?| / (?!{_KIND_OF_BOOK})")
_INTRODUCTION = re.compile(r"(?:In:?|В (?:сб|кн)\w*\.?:?|Опубликовано в|Published in|Журнал(?=:| «)):? ")
_RESPONSIBILITY = re.compile(r" / (?i:под |отв|ред|науч\w*\.? ред|сост|гл\. |ed).*")
_PLACE_OF_PRINTING = re.compile(
    r"\. [-–—−] .*|[.,] (?:М|СПб|Л)\b\.?(?: ?:.*)?$|\. [А-ЯЁ][\w-]+(?: ?:[^:]*)?$|,? \(?г\. .*"
    r"|(?:, | \()[А-ЯЁ][\w-]+$"
)
_SAID_OF_A_JOURNAL = re.compile(
    r" ?: (?:электрон|сетев|науч|междунар)[\w. -]{0,60}\b(?:журн|изд)\w*\.?$| ?\([^()]{0,60}\bВАК\b[^()]{0,30}\)"
    r"| ?\[Электронный ресурс\]"
)


def container_in(text: str, *, is_periodical: bool) -> str | None:
    """From the text before the year and the numbers, less the editors, the city and words such as "In:"."""
    name = _BEFORE_THE_CONTAINER.split(_RESPONSIBILITY.sub("", text))[-1].lstrip(" ,.;:—–-")
    if introduction := _INTRODUCTION.match(name):
        name = name[introduction.end() :]
    if not is_periodical and COLLECTION.search(name):
        name = _PLACE_OF_PRINTING.sub("", name)
    name = _SAID_OF_A_JOURNAL.sub("", name)
    name = name.rstrip(" ,;:|/>»—–-" if "«" not in name else " ,;:|/>—–-")
    name = name[1:-1] if QUOTED.fullmatch(name) else name
    return name if sum(map(str.isalpha, name)) > 1 else None
