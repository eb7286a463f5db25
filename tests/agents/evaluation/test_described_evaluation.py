"""Evaluating through the menu, on described games, and on several games at once."""

import json

import gymnasium as gym
import numpy as np
import pytest

from solitaire_agents import RESIGN, evaluate, load_policy, load_result, make_sb3_vec_env, review, solve
from solitaire_envs import InputError, describe

MINE = describe("westcliff") | {"name": "mine"}


def first_row(observations, masks):
    return masks.argmax(axis=-1)


def fickle(observations, masks):
    """Chooses an empty row, or gives up, when the menu has a certain length."""
    rows = masks.sum(axis=-1)
    return np.select([rows == 4, rows == 7], [31, RESIGN], rows - 1)


first_row.encoding = fickle.encoding = "menu"


def write_toml(path, description):
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in description.items()))


def records_of(result, tmp_path):
    result.save_games(tmp_path / "games.jsonl")
    return list(map(json.loads, (tmp_path / "games.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("cap", [5, 8, 60, None])
@pytest.mark.parametrize("env_id", ["Klondike-v0", "FreeCell-v0", "Westcliff-v0"])
def test_what_is_stored_of_a_menu_policy_replays_in_the_plain_env_under_the_same_cap(env_id, cap, tmp_path):
    result = evaluate(env_id, "random,encoding=menu", "test:20", baseline=first_row, max_steps=cap, keep_games=True)
    env = gym.make(env_id, encoding="cards", on_illegal="raise", max_episode_steps=cap)
    outcomes = np.concatenate(list(result.outcomes.values()))
    for record, outcome in zip(records_of(result, tmp_path), outcomes, strict=True):
        _, info = env.reset(options={"deal": record["deal"]})
        terminated = truncated = False
        for move in record["moves"]:
            assert not (terminated or truncated)
            _, _, terminated, truncated, info = env.step(env.unwrapped.parse_action(move))
        assert outcome[["won", "cards_cleared", "moves"]].item() == (
            info["is_success"],
            info["cards_cleared"],
            len(record["moves"]),
        )
        assert outcome["truncated"] == (truncated and not terminated) or record["ended"] == "no_row"
    assert outcomes["truncated"].any() or cap is None
    counted = evaluate(env_id, "random,encoding=menu", "test:20", baseline=first_row, max_steps=cap)
    assert counted.to_dict()["outcomes"] == result.to_dict()["outcomes"]


@pytest.mark.parametrize("on_illegal", ["forfeit", "ignore"])
@pytest.mark.parametrize("cap", [8, 45])
def test_a_menu_policy_plays_the_same_games_in_batches_and_alone(on_illegal, cap, tmp_path):
    def play(batched):
        policy = load_policy(fickle, batched=batched)
        terms = {"baseline": policy, "on_illegal": on_illegal, "max_steps": cap, "keep_games": True}
        return records_of(evaluate("klondike", policy, "test:60", **terms), tmp_path)

    together = play(True)
    assert together == play(False)
    assert cap == 8 or all(any(record[key] for record in together) for key in ("resigned", "illegal", "truncated"))


def test_an_empty_row_is_named_as_the_illegal_action():
    with pytest.raises(InputError, match=r"illegal action 31 \(no row\)"):
        evaluate("klondike", fickle, "test:60", baseline=fickle)


def test_every_table_of_menu_results_shows_what_the_menu_alone_is_worth():
    results = evaluate("klondike", first_row, "test:5").to_dict()["results"]
    assert [each["policy"] for each in results] == ["first_row", "heuristic", "random,encoding=menu"]
    assert [each["settings"]["mask_repeats"] for each in results] == [True, False, True]
    assert (
        list(evaluate("klondike", [first_row, "random,encoding=menu"], 1).outcomes).count("random,encoding=menu") == 1
    )
    assert list(evaluate("klondike", "random", 1).outcomes) == ["random", "heuristic"]
    assert load_policy(first_row, mask_repeats=False).mask_repeats is False


@pytest.mark.parametrize("policy", [first_row, "random,encoding=menu"])
def test_a_game_without_a_menu_says_so(policy):
    with pytest.raises(InputError, match=r"Aces Up has no menu.*features, planes, cards"):
        evaluate("aces_up", policy, 1)


def test_a_model_of_the_menu_plays_any_building_game_and_one_of_single_moves_only_its_own(tmp_path):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecNormalize

    def saved(envs):
        settings = {"n_steps": 8, "batch_size": 16, "n_epochs": 1, "policy_kwargs": {"net_arch": [4]}}
        MaskablePPO("MlpPolicy", envs, **settings).learn(16).save(tmp_path / "model.zip")
        return f"sb3:{tmp_path}/model.zip"

    spec = saved(VecNormalize(make_sb3_vec_env(MINE, 2, encoding="menu"), norm_obs=False))
    with pytest.warns(UserWarning, match="trained under other rules: those of mine"):
        games = evaluate([MINE, "klondike"], spec, "test:3").to_dict()["games"]
    assert [game["results"][0]["trained_on"] for game in games] == [["mine"], []]
    assert games[1]["results"][0]["settings"] == {"encoding": "menu", "mask_repeats": True, "sample": False}
    with pytest.raises(InputError, match="normalize=FILE"):
        load_policy(saved(VecNormalize(make_sb3_vec_env(MINE, 2, encoding="menu"))))
    policy = load_policy(saved(make_sb3_vec_env(MINE, 2, encoding="cards")))
    assert evaluate(MINE, policy, 1, max_steps=5).notes == []
    with pytest.raises(InputError, match="was made for mine, and cannot play yukon"):
        evaluate("yukon", policy, 1)


@pytest.mark.slow
def test_what_is_stored_holds_the_description_and_opens_without_the_file(cli, tmp_path):
    write_toml(tmp_path / "mine.toml", MINE)
    job = "mine.toml", "--deals", "1-3"
    policy = "--policy", "random,encoding=menu"
    cli("solve", *job, "--nodes", 3000, "--json", "solved.json")
    cli("evaluate", *job, *policy, "--verdicts", "solved.json", "--json", "a.json", "--games", "a.jsonl")
    cli("review", *job, *policy, "--nodes", 3000, "--json", "review.json")
    assert "would replace the input" in cli("evaluate", "golf,mine.toml", "--json", "mine.toml", status=2)

    write_toml(tmp_path / "mine.toml", MINE | {"draw": 3})
    assert "another description of mine" in cli("evaluate", *job, "--verdicts", "solved.json", status=2)
    assert "another description" in cli("solve", *job, "--nodes", 3000, "--json", "solved.json", "--resume", status=2)

    (tmp_path / "mine.toml").unlink()
    for name in "solved.json", "a.json", "review.json":
        assert json.loads((tmp_path / name).read_text())["description"] == MINE
    assert load_result("a.json").arena.game.description == MINE
    assert " cards cleared" in cli("replay", "a.jsonl", "--deal", 2, *policy)
    assert solve(MINE, "1-3", nodes=3000) == json.loads((tmp_path / "solved.json").read_text())["results"]


@pytest.mark.slow
def test_a_review_of_a_menu_policy_counts_single_moves():
    played = evaluate(MINE, first_row, "test:40").outcomes["first_row"]
    found = review(MINE, first_row, "test:40", nodes=2000)
    assert [each["moves"] for each in found.results] == played["moves"][~played["won"]].tolist() != []
    assert {each["ended"] for each in found.results} <= {"no_row", "no_move"} and "Mine-v0" in str(found)


class Failing:
    encoding = "menu"

    def __init__(self, batches):
        self.batches = batches

    def start(self, seeds):
        self.batches -= 1
        return first_row if self.batches >= 0 else None


def test_several_games_resume_and_refuse_an_edited_description(tmp_path):
    failing = load_policy(Failing(3))
    job = {"deals": "test:32", "baseline": "random,encoding=menu", "journal": tmp_path / "journal"}
    with pytest.raises(InputError, match="80 finished games are saved"):
        evaluate([MINE, "yukon"], failing, **job)
    with pytest.raises(InputError, match="another description of mine"):
        evaluate([MINE | {"draw": 3}, "yukon"], failing, resume=True, **job)
    resumed = evaluate([MINE, "yukon"], Failing(99), resume=True, **job)
    for name, game in ("mine", MINE), ("yukon", "yukon"):
        assert resumed[name].to_dict()["outcomes"] == evaluate(game, Failing(99), **job).to_dict()["outcomes"]


@pytest.mark.slow
def test_a_suite_has_the_same_outcomes_for_any_number_of_workers():
    alone, shared = (evaluate(["unseen", MINE], first_row, "test:40", workers=workers) for workers in (1, 2))
    assert [game.to_dict()["outcomes"] for game in alone.games] == [game.to_dict()["outcomes"] for game in shared.games]
    assert len(alone.games) == 11 and alone.mean["comparisons"] == shared.mean["comparisons"]
    assert solve(MINE, "1-6", nodes=500, workers=2) == solve(MINE, "1-6", nodes=500)
    assert (
        review(MINE, first_row, "1-6", nodes=500, workers=2).results
        == review(MINE, first_row, "1-6", nodes=500).results
    )
