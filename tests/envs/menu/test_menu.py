"""The menu, and many games in one env."""

import copy
import hashlib

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import games_met_in_lockstep, piles, play, random_action, start
from solitaire_agents import load_policy
from solitaire_envs import InputError, invent
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.registry import SUITES

NATIVE = [
    *(("klondike", {"draw": draw, "passes": passes}) for draw in (1, 3) for passes in (None, 1, 3)),
    *(("freecell", {"cells": cells, "auto_play": auto}) for cells in (0, 2, 4) for auto in (True, False)),
    *((name, {"auto_play": auto}) for name in ("lucky_piles", "luckier_thirteen") for auto in (True, False)),
    ("lucky_thirteen", {}),
]
invented = st.builds(lambda *which: (invent(*which), {}), st.integers(0, 10**6), st.sampled_from([None, "building"]))
any_game = st.sampled_from(NATIVE) | st.sampled_from([(name, {}) for name in SUITES["seen"]]) | invented
HEURISTIC = load_policy("heuristic", game="yukon")


def choose(rng, observation, mask):
    """Well enough to reach the ends of games, and now and then at random."""
    return random_action(rng, mask) if rng.random() < 0.2 else int(HEURISTIC(observation[None], mask[None])[0])


def assert_rows_are_legal_moves(game, options, seed):
    env = SolitaireEnv(game, encoding="menu", **options)
    plain = SolitaireEnv(game, encoding="cards", on_illegal="raise", **options)
    rng = np.random.default_rng(seed)
    observation, info = env.reset(options={"deal": 10_000_000 + seed})
    plain.reset(options={"deal": 10_000_000 + seed})
    promised, over = [], bool(env.batch.episodes["over"][0])
    for _ in range(150):
        played = [plain.action_name(action) for action in env.batch.last_moves(0)]
        assert len(played) == info["moves"] and played[: len(promised)] == promised
        if played:
            assert play(plain, *played)[-1]["is_success"] == info["is_success"]
        assert plain.position() == env.position()
        if over:
            return
        rows = env.menu()
        assert info["action_mask"].tolist() == [1] * len(rows) + [0] * (32 - len(rows))
        assert observation[: len(rows)].any(axis=1).all() and not observation[len(rows) : 32].any()
        assert env.observation_space.contains(observation)
        action = choose(rng, observation, info["action_mask"])
        promised = rows[action]
        observation, _, over, _, info = env.step(action)


@settings(max_examples=60)
@given(any_game, st.integers(0, 1000))
def test_a_rows_moves_are_legal_in_the_plain_env_and_lead_to_the_same_position(rules, seed):
    assert_rows_are_legal_moves(*rules, seed)


@pytest.mark.parametrize(("game", "options"), NATIVE)
def test_games_with_code_are_played_by_their_own_rules(game, options):
    assert_rows_are_legal_moves(game, options, 0)


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 400), marks=pytest.mark.slow)], ids=str)
def test_reserves_bases_and_refills_are_played_by_the_rules(seeds):
    for seed in seeds:
        assert_rows_are_legal_moves(invent(seed, "building"), {}, seed)


@pytest.mark.parametrize("game", ["canfield", "congress", "blockade", "demon"])
def test_no_row_reads_a_face_down_reserve_or_the_card_of_a_refill(game):
    for seed in range(3):
        assert_no_row_reads_a_hidden_card((game, {}), seed, steps=40)


def test_the_surveys_that_are_kept_from_step_to_step_are_those_of_the_position():
    for seed in range(30):
        env, fresh = (SolitaireEnv(invent(seed, "building"), encoding="menu", mask_repeats=False) for _ in range(2))
        rng = np.random.default_rng(seed)
        observation, info = env.reset(seed=seed)
        for _ in range(40):
            assert (fresh.reset(options={"position": env.position()})[0] == observation).all(), seed
            observation, _, over, _, info = env.step(choose(rng, observation, info["action_mask"]))
            if over or env.batch.states(0)["idle_turns"].any():  # which a position does not hold
                break


@settings(max_examples=30)
@given(any_game, st.integers(0, 1000))
def test_no_row_changes_when_hidden_cards_are_reordered(rules, seed):
    assert_no_row_reads_a_hidden_card(rules, seed, steps=15)


def assert_no_row_reads_a_hidden_card(rules, seed, steps):
    env = SolitaireEnv(rules[0], encoding="menu", **rules[1])
    probe = SolitaireEnv(rules[0], encoding="menu", **rules[1])
    rng = np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    for step in range(steps):
        views = []
        for _ in range(2):
            views.append((probe.reset(options={"position": env.position()})[0].tobytes(), probe.menu()))
            env.resample_hidden(step)
        assert views[0] == views[1]
        observation, _, over, _, info = env.step(choose(rng, observation, info["action_mask"]))
        if over:
            return


def freecell(tableau, reached, cells=(None,) * 4):
    return {"tableau": piles(tableau), "cells": list(cells), "foundations": dict(zip("CDHS", reached, strict=True))}


def test_a_run_is_carried_over_through_free_places():
    position = freecell("TC KC QH JS TD | KS | JC QS | TS KD QD | JD KH QC | JH | TH | ", (9, 9, 9, 9))
    env = start("FreeCell-v0", position, encoding="menu", auto_play=False)
    carries = [row for row in env.unwrapped.menu() if row[:5] == ["t0>c", "t0>c", "t0>c", "t0>t7", "c2>t7"]]
    assert len(carries) == 1


