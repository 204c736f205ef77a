"""Each file of `scrapy doctor` in cases/ is a test: today's rules must make of its pages what it holds."""

from pathlib import Path

from scrapy.settings import Settings

from moluch_crawler.tools.doctor.file import is_case_file, read_again, read_case
from moluch_crawler.tools.inspect import Choices, rules_for_case

CASES = sorted(filter(is_case_file, Path(__file__).with_name("cases").iterdir()))


def pytest_generate_tests(metafunc):
    metafunc.parametrize("path", CASES, ids=[path.name for path in CASES])


def test_a_doctors_file(path):
    case, settings = read_case(path), Settings()
    settings.setmodule("moluch_crawler.settings")
    pages = read_again(case, *rules_for_case(case, settings, Choices()))
    assert pages, "it holds no page that the site gave"
    differences = [line for page in pages for line in page.differences()]
    assert not differences, "\n".join(differences)
