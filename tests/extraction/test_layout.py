"""Each mechanism by which a site's layout is learnt, on a small site of its own."""

from random import Random

import pytest

from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.extraction.sites import AnyJournalSite
from moluch_crawler.tools.layouts import give_roles

HOME = "http://127.0.0.1"
WORKS = [
    ("The growth of pine on sandy soils", ["Jane Doe", "John Roe"]),
    ("Spruce forests after a crown fire", ["Mary Major"]),
    ("How birch seeds travel in winter", ["Anna Berg", "Paul Smith", "Omar Haddad"]),
    ("Root rot in old stands of larch", ["Peter Olsen"]),
    ("Counting the rings of mountain cedar", ["Ruth Thorley", "Felix Kwon"]),
]
RUSSIAN = [
    ("Рост сосны на песчаных почвах", ["Иванов И. И.", "Петров Л. С."]),
    ("Ельники после верхового пожара", ["Зуева А. Б."]),
    ("А. С. Пушкин и русский лес", ["Ким В. Г."]),
]
SENTENCE = "The plots were measured twice a year, and the trees of each were counted by two people. "
ISSUE = "Volume 3, Issue 2 (2021)"


def html(heading, body, head=""):
    menu = '<div><a href="/about">About us</a> <a href="/board">Editorial board</a></div>'
    content = f"{menu}<h1>{heading}</h1>{body}<p>© 2001</p>"
    return f"<html><title>Journal of Forests</title>{head}<body>{content}</body></html>"


def listing(entry, works=WORKS, join=", ".join, wrap="{}", heading=ISSUE):
    """`entry` may use the title, the authors, the position `at` and the pages."""
    entries = (
        entry.format(title=title, authors=join(authors), at=at, first=5 + 10 * at, last=14 + 10 * at)
        for at, (title, authors) in enumerate(works)
    )
    return html(heading, wrap.format("".join(entries)))


def text(title):
    return f"<p>We return to {title.lower()}. {SENTENCE * 5}</p>" * 4


def essay(title, authors, summary="", head=""):
    return html(title, f'<div class="x">{", ".join(authors)}</div>{summary}{text(title)}', head)


def journal(entry='<p><a href="/a/{at}">{title}</a><br>{authors}</p>', page=essay, works=WORKS):
    return {"/v/2": listing(entry, works)} | {f"/a/{at}": page(*work) for at, work in enumerate(works)}


class Learnt:
    def __init__(self, site):
        site = {"/v/2": site} if isinstance(site, str) else site
        downloads = (Download(HOME + path, body.encode()) for path, body in site.items())
        pages = [AnyJournalSite().page_object(each, ExtractionOptions()) for each in downloads]
        give_roles(pages, [], None)
        self.records = [found.record for page in pages for found in page.extractions]
        self.works = self.values("title", "authors")
        self.missing = [title for page in pages for title in page.role.missing]

    def values(self, *names):
        return [tuple(record[name] for name in names) for record in self.records]


