"""This module finds personal names in text, splits lists of authors, and compares spellings of a name.

It also tells people from organisations. `name_parts` splits one name into family and given names.
"""

import re
from functools import lru_cache
from itertools import filterfalse, pairwise, takewhile
from typing import NamedTuple

from moluch_crawler.utils.text import ascii_words

# This is any letter that is not lower case, so that scripts without capitals have names too.
_CAPITAL = r"[^\W\d_a-zß-ÿğışа-џґғқңүұҳҷһәөӣӯά-ώ]"
WORD = rf"{_CAPITAL}[^\W\d_]*(?:[-‐'’‘ʻ`\u200c][^\W\d_]+)*"
INITIAL = rf"(?:{_CAPITAL}(?:[жh'‘ʻ])?|Y[uao]|Kh)\.(?:-[^\W\d_]\.)?"
# These words mean "son of" or "daughter of", and belong to the name before them.
PATRONYMIC_SUFFIX = (
    r"(?i:[оу]глы|о[гғ]л[ыиу]|[уў][гғ]ли|[кгқ][ыи]з[ыи]|уулу|[уұ]лы"
    r"|[ou]['ʻʼ‘’`]?[gğ]['ʻʼ‘’`]?l[iuyı]|uul[uy]|[kqg][iyı]z[iyı])\b"
)
PARTICLE = (
    r"(?:аль|эль|ал|ибн|бин|бен|де|ван|фон|дер"
    r"|v[ao]n|de[lrn]?|dell?a|d[aiou]s?|l[ae]|l[oa]s|te[rn]|bin|ibn|[ae]l|[dye])\b"
)
_PART = rf"(?:{INITIAL}|(?:{PARTICLE}[ '’-]){{0,2}}{WORD}|\({WORD}\)|{PATRONYMIC_SUFFIX}|(?:[JS]r|St|Th|Ch|Ph|Ma|Md)\.)"
_NAME = re.compile(rf"{_PART}(?:(?: |(?<=\.)-?){_PART}){{1,6}}")
_LEADING_INITIALS = re.compile(rf"((?:{INITIAL} ?)+(?:{PATRONYMIC_SUFFIX} )?)(.+?)( {PATRONYMIC_SUFFIX})?")
_SUFFIX = re.compile(PATRONYMIC_SUFFIX)
_PATRONYMIC = re.compile(rf"\b{INITIAL}|(?i:ич|вна|чна)\b| {PATRONYMIC_SUFFIX}")
_SPELLINGS = re.compile(
    "(?P<kv>qu)|(?P<ks>x)|(?P<s>shch|sch)|(?P<k>t[sz]|[cq])|(?P<v>w|ff)|(?P<f>ph)|kh|[aeiouyjh]"
)
_LONGEST = 90
_MOST_WORDS = 8
_LETTERS = re.compile(r"[^\W\d_]+")


class Person(NamedTuple):
    """A person has a name as printed, and may have an ORCID or the site's own id."""

    name: str
    id: str | None = None


def looks_like_name(text: str) -> bool:
    """Return whether the text is two or more capitalised words or initials, and nothing else."""
    return len(text) < _LONGEST and _is_name(text)


@lru_cache(maxsize=256)
def _is_name(text: str) -> bool:
    """Match the pattern of a name. The result is cached, because several rules ask about each header line."""
    return _NAME.fullmatch(text) is not None


def has_patronymic(name: str) -> bool:
    """Return whether the name has a patronymic or initials."""
    return _PATRONYMIC.search(name) is not None


def final_name(text: str) -> str | None:
    """Return the name that ends a phrase such as «доцент Фамилия И. О.»."""
    words = text.split(" ")[-_MOST_WORDS:]
    endings = (" ".join(words[start:]) for start in range(len(words)))
    return next(
        (name for name in endings if looks_like_name(name) and (name == text or has_patronymic(name))), None
    )


def surname_first(name: str) -> str:
    """Rewrite «И. О. Фамилия» and «Фамилия, И. О.» as «Фамилия И. О.»."""
    if len(name) < _LONGEST and (parts := _LEADING_INITIALS.fullmatch(name)):
        return f"{parts[2]} {parts[1].strip()}{parts[3] or ''}"
    return name.replace(", ", " ")


