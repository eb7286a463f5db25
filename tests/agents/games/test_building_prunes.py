"""`lost` is a proof in building games, also under the keys that break the usual argument for safe cards."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom

from solitaire_agents import solve
from solitaire_agents.search.best_first import solve_best_first
from solitaire_agents.solvers.verdicts import LETTERS, shipped_verdicts
from solitaire_envs import InputError
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.registry import find_game
from solving import replays_to_a_win

RANKS = "A23456789TJQK"
SUITS = {4: "CDHS", 2: "HS", 1: "S"}
CHOICES = {
    "suits": [4, 4, 4, 2],
    "build": ["alternate", "suit", "colour", "other_suit", "any"],
    "direction": ["down", "down", "both"],
    "wrap": [False, True],
    "base": [1, 1, 2, 3, 7, 13, "dealt"],
    "move": ["card", "run", "suit_run", "any", "card_or_pile"],
    "empty": ["any", "king", "none", "none"],
    "cells": [0, 0, 0, 1],
    "reserve": [None, None, [4], [2, 2]],
    "refill": ["none", "none", "reserve", "stock"],
    "stock": ["none", "waste", "waste", "piles"],
    "take_back": [False, False, False, True],
}
KEYS = {
    "wrap": {"wrap": True, "base": 1},
    "a base": {"base": 4, "wrap": False},
    "a base and wrap": {"base": "dealt", "wrap": True},
    "both ways": {"direction": "both"},
    "whole piles": {"move": "card_or_pile"},
    "reserves": {"reserve": [2, 2]},
    "single cards in reserve": {"reserve": [1, 1, 1, 1], "refill": "none", "cells": 0},
    "a refill from the reserve": {"reserve": [4], "refill": "reserve"},
    "a refill from the stock": {"refill": "stock"},
}


def small_game(keys, rng):
    """With these keys and others at random, on so few piles that a search with no prunes can finish."""
    while True:
        rules = {key: values[rng.integers(len(values))] for key, values in CHOICES.items()} | keys
        rules = {key: value for key, value in rules.items() if value is not None}
        if rules["stock"] == "waste":
            rules |= {"draw": int(rng.choice([1, 3])), "passes": [1, 2, "none"][rng.integers(3)]}
        piles = [2] * int(rng.integers(3, 5))
        if rules["stock"] == "none":
            piles[0] += 52 - sum(piles) - sum(rules.get("reserve", ())) - (rules["base"] == "dealt")
        try:
            return find_game(rules | {"name": "small", "piles": piles})
        except InputError:
            continue


def late_position(game, rng):
    """About a dozen cards are left, in a random order."""
    rules = game.full
    base = int(rng.integers(13)) + 1 if rules["base"] == "dealt" else rules["base"]
    ranks = (RANKS * 2)[base - 1 : base + 12]
    suits = SUITS[rules["suits"]]
    sets = np.repeat(list(suits), 4 // len(suits))
    left = np.bincount(rng.choice(4, rng.integers(9, 14), p=rng.dirichlet([2] * 4)), minlength=4).clip(max=12)
    cards = [rank + suit for suit, count in zip(sets, left, strict=True) for rank in ranks[13 - count :]]
    cards = rng.permutation(cards).tolist()
    heights = {suit: sorted((13 - left[sets == suit]).tolist(), reverse=True) for suit in suits}
    position = {"foundations": {suit: each if len(each) > 1 else each[0] for suit, each in heights.items()}}
    if rules["base"] == "dealt":
        position["base"] = base
    if rules["reserve"]:
        position["reserve"] = [[cards.pop() for _ in range(rng.integers(size + 1))] for size in rules["reserve"]]
    if rules["stock"] != "none":
        position["stock"] = [cards.pop() for _ in range(rng.integers(1, 5))]
    if rules["stock"] == "waste":
        position |= {"waste": [], "pass": 1}
    if rules["cells"]:
        position["cells"] = [None]
    position["tableau"] = [[] for _ in rules["piles"]]
    for card in cards:
        position["tableau"][rng.integers(len(rules["piles"]))].append(card)
    return position


@pytest.mark.parametrize("games", [5, pytest.param(25, marks=pytest.mark.slow)])
@pytest.mark.parametrize("keys", KEYS)
def test_the_solver_agrees_with_a_search_that_prunes_nothing(keys, games):
    rng = np.random.default_rng([games, list(KEYS).index(keys)])
    verdicts = Counter()
    for _ in range(games):
        game = small_game(KEYS[keys], rng)
        positions = [late_position(game, rng) for _ in range(12)]
        for position, result in zip(positions, solve(game, positions=positions, nodes=30_000), strict=True):
            unpruned = solve_best_first(game, game.state_of(position, {}), 10_000).verdict
            assert {unpruned, result["verdict"]} != {"won", "lost"}, (game.description, position)
            assert result["verdict"] != "won" or replays_to_a_win(game, {"position": position}, result["moves"])
            verdicts[unpruned] += unpruned == result["verdict"]
    assert min(verdicts["won"], verdicts["lost"]) >= games / 5


def test_a_reserve_card_need_not_be_built_on_if_it_uncovers_a_safe_one():
    rules = {"piles": [2, 2, 2], "build": "any", "move": "card", "empty": "none", "reserve": [2, 2], "stock": "waste"}
    position = {
        "foundations": {"C": 11, "D": 9, "H": 12, "S": 11},
        "tableau": [["QH", "QC"], ["JC", "JD"], []],
        "reserve": [["JS", "QD"], ["9D", "TD"]],
        "stock": ["QS"],
        "waste": [],
        "pass": 1,
    }
    game = find_game(rules | {"name": "small", "base": 13, "wrap": True})
    assert solve(game, positions=position)[0]["verdict"] == "won"


def test_deadlocks_are_proved_with_no_search_and_no_winning_line_passes_one():
    results = solve("northwest_territory", "validation:50", nodes=2000)
    assert sum(result["verdict"] == "lost" and result["nodes"] == 0 for result in results) >= 3
    for result in [result for result in results if result["verdict"] == "won"][:5]:
        env = SolitaireEnv(find_game("northwest_territory"))
        env.reset(options={"deal": result["deal"]})
        for move in result["moves"][:-1]:
            env.step(env.parse_action(move))
            assert solve("northwest_territory", positions=env.position(), nodes=1)[0]["verdict"] != "lost"


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("king_albert", 0.6854),
        ("raglan", 0.8123),
        ("northwest_territory", 0.6837),
        ("stronghold", 0.9738),
        ("forecell", 0.8562),
    ],
)
def test_the_shipped_verdicts_agree_with_solvitaire(name, published):
    game = find_game(name)
    letters = "".join(shipped_verdicts(game, game.options, np.arange(1, 1001)))
    assert len(letters) == 1000
    fewest, most = binom.interval(0.99, 1000, published)  # 95% for the five games together
    assert letters.count("w") <= most and 1000 - letters.count("l") >= fewest
    again = [LETTERS[result["verdict"]] for result in solve(name, "test:10", nodes=10_000)]
    assert all("?" in pair or pair[0] == pair[1] for pair in zip(again, letters, strict=False)) and again.count("?") < 8
