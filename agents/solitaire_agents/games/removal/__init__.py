"""All that is known about playing removal games. One strategy serves them all, and is compiled once."""

from pathlib import Path

from solitaire_agents.games.removal.formula import log_odds, progress
from solitaire_agents.games.removal.moves import MOVES, knows_all
from solitaire_agents.games.removal.rule_of_thumb import row_scores
from solitaire_agents.games.removal.solver import solve_removal
from solitaire_agents.games.removal.tokens import GROUPS, WORDS, describe
from solitaire_agents.games.removal.tuning import TUNING
from solitaire_agents.search.planning import Planning
from solitaire_agents.search.strategy import Strategy, register_family
from solitaire_envs.games.removal.game import RULES

_STRATEGY = Strategy(
    row_scores=row_scores,
    planning=Planning(
        describe,
        WORDS.size,
        GROUPS,
        MOVES,
        formula=log_odds,
        formula_is_relative=True,
        reach=100,
        formula_nodes=0,
        nodes=2_000,
        progress=progress,
        knows_all=knows_all,
    ),
    tuning=TUNING,
    solver=solve_removal,
    solver_nodes=10_000_000,
    folder=Path(__file__).parent,
)
register_family(RULES, lambda game: _STRATEGY)
