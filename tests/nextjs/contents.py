"""What the Next.js journal holds, and the records that it should give. Both come from the test site."""

from itertools import cycle

from tests.testsite import LAYOUTS, Journal
from tests.testsite.layouts import body_html

ARRANGEMENTS = ("parts", "segments", "nested", "long", "figures", "widget", "html")
TROUBLES = ("fails once", "fails", "withdrawn", "moved", "moved for good")
QUOTATION = (
    'React пишет <script>$RC("B:0","S:0")</script> и <!--$!-->, '
    'а Next.js — $RX("B:1","NEXT_REDIRECT;replace;/archive;307;") и NEXT_HTTP_ERROR_FALLBACK;404.'
)
_CITED_SITE = "https://journal.example"


class Contents:
    """Each issue has one article of each arrangement. With `troubles`, the last issue has one of each trouble."""

    def __init__(self, issues, *, streams, troubles=False, shows_more_by=()):
        self.shows_more_by = dict(enumerate(shows_more_by, 1))
        self.streams = streams
        self.journal = Journal(issues=issues, articles_per_issue=len(ARRANGEMENTS), layout="new-bare")
        ids = list(self.journal.article_ids())
        self.arrangements = dict(zip(ids, cycle(ARRANGEMENTS)))
        self.troubled = dict(zip(TROUBLES, ids[-len(ARRANGEMENTS) :], strict=False)) if troubles else {}
        self.issues = {issue.id: issue for issue in (self.journal.article(n).issue for n in ids)}
        whole = [n for n in ids if n not in self.troubled.values()]
        self.papers = [n for n in whole if (each := self.journal.article(n)).abstract and each.authors][:2]
        self._moved_to = {"moved": whole[0], "moved for good": whole[1]}

    def path(self, trouble):
        return self.journal.path(self.troubled[trouble])

    def paths(self):
        """To record, in order. betamax keeps one answer to an address, so a second has a query."""
        yield from ("/robots.txt", "/archive/", "/archive", "/papers", f"/archive/{max(self.issues) + 1}")
        yield from (f"/archive/{n}{slash}" for n in self.issues for slash in ("/", ""))
        yield from map(self.journal.path, self.arrangements)
        yield from (f"/papers/{n}" for n in self.papers)
        if self.troubled:
            yield self.path("fails once") + "?again"

    def records(self, base_url):
        lost = {n for trouble, n in self.troubled.items() if trouble != "fails once"}
        return [self.record(n, base_url) for n in self.arrangements if n not in lost]

    def record(self, article_id, base_url):
        record = self.journal.record(article_id, _CITED_SITE, full_text=True)
        return record | {
            "url": base_url + self.journal.path(article_id),
            "text": "\n\n".join(self._body(article_id)),
            "affiliations": record["affiliations"] if self.arrangements[article_id] == "html" else [],
        }

    def for_the_server(self):
        return {
            "streams": self.streams,
            "showsMoreBy": self.shows_more_by,
            "issues": [{"id": issue.id, "label": issue.label} for issue in self.issues.values()],
            "articles": [self._article(n) for n in self.arrangements],
        }

    def _body(self, article_id):
        body = list(self.journal.article(article_id).body)
        return {"long": body * 25, "parts": [*body, QUOTATION]}.get(self.arrangements[article_id], body)

    def _article(self, article_id):
        article = self.journal.article(article_id)
        trouble = next((name for name, n in self.troubled.items() if n == article_id), None)
        arrangement = self.arrangements[article_id]
        return {
            "id": article_id,
            "issue": article.issue.id,
            "path": self.journal.path(article_id),
            "arrangement": "parts" if trouble and arrangement == "long" else arrangement,
            "trouble": trouble,
            "movedTo": trouble in self._moved_to and self.journal.path(self._moved_to[trouble]),
            "isPaper": article_id in self.papers,
            "title": article.title,
            "authors": [{"id": each.id, "name": each.name} for each in article.authors],
            "supervisors": [{"id": each.id, "name": each.name} for each in article.supervisors],
            "section": article.section,
            "year": article.year,
            "published": article.published and f"{article.published:%d.%m.%Y}",
            "citation": self.record(article_id, "")["citation"],
            "abstract": article.abstract,
            "keywords": article.keywords,
            "abstractEn": article.abstract_en,
            "keywordsEn": article.keywords_en,
            "body": self._body(article_id),
            "references": article.references,
            "terms": article.auto_terms,
            "html": body_html(article, LAYOUTS["new-microdata"]),
        }
