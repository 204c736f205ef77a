"""This module holds the labels of an article's parts, such as "Abstract", in the main scholarly languages.

It also splits lists of keywords, and maps the words for kinds of work to the record's types.
"""

import re
from functools import lru_cache
from itertools import pairwise

from moluch_crawler.extraction.text import Line, masked

ABSTRACT_WORDS = (
    "abstract|аннотация|анотація|resumo|resumen|résumé|zusammenfassung|riassunto|abstrakt?|streszczenie|özet"
    "|annotatsiya|аңдатпа|түйіндеме|چکیده|الملخص|摘要|要旨|초록"
)
AUTHOR_WORDS = r"author(?:s|\(s\))?|автор(?:ы|\(ы\))?(?: статьи)?"
SUPERVISOR_WORDS = (
    r"научн(?:ый|ые|\.) ?(?:руководител|консультант)\w*"
    r"|(?:scientific|academic|research) (?:supervisor|advis[eo]r)s?"
)
_IN_A_LANGUAGE = r"(?: на (?:русском|английском)(?: языке)?| \((?:рус|англ|rus?|eng?)\w*\.?\))?"
_BILINGUAL_SUFFIX = (
    r" ?/ ?(?:abstract|summary|key ?words|references|аннотация|резюме|ключевые слова|литература)"
)
"""This matches the second half of a bilingual label, as in «Аннотация / Abstract»."""
AFFILIATION_WORDS = (
    r"(?:author )?affiliation(?:s|\(s\))?|организаци[яи]|учреждени[яе]|место работы|аффилиаци[яи]"
)


class Label:
    """A label matches any of the given words where they introduce a part of an article."""

    def __init__(self, words: str) -> None:
        self.words = words
        self._word = re.compile(words, re.I)
        self.pattern = re.compile(
            rf"(?:\d{{1,2}}\.? ?)?(?:{words})(?!\w)(?: ?[(\[]\w{{2,10}}[)\]]|{_BILINGUAL_SUFFIX})?"
            r"(?P<mark> ?[:：.—–]| -)? ?",
            re.I,
        )

    def match(self, text: str) -> re.Match[str] | None:
        """Match the label at the start of the text: in "Abstract We show", but not in "Abstract algebra is"."""
        match = self.pattern.match(text)
        if match is None or match["mark"] or match.end() == len(text):
            return match
        return match if match[0].endswith(" ") and not text[match.end()].islower() else None

    def strip(self, text: str) -> str:
        """Return the text without its leading label."""
        match = self.match(text)
        return text[match.end() :] if match else text

    def rest_of(self, line: Line) -> str | None:
        """Return what follows the label on the line, or None if the line does not start with the label."""
        match = self.pattern.match(line.text)
        if match and (match["mark"] or match.end() == len(line.text)):
            return line.text[match.end() :]
        # With no colon, only an element of its own tells a label from the first word of a sentence.
        if self._word.match(line.text) and self._word.fullmatch(first := next(iter(line.parts()), "")):
            return line.text[len(first) :].strip()
        return None

    def opens(self, line: Line) -> bool:
        """Return whether the line starts with the label."""
        return self.rest_of(line) is not None

    def heads(self, line: Line) -> bool:
        """Return whether the line is only the label, and is not a link to another page."""
        return bool(self.pattern.fullmatch(line.text)) and (not line.mostly_links or line.markup.heading > 0)


