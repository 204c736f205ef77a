"""Recognises pages that a site serves in place of content, such as bot checks and error pages.

An ordinary page may have a captcha in its feedback form, and an article may be about one, so a keyword alone
decides nothing on a page with much text.
"""

import re
from collections.abc import Iterable
from enum import StrEnum
from itertools import accumulate, chain, islice
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from moluch_crawler.errors import Cause, PageFailed
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import Line, ancestors, read_lines, text_of

_ASKS_FOR_PROOF = (
    r"checking (?:your browser|if the site)|are you (?:a )?(?:(?:ro)?bot|human)"
    r"|(?:verify(?:ing)?|confirm|prove|mak(?:e|ing) sure|show) (?:that )?you(?: are|.re) (?:a )?(?:human|not a|real)"
    r"|(?<!i.m )(?<!i am )not a (?:ro)?bot|enable javascript and cookies|unusual traffic"
    r"|(?:complete|solve) the (?:captcha|security check)"
    r"|(?:вы|ты|а) не (?:ро)?бот|вы робот|что вы человек|провер\w{1,9} (?:ваш\w{1,5} )?браузер|похожи на автоматические"
    r"|(?:пройдите|пройти) (?:проверку|капчу)|что запросы отправля|введите (?:символы|код|текст) с картинки"
)
_BOT_CHECK_WORDING = re.compile(
    rf"{_ASKS_FOR_PROOF}|just a moment|attention required|ddos.guard|security check|captcha|капч[ауие]"
    r"|не робот|not a (?:ro)?bot|проверка безопасности"
)
"""These words identify a bot check on a page that has little other text."""
_REQUEST = re.compile(_ASKS_FOR_PROOF)
_HEADLINE = re.compile(
    r"(?:(?:пожалуйста|please|ой)\W+)?(?:just a moment|one more step|attention required|ddos.guard|(?:re|smart)?captcha"
    r"|(?:human|security|bot) (?:check|verification)|are you (?:a )?(?:(?:ro)?bot|human)|checking your browser.{0,60}"
    r"|(?:verify(?:ing)?|confirm|prove|making sure) (?:that )?you(?: are|.re) (?:(?:a )?human|not a (?:ro)?bot)"
    r"|(?:подтвердите|докажите|убедимся|проверяем|проверка)\W+что .{0,40}(?:не (?:ро)?бот|человек)"
    r"|вы (?:не )?робот|проверка (?:вашего )?браузера)\W*(?: [—–·:-] .*)?"
)
_CHALLENGE = ", ".join(
    [
        "#challenge-form, #challenge-error-text, #challenge-running, #challenge-stage, #cf-wrapper",  # Cloudflare
        "#ddg-captcha, #ddg-l10n-title, script[src*='ddos-guard/js-challenge'], script[src*='ddos-guard/ddos-captcha']",
        "#anubis_challenge, script[src*='/.within.website/x/cmd/anubis/']",
        "#checkbox-captcha-form, form[action*='/checkcaptcha']",  # Yandex
        "#px-captcha, iframe[src*='captcha-delivery.com']",  # HUMAN, DataDome
    ]
)
_WIDGET = (
    ".g-recaptcha, .h-captcha, .cf-turnstile, .smart-captcha, [data-sitekey], iframe[src*=captcha], "
    "img[src*=captcha], input[name*=captcha], form[action*=captcha]"
)
_FIELD = "textarea, select, input:not([type]), " + ", ".join(
    f"input[type={kind}]" for kind in ("text", "email", "password", "tel", "search")
)
_BOT_CHECK_URL = re.compile(
    r"/(?:(?:show|check|re|smart)?captcha|(?:bot|human)[-_]?(?:check|verif\w{1,8})|antibot"
    r"|\.within\.website|cdn-cgi/challenge-platform|\.well-known/ddos-guard)(?:\.\w{2,5})?(?:/|$)"
    r"|^[^/]{0,60}captcha|^[^/]{0,260}/(?:challenge|sorry(?:/index)?)/?$",
    re.I,
)
_MAX_WIDGETS = 20
_FARTHEST_FORM = 12

_LONGEST_HEADLINE = 100
_LONGEST_NOTICE = 1_000
_MAX_LINES = 400

