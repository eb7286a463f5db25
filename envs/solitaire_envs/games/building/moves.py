"""A move of a described game as one integer: its source, count and target. And the action that it is numbered as.

Each game numbers only the actions that its places allow: every source with every target for one card; then `deal`, if
there is a stock; then every pile with every pile for two cards, for three, and so on.
"""

from typing import Any

from solitaire_envs.core.cards import DECK, RANKS, SUIT_NAMES, bit
from solitaire_envs.games.building.description import may_take_back
from solitaire_envs.games.building.table import MOST_CARDS, MOST_CELLS, MOST_PILES, MOST_STACKS, STOCK_TO_WASTE
from solitaire_envs.games.language import Description
from solitaire_envs.jit.compiling import Record, jitable

# Places. A pile is its own number, and the reserve's stacks follow the last.
# A source is `CELL + cell` or `FOUNDATION + suit`. As targets, CELL is the leftmost
# free cell, and FOUNDATION any that takes the cards.
CELL = MOST_STACKS
WASTE = CELL + MOST_CELLS
FOUNDATION = WASTE + 1
STOCK = FOUNDATION + len(SUIT_NAMES)
DEAL = STOCK
"""The move that deals."""

ALL_PILES = bit(MOST_PILES) - 1
ALL_STACKS = bit(CELL) - 1
ALL_CELLS = bit(WASTE) - bit(CELL)
EVERYWHERE = -1
"""Sets of places."""

_PLACE_BITS = 6
_PLACE = (1 << _PLACE_BITS) - 1
_COUNT = 127
MOVE_BITS = 2 * _PLACE_BITS + _COUNT.bit_length()
MOST_ACTIONS = STOCK * (MOST_PILES + 2) + 1 + (MOST_CARDS - 1) * MOST_PILES**2


@jitable
def make_move(source: int, count: int, target: int) -> int:
    return int(source) | int(target) << _PLACE_BITS | int(count) << 2 * _PLACE_BITS


@jitable
def source_of(move: int) -> int:
    return int(move) & _PLACE


@jitable
def target_of(move: int) -> int:
    return int(move) >> _PLACE_BITS & _PLACE


@jitable
def count_of(move: int) -> int:
    """How many cards move between piles. It is 1 for a whole run that goes up."""
    return int(move) >> 2 * _PLACE_BITS & _COUNT


@jitable
def first_action(state: Record, source: int, count: int) -> int:
    """The action that moves these cards to pile 0. The other piles follow, then the foundation, then the cell."""
    piles = int(state.n_piles)
    if count > 1:
        return int(state.first_group_action) + ((count - 2) * piles + source) * piles
    if source < CELL:
        row = source
    elif source <= WASTE:
        row = int(state.n_stacks) + min(source - CELL, int(state.n_cells))
    else:
        row = int(state.n_stacks) + int(state.n_cells) + int(state.stock == STOCK_TO_WASTE) + source - FOUNDATION
    return row * int(state.n_targets)


@jitable
def deal_action(state: Record) -> int:
    return int(state.first_group_action) - 1


@jitable
def action_of(state: Record, move: int) -> int:
    if move == DEAL:
        return deal_action(state)
    target = target_of(move)
    column = target if target < CELL else int(state.n_piles) + int(target == CELL)
    return first_action(state, source_of(move), count_of(move)) + column


@jitable
def move_of(state: Record, action: int) -> int:
    piles = int(state.n_piles)
    if action >= state.first_group_action:
        group = (action - int(state.first_group_action)) // piles
        target = action - int(state.first_group_action) - group * piles
        return make_move(group % piles, group // piles + 2, target)
    if state.stock and action == deal_action(state):
        return DEAL
    row = action // int(state.n_targets)
    column = action % int(state.n_targets)
    past_cells = row - int(state.n_stacks) - int(state.n_cells)
    if row < state.n_stacks:
        source = row
    elif past_cells < 0:
        source = CELL + row - int(state.n_stacks)
    else:
        source = WASTE + past_cells + int(state.stock != STOCK_TO_WASTE)
    target = column if column < piles else FOUNDATION if column == piles else CELL
    return make_move(source, 1, target)


def numbering(full: Description) -> dict[str, Any]:
    """The fields of the state that number the actions."""
    singles = len(_single_actions(full))
    groups = (_largest_group(full) - 1) * len(full["piles"]) ** 2
    return {"n_targets": len(_targets(full)), "first_group_action": singles, "n_actions": singles + groups}


def action_names(full: Description) -> tuple[str, ...]:
    piles = pile_names(full)
    counts = range(2, _largest_group(full) + 1)
    groups = [f"{source}:{count}>{target}" for count in counts for source in piles for target in piles]
    return *_single_actions(full), *groups


def pile_names(full: Description) -> tuple[str, ...]:
    return tuple(f"t{pile}" for pile in range(len(full["piles"])))


def reserve_names(full: Description) -> tuple[str, ...]:
    return tuple(f"r{stack}" for stack in range(len(full["reserve"] or ())))


def cell_names(full: Description) -> tuple[str, ...]:
    return tuple(f"c{cell}" for cell in range(full["cells"]))


def _targets(full: Description) -> list[str]:
    return [*pile_names(full), "f", "c"] if full["cells"] else [*pile_names(full), "f"]


def _single_actions(full: Description) -> list[str]:
    sources = [*pile_names(full), *reserve_names(full), *cell_names(full)]
    if full["stock"] == "waste":
        sources.append("w")
    if may_take_back(full):
        sources += [f"f{suit}" for suit in SUIT_NAMES]
    targets = _targets(full)
    names = [f"{source}>{target}" for source in sources for target in targets]
    return names if full["stock"] == "none" else [*names, "deal"]


def _largest_group(full: Description) -> int:
    if full["move"] == "card":
        return 1
    return DECK * full["decks"] if full["move"] == "any" or full["wrap"] else RANKS
