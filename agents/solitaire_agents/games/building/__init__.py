"""All that is known about playing building games. One strategy serves them all, and is compiled once."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from solitaire_agents.games.building import card_tokens, run_tokens
from solitaire_agents.games.building.card_tokens import describe_cards
from solitaire_agents.games.building.formula import formula, progress
from solitaire_agents.games.building.moves import MOVES, knows_all
from solitaire_agents.games.building.rule_of_thumb import row_scores
from solitaire_agents.games.building.run_tokens import describe_runs
from solitaire_agents.games.building.solver import solve_building
from solitaire_agents.games.building.tuning import TUNING
from solitaire_agents.search.planning import Planning
from solitaire_agents.search.strategy import Strategy, register_family
from solitaire_envs.core.game import Game
from solitaire_envs.games.building.game import RULES
from solitaire_envs.jit.compiling import Record, jitable


class _Budget(NamedTuple):
    """Of `pretrained+search`, as in `Planning`."""

    nodes: int
    first_share: float


_FOR_CARDS = _Budget(3_000, 0.2)
_FOR_RUNS = _Budget(1_500, 0.4)
_FOR_RUNS_OF_FOUR_SUITS = _Budget(2_500, 1.0)  # it takes long lines to sort them


@jitable
def _describe(state: Record, tokens: Record) -> None:
    if state.by_runs:
        describe_runs(state, tokens)
    else:
        describe_cards(state, tokens)


@cache
def _strategy(budget: _Budget, vocabulary: str) -> Strategy:
    """They differ only in their budget, and in which tokens `_describe` emits."""
    planning = Planning(
        _describe,
        max(run_tokens.WORDS.size, card_tokens.WORDS.size),
        run_tokens.GROUPS,
        MOVES,
        formula=formula,
        formula_is_relative=True,
        formula_expectimax=False,  # it counts the moves in hand, and gains more from a deeper search
        reach=300,
        formula_nodes=0,
        nodes=budget.nodes,
        first_share=budget.first_share,
        hopeless=0.7,
        patience=4,
        progress=progress,
        knows_all=knows_all,
        endgame_nodes=30_000,
        solving_nodes=1_000_000,
    )
    return Strategy(
        row_scores=row_scores,
        planning=planning,
        vocabulary=vocabulary,
        tuning=TUNING,
        solver=solve_building,
        solver_nodes=3_000_000,
        folder=Path(__file__).parent,
    )


def _strategy_of(game: Game) -> Strategy:
    if not game.fixed["by_runs"]:
        return _strategy(_FOR_CARDS, "cards")
    return _strategy(_FOR_RUNS_OF_FOUR_SUITS if all(game.fixed["foundations"]) else _FOR_RUNS, "runs")


register_family(RULES, _strategy_of)
