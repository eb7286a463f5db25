"""Learning from the menu: `MenuPolicy`, recipes for one game or many, and the bundled generalist."""

import csv
import json

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from sb3_contrib import MaskablePPO

from helpers import ROOT
from solitaire_agents import MenuPolicy, evaluate, load_policy, make_sb3_vec_env, train
from solitaire_agents.training.recipe import read_recipe
from solitaire_envs import InputError, describe, invent
from solitaire_envs.registry import find_game, find_games

TINY = {"encoding": "menu", "steps": 2048, "n_envs": 32, "n_steps": 16, "checkpoints": 2}
TINY |= {"validation_deals": "validation:4", "max_episode_steps": 100}
TEST_SETS = ["unseen", "wide_unseen"]


def wins(game, policy, deals="validation:100"):
    figures = evaluate(game, {"ours": policy}, deals).to_dict()
    return {row["policy"]: row["win_rate"] for row in figures.get("mean", figures)["results"]}


def weights(run):
    return load_file(run / "weights.safetensors")


@pytest.mark.slow
def test_a_recipe_learns_freecell_and_its_zip_plays_alike(tmp_path):
    run = train("freecell_ppo", tmp_path, steps=150_000, n_envs=128, checkpoints=2, validation_deals="validation:10")
    rates = wins("freecell", run)
    assert rates["ours"] > 0.25 and rates["random,encoding=menu"] < 0.05
    assert wins("freecell", f"sb3:{run}/model.zip")["ours"] == rates["ours"]
    first, last = csv.DictReader((run / "metrics.csv").read_text().splitlines())
    for key in "training_win_rate", "training_return", "cpu_seconds":
        assert float(first[key]) < float(last[key])
    assert 5 < float(last["training_length"]) < 200


def test_stock_maskable_ppo_trains_on_a_mix_and_plays_another_game(tmp_path):
    envs = make_sb3_vec_env(["klondike", invent(2)], 8, reward="progress")
    model = MaskablePPO(MenuPolicy, envs, n_steps=16, batch_size=64, policy_kwargs={"width": 16}, seed=0).learn(128)
    model.save(tmp_path / "model")
    assert {info["game"] for info in envs.reset_infos} == {0, 1}
    assert wins("yukon", model, "1-20") == wins("yukon", f"sb3:{tmp_path}/model.zip", "1-20")
    observations = envs.reset()
    actions, _ = MaskablePPO.load(tmp_path / "model").predict(observations)  # even with no mask, only rows in use
    assert envs.action_masks()[np.arange(8), actions].all()


def test_the_order_of_the_rows_makes_no_difference_to_the_network():
    network = load_policy("generalist", game="freecell").scorer.module
    observations = torch.as_tensor(make_sb3_vec_env("freecell", 1, seed=0, encoding="menu").reset())
    order = torch.tensor([*range(31, -1, -1), 32])
    (logits, value), (reversed_logits, same_value) = network(observations), network(observations[:, order])
    assert torch.allclose(logits.flip(1), reversed_logits, atol=1e-5) and torch.allclose(value, same_value, atol=1e-5)


def test_a_run_repeats_resumes_and_opens_without_its_games_file(tmp_path):
    mine = describe("yukon") | {"name": "mine", "empty": "any"}
    path = tmp_path / "mine.toml"
    path.write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in mine.items()))
    recipe = TINY | {"game": f"klondike,{path}", "emphasis": {"mine": 3}, "validation_games": "mine"}
    one, other = train(recipe, tmp_path / "one"), train(recipe, tmp_path / "other")
    assert all((array == weights(other)[name]).all() for name, array in weights(one).items())
    train(recipe, other, resume=True, steps=4096)
    assert (other / "metrics.csv").read_text().splitlines()[-1].startswith("4096,")
    path.write_text(path.read_text().replace('empty = "any"', 'empty = "none"'))
    with pytest.raises(InputError, match="Cannot resume"):
        train(recipe, one, resume=True)
    path.unlink()
    result = evaluate(["klondike", "yukon", mine], {"ours": one}, "1-5").to_dict()
    assert result["mean"]["results"][0]["trained_on"] == ["klondike", "mine"]


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="Muon came with torch 2.9")
def test_muon_and_half_precision_each_change_a_run_and_resume(tmp_path):
    recipe = TINY | {"game": "freecell", "steps": 512, "checkpoints": 1}
    changes = {"plain": {}, "muon": {"optimizer": "muon"}, "both": {"optimizer": "muon", "precision": "bfloat16"}}
    plain, muon, both = (weights(train(recipe | more, tmp_path / name)) for name, more in changes.items())
    assert (plain["scale.weight"] != muon["scale.weight"]).any() and (
        muon["scale.weight"] != both["scale.weight"]
    ).any()
    run = train(recipe | changes["both"], tmp_path / "both", resume=True, steps=1024)
    stored = load_file(run / "checkpoint.safetensors")
    assert {array.item() for name, array in stored.items() if name.endswith(".step")} == {4}
    assert any(name.endswith(".momentum_buffer") for name in stored)


def test_a_recipe_names_invented_games_by_family_and_emphasises_a_family():
    settings = {"game": "yukon,invented_building:2,invented_removal:5-6", "emphasis": {"removal": 2}}
    games = [game.description for game in read_recipe(settings, {}).drawn_games()]
    assert games[1:] == [invent(0, "building"), invent(1, "building"), *(invent(n, "removal") for n in (5, 5, 6, 6))]


