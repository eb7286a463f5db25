"""Removal games: their language, their engine, and its agreement with Golf."""

import json
import re
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import solitaire_envs
from helpers import DECK, ROOT, legal, piles, play, python, random_action
from solitaire_envs import InputError, Simulator, TextPlay, describe, invent
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.registry import GAMES, find_game

BUNDLED = [name for name, game in GAMES.items() if game.description and game.family == "removal"]
any_game = st.integers(0, 10**6).map(lambda seed: invent(seed, "removal")) | st.sampled_from(BUNDLED).map(describe)
PEAK = {"name": "peak", "shape": [" x", "x x"], "match": 13, "stock": "waste"}


def at(description, position, **options):
    env = SolitaireEnv(description, **{"encoding": "cards", "on_illegal": "raise"} | options)
    env.reset(options={"position": position})
    return env


def walk(env, seed, steps):
    """Yield (observation, info) before each of some random moves. Dealing is put off, to get far."""
    rng = np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    for _ in range(steps):
        yield observation, info
        others = sorted(legal(env) - {"deal"})
        keen = others and rng.random() < 0.7
        action = env.parse_action(rng.choice(others)) if keen else random_action(rng, info["action_mask"])
        observation, _, over, _, info = env.step(action)
        if over:
            return


def cards_in(position):
    return Counter(word for word in json.dumps(position).split('"') if word in DECK)


def test_36_removal_games_are_bundled():
    assert len(BUNDLED) == 36 and {"pyramid", "tri_peaks", "black_hole"} <= set(BUNDLED)


@pytest.mark.parametrize("wrap", [False, True])
def test_a_description_of_golf_plays_in_lockstep(wrap):
    native = SolitaireEnv("golf", wrap=wrap, encoding="cards")
    ours = SolitaireEnv(describe("golf") | {"name": "mine"}, wrap=wrap, encoding="cards")
    rng = np.random.default_rng(0)
    for deal in range(1, 30):
        native.reset(options={"deal": deal})
        _, info = ours.reset(options={"deal": deal})
        over = False
        while not over:
            position = ours.position()
            assert (
                position.pop("heaps") == [native.position()["waste"]] and position.items() < native.position().items()
            )
            assert {move.replace("h0", "w") for move in legal(ours)} == legal(native)
            action = random_action(rng, info["action_mask"])
            *_, over, _, info = ours.step(action)
            *_, native_over, _, native_info = play(native, ours.action_name(action).replace("h0", "w"))
            assert (over, info["cards_cleared"]) == (native_over, native_info["cards_cleared"])


@settings(max_examples=40)
@given(any_game, st.integers(0, 1000))
def test_no_card_is_lost_and_cards_rebuilds_the_state(description, seed):
    env = SolitaireEnv(description, encoding="cards")
    simulator = Simulator(description)
    cards = Counter(DECK * description.get("decks", 1))
    gone = 0
    for observation, info in walk(env, seed, 50):
        last_move = env.batch.last_moves(0)
        name = env.action_name(last_move[0]) if last_move else ""
        gone += 2 * ("+" in name) + name.endswith(">x")
        assert cards_in(env.position()) <= cards
        cards = cards_in(env.position())
        assert cards.total() + gone == 52 * description.get("decks", 1)
        assert env.observation_space.contains(observation)
        state = simulator.sample(observation, seed)
        assert (simulator.observe(state, "cards") == observation).all()
        assert cards_in(simulator.positions(state)[0]) == cards
        assert (simulator.legal(state) == info["action_mask"]).all() or env.batch.episodes["over"][0]
    assert at(description, env.position()).position() == env.position()


@pytest.mark.parametrize("encoding", ["cards", "features"])
@settings(max_examples=30)
@given(any_game, st.integers(0, 1000))
def test_no_observation_changes_when_hidden_cards_are_reordered(encoding, description, seed):
    env = SolitaireEnv(description | {"open_cards": False}, encoding=encoding)
    for step, (observation, info) in enumerate(walk(env, seed, 40)):
        env.resample_hidden(step)
        shown = env.batch.show()
        assert (shown.observations[0] == observation).all() and (shown.masks[0] == info["action_mask"]).all()
        assert env.observation_space.contains(observation)