def same_person(one: str, other: str) -> bool:
    """Return whether two spellings may name the same person.

    They must share a whole word, and each other word of the shorter name must begin a word of the longer.
    """
    shorter, longer = sorted((_words(one[:_LONGEST]), _words(other[:_LONGEST])), key=len)
    shared = {word for word in shorter if len(word) > 1 and word in longer}
    rest = [word for word in longer if word not in shared]
    return bool(shared) and all(
        word in shared or any(word.startswith(full) or full.startswith(word) for full in rest)
        for word in shorter
    )


def name_key(name: str) -> tuple[str, ...]:
    """Return a key that is the same for "Doe, Jane" and "Jane Doe"."""
    return tuple(sorted(_LETTERS.findall(name.casefold())))


def sounds_of(name: str) -> set[str]:
    """Return the consonants of each word, which are the same for «Ельцов», "Eltsov" and "El'cov"."""
    words = ascii_words(re.sub("['’ʹ]", "", name[:_LONGEST]))
    spelt = (_SPELLINGS.sub(lambda found: found.lastgroup or "", word) for word in words if len(word) > 2)
    return {re.sub(r"(.)\1+", r"\1", word) for word in spelt} - {""}


@lru_cache(maxsize=256)
def _words(name: str) -> tuple[str, ...]:
    return tuple(filterfalse(_SUFFIX.match, _LETTERS.findall(name.lower().replace("ё", "е"))))


# Lists of authors.


