"""The report and the replay page, in Chromium and in Firefox."""

import itertools
import json
import re
import time
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from browsers import DESKTOP, PHONE, chromium, firefox
from solitaire_agents import evaluate, load_policy
from solitaire_agents.cli import app
from solitaire_agents.evaluation.result import combined
from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.outcomes import Entry, Played
from solitaire_agents.playing.replay import record_games
from solitaire_agents.policies.history import History, Training
from solitaire_agents.policies.policy import Policy
from solitaire_agents.watching.outputs import writer_for
from solitaire_envs import invent
from solitaire_envs.registry import find_game

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x onerror='document.title=1'>"
LONG_NAME = "runs/" + "a_long_name_" * 12
JAPANESE = "短い学習"


class Contrary(Policy):
    """Plays the move that it thinks worst."""

    def __call__(self, observations, masks):
        return masks.argmax(axis=1)

    def values(self, observations, masks):
        return np.where(masks, np.linspace(0.1, 0.9, masks.shape[1]), np.nan)


@pytest.fixture(scope="module", params=[chromium, firefox], ids=lambda start: start.__name__)
def browser(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The file that a command writes. Both browsers get the same one."""
    folder, written = tmp_path_factory.mktemp("pages"), {}

    def write(command):
        if command not in written:
            written[command] = folder / f"{len(written)}.html"
            option = "--out" if command.startswith("replay") else "--report"
            result = CliRunner().invoke(app, [*command.split(), option, str(written[command])], catch_exceptions=False)
            assert result.exit_code == 0, result.output
        return written[command]

    return write


def trained(curve, spec="random"):
    policy = load_policy(spec, "lucky_piles")
    history = History.of([find_game("lucky_piles")], {})
    policy.training = Training(
        "lucky_piles", {}, curve=curve, curve_deals="validation:50", heuristic_win_rate=0.5, history=history
    )
    return policy


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    short, once = trained(((5_000, 0.1), (10_000, 0.3), (20_000, 0.4))), trained(((70_000, 0.25),))
    long = trained(((1_000_000, 0.7), (3_000_000, 0.9)), "search")
    result = evaluate("lucky_piles", {HOSTILE: long, JAPANESE: short, LONG_NAME: once}, "test:60")
    result.save_report(path := tmp_path_factory.mktemp("report") / "report.html")
    return path, result


def status(browser, within=""):
    return browser.texts(f"{within} output")[0]


def go(browser, command):
    browser.click(f"[data-go={command}]")


def slide_to(browser, move):
    browser.run(f"(it => (it.value = {move}, it.dispatchEvent(new Event('input'))))(document.querySelector('input'))")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_stepping_through_a_game(browser, page):
    browser.open(page("replay lucky_piles --deal 7 --policy pretrained"))
    first_table = browser.each(".table", "it.innerHTML")
    assert "not a chance" in browser.texts("h4")[0] and "chance" not in browser.texts("figcaption")[0]
    assert re.fullmatch(r"0\.\d{3}", *browser.texts(".choices .chosen .score"))
    go(browser, "last")
    assert re.search(r"went up\. Won after \d+ moves", status(browser)) and len(browser.texts(".table .face")) == 4
    for key in "Home", "ArrowRight", "ArrowRight", "ArrowLeft":
        browser.press(key)
    assert re.match(r"Move 1 of \d+: \w+[♣♦♥♠] ", status(browser)) and len(browser.texts(".table .mark")) == 2
    go(browser, "back")
    assert browser.each(".table", "it.innerHTML") == first_table
    go(browser, "play")
    eventually(lambda: not status(browser).startswith("Move 0"))


def test_a_value_network_shows_its_chances(browser, page):
    browser.open(page("replay golf --deal 1 --policy pretrained"))
    headings = set()
    for move in range(8):
        slide_to(browser, move)
        headings.update(browser.texts("h4"))
        assert len(browser.texts(".choices .chosen")) == len(browser.texts(".choices li:first-child.chosen")) == 1
        assert all(re.fullmatch(r"\d+\.\d%", score) for score in browser.texts(".score"))
    assert any("Chance of winning after each move" in text for text in headings)
    assert len(browser.texts(".chances .curve")) > 10


def test_the_played_move_is_listed_however_low_it_ranks(browser, tmp_path):
    (replay,) = record_games(Arena(find_game("lucky_piles"), {}, 3), Contrary(), np.array([7]))
    writer_for(path := tmp_path / "game.html")(replay, path)
    browser.open(path)
    chances = browser.each(".choices meter", "it.value")
    assert (
        len(chances) == 5 and chances == sorted(chances, reverse=True) and replay.up_to(0).end().show().masks.sum() > 5
    )
    assert browser.texts(".choices li:last-child.chosen code") == [replay.game.action_name(replay.actions[0])]


def test_the_losing_move_is_marked_and_the_winning_line_plays(browser, page):
    browser.open(page("replay golf --deal 1 --policy heuristic"))
    assert re.fullmatch("Move 15 lost the game.*hindsight.*", browser.texts(".hindsight")[0])
    go(browser, "blunder")
    assert re.fullmatch(r"Move 14 of .* The next move loses the game\.", status(browser))
    table, played = browser.each(".table", "it.innerHTML"), browser.texts(".chosen code")
    go(browser, "line")
    assert browser.each(".table", "it.innerHTML") == table and browser.texts(".chosen code") != played
    go(browser, "last")
    assert "Won after" in status(browser) and len(browser.texts(".table .face")) == 1
    go(browser, "line")
    go(browser, "last")
    assert "No legal move is left" in status(browser)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("replay lucky_thirteen --deal 3", "Lost after .* which mask_repeats forbids"),
        ("replay lucky_thirteen --deal 2", "Stopped after .* the cap of 500 steps"),
    ],
)
def test_the_last_frame_says_why_the_game_ended(browser, page, command, why):
    browser.open(page(command))
    go(browser, "last")
    assert re.search(why, status(browser))


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_every_rank_of_the_tallest_pile_can_be_read(browser, page, width):
    browser.open(page("replay lucky_piles --deal 12"), width)
    layout = json.loads(browser.run("document.querySelector('.replay script').textContent"))["layouts"][0]
    heights = [max(len(layout["piles"][pile][3]) for pile in table) for table in layout["tables"]]
    slide_to(browser, heights.index(33))
    cards, (table,) = browser.boxes(".table .face"), browser.boxes(".table")
    steps = [upper["top"] - lower["top"] for lower, upper in itertools.pairwise(cards) if upper["x"] == lower["x"]]
    assert len(steps) >= 32 and min(steps) >= 15 and max(card["bottom"] for card in cards) < table["bottom"]


@pytest.mark.parametrize(
    "game",
    [
        "lucky_piles --deal 12",
        "klondike --deal 1",
        "freecell --deal 1 --policy solver",
        "spider --deal 1 --policy random,encoding=menu --nodes 1",
        "eight_off --deal 1 --policy random,encoding=menu --nodes 1",
        *(f"{name} --deal 1 --policy random --nodes 1" for name in ("tri_peaks", "pharaohs", "black_hole")),
    ],
)
def test_a_table_can_be_read_on_a_phone(browser, page, game):
    browser.open(page(f"replay {game}"), PHONE)
    assert min(browser.each(".table text", "parseFloat(getComputedStyle(it).fontSize) * it.getCTM().a")) >= 10
    assert browser.run("document.documentElement.scrollWidth") <= PHONE


def test_on_a_phone_the_slider_fits_a_finger_and_the_table_stays_put(browser, page):
    browser.open(page("replay golf --deal 1 --policy heuristic"), PHONE)
    assert min(box["height"] for box in browser.boxes(".controls input, .controls button")) >= 44
    tops = set()
    for move in range(int(browser.run("document.querySelector('input').max")) + 1):
        slide_to(browser, move)
        tops.add(browser.boxes(".table")[0]["top"])
    assert len(tops) == 1 and "Lost after" in status(browser)


def test_on_a_phone_the_buttons_stay_in_sight_of_the_table(browser, page):
    browser.open(page("replay spider --deal 1 --policy random,encoding=menu --nodes 1"), PHONE)
    browser.run("document.body.style.paddingBottom = '100vh'")
    browser.run("scrollBy(0, document.querySelector('.table').getBoundingClientRect().bottom - 300)")
    assert browser.run("scrollY") > 300 and min(box["top"] for box in browser.boxes(".steps button")) >= 0


def test_coming_back_to_a_page_finds_the_slider_at_the_table(browser, page):
    browser.open(page("replay golf --deal 1 --policy heuristic"))
    browser.click("input")
    assert not status(browser).startswith("Move 0 ")
    browser.open(page("replay golf --deal 1 --policy pretrained"))
    browser.go_back()
    eventually(lambda: browser.texts(".hindsight"))
    assert status(browser).startswith(f"Move {browser.each('input', 'it.value')[0]} of")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_pyramid_is_one_of_overlapping_cards(browser, page, width):
    browser.open(page("replay pyramid --deal 3 --policy random --nodes 1"), width)
    cards = browser.boxes(".table .face")
    rows = [list(row) for _, row in itertools.groupby(cards[:28], key=lambda card: card["top"])]
    assert list(map(len, rows)) == [1, 2, 3, 4, 5, 6, 7] and len(browser.texts(".table .covered")) == 21
    for upper, lower in itertools.pairwise(rows):
        for card, (left, right) in zip(upper, itertools.pairwise(lower), strict=True):
            assert card["top"] + 20 < left["top"] < card["bottom"]
            assert card["left"] < left["right"] < right["left"] < card["right"]
    assert browser.boxes(".table")[0]["bottom"] - browser.boxes(".steps")[0]["top"] < 660  # a small phone's height


@pytest.mark.parametrize(("game", "words", "moving"), [("pyramid", "Remove", 2), ("tri_peaks", "onto the heap", 2)])
def test_a_step_forward_shows_the_cards_move(browser, page, game, words, moving):
    browser.open(page(f"replay {game} --deal 3 --policy solver"), animated=True)
    lines = json.loads(browser.run("document.querySelector('.replay script').textContent"))["lines"]
    made = [frame["made"] for frame in lines[0]["frames"]]
    slide_to(browser, next(move for move, told in enumerate(made) if words in told) - 1)
    step = "(document.querySelector('[data-go=next]').click(), document.getAnimations().length)"
    assert browser.run(step) == moving and len(browser.texts(".table .mark")) == 2
    eventually(lambda: browser.run("document.getAnimations().length") == 0)
    shown = browser.texts(".table .index")
    go(browser, "next")
    go(browser, "back")
    assert sorted(browser.texts(".table .index")) == sorted(shown)


@pytest.mark.parametrize("open_cards", [False, True])
def test_face_down_cards_and_the_waste(browser, page, open_cards):
    browser.open(page(f"replay klondike --deal 1 --policy solver --option open_cards={open_cards}"))
    assert [len(browser.texts(f".table .{kind}")) for kind in ("back", "down")] == ([0, 21] if open_cards else [22, 0])
    while "Deal, showing" not in status(browser):
        go(browser, "next")
    waste, foundation = browser.boxes(".table .slot")[8:10]
    spread = [card for card in browser.boxes(".table .face") if abs(card["y"] - waste["y"]) < 2]
    assert sum(waste["x"] - 2 < card["x"] and card["right"] < foundation["x"] for card in spread) == 3


def test_users_text_stays_text_and_the_deals_are_listed(browser, report):
    path, result = report
    browser.open(path)
    assert browser.run("document.title") == "solitaire-rl evaluation" and browser.texts("td")[0] == f"{HOSTILE} •"
    lost_by_heuristic = result.deals[~result.outcomes["heuristic"]["won"] & (result.verdicts == "w")]
    assert ", ".join(map(str, lost_by_heuristic)) in browser.texts("ul")[-1]


@pytest.mark.parametrize("width", [DESKTOP, 800, PHONE])
def test_no_figure_of_a_report_is_out_of_sight(browser, report, width):
    browser.open(report[0], width)
    assert browser.run("document.documentElement.scrollWidth") <= width
    assert all(box["left"] >= 0 and box["right"] <= width for box in browser.boxes("td, .plot text, summary"))
    assert not any(browser.each("th, td:first-child", BROKEN_WORDS))
    if width == PHONE:
        assert "interval" in browser.each("td", "it.dataset.label")[4]
        assert browser.each("td", "getComputedStyle(it, '::before').content")[4] != "none"
        assert not browser.texts("th")


@pytest.mark.parametrize("dark", [False, True])
def test_a_page_follows_the_theme(browser, report, dark):
    def brightness(selector, part):
        colour = browser.each(selector, f"getComputedStyle(it).{part}")[0]
        return np.mean(list(map(int, re.findall(r"\d+", colour)[:3])))

    browser.open(report[0], dark=dark)
    paper = brightness("body", "backgroundColor")
    assert (paper < 128) == dark and brightness(".table .index:not(.red)", "fill") < 60
    assert abs(brightness("td", "color") - paper) > 180 and abs(brightness(".plot text", "fill") - paper) > 120


def test_the_keys_drive_the_replay_that_was_opened_last(browser, report):
    first, second = ".game details:nth-of-type(1)", ".game details:nth-of-type(2)"
    browser.open(report[0])
    browser.click(f"{first} output")
    browser.press("End")
    assert re.match(r"Move (\d+) of \1\b", status(browser, first))
    browser.press("Home")
    browser.press("ArrowRight")
    browser.click(f"{second} summary")
    eventually(lambda: browser.texts(f"{second} .active"))
    for _ in range(2):
        browser.press("ArrowRight")
    assert status(browser, first).startswith("Move 1 of") and status(browser, second).startswith("Move 2 of")
    assert browser.each(".replay", "getComputedStyle(it).boxShadow != 'none'") == [False, True]
    assert browser.each(".keys", "getComputedStyle(it).visibility") == ["hidden", "visible"]


def test_keys_leave_the_page_alone_unless_the_reader_is_at_a_replay(browser, report):
    browser.open(report[0])
    for key in "ArrowRight", "Home":
        browser.press(key)
        assert browser.run("scrollY") == 0 and status(browser).startswith("Move 0 of")
    browser.run("document.querySelector('.replay').scrollIntoView()")
    browser.press("ArrowRight")
    assert status(browser).startswith("Move 1 of")
    browser.press("Home")
    eventually(lambda: browser.run("scrollY") == 0)
    assert status(browser).startswith("Move 1 of")


BROKEN_WORDS = """[...it.childNodes].filter(node => node.data).flatMap(node =>
    [...node.data.matchAll(/[a-z]+/gi)].filter(({index, 0: word}) => {
        const range = new Range();
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        return new Set([...range.getClientRects()].map(box => box.top)).size > 1;
    }).map(([word]) => word))"""


def test_each_learning_curve_has_room_and_a_yardstick(browser, report):
    browser.open(report[0])
    plots, curves = browser.boxes(".learning .plot"), browser.boxes(".learning g")
    assert len(plots) == len(browser.texts(".learning .level")) == 2
    assert all(curve["width"] > plot["width"] / 2 for plot, curve in zip(plots, curves, strict=True))
    assert JAPANESE in browser.texts(".key") and not browser.texts("img")  # as text, so the reader's fonts draw it
    assert any("measured once: 25.00%" in text for text in browser.texts("p"))


def test_the_report_of_all_games_is_short_and_linked(browser, page):
    browser.open(page("evaluate golf,aces_up,lucky_piles --deals test:2 --policy heuristic --max-steps 5"))
    assert browser.run("document.documentElement.scrollHeight") < 1500
    assert len(browser.texts("td a")) == 3
    browser.click("a[href='#game-golf']")
    eventually(lambda: browser.texts(".game[open] h2") == ["Golf"])
    assert 0 <= browser.boxes("#game-golf")[0]["top"] + 1 < browser.run("innerHeight")
    assert any("at cap" in note for note in browser.texts(".note"))


@pytest.fixture(scope="module")
def wide_report(tmp_path_factory):
    """Seven policies in 36 games, of which they trained on the first. Policy n wins n in ten deals, `heuristic` 3."""
    golf = evaluate("golf", "heuristic", "test:200")
    played_games = [find_game(invent(n) | {"name": f"a_long_name_of_game_{n}"}) for n in range(36)]
    history = History.of(played_games[:1], {})
    training = Training(
        "a_long_name_of_game_0", {}, curve=((1, 0.1), (2, 0.2)), heuristic_win_rate=0.3, history=history
    )
    entries = []
    for tenths in range(7):
        played = Played.blank(200)
        played.outcomes["won"] = np.arange(200) % 10 < tenths
        name = "heuristic" if tenths == 3 else f"runs/a_long_folder/seed{tenths}"
        entries.append(Entry(name, played, training=training))
    arenas = (replace(golf.arena, game=game, options=game.resolve({})) for game in played_games)
    games = [replace(golf, arena=arena, entries=entries, baseline=entries[3], notes=["Mind."]) for arena in arenas]
    combined(games).save_report(path := tmp_path_factory.mktemp("report") / "wide.html")
    return path


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_seven_policies_in_36_games_fit_the_screen(browser, wide_report, width):
    browser.open(wide_report, width)
    assert all(box["left"] >= 0 and box["right"] <= width for box in browser.boxes("td, .gains .points, .key"))
    assert max(browser.each(".gains .points", "it.scrollWidth - it.parentNode.clientWidth")) <= 1
    assert browser.texts(".gains .points")[6:12] == ["•+30.0", "•+20.0", "•+10.0", "•-10.0", "•-20.0", "•-30.0"]
    assert len(browser.texts(".gains .trained")) == 6 + 1  # and the legend's
    assert len(browser.texts(".cell.gain")) == len(browser.texts(".cell.loss")) == 3 * 37
    assert not any(browser.each("th, td:first-child, td a, .gains .name, .gains .policy", BROKEN_WORDS))
    assert browser.boxes(".caution")[0]["bottom"] < browser.boxes("table")[0]["top"]
    assert len(set(browser.each(".learning g circle", "getComputedStyle(it).fill"))) == 7
