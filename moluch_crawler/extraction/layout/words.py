"""The words and patterns by which the parts of a listing are recognised, in the main languages of small journals."""

import re
from datetime import date
from functools import lru_cache

from moluch_crawler.extraction.dates import MONTH, MONTH_NAME
from moluch_crawler.extraction.publication import PublicationDetails
from moluch_crawler.extraction.rules import only

FILE = re.compile(
    r"\.(?:pdf|docx?|djvu?|rtf|epub|ps|dvi)(?:\.gz)?(?:$|[?#&])|[/=](?:download|pdf)\b|/file/d/", re.I
)
PDF_LABEL = re.compile(r"pdf|download|скачать|загрузить|завантажити|descargar|unduh|yuklab", re.I)
SUPPLEMENT = re.compile(r"\W*(?:slides|poster|video|talk|code|supp|слайды|презентация)", re.I)
"""This matches the start of a link to something that comes with a paper."""
_ACTIONS = (
    r"pdf|html?|xml|epub|docx?|djvu|ps|dvi|(?:la)?tex|post ?script|gz|zip|bib(?:tex)?|abs|abstracts?|doi|arxiv|url"
    r"|download|full[ -]?(?:text|paper|article)|(?:read|view|see|show|hide|open|get|continue)(?: reading)?|more|details"
    r"|slides|poster|video|talk|code|supp(?:l\w*)?|materials?|cite|citation|link|online|preprint|paper|article|here|click"
    r"|подробнее|читать|открыть|посмотреть|смотреть|просмотр|скачать|загрузить|аннотаци[яю]|реферат|резюме|далее"
    r"|полн(?:ый|ая|остью)|текст|стать[яиюе]|версия|файл|цитировать|анотація|завантажити|повний|детальніше"
    r"|resumen|resumo|descargar|leer|ver|más|artículo|volltext|weiterlesen|zusammenfassung|mehr|unduh|yuklab|olish"
)
ACTION = re.compile(
    rf"[\W\d]*(?:{_ACTIONS})\b(?:[\W\d]+(?:{_ACTIONS}|the|this|to|as|in|and|full|file|version|format|english|russian"
    r"|eng?|rus?|key ?words|ключевые|слова|[kmкм]i?[bб]?|в|на|и|о|формате|рус|англ)\b){0,5}[\W\d]*"
    r"|\W*\S+\.(?:pdf|docx?|djvu)\W*",
    re.I,
)
"""This matches the whole text of a link such as "Download PDF (240 KB)"."""
PAPERWORK = re.compile(
    r"(?:full|whole|entire|complete) (?:issue|volume|journal|proceedings)|(?:front|back)[ -]?(?:matter|cover)"
    r"|^(?:table of )?contents\W*$|table of contents"
    r"|^(?:issue |journal )?cover(?: page| image| art)?\b\W*(?:$|and|index)"
    r"|title page|^masthead|^(?:author|subject) index|^(?:author )?biographies|^how to (?:submit|cite)|^index\W*$"
    r"|editorial (?:board|team|staff|policy)|editor.in.chief"
    r"|^(?:managing|guest|associate) editors?\W*$|^call for papers|(?:for|to) (?:authors|contributors|reviewers)\W*$"
    r"|^(?:notes on |list of |our )?(?:contributors|reviewers)\W*$|committees?\W*$|(?:author|submission) guidelines"
    r"|copyright (?:form|transfer)|(?:article|paper|manuscript) template|(?:licen[sc]e|publishing) agreement"
    r"|^publication ethics|all rights|©|^about (?:the |this )?(?:journal|authors?|publisher|university|society|us)"
    r"|^(?:part|часть) [\dIVX]+\W*$|^about contributors|^на главную"
    r"|^(?:back|return|go) to\b.{0,30}$|^(?:назад|вернуться|перейти)\b"
    r"|^(?:содержание|оглавление|зміст)\W*(?:$|номера|вып)"
    r"|^(?:download|скачать) (?:the |this )?(?:issue|volume|journal|номер|выпуск|журнал|сборник|том)|^возврат к"
    r"|(?:весь|полный|целый) (?:выпуск|номер|сборник)|(?:выпуск|номер|сборник)а? (?:целиком|полностью|журнала)"
    r"|полный текст (?:выпуска|номера|сборника)|^(?:name|title) of (?:the )?(?:author|paper|article)\S*$"
    r"|титульн\w+ (?:лист|ст)|^обложка|выходные данные|редакционн\w+ (?:коллегия|совет)|редколлегия|главный редактор"
    r"|для авторов|об авторах|наши авторы|^авторам|авторский указатель|указатель статей|информационное письмо"
    r"|^программа конференции|^comité de"
    r"|^(?:(?:foot|end)?notes|примечания)(?::| to\b| к\b)"
    r"|(?:правила|образец|пример|требования к) оформлени|шаблон статьи|лицензионный договор\W*$|договор.оферт"
    r"|^(?:sampul|daftar isi|titelei|impressum|inhalt\w*|portada|índice|sumario|créditos)\b",
    re.I,
)
"""This is found in the titles of covers, forms and other pages about the journal itself."""
PREFACE = re.compile(r"preface|foreword|vorwort|предисловие|от редак\w+|(?:слово )?к читател\w+", re.I)
ABOUT_THE_SITE = re.compile(
    rf"{PAPERWORK.pattern}|^(?:\w+ ){{0,2}}(?:guidelines|instructions|examples?|reference style"
    r"|style (?:sheet|guide)|submi(?:t|ssions?))\W*$"
    r"|^(?:editors|staff|people|team|speakers|organi[sz]ers|contacts?|about|programme|program|schedule)\W*$"
    r"|^(?:правила|требования|примеры?|образц?е?цы?)\b.{0,40}$|оформлени|^(?:о журнале|о нас|контакты|редакция)\W*$"
    r"|^(?:программа|расписание)\b.{0,20}$|richtlinien|hinweise für|aux auteurs|normas (?:de|para)|вимоги до",
    re.I,
)
"""This is found in the heading of a page, or of a part of one, that lists no articles of the journal."""
BOOK = re.compile(
    r"\b\d{2,4} (?:[сcp]|pp)\.?$|\b[A-ZА-Я][\w.-]* ?: [^,:]{3,50}, \d{4}|\bдис\.|\bPress\b|[Tt]hesis,"
)
"""This is found in the citation of a book or a thesis."""
NEWS = re.compile(
    r"\W*(?:\w+: |(?:latest|recent|our|all|наши|последние|все) )?(?:news|announcements?|events|blog|novosti"
    r"|новост[иь]|новини|объявлени[яе]|анонсы?|события|noticias|aktuelles)(?: журнала| (?:and|&|и) \w+)?\W*",
    re.I,
)
OTHER_WORKS = re.compile(
    r"(?:selected |recent |my |our |list of )?publications\W*$|(?:список |основные |избранные |наши )?публикации"
    r"(?: автора| сотрудников| кафедры)?\W*$|список публикаций|труды (?:наших )?сотрудников"
    r"|(?:recommended|further|required) reading|books received|new (?:acquisitions|books)"
    r"|(?:\w+ )?нов\w+ поступлени|рекомендуемая литература",
    re.I,
)
"""This matches the heading of a list of works that were published elsewhere."""
COLLECTION = re.compile(
    r"proceedings|(?:accepted|research|full|short|regular) papers|table of contents|^contents\b|(?:current|latest"
    r"|this|special) issue|^содержание|оглавление|(?:текущий|свежий|последний) (?:выпуск|номер)|сборник|труды"
    r"|материалы (?:\S+ ){0,5}(?:конференции|чтений|семинара|симпозиума|форума|конгресса|съезда)"
    r"|^inhalt|daftar isi|spis treści|sommaire|sumario|^зміст|mundarija",
    re.I,
)
"""This is found in the heading of an issue that has no number."""
SCHOLARLY = re.compile(
    r"\bISSN\b|\bISBN\b|journal(?! club)|proceedings|peer.review|\breview\b|bulletin|transactions|annals"
    r"|workshop|conference|symposium"
    r"|журнал|вестник|вісник|известия|труды|записки|альманах|ежегодник|сборник|конференци|чтения\b"
    r"|revista|zeitschrift|jurnal",
    re.I,
)
PUBLISHING = re.compile(
    r"editorial|\beditors\b|editor.in.chief|(?:for|to) (?:authors|contributors)|author guid|\bsubmissions?\b"
    r"|^(?:submit|contribute)\b|call for papers|peer.review|refereed|program(?:me)? committee|accepted papers"
    r"|^proceedings|(?:back|current) issue|редколлеги|редакци|главный редактор|авторам\b|для авторов|рецензируем"
    r"|программный комитет|оргкомитет|(?:архив|текущий|свежий) (?:номер|выпуск)|(?:при[её]м|требования к) стат"
    r"|(?:прислать|подать|отправить) статью|\bredak[ct]|\br[eé]dac[ct]|herausge|\banais\b|tahrir",
    re.I,
)
"""This is found in a heading or a link of a site that chooses and publishes other people's work."""
SERIAL = re.compile(
    r"\bISSN\b|\bjournal\b(?! club)|bulletin|working papers|журнал(?!ист)|бюллетень|вестник|вісник|альманах|ежегодник"
    r"|сборник|revista|zeitschrift|jurnal",
    re.I,
)
"""This is found in a text that speaks of a periodical or a series."""
JOURNAL = re.compile(
    r"\w.* (?:journal|review|bulletin|quarterly)\b|(?:journal|bulletin|annals|transactions) of |.*(?:вестник|вісник)"
    r"|(?:известия|труды|уч[её]ные записки|revista|jurnal|zeitschrift) \w",
    re.I,
)
"""This matches the start of a text that is surely a journal's name, and not a description of one."""
BETWEEN_PARTS_OF_A_TITLE = re.compile(r" [|—–·•»-] | :: ")
INSTITUTION = re.compile(
    r"department|faculty|\blab\b|laborator|library|school|\bclub\b|\bgroup\b|\bblog|documentation|manual|museum|seminar"
    r"|course|\bpress\b|кафедр|факультет|лаборатор|библиотек|издательств|\bклуб|\bблог|газета|музе|семинар|школа",
    re.I,
)
"""This is found in the name of a site that is seldom a journal's."""
SECTION = re.compile(r"(?:раздел|секция|section|session) (?:[A-Z]?\d|[IVX]+\b)", re.I)
"""This matches the start of a section's heading."""
EVENT = re.compile(
    r"announc|\bcall for|deadline|congratulat|welcome|\baward|prize|invit|keynote|\bpanel\b|session|\bbreak\b|lunch"
    r"|opening|closing|registration|meeting|seminar|lecture|webinar|\bnow\b|published|released|appoint|\bour\b|\bjoin(?:s|ed)?\b"
    r"|\bnews\b|\bevents?\b|programme|schedule|поздравля|приглаша|состоя[лт]|выш[её]л"
    r"|опубликован|при[её]м (?:стат|матер|заяв|рукоп)|объявл|\bнаш[аеи]?\b|новост|прош[её]?л"
    r"|заседани|семинар|лекци|конкурс|открыти[ея]|закрытие|регистраци|перерыв",
    re.I,
)
"""This is often found in the title of a news item, or of a part of a programme."""
OPEN_END = re.compile(r"\b(?:and|with|by|of|the|to|in|at|for|и|в|на|с)$|[(,]$")
"""This is found at the end of a phrase that breaks off."""
REPOSITORY = re.compile(
    r"arxiv|openreview|doi\.org|elibrary|cyberleninka|anthology|zenodo|ceur-ws|ssrn|osf\.io|dspace|handle|eprints"
    r"|repositor|scholarworks|digitalcommons|drive\.google|disk\.yandex"
)
FOLDER_OF_ARTICLES = re.compile(
    r"(?<![^/_.])(?:article|paper|accepted|abstract|issue|vol|archiv|ar[hk]h?iv|proceed|sta[tj]'?[yij]|nomer|v[yi]p|tom|journal"
    r"|zhurnal|content|past-|current)",
    re.I,
)
FOLDER_OF_OTHER_PAGES = re.compile(
    r"(?<![^/_.])(?:news|novost|blog|event|announc|people|staff|person|member|board|editor|about|author|avtor|course|book|catalog"
    r"|docs?$|guide|pravil|seminar|talk|speaker|program|schedule|tags?$|publications)",
    re.I,
)

