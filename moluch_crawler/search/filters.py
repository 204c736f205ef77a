"""What a section's or an author's name, as a user types it, stands for."""

from moluch_crawler.search.forms import stems_of
from moluch_crawler.search.query import Pattern
from moluch_crawler.search.tokens import Mark, fold, whole, words

_MOST_WORDS = 32


def section_named(name: str) -> Pattern:
    return [[(whole(Mark.SECTION, words(name)),)]]


def sections_with(name: str) -> Pattern:
    return [[(Mark.SECTION + stem,) for stem in stems_of(word)] for word in words(name)[:_MOST_WORDS]]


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

    def is_(self, printed: str) -> bool:
        name = fold(" ".join(words(printed))).split()
        if not self._whole.issubset(name):
            return False
        # An iterator, so that initials must come in the name's order.
        initials = (word[0] for word in name if word not in self._whole)
        return all(initial in initials for initial in self._initials)
