"""Words that say nothing of a subject. A crawl's first few pages are too few for IDF to tell them."""

from moluch_crawler.text.stemming import stems

_ENGLISH = """
a about after again against all also although among an and another any are as at be because been before being
between both but by can could did do does during each either even few for from had has have he her here him
his how however i if in into is it its itself just many may me might more most much must my no nor not now of
off often on once one only or other our out over own s same several shall she should since so some still such
t than that the their them then there these they this those though three through thus to too two under until
up upon us very was we well were what when where whether which while who whom whose why will with within
without would yet you your
"""
_RUSSIAN = """
а без более бы был была были было быть в вам вас во все всех вы где да даже для до его ее ей ему если есть
еще же за здесь и из или им их к как ко когда который кто ли либо лишь между мы на над нас наш не него нее нет
ни них но о об однако он она они оно от перед по под после при с свой себя со так также такой там те тех то
того тоже только тот у уже через что чтобы эта эти это этот я является
"""

STOP_STEMS = frozenset(stems(_ENGLISH + _RUSSIAN))