PDF = '<a href="/f/{at}.pdf">PDF</a>'
LISTINGS = {
    "sibling elements": listing("<h3>{title}</h3><p>{authors}</p><p>" + PDF + "</p>"),
    "several rows": listing(
        "<tr><td>{authors}</td></tr><tr><td><b>{title}</b></td><td>" + PDF + "</td></tr>",
        wrap="<table>{}</table>",
    ),
    "the title is a file": listing(
        '<li>{authors}. <a href="/f/{at}.pdf">{title}</a></li>', wrap="<ol>{}</ol>"
    ),
    "an item for each author": listing(
        "<div><h3>{title}</h3><ul><li>{authors}</li></ul>" + PDF + "</div>", join="</li><li>".join
    ),
    "commas alone": listing(
        '<p>{authors}, {title}, s. {first}-{last} – <a href="/f/{at}.pdf">pobierz</a></p>'
    ),
    "full stops alone": listing("<p>{authors}. {title}. P. {first}-{last}.</p>"),
    "cards that are links": listing(
        '<a href="/f/{at}.pdf"><span class=a>{authors}</span><br><b>{title}</b></a>'
    ),
    "a town after the names": listing("<p><b>{authors}</b> (Nizhny Novgorod) {title} " + PDF + "</p>"),
    "names in italics": listing("<p><i>{authors}</i> {title} ....... {first}-{last}</p>"),
    "quotes": listing("<p>{authors}, ‘{title}’, pp. {first}–{last} (print only)</p>"),
    "preformatted": listing(
        "A{at}   {authors}\n     {title}\n     pp. {first}-{last}\n\n", wrap="<pre>{}</pre>"
    ),
    "workplaces in italics": listing(
        '<li><a href="/f/{at}.pdf">{title}</a><br>{authors} <i>Tea University</i></li>',
        join=" <i>Tea University</i>, ".join,
    ),
    "a workplace with a mark": listing("<p><b>{title}</b><br>{authors} (Tea University)*<br>" + PDF + "</p>"),
    "a badge": listing(
        "<div><b>{title} (Oral)</b> <span class=badge>Best of 2019</span><br>{authors}<br>" + PDF + "</div>"
    ),
    "a copyright line": listing(
        "<p><b>{title}</b></p><p>© 2021 г. {authors}</p><p>С. {first}–{last}. " + PDF + "</p>"
    ),
    "a citation with its year second": listing(
        "<li>{authors}. 2021. {title}. <i>Proceedings of the Forest Conference</i>, pp. {first}–{last}. "
        + PDF
        + "</li>"
    ),
    "a title in italics": listing(
        '<li>{authors}, <i>{title}</i>, <a href="https://arxiv.org/abs/{at}">arXiv:2101.1494{at}</a></li>'
    ),
    "a byline with the reading time": listing(
        '<div><h2><a href="/f/{at}.pdf">{title}</a></h2><p>May 4, 2021 · 1{at} min · {authors}</p></div>'
    ),
    "links in another language": listing(
        '<li>{authors}. <b>{title}</b> [<a href="/f/{at}.pdf">artykuł</a>] [<a href="/s/{at}.pdf">slajdy</a>]</li>'
    ),
    "a cell that spans the rows of an entry": listing(
        '<tr><td rowspan=2>A1-{at}<br>1{at}:20</td><td><a href="/f/{at}.pdf">{title}</a></td></tr>'
        "<tr><td>{authors}</td></tr>",
        wrap="<table>{}</table>",
    ),
    "terms and descriptions": listing(
        '<dt>{authors}</dt><dd><a href="/f/{at}.pdf">{title}</a></dd>', wrap="<dl>{}<dt>Lena Horvat</dt></dl>"
    ),
    "degrees between styled names": listing(
        "<p>Dr. <span class=n>{authors}</span>: {title}, S. {first}–{last}</p>",
        join="</span> / Dr. <span class=n>".join,
    ),
    "entries that share a line": listing(
        '<font><b>{authors}</b> {title}. С. {first}-{last}. <a href="/f/{at}.pdf">&gt;&gt;&gt;</a></font> '
    ),
    "a code before each title": listing("<p><b>R00{at}7 - {title}</b><br>{authors}<br>" + PDF + "</p>"),
    "a remark after the file": listing(
        "<p>{authors}. <b>{title}</b> [" + PDF + "] <small>Open access</small></p>"
    ),
    "leaders under a header": listing(
        "{title} ......   {first}\n   {authors}\n\n", wrap="<pre>    page\n{}</pre>"
    ),
    "a link with an arrow": listing(
        '<p>{authors}, <i>{title}</i> <a href="http://127.0.0.2/{at}">więcej »</a></p>'
    ),
    "an issue that folds": listing(
        "<div><b>{title}</b></div><div><i>{authors}</i></div>" + PDF + "<hr>",
        wrap=f"<details><summary>{ISSUE}</summary>{{}}</details>",
        heading="Archive",
    ),
    "a subtitle under each title": listing(
        "<div><h5>{title}</h5><h6>A study of plot {at} in the north</h6><p>{authors}</p>" + PDF + "</div>"
    ),
    "a column of supervisors": listing(
        "<tr><td>{authors}</td><td>{title}</td><td>Prof. K. L. Horvat</td><td>" + PDF + "</td></tr>",
        wrap="<table><tr><th>Author</th><th>Topic</th><th>Supervisor</th><th>File</th></tr>{}</table>",
    ),
    "a programme with papers": listing(
        "<tr><td>1{at}:00</td><td>{authors}<br><b>{title}</b> " + PDF + "</td></tr>", wrap="<table>{}</table>"
    ),
}


@pytest.mark.parametrize("name", LISTINGS)
def test_a_listing_is_cut_into_its_entries(name):
    learnt = Learnt(LISTINGS[name])
    assert (learnt.works, learnt.missing) == (WORKS, [])
    assert set(learnt.values("year", "volume", "number")) == {(2021, "3", "2")}


@pytest.mark.parametrize(
    "odd",
    [
        "Rainfall Trends, 1981–2015",
        "Against Nostalgia",
        "Why Do Teachers Stay?",
        "Slugs",
        "C3: Pines",
        "Вадим Эрастович Корф (к семидесятилетию со дня рождения)",
    ],
)
@pytest.mark.parametrize(
    "entry",
    ["<p><b>{title}</b><br>{authors}<br>" + PDF + "</p>", "<p>{authors}, <i>{title}</i> " + PDF + "</p>"],
)
def test_a_title_that_reads_as_something_else_is_read_as_its_neighbours_are(entry, odd):
    works = [*WORKS[:2], (odd, ["Lena Horvat"]), *WORKS[2:]]
    learnt = Learnt(listing(entry, works))
    assert (learnt.works, set(learnt.values("year"))) == (works, {(2021,)})


