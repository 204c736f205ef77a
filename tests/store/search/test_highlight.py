from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.store.search.highlight import highlight
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.tokens import Mark


def hits(passage):
    return [passage.text[start:end] for start, end in passage.hits]


def test_hits_are_the_words_as_printed():
    passage = highlight(Query("березовая система"), "Берёзовые ро́щи: сеть систе́м.", Mark.TITLE)
    assert hits(passage) == ["Берёзовые", "систе́м"]


def test_a_phrase_is_one_hit_and_its_words_alone_are_none():
    passage = highlight(Query('"тихая река" "река течёт"'), "Река. Тихая река течёт, тихая.", Mark.ABSTRACT)
    assert hits(passage) == ["Тихая река течёт"]


def test_the_cut_shows_the_place_with_most_of_the_words():
    text = "Река одна. " + "Далее о другом. " * 30 + "Здесь река и мост. " + "Конец близок. " * 30
    passage = highlight(Query("река мост"), text, Mark.ABSTRACT).cut(120)
    assert hits(passage) == ["река", "мост"]
    assert passage.text.startswith("… ") and passage.text.endswith(" …")
    assert f" {passage.text[2:-2]} " in text


@settings(derandomize=True, max_examples=50, database=None, deadline=None)
@given(st.lists(st.sampled_from(["мост", "поле", "и", "о" * 90]), max_size=60))
def test_a_cut_is_short_and_keeps_a_hit(parts):
    passage = highlight(Query("мост"), " ".join(parts), Mark.ABSTRACT).cut(100)
    assert len(passage.text) <= 104
    assert ("мост" in hits(passage)) == ("мост" in parts)