_CONSONANT = "[БВГДЖЗКЛМНПРСТФХЦЧШ]"
_ABBREVIATION = (
    # Legal forms.
    r"[ФМ]?Г[БАК]{1,2}[ОПН]?У[ЗКН]?|Ф?ГУП|[ОЗП]АО|ООО|АО|НП[ОП]|В?НИ[ИУЦ]|М[БАК]?Д?ОУ|СОШ|(?<=. )РАН|АН СССР"
    # Universities, such as «ОГУ», «МГЮА», «УрФУ» and «РАНХиГС».
    rf"|[А-Я]{{1,3}}Г[А-Я]?У|{_CONSONANT}{{1,3}}[ФТПМН]У|РЭУ|{_CONSONANT}Г(?:{_CONSONANT}|Ю)[АИ]"
    r"|[А-Я]{1,4}[а-я]{1,4}(?:[А-Я]{1,3}У|Г[А-Я]{1,3})"
    r"|ВШЭ|РУДН|МФТИ|МИФИ|МГИМО|МИРЭА|МИС[иИ]С|ИТМО|МЭИ|МАИ|ЛЭТИ|ТУСУР|НИЯУ"
    r"|[А-Я][А-Яа-я]{1,6}[А-Я](?= им(?:\. ?|ени )[А-Я])"
)
_ABBREVIATED = re.compile(rf"\b(?=[А-Я])(?:{_ABBREVIATION})\b")
_ORGANISATION = re.compile(
    r"(?<![^\W\d])(?:univers|institu|department|dept\b|facult|college|schools?\b|laborator|cent(?:er|re)\b|hospital|academ"
    r"|librar|museum|ministry|foundation|corporation|inc\b|ltd\b|division|society|association|council|agency"
    r"|organi[sz]ation|polytechni|observator|clinic|gmbh|llc\b|دانشگاه|موسسه"
    r"|\w{0,4}университет|ун-т|ин-т|институт|інститут|університет|кафедр|академи[яи]|факультет|лаборатори|колледж"
    r"|техникум|училищ|гимнази|учреждени|министерств|обсерватори|консерватори|больниц|(?:поли)?клиник"
    r"|диспансер|заповедник|(?:центр|филиал|завод|отдел|фонд)а?\b|(?:школ|библиотек)[аы]\b|(?:лице|музе)[йя]\b|отделени[ея]"
    rf"|(?-i:{_ABBREVIATION})\b)",
    re.I,
)
POSITION = re.compile(
    r"\b(?:студент|магистр|аспирант|бакалавр|соискател|докторант|адъюнкт|курсант|слушател|учащ|ученик|учениц"
    r"|кандидат|доктор|доцент|профессор|преподавател|ассистент|учител|воспитател|сотрудник|заведующ|директор"
    r"|канд\.|д-р\b|(?:ст|мл|вед|гл)\. (?:науч|преп)|зав\."
    r"|проф\b|доц\b|инженер\b|начальник|методист|[кд]\. ?(?:\w{1,4}\.[ -]?){1,2}н\b"
    r"|student|professor|lecturer|teacher|ph\.? ?d|candidate|independent (?:scholar|researcher))",
    re.I,
)
_GROUP = re.compile(r"\b(?:collaboration|consortium|group|team|committee|network|investigators)\b", re.I)
_CORPORATE_BODY = re.compile(
    r"\b(?:survey|commission|program|project|initiative|группа|коллегия|коллектив|общество|редакция|комитет|комиссия"
    r"|служба|агентство|управление|правительство|администрация|ассоциация|союз)\b",
    re.I,
)
_CORPORATE_BODY_OR_SURNAME = re.compile(r"\b(?:service|bureau|office|board|company|совет)\b", re.I)
_SURNAME_AND_GIVEN = re.compile(r"\S+, \S+(?: \w\.)*|(?:\w\. ?)+[\w-]+|[\w-]+ (?:\w\. ?)+")
_NOT_IN_A_NAME = re.compile(
    r"\b(?:the|of|for|with|articles?|research|original|reviews?|access|download|pdf|journal|volume|issue"
    r"|abstract|authors?|published|received|view|show|share|cite|text|contents|home|editors?|editorial|staff"
    r"|admin|news|paper|report|study|information|sciences?|states|kingdom|professor|lecturer|student|et al"
    r"|google|pubmed|scopus|academic|search"
    r"|federation|republic|статья|статьи|журнал|выпуск|текст|скачать|автор[ыа]?|редакци[яи]|главная|архив|россия"
    r"|федерация|республика|область|новгород|петербург|науки|вестник|[виоскВИОСК] \w{3,}(?:ах|ях|ии|ике))\b",
    re.I,
)
# In capitals any heading looks like a name, so the endings of common nouns rule it out.
_COMMON_NOUN = re.compile(
    r"(?:ческ(?:ая|ие|ое|их)|ци[ияй]|ние|ост[ьи]|ств[оа]|логи[яи]|н[ыо]е|ного|ики)\b", re.I
)
_PARTICLE = re.compile(PARTICLE)
_GENERATION = re.compile(r"(?:Jr|Sr|II|III|IV)\.?")
_DEGREE = re.compile(
    r"(?:^| )(?:(?i:Ph\.? ?D)|(?:Ed|Pharm|Psy|Sc)\.? ?D|[BMD]\.? ?(?:Sc|Eng|Tech|Phil|Ed)"
    r"|M[AS]Ed|LL\.? ?[BMD]|DrPH|MBBS|FRC[PS])\.?$"
)
# After a surname alone, these are initials or a given name.
_DEGREE_OR_INITIALS = re.compile(r"M\.?D\.?|RN|MPH|MBA")
_INITIALS = re.compile(rf"(?:{INITIAL}[ -]?){{1,4}}|(?:[^\W\d_]\.[ -]?){{1,4}}[A-ZА-Я]?|[A-ZА-Я]{{1,3}}")
_AND = "(?:and|AND|&|и|und|et(?= (?!al\\b)\\w+[ .-]+\\w)|(?<=[А-Я.][А-Я.] )И(?= [А-Я][А-Я.]))"
_MARKS = "0123456789*∗⁎†‡§¶#✉⊥◊∥¹²³⁴⁵⁶⁷⁸⁹⁰ᵃᵇᶜᵈᵉᶠ"
_FOOTNOTE_MARKS = f"{_MARKS} ,;"
_LETTER_MARK = re.compile(r"(?:^|[ \d*])[a-h]$")
_BRACKETS = r"\((?:[^()]|\([^()]*\))*\)"
_ASIDE = re.compile(
    rf"\[[^\[\]]*\]|<[^<>]*>|(?<!\S)[^\s@]+@[^\s,;]+|https?://[^\s,;]+"
    rf"|(?:{_BRACKETS}|\([^(),;]*(?:{_BRACKETS})?(?![^()]*\)))(?=[{_MARKS} .]{{0,9}}(?:$|[,;·•|]|{_AND} ))"
)
_SEMICOLON = re.compile(r"[;؛]| [·•|] ")
_COMMA = re.compile(rf"[,،](?![^()]{{0,{_LONGEST}}}\))")
# A byline that has lost its commas may still have one of these between two names.
_GAP = re.compile(rf" ?(?:(?!\(\d){_BRACKETS}|[{_MARKS}]){{1,6}} ?|&")
_DASH = re.compile(" [—–-] ")
_JOINED_INITIALS = re.compile(r"(?<=[а-яё]{2})(?=[А-ЯЁ]\.)")
_BYLINE_LABEL = re.compile(r"^(?:by|BY|By(?= \S+ )|(?i:(?:author|автор)(?:s|ы|\([sы]\))? ?(?=:)))[: ]+")
_LIFE_DATES = re.compile(r",? \(?(?:[bd]\. \d{4}|\d{4}\?? ?- ?(?:\d{4})?)\)?\.?(?=$|;)")
_CONJUNCTION = re.compile(f",? {_AND} ")
_SEPARATOR = re.compile(f"{_CONJUNCTION.pattern}|[,;]")
_LEADING_CONJUNCTION = re.compile(f"^{_AND}(?: |$)")
_NOBODY = re.compile(
    r"et\.? al\.?|и др\.?|others|anon(?:ymous|\.)?|unknown(?: author)?|no author|admin\w*|super ?user|editor"
    r"|администратор|(?-i:г)\. [А-Я][\w -]+|[\W\d]*",
    re.I,
)
AND_OTHERS = re.compile(r",? ?\[?\b(?:и др|et al)\b\.?\]?\.?")
_LONGEST_CATALOGUE_NAME = 1_000
STATED_ROLE = re.compile(r"(?: \(|, | \[)([A-Za-z][a-z]+(?: [A-Za-z][a-z]+){0,2})[)\].]?$")
AUTHOR_ROLE = re.compile("author|creator|composer|lyricist|photographer|artist|(?:featured )?performer", re.I)
SUPERVISOR_ROLE = re.compile("(?:thesis |dissertation |faculty )?(?:advis[eo]r|supervisor|director)", re.I)
_PLACEHOLDER = re.compile(r"^[-–—._?]{1,3}(?:, ?| )|(?:, ?| )[-–—._?]{1,3}$")
_HONORIFIC = re.compile(
    r"\b(?:(?:(?:Ass(?:oc|t|ist)(?:iate|ant)?\.? )?Prof(?:essor)?|Dr(?:\.-Ing)?|\(Dr\.?\)|Mrs?|Ms|Engr|Atty)(?:\. ?| )"
    r"|(?:PROF|DR|MRS?|ENGR)\. ?|(?:prof|dr|hab|inż|mgr)\.? ){1,3}(?=[A-ZÀ-ÞŁŚŻ]\S{0,30}[ .]\w)"
)
_INITIALS_WITH_STOPS = rf"(?:{_CAPITAL}\. ?){{1,2}}"
_SURNAME = rf"{_CAPITAL}[^\W\d_]+(?:[-'’][^\W\d_]+)?"
_LEADING_NAMES = re.compile(
    rf"(?:(?:{_SURNAME},? {_INITIALS_WITH_STOPS}|{_INITIALS_WITH_STOPS}{_SURNAME}\.?)(?:, ?| {_AND} | )?){{1,30}}"
)
_WITH_INITIALS = re.compile(
    rf"{_SURNAME} {_INITIALS_WITH_STOPS}(?<!D\.C\.)|(?:{_SURNAME} )?{_INITIALS_WITH_STOPS}{_SURNAME}|.*(?:вич|вна)"
)
_TWO_INITIALS = r"[A-ZА-ЯЁ]\. ?[A-ZА-ЯЁ]\."
_IN_A_ROW = (re.compile(f"{_SURNAME} {_TWO_INITIALS}"), re.compile(f"{_TWO_INITIALS} ?{_SURNAME}"))
_UNIVERSITY = re.compile("univers|institut|college", re.I)
_CONTACTS = re.compile(
    r"(?i)\b(?:e-?mail|orcid|spin|тел|(?:elibrary|author|researcher|scopus)[_ ]?id)\b.*|(?<!\S)[^\s@]+@\S+"
)
_SECOND_SENTENCE = re.compile(r"[a-zа-я]{3}[.!?] ([A-ZА-ЯЁ]\w*(?: [^\W\d]+){4,})[.!?]$")
_BIOGRAPHY = re.compile(
    r"\b(?:is|was|are|were|has|have|we|by|via|your|from|[Ee]ditors?|окончил\w*|выполнен\w*)\b|©|\w{2}(?:[аяую]ет|[аяу]ют|ится)(?:ся)?\b"
)
_MAX_AFFILIATION = _MAX_BYLINE = 400
_MAX_NAME = 300


