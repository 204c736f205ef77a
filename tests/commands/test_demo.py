def test_the_demo_harvests_into_its_own_folder_and_starts_afresh(work):
    for _ in range(2):
        result = work.run("demo", "-a", "years=2020", env={"MOLUCH_DATABASE": "postgresql://unused"}).exits(0)
        assert len((work.data / "demo" / "articles.jsonl").read_bytes().splitlines()) == 75
    assert "moluch.ru" not in result.err
    assert str(work.data / "demo" / "report.html") in result.err
    assert [path.name for path in work.data.iterdir()] == ["demo"]


def test_the_demo_never_clears_a_real_collection(work):
    real = work.data / "demo" / "moluch.sqlite"
    real.parent.mkdir(parents=True)
    real.write_bytes(b"precious")
    assert "did not make" in work.run("demo").exits(2).last_line
    assert real.read_bytes() == b"precious"
