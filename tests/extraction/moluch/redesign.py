"""Pages of the redesigned site, in every combination of the ways in which it may be built."""

from html import escape
from random import Random

URL = "https://moluch.ru/archive/580/127001"
TITLE = "Учёт паводков на р. Светлой: модель «вход/выход» и её пределы"
AUTHORS = ["Ветрова Алёна Игоревна", "Гасанов Эльдар Рауф оглы"]
CITED = ["Ветрова А. И.", "Гасанов Э. Р."]
SUPERVISOR = "Лосев Пётр Ильич"
SECTION = "Геология, география"
ABSTRACT = [
    "В статье сопоставлены три способа учёта паводков на малых реках и оценена их погрешность на постах.",
    "Показано, что простейший из них не уступает остальным.",
]
KEYWORDS = ["паводок", "сток (поверхностный, подземный)", "малые реки"]
ABSTRACT_EN = "The article compares three ways of recording floods on small rivers and estimates their error."
KEYWORDS_EN = ["flood", "runoff"]
TEXT = [
    "Малые реки отзываются на ливень за считанные часы, и поэтому редкие наблюдения пропускают пик паводка, "
    "а вместе с ним и большую часть годового стока наносов.",
    "Методика",
    "Для сравнения мы взяли записи четырёх постов за десять лет.",
]
REFERENCES = [
    "Сомов, К. Л. Сток малых рек / К. Л. Сомов. — Текст : непосредственный // Молодой ученый. — 2019. — "
    "№ 3 (241). — С. 5-8. — URL: https://moluch.ru/archive/241/55800/.",
    "Ершова Н. Н. Гидрометрия. — М.: Недра, 1999. — 200 с.",
]
CITATION = (
    f"Ветрова, А. И. {TITLE} / А. И. Ветрова, Э. Р. Гасанов. — Текст : непосредственный // Молодой ученый. — "
    f"2025. — № 29 (580). — Т. 2. — С. 17-21. — URL: {URL}."
)
OTHER_CITATION = (
    "Котов, Д. Д. Иная работа / Д. Д. Котов. — Текст : непосредственный // Молодой ученый. — 2021. — "
    "№ 2 (344). — С. 1-3. — URL: https://moluch.ru/archive/344/77001."
)


