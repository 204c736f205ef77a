"""A live repository that the oai-repo package speaks for, and oaipmh-scythe's account of what one holds.

repository = Repository(page_size=10)
identifier = repository.add(*ojs_article(1))
with serve(repository) as server:
    held = judged(f"{server.url}/oai")
"""

import gzip
import html
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import oai_repo
from lxml import etree
from oaipmh_scythe import NoRecordsMatch, Scythe

from tests.support.shared import SHARED
from tests.testsite import Response

SECONDS, DAYS = "YYYY-MM-DDThh:mm:ssZ", "YYYY-MM-DD"
XML = {"Content-Type": "text/xml; charset=utf-8"}
_DC, _OAI_DC = "http://purl.org/dc/elements/1.1/", "http://www.openarchives.org/OAI/2.0/oai_dc/"


@dataclass
class Held:
    values: tuple
    datestamp: datetime
    sets: tuple
    is_deleted: bool = False


class Repository(oai_repo.DataInterface):
    """A site for `serve`: it answers at `path`, and leaves other requests to the site `rest`.

    A value is `(element, text)` or `(element, text, language)`. `now` is its clock, which `wait` moves on.
    """

    def __init__(self, page_size=100, *, path="/oai", granularity=SECONDS, name="Лесной вестник", rest=None):
        self.limit, self.path, self.granularity, self.name = page_size, path, granularity, name
        self.rest = rest or (lambda request: Response(404, "not found"))
        self.now = datetime(2024, 3, 1, 12, tzinfo=UTC)
        self.held = {}
        self.failing = set()
        """Identifiers that make any answer with their metadata a 500."""
        self._token_generation = 1

    def add(self, *values, identifier=None, sets=(), age=timedelta(days=30)):
        """Returns the identifier. `age=timedelta()` makes it news to an update."""
        identifier = identifier or f"oai:les.example:article/{len(self.held) + 1}"
        self.held[identifier] = Held(values, self.now - age, tuple(sets))
        return identifier

    def change(self, identifier, *values):
        self.held[identifier] = Held(values, self.now, self.held[identifier].sets)

    def delete(self, identifier):
        self.held[identifier] = Held((), self.now, self.held[identifier].sets, is_deleted=True)

    def wait(self, **time):
        self.now += timedelta(**time)

    def expire_tokens(self):
        self._token_generation += 1

    def __call__(self, request):
        if request.route != self.path:
            return self.rest(request)
        try:
            answer = oai_repo.OAIRepository(self).process(dict(parse_qsl(urlsplit(request.path).query)))
        except oai_repo.OAIRepoExternalException:
            return Response(500, "Internal Server Error")
        root = answer.root()
        root.find("responseDate").text = oai_repo.helpers.datestamp_long(self.now)
        # oai-repo does not write a header's status.
        for header in list(root.iter("header")):
            if self.held[header.findtext("identifier")].is_deleted:
                header.set("status", "deleted")
                if header.getparent().tag == "record":
                    header.getparent().remove(header.getnext())
        return Response(200, bytes(answer), XML)

    def get_identify(self):
        return oai_repo.Identify(
            repository_name=self.name,
            # As in many a real one, this is not where it answers.
            base_url="http://localhost/oai",
            admin_email=["admin@les.example"],
            earliest_datestamp="2000-01-01" if self.granularity == DAYS else "2000-01-01T00:00:00Z",
            deleted_record="persistent",
            granularity=self.granularity,
        )

    def is_valid_identifier(self, identifier):
        return identifier in self.held

    def get_metadata_formats(self, identifier=None):
        return [oai_repo.MetadataFormat("oai_dc", "http://www.openarchives.org/OAI/2.0/oai_dc.xsd", _OAI_DC)]

    def get_record_header(self, identifier):
        held = self.held[identifier]
        return oai_repo.RecordHeader(identifier, held.datestamp, list(held.sets))

    def get_record_metadata(self, identifier, metadataprefix):
        if identifier in self.failing:
            raise oai_repo.OAIRepoExternalException(identifier)
        root = etree.Element(f"{{{_OAI_DC}}}dc", nsmap={"oai_dc": _OAI_DC, "dc": _DC})
        for name, text, *language in self.held[identifier].values:
            attributes = {"{http://www.w3.org/XML/1998/namespace}lang": language[0]} if language else {}
            etree.SubElement(root, f"{{{_DC}}}{name}", attributes).text = text
        return root

    def get_record_abouts(self, identifier):
        return []

    def list_set_specs(self, identifier=None, cursor=0):
        return sorted({spec for held in self.held.values() for spec in held.sets}) or None, None, None

    def get_set(self, setspec):
        return oai_repo.Set(setspec, f"Раздел {setspec}", [])

    def list_identifiers(
        self, metadataprefix, filter_from=None, filter_until=None, filter_set=None, cursor=0
    ):
        chosen = [
            identifier
            for identifier, held in self.held.items()
            if (filter_from or held.datestamp) <= held.datestamp <= (filter_until or held.datestamp)
            and (not filter_set or any(f"{spec}:".startswith(f"{filter_set}:") for spec in held.sets))
        ]
        return chosen[cursor : cursor + self.limit], len(chosen), self._token_generation


