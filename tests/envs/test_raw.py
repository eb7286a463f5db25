"""The raw view, and `on_illegal="modulo"`."""

import copy
import itertools
import re
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import games_met_in_lockstep, play, random_action
from solitaire_envs import InputError, TextPlay, describe, invent, split_raw
from solitaire_envs.core.identity import identity_of
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.registry import GAMES, find_game

DESCRIBED = [name for name, game in GAMES.items() if game.family and game.description]
WITH_CODE = [("klondike", {}), ("klondike", {"draw": 1, "passes": 3}), ("golf", {}), ("golf", {"open_stock": True})]
SLOW_WITH_CODE = [("freecell", {}), ("freecell", {"cells": 2, "auto_play": False}), ("lucky_piles", {})]
invented = st.builds(invent, st.integers(0, 10**6), st.sampled_from(["building", "removal"]))
any_rules = st.tuples(st.sampled_from(DESCRIBED) | invented, st.fixed_dictionaries({"open_cards": st.booleans()}))

PILE, SHAPE, RESERVE, CELL, WASTE, STOCK, FOUNDATION, HEAP, GONE = range(1, 10)
TO_PILE, TO_FOUNDATION, TO_CELL, TO_HEAP, PAIR, REMOVE, DEAL = range(1, 8)
LETTERS = {PILE: "t", SHAPE: "p", RESERVE: "r", CELL: "c"}


def name_of(card):
    return "?" if card[0] == 0 else "A23456789TJQK"[card[0] - 1] + "CDHS"[card[1] - 1]


def place_of(card):
    _, suit, kind, number, *_ = card
    return {WASTE: "w", STOCK: "s", FOUNDATION: "f" + "CDHS"[suit - 1]}.get(kind) or f"{LETTERS[kind]}{number}"


def notation_of(move, cards):
    """A move's name, from nothing but its row and the cards that it points to."""
    kind, moved, target, number = move
    if kind == DEAL:
        return "deal"
    source = place_of(cards[moved])
    if kind == PAIR:
        return f"{source}+{place_of(cards[target])}"
    if kind == TO_PILE:
        count = 1 + cards[moved][4]
        return f"{source}:{count}>t{number}" if count > 1 else f"{source}>t{number}"
    return source + {TO_FOUNDATION: ">f", TO_CELL: ">c", TO_HEAP: f">h{number}", REMOVE: ">x"}[kind]


def stacks_in(cards):
    """For each kind and number of place, its rows from the bottom."""
    stacks = defaultdict(list)
    for row in sorted(range(len(cards)), key=lambda row: -cards[row][4]):
        stacks[cards[row][2], cards[row][3]].append(row)
    return stacks


def assert_moves_point_to_their_targets(moves, cards):
    stacks = stacks_in(cards)
    for kind, moved, target, number in moves:
        if kind in (TO_PILE, TO_FOUNDATION, TO_CELL, TO_HEAP):
            place = {TO_PILE: PILE, TO_FOUNDATION: FOUNDATION, TO_CELL: CELL, TO_HEAP: HEAP}[kind]
            assert target == [-1, *stacks[place, number]][-1]
        if kind == TO_FOUNDATION and target >= 0:
            assert cards[moved][:2] == [cards[target][0] % 13 + 1, cards[target][1]]
        if kind == DEAL:
            assert moved == [-1, *stacks[STOCK, 0]][-1]


def assert_cards_lie_as_in(position, cards, is_open):
    stacks = stacks_in(cards)
    places = {
        PILE: position.get("tableau", []),
        SHAPE: [[card] if card else [] for card in position.get("shape", [])],
        RESERVE: position.get("reserve", []),
        CELL: [[card] if card else [] for card in position.get("cells", [])],
        WASTE: [position.get("waste", [])],
        STOCK: [position.get("stock", [])[::-1]],
        HEAP: position.get("heaps", []),
    }
    for kind, piles in places.items():
        for number, pile in enumerate(piles):
            for row, card in zip(stacks[kind, number], pile, strict=True):
                assert name_of(cards[row]) in ([card, "?"] if cards[row][7] and not is_open else [card])
    for pile, count in enumerate(position.get("face_down", [])):
        assert [cards[row][7] for row in stacks[PILE, pile]].count(1) == count


def steps_of(game, options, seed, steps=80):
    """Random play in the raw view and, move for move, in `cards`. Yields both envs and their observations."""
    raw = SolitaireEnv(game, encoding="raw", on_illegal="raise", **options)
    plain = SolitaireEnv(game, encoding="cards", on_illegal="raise", **options)
    rng = np.random.default_rng(seed)
    observation, info = raw.reset(options={"deal": 10_000_000 + seed})
    known, _ = plain.reset(options={"deal": 10_000_000 + seed})
    for _ in range(steps if raw.menu() else 0):
        yield raw, plain, observation, known
        action = random_action(rng, info["action_mask"])
        known, *outcome, plain_info = play(plain, raw.action_name(action))
        observation, *raw_outcome, info = raw.step(action)
        assert raw_outcome == outcome and info["cards_cleared"] == plain_info["cards_cleared"]
        if outcome[1]:
            return


