"""`scrapy download`, against servers on loopback. Every record's address is theirs."""

import io
import os
import shutil
import signal
import socket
import sys
from itertools import pairwise

import pytest
from matplotlib.figure import Figure

from moluch_crawler.store.crawls import find_or_add_crawl
from moluch_crawler.store.database import Database
from moluch_crawler.utils.urls import PRIVATE_REASON
from tests.spiders.web.crawling import asked, paper
from tests.support.collections import article, store
from tests.support.commands import Process, read_jsonl, wait_until
from tests.support.shared import ROOT
from tests.support.sites import redirect, site_of_pages
from tests.testsite import Response, serve


def pdf_of(title):
    Figure().savefig(file := io.BytesIO(), format="pdf", metadata={"Title": title})
    return file.getvalue()


PDF, OTHER_PDF = pdf_of("one"), pdf_of("other")


def record(server, path, title=None, **fields):
    own = {"url": f"{server.url}/of{path}", "pdf_url": server.url + path, "source": "web", "year": 2020}
    return article(0, title or path[1:], authors=["Анна Дубова"], **own | fields)


def collect(work, records):
    work.data.mkdir(exist_ok=True)
    return store(work.data / "moluch.sqlite", records)


def download(work, *options, folder="papers", **run):
    return work.run("download", work.path / folder, "-sDOWNLOAD_DELAY=0", "-sRETRY_TIMES=0", *options, **run)


def files(work, folder="papers"):
    return {file.name: file.read_bytes() for file in (work.path / folder).glob("[!.]*")}


def reasons(result):
    return {line.split("\t")[1].split()[-1]: line.split("\t")[2] for line in result.out.splitlines()}