ABSTRACT = Label(
    rf"аннотация научной статьи.{{0,400}}$|(?:аннотация статьи|{ABSTRACT_WORDS}){_IN_A_LANGUAGE}"
)
SUMMARY = Label(
    r"summary|резюме|synopsis|annotation|реферат|краткое (?:описание|содержание)|краткий осмотр \(реферат\)"
)
LAY_SUMMARY = Label(r"(?:popular|plain[ -]language|lay|author|editor'?s'?) summary|significance|\w+ digest")
KEYWORDS = Label(
    r"(?:author(?:s|'s)? |additional |uncontrolled )?key[ -]?words?(?: and phrases|\(s\))?|index terms|author tags"
    r"|descriptors(?= ?:)|descrip?tores|(?:freie )?schlagwort(?:e|\(e\))"
    rf"|ключевые ?слова(?: и (?:фразы|словосочетания|выражения))?{_IN_A_LANGUAGE}|(?:kalit|tayanch) so\W?zlar"
    "|(?:калит|таянч) сўзлар|(?:түйін(?:ді)?|кілт(?:ті)?|тірек) сөздер"
    "|ключові слова|palavras?[ -]chaves?|palabras? claves?|mots?[ -]cl[ée]f?s?|schlagwörter|schlüsselwörter"
    "|parole chiave|słowa kluczowe|anahtar kelimeler|kata kunci|کلید[ \u200c]?واژه[ \u200c]?ها|کلمات کلیدی"
    "|واژگان کلیدی|关键词|キーワード"
)
BEFORE_KEYWORDS = re.compile(r"(?<=[.!?]) ?(?=(?:Ключевые слова|Key ?words) ?:)")
"""This matches where keywords begin if they share a paragraph with the abstract."""
REFERENCES = Label(
    r"references?(?: and notes| cited| list(?:ed [\w ]{1,20})?| ?\(\d+\))?|bibliography|(?:works|literature) cited"
    r"|(?:список |перечень )?(?:использ\w+ |цитир\w+ )?(?:литератур[аы]|источник(?:и|ов))"
    "(?: и (?:литератур[аы]|источник(?:и|ов)|примечания))?|библиографи(?:я|ческий список)|referências|referencias"
    "|(?:foydalanilgan )?adabiyotlar|адабиётлар|(?:пайдаланылған )?әдебиет(?:тер)?(?: тізімі)?"
    "|(?:список )?(?:використан\\w+ )?(?:літератур[аи]|джерел)|daftar pustaka"
    r"|références|bibliograf[ií]a|bibliographie|literatur(?:verzeichnis)?|منابع|مراجع|参考文献"
)
SECTION = Label("(?:рубрика|раздел|секция)(?= ?:|$)")
CITATION = re.compile(
    r"(?:библиографическ\w+ (?:описание|ссылка)(?: статьи)?(?=:|$| ?(?-i:[А-ЯЁA-Z]))|для цитирования(?=:|$)"
    r"|как (?:про)?цитировать(?: статью)?(?=:|$)) ?:? ?",
    re.I,
)
"""This matches the few labels of a citation line that are never just the text of a button."""
HOW_TO_CITE = re.compile(
    r"(?:библиографическ\w{2,3} (?:описание(?: на языке оригинала)?|ссылка|запись)"
    r"|(?:ссылка )?(?:для|при) (?:цитировани[яи]|ссылки)"
    r"|(?:образец|формат) (?:цитирования|ссылки)|как (?:про)?цитировать|цитирова(?:ть|ние)|цитата(?=:)"
    r"|(?:правильная )?ссылка на статью"
    r"|how to cite|(?:please |to )?cite|(?:for|recommended|suggested|bibliographic|preferred|copy) citation|citation"
    r"|como citar|cómo citar|pour citer)"
    r"(?: (?:на )?(?:эту|данную|this|cet))?(?: (?:(?:на )?стать[июе]|article|paper|item|work|chapter))?(?: as)?"
    r"(?: \([\w .-]{2,20}\)| по гост\w?)?(?: ?[:.] ?|$| (?=(?-i:[А-ЯЁA-Z])))",
    re.I,
)
"""This matches any label that may stand before a citation line."""
ABOUT_THE_AUTHORS = Label("(?:(?:сведения|информация) )?об автор(?:ах|е)|(?:information )?about the authors?")
OTHER_WORDS = "похожие|другие|популярные|рекомендуемые|новые|последние|связанные"
OTHER_WORKS = Label(
    rf"(?:{OTHER_WORDS}|наиболее читаемые) "
    r"(?:статьи|публикации|материалы|темы|работы)[^:]{0,300}|(?:читайте|смотрите) также|(?:ещ[её]|статьи) по теме"
    r"|(?:эта )?(?:публикация|статья) цитируется[^:]{0,40}|цитирующие (?:статьи|публикации)"
    r"|(?:англоязычная|переводная|русскоязычная) версия|(?:english|russian|translated|published) versions?"
    r"|(?:текущий|свежий|последний|следующий) (?:выпуск|номер)|(?:current|latest) issue|cited by[ (\d)]{0,9}"
    r"|(?:similar|related|recommended|most (?:read|viewed|cited)|citing|recent|latest|other) "
    r"(?:articles|items|content|papers|posts|publications|versions|works|research)[^:]{0,40}|people also read"
    r"|рекомендованный список[^:]{0,300}"
)
BODY_SECTION = Label(
    "introduction|background|main(?: text)?|(?:materials? and )?methods?|results(?: and discussion)?"
    "|discussion|conclusions?|введение|заключение|introdução|introducción|einleitung|مقدمه"
)
ABSTRACT_SECTION = Label(
    r"(?:background|objectives?|aims?|purpose|context|importance|design|setting|participants|patients|methods?"
    r"|methodology|introduction|materials?|results?|findings|principal findings|conclusions?|significance"
    r"|interpretation|interventions?|main|discussion|case|trial registration|study|limitations|originality"
    r"|введение|актуальность|цел[ьи]|задачи|материалы?|метод(?:ы|ика|ология)|результаты?|выводы?|заключение|обсуждение)"
    r"[\w /&,-]{0,40}"
)
BACK_MATTER = Label(
    "acknowledge?ments?|funding|author (?:information|contributions|biograph(?:y|ies))|about the authors?"
    "|how to cite|cite (?:this(?: article)?|as)|(?:recommended |suggested )?citation|downloads?|doi|copyright"
    "|licen[cs]e|received|conflicts? of interests?|competing interests?(?: statement)?"
    "|jel(?: classifications?| codes?)?|pacs|msc|для цитирования"
    "|full text|supplementary (?:materials?|information)|graphical abstract|highlights|subjects?|comments"
)


