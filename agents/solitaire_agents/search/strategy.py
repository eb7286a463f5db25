"""`Strategy`: what the agents know about playing a game well. Every part is optional."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_agents.search.planning import Planning
from solitaire_agents.search.tuning import Tuning
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.jit.compiling import Array, Record
from solitaire_envs.registry import find_game, note_origin

COEFFICIENTS = 64
"""A `distance` gets this many numbers from 0 to 1, drawn anew for each restart. At first they are all 0.5."""

IDLE = 1 << 20
"""A heuristic adds this to an action that may lead nowhere.

Where it may resign, it then does so if playing on would turn up no card, and end with as many cleared.
"""


@dataclass(frozen=True, eq=False)
class Strategy:
    """The functions of a state are `jitable`. Only `distance` and `solver` may read hidden cards."""

    heuristic: Callable[[Record, Array], int] | None = None
    """(state, mask): the baseline's move. People cite it, so the games that it wins must never change."""
    row_scores: Callable[[Array], Array] | None = None
    """(menus): points for each row, shape (games, ROWS). Without `heuristic`, the baseline plays the best row."""
    mask_repeats: bool = False
    """Whether the heuristic needs that view option to stay out of loops."""
    eager: tuple[int, ...] = ()
    """Actions that the heuristic takes as soon as they are legal."""
    circular: tuple[int, ...] = ()
    """Actions that may lead in circles. The heuristic is asked about them even where nothing else is legal."""
    distance: Callable[[Record, Array], float] | None = None
    """(state, coefficients): roughly how many moves from a win. The solver tries the nearest position first."""
    solver: Callable[..., Any] | None = None
    """Replaces the generic solver, with the same signature."""
    solver_nodes: int = 4_000_000
    """The solver's default budget for one deal."""
    restarts: int = 1
    """How many attempts the solver makes before it enlarges them. Restarts find wins but delay proofs."""
    planning: Planning | None = None
    """The game's own tokens and moves for the planner. Without them, it works from the `cards` encoding."""
    vocabulary: str = ""
    """Names the tokens, where games with the same `Rules` use different ones. Weights carry over only within one."""
    tuning: Tuning | None = None
    """For a family of described games: how its general evaluator changes the formula."""
    kindred_agent: Path | None = None
    """The bundled agent of a game so like this one that it plays it better than the general evaluator does."""
    folder: Path | None = None
    """Holds the bundled agents as `agents/NAME/`, and the shipped verdicts as `verdicts/NAME.json`."""


_STRATEGIES: dict[str, Strategy] = {}
_FAMILIES: dict[Rules, Callable[[Game], Strategy]] = {}
_NO_KNOWLEDGE = Strategy()


def register_strategy(game: str | Game, strategy: Strategy) -> None:
    """Tell the agents how to play a registered game. A game has one strategy."""
    game = find_game(game)
    if game.name in _STRATEGIES or game.rules in _FAMILIES:
        raise InputError(f"{game.title} has a strategy already.")
    _STRATEGIES[game.name] = strategy
    planning = vars(strategy.planning) if strategy.planning else {}
    note_origin(game, *vars(strategy).values(), *planning.values())


def register_family(rules: Rules, strategy_of: Callable[[Game], Strategy]) -> None:
    """Tell the agents how to play every game that has these rules, registered or not."""
    _FAMILIES[rules] = strategy_of


def strategy_for(game: Game) -> Strategy:
    """A game without one still gets `random`, both learners and the generic solver."""
    if game.rules in _FAMILIES:
        return _FAMILIES[game.rules](game)
    return _STRATEGIES.get(game.name, _NO_KNOWLEDGE)
