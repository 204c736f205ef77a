"""The Next.js journal's answers, kept by betamax as they came, and served again."""

import gzip
import warnings
from collections import defaultdict
from pathlib import Path

import requests
from betamax import Betamax

from moluch_crawler.settings import USER_AGENT
from tests.nextjs.contents import Contents
from tests.testsite import Response

FOLDER = Path(__file__).with_name("recorded")
CASSETTES = {
    "whole": Contents(1, streams=False),
    "streamed": Contents(3, streams=True, troubles=True),
}
_OF_ONE_CONNECTION = {"connection", "content-length", "keep-alive", "transfer-encoding"}


def answers(name, base_url="http://127.0.0.1", *, folder=FOLDER, record="none"):
    """Each path's answers, in order. No request is made unless `record` allows it."""
    session, found = requests.Session(), defaultdict(list)
    session.trust_env = False
    # Next.js sends metadata late only to an agent that is not on its list of robots.
    session.headers.update({"User-Agent": USER_AGENT, "Accept-Encoding": "gzip, deflate"})
    recorder = Betamax(session, cassette_library_dir=str(folder))
    options = {"match_requests_on": ["method", "path", "query"], "preserve_exact_body_bytes": True}
    with warnings.catch_warnings(), recorder.use_cassette(name, record=record, **options):
        warnings.filterwarnings("ignore", category=DeprecationWarning, module="betamax")
        for path in CASSETTES[name].paths():
            answer = session.get(base_url + path, allow_redirects=False, stream=True)
            headers = {
                key: value for key, value in answer.headers.items() if key.lower() not in _OF_ONE_CONNECTION
            }
            body = answer.content if answer.is_redirect else answer.raw.read(decode_content=False)
            found[path.partition("?")[0]].append(Response(answer.status_code, body, headers))
    return dict(found)


def html_of(answer):
    return (gzip.decompress(answer.body) if "Content-Encoding" in answer.headers else answer.body).decode()


def replay(name):
    """A site for the test site's server. It repeats a path's last answer, and has no other pages."""
    left = answers(name)

    def site(request):
        queue = left.get(request.path, [Response(404, "not recorded")])
        return queue.pop(0) if len(queue) > 1 else queue[0]

    return site