@settings(max_examples=100)
@given(any_rules, st.integers(0, 1000))
def test_the_rows_are_the_cards_and_exactly_the_legal_moves(rules, seed):
    for raw, plain, observation, _ in steps_of(*rules, seed, steps=50):
        cards, moves, _ = (part.tolist() for part in split_raw(observation))
        legal = [plain.action_name(action) for action in np.flatnonzero(plain.action_masks())]
        listed = moves[: len(legal)]
        assert raw.action_masks().tolist() == [row < len(legal) for row in range(256)]
        assert not np.any(moves[len(legal) :])
        assert raw.menu() == [[name] for name in legal]
        assert [notation_of(move, cards) for move in listed] == legal
        assert np.count_nonzero(np.any(cards, axis=1)) == len(raw.batch.game.deck)
        assert raw.observation_space.contains(observation)
        assert_moves_point_to_their_targets(listed, cards)
        assert_cards_lie_as_in(plain.position(), cards, rules[1]["open_cards"])


@pytest.mark.parametrize(
    ("game", "options"), [*WITH_CODE, *(pytest.param(*each, marks=pytest.mark.slow) for each in SLOW_WITH_CODE)]
)
def test_a_game_with_code_lists_its_own_legal_moves(game, options):
    for seed in range(4):
        for raw, plain, *_ in steps_of(game, options, seed):
            legal = [[plain.action_name(action)] for action in np.flatnonzero(plain.action_masks())]
            assert sorted(raw.menu()) == sorted(legal)
            assert raw.position() == plain.position()


@settings(max_examples=60)
@given(any_rules, st.integers(0, 1000))
def test_it_tells_apart_just_the_states_that_cards_does(rules, seed):
    pairs = {(raw.tobytes(), known.tobytes()) for *_, raw, known in steps_of(*rules, seed, steps=200)}
    assert len(pairs) == len({raw for raw, _ in pairs}) == len({known for _, known in pairs})


@settings(max_examples=60)
@given(st.sampled_from(DESCRIBED) | invented, st.integers(0, 1000))
def test_reordering_hidden_cards_changes_nothing(game, seed):
    twin = SolitaireEnv(game, encoding="raw")
    for raw, _, observation, _ in itertools.islice(steps_of(game, {}, seed, steps=60), 0, None, 6):
        shown, _ = twin.reset(options={"position": raw.position()})
        twin.resample_hidden(seed)
        assert (twin.reset(options={"position": twin.position()})[0] == shown).all()
        cards = split_raw(observation).cards
        assert (split_raw(shown).cards == cards).all()
        if [name_of(card) for card in cards[cards.any(axis=1)]].count("?") > 8:
            assert twin.position() != raw.position()


def test_games_with_different_rules_never_look_the_same():
    games = [(find_game(name), {}) for name in DESCRIBED]
    games += [(find_game(invent(seed, family)), {}) for seed in range(100) for family in ("building", "removal")]
    for name in "klondike", "freecell", "pyramid", "tri_peaks", "spider":
        game = find_game(name)
        flags = [{key: not value} for key, value in game.options.items() if key not in game.choices]
        games += [(game, options) for options in [{}, *flags] if can_resolve(game, options)]
    games += [(find_game("klondike"), {"passes": passes}) for passes in (1, 128, 129, 16_385, 10**6)]
    pairs = set()
    for game, options in games:
        observation, _ = SolitaireEnv(game, encoding="raw", **options).reset(seed=0)
        pairs.add((identity_of(game, options), split_raw(observation).rules[4:].tobytes()))
    assert len(pairs) == len({identity for identity, _ in pairs}) == len({rules for _, rules in pairs}) > 400


def can_resolve(game, options):
    try:
        return bool(game.resolve(options))
    except InputError:
        return False


def test_the_shape_and_the_pass_show():
    env = gym.make("Pyramid-v0", encoding="raw", passes=3)
    cards, _, rules = split_raw(env.reset(seed=0)[0])
    assert cards[:3, 2:7].tolist() == [[SHAPE, 0, 2, 0, 6], [SHAPE, 1, 2, 1, 5], [SHAPE, 2, 2, 1, 7]]
    assert rules[:3].tolist() == [1, 2, 0]
    assert split_raw(play(env, *["deal"] * 25)[0]).rules[:3].tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    ("description", "spare"),
    [
        ({"piles": [26, 26] + [0] * 8, "build": "suit", "move": "any", "empty": "any"}, ">t[3-9]"),
        ({"shape": ["x " * 40], "heaps": ["dealt"] + ["empty"] * 7, "stock": "waste"}, ">h[2-7]"),
    ],
)
def test_empty_targets_are_listed_once_only_where_they_would_not_fit(description, spare):
    was_crowded = set()
    for raw, plain, *_ in steps_of({"name": "roomy"} | description, {}, 0, steps=30):
        legal = [plain.action_name(action) for action in np.flatnonzero(plain.action_masks())]
        if not was_crowded:
            assert raw.menu() == [[name] for name in legal if not re.search(spare, name)]
        assert (len(raw.menu()) == len(legal)) == (len(legal) <= 256)
        was_crowded.add(len(legal) > 256)
    assert was_crowded == {True, False}


