"""The solver for every removal game: best-first search over the planner's moves, which lose no win.

Its prunes:

- Suits, the order of the piles and that of the heaps do not tell positions apart.
- With the same cards left, an earlier moment in the stock or the passes can do all that a later one can.
- A move that costs nothing is forced (moves.py), and a position that lacks partners is dropped (dead_ends.py).
- A game of pairs with a waste is first played with the whole talon always at hand. That game is far smaller. If even
  it is lost, so is the real one.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum

import numpy as np

from solitaire_agents.games.removal.dead_ends import is_dead_end
from solitaire_agents.games.removal.moves import MOVES, deals_of, forced_move, make, only_leaves_alone
from solitaire_agents.games.removal.overlaps import OVERLAPS, survey_overlaps
from solitaire_agents.search.attempts import Attempt, Search, growing, rescaled, search_for_a_win
from solitaire_agents.search.planning import SCORED, last_action
from solitaire_agents.search.solution import LOST, Solution
from solitaire_envs.core.cards import CARD_LIMIT, KING, rank_of
from solitaire_envs.core.game import Game
from solitaire_envs.games.removal.moves import NO_SOURCE, deal_action, sources_of, waste_source
from solitaire_envs.games.removal.table import (
    FIRST_HEAP,
    MOST_CARDS,
    STOCK_TO_HEAP,
    STOCK_TO_PILES,
    STOCK_TO_WASTE,
    TALON,
    card_at,
    end_of,
    lay,
    lift,
    size_of,
    start_of,
    stock_size,
    top_card,
)
from solitaire_envs.games.unknown import COUNTS
from solitaire_envs.games.waste import MOST_TURNS_SHOWN, turns_left
from solitaire_envs.jit.chance import hash_bytes, mix, random_table
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, subroutine
from solitaire_envs.jit.machine import scratch


class Cost(IntEnum):
    """What the search pays for a move."""

    CARD = 0  # for each card that leaves the layout
    BURDEN = 1  # for each card that had to wait for it
    TWINS = 2  # for each card of its rank that is left
    WHIM = 3  # at most, for a liking for each source that differs between attempts
    DEAL = 4
    MOMENT = 5  # for each step of `_moment`


def _costs(**costs: float) -> Array:
    return np.array([costs.get(cost.name.lower(), 0.0) for cost in Cost])


_FOR_A_WIN = _costs(card=-100, burden=-20, twins=-10, whim=40, deal=40)
_FOR_A_PROOF = _FOR_A_WIN + _costs(moment=1000)  # in the order of time, no position is searched a second time
_FIRST_ATTEMPT = 1_000
_SHARE_FOR_THE_EASIER_GAME = 0.25
_LONGEST_EASIER_LINE = MOST_CARDS**2  # a whole pass before each move

_ROOM_TO_ADD = 5  # bits, for the up to 32 parts of a key
_RANK_AT = random_table("removal", (MOST_CARDS + 1, KING + 1))
"""A random number for each rank at each height of a stack."""


@jitable
def _hash_stack(state: Record, stack: int) -> int:
    start = start_of(state, stack)
    digest = 0
    for height in range(size_of(state, stack)):
        digest ^= _RANK_AT[height, rank_of(card_at(state, start + height))]
    return digest


@subroutine
def _key(state: Record) -> int:
    """All of a position that `_moment` does not tell. Its parts are added, so that their order does not count."""
    piles_differ = state.stock == STOCK_TO_PILES
    shifts_the_draw = int(state.drawn) if state.draw > 1 else 0
    digest = hash_bytes(state.places, shifts_the_draw << 8 | int(state.idle_turns)) >> _ROOM_TO_ADD
    for pile in range(state.n_piles):
        digest += mix(_hash_stack(state, pile) ^ pile * piles_differ) >> _ROOM_TO_ADD
    for heap in range(state.n_heaps):
        digest += _RANK_AT[MOST_CARDS, rank_of(top_card(state, FIRST_HEAP + heap))] >> _ROOM_TO_ADD
    if state.stock != STOCK_TO_HEAP:
        digest += _hash_stack(state, TALON) >> _ROOM_TO_ADD
    return digest


@jitable
def _moment(state: Record) -> int:
    if state.stock == STOCK_TO_HEAP:
        return MOST_CARDS - stock_size(state)
    if state.passes == 0:
        return 0  # every moment leads to every other
    within_the_pass = int(state.drawn) if state.draw == 1 else 0
    return (MOST_TURNS_SHOWN - turns_left(state)) * (MOST_CARDS + 1) + within_the_pass


@jitable
def _begin(state: Record, move: int) -> int:
    make(state, move)
    return SCORED


@jitable
def _survey_parent(parent: Record, costs: Array) -> None:
    survey_overlaps(parent.state, parent.survey)


@jitable
def _stop_at_dead_end(parent: Record, moves: Array, count: int) -> int:
    return 0 if count and is_dead_end(parent.state, parent.survey) else count


@jitable
def _cost_of_taking(parent: Record, source: int, costs: Array) -> float:
    if source == NO_SOURCE or source >= waste_source(parent.state):
        return 0.0
    overlaps = parent.survey
    card = overlaps.on_top[source]
    twins = overlaps.ranks.in_layout[overlaps.rank[card]]
    whim = (mix(parent.attempt << 16 | source << 8 | overlaps.burden[card]) & 0xFF) / 0xFF - 0.5
    return (
        costs[Cost.CARD.value]
        + costs[Cost.BURDEN.value] * overlaps.burden[card]
        + costs[Cost.TWINS.value] * twins
        + costs[Cost.WHIM.value] * whim
    )


@jitable
def _cost(parent: Record, move: int, child: Record, costs: Array) -> float:
    cost = parent.cost + costs[Cost.MOMENT.value] * (_moment(child) - _moment(parent.state))
    if last_action(move) == deal_action(child):
        return cost + costs[Cost.DEAL.value]
    source, partner = sources_of(child, last_action(move))
    cost += _cost_of_taking(parent, source, costs) + _cost_of_taking(parent, partner, costs)
    return cost + costs[Cost.DEAL.value] * deals_of(move) * (child.passes != 0)


_SEARCH = Search(
    replace(MOVES, begin=_begin, key=_key),
    _cost,
    forced=forced_move,
    moment=_moment,
    survey=OVERLAPS,
    take_survey=_survey_parent,
    prune=_stop_at_dead_end,
)


@driver
def _make_easier(states: Array) -> None:
    """Only the layout has to go, and the talon can be drawn without end. It is sorted, so that twins are alike."""
    state = states[0]
    twins = scratch(COUNTS).twins
    while size_of(state, TALON):
        twins[lift(state, TALON, end_of(state, TALON) - 1)] += 1
    for card in range(CARD_LIMIT):
        if only_leaves_alone(state, rank_of(card)):
            state.gone[card] += twins[card]
        else:
            for _ in range(twins[card]):
                lay(state, TALON, card)
    state.drawn = 0
    state.idle_turns = 0
    state.draw = 1
    state.passes = 0
    state.stock_top = False
    state.layout_wins = True


def _attempts() -> Iterator[Attempt]:
    """Many small ones find most wins. The large ones between them can also finish a proof."""
    numbers = itertools.count()
    for size in growing(_FIRST_ATTEMPT, 8):
        for _ in range(4):
            yield Attempt(_SEARCH, rescaled(_FOR_A_WIN, next(numbers), "removal"), size)
        yield Attempt(_SEARCH, _FOR_A_PROOF, 16 * size)


def solve_removal(game: Game, states: Array, budget: int) -> Solution:
    """Solve `states[0]`, generating at most `budget` positions."""
    states = states.copy()
    states["open_cards"] = True
    used = 0
    if states[0].stock == STOCK_TO_WASTE and states[0].n_heaps == 0:
        easier = states.copy()
        _make_easier(easier)
        share = int(_SHARE_FOR_THE_EASIER_GAME * budget)
        verdict, _, used = search_for_a_win(game, easier, share, _attempts(), _LONGEST_EASIER_LINE)
        if verdict == LOST:
            return Solution(LOST, (), used)
    verdict, line, nodes = search_for_a_win(game, states, budget - used, _attempts())
    return Solution(verdict, line, used + nodes)