class Redesign:
    """``html`` is the page, ``expected`` its record, and ``choices`` says how this one was built."""

    def __init__(self, seed):
        self._random = Random(seed)
        self.choices = {}
        self.expected = {
            "title": TITLE,
            "section": SECTION,
            "year": 2025,
            "issue": "580",
            "number": "29",
            "volume": "2",
            "pages": "17-21",
            "published": "2025-07-18",
            "citation": CITATION,
            "journal": "Молодой ученый",
            "language": "ru",
            "doi": None,
        }
        self._block = self._choose("block", "div", "p")
        self._gap = self._choose("between tags", "", "\n")
        self._space = self._choose("space", " ", "<!-- --> <!-- -->", "&nbsp;")
        self.html = self._page()

    def _choose(self, name, *options):
        self.choices[name] = self._random.choice(options)
        return self.choices[name]

    def _pick(self, name, **options):
        return options[self._choose(name, *options)]

    def _tag(self, name, *content, attributes=""):
        inner = self._gap.join(content)
        return (
            f'<{name} class="x{self._random.getrandbits(20):x}"{attributes}>{inner}</{name}>' if inner else ""
        )

    def _text(self, text):
        return escape(text).replace(" ", self._space, 3)

    def _page(self):
        tag = self._tag
        crumbs = f'<a href="/">Главная</a> / <a href="/archive/580">№ 29 (580)</a> / <span>{TITLE}</span>'
        banner = self._pick(
            "banner",
            time='Приём статей до <time datetime="2026-05-09">09.05.2026</time>',
            issue="<span>Выпуск № 19 (622) 2026 выйдет</span><span>09.05.2026</span>",
        )
        heading = self._choose("heading", "h1", "h1", "h2", "div")
        logo = self._pick("logo", link='<a href="/">Молодой учёный</a>', h1="<h1>Молодой учёный</h1>")
        top = tag("header", tag("div", banner), logo, tag("nav", '<a href="/authors/5/">Автор месяца</a>'))
        top += self._pick("crumbs", none="", nav=tag("nav", crumbs), list=tag("div", crumbs))
        header, citation, body = (
            tag(heading, self._text(TITLE)) + self._header(),
            self._citation(),
            self._body(),
        )
        article = self._pick(
            "boxes",
            flat=header + citation + body,
            body=header + citation + tag("div", body),
            each=tag("header", header) + tag("section", citation) + tag("div", tag("div", body)),
            head=tag("div", header, citation) + tag("article", body),
            old=tag("div", header) + tag("div", citation, tag("div", body)),
        )
        similar = self._similar()
        main = self._pick(
            "similar at", inside=tag("main", article, similar), after=tag("main", article) + similar
        )
        main = self._pick("streamed", no=main, yes=f'<div hidden id="S:0">{main}</div>')
        payload = f'<script>self.__next_f.push([1,"{OTHER_CITATION} Ключевые слова: чужое"])</script>'
        footer = tag(self._choose("footer", "footer", "div"), "© 2008–2026. Все права защищены.")
        return f"<!DOCTYPE html><head>{self._head()}</head><body>{top}{main}{footer}{payload}</body>"

    def _head(self):
        opening = self.expected["abstract"] or TEXT[0]
        description = self._pick(
            "description",
            none="",
            slogan="Публикуйте научные статьи быстро и недорого.",
            title=f"{TITLE}. Статья в журнале «Молодой ученый».",
            cut=opening[:60] + "…",
            whole=opening,
        )
        title = self._pick(
            "title",
            site="Молодой учёный",
            suffix=f"{TITLE} | Молодой учёный",
            dash=f"{TITLE} — Журнал «Молодой ученый»",
        )
        tags = f'<meta property="og:title" content="{title}"><meta name="keywords" content="наука, журнал">'
        tags += '<meta property="article:published_time" content="2025-07-17T21:00:00Z">'
        tags += f'<meta name="description" content="{description}">'
        return f"<title>{title}</title>" + self._pick("meta", no="", yes=tags)

    def _header(self):
        tag = self._tag
        cell = self._choose("cell", "div", "span")
        section = self._pick(
            "section",
            plain=tag(cell, SECTION),
            link=tag(cell, f'<a href="/archive/580?part=7">{SECTION}</a>'),
            labelled=tag(cell, "<b>Рубрика:</b> ", SECTION),
            none="",
        )
        if not section:
            self.expected["section"] = None
        date = tag(self._choose("date", cell, "time"), "18.07.2025")
        views = tag(
            cell,
            self._choose(
                "views", "2019", "1 204 просмотра", "Просмотров: 7", "< 10 раз".replace("<", "&lt;")
            ),
        )
        share = tag(self._choose("share", "button", cell), "Поделиться")
        people = self._people()
        return self._pick(
            "people at",
            first=people + tag("div", section, date, views, share),
            between=tag("div", section) + people + tag("div", date, views) + share,
            last=tag("div", section, date, views) + people + share,
        )

    def _people(self):
        tag = self._tag
        form = self._choose("person", "link", "itemprop", "marked link", "text", "card", "absent")
        linked = form in ("link", "marked link", "card")

        def person(name, number):
            name = self._text(name)
            return {
                "link": f'<a href="/authors/{number}">{name}</a>',
                "itemprop": f'<span itemprop="author" itemscope><span itemprop="name">{name}</span></span>',
                "marked link": f'<a itemprop="author" href="https://moluch.ru/authors/{number}/">{name}</a>',
                "card": f'<div><a href="/authors/{number}/">{name}</a><div>Заречный университет</div></div>',
            }.get(form, f"<span>{name}</span>")

        self.expected |= {"authors": AUTHORS, "author_ids": ["11", "12"] if linked else [None, None]}
        self.expected["supervisors"] = []
        if form == "absent":
            self.expected["authors"] = CITED
            return ""
        names = self._choose("comma", ", ", "").join(map(person, AUTHORS, (11, 12)))
        authors = self._pick("label", no="", yes="<span>Авторы:</span> ") + names
        label = self._pick(
            "supervisor",
            none="",
            text="Научный руководитель<!-- -->: ",
            span="<span>Научный руководитель</span>",
            block="<div>Научные руководители:</div>",
        )
        supervisor = label and label + person(SUPERVISOR, 13)
        self.expected["supervisors"] = [SUPERVISOR] if label else []
        return self._pick(
            "lines",
            one=tag("div", authors, " ", supervisor),
            two=tag("div", authors) + tag("div", supervisor),
        )

    def _citation(self):
        tag, text = self._tag, self._text(CITATION)
        text = self._pick("url", text=text, link=text.replace(URL, f'<a href="{URL}">{URL}</a>'))
        label = "Библиографическое описание"
        return self._pick(
            "citation",
            heading=tag("h2", label) + tag(self._block, text),
            italic=tag("div", label + ":") + tag(self._block, f"<i>{text}</i>"),
            inline=tag(self._block, f"<b>{label}:</b> {text}"),
            spans=tag("div", tag("span", label), tag("span", text)),
            details=tag("details", tag("summary", label), tag("div", text), tag("button", "Скопировать")),
        ) + self._pick("download", no="", yes=tag("div", '<a href="/archive/580/pdf/">Скачать выпуск</a>'))

    def _body(self):
        text = list(TEXT)
        lines = self._pick(
            "byline",
            no=[],
            yes=[f"<b>{TITLE}</b>", f"{AUTHORS[0]}, студент;", "Заречный университет (г. Заречный)"],
        )
        epigraph = ["Река помнит каждый дождь, который выпал в её долине.", "А. Б. Лугов"]
        if self._choose("epigraph", False, False, True):
            lines += [f"<i>{line}</i>" for line in epigraph]
            text = epigraph + text
        lines += self._lead() + [self._text(paragraph) for paragraph in TEXT]
        references = self._pick(
            "references",
            none="",
            list=self._tag("h2", "Литература")
            + self._tag("ol", *(f"<li>{item}</li>" for item in REFERENCES)),
            typed="<p>Список литературы:</p>"
            + "".join(f"<p>{n}. {item}</p>" for n, item in enumerate(REFERENCES, 1)),
        )
        terms = self._pick(
            "terms", no="", yes="<div><b>Основные термины</b> (генерируются автоматически): река, пост.</div>"
        )
        self.expected |= {"text": "\n\n".join(text), "references": REFERENCES if references else []}
        self.expected["auto_terms"] = ["река", "пост"] if terms else []
        return "".join(self._tag(self._block, line) for line in lines) + references + terms

    def _lead(self):
        paragraphs = ABSTRACT[: self._choose("abstract", 0, 1, 1, 2)]
        has_keywords = self._choose("keywords", True, True, False)
        has_english = bool(paragraphs) and has_keywords and self._choose("english", False, True)
        label = self._choose("abstract label", "", "", "<b>Аннотация.</b> ")
        upright = {"upright": "{}"} if has_keywords else {}
        style = self._pick(
            "italics",
            em="<em>{}</em>",
            i="<i>{}</i>",
            css='<span style="font-style:italic">{}</span>',
            **upright,
        )
        lines = [style.format(("" if at else label) + self._text(text)) for at, text in enumerate(paragraphs)]
        if has_keywords:
            label = self._choose(
                "keywords label", "Ключевые слова: ", "<b>Ключевые слова</b> ", "<b>Ключевые слова</b>:"
            )
            lines.append(style.format(label + self._choose("separator", ", ", "; ").join(KEYWORDS) + "."))
        if has_english:
            lines += self._pick(
                "english title",
                no=[],
                yes=["<b>Recording floods on the Svetlaya river</b>", "Vetrova Alena Igorevna, student"],
            )
            lines += [style.format(ABSTRACT_EN), style.format("Keywords: " + ", ".join(KEYWORDS_EN))]
        self.expected |= {
            "abstract": " ".join(paragraphs) or None,
            "keywords": KEYWORDS if has_keywords else [],
            "abstract_en": ABSTRACT_EN if has_english else None,
            "keywords_en": KEYWORDS_EN if has_english else [],
        }
        return lines

    def _similar(self):
        card = (
            '<div><a href="/archive/344/77001">Иная работа</a>'
            '<div><a href="/authors/90/"><span itemprop="author">Котов Денис Денисович</span></a></div>'
            '<span itemprop="articleSection">Химия</span><time itemprop="datePublished">11.01.2021</time>'
            f"<p>Библиографическое описание: {OTHER_CITATION}</p><p><em>В статье описано иное.</em></p>"
            '<p>Ключевые слова: <span itemprop="keywords">иное, чужое</span></p></div>'
        )
        return self._pick(
            "similar",
            none="",
            headed=self._tag("section", "<h2>Похожие статьи</h2>", card, card),
            aside=self._tag("aside", card),
            bare=self._tag("div", "<h2>Что ещё почитать</h2>", card),
        )
