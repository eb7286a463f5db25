"""The one planner and the one solver of all described games."""

import numpy as np
import pytest

from solitaire_agents import evaluate, load_policy, solve, train
from solitaire_agents.search.best_first import solve_best_first
from solitaire_agents.training.afterstate import AfterstateLearner
from solitaire_agents.training.recipe import read_recipe
from solitaire_envs import describe, invent
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.registry import find_game
from solving import replays_to_a_win

RANKS = "A23456789TJQK"
SUITS = {4: "CDHS", 2: "HS", 1: "S"}


def small_game(seed):
    """An invented game's rules, on so few piles and cells that a search with no prunes can finish."""
    rng = np.random.default_rng(seed)
    rules = invent(seed)
    piles = int(rng.integers(3, 5))
    cards = 52 * rules.get("decks", 1)
    sizes = [2] * piles if "stock" in rules else [cards - 2 * piles + 2] + [2] * (piles - 1)
    small = {"piles": sizes, "face_down": [1] * piles, "cells": min(rules.get("cells", 0), 1)}
    return find_game(rules | small | {"filled_cells": 0, "aces_first": False})


def late_position(game, rng):
    """About a dozen cards are left, in a random order."""
    rules = game.description
    suits = SUITS[rules.get("suits", 4)]
    sets = [suit for suit in suits for _ in range(4 * rules.get("decks", 1) // len(suits))]
    left = np.zeros(len(sets), int)
    if rules.get("foundations") == "runs":
        left[rng.integers(len(sets))] = 13
    else:
        np.add.at(left, rng.choice(rng.permutation(len(sets))[:4], 12), 1)
    cards = [rank + suit for suit, count in zip(sets, left, strict=True) for rank in RANKS[13 - count :]]
    cards = rng.permutation(cards).tolist()
    heights = {suit: sorted((13 - left[np.array(sets) == suit]).tolist(), reverse=True) for suit in suits}
    position = {"foundations": {suit: each if len(each) > 1 else each[0] for suit, each in heights.items()}}
    if "stock" in rules:
        position["stock"] = [cards.pop() for _ in range(rng.integers(1, 6))]
    if rules.get("stock") == "waste":
        position |= {"waste": [], "pass": 1}
    if rules.get("cells"):
        position["cells"] = [None]
    owners = rng.integers(len(rules["piles"]), size=len(cards))
    tableau = [
        [card for card, owner in zip(cards, owners, strict=True) if owner == pile]
        for pile in range(len(rules["piles"]))
    ]
    return position | {"tableau": tableau, "face_down": [int(rng.integers(max(len(pile), 1))) for pile in tableau]}


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 200), marks=pytest.mark.slow)], ids=str)
def test_the_solver_agrees_with_a_search_that_prunes_nothing(seeds):
    verdicts = []
    for seed in seeds:
        game = small_game(seed)
        rng = np.random.default_rng(seed)
        positions = [late_position(game, rng) for _ in range(8)]
        for position, result in zip(positions, solve(game, positions=positions), strict=True):
            unpruned = solve_best_first(game, game.state_of(position, {}), 50_000).verdict
            assert unpruned in (result["verdict"], "unknown"), (game.description, position)
            assert result["verdict"] != "won" or replays_to_a_win(game, {"position": position}, result["moves"])
            verdicts.append(unpruned)
    assert min(verdicts.count("won"), verdicts.count("lost")) > len(verdicts) / 8


@pytest.mark.parametrize("game", ["bakers_game", "somerset", "simple_simon", "spider_one_suit", "thumb_and_pouch"])
def test_the_wins_of_the_solver_replay_in_the_plain_env(game):
    wins = [result for result in solve(game, "validation:6", nodes=30_000) if result["verdict"] == "won"]
    assert wins and all(replays_to_a_win(find_game(game), {"deal": each["deal"]}, each["moves"]) for each in wins)


@pytest.mark.slow
def test_search_plays_invented_games_by_the_rules():
    won = 0
    for seed in range(60):
        game = find_game(invent(seed, "building" if seed % 2 else None))
        spec = "search" if game.hides_cards(game.options) else "search,nodes=3000"
        (outcomes,) = evaluate(game, {"search": spec}, "validation:3", baseline="search").outcomes.values()
        won += outcomes["won"].sum()
    assert won > 25


