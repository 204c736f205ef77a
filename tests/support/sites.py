"""Small sites made by hand, and the textbook orders to hold a crawl against."""

from collections import deque

from tests.testsite import Response


def site_of_pages(pages):
    """`pages` maps a path to its HTML, or to a whole Response."""

    def site(request):
        page = pages.get(request.path, Response(404, b"not found"))
        return (
            page
            if isinstance(page, Response)
            else Response(200, page.encode() if isinstance(page, str) else page)
        )

    return site


def links(*paths):
    return "".join(f'<a href="{path}">ссылка</a> ' for path in paths)


def listing(*paths, heading="Выпуск"):
    return f"<html><body><h1>{heading}</h1>{links(*paths)}</body></html>"


def article(title="Заголовок статьи", *paths, year=2018):
    return (
        f'<html><body><h1>{title}</h1><span itemprop="author">Иванов Иван Иванович</span>'
        f"<p>Библиографическое описание:</p><p>Иванов И. И. {title} // Молодой ученый. — {year}. — №1. — С. 1-2.</p>"
        f"<p>Текст.</p><div>{links(*paths)}</div></body></html>"
    )


def redirect(location, status=301):
    return Response(status, b"", {"Location": location})


def breadth_first(graph, start):
    order, queue = [start], deque([start])
    while queue:
        for target in graph[queue.popleft()]:
            if target not in order:
                order.append(target)
                queue.append(target)
    return order


def depth_first(graph, start, order=None):
    order = [] if order is None else order
    order.append(start)
    for target in graph[start]:
        if target not in order:
            depth_first(graph, target, order)
    return order
