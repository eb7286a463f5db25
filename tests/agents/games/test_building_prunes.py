"""`lost` is a proof in building games, also under the keys that break the usual argument for safe cards."""

from collections import Counter

import numpy as np
import pytest

from solitaire_agents import solve
from solitaire_agents.search.best_first import solve_best_first
from solitaire_envs import InputError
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


@pytest.mark.parametrize("games", [4, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("keys", KEYS)
def test_the_solver_agrees_with_a_search_that_prunes_nothing(keys, games):
    rng = np.random.default_rng([games, list(KEYS).index(keys)])
    verdicts = Counter()
    for _ in range(games):
        game = small_game(KEYS[keys], rng)
        positions = [late_position(game, rng) for _ in range(12)]
        for position, result in zip(positions, solve(game, positions=positions, nodes=100_000), strict=True):
            unpruned = solve_best_first(game, game.state_of(position, {}), 20_000).verdict
            assert {unpruned, result["verdict"]} != {"won", "lost"}, (game.description, position)
            assert result["verdict"] != "won" or replays_to_a_win(game, {"position": position}, result["moves"])
            verdicts[unpruned] += unpruned == result["verdict"]
    assert min(verdicts["won"], verdicts["lost"]) > games / 2
