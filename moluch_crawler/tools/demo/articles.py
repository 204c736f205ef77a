"""Generates the articles of the demo site, and of the test site in tests/testsite.

An article follows from the seed and its id alone, so none has to be stored. This module uses the standard
library only, so that it shares no fault with the crawler that it tests.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from itertools import accumulate, groupby
from random import Random
from typing import Any, Literal, NamedTuple, get_args


class Subject(NamedTuple):
    """Holds a singular noun phrase in the nominative and the genitive, so that any template is grammatical."""

    name: str
    genitive: str
    english: str


class Section(NamedTuple):
    """Holds a section of the journal, with the phrases that its titles are made of."""

    name: str
    settings: list[str]
    subjects: list[Subject]  # from the one that is losing popularity to the one that is gaining it


def _section(name: str, settings: str, subjects: str) -> Section:
    rows = [Subject(*row.strip().split("|")) for row in subjects.strip().splitlines()]
    return Section(name, settings.split("|"), rows)


SECTIONS = [
    _section(
        "Технические науки",
        "на Крайнем Севере|в серийном производстве|при низких температурах|на заводах г. Верхнеозёрска",
        """
        дуговая сварка|дуговой сварки|arc welding
        дизельный двигатель|дизельного двигателя|the diesel engine
        асфальтобетонное покрытие|асфальтобетонного покрытия|asphalt pavement
        неразрушающий контроль|неразрушающего контроля|non-destructive testing
        композитная арматура|композитной арматуры|composite rebar
        солнечная энергетика|солнечной энергетики|solar power
        3D-печать|3D-печати|3D printing
        беспилотный транспорт|беспилотного транспорта|driverless transport
        """,
    ),
    _section(
        "Экономика и управление",
        "в малых городах|в розничной торговле|в условиях кризиса|на предприятиях АПК|в моногородах",
        """
        бухгалтерский учёт|бухгалтерского учёта|accounting
        налоговая нагрузка|налоговой нагрузки|the tax burden
        ипотечное кредитование|ипотечного кредитования|mortgage lending
        малый бизнес|малого бизнеса|small business
        импортозамещение|импортозамещения|import substitution
        бережливое производство|бережливого производства|lean production
        цифровая экономика|цифровой экономики|the digital economy
        удалённая занятость|удалённой занятости|remote work
        """,
    ),
    _section(
        "Математика",
        "на конечных графах|в задачах управления|в гильбертовом пространстве|при неполных данных",
        """
        ряд Фурье|ряда Фурье|the Fourier series
        интегральный оператор|интегрального оператора|the integral operator
        сплайн-интерполяция|сплайн-интерполяции|spline interpolation
        линейное программирование|линейного программирования|linear programming
        случайное блуждание|случайного блуждания|the random walk
        метод Монте-Карло|метода Монте-Карло|the Monte Carlo method
        выпуклая оптимизация|выпуклой оптимизации|convex optimisation
        градиентный спуск|градиентного спуска|gradient descent
        """,
    ),
    _section(
        "Педагогика",
        "в начальной школе|в сельской школе|на уроках истории|в техническом вузе|в детском саду",
        """
        компетентностный подход|компетентностного подхода|the competence approach
        внеклассное чтение|внеклассного чтения|home reading
        дидактическая игра|дидактической игры|the didactic game
        проектная деятельность|проектной деятельности|project work
        инклюзивное образование|инклюзивного образования|inclusive education
        наставничество|наставничества|mentoring
        дистанционное обучение|дистанционного обучения|distance learning
        функциональная грамотность|функциональной грамотности|functional literacy
        """,
    ),
    _section(
        "Биология",
        "в таёжной зоне|в пойме Оки|в городских парках|на осушенных болотах|в лабораторных условиях",
        """
        видовое разнообразие|видового разнообразия|species diversity
        почвенная микрофлора|почвенной микрофлоры|soil microflora
        сезонная миграция|сезонной миграции|seasonal migration
        фотосинтез|фотосинтеза|photosynthesis
        биоиндикация|биоиндикации|bioindication
        устойчивость к антибиотикам|устойчивости к антибиотикам|antibiotic resistance
        секвенирование ДНК|секвенирования ДНК|DNA sequencing
        редактирование генома|редактирования генома|genome editing
        """,
    ),
    _section(
        "Юриспруденция",
        "в арбитражном процессе|в странах СНГ|в судебной практике|в трансграничных спорах",
        """
        исковая давность|исковой давности|the limitation period
        договор аренды|договора аренды|the lease contract
        необходимая оборона|необходимой обороны|self-defence
        принцип «эстоппель»|принципа «эстоппель»|estoppel
        медиация|медиации|mediation
        банкротство граждан|банкротства граждан|personal bankruptcy
        защита персональных данных|защиты персональных данных|data protection
        электронное правосудие|электронного правосудия|electronic justice
        """,
    ),
    _section(
        "Информационные технологии",
        "в сетях TCP/IP|в банковских системах|на мобильных устройствах|в программах на C++|в отделах R&D",
        """
        реляционная база данных|реляционной базы данных|the relational database
        экспертная система|экспертной системы|the expert system
        электронный документооборот|электронного документооборота|electronic workflow
        облачное хранилище|облачного хранилища|cloud storage
        блокчейн|блокчейна|the blockchain
        компьютерное зрение|компьютерного зрения|computer vision
        машинное обучение|машинного обучения|machine learning
        нейронная сеть|нейронной сети|the neural network
        """,
    ),
    _section(
        "Филология, лингвистика",
        "в современной прозе|в северных говорах|в газетных заголовках|в письмах XIX века",
        """
        фразеологизм|фразеологизма|the idiom
        языковая картина мира|языковой картины мира|the linguistic worldview
        концепт «дорога»|концепта «дорога»|the concept of the road
        художественный перевод|художественного перевода|literary translation
        метафора|метафоры|metaphor
        молодёжный сленг|молодёжного сленга|youth slang
        корпусная разметка|корпусной разметки|corpus annotation
        интернет-дискурс|интернет-дискурса|online discourse
        """,
    ),
]

# In a template, a and b are subjects, and s is a setting.
TITLES = [
    "{a.name} {s}",
    "{a.name} и {b.name} {s}",
    "{a.name} {s}: опыт {n} лет наблюдений",
    "особенности {a.genitive} {s}",
    "к вопросу о роли {a.genitive} {s}",
    "сравнительный анализ {a.genitive} и {b.genitive}",
    "о связи {a.genitive} и {b.genitive} {s}",
    "методы изучения {a.genitive} {s}",
    "{a.name} или {b.name}? Обзор {n} исследований",
    "перспективы {a.genitive} {s} с учётом {b.genitive}",
    "оценка {a.genitive} {s}. Часть {n}",
]
SLASHED_TITLE = "{a.name} / {b.name}: границы понятий {s}"
OPENINGS = [
    "В статье обсуждается {a.name} {s}.",
    "В работе описаны свойства {a.genitive} {s}.",
    "В обзоре собраны сведения о роли {a.genitive} {s}.",
    "Предметом исследования служит {a.name} {s}.",
]
FINDINGS = [
    "Показано, что {b.name} заметно влияет на результат.",
    "Сопоставлены {n} подходов к описанию {a.genitive}.",
    "Предложен способ оценки {b.genitive}, не требующий больших затрат.",
    "Выделены условия, при которых {a.name} даёт наибольший эффект.",
    "Намечены пути дальнейшего изучения {b.genitive}.",
]
SENTENCES = [
    "Интерес к изучению {a.genitive} {s} растёт с каждым годом.",
    "Как отмечают многие авторы, {a.name} плохо поддаётся точной оценке [1].",
    "Мы собрали {n} примеров {b.genitive} и разбили их на три группы.",
    "Без учёта {b.genitive} картина остаётся неполной.",
    "На первый взгляд {b.name} не зависит от {a.genitive}, однако это не так.",
    "Единого определения {a.genitive} до сих пор нет [2, с. {n}].",
    "Особенно заметна роль {b.genitive} {s}.",
    "Отсюда следует, что {a.name} требует отдельного разговора.",
    "Опыт изучения {a.genitive} {s} пока невелик.",
]
NEUTRAL_SENTENCES = [
    "Расхождение между группами не превысило {n} %.",
    "Все наблюдения повторялись не менее {n} раз.",
    "Различие считалось значимым при p < 0,05.",
    "Эти выводы носят предварительный характер.",
    "Полученные данные согласуются с прежними работами.",
    "Научно-практическая ценность такого подхода очевидна.",
]
ENGLISH_ABSTRACT = "The paper deals with {a.english} and its relation to {b.english}. {n} cases are compared."
REFERENCES = [
    "{who} Основы {a.genitive}. — М.: Пример, {year}. — 2{n} с.",
    "{who} О роли {b.genitive} {s} // Вестник примерных наук. — {year}. — № 3. — С. {n}–48.",
    "{who} Очерки {b.genitive}: учебное пособие. — Тверь, {year}.",
]


_SURNAMES = (
    "Аксёнов Белов Вершинин Голубев Дроздов Ёлкин Жуков Зимин Ильин Карпов Лапин Мельников Носов Орлов Панин "
    "Рябов Седов Тихонов Уваров Фомин Хохлов Цветков Чижов Шубин Щукин Юдин Яшин Соловьёв Громов Осипов"
)
_MEN = "Антон Борис Вадим Глеб Денис Егор Кирилл Лев Матвей Пётр Роман Семён Тимур Фёдор Юрий"
_WOMEN = "Алла Вера Галина Дарья Елена Жанна Зоя Ксения Лидия Мария Нина Ольга Полина Софья Юлия"
_FATHERS = "Андреев Борисов Вадимов Глебов Денисов Егоров Иванов Львов Павлов Романов Сергеев Юрьев"
_TURKIC_SURNAMES = "Алиев Гусейнов Керимов Мамедов Рзаев"
_TURKIC_FATHERS = "Вагиф Ильгар Назим Расим Тофик"


JOURNAL = "Молодой ученый"
ISSN = "2072-0297"
PUBLISHER = "Издательство Молодой ученый"
UNIVERSITY = "Верхнеозёрский государственный университет (г. Верхнеозёрск)"
_MONTHS = "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь"

CitationForm = Literal["early", "2020", "2024"]

FIRST_ID = 1001
_QUIRKS = (
    "split italics",
    "byline in body",
    "no colon",
    "semicolons",
    "no-break",
    "heading",
    "typed numbers",
)
_LAST_UNDATED_YEAR = 2010


class Person(NamedTuple):
    """Holds the name of an author or a supervisor."""

    id: str | None
    surname: str
    given: str
    initials: str  # empty for a name that the citation line prints whole

    @property
    def name(self) -> str:
        return f"{self.surname} {self.given}"

    @property
    def short_name(self) -> str:
        return f"{self.surname} {self.initials or self.given}"


@lru_cache(maxsize=4096)
def person(seed: int, number: int, awkward: bool) -> Person:
    """Return the author with this number. A number always gives the same person, so authors recur."""
    rng = Random(f"{seed} person {number}")

    def pick(words: str) -> str:
        return rng.choice(words.split())

    woman = rng.random() < 0.5
    ending = "а" if woman else ""
    surname = pick(_SURNAMES) + ending
    given = [pick(_WOMEN if woman else _MEN), pick(_FATHERS) + ("на" if woman else "ич")]
    match number % 24 if awkward else None:
        case 3:
            surname += f"-{pick(_SURNAMES)}{ending}"
        case 6:
            surname = pick(_TURKIC_SURNAMES)
            given = [pick("Анар Руслан Эмин"), pick(_TURKIC_FATHERS), "оглы"]
        case 9:
            surname = pick(_TURKIC_SURNAMES) + "а"
            given = [pick("Айгюн Лейла Севиль"), pick(_TURKIC_FATHERS), "кызы"]
        case 12:
            surname = f"{pick(_SURNAMES)}а ({pick(_SURNAMES)}а)"
            given = [pick(_WOMEN), pick(_FATHERS) + "на"]
        case 15:
            given = given[:1]
        case 18:
            return Person(str(7000 + number), pick("Ван Лю Чжан Чэнь"), pick("Вэй Мин Фан Цзюнь"), "")
    return Person(str(7000 + number), surname, " ".join(given), " ".join(f"{word[0]}." for word in given[:2]))


@dataclass
class Issue:
    """Describes an issue of the generated journal."""

    id: int  # the running number, as in the URL
    number: int  # within the year
    date: date
    article_ids: range
    late_ids: list[int] = field(default_factory=list)
    is_special: bool = False

    @property
    def printed_number(self) -> str:
        return f"{self.number}.1" if self.is_special else str(self.number)

    def first_page_of(self, article_id: int) -> int:
        if article_id in self.late_ids:
            return 1 + 4 * (len(self.article_ids) + self.late_ids.index(article_id))
        return 1 + 4 * (article_id - self.article_ids.start)

    @property
    def label(self) -> str:
        return (
            f"№{self.printed_number} ({self.id}) {_MONTHS.split()[self.date.month - 1]} {self.date.year} г."
        )


@dataclass
class Article:
    """Holds everything that a generated article's page shows."""

    id: int
    issue: Issue
    year: int
    title: str
    section: str | None
    authors: Sequence[Person]
    supervisors: Sequence[Person]
    abstract: Sequence[str]  # paragraphs
    keywords: Sequence[str]
    abstract_en: str | None
    keywords_en: Sequence[str]
    auto_terms: Sequence[str]
    body: Sequence[str]
    references: Sequence[str]
    published: date | None
    volume: str | None
    pages: str | None
    citation_form: CitationForm
    quirks: frozenset[str]  # oddities of typesetting, which change no field


