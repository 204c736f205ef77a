"""`scrapy crawl journal` against what we did not write, with oaipmh-scythe as the judge."""

from datetime import timedelta

from moluch_crawler.extraction.tags import plain
from moluch_crawler.utils.text import letters
from tests.spiders.any_journal.crawling import Harvest
from tests.support.collections import command
from tests.support.oai import Repository, judged, ojs_article, recorded_names, recordings
from tests.support.shared import needs_shared
from tests.testsite import serve

SHARED_PAGE = ("identifier", "https://les.example/contents"), ("identifier", "10.5555/les.issue")


def russian_titles(server):
    return sorted(each["title"][-1] for each in judged(f"{server.url}/oai").values() if each)


@needs_shared
def test_every_recorded_entry_is_stored_once(tmp_path):
    with serve(recordings) as server:
        paths = [f"/{name}/oai" for name in recorded_names()]
        held = [each for path in paths for each in judged(server.url + path).values() if each]
        first, second = (Harvest(tmp_path, server, *paths) for _ in range(2))
    assert (len(first.records), first.problems) == (len(held), [])
    assert (second.new, second.corrected, second.records) == (0, 0, first.records)
    unmarked = {letters(plain(title).removeprefix("[pt]")) for each in held for title in each["title"]}
    assert {letters(each["title"]) for each in first.records} <= unmarked


def test_a_live_repository_is_harvested_updated_and_exported(tmp_path, capsys):
    repository = Repository(page_size=7)
    names = [repository.add(*ojs_article(number)) for number in range(20)]
    bare = repository.add(("title", "Заметка без адреса"))
    shared = [
        repository.add(("title", "От редактора"), ("date", year), *SHARED_PAGE) for year in ("2020", "2021")
    ]
    with serve(repository) as server:
        first = Harvest(tmp_path, server, "/oai")
        assert (sorted(each["title"] for each in first.records), first.problems) == (
            russian_titles(server),
            [],
        )
        repository.wait(days=7)
        repository.add(*ojs_article(20), age=timedelta())
        repository.change(names[3], *ojs_article(3, title="Исправленное название"))
        repository.change(bare, ("title", "Заметка о лиственнице"))
        repository.change(shared[1], ("title", "Слово редактора"), *SHARED_PAGE)
        expected = russian_titles(server)
        repository.delete(names[5])
        second = Harvest(tmp_path, server, "/oai")
    assert (sorted(each["title"] for each in second.records), second.problems) == (expected, [])
    assert (second.new, second.corrected) == (1, 3)
    assert bare in [each["url"] for each in second.records]

    def run(verb, *arguments):
        result = command(capsys, verb, *map(str, arguments), MOLUCH_DATA_DIR=str(tmp_path / "data"))
        assert result.code == 0, result.err
        return result.out

    for name in ("csv", "json", "xml", "ris", "bib", "csl", "gost"):
        run("export", path := tmp_path / name, "--format", name)
        text = path.read_text(encoding="utf-8")
        assert "лиственнице" in text
        assert (bare in text) == (name in ("csv", "json", "xml"))
    run("export", tmp_path / "all.xlsx")
    assert bare in run("search", "лиственница")
    assert "24" in run("status")
    run("report")
    assert 'href="oai:' not in (tmp_path / "data" / "report.html").read_text(encoding="utf-8")


def test_two_hosts_with_the_same_identifiers_and_no_addresses(tmp_path):
    second = Repository(path="/b/oai")
    first = Repository(path="/a/oai", rest=second)
    first.add(("title", "Сосна"))
    second.add(("title", "Ель"))
    with serve(first) as server:
        harvest = Harvest(tmp_path, server, "/a/oai", "/b/oai")
    assert (sorted(each["title"] for each in harvest.records), harvest.problems) == (["Ель", "Сосна"], [])
