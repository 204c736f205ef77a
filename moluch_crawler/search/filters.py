"""What the name of a section, a journal, a type, an author or a keyword, as a user types it, stands for."""

from collections.abc import Sequence
from functools import lru_cache

from moluch_crawler.search.forms import tokens_for
from moluch_crawler.search.keywords import dictionary_form, keyword_key, keyword_words
from moluch_crawler.search.query import Pattern, cased_words
from moluch_crawler.search.tokens import Mark, tokenize, whole, words
from moluch_crawler.text.folding import fold

_MOST_WORDS = 32


def section_named(name: str) -> Pattern:
    return [[(whole(Mark.SECTION, words(name)),)]]


def sections_with(name: str) -> Pattern:
    return [[(Mark.SECTION + each,) for each in tokens_for(word)] for word in cased_words(name)[:_MOST_WORDS]]


def journals_named(name: str, known: Sequence[str]) -> list[str]:
    """That of just this name if there is one, else all that have its words."""
    typed = words(fold(name))
    if exact := [journal for journal in known if typed and words(fold(journal)) == typed]:
        return exact
    wanted = [set(tokens_for(word)) for word in cased_words(name)[:_MOST_WORDS]]
    stems = {journal: set(tokenize(words(journal)).flat()) for journal in known}
    return [journal for journal in known if wanted and all(each & stems[journal] for each in wanted)]


def types_named(name: str, known: Sequence[str]) -> list[str]:
    """An article's several types stand one a line."""

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, fold(text)))

    return [types for types in known if plain(name) in map(plain, types.split("\n"))]


class Keyword:
    """A whole keyword, in any of its forms."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._words, self._key = keyword_words(name), keyword_key(name)
        self.matches = lru_cache(maxsize=50_000)(self._matches)

    def candidates(self) -> Pattern:
        """Also matches an article whose keywords have the words between them."""
        return [
            [
                (Mark.KEYWORD + each,)
                for each in dict.fromkeys(
                    token
                    for form in (word, fold(word), dictionary_form(fold(word)))
                    for token in tokens_for(form)
                )
            ]
            for word in words(self._name)[:_MOST_WORDS]
        ]

    def _matches(self, printed: str) -> bool:
        own = keyword_words(printed)
        forms = self._key.split(" ")
        # The dictionary is slow, and only «дети», «люди» and «лет» change their first letter.
        may_match = len(own) == len(forms) and all(
            word[:1] == form[:1] or word.startswith(("дет", "люд", "лет"))
            for word, form in zip(own, forms, strict=True)
        )
        # The same letters match in any case, though «рас» and «РАС» have different keys.
        return own == self._words or (may_match and keyword_key(printed) == self._key)


class Author:
    """A name's words in any order, of which some may be initials."""

    def __init__(self, name: str) -> None:
        typed = [fold(word) for word in words(name)[:_MOST_WORDS]]
        self._whole = {word for word in typed if len(word) > 1} or set(typed)
        self._initials = [word for word in typed if word not in self._whole]
        self.is_one_word = len(typed) == 1

    def candidates(self) -> Pattern:
        """Also matches an article whose authors have the words between them."""
        return [[(Mark.AUTHOR + word,)] for word in sorted(self._whole)]

    def matches(self, printed: str) -> bool:
        name = fold(" ".join(words(printed))).split()
        if not self._whole.issubset(name):
            return False
        # An iterator, so that initials must come in the name's order.
        initials = (word[0] for word in name if word not in self._whole)
        return all(initial in initials for initial in self._initials)
