import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.extraction.text import clean


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("\ufeff в\xa0поле\r\n\tветер ", "в поле ветер"),
        ("а \u200b б", "а б"),
        ("пере\xadнос и какой\u2011то", "перенос и какой-то"),
        ("е\u0308ж", "ёж"),
        ("می\u200cخواهم \u200cда\u200d", "می\u200cخواهم да"),
        ("क्\u200dष", "क्\u200dष"),
    ],
)
def test_clean(raw, cleaned):
    assert clean(raw) == cleaned


@settings(derandomize=True, max_examples=200)
@given(st.text("аe\u0308 \n\xa0\u200b\u200c\u200d\ufeff\xad\x00."))
def test_clean_text_stays_as_it_is(raw):
    text = clean(raw)
    assert clean(text) == text == unicodedata.normalize("NFC", " ".join(text.split()))