@pytest.mark.parametrize(
    "title",
    [
        "Гербарий П. Н. Крылова и его значение",
        "Коллекция Н. Э. Бремера в областном музее",
        "Земские школы уезда",
        "Маршрут П. А. Кропоткина 1866 года: уточнения",
        "Частица «ужо» в записях 1960-х годов",
        "Бобры",
        "Флюидные включения в кварце жилы № 175",
    ],
)
@pytest.mark.parametrize(
    "entry",
    [
        "<p>{authors} {title} " + PDF + "</p>",
        '<p><a href="/f/{at}.pdf">{authors} (г. Пермь) {title}</a></p>',
        "<p>{authors} {title} // Journal of Forests. 2021. № 2. С. {first}-{last}.</p>",
    ],
)
def test_a_russian_title_that_follows_initials_keeps_its_first_word(entry, title):
    works = [*RUSSIAN, (title, ["Зотов П. Н."])]
    assert Learnt(listing(entry, works)).works == works


def test_a_cell_that_spans_an_issues_rows_dates_them_all():
    rows = [
        f"<td>{title}</td><td>{', '.join(names)}</td><td>{PDF.format(at=at)}</td></tr>"
        for at, (title, names) in enumerate(WORKS)
    ]
    table = "<tr><td rowspan=3>No. 1<br>2011</td>{}<tr>{}<tr>{}<tr><td rowspan=2>No. 2<br>2013</td>{}<tr>{}"
    learnt = Learnt(html("Contents", f"<table>{table.format(*rows)}</table>"))
    assert learnt.works == WORKS
    assert learnt.values("year", "number") == [(2011, "1")] * 3 + [(2013, "2")] * 2


def test_the_days_of_a_meeting_in_every_pages_banner_give_the_year_and_a_papers_number_does_not():
    pages = journal('<p><a href="/R209{at}-1">{title}</a><br>{authors}</p>')
    banner = "<body><div>Oslo, 9-11 November 2016</div>"
    site = {
        path.replace("/a/", "/R209") + "-1" * ("/a/" in path): body.replace("<body>", banner).replace(
            ISSUE, "Accepted papers"
        )
        for path, body in pages.items()
    }
    assert Learnt(site).values("year") == [(2016,)] * len(WORKS)


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        ("К. С. Ракитин, аспирант, Е. О. Зуева, д.т.н., проф.", ["К. С. Ракитин", "Е. О. Зуева"]),
        ("Omar Haddad, PhD<br>Hannah R. Nowacki, LL.M.", ["Omar Haddad", "Hannah R. Nowacki"]),
        ("Carlos A. Berg, Sarah K. Olsen; 2(8):103-122, 2021.", ["Carlos A. Berg", "Sarah K. Olsen"]),
        ("Prof. (Dr.) Deshmukh S. K., dr hab. Łukasz Wróbel", ["Deshmukh S. K.", "Łukasz Wróbel"]),
        ("Benoît Perrochon et Étienne Kerbrat", ["Benoît Perrochon", "Étienne Kerbrat"]),
        ("Jörg Rößlein / Jörg Pfannstedt", ["Jörg Rößlein", "Jörg Pfannstedt"]),
        ("Омарова Жанар Сериковна, к.с.-х.н.", ["Омарова Жанар Сериковна"]),
        ("И.Н.Корсун", ["И.Н.Корсун"]),
        ("David V. Lu <i>Search Consultant</i>", ["David V. Lu"]),
    ],
)
def test_an_unusual_byline_loses_no_author(byline, names):
    title = "Lichens on the walls of old towns"
    learnt = Learnt(
        listing("<div><h3>{title}</h3><p>{authors}</p>" + PDF + "</div>", [*WORKS, (title, [byline])])
    )
    assert learnt.works == [*WORKS, (title, names)]


def test_a_page_gives_the_authors_that_its_entry_omits():
    works = [(title, [*names, "Lena Horvat", "Sam Adeyemi"]) for title, names in WORKS]
    contents = listing('<p><a href="/a/{at}">{title}</a><br>{authors} et al.</p>')
    assert Learnt(journal(works=works) | {"/v/2": contents}).works == works


def test_a_title_in_capitals_with_initials_is_no_name():
    works = [
        (title.upper(), names) for title, names in [*RUSSIAN, ("Идеи К. Д. Ушинского и лес", ["Орлов Д. Е."])]
    ]
    works += [("ЛИПА В ГОРОДЕ", ["Лосев П. Р."]), ("О ВОЗРАСТЕ ДУБОВ", ["Белых С. Т."])]
    assert Learnt(listing("<p>{authors}</p><p>{title}</p><p>" + PDF + "</p>", works)).works == works


