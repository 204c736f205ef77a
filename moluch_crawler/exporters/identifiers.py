"""Names for an article that depend on nothing but the article, so that every export gives the same."""

from moluch_crawler.addresses import identity


def digest(text: str) -> str:
    return identity.digest(text, 10)


class UniqueNames:
    """Tells apart the rare articles that claim one name, such as an article and its copy on a mirror."""

    def __init__(self) -> None:
        self._claims: dict[str, int] = {}

    def claim(self, name: str) -> str:
        claims = self._claims[name] = self._claims.get(name, 0) + 1
        return name if claims == 1 else f"{name}-{claims}"