def ojs_article(number, journal="https://les.example/index.php/les", title=None):
    """The values of an article as Open Journal Systems gives them, with English first."""
    year, issue, page = 2015 + number // 40 % 10, number // 10 % 4 + 1, number % 10 * 10 + 1
    volume, pages = year - 2000, f"{page}-{page + 9}"
    return (
        ("title", f"The growth of pine on plot {number}", "en-US"),
        ("title", title or f"Рост сосны на участке {number}", "ru-RU"),
        ("creator", "Ivanov, Ivan I.", "en-US"),
        ("creator", "Иванов, Иван Иванович", "ru-RU"),
        ("subject", "pine; growth", "en-US"),
        ("subject", "сосна; прирост", "ru-RU"),
        ("description", f"We measured the growth of the pines on plot {number} for ten years.", "en-US"),
        ("description", f"В статье измерен прирост сосны на участке {number} за десять лет.", "ru-RU"),
        ("publisher", "Лесной институт", "ru-RU"),
        ("date", f"{year}-{3 * issue:02}-15"),
        ("type", "info:eu-repo/semantics/article"),
        ("type", "info:eu-repo/semantics/publishedVersion"),
        ("format", "application/pdf"),
        ("identifier", f"{journal}/article/view/{number}"),
        ("identifier", f"10.5555/les.{number}"),
        ("source", f"Forest Herald; Vol {volume}, No {issue} ({year}); {pages}", "en-US"),
        ("source", f"Лесной вестник; Том {volume}, № {issue} ({year}); {pages}", "ru-RU"),
        ("source", "2049-3630"),
        ("language", "rus"),
        ("relation", f"{journal}/article/view/{number}/{number + 1000}"),
        ("rights", "https://creativecommons.org/licenses/by/4.0", "ru-RU"),
    )


def judged(endpoint, **arguments):
    """What oaipmh-scythe harvests: each identifier's Dublin Core, or None if it is deleted."""
    with Scythe(endpoint) as scythe:
        try:
            records = list(scythe.list_records(**arguments))
        except NoRecordsMatch:
            return {}
    return {each.header.identifier: None if each.deleted else each.metadata for each in records}


def recorded(name):
    """The pages of a real repository's list, in order."""
    return [gzip.decompress(path.read_bytes()) for path in sorted((SHARED / "oai").glob(f"{name}.*.xml.gz"))]


def recorded_names():
    return sorted({path.name.partition(".")[0] for path in (SHARED / "oai").glob("*.xml.gz")})


def recordings(request):
    """A site that gives each real repository's list at `/NAME/oai`, by its own tokens."""
    name, _, rest = request.route.strip("/").partition("/")
    if rest != "oai" or name not in recorded_names():
        return Response(404, "not found")
    asked, pages = dict(parse_qsl(urlsplit(request.path).query)), recorded(name)
    if asked.get("verb") != "ListRecords":
        return Repository(path=request.route, name=name)(request)
    tokens = [re.search(rb"<resumptionToken[^>]*>([^<]*)", page) for page in pages[:-1]]
    by_token = dict(
        zip([None, *(html.unescape(each[1].decode()).strip() for each in tokens)], pages, strict=True)
    )
    return Response(200, by_token[asked.get("resumptionToken")], XML)