def cards_that_resampling_moves(env):
    def in_order(position):
        return [word for word in json.dumps(position).split('"') if word in DECK]

    position = env.position()
    moved = set()
    for seed in range(30):
        env.resample_hidden(seed)
        moved |= {card for card, now in zip(in_order(position), in_order(env.position()), strict=True) if card != now}
    env.reset(options={"position": position})
    return " ".join(sorted(moved))


def test_the_player_knows_just_the_cards_that_have_been_face_up():
    position = {"shape": ["2C", "KC", "KD"], "stock": ["3C", "4C", "5C", "6C"], "waste": [], "pass": 1}
    env = at(PEAK | {"covered_down": True, "stock_top": True, "passes": 2}, position)
    assert cards_that_resampling_moves(env) == "2C 4C 5C 6C"
    play(env, "p1>x", "deal")
    assert cards_that_resampling_moves(env) == "2C 5C 6C"
    play(env, "p2>x")
    assert cards_that_resampling_moves(env) == "5C 6C"
    play(env, "deal", "deal", "deal", "deal")
    assert cards_that_resampling_moves(env) == "" and env.position()["stock"] == position["stock"]
    assert cards_that_resampling_moves(at(PEAK, position)) == "3C 4C 5C 6C"
    assert cards_that_resampling_moves(at(PEAK, position, open_cards=True)) == ""


def test_a_pair_that_empties_two_piles_turns_up_two_cards_the_left_one_first():
    game = {"name": "mine", "piles": [1, 2, 1], "covered_down": True, "match": "rank", "stock": "refill"}
    env = at(game, {"tableau": piles("7C | 9C 8C | 7D"), "stock": ["2C", "3C", "4C", "5C"]})
    assert cards_that_resampling_moves(env) == "2C 3C 4C 5C 9C"
    play(env, "t0+t2")
    assert env.position()["tableau"] == piles("2C | 9C 8C | 3C") and cards_that_resampling_moves(env) == "4C 5C 9C"


def test_hidden_cards_are_sampled_fairly():
    simulator = Simulator("tri_peaks")
    state = simulator.deal(1)
    (position,) = simulator.positions(state)
    unknown = position["stock"] + position["shape"][:18]
    samples = simulator.positions(simulator.sample(simulator.observe(state, "cards")[0], np.arange(2000)))
    for drawn in Counter(each["stock"][0] for each in samples), Counter(each["shape"][0] for each in samples):
        assert chisquare([drawn[card] for card in unknown]).pvalue > 1e-4 and set(drawn) == set(unknown)


@given(st.integers(0, 1000), st.integers(0, 250), st.integers(0, 104))
@settings(max_examples=300)
def test_a_damaged_observation_is_refused_or_is_a_state(seed, place, value):
    simulator = Simulator(["tri_peaks", "pyramid", "binary_star", "apophis", "doublets_ii"][seed % 5])
    observation = simulator.observe(simulator.deal(seed), "cards")[0]
    observation[place] = value
    try:
        state = simulator.sample(observation, 0)
    except InputError:
        return
    assert (simulator.observe(state, "cards") == observation).all()
    simulator.observe(simulator.children(state)[0], "features")


def test_a_card_never_pairs_with_one_that_it_covers():
    env = at(PEAK, {"shape": ["6C", "7C", None], "stock": [], "waste": ["6D"], "pass": 1})
    assert legal(env) == {"p1+w"}


