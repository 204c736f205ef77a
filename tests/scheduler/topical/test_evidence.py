import json
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.scheduler.topical import MAX_LINKS, MAX_PAGE_TERMS, gather


def test_forms_of_a_word_are_one_term_and_common_words_are_none():
    evidence = gather("Сети", "О сетях и the networks of a Network", [("k", "Ёлки и елка", "for trees")])
    assert evidence == {"terms": {"сет": 4, "network": 2}, "links": [["k", "елк", "tree"]]}


def test_a_huge_page_gives_bounded_evidence_with_its_frequent_terms():
    words = " ".join(f"w{number}" for number in range(1000))
    links = [("long", words, "x" * 9999), *((str(number), "", "") for number in range(2 * MAX_LINKS))]
    evidence = gather("", f"{words} comet comet {words * 100}", links)
    assert len(evidence["terms"]) == MAX_PAGE_TERMS
    assert len(evidence["links"]) == MAX_LINKS
    assert len(json.dumps(evidence["links"][0])) < 500
    assert "comet" in gather("", f"{words} comet comet", [])["terms"]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.text(), st.text(), st.lists(st.tuples(st.text(), st.text(), st.text()), max_size=3))
def test_evidence_survives_json(title, text, links):
    evidence = gather(title, text, links)
    assert json.loads(json.dumps(evidence)) == evidence


def test_gathering_does_not_import_numpy():
    code = "import sys, moluch_crawler.scheduler.topical; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