def split_name_list(text: str, *, is_list: bool) -> list[str]:
    """Split a list of authors into names, dropping affiliations, degrees and footnote marks.

    `is_list` says that the text is known to name all the authors, so a comma more likely separates two
    people.
    """
    text = _HONORIFIC.sub("", _LIFE_DATES.sub("", _ASIDE.sub("", text)))
    text = _JOINED_INITIALS.sub(" ", AND_OTHERS.sub("", " ".join(text.split()).removesuffix(" .")))
    entries = [entry for each in _SEMICOLON.split(text) if (entry := each.strip(" ,"))]
    has_workplaces = len(entries) > 1 and is_workplace(text)
    groups = []
    for sides in map(_split_at_conjunctions, entries):
        if len(sides) > 1 and has_workplaces and _may_be_whole(last := sides[-1].partition(",")[0]):
            sides[-1] = last  # "Ada Quill and Bo Marsh, Red Kettle; Cy Other, Tea University"
        groups += [(_pieces(side, is_list=is_list), len(sides) > 1) for side in sides]
    # The names of one list are written alike, so one that is clearly "Surname, Given" or not speaks for all.
    is_inverted = any(len(pieces) == 2 and not _may_be_whole(pieces[0]) for pieces, _ in groups)
    is_direct = any(len(pieces) == 1 and "," not in pieces[0] for pieces, _ in groups)
    is_list = is_list and (len(entries) == 1 or is_direct)
    names = [
        name
        for pieces, is_joined in groups
        for name in _as_names(pieces, is_list=(is_list or is_joined) and not is_inverted)
        if len(name) <= _MAX_NAME and not _NOBODY.fullmatch(name)
    ]
    return [name for name in names if not is_workplace(name)] or names