def test_each_row_keeps_its_own_pages_and_file_between_a_header_and_a_heading():
    row = "<tr><td>{authors}</td><td>{title}</td><td>{first}-{last}</td><td>" + PDF + "</td></tr>"
    header = "<tr><th>Авторы</th><th>Название</th><th>Стр.</th><th>Файл</th></tr>"
    last = "<tr><td></td><td>In memory of our first editor</td><td>90-92</td></tr>"
    learnt = Learnt(listing(row, wrap=f"<table>{header}{{}}{last}</table><h3>Staff</h3><p>Lena Horvat</p>"))
    assert learnt.values("title", "pages", "pdf_url")[: len(WORKS)] == [
        (title, f"{5 + 10 * at}-{14 + 10 * at}", f"{HOME}/f/{at}.pdf") for at, (title, _) in enumerate(WORKS)
    ]


def test_a_plain_line_that_names_the_next_issue_is_not_a_part_of_the_entry_above_it():
    entries = [
        f"<p>{', '.join(names)}. <b>{title}</b>. pp. {at}1-{at}9</p>"
        for at, (title, names) in enumerate(WORKS, 1)
    ]
    body = "<p>No. 1, December 1996</p>{}{}{}<p>No. 2, December 2001</p>{}{}".format(*entries)
    assert Learnt(html("Contents", body)).values("year", "number") == [(1996, "1")] * 3 + [(2001, "2")] * 2


def test_a_box_of_latest_articles_does_not_give_them_the_issue_beside_it():
    box = "".join(f'<p><a href="/a/{at}">{title}</a></p>' for at, (title, _) in enumerate(WORKS))
    older = listing("<p><b>{title}</b><br>{authors}<br>" + PDF + "</p>", RUSSIAN, heading="No. 1, 1995")
    learnt = Learnt({"/v/1": older.replace("</body>", f"<aside>{box}</aside></body>")} | journal())
    assert {year for url, year in learnt.values("url", "year") if "/a/" in url} == {2021}


def test_the_number_of_a_pagers_link_is_not_an_issues():
    pages = journal() | {"/": html("Articles", '<p><a href="/v/2">2</a></p>')}
    pages["/v/2"] = pages["/v/2"].replace(ISSUE, "Articles")
    assert Learnt(pages).values("number") == [(None,)] * len(WORKS)


def test_names_with_the_surname_first():
    works = [(title, [", ".join(name.split()[::-1]) for name in authors]) for title, authors in WORKS]
    assert (
        Learnt(listing("<p><b>{title}</b><br>{authors}<br>" + PDF + "</p>", works, "; ".join)).works == works
    )


def test_a_listing_that_names_no_authors():
    learnt = Learnt(listing('<li><a href="/f/{at}.pdf">{title}</a></li>'))
    assert learnt.works == [(title, []) for title, _ in WORKS]


def test_a_bibliographic_description_with_a_title_that_starts_with_a_name():
    learnt = Learnt(
        listing(
            "<p>{authors} {title} [Текст] // Journal of Forests. 2020. № 4. С. {first}-{last}.</p>", RUSSIAN
        )
    )
    assert (learnt.works, set(learnt.values("year", "number"))) == (RUSSIAN, {(2020, "4")})


def test_a_title_on_two_lines_has_no_part_among_the_authors():
    works = [("Pine Growth Rates:<br>Northern Lake District", ["Jane Doe"]), *WORKS[1:]]
    learnt = Learnt(listing("<div><h3>{title}</h3><p>{authors}</p>" + PDF + "</div>", works))
    assert learnt.works == [
        ("Pine Growth Rates: Northern Lake District", ["Jane Doe"]),
        *WORKS[1:],
    ]


def test_linked_titles_whose_two_lines_each_look_like_a_name_stay_whole():
    titles = [
        "Lichen Diversity On<br>Abandoned Railway Bridges",
        "Groundwater Nitrates<br>Near Dairy Farms",
        "Dialect Words For Snow<br>In Three Villages",
    ]
    works = [(title, names) for title, (_, names) in zip(titles, WORKS, strict=False)]
    learnt = Learnt(
        listing('<div><a href="/f/{at}.pdf">{title}</a><div class=w>{authors}</div></div>', works)
    )
    assert learnt.works == [(title.replace("<br>", " "), names) for title, names in works]


def test_a_title_that_its_page_sets_as_two_paragraphs_gives_one_record():
    def page(title, authors):
        first, second, rest = title.split(" ", 2)
        head = f"<p><b>{first} {second}</b></p><p><b>{rest}</b></p><div class=x>{', '.join(authors)}</div>"
        return html("", f"{head}<p>Abstract. {title}. {SENTENCE}</p>{text(title)}")

    learnt = Learnt(journal(page=page))
    assert learnt.works == WORKS
    assert learnt.values("url") == [(f"{HOME}/a/{at}",) for at in range(len(WORKS))]


