"""`python -m tests.nextjs.record`: builds the Next.js journal, and records its answers anew.

Run it after a change to that site or to the test site's articles. The site's streaming is real, and its layout is a
guess. The tests replay the recorded answers with no Node. Once the site is built, they also crawl the running server.
"""

import shutil
import tempfile

from tests.nextjs.cassettes import CASSETTES, FOLDER, answers
from tests.nextjs.server import build, next_server

if __name__ == "__main__":
    build()
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in CASSETTES.items():
            with next_server(contents) as url:
                recorded = answers(name, url, folder=folder, record="all")
            print(f"Recorded {sum(map(len, recorded.values()))} answers as {name}.json")
        shutil.copytree(folder, FOLDER, dirs_exist_ok=True, copy_function=shutil.copyfile)