def test_a_run_from_the_generalist_starts_strong_and_remembers_its_games(tmp_path):
    settings = {key: value for key, value in TINY.items() if key != "encoding"}
    run = train(settings | {"game": invent(1000), "init": "generalist", "learning_rate": 1e-5}, tmp_path)
    assert wins("freecell", run)["ours"] > 0.5
    for spec in run, f"sb3:{run}/model.zip":
        history = load_policy(spec).training.history
        assert history.includes(find_game(invent(1000)), {}) and history.includes(find_game("freecell"), {})
    assert load_policy(run).training.history.includes(find_game("wasp"), {}) is False


def test_a_run_resumes_by_the_same_rules_under_any_name_and_by_no_others(tmp_path):
    run = train(TINY | {"game": ["yukon", "wasp"], "steps": 512}, tmp_path)
    renamed = describe("wasp") | {"name": "my_wasp"}
    refusals = [
        ({"game": ["yukon", "scorpion"]}, "game = 'wasp', not 'scorpion'"),
        ({"game": ["yukon", describe("wasp") | {"empty": "none"}]}, "other rules for wasp"),
        ({"game": ["yukon", "wasp"], "options": {"open_cards": True}}, "options.open_cards = False, not True"),
        ({"game": "yukon"}, "length 2, not 1"),
    ]
    for settings, cause in refusals:
        with pytest.raises(InputError, match=cause):
            train(TINY | settings, run, resume=True)
    train(TINY | {"game": ["yukon", renamed], "steps": 1024}, run, resume=True)
    assert load_policy(run).training.history.includes(find_game("wasp"), {})


def test_a_curve_names_the_games_on_which_it_was_measured(tmp_path):
    games = ["yukon", "klondike", describe("wasp") | {"name": "my_wasp"}]
    run = train(TINY | {"game": games, "validation_games": "klondike, wasp", "steps": 512}, tmp_path)
    assert load_policy(run).training.curve_games == ("klondike", "my_wasp")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"game": "seen", "encoding": "cards"}, "several games needs"),
        ({"game": "aces_up"}, "Aces Up has no menu"),
        ({"game": "yukon,spider", "emphasis": {"wasp": 2}}, "emphasis names 'wasp'"),
        ({"game": "yukon,spider", "validation_games": "unseen"}, "not among the recipe's games"),
    ],
)
def test_a_bad_recipe_leaves_no_folder(tmp_path, settings, words):
    with pytest.raises(InputError, match=words):
        train(TINY | settings, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_the_generalist_beats_the_heuristic_and_never_met_an_unseen_game():
    figures = evaluate("seen", "generalist", "validation:20").to_dict()["mean"]
    rates = {row["policy"]: row["win_rate"] for row in figures["results"]}
    assert rates["generalist"] > rates["heuristic"] + 0.05 > rates["random,encoding=menu"] + 0.2
    removal = wins(["tri_peaks", "elevator", "fourteen"], "generalist", "validation:200")
    assert removal["ours"] > removal["heuristic"]
    folder = ROOT / "agents/solitaire_agents/policies/generalist"
    assert sum(path.stat().st_size for path in folder.iterdir()) < 1_000_000
    history = load_policy(folder).training.history
    assert all(history.includes(game, {}) is False and not history.latest_of(game) for game in find_games(TEST_SETS))
    with pytest.raises(InputError, match="Aces Up has no menu"):
        load_policy("generalist", game="aces_up")


@pytest.mark.slow
def test_ppo_trains_on_the_single_moves_of_a_described_game(tmp_path):
    run = train(TINY | {"game": "yukon", "encoding": "features", "mask_repeats": True}, tmp_path)
    assert evaluate("yukon", {"ours": run}, "1-5").outcomes["ours"]["moves"].min() > 0
    with pytest.raises(InputError, match="cannot play spider"):
        evaluate("spider", run, "1-5")


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["menu", "features", "cards"])
def test_ppo_trains_on_a_removal_game(tmp_path, encoding):
    run = train(TINY | {"game": "pyramid", "encoding": encoding}, tmp_path)
    outcomes = evaluate("pyramid", {"run": run, "zip": f"sb3:{run}/model.zip"}, "1-5").outcomes
    assert outcomes["run"]["cards_cleared"].min() > 0 and (outcomes["run"] == outcomes["zip"]).all()


@pytest.mark.slow
def test_one_run_learns_games_of_both_families(tmp_path):
    settings = {"steps": 200_000, "n_envs": 128, "checkpoints": 1, "validation_deals": "validation:4"}
    run = train("freecell_ppo", tmp_path, game=["freecell", "tri_peaks", "golf"], **settings)
    for game in "freecell", "tri_peaks":
        rates = wins(game, run)
        assert rates["ours"] > rates["random,encoding=menu"] + 0.2, game


@pytest.mark.slow
def test_value_learning_improves_on_its_first_weights_in_a_removal_game(tmp_path):
    recipe = {"game": "pyramid", "algorithm": "afterstate", "checkpoints": 1, "validation_deals": "validation:4"}
    first, trained = (train(recipe, tmp_path / str(steps), steps=steps) for steps in (1, 200_000))
    assert evaluate("pyramid", trained, "validation:1000", baseline=first).to_dict()["comparisons"][0]["ci95"][0] > 0