_NOT_FOUND = re.compile(
    r"^(?:(?:ошибка|error|http)\W*)?(?:404|410)\W*(?:$|not|page|error|gone|ошибка|страница)"
    r"|(?:страниц|стать|публикаци|выпуск|номер|документ|материал)\w{0,5} (?:\w+ )?"
    r"(?:не найден|не существует|удал[её]н[аы]?\b)|(?:такой|этой) (?:страницы|статьи) (?:\w+ )?нет"
    r"|нет такой (?:страницы|статьи)|^(?:ничего )?не найдено\W*$|^not found\W*$"
    r"|(?:page|article|file) (?:was |is )?"
    r"(?:not found|(?:could not|cannot|can.t) be found|does(?: not|n.t) exist)"
)

_WITHDRAWN = (
    r"(?:(?:этот|эта|данн\w\w) )?(?:материал|статья|публикация|работа) (?:«[^»]{1,300}» )?(?:была? )?"
    r"(?:снят|отозван|удал[её]н|ретрагирован)а?"
    r"(?:\W*$|[.,:(]| \(| (?:с (?:публикации|сайта|печати)|из (?:журнала|выпуска|номера|архива|печати)|из-за"
    r"|по (?:просьбе|требованию|решению|заявлению|запросу|инициативе|причине)|редакци|автор|в связи|\d))"
    r"|(?:this |the )?(?:article|paper) (?:has been|was) (?:withdrawn|removed|retracted)"
)
_WITHDRAWAL = re.compile(rf"(?:внимание\W+|к сожалению, )?(?:{_WITHDRAWN})", re.I)
_LONGEST_WITHDRAWAL = 600
_SHORTEST_PARAGRAPH = 200
_MAX_OTHER_TEXT = 600


class Notice(StrEnum):
    """A notice is a kind of page that a site serves in place of content. Its value describes it in messages."""

    BOT_CHECK = "a bot check"
    NOT_FOUND = "a page that says it was not found"
    MAINTENANCE = "a maintenance page"
    ACCESS_DENIED = "a refusal of access"
    ERROR = "an error page"


_NOTICES = {
    Notice.BOT_CHECK: _BOT_CHECK_WORDING,
    Notice.MAINTENANCE: re.compile(
        r"(?:техническ|профилактическ|регламентн|планов)\w{1,5} (?:работ|обслуживани|перерыв)|на обслуживании"
        r"|на реконструкции|временно (?:недоступ|не работает|закрыт)|скоро верн[её]мся|сайт обновляется"
        r"|maintenance|temporarily unavailable|be (?:right )?back (?:soon|shortly)"
    ),
    Notice.ACCESS_DENIED: re.compile(
        r"доступ (?:\w+ ){0,3}(?:запрещ|ограничен|заблокирован|закрыт)"
        r"|слишком много запросов|^(?:ошибка )?(?:403|429)\b"
        r"|access (?:is )?denied|forbidden|too many requests|(?:have|has) been blocked|rate limit"
    ),
    Notice.ERROR: re.compile(
        r"^(?:ошибка|error)\W*(?:\d{3}\b|$)|^5\d\d\W*$"
        r"|(?:произошла|внутренняя) ошибка|ошибка (?:сервера|базы)"
        r"|что-то пошло не так|(?:server|application|database|fatal) error|bad gateway|gateway time-?out"
        r"|service unavailable|something went wrong|an error (?:has )?occurred"
    ),
}


def why_not_content(document: Document) -> Notice | None:
    """Return the kind of notice that the page is, or None. Call this only for a page that gave nothing."""
    if _shows_an_article(document):
        return None
    if is_bot_check(document):
        return Notice.BOT_CHECK
    headlines, lines = _headlines(document), _notice_lines(document)
    # A bare number among the lines may be a count, or an issue.
    statements = headlines + [line for line in lines or () if not line.isdigit()]
    if any(map(_NOT_FOUND.search, statements)):
        return Notice.NOT_FOUND
    # A page with much to read is content, whatever words it uses.
    if lines is None:
        return None
    for statement in statements:
        for notice, wording in _NOTICES.items():
            if wording.search(statement):
                return notice
    is_alone = not document.tree.css_first("a[href]:not([href*='//'], [href^='#'])")
    return Notice.BOT_CHECK if is_alone and _has_bare_widget(document) else None