@pytest.mark.parametrize("passes", [5, "none"])
def test_turning_the_waste_over_twice_without_a_move_loses(passes):
    env = at(PEAK | {"passes": passes}, {"shape": ["2C", None, None], "stock": [], "waste": ["3C"], "pass": 1})
    assert [play(env, "deal")[2] for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize(("passes", "deals"), [(4, 3), ("none", 2)])
def test_gathering_the_piles_ends_with_the_passes_or_without_a_limit_by_the_stalemate(passes, deals):
    game = {"name": "mine", "piles": [1, 1], "match": "rank", "stock": "piles", "passes": passes}
    env = at(game, {"tableau": piles("2C | 3C"), "stock": [], "pass": 1})
    assert [play(env, "deal")[2] for _ in range(deals)] == [False] * (deals - 1) + [True]
    assert env.position()["tableau"] == piles("3C | 2C" if deals % 2 else "2C | 3C")


def test_a_rank_that_cannot_leave_does_not_stand_in_the_way():
    env = at("block_ten", {"tableau": piles("TC | TD | 5C | 5D |||||"), "stock": []})
    info = play(env, "t2+t3")[-1]
    assert info["is_success"] and info["cards_cleared"] == 48


def test_a_deal_goes_to_the_shape_the_piles_and_the_heaps_without_the_first_named_card():
    game = {"name": "mine", "decks": 2, "shape": ["x x"], "piles": [2, 1], "heaps": ["as", "dealt"], "stock": "waste"}
    deck = [rank + suit for suit in "HDCSHDCS" for rank in "A23456789TJQK"]
    a = 42
    for i in range(103, 0, -1):
        a = (a + 0x6D2B79F5) % 2**32
        t = (a ^ a >> 15) * (a | 1) % 2**32
        t ^= (t + (t ^ t >> 7) * (t | 61)) % 2**32
        j = (t ^ t >> 14) * (i + 1) >> 32
        deck[i], deck[j] = deck[j], deck[i]
    deck.remove("AS")
    simulator = Simulator(game)
    assert simulator.positions(simulator.deal(42))[0] == {
        "shape": deck[:2],
        "tableau": [[deck[2], deck[4]], [deck[3]]],
        "heaps": [["AS"], [deck[5]]],
        "stock": deck[6:],
        "waste": [],
        "pass": 1,
    }


def test_the_largest_game_is_played():
    game = {"name": "mine", "decks": 2, "shape": ["x " * 32] * 2, "piles": [1] * 18, "match": 14, "stock": "waste"}
    env = SolitaireEnv(game | {"stock_top": True}, encoding="cards")
    position = (env.reset(seed=0), env.position())[1]
    position |= {"shape": [None] * 63 + ["7C"], "tableau": [[]] * 18, "stock": ["7D"]}
    assert play(at(game, position, stock_top=True), "p63+s")[-1]["is_success"]
    assert at(game, position, stock_top=True, encoding="menu").menu() == [["p63+s"], ["deal"]]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"build": "any"}, ["build is a key of building games", "covered_down"]),
        ({"match": None}, ["shape is a key of removal games", "no match or heaps"]),
        ({"shape": [" x", "x o"]}, ["shape", "only x and spaces", "row 2", "'o'"]),
        ({"shape": ["x\tx"]}, ["shape", "only x and spaces"]),
        ({"shape": ["x" * 65]}, ["shape", "1 to 64 places"]),
        ({"shape": 7}, ["shape", "rows"]),
        ({"shape": ["x" * 53]}, ["shape takes 53", "decks = 1 gives 52"]),
        ({"stock": "none", "passes": 1, "stock_top": False}, ["24 are left over", '"refill"']),
        ({"match": 27}, ["match", "1 to 26", '"rank"']),
        ({"match": []}, ["match", '["K", "AQ", "77"]']),
        ({"match": ["AX"]}, ["match", "'ax' cannot be met", "A23456789TJQK"]),
        ({"match": 14, "shape": None, "stock_top": False}, ["match cannot be met"]),
        ({"heaps": ["dealt"]}, ["match", "heaps", "not both"]),
        ({"match": None, "heaps": ["full"]}, ["heaps", '"empty", "dealt"']),
        ({"match": None, "heaps": ["AS", "as"]}, ["heaps names AS 2 times"]),
        ({"wrap": True}, ["wrap = true needs heaps"]),
        ({"stock": "heap", "passes": 1, "stock_top": False}, ['stock = "heap" needs', "one heap"]),
        ({"stock": "piles", "stock_top": False}, ['stock = "piles" needs piles']),
        ({"win": "most"}, ["win", "all, layout"]),
    ],
)
def test_a_wrong_description_names_the_file_the_key_and_the_right_values(tmp_path, change, words):
    keys = describe("pyramid") | change
    path = tmp_path / "wrong.toml"
    path.write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None))
    with pytest.raises(InputError) as raised:
        solitaire_envs.register(path)
    assert all(word in str(raised.value) for word in ["wrong.toml", *words]), raised.value


