"""The solver of all removal games."""

from collections import Counter

import numpy as np
import pytest

from helpers import DECK
from solitaire_agents import evaluate, solve
from solitaire_agents.search.best_first import solve_best_first
from solitaire_agents.solvers.verdicts import LETTERS, shipped_verdicts
from solitaire_agents.support.statistics import wilson
from solitaire_envs import describe, invent
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.games.removal import GAMES
from solitaire_envs.registry import find_game
from solving import replays_to_a_win

RANKS = "A23456789TJQK"
SMALL_PYRAMID = ["   x", "  x x", " x x x", "x x x x"]


def groups_of(match):
    """The ranks that leave together, as letters."""
    if match == "rank":
        return [rank * 2 for rank in RANKS]
    if isinstance(match, list):
        return match
    pairs = [low + high for i, low in enumerate(RANKS) for j, high in enumerate(RANKS) if i <= j and i + j + 2 == match]
    return pairs + list(RANKS[match - 1 : match])


def few_cards(rules, count, rng):
    """Of so few ranks that they often fit, and often fall short."""
    if "match" in rules:
        groups = groups_of(rules["match"])
        groups = np.roll(groups, rng.integers(len(groups)))[: rng.integers(2, 6)]
        ranks = "".join(rng.choice(groups, count // 2))
    else:
        ranks = [RANKS[rank % 13] for rank in rng.integers(13) + np.cumsum(rng.choice([-1, 1], count))]
    deck = DECK * rules.get("decks", 1)
    cards = [[card for card in deck if card[0] == rank][:wanted] for rank, wanted in Counter(ranks).items()]
    return rng.permutation(np.concatenate(cards)).tolist()


def late_position(game, rng):
    """Up to 18 cards are left."""
    rules = game.description
    env = SolitaireEnv(game)
    env.reset(options={"deal": 1})
    dealt = env.position()
    cards = few_cards(rules, int(rng.integers(8, 19)), rng)
    position = {}
    if "heaps" in dealt:
        position["heaps"] = [[cards.pop()] if len(cards) > 2 and rng.random() < 0.9 else [] for _ in dealt["heaps"]]
    in_talon = len(cards) if not (dealt.get("shape") or dealt.get("tableau")) else rng.integers(len(cards) * 2 // 3)
    if "stock" in dealt:
        position["stock"] = [cards.pop() for _ in range(min(in_talon, len(dealt["stock"])))]
    if "waste" in dealt:
        position["waste"] = [position["stock"].pop() for _ in range(rng.integers(len(position["stock"]) + 1))]
    if "pass" in dealt:
        position["pass"] = int(rng.integers(game.options["passes"] or 2)) + 1
    if "shape" in dealt:
        share = 0.5 if "tableau" in dealt else 1
        places = range(min(int(share * len(cards)) + 1, len(dealt["shape"])))
        filled = [cards.pop() if cards and rng.random() < 0.95 else None for _ in places]
        position["shape"] = filled + [None] * (len(dealt["shape"]) - len(filled))
    if "tableau" in dealt:
        position["tableau"] = [[] for _ in dealt["tableau"]]
        tallest = max(map(len, dealt["tableau"]))
        for index, card in enumerate(cards):
            pile = position["tableau"][index % min(len(dealt["tableau"]), max(3, -(-len(cards) // tallest)))]
            pile += [card][: tallest - len(pile)]
    return position


def compare_with_unpruned(game, seed, count):
    """Returns the verdicts of the search that prunes nothing, and how many losses the solver proved at a glance."""
    rng = np.random.default_rng(seed)
    positions = [late_position(game, rng) for _ in range(count)]
    positions = [each for each in positions if not game.rules.is_won(game.state_of(each, {})[0])]
    verdicts = Counter()
    for position, result in zip(positions, solve(game, positions=positions), strict=True):
        unpruned = solve_best_first(game, game.state_of(position, {}), 100_000).verdict
        assert unpruned in (result["verdict"], "unknown"), (game.description, position)
        assert result["verdict"] != "won" or replays_to_a_win(game, {"position": position}, result["moves"])
        verdicts[unpruned] += 1
        verdicts["at a glance"] += result["verdict"] == "lost" and result["nodes"] == 0
    return verdicts


@pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 150), marks=pytest.mark.slow)], ids=str)
def test_it_agrees_with_a_search_that_prunes_nothing_in_invented_games(seeds):
    verdicts = Counter()
    for seed in seeds:
        verdicts += compare_with_unpruned(find_game(invent(seed, family="removal")), seed, 12)
    assert min(verdicts["won"], verdicts["lost"]) > len(seeds) * 2 and verdicts["at a glance"] > len(seeds) / 2


WASTE = {"shape": SMALL_PYRAMID, "match": 13, "stock": "waste"}
DEALT_PILES = {"shape": SMALL_PYRAMID[:2], "piles": [1, 1], "stock": "piles"}
PRUNES = {
    "an earlier pass": WASTE | {"passes": 2, "stock_top": True},
    "a waste alone": WASTE | {"passes": 3, "win": "layout"},
    "endless passes": WASTE | {"passes": "none", "stock_top": True},
    "a draw of three": WASTE | {"passes": 2, "draw": 3, "stock_top": True},
    "endless draws of three": WASTE | {"passes": "none", "draw": 3, "win": "layout"},
    "several partners": WASTE | {"match": ["AA", "A2", "23", "3", "34"], "stock_top": True},
    "more stock": {"shape": SMALL_PYRAMID, "heaps": ["dealt"], "stock": "heap", "win": "layout"},
    "a stock that must go": {"piles": [4, 4, 4], "heaps": ["dealt"], "stock": "heap", "wrap": True},
    "a heap and a waste": {"heaps": ["dealt"], "wrap": True, "stock": "waste", "passes": 2},
    "neighbours": {"piles": [17, 17, 17], "heaps": ["AS"], "wrap": True},
    "several heaps": {"piles": [13, 13, 13, 13], "heaps": ["empty", "empty"]},
    "pairs in one pile": {"piles": [13, 13, 13, 13], "match": "rank"},
    "a refill": {"piles": [2, 2, 2], "match": 13, "stock": "refill"},
    "gathered piles": DEALT_PILES | {"match": 13, "passes": 2, "win": "layout"},
    "piles gathered without end": DEALT_PILES | {"match": 13, "passes": "none"},
}


@pytest.mark.parametrize("count", [30, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("prune", PRUNES)
def test_each_prune_agrees_with_a_search_that_prunes_nothing(prune, count):
    verdicts = compare_with_unpruned(find_game({"name": "small"} | PRUNES[prune]), count, count)
    assert verdicts["won"] and verdicts["lost"] and verdicts["unknown"] < count / 10


@pytest.mark.slow
@pytest.mark.parametrize("name", [game.name for game in GAMES])
def test_its_wins_replay_in_every_bundled_game(name):
    game = find_game(name)
    results = solve(game, "validation:8", nodes=20_000)
    assert all(replays_to_a_win(game, {"deal": each["deal"]}, each["moves"]) for each in results if each["moves"])
    assert all(each["nodes"] <= 20_000 and bool(each["moves"]) == (each["verdict"] == "won") for each in results)


@pytest.mark.parametrize("deals", [15, pytest.param(200, marks=pytest.mark.slow)])
def test_golf_by_its_description_has_the_verdicts_of_golf(deals):
    golf = find_game("golf")
    verdicts = [LETTERS[each["verdict"]] for each in solve(describe("golf") | {"name": "mine"}, f"test:{deals}")]
    assert verdicts == shipped_verdicts(golf, golf.options, np.arange(1, deals + 1)).tolist()


@pytest.mark.parametrize("name", ["pyramid", "tri_peaks", "black_hole"])
def test_the_shipped_verdicts_are_the_solvers_and_give_a_ceiling(name):
    game = find_game(name)
    letters = shipped_verdicts(game, game.options, np.arange(1, 2001))
    deals = np.arange(1, 2001, 100)
    again = [LETTERS[each["verdict"]] for each in solve(name, deals, nodes=50_000)]
    assert all(ours in (shipped, "?") for ours, shipped in zip(again, letters[deals - 1], strict=True))
    assert again.count("?") < 6 and np.isin(letters, ["w", "l"]).mean() > 0.995
    assert evaluate(name, "random", "test:4", baseline="random").to_dict()["ceiling"] is not None


def test_black_hole_agrees_with_solvitaire():
    game = find_game("black_hole")
    letters = "".join(shipped_verdicts(game, game.options, np.arange(1, 2001)))
    assert wilson(letters.count("w"), 2000)[0] <= 0.8694 <= wilson(2000 - letters.count("l"), 2000)[1]
