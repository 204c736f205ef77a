"""These rules find the abstract, in a tag that holds all of it or else in the page's visible text."""

import re
from dataclasses import dataclass
from itertools import groupby, takewhile

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.languages import is_cyrillic, reads_as
from moluch_crawler.extraction.names import affiliation_in, names_and_title
from moluch_crawler.extraction.publishers.lines import is_byline, names_in, opens_with_a_label
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.titles import english_summary_at
from moluch_crawler.extraction.tags import Found, in_language
from moluch_crawler.extraction.text import Line, has_more_spaces, same_title, spaced_sentences
from moluch_crawler.utils.text import letters

_NO_ABSTRACT = re.compile(
    r"no abstract|(?:an |this )?(?:abstract|article)[\w ]{0,20}(?:not|n't) (?:available|have)|©|copyright\b"
    r"|click to |in lieu of an abstract|includes bibliograph|thesis \(|submitted (?:by|in) "
    r"|made available in|(?:аннотация )?(?:отсутствует|не указана)|(?:https?:)?//?\S+$",
    re.I,
)
_ENDS_ABSTRACT = (labels.KEYWORDS, labels.REFERENCES, labels.BACK_MATTER, labels.ABSTRACT)
_AFTER_THE_ABSTRACT = re.compile(
    r"©|(?:УДК|UDC|ББК|EDN)\b|(?:финансирование|благодарност[ьи]|конфликт интересов|полный текст|скачать)\b"
    r"|notes?:|(?:submitted|received|accepted|published|поступила)(?: on(?:line)?| в редакцию)?:? (?:\w{3,9} )?\d"
    r"|[\w ]{0,30}subject classifications?\b",
    re.I,
)
_UNFOLD = re.compile(
    r"(?: ?\b(?:(?:показать|читать) (?:полностью|далее)|свернуть|(?:show|read) (?:more|less)))\W{0,3}$", re.I
)
_RECEIVED = re.compile(r"дата поступления[\w ]{0,20}: [\d.]+", re.I)
_LABEL_LENGTH = 6
_TEASER = 60
_LONG_ENOUGH_FOR_LANGUAGE = 110
MIN_LENGTH = 40
_MOST_UNBOXED = 5
_MAX_LINES = 40
_MAX_LENGTH = 10_000


@dataclass(frozen=True, slots=True)
class VisibleAbstract:
    """This is an abstract that the page shows, under a label or in an element named for one."""

    text: str
    label: str
    """This is the start of the label in lower case, which leaves out a colon or the name of a language."""
    end: int
    """This is the index of the first line after the abstract."""


def shown_abstracts(page: Page) -> list[VisibleAbstract]:
    """Return the visible abstracts in page order. A summary counts only if nothing is labelled "Abstract"."""
    shown = labelled_abstracts(page)
    if not any(one.label == "abstract"[:_LABEL_LENGTH] for one in shown):
        shown = sorted(shown + labelled_abstracts(page, labels.SUMMARY), key=lambda one: one.end)
    return shown or classed_abstracts(page)


def labelled_abstracts(page: Page, label: labels.Label = labels.ABSTRACT) -> list[VisibleAbstract]:
    """Return the abstracts that follow this label, with any translations under the same label."""
    found = []
    paragraphs_before = 0
    for at, line in enumerate(page.lines):
        paragraphs_before += line.is_prose and not line.markup.role
        # A "Summary" that follows the body of the article is its conclusion.
        if label is labels.SUMMARY and paragraphs_before > 3:
            break
        rest = label.rest_of(line)
        if rest is None or line.markup.role == "aside" or not (rest or label.heads(line)):
            continue
        following = page.section(at, _MAX_LINES)
        if rest and following and not (_goes_on(line, following[0]) or _leads_to_keywords(following)):
            following = []
        paragraphs, length = _paragraphs(line, following, started=bool(rest))
        text = _without_its_heading(page, _whole([rest, *paragraphs]))
        if is_abstract(page, text):
            found.append(VisibleAbstract(text, line.text[:_LABEL_LENGTH].lower(), at + 1 + length))
            found += _translation(page, following[length:], text, at + 1 + length)
    return found


