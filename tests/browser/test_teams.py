"""The pages in a real browser, on rows that the apps' tests make."""

import zipfile
from pathlib import Path

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from apps.sharing.models import Blank
from tests.needs import missing

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
TABLET = {"width": 820, "height": 1100}


@pytest.fixture
def visit(browser, live_server):
    contexts, troubles = [], []

    def page_of(person, viewport=None):
        contexts.append(context := browser.new_context(base_url=live_server.url, viewport=viewport))
        cookie = {"name": "sessionid", "value": person.cookies["sessionid"].value}
        context.add_cookies([cookie | {"url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on(
            "console", lambda said: "Content Security" in said.text and troubles.append(said.text)
        )
        return page

    yield page_of
    for context in contexts:
        context.close()
    assert troubles == []


def serious_problems(page):
    page.evaluate(AXE.read_text() if AXE.exists() else missing("axe-core is not installed"))
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(page.url, each["id"], each["nodes"][0]["html"]) for each in serious]


def test_the_main_pages_are_accessible_and_fit_a_tablet(rows, owner, visit):
    project, result = owner.project.pk, rows["results"].pk
    lists = ("recordings", "results", "graphs", "jobs", "members", "upload", "bin")
    items = ("recordings", "results", "graphresults", "markings", "models", "jobs", "links")
    page, problems = visit(owner, TABLET), []
    for address in (
        *(reverse(name, args=[project]) for name in lists),
        *(rows[noun].get_absolute_url() for noun in items),
        *(reverse(name, args=["result", result]) for name in ("report", "share")),
        reverse("launch", args=[project, "analyse"]),
        reverse("guest", args=[rows["secret"]]),
        reverse("inbox"),
    ):
        page.goto(address)
        expect(page.locator("[hx-trigger=load]")).to_have_count(0)
        problems += serious_problems(page)
        if page.evaluate("document.documentElement.scrollWidth") > TABLET["width"]:
            problems.append((address, "wider than the screen"))
    assert problems == []


def test_a_reviewer_comments_by_keyboard_and_is_offered_nothing_forbidden(rows, colleague, visit):
    reviewer = colleague("reviewer")
    page = visit(reviewer, TABLET)
    page.goto("/")
    page.locator(f"a.tile[href='{rows['results'].get_absolute_url()}']").press("Enter")
    expect(player := page.locator(".player")).to_have_attribute("data-frame", "0")
    page.keyboard.press("Shift+ArrowRight")
    expect(player).to_have_attribute("data-frame", "10")
    expect(page.get_by_role("button", name="Pin to this moment")).to_be_visible()
    page.get_by_label("Comment", exact=True).focus()
    page.keyboard.type("Here")
    for key in ("Tab", "Tab", "Enter", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="▶ 0:00.4")).to_be_visible()
    expect(player).to_have_attribute("data-frame", "10")

    for noun in ("projects", "recordings", "results", "graphresults", "models", "graphdatasets"):
        page.goto(rows[noun].get_absolute_url())
        expect(page.locator("[hx-trigger=load]")).to_have_count(0)
        links = page.locator("a[href]:visible").evaluate_all("all => all.map(a => a.pathname)")
        assert [each for each in set(links) if reviewer.get(each).status_code == 403] == []


def test_a_region_is_blanked_by_dragging_and_a_bundle_opens_with_no_server(
    rows, owner, visit, tmp_path
):
    page = visit(owner)
    page.goto(rows["links"].get_absolute_url())
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bundle").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)

    page.goto(reverse("blanks", args=[rows["recordings"].pk]))
    area = page.locator(".sheet").bounding_box()
    page.mouse.move(area["x"] + area["width"] / 2, area["y"] + area["height"] / 2)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] + 5, area["y"] - 5)
    page.mouse.up()
    with page.expect_navigation():
        page.get_by_role("button", name="Blank it").click()
    assert Blank.objects.first().facts["box"] == pytest.approx([0.5, 0, 1, 0.5], abs=0.01)

    page.context.set_offline(True)
    page.goto((tmp_path / "index.html").as_uri())
    expect(page.get_by_role("img", name="The path of each tool's tip")).to_be_visible()
