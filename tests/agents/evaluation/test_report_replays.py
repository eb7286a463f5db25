"""A report's replays are games that were counted, and worth watching."""

import json
import re

import numpy as np
import pytest

from solitaire_agents import evaluate


def replays_in(result, path):
    result.save_report(path)
    return list(map(json.loads, re.findall('<script type="application/json">(.*?)</script>', path.read_text())))


def moves_of(replay):
    frames = replay["lines"][0]["frames"][:-1]
    return [next(choice["name"] for choice in frame["choices"] if choice["played"]) for frame in frames]


def own_chance(batched):
    """A policy that never plays a deal twice alike."""
    rng = np.random.default_rng(0)

    def act(observations, masks):
        return (rng.random(masks.shape) * masks).argmax(axis=-1)

    act.batched = batched
    return act


@pytest.mark.parametrize("batched", [True, False])
def test_a_policy_with_its_own_generator_is_shown_as_it_was_counted(tmp_path, batched):
    def evaluated(**keeping):
        return evaluate("golf", {"mine": own_chance(batched)}, "test:60", options={"wrap": True}, **keeping)

    evaluated(keep_games=True).save_games(tmp_path / "games.jsonl")
    counted = {(game["deal"], game["policy"]): game for game in map(json.loads, (tmp_path / "games.jsonl").open())}
    replays = replays_in(evaluated(), tmp_path / "report.html")
    captions = [re.match(r"Deal (\d+), played by (\w+)\. (\w+)", replay["caption"]).groups() for replay in replays]
    assert {policy for _, policy, _ in captions} == {"mine", "heuristic"}
    for replay, (deal, policy, ending) in zip(replays, captions, strict=True):
        game = counted[int(deal), policy]
        assert moves_of(replay) == game["moves"] and (ending == "Won") == game["won"]


def test_a_policy_that_repeats_itself_shows_its_opinions(tmp_path):
    replays = replays_in(evaluate("golf", "pretrained", "test:40"), tmp_path / "report.html")
    assert {replay["measure"] for replay in replays if "pretrained" in replay["caption"]} == {"chance"}


@pytest.mark.slow
def test_a_game_that_wanders_to_the_cap_is_not_shown(tmp_path):
    result = evaluate("klondike", "random", "test:20")
    assert (result.outcomes["random"]["truncated"] & result.outcomes["heuristic"]["won"]).any()
    replays = replays_in(result, tmp_path / "report.html")
    assert replays and not any("the cap" in replay["caption"] for replay in replays)


def test_of_many_games_each_shows_one_of_the_best_policy(tmp_path):
    games = ["yukon", "wasp", "westcliff", "whitehead", "easthaven"]
    result = evaluate(games, "random", "test:20")
    replays = replays_in(result, tmp_path / "report.html")
    assert len(replays) == len(games) and not any("played by random." in replay["caption"] for replay in replays)
    for replay, game in zip(replays, result, strict=True):
        assert ("Won after" in replay["caption"]) == any(each["won"].any() for each in game.outcomes.values())
        assert not replay["hindsight"]


@pytest.mark.slow
def test_a_report_says_what_the_generalist_learned_and_where_its_curve_was_measured(tmp_path):
    evaluate(["wasp", "whitehead"], "generalist", "test:2").save_report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert "Measured in the mean of 199 games" in text and "trained on none of these games" in text