def _whole(paragraphs: list[str]) -> str:
    """Join the paragraphs, dropping a teaser that the full text repeats and any keywords at the end."""
    kept: list[str] = []
    for text in filter(None, paragraphs):
        again = next(
            (at for at, one in enumerate(kept) if len(one) > _TEASER and one[:_TEASER] == text[:_TEASER]),
            None,
        )
        kept[len(kept) if again is None else again :] = [text]
    return _UNFOLD.sub("", labels.BEFORE_KEYWORDS.split(" ".join(kept), maxsplit=1)[0])


def _without_its_heading(page: Page, text: str) -> str:
    """Remove the authors and the title from the start of an abstract, where abstracting journals put them."""
    names, rest = names_and_title(text)
    is_headed = names and same_title(rest[: len(page.title)], page.title)
    return rest[len(page.title) :].lstrip(". ") if is_headed and rest[len(page.title) :][:1] == "." else text


def _translation(page: Page, following: list[Line], abstract: str, at: int) -> list[VisibleAbstract]:
    """Return a translation that follows the abstract under the same label."""
    lines = list(takewhile(lambda line: is_sentence(line.text) or _UNFOLD.match(line.text), following))
    paragraphs, length = _paragraphs(lines[0], lines, started=True) if lines else ([], 0)
    text = _whole(paragraphs)
    is_translation = is_abstract(page, text) and (
        is_cyrillic(text) != is_cyrillic(abstract) or len({reads_as(text), reads_as(abstract)} - {None}) == 2
    )
    return [VisibleAbstract(text, "translation", at + length)] if is_translation else []


def _goes_on(first: Line, second: Line) -> bool:
    """Return whether an abstract that begins on its label's line continues in the next line."""
    if first.markup.role != second.markup.role:
        return False
    in_own_element = (
        second.continues or first.markup.role == "abstract" or first.shared_depth < second.shared_depth
    )
    return in_own_element or labels.ABSTRACT_SECTION.opens(second)


def _leads_to_keywords(following: list[Line]) -> bool:
    sentences = takewhile(
        lambda line: is_sentence(line.text) and not labels.KEYWORDS.opens(line), following[:_MOST_UNBOXED]
    )
    count = len(list(sentences))
    return count > 0 and any(map(labels.KEYWORDS.opens, following[count : count + 1]))


def _paragraphs(label: Line, following: list[Line], *, started: bool) -> tuple[list[str], int]:
    """Return the abstract's paragraphs, with any subheadings, and the number of lines that it spans."""
    kept: list[Line] = []
    end = menu = 0
    for count, line in enumerate(following, 1):
        if line.markup.role == "figure" or _UNFOLD.match(line.text):
            continue
        is_before_the_text = not (kept or started)
        if is_before_the_text and line.is_link and line.markup.item:
            menu += 1  # This is a menu of the article's sections.
            continue
        if is_before_the_text and count <= _MOST_UNBOXED and _precedes_the_text(line):
            continue
        is_subheading = labels.ABSTRACT_SECTION.heads(line)
        if is_before_the_text and labels.ABSTRACT.heads(line):
            break
        if any(ending.opens(line) for ending in _ENDS_ABSTRACT) or _opens_another_part(line):
            break
        if line.markup.role in ("aside", "keywords", "references") and line.markup.role != label.markup.role:
            break
        if line.markup.heading or labels.BODY_SECTION.heads(line):
            structured = _is_subheading(kept[0]) if kept else not started
            if not structured or not _belongs_under(label, line):
                break
        elif line.mostly_links or not (is_subheading or line.continues or is_sentence(line.text)):
            if not is_before_the_text or count - menu > 3:
                break
            continue
        if kept and _changes_language(kept[-1], line):
            break
        kept.append(line)
        end = count
    while kept and (kept[-1].markup.heading or labels.ABSTRACT_SECTION.heads(kept[-1])):
        kept.pop()
        end -= 1
    return [line.text for line in kept], end


def _precedes_the_text(line: Line) -> bool:
    """Return whether the line is a byline or a date of receipt between the label and the abstract."""
    rest = line.text[:_MAX_LENGTH]
    for name in names_in(line) if is_byline(line) else ():
        rest = rest.replace(name, "")
    return (rest != line.text and len(letters(rest)) < 3) or bool(_RECEIVED.fullmatch(line.text))


