import pytest

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.not_content import says_not_found, why_not_content

PROSE = "<p>" + "Обычный абзац обычной страницы. " * 50


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<title>Just a moment...</title>", "a bot check"),
        ("<p>Подтвердите, что вы не робот", "a bot check"),
        ("<form><div class=g-recaptcha></div></form>", "a bot check"),
        ("<h1>Ведутся технические работы</h1>", "a maintenance page"),
        ("<h1>403 Forbidden</h1><hr>nginx", "a refusal of access"),
        ("<h1>502 Bad Gateway</h1>", "an error page"),
        ("<h2>Application error: a client-side exception has occurred</h2>", "an error page"),
        (f"<h1>Капча и технические работы</h1>{PROSE}", None),
        ("<h1>Капча</h1><p>Зуев А. А. Капча // Молодой ученый. — 2018. — №1.", None),
        ("<h1>Архив</h1><p>404</p><a href=/archive/1/>1</a><div class=g-recaptcha></div>", None),
        ("", None),
    ],
)
def test_a_notice_is_named(html, reason):
    assert why_not_content(Document(html, "")) == reason
    assert not says_not_found(Document(html, ""))


@pytest.mark.parametrize(
    "html",
    [
        "<h1>404</h1>",
        "<title>404: This page could not be found.</title>",
        "<p>К сожалению, такой страницы нет.",
        f"<h1>Страница не найдена</h1>{PROSE}",
    ],
)
def test_a_soft_404_is_known(html):
    assert says_not_found(Document(html, ""))
