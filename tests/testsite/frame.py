"""What surrounds the content of every page: the head, the menu, the banner and the bulk."""

from functools import cache
from typing import NamedTuple


class Shape(NamedTuple):
    paragraphs: int
    similar_links: int
    menu_links: int
    adverts: int


SHAPES = {
    "small": Shape(paragraphs=1, similar_links=0, menu_links=0, adverts=0),
    "normal": Shape(paragraphs=4, similar_links=3, menu_links=8, adverts=1),
    "benchmark": Shape(paragraphs=24, similar_links=20, menu_links=70, adverts=69),
    "plain": Shape(paragraphs=24, similar_links=20, menu_links=8, adverts=0),
}

_MENU = [
    ("/", "Главная"),
    ("/archive/", "Архив"),
    ("#", "Меню"),
    ("/conf/", "Конференции"),
    ("/conf/law/archive/3/1002/", "Доклад недели"),
    ("/th/2/archive/1/1003/", "Тематический выпуск"),
    ("/authors/7000/", "Автор месяца"),
    ("/rules/", "Как подать рукопись"),
]
_ADVERT = (
    '<div class="w{n}f3 k81c" data-slot="{n}" style="min-height: 120px; max-width: 840px">'
    '<div class="q2b{n}"><span class="e70a"><img alt="" src="/static/{n}.png" width="187" height="96"></span>'
    '<ul class="t44d"><li class="u1"><span class="v5">Сборник тезисов</span></li><li class="u2">'
    '<span class="v5">Печать за три дня</span></li></ul><button class="x9">Скрыть</button></div>'
    "<script>(window.slots = window.slots || []).push({{id: {n}, sizes: [[840, 120]], lazy: true}});</script>"
    "</div>\n"
)


def page(title: str, content: str, shape: Shape, head: str = "") -> str:
    top, bottom = _surroundings(shape)
    return (
        f'<!DOCTYPE html>\n<html lang="ru">\n<head>\n<meta charset="utf-8">\n<title>{title}</title>\n'
        f"{head}</head>\n<body>\n{top}{content}\n{bottom}</body>\n</html>\n"
    )


@cache
def _surroundings(shape: Shape) -> tuple[str, str]:
    links = _MENU + [(f"/info/{n}/", f"Справка {n}") for n in range(len(_MENU), shape.menu_links)]
    menu = "".join(f'<li><a href="{href}">{text}</a></li>\n' for href, text in links[: shape.menu_links])
    adverts = "".join(_ADVERT.format(n=n) for n in range(shape.adverts))
    return (
        f"<header><div>Рукописи в ближайший номер принимаем до 14.02.2031</div>\n<ul>{menu}</ul></header>\n",
        f"<aside>{adverts}</aside>\n<footer>© 2008–2031. Журнал сгенерирован для проверки.</footer>\n",
    )