def _opens_another_part(line: Line) -> bool:
    is_labelled = opens_with_a_label(line) and not labels.ABSTRACT_SECTION.opens(line)
    return is_labelled or bool(_AFTER_THE_ABSTRACT.match(line.text) or labels.HOW_TO_CITE.match(line.text))


def _is_subheading(line: Line) -> bool:
    return line.markup.heading > 0 or labels.ABSTRACT_SECTION.opens(line)


def _belongs_under(label: Line, heading: Line) -> bool:
    if 0 < label.markup.heading < heading.markup.heading:
        return True
    outranks = 0 < heading.markup.heading <= label.markup.heading and heading.markup.role != "abstract"
    return not outranks and labels.ABSTRACT_SECTION.heads(heading)


def is_sentence(text: str) -> bool:
    return len(text) >= 80 or (len(text) >= 20 and text.endswith((".", "?", ":", ";", "。")))


def _changes_language(before: Line, after: Line) -> bool:
    languages = {reads_as(before.text), reads_as(after.text)}
    if len(languages) == 1 or None in languages:
        return False
    are_long = min(len(before.text), len(after.text)) > _LONG_ENOUGH_FOR_LANGUAGE
    return are_long or ("ru" in languages and is_sentence(before.text))


def classed_abstracts(page: Page) -> list[VisibleAbstract]:
    """Return the abstracts in elements whose class names call them one."""
    found = []
    end = 0
    for role, run in groupby(page.lines, key=lambda line: line.markup.role):
        lines = list(run)
        end += len(lines)
        if role == "abstract" and len(lines) <= _MAX_LINES:
            paragraphs, length = _paragraphs(lines[0], lines, started=False)
            if is_abstract(page, text := labels.ABSTRACT.strip(_whole(paragraphs))):
                found += [
                    VisibleAbstract(text, "", end),
                    *_translation(page, lines[length:], text, end - len(lines) + length),
                ]
    return found


def is_abstract(page: Page, text: str) -> bool:
    """Return whether the text has the length of an abstract, and is not the title or a notice."""
    return MIN_LENGTH <= len(text) <= _MAX_LENGTH and text != page.title and not _NO_ABSTRACT.match(text)


# The rules.


_ABSTRACT_TAGS = (
    *("citation_abstract", "eprints.abstract", "dcterms.abstract", "dc.description.abstract", "dc.abstract"),
    *("schema:abstract", "script:abstract"),
)
_DESCRIPTION_TAGS = ("dc.description", "dcterms.description", "schema:description")
_PREVIEW_TAGS = ("description", "og:description", "twitter:description")
_CUT_SHORT = re.compile(r"(?:\.\.\.|…)[\])]?$")
_ABOUT_ACCESS = re.compile(
    r"cookies?|авторизу|зарегистрир|javascript|subscri|log in|sign in|creative commons|https?:", re.I
)
_OPENING = 60
_MOST_PARAGRAPHS = 4
_LINES_ABOVE = 50
_SHORTEST_UNLABELLED = 250
_LONGEST_UNLABELLED = 3_000


def stated(page: Page) -> Found[str] | None:
    """Return the abstract from the tags or the page, whichever is complete and in the article's language."""
    shown = shown_abstracts(page)
    tagged = _from_tags(page, _ABSTRACT_TAGS)
    claimed = tagged or _from_tags(page, _DESCRIPTION_TAGS)
    if claimed and is_cyrillic(page.title) and not is_cyrillic(claimed.value):
        # The tags hold only the translation.
        original = next((one.text for one in shown if is_cyrillic(one.text)), None)
        if original:
            return Found(original, "visible abstract")
    if claimed and (whole := _completed(page, claimed.value, shown)):
        # A few more letters on the page are a formula or a copyright line, unless the tag breaks off.
        slack = 1.1 if claimed.value.endswith(".") and not _CUT_SHORT.search(claimed.value) else 1
        if len(letters(whole)) > slack * len(letters(claimed.value)):
            return Found(whole, "visible abstract, of which the tags hold the start")
        if not tagged and _adds_a_blurb(page, claimed.value, whole):
            return Found(whole, "visible abstract")
        return Found(whole, "visible abstract") if has_more_spaces(whole, claimed.value) else claimed
    if tagged and not _CUT_SHORT.search(tagged.value) and not _is_blurb(tagged.value, shown):
        return tagged
    if shown:
        language = page.likely_language
        best = next((one for one in shown if language and reads_as(one.text) == language), shown[0])
        is_translation = claimed and reads_as(claimed.value) == language != reads_as(best.text)
        return claimed if is_translation else Found(best.text, "visible abstract")
    if claimed and _CUT_SHORT.search(claimed.value):
        return Found(claimed.value, claimed.rule + ", cut short")
    return claimed


