"""The Klondike solver, and each of its prunes, against search that tries every single move."""

import functools

import gymnasium as gym
import numpy as np
import pytest

from helpers import DECK, all_rules, wins
from solitaire_agents import solve
from solitaire_agents.games.klondike.solver import prunes, solve_klondike
from solitaire_agents.search.best_first import solve_best_first
from solitaire_agents.solvers.verdicts import shipped_verdicts
from solitaire_envs.games.klondike.rules import is_won, legal_moves, play
from solitaire_envs.jit.moves import is_allowed
from solitaire_envs.registry import find_game

KLONDIKE = find_game("klondike")
RULES = [options for options in all_rules(KLONDIKE) if not options["open_cards"]]
PRUNES = ["SAFE_CARDS", "LATE_GAPS", "LATE_RESERVE", "DEADLOCKS", "EASIER_GAME"]


def small_position(rng, options):
    """A short talon, and cards in every pile: an empty one would let Kings wander, and swamp the unpruned search."""
    heights = dict(zip("CDHS", (rng.integers(2, 8) + rng.integers(3, size=4)).tolist(), strict=True))
    cards = rng.permutation([card for index, card in enumerate(DECK) if index % 13 >= heights[card[1]]]).tolist()
    size = rng.integers(10)
    drawn, tableau = rng.integers(size + 1), [[card] for card in cards[size : size + 7]]
    for card in cards[size + 7 :]:
        tableau[rng.choice([pile for pile in range(7) if len(tableau[pile]) < 7])].append(card)
    return {
        "tableau": tableau,
        "face_down": [len(pile) - 1 for pile in tableau],
        "stock": cards[drawn:size],
        "waste": cards[:drawn],
        "foundations": heights,
        "pass": min(options["passes"] or 2, int(rng.integers(1, 4))),
    }


@functools.cache
def decided_positions(index):
    """States under `RULES[index]`, half with an idle turn behind them, and what unpruned search makes of them."""
    rng, cases = np.random.default_rng(index), []
    for _ in range(120):
        states = KLONDIKE.state_of(small_position(rng, RULES[index]), RULES[index])
        states["idle_turns"] = rng.integers(2) * (states["pass_number"] > 1)
        cases.append((states, solve_best_first(KLONDIKE, states, 10_000).verdict))
    return [case for case in cases if case[1] != "unknown"]


def replays(states, actions):
    state = states.copy()[0]
    for action in actions:
        legal_moves(state, moves := np.zeros(2, np.int64))
        assert is_allowed(moves, action)
        play(state, action)
    return is_won(state)


@pytest.mark.parametrize("index", range(len(RULES)), ids=lambda index: str(RULES[index]))
@pytest.mark.slow
def test_the_solver_agrees_with_unpruned_search_with_no_prune_each_prune_and_all(index):
    states, verdicts = zip(*decided_positions(index), strict=True)
    assert min(verdicts.count("won"), verdicts.count("lost")) >= 10
    for chosen in (0, *(getattr(prunes, name) for name in PRUNES), prunes.EVERY_PRUNE):
        solutions = [solve_klondike(KLONDIKE, each, 1_000_000, chosen) for each in states]
        assert tuple(solution.verdict for solution in solutions) == verdicts
    lines = [(each, solution.actions) for each, solution in zip(states, solutions, strict=True) if solution.actions]
    assert all(replays(*line) for line in lines[:20])


@pytest.mark.parametrize("name", PRUNES)
@pytest.mark.slow
def test_each_prune_saves_work_on_whole_deals_and_changes_no_verdict(name):
    nodes = np.zeros(2, int)
    for options in ({}, {"draw": 1}, {"passes": 3, "take_back": False}):
        for position in dealt_positions(options):
            states = KLONDIKE.state_of(position, options)
            pruned, plain = (
                solve_klondike(KLONDIKE, states, 20_000, chosen)
                for chosen in (prunes.EVERY_PRUNE, prunes.EVERY_PRUNE - getattr(prunes, name))
            )
            assert {pruned.verdict, plain.verdict} != {"won", "lost"}
            nodes += pruned.nodes, plain.nodes
    assert nodes[0] < nodes[1]


def dealt_positions(options):
    env = gym.make("Klondike-v0", encoding="cards", **options).unwrapped
    for deal in range(1, 101):
        env.reset(options={"deal": deal})
        yield env.position()


@pytest.mark.parametrize(("on_table", "verdict"), [("KH", "won"), (None, "lost")])
def test_after_an_idle_turn_the_next_pass_needs_another_move_first(on_table, verdict):
    position = {
        "tableau": [[on_table] if on_table else [], *[[]] * 6],
        "face_down": [0] * 7,
        "stock": [],
        "waste": ["KS", "JS", "TS", "QS"],
        "foundations": {"C": 13, "D": 13, "H": 12 if on_table else 13, "S": 9},
        "pass": 2,
    }
    states = KLONDIKE.state_of(position, {"take_back": False})
    assert solve_klondike(KLONDIKE, states, 1000).verdict == "won"
    states["idle_turns"] = 1
    solution = solve_klondike(KLONDIKE, states, 1000)
    assert solution.verdict == verdict and replays(states, solution.actions) == (verdict == "won")


def test_a_larger_budget_decides_what_a_small_one_leaves_unknown():
    (small,), (large,) = (solve("klondike", 46, nodes=nodes) for nodes in (100, None))
    assert small["verdict"] == "unknown" and small["nodes"] < 200
    assert wins("Klondike-v0", {"deal": 46}, large["moves"])


@pytest.mark.parametrize(("draw", "published"), [(3, 0.81945), (1, 0.90480)])
def test_the_shipped_verdicts_agree_with_the_published_share(draw, published):
    letters = shipped_verdicts(KLONDIKE, {"draw": draw}, np.arange(1, 10_001))
    assert (letters == "?").mean() < 0.001
    assert (letters == "w").mean() == pytest.approx(published, abs=1.96 * (published * (1 - published) / 1e4) ** 0.5)