def _split_at_conjunctions(entry: str) -> list[str]:
    """Split an entry at each "and" that follows a person, and is no part of an organisation's name."""
    sides = _CONJUNCTION.split(entry)
    if len(sides) > 1 and is_organisation(entry):
        first, rest = sides = _CONJUNCTION.split(entry, maxsplit=1)
        ends_in_a_person = looks_like_a_person(first.rpartition(",")[2].strip()) and not is_organisation(
            first
        )
        is_an_author = looks_like_a_person(rest.partition(",")[0]) or rest.startswith("the ")
        return sides if ends_in_a_person and is_an_author else [entry]
    # In "Ada and Bo Marsh" the first name is not whole, but a list of people may end with a single name.
    ends_a_list = len(sides) == 2 and "," in sides[0] and all(map(looks_like_a_person, sides[0].split(", ")))
    return sides if ends_a_list or all(" " in side or looks_like_name(side) for side in sides) else [entry]


def _pieces(text: str, *, is_list: bool) -> list[str]:
    """Return the parts between the commas that are names or halves of names, without their marks and degrees."""
    parts = [part for each in _COMMA.split(text) for part in _split_at_gaps(each.strip()) if part]
    pieces: list[str] = []
    in_address = False
    for at, part in enumerate(parts):
        if is_workplace(part):
            if not pieces:
                return [text]
            in_address = True
            continue
        if not is_organisation(part):
            part = _DEGREE.sub("", _LETTER_MARK.sub("", part.rstrip(_FOOTNOTE_MARKS)).strip(_FOOTNOTE_MARKS))
        if (
            POSITION.search(part)
            and not looks_like_a_person(part)
            and not _heads_a_name(part, parts[at + 1 : at + 2])
        ):
            part = final_name(part) or ("" if parts[1:] else part)
            part = part if has_patronymic(part) or not parts[1:] else ""
        if not part.strip(" .") or (
            in_address and not _ends_an_address(part, parts[at - 1], parts[at + 1 : at + 2])
        ):
            continue
        in_address = False
        last = pieces[-1] if pieces else ""
        if " " in last and (
            _DEGREE_OR_INITIALS.fullmatch(part) or (is_list and _is_a_credential(part, last))
        ):
            continue
        is_initials = _INITIALS.fullmatch(part) and "," not in last
        if last and (is_initials or _GENERATION.fullmatch(part)):
            pieces[-1] += f", {part}"
        else:
            pieces.append(part)
    return pieces


