"""The words by which pages and repositories name a kind of work."""

import re

CONFERENCE = r"конф(?:\b|еренц)|тезисы|симпозиум|conference|symposium|workshop"
_THESIS = (
    r"диссертац|^(?:кандидатская|докторская)$|автореф|\bдис+\."
    r"|выпускная|дипломная|(?:\b|phd|masters?|doctoral|bachelor)thesis|dissert"
)
PREPRINT = r"препринт|в открытом архиве|pre-?print|rxiv\b|e-?print archive"
# In this order, «статья в сборнике трудов конференции» is neither a chapter nor an article.
_WORDS = (
    ("article", r"статья в журнале|journal[ ._-]?article|serial\.journal|book review"),
    ("book", r"^сборник|^(?:conference )?proceedings$"),
    ("conference-paper", rf"{CONFERENCE}|inproceedings|proceedings? paper"),
    ("thesis", rf"{_THESIS}|\btes[ei]s?\b|thèse|hochschulschrift"),
    ("chapter", r"глава|сборник|часть книги|chapter|book[ _-]?(?:section|part)|incollection|cap[ií]tulo"),
    ("preprint", PREPRINT),
    ("report", r"^отч[её]т|^(?:tech(?:nical)?|research|project)?[ _-]?report$|working[ _-]?paper"),
    ("dataset", r"набор данных|^data ?set$"),
    ("book", r"монография|^книга|учебник|пособие|^(?:edited |e-?)?book$|^monograph$|^livro$"),
    ("article", r"статья|^(?:(?:research|review|original)[ _-]?)?(?:article|paper)$|^artigo$"),
)
_PATTERNS = [(kind, re.compile(words, re.I)) for kind, words in _WORDS]


def type_named(text: str) -> str | None:
    name = text[:200].removeprefix("info:eu-repo/semantics/")
    return next((kind for kind, pattern in _PATTERNS if pattern.search(name)), None)
