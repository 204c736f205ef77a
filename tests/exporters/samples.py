"""Invented records, and a short way to export them."""

from moluch_crawler.exporters.files import export_all, keep_if_edited
from moluch_crawler.record import FIELDS, LIST_FIELDS
from moluch_crawler.utils.files import replacing
from moluch_crawler.utils.formats import format_for

HOSTILE_TITLES = [
    "=СУММ(A1) 50% R&D {x} <script>",
    '} закрыта, "не открыта"; a_b #1 $5 ~ ^ \\input{x',
    "@article{x, title = {y}} -- and ''z''",
    "<r>разметка</r>",
    "{=1+1}",
    "+7 😀 -1",
    "mailto:nobody",
]
PAGES = [
    {"url": "http://localhost/", "title": None, "depth": 0, "score": None, "status": 200, "kept": False},
    {"url": "http://localhost/a", "title": "-а", "depth": 1, "score": -1, "status": None, "kept": True},
    {"url": "http://localhost/b", "title": "б", "depth": 2, "score": 0.25, "status": 404, "kept": False},
]


def bare(**fields):
    return {name: [] if name in LIST_FIELDS else None for name in FIELDS} | fields


def article(article_id=501, **changes):
    return (
        bare(
            url=f"https://moluch.ru/archive/120/{article_id}/",
            title="Берёзовые рощи Заволжья",
            authors=["Ёлкина Анна Петровна", "Мамедов Али Гусейн оглы"],
            author_ids=[None, "77"],
            section="Биология",
            abstract="Описаны рощи, их возраст и почвы.",
            keywords=["берёза", "роща"],
            year=2016,
            journal="Молодой ученый",
            issue="120",
            number="16",
            pages="1-4",
            published="2016-08-09",
            language="ru",
            source="moluch",
            fetched_at="2024-03-05T10:20:30Z",
        )
        | changes
    )


def web_article(**changes):
    return (
        bare(
            url="https://example.org/a_b?id=1&q=%7E",
            title="DNA of birches",
            authors=["Jan van der Berg", "Okoro AB", "Stone, Mary, Jr.", "The Birch Consortium"],
            year=2021,
            journal="Trees & Soil",
            volume="12",
            number="4",
            pages="e105",
            doi="10.5555/a_b",
            source="web",
        )
        | changes
    )


def export(path, records, name=None, *, append=False, **options):
    with replacing(path, append=append, before_replace=keep_if_edited) as file:
        export_all(format_for(path, name).exporter_class()(file, **options), records)
    return path
