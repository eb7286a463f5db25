"""All that is known about playing FreeCell."""

from pathlib import Path

from solitaire_agents.games.freecell.heuristic import heuristic
from solitaire_agents.games.freecell.moves import MOVES
from solitaire_agents.games.freecell.solver import solve_freecell
from solitaire_agents.games.freecell.tokens import describe
from solitaire_agents.games.open_piles import GROUPS, WORDS
from solitaire_agents.search.planning import Planning
from solitaire_agents.search.strategy import Strategy, register_strategy

register_strategy(
    "freecell",
    Strategy(
        heuristic=heuristic,
        mask_repeats=True,
        solver=solve_freecell,
        solver_nodes=10_000_000,
        planning=Planning(describe, WORDS.size, GROUPS, MOVES, open_nodes=20_000),
        folder=Path(__file__).parent,
    ),
)