def notice_error(document: Document) -> PageFailed | None:
    """Return the error for a page that is a notice, such as a bot check, instead of content."""
    notice = why_not_content(document)
    return PageFailed(str(notice), _CAUSES.get(notice)) if notice else None


def is_bot_check(document: Document) -> bool:
    """Return whether the page is certainly a bot check, even if it has much text and many links."""
    if document.tree.css_first(_CHALLENGE) or "_cf_chl_opt" in document.html[:50_000]:
        return True
    if any(map(_HEADLINE.fullmatch, _headlines(document))):
        return True
    lines = (line.text.lower() for line in _first_lines(document) if not line.is_link)
    return _has_bare_widget(document) and any(map(_REQUEST.search, lines))


def is_bot_check_url(url: str) -> bool:
    """Return whether the URL is that of a bot check.

    Use this only for the target of a redirect, because a site's own page may be called `/challenge` too.
    """
    parts = urlsplit(url)
    return bool(_BOT_CHECK_URL.search(parts.netloc + parts.path))


def says_not_found(document: Document) -> bool:
    """Return whether the page is a soft 404: it says "not found", whatever its status."""
    return why_not_content(document) is Notice.NOT_FOUND


def _has_bare_widget(document: Document) -> bool:
    """Return whether the page has a captcha that is not part of a form with other fields."""
    return any(not _guards_a_form(widget) for widget in document.tree.css(_WIDGET)[:_MAX_WIDGETS])


def _guards_a_form(widget: LexborNode) -> bool:
    form = next((box for box in ancestors(widget, _FARTHEST_FORM) if box.tag == "form"), None)
    fields = form.css(_FIELD) if form else []
    others = [each for each in fields if "captcha" not in each.attrs.sget("name").lower()]
    # The answer field of an image captcha may have any name.
    return len(others) > (widget.tag == "img")


def _shows_an_article(document: Document) -> bool:
    """Return whether the page is marked up as an article, or has a citation line that quotes its headline."""
    if document.tree.css_first("meta[name=citation_title]:not([content='']), [itemprop=articleBody] p"):
        return True
    headlines = _headlines(document)
    cited = (line.text.lower().partition("//")[0] for line in _first_lines(document) if "//" in line.text)
    return any(f"{headline} " in head for head in cited for headline in headlines)


def _headlines(document: Document) -> list[str]:
    texts = (text_of(element).lower() for element in document.tree.css("h1, head title")[:5])
    return [text.partition(" | ")[0] for text in texts if 0 < len(text) <= _LONGEST_HEADLINE]


def _notice_lines(document: Document) -> list[str] | None:
    """Return the page's text outside links, or None if there is too much of it for a notice."""
    texts = [line.text.lower() for line in _first_lines(document) if not line.is_link]
    return texts if sum(map(len, texts)) <= _LONGEST_NOTICE else None


def _first_lines(document: Document) -> Iterable[Line]:
    body = document.tree.body
    return islice(read_lines(body), _MAX_LINES) if body else ()


_CAUSES = {Notice.BOT_CHECK: Cause.BOT_CHECK, Notice.MAINTENANCE: Cause.UNAVAILABLE}


def withdrawal_notice(document: Document) -> str | None:
    """Return the line that says that the article was withdrawn. Return None if the article's text is still there."""
    if not (body := document.tree.body):
        return None
    # On most pages the first long paragraphs show that, and the menus need not be read.
    paragraphs = (
        node for node in body.css("p:not(a p, noscript p)") if len(node.text()) >= _SHORTEST_PARAGRAPH
    )
    if _has_article_text(chain.from_iterable(map(read_lines, paragraphs))) or _has_article_text(
        read_lines(body)
    ):
        return None
    return next((line.text for line in read_lines(body) if _says_withdrawn(line)), None)


def _says_withdrawn(line: Line) -> bool:
    return len(line.text) <= _LONGEST_WITHDRAWAL and bool(_WITHDRAWAL.match(line.text)) and not line.is_link


def _has_article_text(lines: Iterable[Line]) -> bool:
    long = (line for line in lines if len(line.text) >= _SHORTEST_PARAGRAPH and "//" not in line.text)
    lengths = (len(line.text) for line in long if not (line.is_link or _says_withdrawn(line)))
    return any(total > _MAX_OTHER_TEXT for total in accumulate(lengths))
