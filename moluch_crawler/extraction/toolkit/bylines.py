"""Cutting a list of authors into names, without cutting a name in two or keeping an affiliation."""

import re

_ORGANISATION = re.compile(
    r"\b(?:univers|institu|department|dept\b|facult|college|school|laborator|cent(?:er|re)\b|hospital|academ"
    r"|librar|museum|ministry|foundation|corporation|inc\b|ltd\b|division|society|association|council|agency"
    r"|organi[sz]ation|университет|институт|кафедр|академи|факультет|دانشگاه|موسسه)",
    re.I,
)
_GROUP = re.compile(r"\b(?:collaboration|consortium|group|team|committee|network|investigators)\b", re.I)
_NOT_IN_A_NAME = re.compile(
    r"\b(?:the|of|for|with|articles?|research|original|reviews?|access|download|pdf|journal|volume|issue"
    r"|abstract|authors?|published|received|view|show|share|cite|text|contents|home|editors?|editorial|staff"
    r"|admin|news|paper|report|study|information|sciences?|states|kingdom|professor|student|et al)\b",
    re.I,
)
_PARTICLE = re.compile("van|von|de[lrn]?|della|d[aiou]s?|l[ae]|ter|ten|bin|ibn|al|el|y|e|оглы|кызы")
_SUFFIX = re.compile(r"(?:Jr|Sr|II|III|IV)\.?")
_DEGREE = re.compile(r"(?:Ph\.? ?D|MSc|BSc|MPH|MBBS|FRCP|FRCS|DPhil|PharmD|DrPH)\.?")
_INITIALS = re.compile(r"(?:[^\W\d_]\.[ -]?){1,4}|[A-ZА-Я]{1,3}")
_ASIDE = re.compile(r"\[[^\[\]]*\]|\([^()]*\)(?= ?(?:$|[,;]|and ))|<[^<>]*>|(?<!\S)[^\s@]+@\S+|https?://\S+")
_LIFE_DATES = re.compile(r",? \d{4} ?- ?(?:\d{4})?\.?(?=$|;)")
_CONJUNCTION = re.compile(r",? (?:and|&|и|und) ")
_FOOTNOTE_MARKS = "0123456789*∗†‡§¶#✉¹²³⁴⁵⁶⁷⁸⁹⁰ ,;"
_NOBODY = frozenset({"et al", "et al.", "others", "anonymous", "unknown", "admin", "administrator"})
_MAX_NAME = 300


def split_names(text: str, *, is_list: bool) -> list[str]:
    """``is_list`` says that the text is known to name all the authors, so a comma more likely parts two."""
    text = _LIFE_DATES.sub("", _ASIDE.sub("", text))
    names = []
    for entry in re.split("[;؛]", text):
        entry = " ".join(entry.split()).strip(" ,")
        sides = _CONJUNCTION.split(entry)
        if is_organisation(entry) or not all(" " in side for side in sides):
            sides = [entry]
        for side in sides:
            names += _split_at_commas(side, is_list=(is_list and ";" not in text) or len(sides) > 1)
    names = [name.rstrip(_FOOTNOTE_MARKS) if not is_organisation(name) else name for name in names]
    names = [name for name in names if name and len(name) <= _MAX_NAME and name.lower() not in _NOBODY]
    return [name for name in names if not _ORGANISATION.search(name) or _GROUP.search(name)] or names


def _split_at_commas(text: str, *, is_list: bool) -> list[str]:
    parts: list[list[str]] = []
    for part in filter(None, map(str.strip, re.split("[,،]", text))):
        if _ORGANISATION.search(part) and not _GROUP.search(part):
            if not parts:
                return [text]
            text = ", ".join(", ".join(kept) for kept in parts)
            break
        if parts and _SUFFIX.fullmatch(part):
            parts[-1].append(part)
        elif _DEGREE.fullmatch(part) or (part in ("MD", "M.D.") and parts and " " in parts[-1][0]):
            text = ""
        elif part.strip(_FOOTNOTE_MARKS):
            parts.append([part])
    pieces = [", ".join(part) for part in parts]
    whole = [_may_be_whole(part[0]) for part in parts]
    if len(pieces) > 1 and all(whole) and (len(pieces) > 2 or is_list or any(map(_is_full_name, pieces))):
        return pieces
    if len(pieces) > 3 and len(pieces) % 2 == 0 and not _GROUP.search(text):
        return [f"{surname}, {given}" for surname, given in zip(pieces[::2], pieces[1::2], strict=True)]
    return [text or ", ".join(pieces)]


def _may_be_whole(piece: str) -> bool:
    return " " in piece and not _INITIALS.fullmatch(piece) and not _PARTICLE.fullmatch(piece.split()[-1])


def _is_full_name(piece: str) -> bool:
    """Initials and then a surname can be neither half of "Surname, Given names"."""
    *before, last = piece.split()
    has_surname = last[0].isupper() and not _INITIALS.fullmatch(last) and not _SUFFIX.fullmatch(last)
    return has_surname and len(before) > 1 and before[-1].endswith(".")


def is_organisation(text: str) -> bool:
    return bool(_ORGANISATION.search(text) or _GROUP.search(text))


def looks_like_a_person(text: str) -> bool:
    words = text.replace(",", " ").split()
    if not 2 <= len(words) <= 6 or is_organisation(text) or _NOT_IN_A_NAME.search(text):
        return False
    return not re.search(r"[^\w .,'’\u200c-]|[\d_]| - ", text) and all(
        not word[0].islower() or _PARTICLE.fullmatch(re.split("['’-]", word)[0]) or word[:2] in ("d'", "d’")
        for word in words
    )
