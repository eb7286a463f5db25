"""The planner and the value learner."""

import json

import gymnasium as gym
import numpy as np
import pytest

from helpers import DECK, ROOT, python, start
from solitaire_agents import evaluate, load_policy, train
from solitaire_envs import InputError

KLONDIKE = {"game": "klondike", "algorithm": "afterstate", "width": 64, "checkpoints": 1}


def first_moves(policy, env, count):
    act, names = policy.start(np.zeros(1, np.uint64)), []
    observation, info = env.reset(options={"position": env.unwrapped.position()})
    for _ in range(count):
        (action,) = act(observation[None], info["action_mask"][None])
        names.append(env.unwrapped.action_name(action))
        observation, _, _, _, info = env.step(action)
    return names


@pytest.mark.parametrize("spec", ["search", "pretrained"])
def test_it_reads_the_whole_stock_first_where_that_is_free(spec):
    env = gym.make("Klondike-v0", encoding="cards")
    env.reset(options={"deal": 1})
    assert first_moves(load_policy(spec, game="klondike"), env, 8) == ["deal"] * 8


@pytest.mark.parametrize("spec", ["search", "pretrained"])
def test_it_turns_a_card_up_before_a_move_that_can_wait(spec):
    """The Five of hearts may go on the Six of clubs at any time. Only the Eight of spades reveals a card."""
    tops, talon = ["8S", "9H", "6C", "KC", "KD", "KH", "KS"], ["5H"]
    hidden = [card for card in DECK if card not in tops + talon]
    kings = [[card for card in hidden if card[0] in "QJT"][i::3] for i in range(3)]
    rest = [card for card in hidden if card[0] not in "QJTA234"]
    under = [rest[:3], rest[3:9], rest[9:15], rest[15:], *kings]
    position = {
        "tableau": [[*cards, top] for cards, top in zip(under, tops, strict=True)],
        "face_down": list(map(len, under)),
        "stock": [],
        "waste": talon,
        "foundations": dict.fromkeys("CDHS", 4),
        "pass": 2,
    }
    position["foundations"]["H"], position["tableau"][0][:0] = 3, ["4H"]
    position["face_down"][0] += 1
    env = start("Klondike-v0", position, encoding="cards")
    assert first_moves(load_policy(spec, game="klondike"), env, 1) == ["t0>t1"]


@pytest.mark.parametrize("game", ["golf", "klondike", pytest.param("lucky_piles", marks=pytest.mark.slow)])
def test_values_are_chances_of_legal_moves(game):
    policy = load_policy("pretrained", game=game)
    envs = gym.make_vec(policy.game.env_id, 64, encoding="cards", deals="validation:64")
    observations, info = envs.reset()
    masks = info["action_mask"] != 0
    values = policy.values(observations, masks)
    assert np.isnan(values[~masks]).all() and 0 <= np.nanmin(values) < np.nanmax(values) <= 1
    if game != "klondike":  # whose first move is to read the stock
        assert (policy.start(np.zeros(64, np.uint64))(observations, masks) == np.nanargmax(values, axis=1)).mean() > 0.9


@pytest.mark.parametrize("auto_play", [True, False])
@pytest.mark.filterwarnings("ignore:.*other rules")
@pytest.mark.slow
def test_one_compound_move_ahead_wins_nearly_every_freecell_deal(auto_play):
    outcomes = evaluate("freecell", "pretrained", "test:300", options={"auto_play": auto_play}).outcomes
    assert outcomes["pretrained"]["won"].mean() > 0.95


def play_out(policy, deals, options):
    """Which games a policy wins in a plain env, where it cannot resign."""
    envs = gym.make_vec("Klondike-v0", deals, encoding="cards", deals=f"test:{deals}", on_illegal="raise", **options)
    observations, info = envs.reset(seed=0)
    act = policy.start(np.zeros(deals, np.uint64))
    won = np.zeros(deals, bool)
    playing = np.ones(deals, bool)
    while playing.any():
        observations, _, ended, capped, info = envs.step(act(observations, info["action_mask"]))
        won |= playing & info["is_success"]
        playing &= ~(ended | capped)
    return won


