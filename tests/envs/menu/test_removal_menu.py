"""The menu of removal games, and batches that mix the two families."""

import copy
import hashlib

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import games_met_in_lockstep, legal, piles, play, random_action
from solitaire_agents import load_policy
from solitaire_envs import describe, invent
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.menu.columns import FACTS
from solitaire_envs.menu.removal.columns import ROW_UNITS, TABLE_UNITS, Tally
from solitaire_envs.registry import GAMES

BUNDLED = [name for name, game in GAMES.items() if game.family == "removal"]
any_game = st.integers(0, 10**6).map(lambda seed: invent(seed, "removal")) | st.sampled_from(BUNDLED)


def menu_at(description, position):
    env = SolitaireEnv(description, encoding="menu")
    return env, env.reset(options={"position": position})[0]


def tally(observation, name, row=32):
    return (observation[row] * (TABLE_UNITS if row == 32 else ROW_UNITS))[FACTS + Tally[name]]


def assert_rows_are_legal_moves(game, seed, **options):
    env = SolitaireEnv(game, encoding="menu", **options)
    plain = SolitaireEnv(game, encoding="cards", on_illegal="raise", **options)
    rng = np.random.default_rng(seed)
    observation, info = env.reset(options={"deal": 10_000_000 + seed})
    plain.reset(options={"deal": 10_000_000 + seed})
    promised, over = [], bool(env.batch.episodes["over"][0])
    for _ in range(60):
        played = [plain.action_name(action) for action in env.batch.last_moves(0)]
        assert len(played) == info["moves"] and played[: len(promised)] == promised
        if played:
            assert play(plain, *played)[-1]["is_success"] == info["is_success"]
        assert plain.position() == env.position() and env.observation_space.contains(observation)
        if over:
            return
        rows = env.menu()
        assert info["action_mask"].tolist() == [1] * len(rows) + [0] * (32 - len(rows))
        assert observation[: len(rows), 0].all() and not observation[len(rows) : 32].any()
        sources = {move.partition(">h")[0] for move in legal(plain) - {"deal"}}
        assert len(rows) == 32 or sources <= {row[0].partition(">h")[0] for row in rows}
        action = random_action(rng, info["action_mask"])
        promised = rows[action]
        observation, _, over, _, info = env.step(action)


@settings(max_examples=50)
@given(any_game, st.integers(0, 1000))
def test_a_rows_moves_are_legal_in_the_plain_env_and_every_card_that_can_leave_has_one(game, seed):
    assert_rows_are_legal_moves(game, seed)


@pytest.mark.parametrize("options", [{}, {"wrap": True, "open_stock": True}])
def test_golf_has_the_menu_under_its_own_names(options):
    assert_rows_are_legal_moves("golf", 0, **options)
    env = gym.make("Golf-v0", encoding="menu", **options)
    position = {"tableau": piles("2C | 9C |||||"), "stock": ["8C"], "waste": ["3C"]}
    env.reset(options={"position": position})
    assert env.unwrapped.position() == position and env.unwrapped.menu()[0][0] == "t0>w"


@settings(max_examples=40)
@given(any_game, st.integers(0, 1000))
def test_no_row_changes_when_hidden_cards_are_reordered(game, seed):
    env = SolitaireEnv(game, encoding="menu")
    probe = SolitaireEnv(game, encoding="menu")
    rng = np.random.default_rng(seed)
    _, info = env.reset(seed=seed)
    for step in range(12):
        views = []
        for _ in range(2):
            views.append((probe.reset(options={"position": env.position()})[0].tobytes(), probe.menu()))
            env.resample_hidden(step)
        assert views[0] == views[1]
        *_, over, _, info = env.step(random_action(rng, info["action_mask"]))
        if over:
            return


