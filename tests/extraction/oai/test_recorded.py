"""The answers of real repositories, with oaipmh-scythe as the judge of what they hold."""

import pytest

from moluch_crawler.extraction.oai.answers import read_answer
from moluch_crawler.extraction.tags import plain
from moluch_crawler.tools.reparse.archives import schema_error
from moluch_crawler.utils.text import letters
from tests.support.oai import judged, recorded, recorded_names, recordings
from tests.support.shared import needs_shared
from tests.testsite import serve

pytestmark = needs_shared


@pytest.fixture(scope="module")
def entries():
    return {
        name: {
            each.identifier: each for page in recorded(name) for each in read_answer(page, "text/xml").entries
        }
        for name in recorded_names()
    }


def test_each_entry_is_read_and_fits_the_schema(entries):
    with serve(recordings) as server:
        for name, ours in entries.items():
            held = judged(f"{server.url}/{name}/oai")
            assert {key: each.is_deleted for key, each in ours.items()} == {
                key: not held[key] for key in held
            }
            for key in filter(held.get, held):
                record = ours[key].extraction.record
                assert schema_error(record) is None
                assert any(letters(record["title"]) in letters(plain(each)) for each in held[key]["title"])
    assert len(entries) == 14


# Model-labelled.
@pytest.mark.parametrize(
    ("name", "identifier", "expected"),
    [
        ("asu", "item:28157", {"year": 2008, "published": None, "type": None, "doi": None}),
        (
            "cambridge",
            "oai:dspace-production:1810/248702",
            {"volume": "5", "pages": "55262-55268", "published": "2015-06-15", "type": "article"},
        ),
        (
            "cyberleninka",
            "oai:cyberleninka.ru:article/15720874",
            {"number": "26", "issue": "355", "pages": "60-63", "issn": "1994-2796", "language": "ru"},
        ),
        ("hacettepe", "oai:localhost:2062/74", {"year": 1980, "published": None, "type": "thesis"}),
        (
            "lshtm",
            "oai:researchonline.lshtm.ac.uk:61200",
            {"journal": "BMJ", "volume": "343", "pages": "d7897", "doi": "10.1136/bmj.d7897"},
        ),
        ("pcurio", "oai:MAXWELL.puc-rio.br:24183", {"language": "pt", "year": 2015, "supervisors": []}),
        (
            "umontreal",
            "oai:papyrus.bib.umontreal.ca:1866/13337",
            {"url": "http://hdl.handle.net/1866/13337", "volume": "80", "number": "1", "pages": "1-11"},
        ),
        ("zenodo", "oai:zenodo.org:14165", {"year": 1912, "abstract": None, "keywords": []}),
    ],
)
def test_fields(entries, name, identifier, expected):
    record = entries[name][identifier].extraction.record
    assert {field: record[field] for field in expected} == expected