def test_a_long_dotted_key_is_refused_before_it_is_read(tmp_path):
    (tmp_path / "dots.toml").write_text("a." * 8000 + "a = 1")
    with pytest.raises(InputError, match="more than 2,000 dots"):
        find_game(tmp_path / "dots.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("shape", ['["   X ", "  X X"]', '"""\n     X\n    X X  \n"""'])
def test_spelling_and_a_file_saved_by_windows_make_no_difference(tmp_path, encoding, shape):
    pairs = '["K", "QA", "2J", "3 10", "49", "58", "67", "76"]'
    typed = f'# Müller\nNAME = "Peak"\nShape = {shape}\nMatch = {pairs}\nstock = "Waste"\nwrap = False\n'
    (tmp_path / "TYPED.TOML").write_text(typed, encoding, newline="\r\n")
    assert find_game(tmp_path / "TYPED.TOML") is find_game(PEAK)


def test_invented_games_never_change_and_vary():
    assert invent(3, family="removal") == {
        "name": "invented_removal_3",
        "shape": ["x x x x x x x x x x x x", " x x x   x x x   x x x", "  x x     x x     x x", "   x       x       x"],
        "match": "rank",
        "stock": "waste",
        "passes": 3,
        "stock_top": True,
    }
    games = [invent(seed, "removal") for seed in range(300)]
    for key in "decks", "piles", "covered_down", "match", "heaps", "wrap", "stock", "draw", "passes", "win":
        assert len({str(game.get(key)) for game in games}) > 1


@pytest.mark.parametrize("env_id", ["Pyramid-v0", "TriPeaks-v0", "Robert-v0"])
@pytest.mark.filterwarnings("ignore:An illegal")
def test_check_env_passes(env_id):
    check_env(gym.make(env_id).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", ["pyramid", "tri_peaks", "king_tut", "block_ten", "take_away", "apophis"])
def test_every_illegal_move_has_a_reason(name):
    env = SolitaireEnv(name, encoding="cards")
    *_, (_, info) = walk(env, 0, 8)
    for action in np.flatnonzero(info["action_mask"] == 0):
        assert env.batch.game.why_illegal(env.batch.states(0)[0], int(action)).endswith(".")


@pytest.mark.filterwarnings("ignore:An illegal")
def test_a_text_player_may_name_a_pair_in_either_order():
    env = TextPlay(SolitaireEnv(PEAK, encoding="cards"))
    env.reset(options={"position": {"shape": ["KC", "6C", "7C"], "stock": [], "waste": [], "pass": 1}})
    assert "A+Q" in env.instructions and "p0 is covered" in env.step("p0>x")[0]
    assert env.step(r"\boxed{P2 + P1}")[-1]["move"] == "p1+p2" and env.step("p0>x")[-1]["is_success"]


def test_a_new_description_compiles_nothing():
    env = gym.make("Pyramid-v0")
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
    script = """
import gymnasium as gym, solitaire_envs
solitaire_envs.register(solitaire_envs.invent(123, family="removal"))
env = gym.make("InventedRemoval123-v0")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
"""
    assert python("-c", script).stderr == ""


@pytest.mark.slow
def test_the_manuals_removal_game_runs(cli, tmp_path):
    page = (ROOT / "docs/descriptions.md").read_text()
    description, command = [block for block in re.findall(r"```\w+\n(.*?)```", page, re.S) if "twin_peaks" in block]
    (tmp_path / "twin_peaks.toml").write_text(description)
    assert "TwinPeaks-v0" in cli(*command.split()[1:])
