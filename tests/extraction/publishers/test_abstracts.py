import pytest

from tests.extraction.publishers.pages import ABSTRACT, CITED, HEADING, PARAGRAPH, RUSSIAN, meta, read

TEASER = ABSTRACT[:90] + "..."
SHOWN = f"<h2>Abstract</h2><p>{ABSTRACT}</p>"


@pytest.mark.parametrize(
    ("head", "body"),
    [
        (meta("citation_abstract", f"<h3>Abstract</h3><p>{ABSTRACT}</p>"), ""),
        (meta("citation_abstract", f"&lt;p&gt;{ABSTRACT}&lt;/p&gt;"), ""),
        (meta("dc.Description", f"Abstract{ABSTRACT}"), ""),
        (meta("DC.description", "Includes bibliographical references and an index of cups.", ABSTRACT), ""),
        (meta("citation_abstract", TEASER), SHOWN),
        (meta("dc.description", ABSTRACT) + meta("dc.language", "en"), f"<h2>Аннотация</h2><p>{RUSSIAN}</p>"),
        (meta("citation_abstract", ABSTRACT[:-12]), SHOWN),
        (meta("dc.description", TEASER), f"<div><p>{ABSTRACT}</p></div>"),
        (meta("dc.description", "A new study of teacups shows that the Moon is at work in them."), SHOWN),
        (meta("description", TEASER), f"<h2>About</h2><p>{ABSTRACT}</p>"),
        ("", f"{SHOWN}<h2>Introduction</h2><p>{PARAGRAPH}</p>"),
        ("", f"{SHOWN}<p>© 2020 The Tea Society. All rights are reserved.</p>"),
        ("", f"{SHOWN}<p>Keywords: tea, tides, the Moon, milk and sugar.</p>"),
        ("", f"<div>{SHOWN}</div><p>{PARAGRAPH}</p>"),
        ("", f"<p><b>Abstract</b>{ABSTRACT}</p><p>{PARAGRAPH}</p>"),
        ("", f"<p>Abstract—{ABSTRACT}</p>"),
        ("", f'<a href="#a">Abstract</a><p>{PARAGRAPH}</p>{SHOWN}'),
        ("", f"<h2>Abstract</h2><figure><p>Download: a large image</p></figure><p>{ABSTRACT}</p>"),
        (
            "",
            f'<div class="abstract highlights">{PARAGRAPH}</div><div class="abstract">{ABSTRACT}</div>',
        ),
        ("", f"<h2>Summary</h2><p>{ABSTRACT}</p><h2>Аннотация</h2><p>{RUSSIAN}</p>"),
        ("", f"<div><p>{ABSTRACT}</p></div><h2>Downloads</h2>"),
    ],
)
def test_the_whole_abstract_and_no_more(head, body):
    assert read(CITED + head, HEADING + body)["abstract"] == ABSTRACT


def test_classes_of_page_wrappers_hide_nothing():
    assert read(CITED, f'<div class="page comments-open">{HEADING}{SHOWN}</div>')["abstract"] == ABSTRACT


def test_structured_abstract():
    body = (
        "<h2>Abstract</h2><h3>Background</h3><p>Tea is drunk in many countries.</p><h3>What we saw</h3>"
        f"<p>Its tides are very small.</p><h2>Background</h2><p>{PARAGRAPH}</p>"
    )
    expected = "Background Tea is drunk in many countries. What we saw Its tides are very small."
    assert read(CITED, body)["abstract"] == expected


@pytest.mark.parametrize(
    ("head", "body"),
    [
        (meta("description", "The Tea Society has published the best research on cups since 1901."), ""),
        (meta("dc.description", "(2019). Tides in a teacup. Tea Letters: Vol. 4, No. 2, pp. 1-9."), ""),
        ("", "<h2>Abstract</h2><p>No abstract is available for this article, sorry.</p>"),
        ("", f"<p>{ABSTRACT}</p><p>{PARAGRAPH}</p>"),
        ("", f'<div class="related">{SHOWN}</div>'),
    ],
)
def test_no_abstract(head, body):
    assert read(CITED + head, HEADING + body)["abstract"] is None


def test_words_that_look_like_markup_or_a_label_stay():
    text = "Abstract algebra shows that a <b and c> d for every List<T> of cups, R&D aside."
    assert read(CITED + meta("citation_abstract", text))["abstract"] == text


def test_translations_are_kept_apart():
    record = read(
        CITED
        + meta("DC.Language", "rus")
        + meta("DC.Description", ABSTRACT, lang="en")
        + meta("DC.Description", RUSSIAN, lang="ru")
        + meta("citation_keywords", "tea", "tides", lang="en")
        + meta("citation_keywords", "чай", "приливы", lang="ru")
    )
    assert (record["abstract"], record["abstract_en"], record["language"]) == (RUSSIAN, ABSTRACT, "ru")
    assert (record["keywords"], record["keywords_en"]) == (["чай", "приливы"], ["tea", "tides"])