def english(page: Page) -> Found[str] | None:
    """Return the English translation of an abstract that is in another language."""
    if page["abstract"] is None or reads_as(page["abstract"]) == "en":
        return None
    for group in page.tags.groups(*_ABSTRACT_TAGS, *_DESCRIPTION_TAGS):
        for tag in group.value:
            if tag.language in ("en", None) and reads_as(tag.value) == "en" and is_abstract(page, tag.value):
                text = labels.ABSTRACT.strip(tag.value)
                tagged = page.tags.values(*_ABSTRACT_TAGS, *_DESCRIPTION_TAGS)
                is_run_together = any(has_more_spaces(page["abstract"], each) for each in tagged)
                return Found(spaced_sentences(text) if is_run_together else text, group.rule + " in English")
    texts = (
        one.text for one in (*shown_abstracts(page), *classed_abstracts(page)) if reads_as(one.text) == "en"
    )
    return Found(next(texts, ""), "visible abstract in English")


def paragraph_under_the_english_title(page: Page) -> str | None:
    lines = [
        line for value in page.labelled_values("title_en")[:1] for line in page.section(value.at - 1, 20)[1:]
    ]
    if not lines and (at := english_summary_at(page)) is not None:
        lines = [page.lines[at + 1]]
    texts = (
        line.text
        for line in lines
        if line.is_prose and line.text.endswith(".") and not affiliation_in(line.text)
    )
    return next((text for text in texts if reads_as(text) == "en" and is_abstract(page, text)), None)


def _from_tags(page: Page, names: tuple[str, ...]) -> Found[str] | None:
    for group in page.tags.groups(*names):
        tags = [tag for tag in group.value if is_abstract(page, tag.value)]
        if names is _DESCRIPTION_TAGS:
            # Repositories also describe funding, extent and degree here.
            tags = [tag for tag in tags if is_sentence(tag.value) and not _cites_the_page(page, tag.value)]
        if tags:
            language = page.likely_language
            texts = [tag.value for tag in in_language(tags, language)]
            text = next((text for text in texts if language and reads_as(text) == language), texts[0])
            return Found(
                labels.ABSTRACT.strip(re.sub("^(?:Abstract|ABSTRACT)(?=[A-Z])", "", text)), group.rule
            )
    return None


def _is_blurb(text: str, shown: list[VisibleAbstract]) -> bool:
    return bool(shown) and 2 * len(text) < len(shown[0].text) and reads_as(text) == reads_as(shown[0].text)


def _adds_a_blurb(page: Page, description: str, abstract: str) -> bool:
    """Return whether the description is the abstract plus an editor's note that the page does not show."""
    whole, own = letters(description), letters(abstract)
    added = whole.removeprefix(own)
    is_short = (
        MIN_LENGTH < len(added) < len(own) / 3 and abstract.endswith(".") and not _CUT_SHORT.search(abstract)
    )
    return is_short and not any(added[:MIN_LENGTH] in letters(line.text) for line in page.lines)


def _cites_the_page(page: Page, text: str) -> bool:
    title = page.title_letters
    return (
        title in letters(text) and len(letters(text)) < len(title) + 200 and bool(re.search(r"\d{4}", text))
    )


def _completed(page: Page, start: str, shown: list[VisibleAbstract]) -> str | None:
    """Return the visible abstract that starts with these words."""
    opening = letters(start)[:_OPENING]
    for one in shown:
        if opening in letters(one.text[: 3 * _OPENING]):
            return one.text
    if shown:
        return None
    return next(
        (line.text for line in page.lines if letters(line.text[: 3 * _OPENING]).startswith(opening)), None
    )


