"""Learning from the raw view: `CardPolicy`, recipes, and what `evaluate` makes of them."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO

from solitaire_agents import CardPolicy, evaluate, load_policy, make_sb3_vec_env, train
from solitaire_agents.policies.neural.card_graph import graph_of
from solitaire_envs import InputError, describe, invent, split_raw
from solitaire_envs.games.removal.shapes import covered

MIX = ["klondike", "spider", "canfield", "pyramid", "golf", invent(3, "removal")]


def after_random_play(games, n_envs, steps):
    envs = gym.make_vec("Solitaire-v0", n_envs, games=games, encoding="raw", on_illegal="modulo")
    observations, info = envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(steps):
        observations, *_, info = envs.step(envs.action_space.sample())
    return torch.from_numpy(observations), torch.from_numpy(info["action_mask"])


def test_a_games_scores_are_of_its_legal_moves_and_do_not_depend_on_its_batch():
    observations, masks = after_random_play(MIX, 24, 30)
    policy = MaskablePPO(CardPolicy, make_sb3_vec_env(MIX, 2, encoding="raw"), seed=0).policy
    chances = policy.get_distribution(observations).distribution.probs
    values = policy.predict_values(observations)
    for row, observation in enumerate(observations):
        if split_raw(observation).moves.any():
            assert torch.equal(chances[row] > 0, masks[row] > 0)
        alone = policy.get_distribution(observation[None]).distribution.probs
        assert torch.allclose(alone[0], chances[row], atol=1e-6)
        assert torch.allclose(policy.predict_values(observation[None])[0], values[row], atol=1e-5)


@pytest.mark.parametrize("game", ["tri_peaks", "pyramid"])
def test_the_graph_joins_the_cards_of_a_shape_that_cover_each_other(game):
    graph = graph_of(split_raw(after_random_play(game, 1, 15)[0]).cards)
    kinds, places = graph.columns[2:4].tolist()
    filled = {place for kind, place in zip(kinds, places, strict=True) if kind == 2}
    edges = {
        (places[upper], places[lower])
        for upper, lower in zip(graph.upper, graph.lower, strict=True)
        if kinds[upper] == 2
    }
    beneath = covered(describe(game)["shape"])
    assert len(filled) < 28 and edges == {(upper, lower) for upper in filled for lower in beneath[upper]}


def test_a_model_makes_no_illegal_move_and_plays_games_that_it_never_met(tmp_path):
    envs = make_sb3_vec_env(MIX, 4, seed=0, encoding="raw", reward="progress", on_illegal="raise")
    model = PPO(CardPolicy, envs, n_steps=16, n_epochs=1, seed=0, policy_kwargs={"net_arch": [16, 8]})
    model.learn(128).save(tmp_path / "model.zip")
    outcomes = evaluate("tri_peaks", {"live": model, "saved": f"sb3:{tmp_path}/model.zip"}, "1-8").outcomes
    assert (outcomes["live"] == outcomes["saved"]).all() and outcomes["live"]["cards_cleared"].any()


def test_it_refuses_another_encoding():
    with pytest.raises(InputError, match="CardPolicy needs encoding='raw'"):
        MaskablePPO(CardPolicy, make_sb3_vec_env("golf", 1))


@pytest.mark.parametrize("game", ["golf", "klondike", "pyramid"])
def test_a_policy_of_the_raw_view_plays_as_it_would_in_single_moves(game):
    def last_move(observations, masks):
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)

    players = {encoding: load_policy(last_move, encoding=encoding) for encoding in ("raw", "cards")}
    described = describe(game) | {"name": "mine"}
    in_single_moves = evaluate(described, players["cards"], "1-20", baseline=players["cards"], max_steps=40)
    (expected,) = in_single_moves.outcomes.values()
    (outcomes,) = evaluate(game, players["raw"], "1-20", baseline=players["raw"], max_steps=40).outcomes.values()
    assert (outcomes == expected).all()


@pytest.mark.parametrize("game", ["tri_peaks", ["golf", "canfield"]])
def test_a_recipe_trains_on_raw_cards(tmp_path, game):
    recipe = {"game": game, "encoding": "raw", "steps": 256, "n_envs": 8, "width": 16, "checkpoints": 1}
    run = train(recipe, tmp_path / "run", validation_deals="validation:2")
    outcomes = evaluate("tri_peaks", {"run": run, "zip": f"sb3:{run}/model.zip"}, "1-8").outcomes
    assert load_policy(run).encoding == "raw" and (outcomes["run"] == outcomes["zip"]).all()


def test_a_model_that_learned_with_modulo_is_evaluated_as_it_plays(tmp_path):
    env = gym.make("TriPeaks-v0", encoding="raw", on_illegal="modulo")
    model = DQN("MlpPolicy", env, buffer_size=8, seed=0)
    model.save(tmp_path / "model.zip")
    cleared = []
    for deal in range(1, 9):
        observation, info = env.reset(options={"deal": deal})
        over = False
        while not over:
            observation, _, over, _, info = env.step(model.predict(observation, deterministic=True)[0])
        cleared.append(info["cards_cleared"])
    outcomes = evaluate("tri_peaks", {"dqn": f"sb3:{tmp_path}/model.zip"}, "1-8").outcomes
    assert np.array_equal(outcomes["dqn"]["cards_cleared"], cleared)


@pytest.mark.slow
def test_it_learns_tri_peaks():
    envs = make_sb3_vec_env("tri_peaks", 64, seed=0, encoding="raw", reward="progress")
    model = MaskablePPO(CardPolicy, envs, n_steps=32, batch_size=256, n_epochs=1, learning_rate=3e-3, seed=0)
    outcomes = evaluate("tri_peaks", {"model": model.learn(60_000)}, "validation:200").outcomes
    assert outcomes["model"]["won"].mean() > 0.15
