"""`review`, against solving after every move."""

import json
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from helpers import ROOT, wins
from solitaire_agents import evaluate, review
from solitaire_agents.playing.hindsight import look_back
from solitaire_agents.solvers.jobs import solve_state
from solitaire_agents.watching.players import replay_of
from solitaire_envs.registry import find_game


def verdicts_along(replay, nodes):
    return [solve_state(replay.game, batch.states(0), nodes).verdict for batch in replay.walk()]


@pytest.mark.parametrize(
    ("name", "policy", "options", "deals"),
    [
        ("golf", "heuristic", {}, "1-12"),
        ("golf", "random", {"wrap": True}, "1-4"),
        ("aces_up", "heuristic", {"forced_discards": True, "lone_moves": False}, "1-20"),
        ("freecell", "random,mask_repeats=true", {"cells": 2}, "1-5"),
        ("klondike", "heuristic", {}, "1-5"),
    ],
)
def test_bisection_agrees_with_solving_after_every_move(name, policy, options, deals):
    found, blamed = review(name, policy, deals, options=options), 0
    played = evaluate(name, policy, deals, options=options, baseline=policy)
    assert [result["deal"] for result in found.results] == played.deals[~played.outcomes[policy]["won"]].tolist()
    for result in found.results:
        replay = replay_of(find_game(name), options, result["deal"], policy, 0)
        verdicts = verdicts_along(replay, found.to_dict()["nodes"])
        assert result["verdict"] == verdicts[0] and "unknown" not in verdicts
        if verdicts[0] == "won":
            assert result["losing_move"] == (verdicts.index("lost") if "lost" in verdicts else None)
            moves = list(map(replay.game.action_name, replay.actions[: result["winnable_until"]]))
            assert wins(replay.game.env_id, {"deal": replay.deal}, moves + result["winning_line"], **options)
            blamed += result["played"] is not None
    assert blamed >= 2


def test_the_golf_heuristic_loses_deal_1_at_move_15(cli, tmp_path):
    output = cli("review", "golf", "--policy", "heuristic", "--deals", "1", "--json", "review.json")
    stored = json.loads((tmp_path / "review.json").read_text())
    assert (stored["format"], stored["game"], stored["options"]["wrap"]) == (1, "golf", False)
    assert stored["results"][0].items() >= {"deal": 1, "verdict": "won", "losing_move": 15}.items()
    assert "Move 15 lost the game" in output and "hindsight" in output
    assert "hindsight" not in cli(
        "review", "golf", "--policy", "heuristic", "--deals", "1-2", "--option", "open_stock=true"
    )


def test_giving_up_is_blamed_on_a_deal_although_a_position_has_no_idle_turn():
    def only_deal(observations, masks):
        return np.full(len(masks), masks.shape[1] - 1)

    only_deal.encoding = "cards"
    _, info = gym.make_vec("Klondike-v0", 100, encoding="cards", deals="test:100").reset()
    blocked = info["deal"][info["action_mask"].sum(axis=1) == 1][:4]  # only a card from the stock can move
    winnable = [result for result in review("klondike", only_deal, blocked).results if result["verdict"] == "won"]
    assert all(each["moves"] == 18 and each["played"]["move"] == "deal" for each in winnable)
    # In the second pass, it dealt past the last card that could be played.
    assert any(9 < each["losing_move"] < 18 for each in winnable)


@pytest.mark.parametrize("nodes", [1, 300, 3000, 30_000])
def test_a_small_budget_blames_no_move_wrongly(nodes):
    for deal in 1, 3:
        replay = replay_of(find_game("golf"), {}, deal, "heuristic", 0)
        truth, found = look_back(replay, 4_000_000), look_back(replay, nodes)
        assert found.verdict == truth.verdict
        if truth.losing_move:
            assert found.winnable_until < truth.losing_move <= found.losing_move


def test_what_the_solver_cannot_tell_is_said():
    found = review("golf", "heuristic", [1, 20_001], nodes=10)
    assert [(each["verdict"], each["played"]) for each in found.results] == [("won", None), ("unknown", None)]
    assert all(words in str(found) for words in ("cannot decide the deal", "cannot tell the move", "--nodes"))


def row(found, label):
    return next(int(line.split()[-2]) for line in str(found).splitlines() if line.startswith(label))


def test_games_that_end_while_still_winnable_are_counted():
    capped = review("lucky_piles", "heuristic", "1-5", max_steps=3)
    assert row(capped, "still winnable at the cap") == 5 and row(capped, "still winnable when") == 0
    stuck = review("lucky_piles", "random,mask_repeats=true", "1-6", nodes=20_000)
    still = [each for each in stuck.results if each["ended"] == "mask_repeats" and each["winning_line"]]
    assert row(stuck, "still winnable when") == sum(each["winnable_until"] == each["moves"] for each in still) > 0


@pytest.mark.slow
def test_workers_change_nothing():
    assert review("golf", "random", "1-20", workers=2).to_dict() == review("golf", "random", "1-20").to_dict()


def test_the_manual_shows_what_review_and_solve_do(cli, capsys):
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("review.md", "solvers.md"))
    finding = cli("review", "golf", "--policy", "heuristic", "--deals", "1").split("\n\n")[-1]
    assert " ".join(finding.split()) in " ".join(pages.split())
    for example in re.findall(r"```python\n(.*?)```", pages, re.S):
        exec(example, {})
    winnable = sum(result["verdict"] == "won" for result in json.loads(Path("golf.json").read_text())["results"])
    assert capsys.readouterr().out.split()[-2:] == ["15", str(winnable)]