@pytest.mark.parametrize("label", ["", "Abstract. "])
@pytest.mark.parametrize(
    "end", ["", "<p>Keywords: fir, pine</p>", "<p>Journal of Forests, 2021, 3(2), pp. 31-39</p>"]
)
def test_an_unlisted_page_in_the_articles_template_is_an_article(label, end):
    def page(title, authors):
        head = f"<div class=t>{title}</div><div class=x>{', '.join(authors)}</div>"
        body = text(title).replace("<p>", "<p>Part 1: ")
        return html("", f"{head}<p class=s>{label}On {title.lower()}. {SENTENCE * 2}</p>{body}{end}")

    works = [*WORKS, ("Fir cones in a dry year", ["Lena Horvat"])]
    learnt = Learnt(journal(page=page) | {"/a/9": page(*works[-1])})
    assert learnt.works == works
    assert learnt.values("abstract") == [
        (f"On {title.lower()}. {SENTENCE * 2}".strip(),) for title, _ in works
    ]


def test_a_mark_after_a_workplace_is_no_part_of_it():
    learnt = Learnt(
        journal(page=lambda title, authors: essay(title, [*authors[:-1], f"{authors[-1]} (Tea University)*"]))
    )
    assert (learnt.works, learnt.values("affiliations")) == (WORKS, [(["Tea University"],)] * len(WORKS))


def test_each_entry_has_the_issue_and_the_section_of_the_heading_above_it():
    entry = "<p><b>{}</b><br>{}<br>pp. {}</p>"
    entries = [
        entry.format(title, ", ".join(names), f"{at}1-{at}9") for at, (title, names) in enumerate(WORKS, 1)
    ]
    body = "<h2>No. 1, 2020</h2><h3>Field studies</h3>{}{}<h3>Short notes</h3>{}<h2>No. 2, 2021</h2>{}{}"
    assert Learnt(html("Archive", body.format(*entries))).values("year", "number", "section") == [
        (2020, "1", "Field studies"),
        (2020, "1", "Field studies"),
        (2020, "1", "Short notes"),
        (2021, "2", None),
        (2021, "2", None),
    ]


@pytest.mark.parametrize(("numbers", "pages"), [([5, 15, 25, 35, 45], True), ([1, 2, 3, 4, 5], False)])
def test_bare_numbers_are_pages_only_if_they_grow_as_pages_do(numbers, pages):
    row = '<tr><td>{}</td><td><a href="/f/{}.pdf">{}</a></td><td>{}</td></tr>'
    rows = (
        row.format(names[0], each, title, each) for (title, names), each in zip(WORKS, numbers, strict=True)
    )
    learnt = Learnt(html(ISSUE, f"<table>{''.join(rows)}</table>"))
    assert learnt.values("pages") == [(str(each) if pages else None,) for each in numbers]


def test_an_entry_labels_its_page_and_the_slots_give_an_unlisted_one():
    def page(title, authors):
        summary = f"<blockquote>This paper is on {title.lower()}. {SENTENCE * 2}</blockquote>"
        return essay(title, authors, f'<a href="/{title[:9]}.pdf">PDF</a>{summary}')

    learnt = Learnt(journal(page=page) | {"/a/9": page("Fir Cones Revisited", ["Lena Horvat"])})
    assert learnt.works == [*WORKS, ("Fir Cones Revisited", ["Lena Horvat"])]
    for url, title, abstract in learnt.values("url", "title", "abstract"):
        assert "/a/" in url
        assert abstract == f"This paper is on {title.lower()}. {SENTENCE * 2}".strip()


def test_a_review_keeps_its_listed_title_and_author_though_its_page_credits_others():
    def page(title, authors):
        credits = (
            f"<p>Directed by Desiree Sanchez</p><p>Aquila Herakles</p><p>Reviewed by {', '.join(authors)}</p>"
        )
        return html(" ".join(title.split()[:2]), credits + text(title))

    learnt = Learnt(journal(page=page))
    assert learnt.works == WORKS
    assert learnt.values("url") == [(f"{HOME}/a/{at}",) for at in range(len(WORKS))]


def test_a_window_title_that_is_the_journals_name_is_not_the_articles():
    def page(title, authors):
        parts = f"<p>Abstract: This is on {title.lower()}. {SENTENCE}</p><p>Keywords: trees, {title[:9]}</p>"
        return html("", f"<p>{', '.join(authors)}</p><div>{title}</div>{parts}")

    assert Learnt(journal(page=page)).works == WORKS


def test_tags_that_are_the_same_on_every_page_are_replaced():
    tags = {"title": WORKS[0][0], "author": "Jane Doe", "journal_title": "Journal of Forests"}
    head = "".join(f'<meta name="citation_{name}" content="{value}">' for name, value in tags.items())
    assert Learnt(journal(page=lambda title, authors: essay(title, authors, head=head))).works == WORKS


@pytest.mark.parametrize(
    "tags", [{"title": "Journal of Forests"}, {"title": WORKS[0][0], "author": "Jane Doe"}]
)
def test_tags_that_a_template_puts_on_the_listings_do_not_hide_their_entries(tags):
    head = "".join(f'<meta name="citation_{name}" content="{value}">' for name, value in tags.items())
    entry = '<p><b>{title}</b><br>Authors: {authors}<br><a href="/f/{first}.pdf">PDF</a></p>'
    pages = {
        "/v/1": listing(entry, WORKS),
        "/v/2": listing(entry.replace("/f/", "/g/"), RUSSIAN, heading="No. 3, 2022"),
    }
    learnt = Learnt({path: body.replace("<body>", f"{head}<body>") for path, body in pages.items()})
    assert learnt.works == WORKS + RUSSIAN


