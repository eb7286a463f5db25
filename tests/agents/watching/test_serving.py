"""The server of the table in a browser: free play, and what it refuses."""

import copy
import itertools
import json
import socket
import threading

import psutil
import pytest

from helpers import WORKED_EXAMPLE
from serving import Guest, served
from solitaire_agents.playing.replay import Replay
from solitaire_agents.watching.serving.app import make_app
from solitaire_agents.watching.serving.free_play import FreePlay
from solitaire_agents.watching.serving.gestures import action_of_gesture
from solitaire_agents.watching.serving.guards import MOST_REQUESTS, MOST_VISITORS
from solitaire_agents.watching.serving.requests import Request, make_move
from solitaire_agents.watching.serving.sitting import Sitting
from solitaire_agents.watching.serving.view import view_of
from solitaire_agents.watching.serving.workers import Workers
from solitaire_envs import InputError
from solitaire_envs.core.cards import card_face, card_name
from solitaire_envs.registry import find_game


class OwnWork(Workers):
    """Does each job in this process."""

    def prepare(self, game, options, here=True):
        super().prepare(game, options, here)

    def run(self, job, *arguments):
        return job(*arguments)


def app_in(folder, game="aces_up", helpers=None, hosts=("localhost",), prefix=""):
    game = find_game(game)
    return make_app(FreePlay(folder, game, game.resolve({}), helpers or OwnWork()), hosts, prefix)


@pytest.fixture
def guest(tmp_path):
    guest = Guest(app_in(tmp_path).test_client())
    guest("new", deal="42")
    return guest


def test_moves_go_back_and_forth_and_outlast_a_restart(guest, tmp_path):
    for move in WORKED_EXAMPLE[:4]:
        guest("move", text=move)
    before = guest("go", to=2)
    assert (before["table"]["moves"], before["table"]["undone"], before["table"]["made"]) == (2, 2, "Discard 2♦.")
    guest("open", game="golf")
    restarted = copy.copy(guest.client)
    restarted.application = app_in(tmp_path)
    again = Guest(restarted)
    assert again("open").items() >= before.items() and before["deal"] == "42"
    assert again("go", to=99)["table"]["moves"] == 4 and again("go", to=0)["table"]["undone"] == 4
    assert again("move", source="t2")["table"]["undone"] == 0
    assert "another window" in again("move", 422, text="deal", moves=0)


@pytest.mark.parametrize(
    ("game", "deal", "gesture", "answer"),
    [
        ("aces_up", 42, ("t0", 1, None), "t0>x"),
        ("aces_up", 42, ("stock", 1, None), "deal"),
        ("aces_up", 42, ("t3", 1, None), "K♦ has no legal move."),
        ("aces_up", 42, ("t3", 1, "t1"), "t1 is not empty"),
        ("aces_up", 42, ("t3", 2, "t1"), "No such card can be taken from t3."),
        ("aces_up", 42, ("t9", 1, None), "Unknown place"),
        ("pyramid", 3, ("p23", 1, "p21"), "p21+p23"),
        ("pyramid", 3, ("p21", 1, None), "p21+p23"),
        ("pyramid", 3, ("p21", 1, "p0"), "p0 is covered by p1 and p2."),
        ("pyramid", 3, ("s", 1, "w"), "deal"),
        ("tri_peaks", 3, ("p0", 1, "h0"), "p0 is covered by p3 and p4."),
        ("klondike", 1, ("t6", 2, "t0"), "No such card can be taken from t6."),
    ],
)
def test_a_gesture_is_a_move_or_has_a_reason(game, deal, gesture, answer):
    game = find_game(game)
    try:
        found = game.action_name(action_of_gesture(Replay(game, game.resolve({}), deal).start(), *gesture))
    except InputError as error:
        found = str(error)
    assert answer in found


