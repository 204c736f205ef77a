"""The labels and stock phrases by which a page is read when its markup says nothing."""

import re

from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.bylines import POSITION


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


AUTHORS_LABEL = _pattern(r"автор(?:ы|\(ы\))?(?: статьи)? ?(?::|$) ?")
SUPERVISORS_LABEL = _pattern(
    rf"\(?(?:{labels.SUPERVISOR_WORDS}|руководител[ьи](?= ?:|$))(?: ?\(\w+\))?\)? ?[:—–-]? ?"
)
SECTION_LABEL = labels.SECTION.pattern
ABSTRACT = labels.Label(f"{labels.ABSTRACT.words}|резюме|annotation|summary")
KEYWORDS_LABEL = labels.Label(f"{labels.KEYWORDS.words}|ключевое слово").pattern
REFERENCES_LABEL = _pattern(f"(?:{labels.REFERENCES.pattern.pattern}|literature[:.]?)$")
AUTO_TERMS_LABEL = _pattern(r"основные термины ?(?:\(генерируются автоматически\) ?:?|:) ?")
OTHER_ARTICLES_LABEL = _pattern(
    rf"(?:(?:{labels.OTHER_WORDS}) (?:статьи|публикации|материалы)"
    r"(?: \w+){0,3}|(?:читайте|смотрите) также|(?:ещ[её] |статьи )по теме|(?:вам )?может быть интересно"
    r"|рекомендуем(?: \w+)?|(?:similar|related) articles) ?:?$"
)
BADGE = _pattern(
    r"(?:нов(?:ое|инка|ая|ый)|свеж(?:ее|ая)|популярн(?:ое|ая)|актуальн(?:ое?|ая)|лучш(?:ее|ая)|избранн(?:ое|ая)"
    r"|(?:не)?рецензи(?:руемая|рована|ровано)|обзорная|оригинальная|исследовательская|студенческая|самая читаемая"
    r"|рекоменду(?:ем|емая|ется)|проверен[оа]|обновлен[оа]|исправлен[оа]|бесплатно|хит|топ|препринт|ринц|вак)"
    r"(?: (?:статья|публикация|работа|материал|редакцией|выпуска|номера|недели|месяца|года))*\W*$"
    r"|(?:выбор (?:редакции|редактора|читателей)|(?:статья|публикация) (?:дня|недели|месяца|года|номера)"
    r"|(?:победитель|приз[её]р|участник|лауреат) конкурса.*|(?:в )?(?:открытом|свободн\w+) доступе?|в печати"
    r"|(?:индексируется|входит) в \w+|прошла рецензирование|есть (?:pdf|doi)|часто (?:читают|цитируют))\W*$"
)
CONTROL = _pattern(
    r"(?:поделиться|скачать|(?:с)?копировать|скопировано|(?:про)?цитировать|(?:рас)?печат(?:ать|ь)|сохранить"
    r"|показать|скрыть|свернуть|развернуть|читать|открыть|назад|вернуться|в избранное|в закладки|нравится"
    r"|опубликова(?:но|на|ть)|дата публикации|статья просмотрена|просмотр\w*|количество просмотров|share|pdf)"
    r"\b.{0,45}$|(?:гост|apa|mla|bibtex|ris|vk|ok|вконтакте|одноклассники|telegram|whatsapp|viber|twitter"
    r"|facebook|реклама|(?:научная )?статья|(?:полный )?текст(?: статьи)?|открытый доступ|open access|раза?"
    r"|страницы|выпуск|номер|журнал|дата|архив|главная)\W*$"
    r"|\W*[<>]? ?\d[\d .,]*(?:[kк]|тыс\.)? ?(?:просмотр\w*|раза?)?$"
)
SHARING = _pattern(r"поделиться|скачать")
INSTITUTION = _pattern(
    r"университет|институт\b|академия|колледж|техникум|училище|гимназия|лицей|школа|филиал|кафедра|\(г\. "
    r"|\b(?:[фм]?г?[бак]?д?оу|сош)\b|universit|institute|academy|college"
)
"""Narrower than `is_workplace`, which takes the section «Педагогика высшей школы» too."""
EMPLOYER = re.compile(
    r"\b(?:ООО|[ОЗП]?АО|Ф?ГУП|Ф?Г[БАК]У[ЗКН]?|В?НИИ|НП[ОП]|[Бб]ольница|[Пп]оликлиника|[Кк]линика|[Зз]авод|[Цц]ентр"
    r"|[Мм]узей|[Бб]иблиотека|[Мм]инистерство)\b"
)
"""One that does not teach. Only for the header: prose has these words too."""
ABSTRACT_WORDING = _pattern(
    r"\bв (?:\w+ )?(?:статье|работе|исследовании|публикации)\b"
    r"|\b(?:статья|работа|исследование) (?:посвящ|\w+ет\b)"
    r"|\bавтор(?:ы|ом|ами)? \w+(?:[еаюия]т|ся|н[аоы]?)\b|\bцель\w* (?:\w+ )?(?:статьи|работы|исследования)"
    r"|^(?:рассмотрен|рассматрива|представлен|предложен"
    r"|проанализирован|исследован|исследу|описан|привед|показан)"
    r"|\b(?:this|the) (?:article|paper|study|work)\b|\bmaqola|\bма[кқ][ао]ла"
)
SITE_NAME = _pattern(r"молод\w{1,3} уч[её]н\w|moluch|young scientist")
ISSUE_LINE = _pattern(
    r"№ ?(?P<number>\d+(?:[.\-/]\d+)?) ?\((?P<issue>\d+)(?:\.\d+)?\)(?:\D{0,14}(?P<year>(?:19|20)\d\d)\b)?"
)
ARTICLE_ADDRESS = re.compile(r"/archive/(\d+)/(\d+)/?(?:[?#]|$)")
AUTHOR_ADDRESS = re.compile(r"/authors?/(\d+)")


def is_affiliation(text: str) -> bool:
    return bool(POSITION.search(text) or INSTITUTION.search(text))
