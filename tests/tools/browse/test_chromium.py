"""The whole job, by the real command and in real Chromium: from an empty folder to a bibliography."""

import re
import signal
from zipfile import ZipFile

import docx
import openpyxl
import pytest
import rispy
from playwright.sync_api import expect, sync_playwright

from moluch_crawler import open_collection
from tests.support.browser import CHROMIUM, needs_browser
from tests.support.chromium import LOOPBACK_ONLY
from tests.support.commands import wait_until
from tests.testsite import Journal, Response, serve
from tests.testsite.ojs import OjsHost, OjsJournal

pytestmark = needs_browser
expect.set_options(timeout=60_000)
NOTE = "=1+1 </textarea><b>глава 2"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=LOOPBACK_ONLY)
        page, errors = browser.new_context(locale="ru-RU").new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", errors.append)
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        yield page
        assert errors == []


def press(page, label):
    page.get_by_role("button", name=label).first.click()


def download(page, label, folder):
    if not page.get_by_role("button", name=label).is_visible():
        page.locator(".take summary").click()
    with page.expect_download() as started:
        press(page, label)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_from_an_empty_folder_to_a_bibliography(work, page):
    host = OjsHost(OjsJournal("les", size=25))
    with serve(Journal(issues=2, articles_per_issue=4)) as moluch, serve(host) as ojs:
        options = ["--no-open", "--port=0", f"--moluch-url={moluch.start_url}", "-sDOWNLOAD_DELAY=0"]
        process = work.start("browse", *options)
        wait_until(lambda: process.out.endswith("\n") or process.popen.poll() is not None)
        page.goto(url := process.out.strip())
        expect(page.locator("h1")).to_have_text("Начните с журнала")

        page.get_by_label("Адрес журнала").fill(f"{ojs.url}/index.php/lse")
        page.keyboard.press("Enter")
        expect(page.locator(".outcome")).to_contain_text("По этому адресу статей не нашлось")
        page.get_by_label("Адрес журнала").fill(f"{ojs.url}/index.php/les")
        page.keyboard.press("Enter")
        expect(page.locator(".job.done")).to_contain_text("25 новых статей")
        expect(page.locator(".outcome")).to_have_text(["Собран полностью."])
        expect(page.locator("h1")).to_have_text("Журналы")
        page.get_by_label("С года").fill("2000")
        page.locator("#moluch button").click()
        expect(page.locator(".job.done")).to_contain_text("8 новых статей")

        page.get_by_role("link", name="Перейти к статьям").click()
        expect(page.locator("h1")).to_contain_text("33 статьи")
        page.wait_for_load_state()  # The keys need the script.
        page.keyboard.press("/")
        page.keyboard.type("сосн* опыт\n")
        expect(page.locator("h1")).to_contain_text("25 статей")
        expect(page.locator("article").first.locator("h2 mark")).to_have_text(["сосны", "опыта"])
        page.wait_for_load_state()
        titles = page.locator("article h2").all_inner_texts()
        for key in "j123":
            page.keyboard.press(key)
        page.keyboard.type(NOTE)
        page.keyboard.press("Escape")
        page.locator("article").nth(2).get_by_role("button", name="Отобрать").click()
        expect(page.locator("nav [data-count]")).to_have_text("2")
        page.get_by_role("switch").click()
        expect(page.locator("h1")).to_contain_text("22 статьи")
        page.go_back()
        expect(page.locator("article textarea").nth(2)).to_have_value(NOTE)
        expect(page.locator("[aria-pressed=true][data-sets]")).to_contain_text(
            ["Отобрана", "Отклонена", "Отобрана"]
        )

        page.get_by_role("link", name="Похожие").click()
        expect(page.locator("article h2").first).to_contain_text("Рост сосны")
        assert not set(titles[:3]) & set(page.locator("article h2").all_inner_texts())

        page.get_by_role("link", name="Отобранное").click()
        bibliography = download(page, "Список литературы", work.path)
        entries = [" ".join(each.text.split()) for each in docx.Document(bibliography).paragraphs[1:]]
        assert (bibliography.name, len(entries)) == ("Мой обзор.docx", 2)
        assert all(title in " ".join(entries) for title in (titles[0], titles[2]))
        header, *rows = openpyxl.load_workbook(download(page, "Таблица Excel", work.path)).active.values
        assert header[:3] == ("решение", "заметка", "название")
        assert {row[:3] for row in rows} == {("Отобрана", None, titles[0]), ("Отобрана", NOTE, titles[2])}
        with open_collection(work.data) as collection:
            assert {each["title"] for each in collection.filter(list="мой обзор")} == {titles[0], titles[2]}

        page.get_by_role("link", name="Поиск").click()
        page.locator("#journal").get_by_role("link", name=re.compile("Молодой")).click()
        expect(page.locator("h1")).to_contain_text("8 статей")
        assert len(rispy.loads(download(page, "RIS", work.path).read_text("utf-8-sig"))) == 8
        press(page, "Тексты статей")
        expect(page.locator(".job.done")).to_contain_text("Сохранено 8 из 8")
        assert len(ZipFile(download(page, "одним архивом", work.path)).namelist()) == 8

        press(page, "EN")
        page.get_by_role("link", name="Journals").click()
        host.publish("les", 3, 2)
        moluch.requests.clear()
        press(page, "Update everything")
        expect(page.locator(".job.done")).to_contain_text("2 new articles")
        assert moluch.requests

        page.set_viewport_size({"width": 360, "height": 700})
        for path in ("", "similar", "kept", "new", "journals", "lists", "papers"):
            assert page.goto(url + path).ok
            assert page.evaluate("document.documentElement.scrollWidth") <= 360

    form = (
        f'<form method="post" action="{url}lists"><input name="name" value="Чужой"><button>Go</button></form>'
    )
    with serve(lambda request: Response(200, form)) as other:
        page.goto(other.url)
        press(page, "Go")
        expect(page.locator("body")).to_contain_text("came from another site")
    assert work.query("SELECT name FROM lists") == [("Мой обзор",)]

    page.goto(url)
    process.popen.send_signal(signal.SIGTERM)
    process.wait().exits(143)
    first = page.locator("article[data-verdict='']").first
    first.get_by_role("button", name="Keep").click()
    expect(first.locator("output")).to_contain_text("Not saved")
