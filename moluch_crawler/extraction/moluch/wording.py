"""The labels and stock phrases by which a page is read when its markup says nothing."""

import re

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


CITATION_LABEL = _pattern(
    r"(?:библиографическ\w+ (?:описание|ссылка)(?: статьи)?(?=:|$| ?(?-i:[А-ЯЁA-Z]))|для цитирования(?=:|$)"
    r"|как (?:про)?цитировать(?: статью)?(?=:|$)) ?:? ?"
)
AUTHORS_LABEL = _pattern(r"автор(?:ы|\(ы\))?(?: статьи)? ?(?::|$) ?")
SUPERVISORS_LABEL = _pattern(
    r"\(?(?:научн(?:ый|ые|\.) ?(?:руководител|консультант)\w*|руководител[ьи](?= ?:|$)"
    r"|(?:scientific |academic |research )(?:supervisor|advis[eo]r)s?)(?: ?\(\w+\))?\)? ?[:—–-]? ?"
)
SECTION_LABEL = _pattern(r"(?:рубрика|раздел|секция) ?(?::|$) ?")
ABSTRACT_LABEL = _pattern(
    r"(?:аннотация(?: статьи)?|резюме|abstract|annotation|summary|annotatsiya|аңдатпа|түйіндеме)"
    r"(?: ?[.:—–] ?|$| (?=(?-i:[А-ЯЁA-Z])))"
)
KEYWORDS_LABEL = _pattern(
    r"(?:ключевые ?слова(?: и (?:фразы|словосочетания|выражения))?|ключевое слово|(?P<english>key[ -]?words?"
    r"(?: and phrases)?)|(?:kalit|tayanch) so\W?zlar"
    r"|(?:калит|таянч) сўзлар|(?:түйін(?:ді)?|кілт(?:ті)?|тірек) сөздер)"
    r"(?:(?P<colon> ?[:.—–-])|\b) ?"
)
AUTO_TERMS_LABEL = _pattern(r"основные термины ?(?:\(генерируются автоматически\) ?:?|:) ?")
REFERENCES_LABEL = _pattern(
    r"(?:\d+\. ?)?(?:(?:список |перечень )?(?:использ\w+ |цитир\w+ )?(?:литератур[аы]|источник(?:и|ов))"
    r"(?: и (?:литератур[аы]|источник(?:и|ов)|примечания))?|библиографи(?:я|ческий список)|references?"
    r"|bibliography|literature|(?:foydalanilgan )?adabiyotlar|адабиётлар"
    r"|(?:пайдаланылған )?әдебиет(?:тер)?(?: тізімі)?) ?[:.]?$"
)
OTHER_ARTICLES_LABEL = _pattern(
    r"(?:(?:похожие|другие|популярные|рекомендуемые|новые|последние|связанные) "
    r"(?:статьи|публикации|материалы)"
    r"(?: \w+){0,3}|(?:читайте|смотрите) также|(?:ещ[её] |статьи )по теме|(?:вам )?может быть интересно"
    r"|рекомендуем(?: \w+)?|(?:similar|related) articles) ?:?$"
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
POSITION = _pattern(
    r"\b(?:студент|магистр|аспирант|бакалавр|соискател|докторант|адъюнкт|курсант|слушател|учащ|ученик|учениц"
    r"|кандидат|доктор|доцент|профессор|преподавател|ассистент|учител|воспитател|сотрудник|заведующ|директор"
    r"|инженер\b|начальник|методист|[кд]\. ?\w{1,4}\. ?н\."
    r"|student|professor|lecturer|teacher|ph\.? ?d|candidate)"
)
INSTITUTION = _pattern(
    r"университет|институт\b|академия|колледж|техникум|училище|гимназия|лицей|школа|филиал|кафедра|\(г\. "
    r"|\b(?:[фм]?г?[бак]?д?оу|сош)\b|universit|institute|academy|college"
)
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


def comparable(text: str) -> str:
    """The text without what editors and templates vary: case, ё, spaces and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", text.lower().replace("ё", "е"))


def same_title(one: str, other: str) -> bool:
    are_alike_in_length = len(one) < 2 * len(other) and len(other) < 2 * len(one)
    return one == other or (are_alike_in_length and comparable(one) == comparable(other))


def is_affiliation(text: str) -> bool:
    return bool(POSITION.search(text) or INSTITUTION.search(text))