def test_a_banner_that_announces_the_next_volume_does_not_date_the_articles():
    def page(title, authors):
        summary = f"<p>Abstract: {title}. {SENTENCE}</p><p>Keywords: forest, {title[:9]}</p>"
        return essay(title, authors, f"<p>Volume 9, Issue 1 (2024)</p>{summary}")

    assert set(Learnt(journal(page=page)).values("year", "volume", "number")) == {(2021, "3", "2")}


def test_the_number_of_a_law_in_a_title_is_not_an_issues():
    works = [("Timber Exports and Their Taxes under Law Number 6 Year 2018", ["Lena Horvat"]), *WORKS]
    learnt = Learnt(listing("<h3>{title}</h3><p>{authors}</p><p>" + PDF + "</p>", works))
    assert (learnt.works, set(learnt.values("year", "number"))) == (works, {(2021, "2")})


def test_a_russian_page_with_latin_tags_gives_its_cyrillic_names():
    def page(title, authors):
        head = f'<meta name="citation_title" content="{title}"><meta name="citation_author" content="Zueva A. B.">'
        return essay(title, authors, head=f'{head}<meta name="DC.Creator" content="Зуева А. Б.">')

    works = [(title, ["Зуева А. Б."]) for title, _ in RUSSIAN]
    assert Learnt(journal(page=page, works=works)).works == works


def test_copies_and_a_front_page_that_repeats_the_issue_give_no_second_record():
    site = journal()
    assert Learnt(site | {"/": site["/v/2"], "/a/1.html": site["/a/1"]}).works == WORKS


def test_the_page_of_an_abstract_and_that_of_the_full_text_give_one_record():
    def full_text(title, authors):
        head = (
            f"<p><b>{title}</b></p><p>{', '.join(authors)}</p><p>Abstract: On {title.lower()}. {SENTENCE}</p>"
        )
        return html(
            "Journal of Forests, No. 2",
            f"<p>UDC 630</p>{head}<p>Keywords: trees, {title[:9]}</p>{text(title)}",
        )

    site = journal(
        '<p><b>{title}</b><br>{authors}<br><a href="/a/{at}">Abstract</a> <a href="/t/{at}">HTML</a></p>'
    )
    learnt = Learnt(site | {f"/t/{at}": full_text(*work) for at, work in enumerate(WORKS)})
    assert learnt.values("url", "title") == [(f"{HOME}/a/{at}", title) for at, (title, _) in enumerate(WORKS)]


def test_contents_that_every_articles_page_repeats_are_still_read():
    works = [
        *RUSSIAN,
        ("Липа в северном городе", ["Лосев П. Р."]),
        ("О возрасте старых дубов", ["Белых С. Т."]),
    ]
    contents = "".join(
        f'<li>{", ".join(names)} <a href="/a/{at}">{title}</a></li>'
        for at, (title, names) in enumerate(works)
    )
    pages = {
        f"/a/{at}": essay(*work).replace("</body>", f"<ul>{contents}</ul></body>")
        for at, work in enumerate(works)
    }
    assert Learnt({"/v/2": html(ISSUE, f"<ul>{contents}</ul>")} | pages).works == works


@pytest.mark.parametrize(
    ("name", "journal_name"), [("Journal of Forests", "Journal of Forests"), ("Journal", None)]
)
def test_the_name_in_every_window_title_is_the_journals(name, journal_name):
    pages = journal() | {"/v/1": listing("<p><b>{title}</b><br>{authors}<br>" + PDF + "</p>", OTHERS)}
    learnt = Learnt({path: body.replace("Journal of Forests", name) for path, body in pages.items()})
    assert learnt.values("journal") == [(journal_name,)] * len(WORKS + OTHERS)


def test_two_articles_with_one_title_stay_apart():
    works = [*WORKS, (WORKS[0][0], ["Lena Horvat"])]
    assert Learnt(journal('<p><a href="/a/{at}">{title}</a></p>', works=works)).works == works


def test_contents_that_are_repeated_in_english_give_each_article_once():
    entry = "<p><i>{authors}</i> {title} ....... {first}-{last}</p>"
    names = [["Ivan Ivanov", "Lev Petrov"], ["Anna Zueva"], ["Vera Kim"]]
    english = listing(entry, [(title, each) for (title, _), each in zip(WORKS, names, strict=False)])
    both = listing(entry, RUSSIAN, wrap="{}<p>Contents</p>" + english.partition("</h1>")[2])
    assert Learnt(both).works == RUSSIAN


