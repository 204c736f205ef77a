"""Each file of `scrapy doctor` in cases/ is a test: the current rules must make of its pages what it holds."""

from pathlib import Path

from scrapy.settings import Settings

from moluch_crawler.tools.doctor.file import extract_again, is_doctor_file, read_doctor_file
from moluch_crawler.tools.inspect import InspectOptions, rules_for_doctor_file

CASES = sorted(filter(is_doctor_file, Path(__file__).with_name("cases").iterdir()))


def pytest_generate_tests(metafunc):
    metafunc.parametrize("path", CASES, ids=[path.name for path in CASES])


def test_a_doctors_file(path):
    case, settings = read_doctor_file(path), Settings()
    settings.setmodule("moluch_crawler.settings")
    pages = extract_again(case, *rules_for_doctor_file(case, settings, InspectOptions()))
    assert pages, "it holds no page that the site gave"
    differences = [line for page in pages for line in page.differences()]
    assert not differences, "\n".join(differences)
