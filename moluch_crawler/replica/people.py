"""Authors: a number always gives the same person, so people recur without being stored."""

from functools import lru_cache
from random import Random
from typing import NamedTuple

_SURNAMES = (
    "Аксёнов Белов Вершинин Голубев Дроздов Ёлкин Жуков Зимин Ильин Карпов Лапин Мельников Носов Орлов Панин "
    "Рябов Седов Тихонов Уваров Фомин Хохлов Цветков Чижов Шубин Щукин Юдин Яшин Соловьёв Громов Осипов"
)
_MEN = "Антон Борис Вадим Глеб Денис Егор Кирилл Лев Матвей Пётр Роман Семён Тимур Фёдор Юрий"
_WOMEN = "Алла Вера Галина Дарья Елена Жанна Зоя Ксения Лидия Мария Нина Ольга Полина Софья Юлия"
_FATHERS = "Андреев Борисов Вадимов Глебов Денисов Егоров Иванов Львов Павлов Романов Сергеев Юрьев"
_TURKIC_SURNAMES = "Алиев Гусейнов Керимов Мамедов Рзаев"
_TURKIC_FATHERS = "Вагиф Ильгар Назим Расим Тофик"


class Person(NamedTuple):
    id: str | None
    surname: str
    given: str
    initials: str  # empty for a name that the citation line prints whole

    @property
    def name(self) -> str:
        return f"{self.surname} {self.given}"

    @property
    def short_name(self) -> str:
        return f"{self.surname} {self.initials or self.given}"


@lru_cache(maxsize=4096)
def person(seed: int, number: int, awkward: bool) -> Person:
    rng = Random(f"{seed} person {number}")

    def pick(words: str) -> str:
        return rng.choice(words.split())

    woman = rng.random() < 0.5
    ending = "а" if woman else ""
    surname = pick(_SURNAMES) + ending
    given = [pick(_WOMEN if woman else _MEN), pick(_FATHERS) + ("на" if woman else "ич")]
    match number % 24 if awkward else None:
        case 3:
            surname += f"-{pick(_SURNAMES)}{ending}"
        case 6:
            surname = pick(_TURKIC_SURNAMES)
            given = [pick("Анар Руслан Эмин"), pick(_TURKIC_FATHERS), "оглы"]
        case 9:
            surname = pick(_TURKIC_SURNAMES) + "а"
            given = [pick("Айгюн Лейла Севиль"), pick(_TURKIC_FATHERS), "кызы"]
        case 12:
            surname = f"{pick(_SURNAMES)}а ({pick(_SURNAMES)}а)"
            given = [pick(_WOMEN), pick(_FATHERS) + "на"]
        case 15:
            given = given[:1]
        case 18:
            return Person(str(7000 + number), pick("Ван Лю Чжан Чэнь"), pick("Вэй Мин Фан Цзюнь"), "")
    return Person(str(7000 + number), surname, " ".join(given), " ".join(f"{word[0]}." for word in given[:2]))
