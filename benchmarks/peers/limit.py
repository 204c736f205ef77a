"""The limit: a bare asyncio client with selectolax. It keeps nothing but the addresses, to be checked by."""

import asyncio
import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from benchmarks.peers import ARCHIVE, ARTICLE, CONCURRENCY, SELECTORS


async def main(start_url, output):
    site = urlsplit(start_url)
    origin = f"http://{site.netloc}"
    queue, seen, articles = asyncio.Queue(), {site.path}, []

    async def work():
        reader, writer = await asyncio.open_connection(site.hostname, site.port)
        while True:
            path = await queue.get()
            writer.write(f"GET {path} HTTP/1.1\r\nHost: {site.netloc}\r\n\r\n".encode())
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            tree = LexborHTMLParser(
                await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            )
            if ARTICLE.search(path) and [node.text() for css in SELECTORS.values() for node in tree.css(css)]:
                articles.append(path)
            for node in tree.css('a[href*="/archive/"]'):
                link = node.attrs["href"].removeprefix(origin)
                if link not in seen and ARCHIVE.match(link):
                    seen.add(link)
                    queue.put_nowait(link)
            queue.task_done()

    queue.put_nowait(site.path)
    workers = [asyncio.create_task(work()) for _ in range(CONCURRENCY)]
    await asyncio.wait([*workers, asyncio.create_task(queue.join())], return_when=asyncio.FIRST_COMPLETED)
    Path(output).write_text("".join(f"{json.dumps({'url': origin + path})}\n" for path in articles), "utf-8")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