@pytest.mark.parametrize("passes", [1, 3, None])
@pytest.mark.parametrize("draw", [1, 3])
@pytest.mark.filterwarnings("ignore:.*other rules")
def test_a_hopeless_klondike_game_is_resigned(draw, passes):
    result = evaluate("klondike", ["heuristic", "pretrained"], "test:60", options={"draw": draw, "passes": passes})
    for row in result.to_dict()["results"]:
        assert row["resigned"] > 0
    for outcomes in result.outcomes.values():
        assert outcomes["truncated"].mean() < 0.02


@pytest.mark.parametrize("spec", ["heuristic", "pretrained"])
@pytest.mark.filterwarnings("ignore:.*other rules")
def test_resigning_costs_no_win_and_never_reaches_an_env(spec):
    options = {"draw": 1, "passes": 3}
    won = evaluate("klondike", spec, "test:40", options=options, baseline=spec).outcomes[spec]["won"]
    assert won.any() and (won == play_out(load_policy(spec, "klondike", options), 40, options)).all()


@pytest.mark.parametrize("spec", ["pretrained", "pretrained+search"])
def test_the_move_played_has_the_highest_value_and_explaining_changes_no_move(spec):
    policy = load_policy(spec, game="golf")
    envs = gym.make_vec("Golf-v0", 16, encoding="cards", deals="validation:16")
    observations, info = envs.reset()
    silent, explaining = (policy.start(np.arange(16, dtype=np.uint64)) for _ in range(2))
    decisions = explaining.explain()
    compared = 0
    for _ in range(16):
        actions = explaining(observations, info["action_mask"])
        assert (actions == silent(observations, info["action_mask"])).all()
        for values, action in zip(decisions.values, actions, strict=True):
            assert np.isnan(values).all() or values[action] == np.nanmax(values)
            compared += np.isfinite(values).sum() > 1
        observations, _, _, _, info = envs.step(actions)
    assert compared


@pytest.mark.slow
def test_klondike_is_learnt_in_seconds_and_alike_on_any_number_of_cores(tmp_path):
    recipe = KLONDIKE | {"steps": 150_000, "nodes": 10, "warm_up": 0.8, "validation_deals": "validation:50"}
    one, two = (train(recipe, tmp_path / str(threads), threads=threads) for threads in (1, 2))
    assert (one / "weights.safetensors").read_bytes() == (two / "weights.safetensors").read_bytes()
    assert evaluate("klondike", one, "test:1000").to_dict()["comparisons"][0]["ci95"][0] > 0


@pytest.mark.slow
def test_demonstrations_start_a_game_that_random_play_never_wins(tmp_path):
    recipe = {"game": "freecell", "algorithm": "afterstate", "steps": 100_000, "discount": 0.99, "checkpoints": 1}
    run = train(
        recipe, tmp_path, warm_up=1, demonstrations=0.75, max_episode_steps=100, validation_deals="validation:200"
    )
    assert json.loads((run / "agent.json").read_text())["validation_win_rate"] > 0.1


def test_demonstrations_would_leak_hidden_cards(tmp_path):
    with pytest.raises(InputError, match="can give no demonstrations"):
        train(KLONDIKE, tmp_path, demonstrations=0.5, warm_up=0.5)


@pytest.mark.slow
def test_a_game_with_no_tokens_of_its_own_is_learnt(tmp_path):
    script = f"""
from solitaire_agents import evaluate, train
game = {str(ROOT / "examples/my_game.py:tens")!r}
steady = {{"optimizer": "adam", "learning_rate": 0.002, "td_lambda": 0.9}}  # plain SGD wins or fails here by its seed
run = train({{"game": game, "algorithm": "afterstate", "steps": 300_000, "checkpoints": 1}}, "run", **steady)
learnt, random = evaluate(game, run, "test:2000").to_dict()["results"]
print(learnt["ci95"][0] / random["ci95"][1])
"""
    assert float(python("-c", script, cwd=tmp_path).stdout) > 1.2