def paragraph_that_a_preview_quotes(page: Page) -> str | None:
    """Return the paragraph that starts with the text of a preview tag. The tag alone is often the site's motto."""
    previews = [
        letters(labels.ABSTRACT.strip(text))[:_OPENING] for text in page.tags.values(*_PREVIEW_TAGS)[:3]
    ]
    openings = tuple(preview for preview in previews if len(preview) >= MIN_LENGTH)
    for at in range(page.title_at or 0, page.references_at):
        line = page.lines[at]
        if line.is_prose and letters(line.text).startswith(openings) and _is_free_prose(page, line):
            return _boxed_paragraphs(page, at) or line.text
    return None


def paragraphs_with_subheadings(page: Page) -> str | None:
    """Return paragraphs such as «Цель. … Методы. … Результаты. …», if they come before any other prose."""
    below = [page.lines[at] for at in page.below_the_title(_LINES_ABOVE)]
    for at, line in enumerate(below):
        run = list(takewhile(labels.ABSTRACT_SECTION.rest_of, below[at : at + 2 * _MOST_PARAGRAPHS]))
        if len(run) > 2 and all(is_sentence(one.text) for one in run):
            return " ".join(one.text for one in run)
        if line.is_prose and not (names_in(line) or affiliation_in(line.text)):
            break
    return None


def labelled_description(page: Page) -> str | None:
    labelled_values = page.labelled_values("description")
    text = re.sub(r"^\w+ ?: ?", "", page.lines[labelled_values[0].at].text) if labelled_values else ""
    return text if is_abstract(page, text) and is_sentence(text) and not _cites_the_page(page, text) else None


def paragraphs_under_the_title(page: Page) -> str | None:
    """Return the few unlabelled paragraphs under the title. A body, unlike an abstract, would be longer."""
    if page.title_at is None:
        return None
    for at, line in enumerate(page.lines[page.title_at + 1 : page.title_at + 25], page.title_at + 1):
        if line.markup.heading and not names_in(line):
            break
        is_before_keywords = is_sentence(line.text) and any(
            map(labels.KEYWORDS.opens, page.lines[at + 1 : at + 2])
        )
        if (line.is_prose or is_before_keywords) and not (
            names_in(line) or affiliation_in(line.text) or opens_with_a_label(line)
        ):
            return _boxed_paragraphs(page, at) if _is_free_prose(page, line) else None
    return None


def _boxed_paragraphs(page: Page, at: int) -> str | None:
    """Return the paragraph, with the few that share its element or stand between it and the keywords."""
    first, *following = page.lines[at : at + _MOST_PARAGRAPHS + 2]

    def goes_on(line: Line) -> bool:
        return (
            line.is_prose
            and line.shared_depth >= first.shared_depth
            and not labels.KEYWORDS.opens(line)
            and _is_free_prose(page, line)
            and is_cyrillic(line.text) == is_cyrillic(first.text)
        )

    more = list(takewhile(goes_on, following))
    text = " ".join(line.text for line in (first, *more))
    has_keywords = any(map(labels.KEYWORDS.opens, following[len(more) :][:1]))
    is_boxed = (
        all(line.shared_depth > first.shared_depth for line in more) and len(text) >= _SHORTEST_UNLABELLED
    )
    is_among_details = any(
        opens_with_a_label(line) or labels.REFERENCES.heads(line) for line in following[:1]
    )
    text, *keywords = labels.BEFORE_KEYWORDS.split(text, maxsplit=1)
    is_short = not more or (len(more) < _MOST_PARAGRAPHS and len(text) < _LONGEST_UNLABELLED)
    is_set_apart = keywords or has_keywords or is_boxed or (is_among_details and not more)
    return text if is_short and is_set_apart else None


def _is_free_prose(page: Page, line: Line) -> bool:
    """Return whether the line is prose other than the byline, the citation or a notice about access."""
    return (
        not (line.markup.heading or line.mostly_links)
        and not labels.HOW_TO_CITE.match(line.text)
        and line.markup.role in ("", "abstract")
        and is_abstract(page, line.text)
        and not _cites_the_page(page, line.text)
        and not any(author.name in line.text for author in page["authors"][:3])
        and not _ABOUT_ACCESS.search(line.text)
    )