def test_a_translated_listing_only_adds_the_english_titles():
    entry = "<p><b>{title}</b><br>{authors}<br>pp. {first}-{last}</p>"
    names = [["Ivanov I. I.", "Petrov L. S."], ["Zueva A. B."], ["Kim V. G."]]
    english = [(title, each) for (title, _), each in zip(WORKS, names, strict=False)]
    learnt = Learnt(
        {
            "/": html("Вестник леса", "<p>Научный журнал о лесах России</p>" * 9),
            "/ru/2": listing(entry, RUSSIAN),
            "/en/2": listing(entry, english),
        }
    )
    assert (learnt.works, learnt.values("title_en")) == (RUSSIAN, [(title,) for title, _ in english])


OTHERS = [(f"A talk about {each} in the north", ["Lena Horvat"]) for each in ("moss", "peat", "elk", "snow")]
NO_ARTICLES = {
    "contributors": listing("<p><b>{authors}</b><br>Professor at Tea University</p>", heading="Contributors"),
    "programme": listing(
        "<tr><td>1{at}:00</td><td>{title}</td><td>{authors}</td></tr>", OTHERS, wrap="<table>{}</table>"
    ),
    "guidelines": listing(
        "<p>{authors}. {title}. Nature, 12(3), {first}-{last}.</p>", OTHERS, heading="Author guidelines"
    ),
    "an author's page": html("Jane Doe", f'<p><a href="/a/0">{WORKS[0][0]}</a><br>Jane Doe, John Roe</p>'),
    "publications": listing(
        "<li>{authors}. <b>{title}</b> " + PDF + "</li>",
        OTHERS,
        wrap="<h2>Selected publications</h2>{}",
        heading="Our laboratory",
    ),
    "new books": listing(
        "<p>{title} / {authors}. — Москва : Наука, 2020. — 2{first} с.</p>",
        RUSSIAN,
        heading="Бюллетень № 1 (2024)",
    ),
    "a course": listing("<p><b>{title}</b><br>{authors}<br>1-12</p>", OTHERS, heading="Lectures"),
}


@pytest.mark.parametrize("name", NO_ARTICLES)
def test_a_journals_other_pages_give_no_records(name):
    more = [
        (f"Notes on the {each} of the far south", ["Sam Adeyemi"])
        for each in ["oaks", "elms", "yews", "firs", "limes"]
    ]
    learnt = Learnt(journal(works=WORKS + more) | {"/other": NO_ARTICLES[name]})
    assert (learnt.works, learnt.missing) == (WORKS + more, [])


def as_another_site(body, name, heading):
    return (
        body.replace("Journal of Forests", name).replace(ISSUE, heading).replace("Editorial board", "Staff")
    )


@pytest.mark.parametrize("name", ["Forest Laboratory", "Thursday Journal Club", "Кафедра ботаники"])
def test_a_site_that_does_not_speak_of_publishing_gives_no_records(name):
    papers = listing("<p><b>{title}</b><br>{authors}<br>pp. {first}-{last} " + PDF + "</p>")
    site = as_another_site(papers, name, "Papers of 2021")
    assert Learnt(site).works == []
    assert Learnt(site.replace("Staff", "For authors")).works == WORKS


def test_a_researchers_own_papers_give_no_records():
    works = [(title, ["Lena Horvat", *names]) for title, names in WORKS]
    papers = listing("<p><b>{title}</b><br>{authors}<br>pp. {first}-{last} " + PDF + "</p>", works)
    site = as_another_site(papers, "Lena Horvat", "Papers of 2021")
    assert Learnt(site.replace("Staff", "I have joined an editorial board")).works == []


def test_a_manual_with_signed_chapters_gives_no_records():
    def page(title, authors):
        return essay(title, authors) + f"<h2>References</h2><p>Olsen, P. On {title.lower()}. Oslo, 1990.</p>"

    pages = journal(page=page).items()
    manual = {path: as_another_site(body, "Forester", "Guide") for path, body in pages}
    assert Learnt(manual).works == []
    assert Learnt({path: body.replace(ISSUE, "Guide") for path, body in pages}).works == WORKS


def test_a_cover_and_a_committee_beside_the_contents_are_no_articles():
    cover = '<p><a href="/f/c.pdf">Front Cover</a></p>'
    committee = "<div>Programme chairs</div><p>Lena Horvat</p><div>Local arrangements</div><p>Sam Adeyemi</p>"
    learnt = Learnt(
        listing('<p><a href="/f/{at}.pdf">{title}</a><br>{authors}</p>', wrap=cover + "{}" + committee)
    )
    assert (learnt.works, learnt.missing) == (WORKS, [])


def test_a_signed_article_may_be_about_covers_or_editors():
    titles = ["Front cover design in Soviet magazines", "Editorial board diversity in medical journals"]
    works = [*((title, ["Lena Horvat"]) for title in titles), *WORKS]
    assert Learnt(listing("<p><b>{title}</b><br>{authors}<br>" + PDF + "</p>", works)).works == works