def _split_at_gaps(part: str) -> list[str]:
    """Split a part in which only a space, a mark, an affiliation or a dash divides a person from what follows."""
    person, *rest = _DASH.split(part, maxsplit=1)
    if rest and looks_like_a_person(person) and (is_workplace(rest[0]) or POSITION.search(rest[0])):
        return [person, *rest]
    for pattern in _IN_A_ROW if len(part) < _MAX_BYLINE and part.count(".") > 3 else ():
        if " ".join(people := pattern.findall(part)) == part:
            return people
    people = list(filter(None, _GAP.split(part)))
    return people if len(people) > 1 and all(map(looks_like_a_person, people)) else [part]


def _heads_a_name(part: str, following: list[str]) -> bool:
    """Return whether a word that starts like a job title is a surname, as in «Докторов, И. И.»."""
    return (
        part.istitle()
        and part.isalpha()
        and any(each[0].isupper() and not is_workplace(each) for each in following)
    )


def _ends_an_address(part: str, before: str, following: list[str]) -> bool:
    """Return whether a part after a workplace is the next person, and not a town such as "New York"."""
    is_between_workplaces = _UNIVERSITY.search(before) and any(map(is_workplace, following))
    return looks_like_a_person(part) and bool(_WITH_INITIALS.fullmatch(part) or is_between_workplaces)


def _is_a_credential(part: str, last: str) -> bool:
    """Return whether capitals that follow a whole name are a degree, and not the initials of a double surname."""
    if not part.isupper() or len(part) > 7 or _GENERATION.fullmatch(part):
        return False
    is_acronym = part.isalpha() and len(part) > 2 and not last.isupper()
    return is_acronym or (_is_full_name(last) and bool(_INITIALS.fullmatch(part)))


def _as_names(pieces: list[str], *, is_list: bool) -> list[str]:
    """Return the names that the pieces make: each is a name, or each pair is "Surname, Given", or all are one."""
    whole = list(map(_may_be_whole, pieces))
    if len(pieces) < 2 or (all(whole) and (len(pieces) > 2 or is_list or _are_two_people(*pieces))):
        return pieces
    if len(pieces) > 2 and not any(map(_GROUP.search, pieces)):
        # Some people have one name only.
        if 2 * sum(" " in piece and "," not in piece for piece in pieces) > len(pieces) + (not whole[0]):
            return pieces
        paired: list[str] = []
        for piece in pieces:
            if paired and "," not in paired[-1] + piece:
                paired[-1] += f", {piece}"
            else:
                paired.append(piece)
        if all("," in name for name in paired):
            return paired
    return [", ".join(pieces)]


def _may_be_whole(piece: str) -> bool:
    is_two_words = " " in piece or looks_like_name(piece.removesuffix("."))
    return is_two_words and not _INITIALS.fullmatch(piece) and not _PARTICLE.fullmatch(piece.split()[-1])


def _are_two_people(first: str, second: str) -> bool:
    """Return whether the two sides of a comma are two people, and not "Surname, Given names"."""
    return has_patronymic(first) or "," in first or _is_full_name(second)


def _is_full_name(piece: str) -> bool:
    """Return whether the text is initials and then a surname, which is neither half of "Surname, Given names"."""
    *before, last = piece.replace(".", ". ").split()
    has_surname = last[0].isupper() and not _INITIALS.fullmatch(last) and not _GENERATION.fullmatch(last)
    return has_surname and len(before) > 1 and before[-1].endswith(".")