def test_moves_beyond_the_last_row_are_left_out():
    match = [first + second for first in "A23456789TJQK" for second in "A23456789TJQK"]
    raw, plain, *_ = next(steps_of({"name": "crowded", "shape": ["x " * 52], "match": match}, {}, 0))
    assert raw.menu() == [[plain.action_name(action)] for action in range(256)]


def test_mask_repeats_leaves_moves_out_of_the_list():
    left_out = 0
    for raw, plain, *_ in steps_of("yukon", {"mask_repeats": True}, 0):
        assert raw.menu() == [[plain.action_name(action)] for action in np.flatnonzero(plain.action_masks())]
        free = SolitaireEnv("yukon", encoding="raw")
        left_out += free.reset(options={"position": raw.position()})[1]["action_mask"].sum() - len(raw.menu())
    assert left_out > 0


@pytest.mark.parametrize("env_id", ["Klondike-v0", "TriPeaks-v0", "Solitaire-v0"])
@pytest.mark.filterwarnings("ignore:An illegal")
def test_both_env_checkers_pass(env_id):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    check_env(gym.make(env_id, encoding="raw").unwrapped, skip_render_check=True)
    sb3_check_env(gym.make(env_id, encoding="raw"))


def test_a_mixed_batch_agrees_with_single_envs():
    options = {"games": ["klondike", "golf", "pyramid", invent(7)], "encoding": "raw", "reward": "progress"}
    native = gym.make_vec("Solitaire-v0", 6, **options)
    stock = gym.make_vec("Solitaire-v0", 6, "sync", **options)
    assert len(games_met_in_lockstep(native, stock, 200)) == 4
    actions = np.zeros(6, int)
    assert data_equivalence(copy.deepcopy(native).step(actions), native.step(actions), exact=True)


def test_a_game_with_code_looks_like_its_description():
    own, described = (SolitaireEnv(game, encoding="raw") for game in ("golf", describe("golf") | {"name": "my_golf"}))
    assert (own.reset(seed=0)[0] == described.reset(seed=0)[0]).all()


def test_split_raw_gives_views_in_numpy_and_torch():
    import torch

    observations, _ = gym.make_vec("Yukon-v0", 3, encoding="raw").reset(seed=0)
    for given_, leading in (observations[0], ()), (observations, (3,)), (torch.from_numpy(observations), (3,)):
        parts = split_raw(given_)
        assert [part.shape for part in parts] == [(*leading, 104, 8), (*leading, 256, 4), (*leading, 326)]
        for part in parts:
            part[...] = 5
        assert (given_ == 5).all()
        observations[:] = 0
    with pytest.raises(InputError, match=r"encoding='raw'.*shape \(33, 72\)"):
        split_raw(np.zeros((33, 72)))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: gym.make("AcesUp-v0", encoding="raw"), "Aces Up has no raw view"),
        (lambda: gym.make("Golf-v0", on_illegal="modulo"), "needs the encoding 'menu' or 'raw'"),
        (lambda: TextPlay(gym.make("Golf-v0", encoding="raw")), "names its move"),
    ],
)
def test_what_cannot_work_is_refused(make, words):
    with pytest.raises(InputError, match=words):
        make()


@pytest.mark.parametrize("encoding", ["menu", "raw"])
def test_modulo_maps_every_action_onto_a_legal_one(encoding):
    counting = gym.make_vec("Yukon-v0", 8, encoding=encoding, on_illegal="modulo")
    singles = gym.make_vec("Yukon-v0", 8, "sync", encoding=encoding, on_illegal="modulo")
    strict = gym.make_vec("Yukon-v0", 8, encoding=encoding, on_illegal="raise")
    *_, (_, info) = (envs.reset(seed=list(range(8))) for envs in (counting, singles, strict))
    counting.action_space.seed(0)
    for _ in range(100):
        actions = counting.action_space.sample()
        observations, *_, info = strict.step(actions % info["action_mask"].sum(axis=1))
        for envs in counting, singles:
            counted, *_, their_info = envs.step(actions)
            assert (counted == observations).all() and not their_info["illegal_action"].any()
