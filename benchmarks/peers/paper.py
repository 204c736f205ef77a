"""The paper's method: a sequential breadth-first search with Requests and BeautifulSoup."""

import json
import sys
from collections import deque
from pathlib import Path
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup

from benchmarks.peers import ARCHIVE, ARTICLE, SELECTORS


def main(start_url, output):
    queue, seen, session = deque([start_url]), {start_url}, requests.Session()
    with Path(output).open("w", encoding="utf-8") as file:
        while queue:
            url = queue.popleft()
            page = BeautifulSoup(session.get(url).text, "lxml")
            if ARTICLE.search(url):
                record = {
                    name: [node.get_text() for node in page.select(css)] for name, css in SELECTORS.items()
                }
                print(json.dumps({"url": url} | record, ensure_ascii=False), file=file)
            for anchor in page.find_all("a", href=ARCHIVE):
                link = urljoin(url, anchor["href"])
                if link.startswith(start_url) and link not in seen:
                    seen.add(link)
                    queue.append(link)


if __name__ == "__main__":
    main(*sys.argv[1:])
