"""Evolution of the formula's weights, and the general evaluators that it made."""

import numpy as np
import pytest
from safetensors.numpy import load_file

from solitaire_agents import evaluate, load_policy, train
from solitaire_agents.games.building.formula import Term
from solitaire_envs import InputError, describe, invent
from solitaire_envs.registry import find_game, find_games

TINY = {"algorithm": "evolution", "steps": 512, "checkpoints": 2, "nodes": 10, "validation_deals": "validation:2"}
EDITED = describe("tri_peaks") | {"name": "mine", "wrap": False}


def changes_of(run):
    (changes,) = (
        array for name, array in load_file(run / "checkpoint.safetensors").items() if name.startswith("weights/")
    )
    return changes


def wins(game, spec, deals):
    return evaluate(game, {"it": spec}, deals, baseline="it").outcomes["it"]["won"]


def test_the_weights_depend_on_neither_the_threads_nor_a_stop(tmp_path):
    recipe = TINY | {"game": ["tri_peaks", "pyramid"], "steps": 1_024, "replays": 2}
    whole = train(recipe, tmp_path / "whole", threads=1)

    def stop(row):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        train(recipe, tmp_path / "broken", callbacks=stop, threads=3)
    halfway = changes_of(tmp_path / "broken")
    resumed = train(recipe, tmp_path / "broken", resume=True, threads=3)
    assert (changes_of(whole) == changes_of(resumed)).all()
    assert halfway.any() and (halfway != changes_of(whole)).any()


def test_a_run_with_replays_stops_at_its_steps(tmp_path):
    rows = []
    plain = train(TINY | {"game": "tri_peaks", "checkpoints": 1}, tmp_path / "plain")
    run = train(TINY | {"game": "tri_peaks", "checkpoints": 1, "replays": 100}, tmp_path / "run", callbacks=rows.append)
    assert [row["steps"] for row in rows] == [512]
    assert (changes_of(plain) != changes_of(run)).any()


@pytest.mark.slow
def test_a_game_changes_no_weight_that_does_not_bear_on_it(tmp_path):
    hidden, open_cards = (
        changes_of(train(TINY | {"game": game}, tmp_path / game)).any(axis=0) for game in ("yukon", "bakers_game")
    )
    assert hidden[0, Term.FACE_DOWN] and not hidden[0, Term.IN_CELLS] and not hidden[1].any()
    assert open_cards[1, Term.IN_CELLS] and not open_cards[1, Term.FACE_DOWN] and not open_cards[0].any()


def test_a_run_plays_every_game_of_its_family_and_no_other(tmp_path):
    run = train(TINY | {"game": EDITED, "init": "pretrained"}, tmp_path / "run")
    assert len(wins("triangle", run, "validation:3")) == 3
    with pytest.raises(InputError, match="was made for mine, and cannot play yukon"):
        load_policy(run, "yukon")


def test_a_run_searches_further_with_a_suffix_or_a_budget(tmp_path):
    run = train(TINY | {"game": EDITED}, tmp_path / "sweep" / "run")
    budgets = [load_policy(f"{run}{suffix}", EDITED).nodes for suffix in ("", "+search", "+SEARCH,nodes=77")]
    assert budgets == [10, load_policy("pretrained+search", EDITED).nodes, 77]
    assert f"{run}+search" in evaluate(EDITED, f"{run.parent}+search", "validation:2").outcomes
    assert load_policy(run.rename(tmp_path / "named+search"), EDITED).nodes == 10


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"game": "klondike"}, "Klondike has code of its own"),
        ({"game": ["yukon", "pyramid"]}, "yukon and pyramid are of two families"),
        ({"game": "seen", "family": "removal"}, "None of the recipe's games"),
    ],
)
def test_a_game_without_such_a_formula_is_refused(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(TINY | settings, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("game", ["gypsy", "triangle"])
def test_a_general_evaluator_learned_no_test_game(game):
    history = load_policy("pretrained", game).training.history
    assert history.includes(find_game(game), {})
    assert {history.includes(each, each.options) for each in find_games(["unseen", "wide_unseen"])} == {False}


@pytest.mark.slow
def test_evolution_learns_what_the_formula_lacks(tmp_path):
    settings = {"steps": 20_000, "checkpoints": 1, "nodes": 30, "learning_rate": 0.03, "spread": 1.6, "replays": 8}
    run = train(TINY | settings | {"game": "single_rail"}, tmp_path)
    result = evaluate("single_rail", run, "test:1000", baseline="search,nodes=30")
    assert result.to_dict()["comparisons"][0]["ci95"][0] > 0


@pytest.mark.slow
def test_the_general_evaluator_beats_the_formula():
    games = "busy_aces,four_seasons,single_rail,storehouse,opera"
    result = evaluate(games, "pretrained", "test:60", baseline="search")
    assert result.to_dict()["mean"]["comparisons"][0]["ci95"][0] > 0


@pytest.mark.slow
@pytest.mark.parametrize("family", ["building", "removal"])
def test_every_description_has_both_pretrained_players(family):
    won = []
    for seed in range(1_000, 1_012):
        won += [wins(invent(seed, family), spec, "validation:2") for spec in ("pretrained", "pretrained+search")]
    assert 0 < np.mean(won) < 1


@pytest.mark.parametrize(("game", "weights"), [("gypsy", 56.219), ("canfield", 46.504), ("pyramid_thirteen", 76.582)])
def test_stored_changes_keep_their_meaning(game, weights):
    assert np.abs(load_policy("pretrained", game).evaluator.weights).sum() == pytest.approx(weights, abs=1e-3)