_YEAR = re.compile(r"(?<![\d.])(?<!\d\d\d[-–])(?:18|19|20)\d\d(?!\d)|(?<=\D\.)(?:19|20)\d\d(?!\d)")
_NOT_OF_AN_ISSUE = re.compile(
    r"©|copyright|\(c\)|since|founded|established|updated|received|accepted:|issn|основан|изда[её]тся|\bс \d{4}"
    r"|свидетельств|\bФС ?\d|грант|приказ|лицензи|поступил|\bул\.|impact|импакт|deadline|\bbox\b",
    re.I,
)
# These are stricter than the labels in `publication`, which would take the initials "T. V." for a volume.
_FIGURE = r"\.?:? ?#?(\d{1,4}(?:[-–/]\d{1,2}\b)?|(?-i:[IVXL]{1,7})\b(?!\.? ?[A-Z][.a-z]))"
_NUMBER = re.compile(
    rf"(?:№|\b(?:no|nr|n[º°]|issue|number|выпуск|випуск|вып|номер|heft|fasc(?:icule)?|zeszyt"
    rf"|núm(?:ero)?|nomor|sayı)(?![^\W\d])){_FIGURE}"
    r"(?: ?\((?!(?:19|20)\d\d)(\d{1,4})\))?",
    re.I,
)
_VOLUME = re.compile(
    rf"\b(?:vol(?:ume|umen)?|tome?|том|(?-i:[Тт])(?=\.? ?\d)|band|bd|jahrgang|cilt)(?![^\W\d])-?{_FIGURE}"
    r"(?: ?\((\d\d?)\))?",
    re.I,
)
_BARE_ISSUE = re.compile(r"(?<![\d.])(\d{1,3}) ?\((\d{1,3})\)|^(\d\d?) ?[/'’] ?\d{4}$|^\d{4} ?[/-] ?(\d\d?)$")
_VOLUME_AND_NUMBER = re.compile(r"(?<![\d.])(\d{1,3})[.:](\d\d?)(?=,? \(?(?:\w+ )?\d{4})")
RANGE = r"(\d{1,5}) ?[-–—−‒]{1,2} ?(\d{1,5})"
PAGES_LABEL = (
    r"(?<![^\W\d])(?:pp?|pages?|page no|[сc]|стр|страницы|ss?|seiten|págs?|hal|halaman|bet)"
    r"(?![^\W\d])[.:]{0,2} ?"
)
_PAGES = re.compile(rf"{PAGES_LABEL}{RANGE}|(?<=[\d)]) ?[:,] ?{RANGE}(?![\d.]\d)", re.I)
DATE = re.compile(
    rf"\d\d?[./]\d\d?[./]\d{{4}}|\d{{4}}-\d\d-\d\d"
    rf"|\b\d\d?(?:st|nd|rd|th|\.)? (?:de )?{MONTH.pattern}\.?,? (?:de )?\d{{4}}"
    rf"|\b{MONTH_NAME}\.? \d\d?(?:st|nd|rd|th)?,? \d{{4}}",
    re.I,
)
DAYS = re.compile(
    rf"\b\d\d?(?: ?[-–—] ?| (?:a|to|по|bis) )(?:{DATE.pattern})|\b{MONTH_NAME}\.? \d\d? ?[-–—] ?\d\d?,? \d{{4}}",
    re.I,
)
"""This is found in the dates of a meeting that lasts several days."""
TIME = re.compile(
    r"\b[012]?\d[:.][0-5][05](?: ?[ap]\.?m\.?)?(?: ?[-–—] ?[012]?\d[:.][0-5]\d(?: ?[ap]\.?m\.?)?)?", re.I
)
_OF_A_DATE_LINE = re.compile(
    rf"\b(?:{MONTH_NAME}\b|spring|summer|autumn|fall|winter|vol|issue|number|archiv|content|publish|post|special"
    r"|весна|лето|осень|зима|том|выпуск|номер|архив|содержание|год|опубликован|дата)\w*",
    re.I,
)