def citation(article: Article, form: CitationForm, url: str, today: date | None = None) -> str:
    """Return the article's citation line, in one of the forms that moluch.ru has used."""
    issue, volume, authors = article.issue, article.volume, article.authors
    source = f"// {JOURNAL}. — {article.year}. —"
    pages = f" — С. {article.pages}." if article.pages else ""
    accessed = f" (дата обращения: {today:%d.%m.%Y})" if today else ""
    if form == "2024":
        head = article.title
        if authors:
            first = authors[0]
            lead = f"{first.surname}, {first.initials}" if first.initials else f"{first.name}."
            names = ", ".join(f"{a.initials} {a.surname}" if a.initials else a.name for a in authors)
            head = f"{lead} {head} / {names}"
        number = f"№ {issue.printed_number} ({issue.id})." + (f" — Т. {volume}." if volume else "")
        return f"{head}. — Текст : непосредственный {source} {number}{pages} — URL: {url}{accessed}."
    names = ", ".join(author.short_name for author in authors)
    number = f"№{issue.printed_number}." + (f" Т. {volume}." if volume else "")
    line = f"{names} {article.title} {source} {number}{pages}".lstrip()
    accessed = accessed or f" (дата обращения: 15.01.{issue.date.year + 1})"
    return line if form == "early" else f"{line} — URL {url}{accessed}."


