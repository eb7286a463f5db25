"""`Planning`: how a game presents itself to the planner, as moves, and to the value network, as tokens.

A token is a numbered fact about a position. All functions of a state are `jitable`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from solitaire_envs.jit.compiling import Array, Record, jitable, record_type
from solitaire_envs.jit.moves import NO_MOVE

PASSING, SCORED, AFTERSTATE = range(3)
"""What a move leads to. The planner always looks past a PASSING position, and past a SCORED one if its value and
the budget allow. At an AFTERSTATE the move is made, but its card has yet to turn up."""

ACTION_BITS = 16
"""A move is an action in these low bits. A compound move keeps its details above them."""

SOLVING_NODES = 200_000
"""The default budget for one game in which no card is hidden."""

MOVES_FOR_AN_ACTION = 4
"""A position may have this many times as many candidates as the game has actions."""

_MOST_ACTIONS_IN_A_MOVE = 260
ACTION_LIST = record_type(count=np.int64, actions=(np.uint16, _MOST_ACTIONS_IN_A_MOVE))
"""The single actions of one compound move."""


@jitable
def last_action(move: int) -> int:
    """A move's own action, without the details of a compound move."""
    return move & ((1 << ACTION_BITS) - 1)


@jitable
def _no_action(state: Record, move: int) -> int:
    return NO_MOVE


@dataclass(frozen=True, eq=False)
class Moves:
    """The moves that the planner considers. None may depend on an unknown card."""

    candidates: Callable[[Record, Array], int]
    """(state, out): write the moves worth trying, and return their number. `out` has room for 4 * n_actions."""
    begin: Callable[[Record, int], int]
    """(state, move): make a move, but turn up no card. Returns PASSING, SCORED or AFTERSTATE."""
    finish: Callable[[Record, int], None]
    """(state, move): go on from the AFTERSTATE that this move led to."""
    key: Callable[[Record], int]
    """(state): equal for positions that are equally good."""
    prelude: Callable[[Record, int], int] = _no_action
    """(state, move): the next action of a compound move, or NO_MOVE once only its own action is left."""
    outcomes: Callable[[Record, int], int] | None = None
    """(state, move): how many equally likely things may turn up at an AFTERSTATE; 0 if they are too many to list."""
    arrange: Callable[[Record, int, int], None] | None = None
    """(state, move, outcome): reorder the unknown cards so that `finish` brings one of those about."""
    touches: Callable[[Record, int], int] | None = None
    """(state, move): a set of bits for the places that it reads or changes, or -1 for all.

    With this, the planner reveals a card as soon as it can, and leaves the other moves of its line for later.
    """
    give_up: int = NO_MOVE
    """The action that ends a hopeless game soonest, for a player that may not resign."""
    spell: Callable[[Record, int, Record], None] | None = None
    """(state, move, listed): instead of `prelude`, write all actions of a move into an empty ACTION_LIST.

    It may leave out those that follow a reveal.
    """
    hurries: bool = True
    """With `touches`: whether to reveal at the first point of the line where the same move could."""
    in_rounds: bool = False
    """Whether every position may end a round. It then makes one node together with its AFTERSTATE."""


@dataclass(frozen=True, eq=False)
class Planning:
    """A game's tokens, and what else it can tell the planner."""

    describe: Callable[[Record, Record], None]
    """(state, tokens): `emit` facts about a SCORED position or an AFTERSTATE."""
    tokens: int
    """The size of the `Vocabulary`."""
    groups: int = 1
    moves: Moves | None = None
    """By default every legal action, with an AFTERSTATE before each that `Rules.reveals`."""
    odds: Callable[[Record], float] | None = None
    """(state): a formula for the log-odds of winning, which takes the network's place in `search`."""
    reach: int = 0
    """The nodes within which `search` looks for the next AFTERSTATE."""
    formula_nodes: int = 500
    """With hidden cards, the default budget of `search` for looking past an AFTERSTATE."""
    nodes: int = 500
    """The same for `pretrained+search`."""
    open_nodes: int = 2_000
    """With every card visible, how much of the default budget of `pretrained+search` the network gets."""
    expectimax: bool = True
    """With hidden cards, whether those budgets go into looking past an AFTERSTATE, or into finding a better one."""
    hopeless: float = 0.85
    """The search drops a position that the network values below this share of the best afterstate."""
    patience: int = 0
    """If set, the player gives up after so many searches in a row that neither turn up a card nor clear one."""
    progress: Callable[[Record], float] | None = None
    """(state): the share of a win that has been achieved, from 0 to 1. A recipe's `consolation` needs it."""
    knows_all: Callable[[Record], bool] | None = None
    """(state): whether the player has seen every card that was hidden. From then on the solver can play."""
    endgame_nodes: int = SOLVING_NODES
    """The solver's budget for that, in a player whose own is `reach`."""
    formula: Callable[[Record, int, Array], float] | None = None
    """(state, move, weights): `odds` in full. `move` is as in TOKENS, and `weights` is empty in `search`."""
    formula_is_relative: bool = False
    """Whether only its differences mean anything. The planner then counts them from the position at hand."""
    formula_expectimax: bool = True
    """Whether `expectimax` holds for the formula too, and not only for a network."""
    solving_nodes: int = SOLVING_NODES
    """With every card visible, the default budget of `pretrained+search`."""
    first_factor: float = 0.1
    """With `expectimax`, the search for its finalists takes this many times the budget, and at least `reach`."""


def moves_of(planning: Planning) -> Moves:
    """The moves of a `Planning` that `planning_for` has completed."""
    assert planning.moves is not None
    return planning.moves


MOST_TOKENS = 1024  # for one position; a power of two
TOKENS = record_type(
    count=np.int64,
    move=np.int64,  # at an afterstate, the move that is about to turn a card up; else NO_MOVE
    prior=np.float64,  # log-odds to which the network adds its own; 0 unless `describe` sets it
    index=(np.uint32, MOST_TOKENS),
    group=(np.uint16, MOST_TOKENS),
)


@jitable
def emit(tokens: Record, group: int, index: int) -> None:
    """State a fact about one group, such as a pile. It is quickest to finish one group before the next."""
    place = tokens.count & (MOST_TOKENS - 1)  # the network refuses a list that has wrapped round
    tokens.index[place] = index
    tokens.group[place] = group
    tokens.count += 1


class Vocabulary:
    """Hands out token numbers."""

    def __init__(self) -> None:
        self.size = 0

    def table(self, *shape: int) -> Array:
        """A new token for each combination of some small numbers."""
        first = self.size
        self.size += math.prod(shape)
        return np.arange(first, self.size, dtype=np.int32).reshape(shape)


def unordered_pairs(values: int) -> Array:
    """A symmetric table that numbers the pairs of so many values, for two facts whose order does not matter."""
    first, second = np.indices((values, values))
    high = np.maximum(first, second)
    low = np.minimum(first, second)
    return (high * (high + 1) // 2 + low).astype(np.uint8)
