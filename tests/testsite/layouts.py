"""An article's page: in the old layout as saved pages show it, and in several readings of the new one."""

import re
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from moluch_crawler.tools.demo.articles import ISSN, JOURNAL, PUBLISHER, UNIVERSITY, Article, Person

from .frame import Shape, page


class Layout(NamedTuple):
    old: bool = False
    microdata: bool = False  # and with it, citation_* tags and the issue's label
    meta: bool = False  # description, dates and itemprop=author
    byline: bool = True
    split_text: bool = False  # React's comments between text nodes, and <div> for <p>


LAYOUTS = {
    "old": Layout(old=True, microdata=True, meta=True),
    "new-microdata": Layout(microdata=True, meta=True),
    "new-meta": Layout(meta=True, split_text=True),
    "new-bare": Layout(split_text=True),
    "new-citation": Layout(byline=False),
}


class ArticlePage(NamedTuple):
    article: Article
    url: str
    citation: str
    similar: Sequence[tuple[str, str]]  # addresses and titles
    badge: str | None = None


def render(view: ArticlePage, layout: Layout, shape: Shape) -> str:
    title = f"{escape(view.article.title)} | Статья в журнале «{JOURNAL}»"
    content = _old_content(view, layout) if layout.old else _new_content(view, layout)
    return page(title, content, shape, _head(view, layout) if layout.meta else "")


def _head(view: ArticlePage, layout: Layout) -> str:
    article = view.article
    abstract, keywords = " ".join(article.abstract), ", ".join(article.keywords)
    if layout.old:
        tags = [("description", f" {abstract} "), ("keywords", keywords or ", ".join(article.auto_terms))]
        tags += [("og:title", ""), ("eprints.title", article.title), ("eprints.abstract", abstract)]
        tags += [("citation_issn", ISSN), ("citation_publisher", PUBLISHER)]
        tags += [("eprints.keywords", keywords), ("eprints.citation", view.citation)]
    else:
        tags = [("description", abstract or f"Читайте эту и другие работы в журнале «{JOURNAL}».")]
        if article.published:
            tags.append(("article:published_time", f"{article.published}T09:00:00+03:00"))
    tags.append(("og:title", article.title))
    if layout.microdata:
        people = [*article.authors, *article.supervisors][:: -1 if article.id % 2 else 1]
        tags += [("citation_author", f"{person.surname}, {person.given}") for person in people]
        tags += [("citation_title", article.title), ("citation_publication_date", str(article.year))]
        tags += [("citation_journal_title", JOURNAL), ("citation_issue", str(article.issue.id))]
        tags.append(("citation_keywords", keywords))
        if article.pages:
            tags += zip(("citation_firstpage", "citation_lastpage"), article.pages.split("-"), strict=False)
    return f'<link rel="canonical" href="{escape(view.url)}">\n' + "".join(
        f'<meta {"property" if ":" in name else "name"}="{name}" content="{escape(value)}">\n'
        for name, value in tags
    )


def _old_content(view: ArticlePage, layout: Layout) -> str:
    article, issue = view.article, view.article.issue
    section = article.section and f'<span itemprop="articleSection">{escape(article.section)}</span>'
    published = article.published and (
        f'{article.published:%d.%m.%Y}\n<span itemprop="datePublished" class="invisible">'
        f"{article.published}</span>"
    )
    facts = [
        ("Авторы" if len(article.authors) > 1 else "Автор", _names(article.authors, layout)),
        ("Научный руководитель", _names(article.supervisors, layout)),
        ("Рубрика", section),
        ("Дата публикации", published),
    ]
    description = "".join(f"<p>\n<b>{label}</b>:\n{value}\n</p>\n" for label, value in facts if value)
    keywords = escape(", ".join(article.keywords))
    citation = escape(view.citation).replace("., ", ".,  ").replace("// ", "//  ")
    return f"""<div class="main"><div itemscope itemtype="http://schema.org/ScholarlyArticle">
<div class="page_header">
<h1 class="text_page_h1 col9" itemprop="headline">{_typeset(article.title, article)}</h1>
</div>
<div class="j_block"><div class="j_des">
{description}<p><b>Опубликовано</b> в <a href="/archive/{issue.id}/">
<span itemprop="isPartOf" itemscope itemtype="http://schema.org/Periodical">
<span itemprop="name">Молодой учёный</span></span>
<span itemprop="isPartOf" itemscope itemtype="http://schema.org/PublicationIssue">
<span itemprop="issueNumber">{issue.label}</span></span></a></p>
<p><b>Статья просмотрена:</b> {article.id % 900} раз</p>
</div>
<div class="j_block_download">{pdf_links(issue.id)}</div></div>
<div class="text text_block">
<div class="text_pl"><h3><i>Библиографическое описание:</i></h3>
<p><i>\n{citation}\n</i></p></div>
<div itemprop="articleBody">\n\ufeff\n{body_html(article, layout)}</div>
{_auto_terms(article, "art_base_keywords")}
</div>
{f"<div><h2>Ключевые слова</h2>{keywords}</div>" if keywords else ""}
<span itemprop="keywords" class="invisible">{keywords}</span>
{_similar(view, "similar_articles2")}
</div></div>"""


