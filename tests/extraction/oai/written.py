"""Answers written out, so that a test can spoil them."""

from xml.sax.saxutils import escape

from moluch_crawler.extraction.oai.answers import read_answer

TOKEN = '<resumptionToken completeListSize="250" cursor="100">next%26page</resumptionToken>'


def answer(inner, verb="ListRecords"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
        f'<responseDate>2024-03-01T12:00:00Z</responseDate><request verb="{verb}" resumptionToken="old">x</request>'
        + (inner if inner.startswith("<error") else f"<{verb}>{inner}</{verb}>")
        + "</OAI-PMH>\n"
    )


def header(identifier, status=""):
    return f"<header{status}><identifier>{identifier}</identifier><datestamp>2024-01-02</datestamp></header>"


def entry(identifier, elements):
    return (
        f'<record>{header(identifier)}<metadata><oai_dc:dc xmlns:dc="http://purl.org/dc/elements/1.1/" '
        f'xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/">{elements}</oai_dc:dc></metadata></record>\n'
    )


def titled(number, title=None, more=""):
    return entry(f"oai:x:{number}", f"<dc:title>{title or f'Статья {number}'}</dc:title>{more}")


def extraction(*values, identifier="oai:repo.example:7", endpoint="https://repo.example/oai"):
    """A value is `(element, text)` or `(element, text, language)`."""
    elements = "".join(
        f"<dc:{name}{''.join(f' xml:lang={each!r}' for each in language)}>{escape(text)}</dc:{name}>"
        for name, text, *language in values
    )
    [only] = read_answer(answer(entry(identifier, elements)).encode(), "text/xml", endpoint).entries
    assert only.extraction, only.fault
    return only.extraction
