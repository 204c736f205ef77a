"""Tells a page that asks for proof of a person, however much it says and whatever template it stands in.

An ordinary page may carry a captcha too, in its feedback form, and an article may be about one.
"""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.toolkit.lines import ancestors

BOT_CHECK = "a bot check"

_ASKS_FOR_PROOF = (
    r"checking (?:your browser|if the site)|are you (?:a )?(?:(?:ro)?bot|human)"
    r"|(?:verify(?:ing)?|confirm|prove|mak(?:e|ing) sure|show) (?:that )?you(?: are|.re) (?:a )?(?:human|not a|real)"
    r"|(?<!i.m )(?<!i am )not a (?:ro)?bot|enable javascript and cookies|unusual traffic"
    r"|(?:complete|solve) the (?:captcha|security check)"
    r"|(?:вы|ты|а) не (?:ро)?бот|вы робот|что вы человек|провер\w{1,9} (?:ваш\w{1,5} )?браузер|похожи на автоматические"
    r"|(?:пройдите|пройти) (?:проверку|капчу)|что запросы отправля|введите (?:символы|код|текст) с картинки"
)
WORDING = re.compile(
    rf"{_ASKS_FOR_PROOF}|just a moment|attention required|ddos.guard|security check|captcha|капч[ауие]"
    r"|не робот|not a (?:ro)?bot|проверка безопасности"
)
"""Enough on a page that says little else."""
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
_ADDRESS = re.compile(
    r"/(?:(?:show|check|re|smart)?captcha|(?:bot|human)[-_]?(?:check|verif\w{1,8})|antibot"
    r"|\.within\.website|cdn-cgi/challenge-platform|\.well-known/ddos-guard)(?:\.\w{2,5})?(?:/|$)"
    r"|^[^/]{0,60}captcha|^[^/]{0,260}/(?:challenge|sorry(?:/index)?)/?$",
    re.I,
)
_MOST_WIDGETS = 20
_FARTHEST_FORM = 12


def is_surely_a_check(document: Document, headlines: Iterable[str], lines: Iterable[str]) -> bool:
    """The headlines and the lines are in lower case."""
    if document.tree.css_first(_CHALLENGE) or "_cf_chl_opt" in document.html[:50_000]:
        return True
    if any(map(_HEADLINE.fullmatch, headlines)):
        return True
    return has_bare_widget(document) and any(map(_REQUEST.search, lines))


def has_bare_widget(document: Document) -> bool:
    """One that is not there to guard a form of other questions."""
    return any(not _guards_a_form(widget) for widget in document.tree.css(_WIDGET)[:_MOST_WIDGETS])


def is_address_of_a_check(url: str) -> bool:
    """Ask only where a redirect has led: a site's own page may be called `/challenge` too."""
    parts = urlsplit(url)
    return bool(_ADDRESS.search(parts.netloc + parts.path))


def _guards_a_form(widget: LexborNode) -> bool:
    form = next((box for box in ancestors(widget, _FARTHEST_FORM) if box.tag == "form"), None)
    fields = form.css(_FIELD) if form else []
    others = [each for each in fields if "captcha" not in each.attrs.sget("name").lower()]
    # A picture's own answer may have any name.
    return len(others) > (widget.tag == "img")
