"""All that is known about playing building games. One planner serves them all, and is compiled once."""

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
from solitaire_envs.games.building.ranks import MOVE_ANY
from solitaire_envs.games.building.table import STOCK_TO_PILES
from solitaire_envs.jit.compiling import Record, jitable

_FOLDER = Path(__file__).parent
_SPIDERS_AGENT = _FOLDER / "agents" / "spider"


@jitable
def _describe(state: Record, tokens: Record) -> None:
    if state.by_runs:
        describe_runs(state, tokens)
    else:
        describe_cards(state, tokens)


_PLANNING = Planning(
    _describe,
    max(run_tokens.WORDS.size, card_tokens.WORDS.size),
    run_tokens.GROUPS,
    MOVES,
    formula=formula,
    formula_is_relative=True,
    formula_expectimax=False,  # it counts the moves in hand, and gains more from a deeper search
    reach=300,
    formula_nodes=0,
    nodes=3_000,
    first_factor=4.0,  # the best lines are long ones, which use up a gap and win it back
    hopeless=0.4,
    patience=4,
    progress=progress,
    knows_all=knows_all,
    endgame_nodes=30_000,
    solving_nodes=1_000_000,
)


@cache
def _strategy(vocabulary: str, kindred_agent: Path | None) -> Strategy:
    return Strategy(
        row_scores=row_scores,
        planning=_PLANNING,
        vocabulary=vocabulary,
        tuning=TUNING,
        kindred_agent=kindred_agent,
        solver=solve_building,
        solver_nodes=3_000_000,
        folder=_FOLDER,
    )


def _is_like_spider(game: Game) -> bool:
    """Runs are built downward and go up whole, only runs move, and the stock is dealt onto the piles."""
    rules = game.fixed
    return (
        rules["by_runs"] and not rules["both_ways"] and rules["move"] != MOVE_ANY and rules["stock"] == STOCK_TO_PILES
    )


def _strategy_of(game: Game) -> Strategy:
    return _strategy("runs" if game.fixed["by_runs"] else "cards", _SPIDERS_AGENT if _is_like_spider(game) else None)


register_family(RULES, _strategy_of)