def test_only_whole_pdfs_are_saved_and_a_second_run_asks_for_the_rest_alone(work):
    pages = {
        "/robots.txt": "User-agent: *\nDisallow: /closed",
        "/a": PDF,
        "/b": redirect("/moved"),
        "/moved": OTHER_PDF,
        "/login": Response(200, "<html>Войдите</html>", {"Content-Type": "application/pdf"}),
        "/half": PDF[: len(PDF) // 2],
        "/error": Response(500, PDF),
        "/closed": PDF,
        "/detour": redirect("/closed"),
        "/huge": PDF + bytes(50_000),
        "/of/bare": paper("bare"),
        "/of/changed": redirect("/of/another"),
        "/of/another": paper("Another paper"),
    }
    with serve(site_of_pages(pages)) as server:
        faulty = ["/login", "/half", "/error", "/closed", "/detour", "/huge", "/gone"]
        records = [record(server, path, "Рост сосны") for path in ("/a", "/b")]
        records += [record(server, path) for path in faulty]
        collect(work, records + [record(server, path, pdf_url=None) for path in ("/bare", "/changed")])
        stored = work.contents()
        result = download(work, "-sDOWNLOAD_MAXSIZE=40000").exits(1)
        assert reasons(result) == {
            "login": "the response is a web page, not a PDF",
            "half": "the PDF is cut short",
            "error": "HTTP 500 Internal Server Error",
            "closed": "robots.txt disallows it",
            "detour": "robots.txt disallows it",
            "huge": "the body is over the size limit (DOWNLOAD_MAXSIZE)",
            "gone": "HTTP 404 Not Found",
            "bare": "its page has neither a PDF nor the text",
            "changed": "its page does not show this article",
        }
        assert "9 articles could not be downloaded" in result.last_line
        saved = files(work)
        assert saved["Дубова 2020 Рост сосны.pdf"] == PDF
        assert sorted(saved.values()) == sorted([PDF, OTHER_PDF])
        assert "/closed" not in server.paths

        server.requests.clear()
        pages["/login"] = PDF
        assert "2 PDFs and 0 texts saved" in download(work).exits(1).err
        assert {"/a", "/b"}.isdisjoint(server.paths)
        assert files(work) == saved | {"Дубова 2020 login.pdf": PDF, "Дубова 2020 huge.pdf": pages["/huge"]}
    assert work.contents() == stored
    assert not (work.data / "warc").exists()


def test_the_text_is_the_same_from_the_warc_files_the_page_and_the_collection(work, server):
    work.crawl(server).exits(0)
    server.requests.clear()
    assert "0 PDFs and 12 texts saved" in download(work, folder="warc").exits(0).err
    assert server.paths == []

    shutil.rmtree(work.data / "warc")
    download(work, folder="pages").exits(0)
    assert len(server.article_requests) == len(asked(server)) == 12

    work.crawl(server, full_text=1, MOLUCH_WARC=0).exits(0)
    server.requests.clear()
    download(work, folder="stored").exits(0)
    assert server.paths == []

    assert files(work, "warc") == files(work, "pages") == files(work, "stored")
    texts = [text.decode() for text in files(work, "stored").values()]
    for each in read_jsonl(work.data / "articles.jsonl"):
        [text] = [text for text in texts if f"{each['url']}\n" in text]
        assert all(
            part in text for part in (each["title"], each["text"], *each["authors"], *each["references"])
        )


def test_a_pdf_that_only_the_page_names_is_fetched_at_the_pace_of_robots_txt(work):
    page = paper("old").replace("</head>", '<meta name="citation_pdf_url" content="/old.pdf"></head>')
    pages = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.4", "/of/old": page, "/old.pdf": PDF}
    with serve(site_of_pages(pages)) as server:
        collect(work, [record(server, "/old", pdf_url=None)])
        download(work).exits(0)
    assert files(work) == {"Дубова 2020 old.pdf": PDF}
    assert server.paths == list(pages)
    assert min(later.time - earlier.time for earlier, later in pairwise(server.requests)) > 0.2


def test_a_viewer_is_followed_to_its_pdf_and_a_stale_link_is_looked_up_on_the_page(work):
    def naming(title):
        return paper(title).replace("</head>", '<meta name="citation_pdf_url" content="/new.pdf"></head>')

    pages = {
        "/frame": '<iframe src="/menu"></iframe><iframe src="/1"></iframe>',
        "/menu": "<p>Menu</p>",
        "/pdfjs": '<iframe src="/js/viewer.html?file=%2F1"></iframe>',
        "/button": '<a href="/rules.pdf">Rules</a><a class="download" href="/1">Save</a>',
        "/forward": '<meta http-equiv="Refresh" content="2;URL=/1">',
        "/1": PDF,
        "/home": f'<p>{"Welcome to us. " * 60}</p><embed src="/rules.pdf">',
        "/rules.pdf": OTHER_PDF,
        "/soft": "<h1>No such file</h1>",
        "/refused": Response(403),
        "/new.pdf": PDF,
    }
    pages |= {f"/of/{name}": naming(name) for name in ("stale", "soft", "refused")}
    saved = ["frame", "pdfjs", "button", "forward", "stale", "soft"]
    with serve(site_of_pages(pages)) as server:
        collect(work, [record(server, f"/{name}") for name in [*saved, "home", "refused"]])
        result = download(work).exits(1)
    assert files(work) == {f"Дубова 2020 {name}.pdf": PDF for name in saved}
    assert reasons(result) == {
        "home": "the response is a web page, not a PDF",
        "refused": "HTTP 403 Forbidden",
    }


def test_it_works_during_a_crawl(work, server):
    crawl = work.start_crawl(server, DOWNLOAD_DELAY=1.5)
    wait_until(lambda: len(server.article_requests) > 1)
    download(work, "--limit=1").exits(0)
    assert len(files(work)) == 1
    assert crawl.popen.poll() is None


@pytest.mark.skipif(os.name == "nt", reason="it sends a signal")
def test_ctrl_c_says_what_is_left_and_the_same_command_carries_on(work):
    pages = {f"/{number}": PDF for number in range(8)}
    with serve(site_of_pages(pages)) as server:
        collect(work, [record(server, path) for path in pages])
        process = work.start("download", work.path / "papers", "-sDOWNLOAD_DELAY=1", fresh=False)
        wait_until(lambda: files(work))
        process.popen.send_signal(signal.SIGINT)
        assert "left for later" in process.wait().exits(130).last_line
        download(work).exits(0)
    assert list(files(work).values()) == [PDF] * 8


def test_many_files_need_a_limit_or_all(work):
    collect(
        work, [article(number, f"Заметка {number}", text="Текст.", references=[]) for number in range(501)]
    )
    assert "501 files" in download(work).exits(2).err
    assert not (work.path / "papers").exists()
    assert "No article matches" in download(work, "--years=1999").exits(0).err
    download(work, "--limit=2").exits(0)
    assert "499 texts saved" in download(work, "--all").exits(0).err
    assert "Cannot write" in download(work, "--all", folder="data/moluch.sqlite").exits(1).err


PUBLIC = "127.0.0.2"
WITH_A_PUBLIC_LOOPBACK = f"""
from moluch_crawler.middlewares import connections as private
real = private.is_private
private.is_private = lambda host: host != {PUBLIC!r} and real(host)
from scrapy.cmdline import execute
execute()
"""


def test_a_public_sites_record_leads_to_no_private_address(work):
    """127.0.0.2 plays the public internet."""
    try:
        socket.create_server((PUBLIC, 0)).close()
    except OSError:
        pytest.skip("this system has no second loopback address")
    with serve(site_of_pages({"/direct": PDF, "/hidden": PDF, "/entry": PDF})) as private:
        pages = {"/open": PDF, "/detour": redirect(f"{private.url}/hidden")}
        with serve(site_of_pages(pages), PUBLIC) as public:
            records = [record(public, path) for path in pages]
            records += [record(public, "/direct", pdf_url=f"{private.url}/direct"), record(private, "/entry")]
            with Database(collect(work, records), create=True) as database:
                find_or_add_crawl(database, "web", ["start"], [public.url], {"name": "web"})
            typed = ["download", work.path / "papers", f"-sMOLUCH_DATA_DIR={work.data}", "-sDOWNLOAD_DELAY=0"]
            result = Process(
                [sys.executable, "-c", WITH_A_PUBLIC_LOOPBACK, *typed], work.path, cwd=ROOT
            ).wait()
    assert reasons(result.exits(1)) == dict.fromkeys(("detour", "direct", "entry"), PRIVATE_REASON)
    assert list(files(work)) == ["Дубова 2020 open.pdf"]
    assert private.paths == []


def test_a_pdf_that_many_articles_name_is_none_of_theirs(work):
    with serve(site_of_pages({"/issue": PDF, "/both": OTHER_PDF})) as server:
        own = {"/issue": ["Ель", "Дуб", "Бук"], "/both": ["Сосна", "Pine"]}
        text = {"text": "Лес растёт.", "references": []}
        collect(
            work,
            [
                record(server, f"/{at}{path}", title, pdf_url=server.url + path, **text)
                for path, titles in own.items()
                for at, title in enumerate(titles)
            ],
        )
        download(work).exits(0)
    saved = {name.split()[-1] for name in files(work)}
    assert (saved, "/issue" in server.paths) == (
        {"Ель.txt", "Дуб.txt", "Бук.txt", "Сосна.pdf", "Pine.pdf"},
        False,
    )
