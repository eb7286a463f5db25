"""All that is known about playing Klondike."""

from pathlib import Path

from solitaire_agents.games.klondike.formula import odds
from solitaire_agents.games.klondike.heuristic import heuristic
from solitaire_agents.games.klondike.moves import MOVES
from solitaire_agents.games.klondike.solver import solve_klondike
from solitaire_agents.games.klondike.tokens import WORDS, describe
from solitaire_agents.search.planning import Planning
from solitaire_agents.search.strategy import Strategy, register_strategy
from solitaire_envs.games.klondike.rules import DEAL

register_strategy(
    "klondike",
    Strategy(
        heuristic=heuristic,
        circular=tuple(range(DEAL)),
        solver=solve_klondike,
        solver_nodes=200_000_000,
        planning=Planning(describe, WORDS.size, moves=MOVES, odds=odds, reach=200, formula_nodes=0, nodes=2000),
        folder=Path(__file__).parent,
    ),
)