def test_news_beside_the_contents_does_not_make_the_page_news():
    news = '<h1>News</h1><p>17.05.2024 <a href="/n">We have moved to a new building</a> (Lena Horvat)</p>' * 2
    page = listing("<p><b>{title}</b><br>{authors}<br>" + PDF + "</p>").replace("h1>", "h2>")
    assert Learnt(page.replace("<h2>", f"{news}<h2>", 1)).works == WORKS


@pytest.mark.parametrize("abstract", ["<div class=abs>{}</div>", "<p><i>{}</i></p><hr>"])
def test_an_abstract_ends_with_its_slot(abstract):
    def summary(title):
        return f"This paper is on {title.lower()}. {SENTENCE * 2}".strip()

    def page(title, authors):
        body = f"<p>We return to {title.lower()}. {SENTENCE * 4}</p>"
        return html(
            title, f"<p>{', '.join(authors)}</p><h3>Abstract</h3>{abstract.format(summary(title))}{body}"
        )

    assert Learnt(journal(page=page)).values("abstract") == [(summary(title),) for title, _ in WORKS]


def test_files_that_no_entry_explains_are_missing_articles():
    learnt = Learnt(listing('<a href="/f/{at}.pdf"><img src="{at}.png"></a>'))
    assert (learnt.works, learnt.missing) == ([], [f"the file {HOME}/f/{at}.pdf" for at in range(len(WORKS))])


def test_an_old_issue_that_has_only_printed_contents_is_read_too():
    more = [
        (f"Notes on the {each} of the south", ["Sam Adeyemi"]) for each in ("oak", "elm", "yew", "fir", "ash")
    ]
    names = ["Lena Horvat", "Ivan Petek", "Maria Costa", "Tom Veldkamp"]
    printed = [(title, [name]) for (title, _), name in zip(OTHERS, names, strict=True)]
    older = listing("<p><b>{title}</b><br>{authors}</p>", printed, heading="No. 1, 1995")
    learnt = Learnt(journal(works=WORKS + more) | {"/older": older})
    assert (learnt.works, learnt.missing) == (WORKS + more + printed, [])


def test_a_file_that_is_set_as_the_articles_files_are_and_has_no_title_is_missing():
    row = "<tr><td>{authors}</td><td>{title}</td><td>" + PDF + "</td></tr>"
    scan = '<tr><td></td><td><img src="title.png"></td><td><a href="/f/9.pdf">PDF</a></td></tr>'
    learnt = Learnt(listing(row, wrap=f"<table>{{}}{scan}</table>"))
    assert (learnt.works, len(learnt.missing)) == (WORKS, 1)


def test_a_column_that_each_issue_has_is_neither_an_article_nor_missing():
    def issue(number, works):
        entry = f'<p><a href="/f/{number}-{{at}}.pdf">{{title}}</a><br>{{authors}}</p>'
        column = f'<p><a href="/f/{number}.pdf">Expediente</a></p>'
        return listing(entry, works, wrap=column + "{}", heading=f"No. {number}, 2021")

    learnt = Learnt({"/v/1": issue(1, WORKS), "/v/2": issue(2, OTHERS), "/v/3": issue(3, RUSSIAN)})
    assert (learnt.works, learnt.missing) == (WORKS + OTHERS + RUSSIAN, [])


def test_captions_on_an_articles_page_are_no_articles():
    def page(title, authors):
        caption = "<div class=photo>The {} of the northern slope in late autumn, by K. L. Horvat</div>"
        return html(
            title,
            f"<p>{', '.join(authors)}</p>" + "".join(map(caption.format, (title, "fen", "bog", "tarn"))),
        )

    assert Learnt(journal(page=page)).works == WORKS


def test_an_item_of_the_contents_that_cannot_be_split_is_missing():
    unsplit = "lena horvat on the mosses of the northern lakes"
    learnt = Learnt(listing("<li>{authors}. <b>{title}</b></li>", wrap=f"<ul>{{}}<li>{unsplit}</li></ul>"))
    assert (learnt.works, learnt.missing) == (WORKS, [unsplit])


@pytest.mark.parametrize("seed", range(4))
def test_damaged_markup_raises_nothing_and_gives_only_what_the_page_shows(seed):
    rng = Random(seed)
    scraps = [
        "<b>",
        "</p>",
        "<br>",
        "<pre>",
        "<td>",
        "<sup>1</sup>",
        "<a href=x>",
        "</a>",
        " // ",
        ": ",
        "(",
        "«",
        "1-2",
    ]
    titles = 0
    for _ in range(15):
        page = rng.choice([*LISTINGS.values(), *NO_ARTICLES.values()])
        for _ in range(rng.randint(1, 12)):
            at = rng.randrange(len(page))
            page = page[:at] + rng.choice(scraps) + page[at + rng.choice([0, 0, 3, 40]) :]
        shown = set(page)
        for title, authors in Learnt(page).works:
            titles += 1
            assert title and set(title + "".join(authors)) <= shown, page
    assert titles
