"""The report and the replay page, in Chromium."""

import shutil

import pytest

from solitaire_agents import evaluate

pytestmark = pytest.mark.slow


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        yield page
        browser.close()
    assert not faults


def test_clicking_through_a_game(page, cli, tmp_path):
    ending = cli("replay", "lucky_piles", "--deal", 7, "--policy", "pretrained", "--out", "game.html").partition(": ")[
        2
    ]
    page.goto((tmp_path / "game.html").as_uri())
    status, first_table = page.locator("output"), page.locator("svg").inner_html()
    assert page.locator(".choices .chosen").inner_text().split()[0] == status.inner_text().split()[-1]
    for move in range(int(ending.split()[2])):
        assert status.inner_text().startswith(f"Move {move} of")
        page.get_by_role("button", name="Next").click()
    assert status.inner_text().endswith(ending.strip()) and page.locator("svg .face").count() == 4
    for key in "Home", "ArrowRight", "ArrowRight", "ArrowLeft":
        page.keyboard.press(key)
    assert status.inner_text().startswith("Move 1 of") and page.locator("svg .mark").count() >= 2
    page.get_by_role("button", name="Back").click()
    assert page.locator("svg").inner_html() == first_table


def test_the_report(page, tmp_path):
    name = "</script><img src=x onerror='document.title=1'>"
    result = evaluate("lucky_piles", {name: "pretrained", "random": "random"}, "test:60")
    result.save_report(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == "solitaire-rl evaluation" and page.locator("td").first.inner_text() == name
    assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth > 0)") == [True, True]
    lost_by_heuristic = result.deals[~result.outcomes["heuristic"]["won"] & (result.verdicts == "w")]
    assert ", ".join(map(str, lost_by_heuristic)) in page.locator("ul").last.inner_text()
    replay = page.locator(".replay").first
    replay.get_by_role("button", name="Last").click()
    assert "Won after" in replay.locator("output").inner_text()