def test_kings_leave_and_the_stock_is_dealt_until_there_is_a_choice():
    game = {"name": "mine", "shape": [" x", "x x"], "match": 13, "stock": "waste"}
    env, _ = menu_at(game, {"shape": ["2C", "KC", "6C"], "stock": ["AC", "KD", "7C", "JC"], "waste": [], "pass": 1})
    assert list(map(env.batch.game.action_name, env.batch.last_moves(0))) == ["p1>x", "deal", "deal", "w>x", "deal"]
    assert [row[0] for row in env.menu()] == ["p2+w", "deal"]


def test_a_card_whose_only_partner_lies_over_it_is_blocked_for_good():
    game = {"name": "mine", "shape": [" x", "x x"], "piles": [1], "match": 13, "stock": "waste"}
    position = {"shape": ["6C", "7C", None], "tableau": [["6D"]], "stock": [], "waste": ["7D"], "pass": 1}
    env, observation = menu_at(game, position)
    blocked = {row[0]: tally(observation, "BLOCKED_FOR_GOOD", index) for index, row in enumerate(env.menu())}
    assert blocked == {"p1+t0": 0, "t0+w": 2} and tally(observation, "ONE_PARTNER") == 2


def test_a_row_tells_the_longest_chain_that_it_opens():
    game = describe("golf") | {"name": "mine"}
    position = {"tableau": piles("9C 8C 7C 6C | 4C | TC ||||"), "stock": [], "heaps": [["5C"]]}
    env, observation = menu_at(game, position)
    assert env.menu() == [["t0>h0"], ["t1>h0"]] and tally(observation, "CHAIN") == 5
    assert [5 + tally(observation, "CHAIN", row) for row in (0, 1)] == [4, 0]


def test_of_more_than_32_rows_the_deal_and_the_most_promising_stay():
    game = {"name": "mine", "decks": 2, "piles": [2] * 18, "match": ["77", "88"], "stock": "waste"}
    tableau = [[rank + suit] for rank in "78" for suit in "CDHSCDHS"] + [[], []]
    tableau[-3].insert(0, "2C")
    env, _ = menu_at(game, {"tableau": tableau, "stock": ["3C"], "waste": [], "pass": 1})
    rows = [row[0] for row in env.menu()]
    assert len(rows) == 32 and "deal" in rows and sum(row.endswith("+t15") for row in rows) == 7


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:An illegal")
def test_a_batch_that_mixes_the_families_agrees_with_single_envs():
    games = ["pyramid", "spider", "golf", "klondike", "black_hole"]
    native = gym.make_vec("Solitaire-v0", 6, games=games, reward="progress")
    stock = gym.make_vec("Solitaire-v0", 6, "sync", games=games, reward="progress")
    assert games_met_in_lockstep(native, stock, 150) == set(games)

    mixed = gym.make("Solitaire-v0", games=games, render_mode="ansi")
    for seed in range(12):
        observation, info = mixed.reset(seed=seed)
        name = games[info["game"]]
        alone = SolitaireEnv(name, encoding="menu", render_mode="ansi")
        assert (alone.reset(options={"deal": info["deal"]})[0] == observation).all()
        assert alone.render() == mixed.render() == copy.deepcopy(mixed).render()
        assert alone.menu() == mixed.unwrapped.menu()
        assert (observation[32, 1] < 0) == (GAMES[name].family == "removal")
    check_env(mixed.unwrapped, skip_render_check=True)


def test_the_columns_the_rows_and_the_heuristic_never_change():
    games = ["pyramid", "tri_peaks", "black_hole", "golf", *(invent(seed, "removal") for seed in range(30))]
    envs = gym.make_vec("Solitaire-v0", 128, games=games, reward="progress")
    heuristic = load_policy("heuristic", game="pyramid")
    observations, info = envs.reset(seed=0)
    digest = hashlib.md5()
    for _ in range(200):
        observations, rewards, *_, info = envs.step(heuristic(observations, info["action_mask"]))
        digest.update(observations.tobytes() + rewards.astype(np.float32).tobytes() + info["moves"].tobytes())
    assert digest.hexdigest() == "d5895274b88a9b5cba5a49840684cc32"
