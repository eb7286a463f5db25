"""What it takes to tell the agents how to play a game of one's own. See docs/new_game.md."""

from solitaire_agents.search.planning import AFTERSTATE, PASSING, SCORED, Moves, Planning, Vocabulary, emit
from solitaire_agents.search.solution import Solution
from solitaire_agents.search.strategy import Strategy, register_strategy

STOP = AFTERSTATE
"""A search stops at an AFTERSTATE, so `Moves.begin` may return either name."""

__all__ = [
    "AFTERSTATE",
    "PASSING",
    "SCORED",
    "STOP",
    "Moves",
    "Planning",
    "Solution",
    "Strategy",
    "Vocabulary",
    "emit",
    "register_strategy",
]
