"""A study: people play fixed deals with no help, and `compare` sets them beside an agent."""

import copy
import json
import threading

import pytest
import requests

from serving import Guest, served
from solitaire_agents import compare, evaluate
from solitaire_agents.playing.studies import Study
from solitaire_agents.watching.players import replay_of
from solitaire_agents.watching.serving.app import make_app
from solitaire_agents.watching.serving.study_play import StudyPlay
from solitaire_envs.registry import find_game

DEALS = 700_001, 700_002, 700_003, 700_004
HOSTILE = "=1+1 ../<img src=x>"


@pytest.fixture
def study(tmp_path):
    game = find_game("golf")
    (tmp_path / "class").mkdir()
    study = Study(tmp_path / "class", game, game.resolve({"wrap": True}), DEALS, game.max_steps)
    study.save()
    return study


@pytest.fixture
def app(study):
    return make_app(StudyPlay(study), ["localhost"])


def joined(app, name):
    guest = Guest(app.test_client())
    guest("join", name=name)
    return guest


def play_as(guest, study, policy, deals):
    for deal in deals:
        guest("next")
        for move in replay_of(study.game, study.options, deal, policy, 0).record()["moves"]:
            guest("move", text=move)


def test_the_server_refuses_help_and_a_second_try_and_never_tells_a_deal(app, study):
    guest = Guest(app.test_client())
    assert "name first" in guest("next", 422)
    answers = [guest("open"), guest("join", name=" Ann  Lee "), guest("practise"), guest("move", text="deal")]
    answers += [guest("next"), guest("move", text="deal")]
    assert answers[2]["study"]["isPractice"] and answers[4]["table"]["moves"] == 0
    for command in "go", "hint", "solve", "finish", "review", "new":
        assert "no undo" in guest(command, 403)
    assert guest.client.get("/replay").status_code == 403
    assert all("Finish this deal first" in guest(command, 422) for command in ("next", "practise"))
    assert "taken" in Guest(app.test_client())("join", 422, name="ANN LEE")
    assert "already play as Ann Lee" in guest("join", 422, name="Bob")
    for _ in DEALS[1:]:
        answers += [guest("resign"), guest("next")]
    answers.append(guest("resign"))
    assert "every deal" in guest("next", 422) and "over" in guest("move", 422, text="deal")
    assert "7000" not in json.dumps(answers).replace(",", "") + guest.client.get("/").text

    (person,) = study.people()
    first, *rest = person.records()
    assert [record["deal"] for record in (first, *rest)] == list(DEALS)
    assert first["moves"] == ["deal"] and first["times"] == sorted(first["times"]) and len(first["times"]) == 2


@pytest.mark.parametrize("name", ["", "  ", "a" * 41, "a\x1b[0m", "\u202eann"])
def test_a_name_is_short_and_printable(app, name):
    assert "1 to 40 printable" in Guest(app.test_client())("join", 422, name=name)


def test_a_restart_finds_each_person_at_the_same_game(app, study):
    playing, practising = joined(app, "Ann"), joined(app, "Bob")
    for guest, commands in (playing, ["practise", "next"]), (practising, ["next", "resign", "practise"]):
        for command in commands:
            guest(command)
        before = guest("move", text="deal")
        client = copy.copy(guest.client)
        client.application = make_app(StudyPlay(Study.read(study.folder)), ["localhost"])
        assert Guest(client)("open").items() >= before.items()
    assert "taken" in Guest(client.application.test_client())("join", 422, name="ann")


@pytest.mark.slow
def test_compare_has_a_row_for_each_person_and_one_for_all(app, study, cli, tmp_path):
    assert "Nobody has begun" in cli("compare", "class", status=2)
    play_as(joined(app, "Ann"), study, "solver", DEALS[:3])
    play_as(tired := joined(app, HOSTILE), study, "heuristic", DEALS[:2])
    tired("next")
    tired("move", text="deal")
    joined(app, "Late")("next")
    agent = evaluate("golf", "search", list(DEALS), options=study.options)
    agent.save_json(tmp_path / "agent.json")

    text = " ".join(cli("compare", "class", "agent.json", "--report", "report.html").split())
    assert "mean of 2 people" in text and "over both people and deals" in text and "search" in text
    assert "began 1 game that they did not finish. Each counts as resigned" in text
    assert "first 3 of the study's 4 deals" in text and "not having begun 3 deals: Late" in text
    result = compare([study.folder, agent])
    assert result.outcomes["person: Ann"]["won"].all()
    theirs = result.outcomes[f"person: {HOSTILE}"]
    assert (theirs[:2] == result.outcomes["heuristic"][:2]).all() and theirs[2]["resigned"] and theirs[2]["moves"] == 1

    result.save_csv(tmp_path / "people.csv")
    assert ",=" not in (tmp_path / "people.csv").read_text() and "<img" not in (tmp_path / "report.html").read_text()
    assert all(path.name.isalnum() for path in study.folder.iterdir() if path.is_dir())
    assert "Won after" in cli("replay", "class", "--deal", DEALS[1], "--policy", "Ann")


@pytest.mark.slow
def test_a_study_becomes_a_dataset(app, study, cli, tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    assert "Nobody has made a move" in cli("export", "class", status=2)
    play_as(joined(app, "Ann"), study, "solver", DEALS[:2])
    assert "leave out" in cli("export", "class", "--policy", "random", status=2)
    cli("export", "class")
    assert [episode.rewards.sum() for episode in minari.load_dataset("golf/people-v0").iterate_episodes()] == [1, 1]


def test_a_folder_holds_one_study(study, cli, tmp_path):
    def refusal(*arguments):
        return " ".join(cli("serve", *arguments, "--port", 0, status=2).split())

    assert "other rules or deals" in refusal("golf", "--study", "class")
    assert "other rules or deals" in refusal("--study", "class", "--deals", "test:4")
    assert "needs a game and its deals" in refusal("golf", "--study", "new")
    assert "at most 1,000 deals" in refusal("golf", "--study", "new", "--deals", "test:1001")
    assert "holds no study" in refusal("golf", "--study", ".", "--deals", "test:3") and not (tmp_path / "new").exists()


@pytest.mark.slow
def test_a_killed_server_loses_no_move_that_it_answered(tmp_path):
    arguments = "klondike", "--option", "draw=1", "--study", "class", "--deals", "test:2"
    answered = {}

    def deal_on(guest):
        try:
            while True:
                answered[guest] = guest("move", text="deal")["table"]["moves"]
                if answered[guest] == 10:
                    server.kill()
        except requests.RequestException:
            pass

    with served(tmp_path, *arguments) as server:
        guests = [Guest(address=server.address) for _ in range(4)]
        for number, guest in enumerate(guests):
            guest("join", name=f"Guest {number}")
            guest("next")
        threads = [threading.Thread(target=deal_on, args=(guest,)) for guest in guests]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    with served(tmp_path, *arguments, port=server.port):
        assert max(answered.values()) >= 10
        assert all(guest("open")["table"]["moves"] - answered.get(guest, 0) in (0, 1) for guest in guests)
