"""An ordinary spider as a user wrote it for this release. It must keep working unchanged."""

import scrapy

from moluch_crawler.items import ArticleItem


class Papers(scrapy.Spider):
    name = "papers"
    start_urls = ["http://127.0.0.1:28407/issues"]

    def parse(self, response):
        for link in response.css("a[href*=issue-]"):
            yield response.follow(link, self.issue, cb_kwargs={"number": link.css("::text").get()})

    def issue(self, response, number):
        yield {"issue": number, "papers": len(response.css("a[href*=paper]"))}
        yield from response.follow_all(
            css="a[href*=paper]", callback=self.paper, meta={"number": number}, headers={"X-Reader": "1"}
        )

    def paper(self, response):
        yield ArticleItem(
            url=response.url,
            title=response.css("div.heading::text").get(),
            authors=response.css("i.name::text").getall(),
            number=response.meta["number"],
        )
