import gzip
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, whole_body
from moluch_crawler.store.warc.reader import RunInfo
from moluch_crawler.store.warc.writer import Exchange, WarcWriter, repair_files

PAGE = b"<html><body>" + bytes(range(256)) * 4 + b"</body></html>"
STREAMS = [
    ("gzip", gzip.compress(PAGE)),
    ("deflate", zlib.compress(PAGE)),
    ("deflate", zlib.compress(PAGE, wbits=-15)),
]


def encoded_as(encoding):
    return lambda name: encoding if name == "Content-Encoding" else ""


@pytest.mark.parametrize(("encoding", "stream"), STREAMS, ids=["gzip", "deflate", "raw-deflate"])
def test_a_stream_is_whole_only_with_its_last_byte(encoding, stream):
    assert whole_body(stream, encoded_as(encoding), len(PAGE)) == PAGE
    with pytest.raises(TooLarge):
        whole_body(stream, encoded_as(encoding), len(PAGE) - 1)
    for length in range(1, len(stream)):
        with pytest.raises(BrokenBody):
            whole_body(stream[:length], encoded_as(encoding), 0)


def test_a_page_with_no_length_must_reach_its_end():
    assert whole_body(PAGE, encoded_as(""), 0) == PAGE
    with pytest.raises(BrokenBody):
        whole_body(PAGE[:-20], encoded_as(""), 0)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(kept=st.floats(0, 1), body=st.sampled_from([PAGE, gzip.compress(b"WARC/ lookalike")]))
def test_a_warc_file_torn_anywhere_is_cut_back_to_its_whole_records(tmp_path_factory, kept, body):
    folder = tmp_path_factory.mktemp("warc")
    ends = []
    with WarcWriter(folder, RunInfo(spider="moluch", full_text=False)) as writer:
        for _ in range(3):
            writer.write(Exchange("http://a/", "2020-01-01T00:00:00Z", 200, [], body))
            [path] = folder.iterdir()
            ends.append(path.stat().st_size)
    data = path.read_bytes()
    length = int(kept * len(data))
    path.write_bytes(data[:length])
    repair_files(folder)
    whole = gzip.decompress(path.read_bytes()) if path.exists() else b""
    assert whole.count(b"WARC-Type: response") == sum(end <= length for end in ends)