def is_about_the_site(heading: str) -> bool:
    return bool(ABOUT_THE_SITE.search(heading) and not COLLECTION.search(heading))


@lru_cache(maxsize=1024)
def issue_in(text: str) -> PublicationDetails:
    """Return the year, the volume, the number and the pages that a heading or a short citation gives."""
    if _NOT_OF_AN_ISSUE.search(text := re.sub(r"(?i)\W*e?-?\bISSN\b.{0,20}\d{4}-\d{3}[\dX]", "", text[:300])):
        return PublicationDetails()
    pages = _PAGES.search(text)
    text = text.replace(pages[0], " ") if pages else text
    volume, number, year = _VOLUME.search(text), _NUMBER.search(text), _YEAR.search(text)
    if number and not volume and _is_a_long_phrase(text[: number.start()]):
        return PublicationDetails()
    found = PublicationDetails(
        year=int(year[0]) if year and _has_come(year[0]) else None,
        volume=volume[1] if volume else None,
        number=number[1].replace("–", "-") if number else volume[2] if volume else None,
        issue=number[2] if number else None,
        pages="-".join(filter(None, pages.groups())) if pages else None,
    )
    if not (volume or number) and (both := _VOLUME_AND_NUMBER.search(text)) and not DATE.search(text):
        return found._replace(volume=both[1], number=both[2])
    if not (volume or number) and year and (bare := _BARE_ISSUE.search(text)):
        # "2 (45)" is a number and a running number in Russian, and a volume and a number elsewhere.
        if bare[1] and not re.search("[а-я]", text) and int(bare[2]) <= 12:
            return found._replace(volume=bare[1], number=bare[2])
        return found._replace(number=bare[1] or bare[3] or bare[4], issue=bare[2])
    return found._replace(
        **{name: None for name in ("volume", "number") if getattr(found, name) == str(found.year)}
    )