def split_at_separators(text: str) -> list[str]:
    """Split a text at every comma, semicolon and "and", for a caller that tests each part for a name."""
    return list(map(without_separators, _SEPARATOR.split(text)))


def without_separators(text: str) -> str:
    """Return a part of a list of names without the punctuation around it and the "and" before it."""
    return _LEADING_CONJUNCTION.sub("", text.strip(" ,;:"))


def without_full_stop(text: str) -> str:
    """Remove a final full stop, unless it may belong to an initial."""
    return re.sub(r"(?<=[^\W\d_]{3})\.$", "", text)


def split_catalogue_names(text: str, *, may_be_a_list: bool) -> list[str]:
    """Return the names in a Dublin Core element, without roles and life dates.

    An element names one person or organisation, unless it has semicolons or `may_be_a_list` is set.
    """
    first = text.partition(";")[0]
    if (may_be_a_list or ";" in text) and not is_corporate_author(first):
        names = split_name_list(text, is_list=False)
    else:
        names = [each for each in text.split(";") if each == first or not is_workplace(each)]
    bare = (_without_notes(name.strip(" ,")) for name in names if len(name) <= _LONGEST_CATALOGUE_NAME)
    return [name for name in bare if not _NOBODY.fullmatch(name)]


def _without_notes(name: str) -> str:
    role = STATED_ROLE.search(name)
    if role and (AUTHOR_ROLE.fullmatch(role[1]) or SUPERVISOR_ROLE.fullmatch(role[1])):
        name = name[: role.start()]
    return without_placeholder(_LIFE_DATES.sub("", name)).strip(" ,")


def without_placeholder(name: str) -> str:
    """Remove a full stop or a dash that fills a form's box for a person who has only one name."""
    return _PLACEHOLDER.sub("", name) or name


def split_byline(text: str) -> list[str]:
    """Split the text of a byline into names. It may open with "by", and slashes may separate the names too."""
    signed = re.split(" (?:on behalf of|for the) ", _BYLINE_LABEL.sub("", text), maxsplit=1)[0]
    sides = signed.strip("/ ").split(" / ") if "/" in signed else []
    # If two sides in different scripts sound alike, the slash separates a name from its transliteration.
    if (
        sides
        and all(map(looks_like_a_person, sides))
        and not any(
            sounds_of(a) & sounds_of(b) and a[0].isascii() != b[0].isascii() for a, b in pairwise(sides)
        )
    ):
        signed = "; ".join(sides)
    return split_name_list(without_full_stop(signed), is_list=True)


def names_among_degrees(text: str) -> list[str]:
    """Return the names in a text such as «Иванов И. И., д. т. н., профессор; доцент Петров П. П.».

    An institute may be named after a person too, so a name inside an organisation's name is skipped.
    """
    pieces = [piece.strip(_FOOTNOTE_MARKS) for piece in re.split(r"[,;()]| [—–-] ", text[:1000])]
    names = []
    for piece in filter(None, pieces):
        name = final_name(piece) if POSITION.match(piece) and not is_organisation(piece) else piece
        if name and has_patronymic(name) and looks_like_a_person(name):
            names.append(name)
        elif not names and not POSITION.match(piece):
            break
    return names if POSITION.search(text[:1000]) or is_organisation(text[:1000]) else []


def supervisor_names(text: str) -> list[str]:
    """Return the names of supervisors, whose degrees stand before a name as often as after it."""
    names = [name for name in split_name_list(text, is_list=True) if looks_like_a_person(name)]
    parts = (part.strip(_FOOTNOTE_MARKS) for part in re.split("[,;]", text) if not is_workplace(part))
    return names or [name for part in parts if (name := final_name(part)) and looks_like_a_person(name)]


def cited_names(text: str) -> list[str] | None:
    """Return the authors that a citation line lists.

    The list is empty if only some of the parts are names, and None if the text does not even end in a name.
    """
    text = _CONJUNCTION.sub(", ", AND_OTHERS.sub("", text)).strip(" ,:")
    names = split_name_list(without_full_stop(text), is_list=True)
    if all(map(looks_like_a_person, names)):
        return names
    return [] if looks_like_a_person(names[-1]) else None


