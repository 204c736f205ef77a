"""Measures how the memory of `crawl journal` grows on a site with no metadata tags: python -m benchmarks.untagged"""

import argparse
import json
import random
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.processes import UNTHROTTLED, measure, print_table, scrapy

ISSUE_SIZE, ISSUES_A_YEAR = 25, 12
SURNAMES = ["Иванов", "Петров", "Смирнов", "Кузнецов", "Соколов", "Лебедев", "Козлов", "Новиков", "Морозов"]
SYLLABLES = [first + second for first in "бвгдзклмнпрст" for second in "аеиоу"]


def words(chance, count):
    """Invents the words, so that the vocabulary grows with the site as a real one does."""
    made = ("".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) + "ния" for _ in range(count))
    return " ".join(made).capitalize()


def write_page(path, heading, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'<!doctype html><html><head><meta charset="utf-8"><title>{heading} | Научный вестник</title></head><body>'
        f'<div class="menu"><a href="/">Архив номеров</a></div><div class="main"><h1>{heading}</h1>{content}</div>'
        '<div class="foot">Научный журнал. ISSN 1234-5679</div></body></html>',
        encoding="utf-8",
    )


def write_site(folder, articles):
    """Writes an archive, its issues and their articles, and returns the title, authors and year of each article."""
    chance, links, truth = random.Random(1), [], set()
    for issue in range(articles // ISSUE_SIZE):
        year, entries = 1980 + issue // ISSUES_A_YEAR, []
        for place in range(ISSUE_SIZE):
            title, path = words(chance, 6), f"articles/{issue * ISSUE_SIZE + place}.html"
            authors = tuple(f"{name} {chance.choice('АБВГД')}. И." for name in chance.sample(SURNAMES, 2))
            byline = f'<p class="by">{", ".join(authors)}</p>'
            text = "".join(f"<p>{words(chance, 60)}.</p>" for _ in range(5))
            write_page(folder / path, title, f"{byline}<p>Аннотация. {words(chance, 40)}.</p>{text}")
            pages = f"С. {5 * place + 1}–{5 * place + 5}"
            entries.append(f'<div class="paper"><a href="/{path}">{title}</a>{byline}<p>{pages}</p></div>')
            truth.add((title, authors, year))
        name = f"№ {issue % ISSUES_A_YEAR + 1}, {year}"
        write_page(folder / f"issues/{issue}.html", name, "".join(entries))
        links.append(f'<li><a href="/issues/{issue}.html">{name}</a></li>')
    write_page(folder / "index.html", "Архив номеров", f"<ul>{''.join(links)}</ul>")
    return truth


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def harvest(articles):
    with tempfile.TemporaryDirectory() as scratch:
        site, data = Path(scratch, "site"), Path(scratch, "data")
        truth = write_site(site, articles)
        with serving(site) as url:
            result = measure(scrapy("crawl", data, "journal", "-a", f"start_url={url}", *UNTHROTTLED))
        records = map(json.loads, (data / "articles.jsonl").read_bytes().splitlines())
        right = truth & {(each["title"], tuple(each["authors"]), each["year"]) for each in records}
    return [f"{len(truth):,}", f"{len(right):,}", f"{result.cpu_seconds:.0f}", f"{result.peak_megabytes:.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, nargs="+", default=[1_000, 10_000])
    rows = map(harvest, parser.parse_args().articles)
    print_table(["Articles", "Right", "CPU time, s", "Peak memory, MB"], rows)


if __name__ == "__main__":
    main()