def _new_content(view: ArticlePage, layout: Layout) -> str:
    article, issue = view.article, view.article.issue
    gap = "<!-- --> <!-- -->" if layout.split_text else " "

    def block(style: str, content: str | None, itemprop: str = "") -> str:
        marked = f' itemprop="{itemprop}"' if itemprop and layout.microdata else ""
        return f'<div class="{style}"{marked}>{content}</div>' if content else ""

    supervisors = _names(article.supervisors, layout)
    published = f"{article.published:%d.%m.%Y}" if article.published else None
    if published and layout.microdata:
        published = f'<time itemprop="datePublished" datetime="{article.published}">{published}</time>'
    issue_link = f'<a href="/archive/{issue.id}/">{issue.label if layout.microdata else "Весь выпуск"}</a>'
    parts = [
        f'<h1 class="_h7x2q">{_typeset(article.title, article)}</h1>',
        block("_b4d9e", escape(view.badge or "")),
        block("_p0d4k", _names(article.authors, layout)),
        block("_p0d4k", supervisors and f"<span>Научный руководитель:</span>{gap}{supervisors}"),
        block("_c9w1e", escape(article.section or ""), "articleSection"),
        block("_m3z8u", block("_c9w1e", published) + block("_c9w1e", str(article.id % 900))),
        '<button class="_b5n6r" type="button">Поделиться</button>',
        block(
            "_m3z8u",
            block("_t2y7j", "Библиографическое описание")
            + block("_c9w1e", escape(view.citation).replace(" — ", f"{gap}—{gap}")),
        ),
        block("_r8s3v", body_html(article, layout), "articleBody"),
        _auto_terms(article, "_m3z8u"),
    ]
    scope = ' itemscope itemtype="https://schema.org/ScholarlyArticle"' if layout.microdata else ""
    return (
        f'<div id="__next"><div class="_a1f5g"{scope}>{"".join(parts)}</div>'
        f"{block('_l4k9o', issue_link + pdf_links(issue.id))}{_similar(view, '_l4k9o')}</div>"
    )


def pdf_links(issue_id: int) -> str:
    return (
        f'<a href="/archive/{issue_id}/pdf/" rel="nofollow">Скачать выпуск</a> '
        f'<a href="/archive/{issue_id}/pdf/{issue_id + 300}/">Часть 1 (pdf)</a>'
    )


def _names(people: Sequence[Person], layout: Layout) -> str:
    def linked(person: Person) -> str:
        name = escape(person.name)
        if layout.split_text:
            name = name.replace(" ", "<!-- --> <!-- -->", 1)
        if layout.meta:
            name = f'<span itemprop="author">{name}</span>'
        return f'<a href="/authors/{person.id}/">{name}</a>' if person.id else name

    return ", ".join(map(linked, people)) if layout.byline else ""


def body_html(article: Article, layout: Layout) -> str:
    quirks = article.quirks
    lines = []
    if "byline in body" in quirks and layout.byline:
        lines.append(f"<strong>{escape(article.title)}</strong>")
        lines += [f"{escape(author.name)}, аспирант;" for author in article.authors]
        lines += [f"Научный руководитель: {escape(person.name)}, доцент" for person in article.supervisors]
        lines.append(UNIVERSITY)
    for paragraph in article.abstract:
        first, _, rest = paragraph.partition(" ")
        if "split italics" in quirks:
            lines.append(f"<em>{escape(first)}</em><strong><em>\xa0</em></strong><em>{escape(rest)}</em>")
        else:
            lines.append(f"<em>{_typeset(paragraph, article)}</em>")
    if article.keywords:
        label = "Ключевые слова" if "no colon" in quirks else "Ключевые слова:"
        listed = escape(("; " if "semicolons" in quirks else ", ").join(article.keywords))
        plain = article.id % 3 == 0
        lines.append(
            f"{label} {listed}." if plain else f"<strong><em>{label}</em></strong><em> {listed}</em>"
        )
    if article.abstract_en:
        lines.append(f"<em>{escape(article.abstract_en)}</em>")
    if article.keywords_en:
        lines.append(
            f"<strong><em>Keywords:</em></strong><em> {escape(', '.join(article.keywords_en))}.</em>"
        )
    lines.append("\xa0")
    lines += [_typeset(text, article) if " " in text else f"<b>{escape(text)}</b>" for text in article.body]
    references = [escape(reference) for reference in article.references]
    if references:
        lines.append("Литература:")
    if "typed numbers" in quirks:
        lines += [f"{number}.\xa0{reference}" for number, reference in enumerate(references, 1)]
        references = []
    tag = "div" if layout.split_text and not layout.meta else "p"
    items = "".join(f"<li>\n{reference}\n</li>\n" for reference in references)
    return "".join(f"<{tag}>\n{line}\n</{tag}>\n" for line in lines) + (items and f"<ol>\n{items}</ol>\n")


def _typeset(text: str, article: Article) -> str:
    if "no-break" in article.quirks:
        text = re.sub(r"(?<= [вискоу]) ", "\xa0", text).replace("-", "\u2011") + "\ufeff"
    return escape(text)


def _auto_terms(article: Article, style: str) -> str:
    terms = escape(", ".join(article.auto_terms))
    label = "<b>Основные термины</b> <i>(генерируются автоматически)</i>"
    return terms and f'<div class="{style}">{label}: {terms}.</div>'


def _similar(view: ArticlePage, style: str) -> str:
    links = "".join(
        f'<div><h3><a href="{escape(href)}">{escape(title)}</a></h3>\n'
        "<p>Ключевые слова: обзор, методика, опыт...</p></div>\n"
        for href, title in view.similar
    )
    return links and f'<div class="{style}"><h2>Похожие статьи</h2>\n{links}</div>'