class Headline(NamedTuple):
    """Holds an article's title and section, and the phrases that they were made of."""

    title: str
    section: str | None
    area: Section
    subjects: list[Subject]
    setting: str


@dataclass(frozen=True)
class ArticleGenerator:
    """Generates articles. `contents` supplies the titles, abstracts, keywords and sections of the first ones."""

    seed: int
    years: tuple[int, int]
    people: int
    paragraphs: int
    quirks: bool
    contents: Sequence[Mapping[str, Any]]

    def headline(self, article_id: int, issue: Issue) -> Headline:
        """Return only what a table of contents needs, which costs much less than the whole article."""
        namesake = self.quirks and article_id % 40 == 8 and article_id - 1 in issue.article_ids
        rng = Random((self.seed << 32) + article_id - namesake)
        first, last = self.years
        era = min(1.0, (issue.date.year - first) / (last - first)) if last > first else 0.5
        area = rng.choices(SECTIONS, cum_weights=_popularity(len(SECTIONS), era, floor=1.0))[0]
        drawn = rng.choices(area.subjects, cum_weights=_popularity(len(area.subjects), era, floor=0.05), k=4)
        subjects = list(dict.fromkeys(drawn + rng.sample(area.subjects, 2)))[:4]
        setting = rng.choice(area.settings)
        if supplied := self._supplied(article_id):
            return Headline(supplied["title"], supplied.get("section") or area.name, area, subjects, setting)
        slashed = self.quirks and article_id % 25 == 12
        template = SLASHED_TITLE if slashed else rng.choice(TITLES)
        title = template.format(a=subjects[0], b=subjects[1], s=setting, n=rng.randint(5, 20))
        return Headline(title[0].upper() + title[1:], area.name, area, subjects, setting)

    def article(self, article_id: int, issue: Issue) -> Article:
        """Return the article with this id."""
        title, section, area, subjects, setting = self.headline(article_id, issue)
        supplied = self._supplied(article_id)
        rng = Random(f"{self.seed} article {article_id}")

        def sometimes(share: float) -> bool:
            return rng.random() < share and self.quirks

        def fill(*templates: str, **more: object) -> str:
            a, b, n = subjects[0], rng.choice(subjects[1:]), rng.randint(5, 20)
            return " ".join(templates).format(a=a, b=b, s=setting, n=n, **more)

        findings = rng.sample(FINDINGS, 3)
        abstract = [fill(rng.choice(OPENINGS), *findings[:2])]
        if sometimes(0.15):
            abstract.append(fill(findings[2]))
        keywords = [subject.name for subject in subjects]
        terms = [f"роль {subjects[0].genitive}", rng.choice(area.subjects).name, "подход", "результат"]
        sentences = SENTENCES + NEUTRAL_SENTENCES
        if supplied:
            abstract, keywords = supplied.get("abstract", []), supplied.get("keywords", [])
            terms, sentences = terms[2:], NEUTRAL_SENTENCES
        elif sometimes(0.12):
            abstract, keywords = [], []
        elif sometimes(0.06):
            abstract = []
        elif sometimes(0.06):
            keywords = []
        english = bool(abstract and keywords and not supplied and sometimes(0.2))
        quirks = frozenset(quirk for quirk in _QUIRKS if sometimes(0.25))
        body = [fill(*rng.sample(sentences, 4)) for _ in range(self.paragraphs)]
        year = issue.date.year
        references = [
            fill(template, who=self._random_person(rng).short_name, year=year - rng.randint(1, 15))
            for template in ([] if supplied or sometimes(0.15) else REFERENCES[: self.paragraphs])
        ]
        people = list(
            {someone.name: someone for someone in (self._random_person(rng) for _ in range(4))}.values()
        )
        supervisors = [people.pop()] if len(people) > 1 and sometimes(0.2) else []
        first_page = issue.first_page_of(article_id)
        return Article(
            id=article_id,
            issue=issue,
            year=year,
            title=title,
            section=section,
            authors=people[: rng.choice((1, 1, 2, 2, 3))],
            supervisors=supervisors,
            abstract=abstract,
            keywords=keywords,
            abstract_en=fill(ENGLISH_ABSTRACT) if english else None,
            keywords_en=[subject.english.removeprefix("the ") for subject in subjects] if english else [],
            auto_terms=terms,
            body=["Введение", *body] if "heading" in quirks else body,
            references=references,
            published=issue.date - timedelta(rng.randint(0, 12)) if year > _LAST_UNDATED_YEAR else None,
            volume=str(rng.randint(1, 3)) if sometimes(0.2) else None,
            pages=f"{first_page}-{first_page + rng.randint(1, 3)}",
            citation_form=rng.choice(get_args(CitationForm)),
            quirks=quirks,
        )

    def _random_person(self, rng: Random) -> Person:
        # Squaring makes a few authors prolific.
        return person(self.seed, int(rng.random() ** 2 * self.people), self.quirks)

    def _supplied(self, article_id: int) -> Mapping[str, Any] | None:
        position = article_id - FIRST_ID
        return self.contents[position] if position < len(self.contents) else None


@lru_cache(maxsize=1024)
def _popularity(count: int, era: float, floor: float) -> list[float]:
    """Return cumulative weights for things that become popular one after another as `era` goes from 0 to 1."""
    return list(accumulate(floor + math.exp(-(((n / (count - 1) - era) / 0.3) ** 2)) for n in range(count)))


def issue_dates(issues: int, first: int, last: int) -> Iterator[tuple[int, tuple[int, date]]]:
    """Yield each issue's running number, with its number within the year and its date."""
    by_year = groupby(range(1, issues + 1), lambda n: first + (n - 1) * (last - first + 1) // issues)
    for year, group in by_year:
        running = list(group)
        for position, n in enumerate(running):
            number = 1 + position * max(52, len(running)) // len(running)
            yield n, (number, date(year, 1, 5) + timedelta(position * 357 // len(running)))