@pytest.mark.parametrize("name", ["klondike", "aces_up", "yukon", "tri_peaks", "pyramid_thirteen"])
def test_no_table_and_no_refusal_names_a_hidden_card(tmp_path, name):
    game = find_game(name)
    options = game.resolve({})
    sitting = Sitting.begin(tmp_path / "game.json", Replay(game, options, 3), 100)
    for _ in range(3):
        board = sitting.board
        state = board.episode.state
        seen, real = ({card for pile in itertools.chain(*(table[zone.key] for zone in game.zones)) for card in pile}
                      for table in (game.known_table(state, options), game.read(state)))  # fmt: skip
        told = [json.dumps(view_of(sitting), ensure_ascii=False)]
        places = [spot.name for spot in board.spots]
        gestures = [Request(source=one, target=other) for one in places for other in (None, *places)]
        for request in (*gestures, *(Request(text=move) for move in game.actions[:: len(game.actions) // 200 + 1])):
            try:
                make_move(sitting, request)
                sitting.go_to(len(sitting.moves) - 1)
            except InputError as error:
                told.append(str(error))
        text = " ".join(told)
        assert real - seen and any(card_face(card) in text for card in seen if card > 0)
        assert not [card for card in real - seen if card_face(card) in text or card_name(card) in text]
        sitting.play(board.legal[0])


def test_help_from_the_agent_and_the_solver(guest):
    assert guest("hint").items() >= {"message": "pretrained would play: Discard 3♠.", "choices": []}.items()
    for move in WORKED_EXAMPLE[:2]:
        guest("move", text=move)
    guest("new", game="golf", deal="1")
    hint = guest("hint", game="golf")
    while not hint["choices"]:
        guest("move", game="golf", text="deal")
        hint = guest("hint", game="golf")
    assert hint["measure"] == "chance" and hint["places"] and hint["choices"][0]["words"] in hint["message"]
    assert len(hint["choices"]) > 1 and all(0 <= choice["score"] <= 1 for choice in hint["choices"])
    assert "The solver sees the hidden cards" in guest("solve")["message"]
    assert "Finish the game first" in guest("review", 422) and guest.client.get("/replay").status_code == 422

    lined_up = guest("finish", agent="heuristic")["table"]
    assert lined_up["moves"] == 2 and lined_up["undone"] > 12
    assert guest("go", to=999)["table"]["ending"].startswith(("Won", "Lost"))


def test_after_a_game_the_agent_plays_its_deal_and_the_losing_move_is_found(guest):
    for _ in range(12):
        guest("move", text="deal")
    assert "Resigned after 12 moves" in guest("resign")["table"]["ending"]
    assert guest("move", 422, text="t0>x") == "The game is over."
    review = guest("review", agent="heuristic")
    assert review["agent"].startswith("heuristic on this deal: ")
    assert f"Move {review['losingMove']} lost the game: deal" in review["hindsight"]
    assert "played by heuristic" in guest.client.get("/replay?agent=heuristic").text
    assert "played by you. Resigned" in guest.client.get("/replay").text
    assert not guest("go", to=12)["table"]["ending"]


def test_while_one_visitor_waits_for_help_all_can_move(tmp_path):
    asked, answered = threading.Event(), threading.Event()

    class Slow(OwnWork):
        def run(self, job, *arguments):
            asked.set()
            assert answered.wait(60)
            return []

    app = app_in(tmp_path, helpers=Slow())
    waiting, other = Guest(app.test_client()), Guest(app.test_client())
    answers = []
    (thread := threading.Thread(target=lambda: answers.append(waiting.post("finish")))).start()
    assert asked.wait(60) and other("move", text="deal") and waiting("move", text="deal")
    assert "still being answered" in waiting("solve", 429)
    answered.set()
    thread.join()
    assert "You moved while" in answers[0].text


def test_visitors_have_games_of_their_own(guest):
    other = Guest(guest.client.application.test_client())
    other("new", deal="7")
    other("move", text="deal")
    assert (guest("open")["deal"], guest("open")["table"]["moves"]) == ("42", 0)
    stranger = guest.client.application.test_client()
    assert stranger.post("/api/open", json={}).status_code == 403


def test_no_request_names_a_file_a_module_or_another_policy(guest, tmp_path):
    (tmp_path / "mine.toml").write_text('name = "mine"\npiles = [26, 26]\nmatch = 13\n')
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for game in tmp_path / "mine.toml", f"{tmp_path}/mine.py:game", "os:getcwd":
        assert "Unknown game" in guest("open", 422, game=str(game)[-100:])
    for agent in f"{tmp_path}/mine.py:act", "search,nodes=1000000000", "llm:any", "random":
        assert "Unknown agent" in guest("hint", 422, agent=agent[-100:])
    assert "whole number" in guest("new", 422, deal="deals.txt") and not (tmp_path / "ran").exists()
    assert "options" in guest("new", 400, options={}) and "count" in guest("move", 400, count=0)
    named = Guest(app_in(tmp_path, tmp_path / "mine.toml").test_client())
    assert named("open")["game"] == named("open", game="mine")["game"] == "mine"


def test_other_sites_cannot_drive_it(guest):
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert guest.post("move", headers, text="deal").status_code == 403
    assert guest.client.get("/replay", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert guest.client.post("/api/move", data='{"text": "deal"}', content_type="text/plain").status_code == 415
    assert guest.client.get("/", headers={"Host": "other.example"}).status_code == 400
    page = guest.client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200 and "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert guest("open")["table"]["moves"] == 0


def test_requests_are_limited_in_size_and_number(guest):
    assert guest.post("move", text="deal" + " " * 3000).status_code == 413
    codes = [guest.post("nothing").status_code for _ in range(2 * MOST_REQUESTS.amount + 1)]
    assert 429 in codes and codes[0] == 403
    assert Guest(guest.client.application.test_client())("open")


def test_the_table_takes_only_so_many_visitors(tmp_path):
    client = app_in(tmp_path).test_client(use_cookies=False)

    def visit(number):
        cookie = {"Cookie": f"solitaire-rl-80={number:048x}"}
        return client.post("/api/open", json={"game": "none"}, headers=cookie, environ_base={"REMOTE_ADDR": number})

    assert {visit(number).status_code for number in range(MOST_VISITORS)} == {422}
    assert "full" in visit(MOST_VISITORS).text and visit(0).status_code == 422


def test_a_move_that_cannot_be_saved_is_not_made(guest, tmp_path):
    (record,) = tmp_path.glob("*/*.json")
    record.unlink()
    record.parent.rmdir()
    assert "Cannot write" in guest("move", 422, text="deal") and guest("open")["table"]["moves"] == 0


def test_bad_arguments(cli, tmp_path):
    assert "Add --study" in cli("serve", "golf", "--deals", "test:3", status=2)
    assert "Unknown game" in cli("serve", "golv", "--port", 0, status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in cli("serve", "--port", taken.getsockname()[1], status=2)


@pytest.mark.slow
def test_with_a_host_it_is_behind_a_link_that_outlasts_it_and_workers_help(tmp_path):
    with served(tmp_path, "golf", "--host", "127.0.0.1") as server:
        guest = Guest(address=server.address)
        bare = f"http://127.0.0.1:{server.port}/"
        assert len(server.address) > len(bare) + 20
        assert {guest.client.get(bare + path).status_code for path in ("", "wrong/", "replay")} == {404}
        guest("new", game="aces_up", deal="42")
        assert "Discard" in guest("hint", game="aces_up", agent="heuristic")["message"]
        guest("move", game="aces_up", text="t0>x")
        for _ in range(3):
            guest("solve", game="aces_up")
        workers = [
            child for child in psutil.Process(server.pid).children() if "LokyProcess" in " ".join(child.cmdline())
        ]
        assert len(workers) == 3
        workers[0].kill()
        psutil.wait_procs(workers, timeout=60)
        assert "can be won" in guest("solve", game="aces_up")["message"]
    with served(tmp_path, "--host", "127.0.0.1", port=server.port) as restarted:
        assert restarted.address == server.address and guest("open", game="aces_up")["table"]["moves"] == 1
