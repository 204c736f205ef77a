"""Gives the page's words in Russian or English, from `messages.toml`."""

import tomllib
from datetime import datetime
from importlib.resources import files
from typing import Any

LANGUAGES = ("en", "ru")
MESSAGES: dict[str, list[str]] = tomllib.loads((files(__package__) / "messages.toml").read_text("utf-8"))
"""Each message has a text for each of `LANGUAGES`."""


class Refusal(Exception):
    """The page cannot do what was asked, and says why in the user's language."""

    def __init__(self, message: str, status: int = 400, detail: str = "", **values: Any) -> None:
        self.message, self.status, self.detail, self.values = message, status, detail, values


class Translator:
    """Words the messages in one language. The results are plain text, which the templates escape."""

    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, message: str, n: int | None = None, **values: Any) -> str:
        """Return the message with its values. If it has forms divided by |, the number `n` chooses one."""
        forms = MESSAGES[message][LANGUAGES.index(self.language)].split("|")
        text = forms[self._form(n or 0)] if forms[1:] else forms[0]
        return text.format(n=self.number(n or 0), **values)

    def number(self, number: int) -> str:
        return f"{number:,}".replace(",", "\u00a0" if self.language == "ru" else ",")

    def moment(self, seconds: float) -> str:
        return (
            f"{datetime.fromtimestamp(seconds):{'%d.%m.%Y' if self.language == 'ru' else '%Y-%m-%d'} %H:%M}"
        )

    def _form(self, number: int) -> int:
        if self.language == "en":
            return int(number != 1)
        if 11 <= number % 100 <= 14:
            return 2
        return 0 if number % 10 == 1 else 1 if 2 <= number % 10 <= 4 else 2
