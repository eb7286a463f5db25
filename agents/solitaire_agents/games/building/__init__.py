"""All that is known about playing building games. One strategy serves them all, and is compiled once."""

from functools import cache
from pathlib import Path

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
from solitaire_envs.games.building.table import NO_STOCK
from solitaire_envs.jit.compiling import Record, jitable

_NODES_BY_SUITS = {1: 2_000, 2: 2_000, 4: 4_000}  # the more suits, the more moves it takes to sort a pile


@jitable
def _describe(state: Record, tokens: Record) -> None:
    if state.by_runs:
        describe_runs(state, tokens)
    else:
        describe_cards(state, tokens)


@cache
def _strategy(nodes: int, expectimax: bool, vocabulary: str) -> Strategy:
    """They differ only in how they spend their budget, and in which tokens `_describe` emits."""
    planning = Planning(
        _describe,
        max(run_tokens.WORDS.size, card_tokens.WORDS.size),
        run_tokens.GROUPS,
        MOVES,
        formula=formula,
        formula_is_relative=True,
        reach=300,
        formula_nodes=0,
        nodes=nodes,
        expectimax=expectimax,
        hopeless=0.7,
        patience=4,
        progress=progress,
        knows_all=knows_all,
        endgame_nodes=30_000,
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
    """Without a stock, few cards are unknown and expectimax can try them all. With one, the search goes deeper."""
    vocabulary = "runs" if game.fixed["by_runs"] else "cards"
    if game.fixed["stock"] == NO_STOCK:
        return _strategy(2_000, expectimax=True, vocabulary=vocabulary)
    if game.fixed["by_runs"]:
        suits = sum(map(bool, game.fixed["foundations"]))
        return _strategy(_NODES_BY_SUITS[suits], expectimax=False, vocabulary=vocabulary)
    return _strategy(1_000, expectimax=False, vocabulary=vocabulary)


register_family(RULES, _strategy_of)
