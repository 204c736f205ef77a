import pytest

from moluch_crawler.errors import WrongUsage
from moluch_crawler.spiders.arguments import SelectorsFile

TEXT = '# Поправка\nsite = "https://www.Moluch.ru/archive/"\n  section = "span[title=Рубрика]"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "fix.toml").write_bytes(text.encode(encoding))
        return SelectorsFile.read(str(tmp_path / "fix.toml"))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_as_people_save_it(read, encoding, line_break):
    file = read(TEXT.replace("\n", line_break), encoding)
    assert (file.site, file.selectors.as_dict()) == ("moluch.ru", {"section": "span[title=Рубрика]"})


def test_text_pasted_from_a_web_page(read):
    file = read("```toml\nsection\xa0=\xa0\"p\xa0b[title='a\xa0b']\"\n```")
    assert file.selectors.as_dict() == {"section": "p b[title='a\xa0b']"}


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("section = span.rubric", "line 1.*straight quotes"),
        ("section = «span»", "straight quotes"),
        ('sektion = "u"', "Did you mean `section`"),
        ('section = "u["', r"fix\.toml: .*section"),
        pytest.param("a." * 20_000 + 'a = "u"', "over 2,000 dots", id="long dotted key"),
        ("site = 5", "is not a site"),
    ],
)
def test_a_fault_is_named(read, text, advice):
    with pytest.raises(WrongUsage, match=advice):
        read(text)


@pytest.mark.parametrize(
    ("text", "result", "said"),
    [
        (
            'udc = "i"',
            {"section": "u", "title": "h1", "udc": "i"},
            'still apply: section = "u"; title = "h1".',
        ),
        ('title = "h2"', {"section": "u", "title": "h2"}, 'removes these earlier selectors: title = "h1".'),
        ('title = ""', {"section": "u"}, 'removes these earlier selectors: title = "h1".'),
        ('titel = ""', {"section": "u", "title": "h1"}, "`titel`, and there is none to remove"),
        ("", {}, 'removes these earlier selectors: section = "u"; title = "h1".'),
    ],
)
def test_a_later_file_changes_only_what_it_names_and_says_so(read, capsys, text, result, said):
    earlier = read('section = "u"\ntitle = "h1"').selectors
    assert read(text).added_to(earlier).as_dict() == result
    assert said in capsys.readouterr().err


def test_it_holds_for_the_only_site_or_the_one_that_it_names(read):
    assert read("").site_among({"a.example"}) == "a.example"
    assert read(TEXT).site_among({"a.example", "moluch.ru"}) == "moluch.ru"
    with pytest.raises(WrongUsage, match=r"a\.example, b\.example, and .* does not say"):
        read("").site_among({"a.example", "b.example"})
    with pytest.raises(WrongUsage, match=r"names moluch\.ru, which is not among them"):
        read(TEXT).site_among({"a.example"})