def test_gaps_are_filled_before_a_deal():
    tableau = piles("KS QS JS TS 9S 8S 7S 6S 5S 4S 3S AS 2S ||||||||| ")
    stock = ["KS", "QS", "JS", "TS", "9S", "8S", "7S", "6S", "5S", "4S", "3S", "2S", "AS"]
    position = {"tableau": tableau, "face_down": [0] * 10, "stock": stock, "foundations": {"S": [13] * 6 + [0] * 2}}
    (row,) = [row for row in start("SpiderOneSuit-v0", position, encoding="menu").unwrapped.menu() if "deal" in row]
    assert len(row) == 10 and row[-1] == "deal"


def test_an_episode_of_klondike_starts_by_looking_through_the_stock():
    for passes, moves in (None, 8), (3, 0):
        env = gym.make("Klondike-v0", encoding="menu", passes=passes)
        assert env.reset(seed=0)[1]["moves"] == moves == len(env.unwrapped.position()["waste"]) // 3


def test_progress_counts_cards_cleared_and_turned_up():
    env = gym.make("Westcliff-v0", encoding="menu", reward="progress")
    observation, info = env.reset(options={"deal": 10_000_001})
    total, over = 0, False
    while not over:
        observation, reward, over, _, info = env.step(HEURISTIC(observation[None], info["action_mask"][None])[0])
        total += reward
        turned_up = 20 - sum(env.unwrapped.position()["face_down"])
        assert total == pytest.approx((info["cards_cleared"] + turned_up) / 72 + info["is_success"])
    assert turned_up > 0 and info["cards_cleared"] > 0


def test_repeats_are_left_out_unless_that_is_switched_off():
    for options, offered in ({}, False), ({"mask_repeats": False}, True):
        env = gym.make("StreetsAndAlleys-v0", encoding="menu", **options)
        rng, repeated = np.random.default_rng(0), False
        for seed in range(20):
            _, info = env.reset(seed=seed)
            seen, over = set(), False
            while not over and len(seen) < 30 and not repeated:
                repeated |= str(env.unwrapped.position()) in seen
                seen.add(str(env.unwrapped.position()))
                *_, over, _, info = env.step(random_action(rng, info["action_mask"]))
        assert repeated == offered


def test_of_more_than_32_rows_the_least_promising_are_left_out():
    wide = {"name": "wide", "piles": [7] * 7 + [3, 0], "build": "any", "move": "any", "empty": "any"}
    env = SolitaireEnv(wide, encoding="menu")
    _, info = env.reset(seed=0)
    assert env.batch.episodes["state"]["competing"][0] > 32 and info["action_mask"].all()
    assert len({tuple(row) for row in env.menu()}) == 32


def test_a_game_without_a_menu_says_so_and_names_its_encodings():
    with pytest.raises(InputError, match=r"Aces Up has no menu.*features, planes, cards"):
        gym.make("AcesUp-v0", encoding="menu")
    with pytest.raises(InputError, match="Aces Up has no menu"):
        gym.make("Solitaire-v0", games="yukon,aces_up")


@pytest.mark.parametrize("make", [lambda: gym.make("Klondike-v0", encoding="menu"), lambda: gym.make("Solitaire-v0")])
@pytest.mark.filterwarnings("ignore:An illegal", "ignore::UserWarning:stable_baselines3")
def test_both_env_checkers_pass(make):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    check_env(make().unwrapped, skip_render_check=True)
    sb3_check_env(make())


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_mixed_batch_agrees_with_single_envs(mode):
    games = ["klondike", "freecell", "spider", invent(7)]
    native = gym.make_vec("Solitaire-v0", 6, games=games, autoreset_mode=mode, reward="progress", threads=2)
    stock = gym.make_vec("Solitaire-v0", 6, "sync", {"autoreset_mode": mode}, games=games, reward="progress")
    assert games_met_in_lockstep(native, stock, 150) == {"klondike", "freecell", "spider", "invented_7"}


def test_an_episode_of_a_mix_is_that_of_its_game():
    mixed = gym.make("Solitaire-v0", games="seen", render_mode="ansi")
    for seed in range(12):
        observation, info = mixed.reset(seed=seed)
        alone = SolitaireEnv(mixed.unwrapped.games[info["game"]], encoding="menu", render_mode="ansi")
        assert (alone.reset(options={"deal": info["deal"]})[0] == observation).all()
        assert alone.render() == mixed.render() == copy.deepcopy(mixed).render()
    assert mixed.unwrapped.batch.setups["max_steps"][:3].tolist() == [1000, 500, 2000]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"games": []}, "from 1 to"),
        ({"games": "seen", "encoding": "cards"}, "only the encoding 'menu'"),
        ({"games": ["yukon", invent(1) | {"name": "yukon"}]}, "different games with the name"),
        ({"games": "yukon,spider", "positions": [{}]}, "belongs to one game"),
    ],
)
def test_a_bad_mix_is_refused(keywords, words):
    with pytest.raises(InputError, match=words):
        gym.make_vec("Solitaire-v0", 2, **keywords)


def test_the_columns_the_rows_and_the_heuristic_never_change():
    envs = gym.make_vec("Solitaire-v0", 128, games=["seen", *map(invent, range(20))], reward="progress")
    observations, info = envs.reset(seed=0)
    digest = hashlib.md5()
    for _ in range(200):
        observations, rewards, *_, info = envs.step(HEURISTIC(observations, info["action_mask"]))
        digest.update(observations.tobytes() + rewards.astype(np.float32).tobytes() + info["moves"].tobytes())
    assert digest.hexdigest() == "66d128424b80db12b7ff1fc39c8fec15"
