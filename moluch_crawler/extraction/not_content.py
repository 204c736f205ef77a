"""Names the pages that a site serves in place of content. Ask only about a page that gave nothing."""

import re
from collections.abc import Iterable
from itertools import islice

from moluch_crawler.extraction import bot_checks
from moluch_crawler.extraction.bot_checks import BOT_CHECK
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.toolkit.lines import Line, read_lines, text_of

_LONGEST_HEADLINE = 100
_LONGEST_NOTICE = 1_000
_MOST_LINES = 400

_NOT_FOUND_PAGE = "a page that says it was not found"
_NOT_FOUND = re.compile(
    r"^(?:(?:ошибка|error|http)\W*)?(?:404|410)\W*(?:$|not|page|error|gone|ошибка|страница)"
    r"|(?:страниц|стать|публикаци|выпуск|номер|документ|материал)\w{0,5} (?:\w+ )?"
    r"(?:не найден|не существует|удал[её]н[аы]?\b)|(?:такой|этой) (?:страницы|статьи) (?:\w+ )?нет"
    r"|нет такой (?:страницы|статьи)|^(?:ничего )?не найдено\W*$|^not found\W*$"
    r"|(?:page|article|file) (?:was |is )?"
    r"(?:not found|(?:could not|cannot|can.t) be found|does(?: not|n.t) exist)"
)
_NOTICES = {
    BOT_CHECK: bot_checks.WORDING,
    "a maintenance page": re.compile(
        r"(?:техническ|профилактическ|регламентн|планов)\w{1,5} (?:работ|обслуживани|перерыв)|на обслуживании"
        r"|на реконструкции|временно (?:недоступ|не работает|закрыт)|скоро верн[её]мся|сайт обновляется"
        r"|maintenance|temporarily unavailable|be (?:right )?back (?:soon|shortly)"
    ),
    "a refusal of access": re.compile(
        r"доступ (?:\w+ ){0,3}(?:запрещ|ограничен|заблокирован|закрыт)"
        r"|слишком много запросов|^(?:ошибка )?(?:403|429)\b"
        r"|access (?:is )?denied|forbidden|too many requests|(?:have|has) been blocked|rate limit"
    ),
    "an error page": re.compile(
        r"^(?:ошибка|error)\W*(?:\d{3}\b|$)|^5\d\d\W*$"
        r"|(?:произошла|внутренняя) ошибка|ошибка (?:сервера|базы)"
        r"|что-то пошло не так|(?:server|application|database|fatal) error|bad gateway|gateway time-?out"
        r"|service unavailable|something went wrong|an error (?:has )?occurred"
    ),
}


def why_not_content(document: Document) -> str | None:
    """What the page is, such as "a bot check", if it is recognisably a notice."""
    if _shows_an_article(document):
        return None
    if is_bot_check(document):
        return BOT_CHECK
    headlines, lines = _headlines(document), _notice_lines(document)
    # A bare number among the lines may be a count, or an issue.
    statements = headlines + [line for line in lines or () if not line.isdigit()]
    if any(map(_NOT_FOUND.search, statements)):
        return _NOT_FOUND_PAGE
    # A page with much to read is content, whatever words it uses.
    if lines is None:
        return None
    for statement in statements:
        for reason, wording in _NOTICES.items():
            if wording.search(statement):
                return reason
    is_alone = not document.tree.css_first("a[href]:not([href*='//'], [href^='#'])")
    return BOT_CHECK if is_alone and bot_checks.has_bare_widget(document) else None


def is_bot_check(document: Document) -> bool:
    """By signs that hold also on a page with much text and many links."""
    lines = (line.text.lower() for line in _first_lines(document) if not line.is_link)
    return bot_checks.is_surely_a_check(document, _headlines(document), lines)


def says_not_found(document: Document) -> bool:
    """Whether the page is a 404 in all but its status."""
    return why_not_content(document) == _NOT_FOUND_PAGE


def _shows_an_article(document: Document) -> bool:
    """It is marked up as one, or one of its headlines is the title in a citation line."""
    if document.tree.css_first("meta[name=citation_title]:not([content='']), [itemprop=articleBody] p"):
        return True
    headlines = _headlines(document)
    cited = (line.text.lower().partition("//")[0] for line in _first_lines(document) if "//" in line.text)
    return any(f"{headline} " in head for head in cited for headline in headlines)


def _headlines(document: Document) -> list[str]:
    texts = (text_of(element).lower() for element in document.tree.css("h1, head title")[:5])
    return [text.partition(" | ")[0] for text in texts if 0 < len(text) <= _LONGEST_HEADLINE]


def _notice_lines(document: Document) -> list[str] | None:
    """The page's text outside its links, or None if there is too much of it for a notice."""
    texts = [line.text.lower() for line in _first_lines(document) if not line.is_link]
    return texts if sum(map(len, texts)) <= _LONGEST_NOTICE else None


def _first_lines(document: Document) -> Iterable[Line]:
    body = document.tree.body
    return islice(read_lines(body), _MOST_LINES) if body else ()
