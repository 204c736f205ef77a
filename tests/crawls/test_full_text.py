from moluch_crawler.spiders.moluch import MoluchSpider
from tests.spiders.web.crawling import crawl
from tests.testsite import Journal, serve


def test_a_crawl_that_turns_it_on_takes_it_from_the_warc_files(tmp_path, capsys):
    with serve(Journal(issues=1, articles_per_issue=3)) as server:
        crawl(tmp_path, server.start_url, MoluchSpider, MOLUCH_WARC=1)
        server.requests.clear()
        crawled = crawl(tmp_path, server.start_url, MoluchSpider, full_text=1)
    assert "Filled in the full text of 3 stored articles" in capsys.readouterr().err
    assert [bool(record["text"]) for record in crawled.records] == [True] * 3
    assert not server.article_requests
