"""A small journal with no metadata, which only selectors or a spider's own callbacks can read."""

from tests.testsite import Response


class Vestnik:
    def __init__(self, issues=2, papers=3):
        self.issues = {issue: [10 * issue + n for n in range(papers)] for issue in range(1, issues + 1)}
        self.pages = {}
        """By path: answers that stand in for the usual ones."""

    @property
    def papers(self):
        return [paper for papers in self.issues.values() for paper in papers]

    def record(self, paper):
        return {
            "title": f"Опыт номер {paper}",
            "authors": ["Дубова А. А.", f"Соавтор{'ов' * (paper % 3)} Б. Б."],
            "section": "Хроника" if paper == 11 else "Биология",
        }

    def __call__(self, request):
        if page := self.pages.get(request.path):
            return page if isinstance(page, Response) else html(page)
        if request.path == "/issues":
            return html("".join(f'<a href="/issue-{issue}.html">{issue}</a>' for issue in self.issues))
        for issue, papers in self.issues.items():
            if request.path == f"/issue-{issue}.html":
                return html("".join(f'<a href="paper.php?n={paper}">Читать</a>' for paper in papers))
        for paper in self.papers:
            if request.path == f"/paper.php?n={paper}":
                record = self.record(paper)
                names = ", ".join(f'<i class="name">{name}</i>' for name in record["authors"])
                return html(
                    f'<div class="heading">{record["title"]}</div>{names}<u>{record["section"]}</u>'
                    f'<span class="rubric">Рубрика {paper}</span>',
                    f'<meta name="citation_funder" content="Фонд {paper}">',
                )
        return Response(404)


def html(body, head=""):
    menu = '<a href="/issues">Архив</a><a href="/about">О нас</a>'
    return Response(200, f"<html><head>{head}</head><body>{menu}{body}</body></html>")


def shown(records):
    return [{name: record[name] for name in ("title", "authors", "section")} for record in records]
