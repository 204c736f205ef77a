import pytest

from moluch_crawler.extraction import moluch
from moluch_crawler.extraction.document import Document

BYLINE = (
    '<div><a href="/authors/5/">Иванов Пётр Сергеевич</a></div>'
    '<div>Научный руководитель: <a href="/authors/9/">Сидоров Иван Ильич</a>, доцент</div>'
)
ARTICLE = (
    "<h1>О мостах</h1><div>Технические науки</div><div>23.06.2025</div>"
    "<p>Иванов П. С. О мостах // Молодой ученый. — 2025. — №25. — С. 7-10.</p><p>Текст статьи.</p>"
)


@pytest.mark.parametrize("html", [BYLINE + ARTICLE, ARTICLE + BYLINE], ids=["above", "below"])
def test_a_byline_away_from_the_title_keeps_its_supervisor_apart(html):
    record = moluch.extract(Document(html, "https://moluch.ru/archive/576/1")).record
    assert (record["authors"], record["supervisors"]) == (["Иванов Пётр Сергеевич"], ["Сидоров Иван Ильич"])
