"""The built-in policies: strong, fixed where they are cited, and blind to hidden cards."""

import zlib

import gymnasium as gym
import numpy as np
import pytest

from helpers import GAMES, all_rules, name_of
from solitaire_agents import evaluate, load_policy
from solitaire_envs import InputError

SEARCHING = ["search", "pretrained", "pretrained+search"]
# Wins on test:N, and a checksum of every outcome. People cite the heuristic, so these must never change.
HEURISTIC = {
    "aces_up": (20000, 502, 1579469983),
    "lucky_piles": (1000, 827, 366512849),
    "lucky_thirteen": (1000, 18, 3973654862),
    "luckier_thirteen": (300, 199, 1363780754),
    "golf": (3000, 143, 1656710546),
    "monte_carlo": (500, 294, 2201655449),
}


@pytest.mark.parametrize("game", GAMES, ids=name_of)
def test_the_heuristic_never_changes_and_beats_random(game):
    deals, wins, checksum = HEURISTIC[game.name]
    result = evaluate(game.name, "random", f"test:{deals}")
    outcomes = result.outcomes["heuristic"]
    assert (outcomes["won"].sum(), zlib.crc32(outcomes.tobytes())) == (wins, checksum)
    assert result.to_dict()["comparisons"][0]["ci95"][1] < 0


@pytest.mark.parametrize(
    ("game", "deals"),
    [("aces_up", 20000), ("lucky_piles", 200), ("luckier_thirteen", 400), ("golf", 1000), ("monte_carlo", 300)],
)
def test_the_bundled_agent_beats_the_heuristic(game, deals):
    assert evaluate(game, "pretrained", f"test:{deals}").to_dict()["comparisons"][0]["ci95"][0] > 0


@pytest.mark.filterwarnings("ignore:.*other rules")
@pytest.mark.parametrize("game", GAMES, ids=name_of)
def test_every_policy_plays_legally_under_every_option(game):
    policies = ["random", "search,nodes=300", "pretrained", "pretrained+search,nodes=100"]
    for options in all_rules(game):
        outcomes = evaluate(game.name, policies, "test:3", options=options, max_steps=70).outcomes
        assert len(outcomes) == 5 and all(each["moves"].any() for each in outcomes.values())


@pytest.mark.parametrize("game", GAMES, ids=name_of)
def test_no_policy_wins_a_deal_that_is_marked_lost(game):
    result = evaluate(game.name, ["search,nodes=3000", "pretrained"], "test:100")
    assert set(result.verdicts) <= set("wl?")
    assert not any(outcomes["won"][result.verdicts == "l"].any() for outcomes in result.outcomes.values())


@pytest.mark.parametrize("spec", ["heuristic", *SEARCHING])
@pytest.mark.parametrize("env_id", ["AcesUp-v0", "Golf-v0", "MonteCarlo-v0"])
def test_reordering_the_stock_changes_no_choice(env_id, spec):
    policy = load_policy(spec, game=env_id)
    env, twin = (gym.make(env_id, encoding=policy.encoding).unwrapped for _ in range(2))
    for deal in range(1, 6):
        act, twin_act = (policy.start(np.array([deal], np.uint64)) for _ in range(2))
        (observation, info), over = env.reset(options={"deal": deal}), False
        while not over:
            position = env.position()
            other, other_info = twin.reset(options={"position": position | {"stock": position["stock"][::-1]}})
            (action,) = act(observation[None], info["action_mask"][None])
            assert twin_act(other[None], other_info["action_mask"][None]) == [action]
            observation, _, over, _, info = env.step(action)


def test_rehearsal_wins_whatever_the_network_wins_and_more():
    outcomes = evaluate("luckier_thirteen", ["pretrained", "pretrained+search,nodes=2000"], "test:60").outcomes
    alone, searching, _ = (each["won"] for each in outcomes.values())
    assert (searching >= alone).all() and searching.sum() > alone.sum()


def test_sampling_is_repeatable_and_differs_from_the_best_move():
    first, second = (
        evaluate("lucky_piles", ["pretrained", "pretrained,sample=true"], "test:16").outcomes for _ in range(2)
    )
    assert (first["pretrained,sample=true"] == second["pretrained,sample=true"]).all()
    assert (first["pretrained,sample=true"] != first["pretrained"]).any()


def test_calling_a_built_in_policy_wrongly():
    masks = np.ones((1, 21), bool)
    with pytest.raises(InputError, match="name the game"):
        load_policy("heuristic")(masks, masks)
    with pytest.raises(InputError, match="encoding='cards'"):
        load_policy("heuristic", game="aces_up")(masks, masks)
    with pytest.raises(InputError, match=r"start\(seeds\)"):
        load_policy("random")(masks, masks)
    assert list(evaluate("aces_up", load_policy("search", nodes=9), 1).outcomes) == ["search,nodes=9", "heuristic"]