def leading_names(text: str) -> tuple[list[str], str]:
    """Return the names with initials that start the text, and the rest of the text."""
    found = _LEADING_NAMES.match(text[:_MAX_BYLINE])
    return (split_name_list(found[0].strip(), is_list=True), text[found.end() :]) if found else ([], text)


def names_and_title(heading: str) -> tuple[list[str], str]:
    """Split a heading such as «Зуев А. Б., Ким В. Г. Сток рек» into the authors and the title.

    A title may itself start with «А. С. Пушкин», so only names with the surname first are taken.
    """
    names, rest = leading_names(heading)
    title = rest.lstrip("—–-: ")
    if not names or heading[1] == "." or " " not in title or not title.lstrip('«"“')[:1].isupper():
        return [], heading
    # "Vitamin D. A review"
    is_sure = len(names) > 1 or heading.removesuffix(rest).count(".") > 1
    return (names, title) if is_sure and all(map(looks_like_a_person, names)) else ([], heading)


def is_organisation(text: str) -> bool:
    """Return whether the text names an institution or a group of authors."""
    return bool(_ORGANISATION.search(text) or _GROUP.search(text))


def is_corporate_author(name: str) -> bool:
    """Return whether an author is an organisation. A word such as "Board" may also be a surname, so it needs others."""
    is_phrase = name.count(" ") > 1 and not (has_patronymic(name) and looks_like_name(name.replace(",", "")))
    is_body = (
        is_organisation(name)
        or _CORPORATE_BODY.search(name)
        or (is_phrase and _CORPORATE_BODY_OR_SURNAME.search(name))
    )
    return bool(is_body) and not _SURNAME_AND_GIVEN.fullmatch(name)


def has_abbreviated_organisation(text: str) -> bool:
    """Return whether the text names a Russian organisation by its abbreviation, such as «МГУ» or «РАНХиГС»."""
    return _ABBREVIATED.search(text) is not None


def is_workplace(text: str) -> bool:
    """Return whether the text names an institution, as opposed to a group that may be an author."""
    return bool(_ORGANISATION.search(text)) and not _GROUP.search(text)


def looks_like_a_person(text: str) -> bool:
    """Return whether the text looks like a name, and has no word of an organisation, a place or a heading."""
    words = text.replace(",", "")
    if not (looks_like_name(words.removesuffix(".")) or looks_like_name(words)):
        return False
    is_heading = _NOT_IN_A_NAME.search(text) or (_COMMON_NOUN.search(text) and not has_patronymic(text))
    return not (is_heading or is_organisation(text) or POSITION.fullmatch(text))


def affiliation_in(text: str) -> str | None:
    """Return the organisation and its postal address, without names, degrees, footnote marks or e-mail."""
    if len(text) > _MAX_AFFILIATION or _BIOGRAPHY.search(text) or _ends_in_a_sentence(text):
        return None
    parts = re.split(r"(?<=,) | [—–] (?=[а-я])", _CONTACTS.sub("", text).lstrip(_FOOTNOTE_MARKS + ".)—–-"))
    for at, part in enumerate(parts):
        if _ORGANISATION.search(part[:100]) and not POSITION.match(part):
            # "Neuroscience Program, Tea University" names one place; «доцент, Университет» does not.
            is_about_a_person = any(POSITION.search(one) or looks_like_a_person(one) for one in parts[:at])
            address = takewhile(lambda one: not POSITION.match(one), parts[at + 1 :])
            name = " ".join([*parts[at if is_about_a_person else 0 : at + 1], *address]).strip(" ,;:*†‡")
            name += ")" * (
                name.count("(") > name.count(")")
            )  # The closing bracket was cut off with a job title.
            name = name[1:-1] if name.startswith("(") and name.endswith(")") else name
            return re.sub(r"(?<=[^\W\d]{3})\.$|,? (?:and|и)$", "", name)
    return None


def _ends_in_a_sentence(text: str) -> bool:
    last = _SECOND_SENTENCE.search(text)
    return last is not None and not _ORGANISATION.search(last[1])
