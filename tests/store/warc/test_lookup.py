"""The responses of one second, found with no index."""

import random

from moluch_crawler.store.warc.reader import RunInfo, responses_at
from moluch_crawler.store.warc.writer import Exchange, WarcWriter


def test_each_second_gives_its_own_responses_and_no_others(tmp_path):
    chance = random.Random(1)
    seconds = {f"2024-03-05T10:20:{second:02}Z": chance.randrange(5) for second in range(60)}
    with WarcWriter(tmp_path, RunInfo("web", False, None, None, {})) as writer:
        for moment, count in seconds.items():
            for number in range(count):
                body = chance.randbytes(chance.choice([10, 9_000, 90_000]))
                writer.write(Exchange(f"http://127.0.0.1/{number}", moment, 200, [], body, False, False))
    [path] = tmp_path.iterdir()
    for moment, count in seconds.items():
        found = [(each.fetched_at, each.url) for each in responses_at(path, moment, 2**20)]
        assert found == [(moment, f"http://127.0.0.1/{number}") for number in range(count)]


def test_responses_are_found_after_the_clock_steps_back(tmp_path):
    moments = [f"2024-03-05T{hour}:00:00Z" for hour in (12, 13, 10, 11)]
    with WarcWriter(tmp_path, RunInfo("web")) as writer:
        for moment in moments:
            writer.write(Exchange("http://127.0.0.1/", moment, 200, [], b"page"))
    for moment in moments:
        found = [each for path in tmp_path.iterdir() for each in responses_at(path, moment, 2**20)]
        assert [each.fetched_at for each in found] == [moment]