# Lists of keywords.


_ENCLOSED = re.compile(
    r"\([^()]{0,200}\)|«[^«»]{0,200}»|\[[^\[\]]{0,200}\]|“[^“”]{0,200}”|\"[^\"]{0,200}\"|\d,\d"
)
_ABBREVIATION = re.compile(r"(?:\b(?:гг?|вв?|др|пр|т\. ?[дп]|н\. ?э|etc)|\b[А-ЯЁA-Z]\. ?[А-ЯЁA-Z])\.$")
_COMMA = re.compile("[,،，、]")
CLASSIFICATION = re.compile("ddc|lcc|udc")
"""This matches the name of a library's classification, whose classes are not keywords."""


def split_keywords(text: str, semicolon: str = ";") -> list[str]:
    """Split a list of keywords as authors type it.

    A comma inside brackets, quotes or a number is not a separator, nor is one in a list that uses semicolons.
    `semicolon` is a pattern for everything that counts as a semicolon.
    """
    bare = _ENCLOSED.sub(masked, text).rstrip(" .;")
    semicolon_mark, any_mark = _separators(semicolon)
    semicolons, commas = len(semicolon_mark.findall(bare)), len(_COMMA.findall(bare))
    separator = semicolon_mark if semicolons and 2 * semicolons >= commas else any_mark
    cuts = [(0, 0), *map(re.Match.span, separator.finditer(bare)), (len(text), 0)]
    terms = [text[start:end].strip(" ,;") for (_, start), (end, _) in pairwise(cuts)]
    if not _ABBREVIATION.search(terms[-1][-12:]):
        terms[-1] = terms[-1].rstrip(" .;")
    return list(dict.fromkeys(term for term in terms if any(map(str.isalnum, term))))


@lru_cache(maxsize=16)
def _separators(semicolon: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(semicolon), re.compile(f"{semicolon}|{_COMMA.pattern}")


def bare_keyword(term: str) -> str:
    """Return a term without the separators around it, and without a final full stop that is its only one."""
    term = term.strip(" ,;:،")
    is_a_date = term.endswith((" г.", " гг.", " в.", " вв."))
    return term.removesuffix(".") if term.count(".") == 1 and not is_a_date else term


# Kinds of work.


CONFERENCE = r"конф(?:\b|еренц)|тезисы|симпозиум|conference|symposium|workshop"
_THESIS = (
    r"диссертац|^(?:кандидатская|докторская)$|автореф|\bдис+\."
    r"|выпускная|дипломная|(?:\b|phd|masters?|doctoral|bachelor)thesis|dissert"
)
PREPRINT = r"препринт|в открытом архиве|pre-?print|rxiv\b|e-?print archive"
# In this order, «статья в сборнике трудов конференции» is neither a chapter nor an article.
_WORDS = (
    ("article", r"статья в журнале|journal[ ._-]?article|serial\.journal|book review"),
    ("book", r"^сборник|^(?:conference )?proceedings$"),
    ("conference-paper", rf"{CONFERENCE}|inproceedings|proceedings? paper"),
    ("thesis", rf"{_THESIS}|\btes[ei]s?\b|thèse|hochschulschrift"),
    ("chapter", r"глава|сборник|часть книги|chapter|book[ _-]?(?:section|part)|incollection|cap[ií]tulo"),
    ("preprint", PREPRINT),
    ("report", r"^отч[её]т|^(?:tech(?:nical)?|research|project)?[ _-]?report$|working[ _-]?paper"),
    ("dataset", r"набор данных|^data ?set$"),
    ("book", r"монография|^книга|учебник|пособие|^(?:edited |e-?)?book$|^monograph$|^livro$"),
    ("article", r"статья|^(?:(?:research|review|original)[ _-]?)?(?:article|paper)$|^artigo$"),
)
_PATTERNS = [(kind, re.compile(words, re.I)) for kind, words in _WORDS]


def type_named(text: str) -> str | None:
    """Return the record's `type` for words such as «Тезисы доклада» or "book chapter", or None."""
    name = text[:200].removeprefix("info:eu-repo/semantics/")
    return next((kind for kind, pattern in _PATTERNS if pattern.search(name)), None)
