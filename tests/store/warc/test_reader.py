import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.store.warc.reader import RunInfo, Span, SpanReader, warcinfo_of
from moluch_crawler.store.warc.writer import Exchange, WarcWriter

BODIES = [random.Random(n).randbytes(size) for n, size in enumerate((0, 300, 40_000, 5, 2_000, 900))]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A file, and where each of its responses begins and ends."""
    folder = tmp_path_factory.mktemp("warc")
    ends = []
    with WarcWriter(folder, RunInfo(spider="web", full_text=True)) as writer:
        for n, body in enumerate(BODIES):
            headers = [(b"X-Twice", b"a"), (b"x-twice", b"b")]
            writer.write(Exchange(f"http://127.0.0.1/{n}", "2020-01-02T03:04:05Z", 200, headers, body))
            (path,) = folder.iterdir()
            ends.append(path.stat().st_size)
    second_member = path.read_bytes().index(b"\x1f\x8b\x08", 1)
    return path, list(zip([second_member, *ends], ends, strict=False))


def read(path, data=None, limit=10**6):
    if data is not None:
        path = Path(f"{path}.copy")
        path.write_bytes(data)
    reader = SpanReader(Span(path, 0, path.stat().st_size), is_aligned=True, max_record_bytes=limit)
    return list(reader), [(place.start, place.end) for place in reader.damage]


def test_responses_come_back_as_written(written):
    responses, damage = read(written[0])
    assert [response.body for response in responses] == BODIES
    assert not damage
    first = responses[0]
    assert (first.url, first.fetched_at, first.status) == ("http://127.0.0.1/0", "2020-01-02T03:04:05Z", 200)
    assert (first.header("X-Twice"), first.header("Absent")) == ("a,b", "")
    assert warcinfo_of(written[0]).items() >= {"spider": "web", "full-text": "1"}.items()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(size=st.integers(200, 50_000))
def test_spans_of_any_size_give_each_response_once(written, size):
    path, total = written[0], written[0].stat().st_size
    spans = [Span(path, start, min(start + size, total)) for start in range(0, total, size)]
    readers = [SpanReader(span, is_aligned=False, max_record_bytes=10**6) for span in spans]
    assert [response.body for reader in readers for response in reader] == BODIES


@settings(derandomize=True, deadline=None, max_examples=60)
@given(which=st.integers(0, len(BODIES) - 1), share=st.floats(0, 0.999))
def test_a_torn_end_is_no_damage(written, which, share):
    start, end = written[1][which]
    responses, damage = read(written[0], written[0].read_bytes()[: start + int(share * (end - start))])
    assert [response.body for response in responses] == BODIES[:which]
    assert not damage


@settings(derandomize=True, deadline=None, max_examples=100)
@given(which=st.integers(0, len(BODIES) - 2), share=st.floats(0, 1), is_cut=st.booleans())
def test_a_damaged_record_is_reported_and_the_rest_read(written, which, share, is_cut):
    data = bytearray(written[0].read_bytes())
    start, end = written[1][which]
    # Past the gzip header's time and system, which no checksum covers.
    at = start + 10 + int(share * (end - start - 11))
    if is_cut:
        del data[at:end]
    else:
        data[at] ^= 0xFF
    responses, damage = read(written[0], data)
    assert [response.body for response in responses] == BODIES[:which] + BODIES[which + 1 :]
    assert damage == [(start, at if is_cut else end)]


def test_a_file_of_another_kind_is_damage(written):
    assert read(written[0], b"<html>no archive</html>") == ([], [(0, 23)])


def test_a_record_over_the_limit_is_not_held_whole(written):
    responses, damage = read(written[0], limit=10_000)
    assert [response.is_truncated for response in responses] == [len(body) > 10_000 for body in BODIES]
    assert max(len(response.body) for response in responses) < 10_000
    assert not damage
