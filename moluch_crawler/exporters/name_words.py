"""Whether one word is a surname or a given name, in Cyrillic or in any usual transliteration."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product

from moluch_crawler.text.dictionary import dictionary

SURE, LIKELY, FAINT = 3, 2, 1
CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)

_AS_RUSSIAN = str.maketrans("ёіїєʼ’әғқңөүұўһҳ", "еииеььагкноууухх")
_LONGEST_WORD = 24
_MOST_SPELLINGS = 48
_SURNAME_ENDING = re.compile(
    r".{3}([оеёє]ва?|[иы]на?|[сц]ь?к(ий|ая|ой)|[нч]ко|[уюч]к|дзе|швили"
    r"|[oe]va?|sk(y|iy|ij|ii|yi|aya|aia|aja)|enko|chuk|[yi]uk|dze|shvili)$"
)
# Given names with a surname's ending, which the dictionary lacks or also lists as surnames.
_GIVEN_LIKE_SURNAME = re.compile(
    r"(альб|ангел|антон|валент|гал|екатер|зар|кар|карол|констант|крист|мад|мар|пол|рег|саб|эвел)ина?|.*дд?ин"
    r"|.*(jeev|[aeiouhklmr]dev|deva)|geneva|genoveva|detlev|любов|yaa?[ck]ov|iakov|jakov|lyubov|liubov|lubov|ljubov"
)
_FEMININE = re.compile("[^c]ina$")
_FAINT_ENDING = re.compile(r".{3}(ич|ых|их|ян|янц|ко|ец|ман|берг|штейн|vich|kin|kina|khin|khina|shin|shina)$")
# The dictionary also knows Мартин, Томас and Роза, which in Latin letters are surnames as often. These are not.
_ONLY_GIVEN = frozenset(
    """алевтина александра алексей алена анастасия анатолий андрей анна аркадий артем богдан борис вадим валентина
    валерий варвара василий виталий владимир владислав всеволод вячеслав галина геннадий георгий глеб григорий
    дарья дмитрий евгений евгения егор екатерина елена елизавета иван игорь илья ирина кирилл константин
    ксения лариса леонид лидия любовь людмила максим маргарита михаил надежда наталия наталья никита николай
    оксана олег ольга павел петр полина руслан светлана сергей станислав тамара татьяна тимофей федор юлия
    юрий ярослав володимир дмитро евген микита микола михайло олександр олена свитлана тетяна""".split()  # noqa: SIM905
)
# Chinese, Korean and Vietnamese, as Russian spells them.
_EASTERN_SURNAMES = frozenset(
    """ван ву гао го данг ким ле ли линь лю ма нгуен пак сунь сюй фам хан хоанг ху хуан цой чан чен чжан чжао
    чжоу чжу чэнь""".split()  # noqa: SIM905
)
# How Latin letters may stand for Cyrillic ones. The longest match is taken, and its likeliest reading is first.
_READINGS = {
    latin: cyrillic.split("|")
    for spellings, cyrillic in (
        pair.split("=")
        for pair in """shch=щ sch=ш|щ tch=ч zh,ž=ж kh=х ch=ч|х sh,š=ш č=ч ts,tz=ц|тс ph=ф ck=к ks,x=кс ff$=в
        ya,ja=я|ья|ия ia=ия|я|ья|иа iya,ija,iia=ия yu,ju=ю|ью iu=ю|иу yo,jo=е|йо ye,je=е|ье ie=ие|ье
        iy,ij,ii,yi=ий|ый y$=ий|й|ы i$=и|й|ий y=ы|й|и i=и|й j=й|дж ^e=е|э e,ë=е l=л|ль r$=р|рь v$=в|вь
        a=а b=б c=к|ц d=д f=ф g=г h=х|г k=к m=м n=н o=о p=п r=р s=с t=т u=у v,w=в z=з ',’,ʹ=ь""".split()  # noqa: SIM905
    )
    for latin in spellings.split(",")
}
_LETTERS = re.compile("|".join(map(re.escape, sorted(_READINGS, key=len, reverse=True))) + r"|\w")


@lru_cache(maxsize=2**14)
def has_surname_ending(word: str) -> bool:
    word = word.lower()
    if not _SURNAME_ENDING.search(word[-_LONGEST_WORD:]) or _GIVEN_LIKE_SURNAME.fullmatch(word):
        return False
    # Эльвина and Мартин are given names, and Ильина and Мартынов surnames.
    return not word.endswith(("ин", "ина", "ын")) or _in_dictionary(word[-_LONGEST_WORD:]) >= 0


def leaning(word: str) -> int:
    """From `SURE` for a surname to `-SURE` for a given name, and 0 where nothing tells."""
    return max(
        (_leaning(part) for part in word.lower().split("-") if len(part) <= _LONGEST_WORD), key=abs, default=0
    )


@lru_cache(maxsize=2**14)
def _leaning(word: str) -> int:
    if has_surname_ending(word):
        return SURE
    if word in _EASTERN_SURNAMES:
        return LIKELY
    spellings = [word.translate(_AS_RUSSIAN)] if CYRILLIC.search(word) else list(_in_cyrillic(word))
    if not _ONLY_GIVEN.isdisjoint(spellings):
        return -SURE
    if known := next(filter(None, map(_in_dictionary, spellings)), 0):
        # Nikitina. Without its last letter the ending tells nothing: Franklin.
        return SURE if known == LIKELY and _FEMININE.search(word) else known
    if _GIVEN_LIKE_SURNAME.fullmatch(word):
        return -FAINT
    return FAINT if _FAINT_ENDING.search(word) else 0


def _in_dictionary(word: str) -> int:
    """Only in the nominative: «Романа» is no one's name."""
    if not dictionary().word_is_known(word):
        return 0
    readings = [each for each in dictionary().parse(word) if {"nomn", "sing"} in each.tag]
    surname, given = (
        max((each.score for each in readings if kind in each.tag), default=0) for kind in ("Surn", "Name")
    )
    weight = FAINT if surname and given else LIKELY
    return weight * ((surname > given) - (surname < given))


def _in_cyrillic(word: str) -> Iterator[str]:
    """Sergey, Sergei and Sergej each give «сергей», among others."""
    choices = [_READINGS.get(letters, []) for letters in _LETTERS.findall(f"^{word}$")]
    return map("".join, islice(product(*choices), _MOST_SPELLINGS))
