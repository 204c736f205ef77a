import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.utils.text import MAX_MARKS, normalized


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("еe\u0308\u0323\u0301ﬁ=\u0338 ", max_size=MAX_MARKS), st.sampled_from(["NFC", "NFKC", "NFKD"]))
def test_it_is_the_standards_form(text, form):
    text = f"{text}{'-' * 100}{text}"
    assert normalized(text, form) == unicodedata.normalize(form, text)


def test_a_heap_of_marks_is_cut_and_the_words_stay():
    assert (
        normalized("1" + "\u0301\u0323" * 5_000 + " е\u0308ж") == "1" + "\u0323" * 15 + "\u0301" * 15 + " ёж"
    )