def _is_a_long_phrase(before: str) -> bool:
    """Return whether the text before a number is a title's, as in "A Study of Trade under Law No. 6 of 2018"."""
    phrase = re.split(r"[.,:;|/()«»—–]", before)[-1]
    return len(phrase.split()) > 4 and not (SCHOLARLY.search(phrase) or _OF_A_DATE_LINE.search(phrase))


def is_an_issue(text: str) -> bool:
    """Return whether a text gives an issue's number or volume, and its year."""
    return bool((details := issue_in(text)).year and details.has_numbering)


def has_words_of_its_own(text: str) -> bool:
    """Return whether a text with a year or a number says more than the heading of an issue does."""
    if is_an_issue(text) or SCHOLARLY.search(text) or _NOT_OF_AN_ISSUE.search(text):
        return False
    return len(re.findall(r"[^\W\d]{3,}", _OF_A_DATE_LINE.sub("", text))) > (3 if DATE.search(text) else 0)


def year_of_url(url: str) -> int | None:
    """Return the year in the URL's path, if it has exactly one."""
    years = re.findall(r"(?<![\d%])(?:19[5-9]|20\d)\d(?!\d)", url.split("/", 3)[-1])
    return only(map(int, filter(_has_come, years)))


def _has_come(year: str) -> bool:
    """Return whether an issue can be of this year. A paper's number may look like a later one."""
    return int(year) <= date.today().year + 1
