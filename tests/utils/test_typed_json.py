import json
import sys
from collections import namedtuple
from dataclasses import dataclass
from enum import Enum

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moluch_crawler.items import ArticleItem
from moluch_crawler.utils.typed_json import Unstorable, pack, unpack

Point = namedtuple("Point", "x y")


class Colour(Enum):
    RED = object()


@dataclass
class Price:
    kopecks: int

    def __post_init__(self):
        self.kopecks *= 100


SCALARS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.binary(), st.uuids()),
    *(st.text("$aя\\\0\ud800\n"), st.dates(), st.datetimes(), st.times(), st.decimals(allow_nan=False)),
    st.sampled_from([Colour.RED, Point(1, 2), "$"]),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.one_of(
        st.lists(inner), st.tuples(inner, inner), st.sets(SCALARS), st.dictionaries(SCALARS, inner)
    ),
    max_leaves=8,
)


def read_back(value):
    text = json.dumps(pack(value, "value"), allow_nan=False, ensure_ascii=False).encode()
    return unpack(json.loads(text))


@given(VALUES)
def test_a_value_reads_back_as_it_was(value):
    assert (type(back := read_back(value)), back) == (type(value), value)


def test_an_item_keeps_its_class_and_its_values():
    article = ArticleItem(title="А")
    article["shelf"] = Price(3)
    assert isinstance(back := read_back(article), ArticleItem)
    assert back["shelf"] == Price(3)


def test_reading_imports_nothing_and_calls_no_other_class():
    for path in ("this:Zen", "subprocess:Popen"):
        assert unpack({"$": "item", "class": path, "value": [["args", "true"]]}) == {"args": "true"}
    assert "this" not in sys.modules


def test_a_value_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(Unstorable, match="holds itself"):
        pack(loop, "meta")
