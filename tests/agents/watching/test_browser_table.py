"""The table in Chromium and in Firefox: whole games by mouse, touch and keyboard."""

import itertools
import time
from functools import cache

import pytest

from browsers import DESKTOP, PHONE, chromium, firefox
from serving import served
from solitaire_agents.playing.replay import Replay
from solitaire_agents.watching.players import replay_of
from solitaire_agents.watching.serving.gestures import targets_on
from solitaire_envs.registry import find_game
from solitaire_envs.registry.games import BUNDLED
from solitaire_envs.render.scene import stands_for
from solitaire_envs.telling.boards import Move

pytestmark = pytest.mark.slow

WAYS = "mouse taps", "mouse drags", "touch taps", "touch drags", "keys"


@pytest.fixture(scope="module", params=[chromium, firefox], ids=lambda start: start.__name__)
def browser(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with served(tmp_path_factory.mktemp("table"), "aces_up") as server:
        yield server.address


def until(browser, expression):
    deadline = time.monotonic() + 300  # a game may be compiling
    while not (value := browser.run(expression)):
        assert time.monotonic() < deadline, message(browser)
        time.sleep(0.01)
    return value


def settle(browser):
    until(browser, "document.querySelector('.table').getAttribute('aria-busy') == 'false'")


def click(browser, selector):
    browser.click(selector)
    settle(browser)


def message(browser):
    return browser.texts("#message")[0]


def moves_made(browser):
    return int(browser.texts("#status")[0].split()[1].rstrip("."))


def start(browser, address, game, deal, width=DESKTOP):
    browser.open(f"{address}?game={game}", width)
    settle(browser)
    browser.write("#deal", str(deal))
    click(browser, "#picker button")


def point_of(browser, place, count=1):
    """Near the top of a card, where no other covers it."""
    return browser.run(f"""(it => {{
        let box = it.getBoundingClientRect();
        if (box.top < 150 || box.top > innerHeight - 150) scrollBy(0, box.top - innerHeight / 2);
        box = it.getBoundingClientRect();
        return [box.left + box.width / 2, box.top + 8 + scrollY];
    }})(document.querySelector('[data-place={place}][data-count="{count}"]'))""")


def stroke(browser, pointer, *picks):
    points = [point_of(browser, *pick) for pick in picks]
    scrolled = browser.run("scrollY")
    first, *rest = ((x, y - scrolled) for x, y in points)
    browser.stroke(pointer, first, *[(first[0] + 20, first[1] + 20)] * len(rest), *rest)


def key_to(browser, place, count=1):
    browser.run("document.activeElement.closest('.table') || document.querySelector('.table').focus()")
    for _ in range(50):
        if browser.run("document.activeElement.dataset.place") == place:
            break
        browser.press("ArrowRight")
    for _ in range(count - 1):
        browser.press("ArrowUp")
    browser.press("Enter")


def make(browser, way, source, count, target):
    """With no target, a card is tapped twice, and the stock once."""
    picks = [(source, count), (target, 1) if target else (source, count)][: 1 if source == "stock" else 2]
    pointer = way.split()[0]
    if way.endswith("drags") and target:
        stroke(browser, pointer, *picks)
    else:
        for pick in picks:
            key_to(browser, *pick) if way == "keys" else stroke(browser, pointer, pick)
    settle(browser)


def gesture_of(move):
    """(source, count, target)"""
    if not move.places:
        stock = next(spot for spot in move.before.spots if spot.zone.kind == "stock")
        return (stock.name, 1, None) if stock.name == "stock" else None
    source, word = move.places
    count = 1 if move.is_pair else len(move.cards)
    return (
        source,
        count,
        next((each for each in targets_on(move.before)[f"{source}:{count}"] if stands_for(word, each)), None),
    )


def play(browser, move, way):
    if gesture := gesture_of(move):
        make(browser, way, *gesture)
    else:  # the stock's top card is in play
        browser.press("d") if way == "keys" else browser.click("#dealing button")
        settle(browser)


@cache
def game_of(name, deal, player):
    return replay_of(find_game(name), {}, deal, player, 0)


@pytest.mark.parametrize(
    ("name", "deal", "player", "ways"),
    [
        *(("aces_up", 42, "solver", [way]) for way in ("mouse taps", "touch taps", "keys")),
        ("lucky_piles", 7, "solver", WAYS),
        ("klondike", 1, "solver", WAYS),
        ("pyramid", 3, "solver", WAYS),
        ("canfield", 1, "heuristic", WAYS),
        ("spider", 1, "heuristic", WAYS),
    ],
)
def test_a_whole_game(browser, address, name, deal, player, ways):
    replay = game_of(name, deal, player)
    start(browser, address, name, deal)
    for number, (move, way) in enumerate(zip(replay.start().line(replay.actions), itertools.cycle(ways)), start=1):
        play(browser, move, way)
        assert moves_made(browser) == number, (move.name, way, message(browser))
    assert f"Cleared {replay.end().episodes[0].cleared} of" in browser.texts("#status")[0]
    assert message(browser).startswith("Won after") == (replay.how_it_ended() == "won")


def test_a_reason_undo_a_hint_a_reload_and_a_review(browser, address):
    start(browser, address, "aces_up", 42, PHONE)
    make(browser, "mouse drags", "t3", 1, "t1")
    assert "t1 is not empty" in message(browser) and not browser.texts("[transform]")
    make(browser, "touch taps", "t0", 1, None)
    stroke(browser, "mouse", ("t3", 1))
    assert browser.each(".target", "it.dataset.place") == ["t0"] and len(browser.texts(".held")) == 1
    browser.write("#typed", "2d")
    click(browser, "#typing button")
    click(browser, "#undo")
    browser.open(f"{address}?game=aces_up", PHONE)
    settle(browser)
    assert moves_made(browser) == 1
    click(browser, "#redo")
    assert message(browser) == "Discard 2♦."

    browser.click("#hint")
    until(browser, "document.querySelector('.hinted')?.dataset.place")
    assert "would play: Deal" in message(browser) and browser.each(".hinted", "it.dataset.place") == ["stock"]
    browser.click("#finish")
    until(browser, "document.querySelector('#status').textContent.includes('Moves: 5.')")
    browser.click("#finish")
    click(browser, "#resign")
    browser.click("#review")
    assert "pretrained on this deal" in until(browser, "document.querySelector('#fared').textContent")
    browser.open(browser.each("#agent-replay", "it.href")[0])
    assert "Move 0 of" in browser.texts("output")[0]


def test_every_bundled_game_is_drawn_and_takes_a_move(browser, address):
    if "Firefox" in browser.run("navigator.userAgent"):
        pytest.skip("One browser will do for so many games.")
    browser.open(address, PHONE)
    settle(browser)
    for name in BUNDLED:
        game = find_game(name)
        replays = (Replay(game, game.resolve({}), deal) for deal in itertools.count(1))
        replay = next(each for each in replays if each.start().legal)
        browser.run(f"(it => (it.value = {name!r}, it.onchange()))(document.querySelector('#game'))")
        settle(browser)
        browser.run(f"(document.querySelector('#deal').value = {replay.deal}, picker.requestSubmit())")
        settle(browser)
        board = replay.start()
        assert len(browser.texts(".table g")) == sum(len(spot.showing) for spot in board.spots), name
        assert browser.run("document.documentElement.scrollWidth") <= PHONE, name
        play(browser, Move(board, board.legal[0]), "touch taps")
        assert moves_made(browser) == 1, (name, message(browser))


def test_a_person_goes_through_a_study(browser, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    with served(tmp_path, "aces_up", "--study", "class", "--deals", "42") as server:
        browser.open(server.address, PHONE)
        settle(browser)
        browser.write("#name", name)
        click(browser, "#joining button")
        click(browser, "#practise")
        assert "does not count" in browser.texts("#progress")[0]
        click(browser, "#next")
        assert browser.texts("#progress") == [f"{name}: deal 1 of 1."] and not browser.texts("img, #undo, #hint, #next")
        replay = game_of("aces_up", 42, "solver")
        for move in replay.start().line(replay.actions):
            play(browser, move, "touch taps")
        assert message(browser).startswith("Won after") and "Thank you" in browser.texts("#progress")[0]
