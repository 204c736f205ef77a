import pytest

from benchmarks.pages import is_right, labels_of, read_page
from moluch_crawler.extraction.publishers import extract
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.record import ALL_FIELDS
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
PAGES = SHARED / "pages"
KINDS = ("publishers", "harder/russian", "harder/international", "invented")
ARTICLES = [folder for kind in KINDS for folder in sorted(PAGES.glob(f"{kind}/*"))]


@pytest.mark.parametrize("folder", ARTICLES, ids=lambda folder: folder.name)
def test_labelled_fields_are_right_and_explained(folder):
    document = read_page(folder)
    before = document.tree.html
    extraction = extract(document, full_text=True)
    record = extraction.record
    assert [name for name, label in labels_of(folder).items() if not is_right(name, label, record)] == []
    assert tuple(record) == ALL_FIELDS
    filled = {name for name, value in record.items() if (any(value) if isinstance(value, list) else value)}
    assert set(extraction.rules) == filled - {"url", "source"}
    assert document.tree.html == before


@pytest.mark.parametrize("folder", sorted(PAGES.glob("**/not-articles/*")), ids=lambda folder: folder.name)
def test_other_pages_give_no_record(folder):
    with pytest.raises(NotAnArticle):
        extract(read_page(folder))


def test_only_pages_with_a_body_have_text():
    records = {
        page.name: extract(read_page(page), full_text=True).record for page in PAGES.glob("publishers/*")
    }
    assert {name for name, record in records.items() if record["text"]} == {
        "elife_article",
        "plos_one_article",
    }


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("hal_theses_tel_02083632v1", "doi"),
        ("acl_n04_1001", "abstract"),
        ("springerlink_bf02727953", "keywords"),
    ],
)
def test_lookalikes_are_left_out(name, field):
    assert not extract(read_page(PAGES / "publishers" / name)).record[field]