def with_hidden_cards_reordered(position, rng):
    position = {**position, "tableau": [list(pile) for pile in position["tableau"]]}
    places = [(pile, i) for pile, count in enumerate(position.get("face_down", ())) for i in range(count)]
    stock = position.get("stock", []) if position.get("pass", 1) == 1 else []
    cards = rng.permutation([position["tableau"][pile][i] for pile, i in places] + stock).tolist()
    for pile, i in places:
        position["tableau"][pile][i] = cards.pop()
    return position | {"stock": cards} if stock else position


def count_hidden(position):
    return sum(position.get("face_down", ())) + len(position.get("stock", ()))


def play_from(game, policy, start, reveals):
    """The actions up to that many reveals, and the position there."""
    env = SolitaireEnv(game, encoding=policy.encoding, mask_repeats=policy.mask_repeats, on_illegal="raise")
    observation, info = env.reset(options=start)
    act = policy.start(np.ones(1, np.uint64))
    actions = []
    over = not info["action_mask"].any()
    while reveals and not over and len(actions) < 300:
        hidden = count_hidden(env.position())
        actions.append(int(act(observation[None], info["action_mask"][None] != 0)[0]))
        observation, _, ended, capped, info = env.step(actions[-1])
        reveals -= count_hidden(env.position()) < hidden
        over = ended or capped
    return actions, env.position()


@pytest.mark.slow
@pytest.mark.parametrize("game", ["spider", "yukon", "forty_thieves", "spider_two_suits"])
@pytest.mark.parametrize("spec", ["heuristic", "generalist", "search", "pretrained", "pretrained+search"])
def test_no_player_reads_a_hidden_card(game, spec):
    game = find_game(game)
    policy = load_policy(spec, game)
    rng = np.random.default_rng(0)
    moves = 0
    for deal in range(1, 5):
        _, position = play_from(game, load_policy("search", game), {"deal": deal}, reveals=2 * deal)
        other = with_hidden_cards_reordered(position, rng)
        assert other != position
        first, second = (play_from(game, policy, {"position": each}, reveals=1)[0] for each in (position, other))
        assert first == second
        moves += len(first)
    assert moves >= 4


@pytest.mark.slow
@pytest.mark.parametrize(("game", "least"), [("spider_two_suits", 0.65), ("spider", 0.2), ("yukon", 0.4)])
def test_the_bundled_agents_win(game, least):
    assert evaluate(game, "pretrained", "test:100").outcomes["pretrained"]["won"].mean() > least


@pytest.mark.slow
@pytest.mark.parametrize("game", ["demon", "castles_in_spain"])
def test_search_keeps_moves_in_hand(game):
    assert evaluate(game, "search", "validation:40").outcomes["search"]["won"].mean() > 0.45


@pytest.mark.slow
def test_a_game_of_ones_own_is_learnt_and_a_resumed_run_ends_with_the_same_weights(tmp_path):
    game = describe("yukon") | {"name": "mine", "empty": "any"}
    settings = {"game": game, "steps": 120_000, "checkpoints": 2, "nodes": 20, "validation_deals": "validation:50"}
    whole = train("yukon", tmp_path / "whole", **settings)
    assert evaluate(game, whole, "test:200").to_dict()["comparisons"][0]["ci95"][0] > 0

    recipe = read_recipe("yukon", settings)
    unbroken, resumed = AfterstateLearner(recipe), AfterstateLearner(recipe)
    unbroken.advance(0.0)
    resumed.resume(unbroken.weights(), unbroken.extras(), 1)
    for learner in unbroken, resumed:
        learner.advance(0.1)
    assert (unbroken.weights()["value_network"] == resumed.weights()["value_network"]).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*other rules")
def test_agents_and_verdicts_belong_to_a_description_and_not_to_a_name():
    renamed = describe("forty_thieves") | {"name": "klondyke"}
    changed = describe("forty_thieves") | {"empty": "none"}
    games = "forty_thieves", renamed
    wins = [evaluate(game, "pretrained", "test:30").outcomes["pretrained"]["won"] for game in games]
    assert wins[0].any() and (wins[0] == wins[1]).all()
    assert load_policy("pretrained", changed).training.history.includes(find_game(changed), {}) is False

    def ceiling(changes):
        return evaluate(describe("bakers_game") | changes, "random", "test:8", max_steps=1).to_dict()["ceiling"]

    assert ceiling({"name": "bakers"}) == ceiling({}) is not None
    assert ceiling({"cells": 3}) is None
