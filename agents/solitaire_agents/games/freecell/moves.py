"""The planner's moves in FreeCell. "Clear the cards off this one, and play it" is one move.

Each card in the way goes to the first place that takes it: its foundation, a pile, a cell or a gap. Parked cards then
follow the played card where they can, so a whole run changes piles in one move, and cells empty onto other piles.
"""

from solitaire_agents.search.planning import ACTION_BITS, PASSING, SCORED, Moves, last_action
from solitaire_envs.core.cards import NO_CARD, bit
from solitaire_envs.games.freecell.rules import (
    ALL_PILES,
    CELL,
    FOUNDATION,
    IN_CELL,
    PILES,
    PLACES,
    TARGETS,
    builds_on,
    free_cells,
    gaps,
    key,
    place_of,
    play,
)
from solitaire_envs.jit.compiling import Array, Record, jitable
from solitaire_envs.jit.machine import copy_of, lowest_bit
from solitaire_envs.jit.moves import NO_MOVE

_DEEPEST = 8  # cards cleared by one move
_CARD_BIT = ACTION_BITS + 8  # above its last action, a compound move holds the action of its card, and then that card


@jitable
def _targets(state: Record, place: int) -> tuple[int, int]:
    """The sets of targets on which a loose card builds, and in which it can be parked. One gap is like another."""
    card = state.top[place]
    builds = (state.wanted >> card & 1) << FOUNDATION
    for pile in range(PILES):
        builds |= int(builds_on(card, state.top[pile])) << pile
    gap = gaps(state) & -gaps(state)
    return builds, gap * (state.beneath[card] != NO_CARD) | int(place < PILES and free_cells(state) != 0) << CELL


@jitable
def _clearing(state: Record, pile: int) -> int:
    """The action that takes a pile's top card out of the way, or NO_MOVE."""
    builds, parks = _targets(state, pile)
    choice = builds & bit(FOUNDATION) or builds or parks & bit(CELL) or parks
    return TARGETS * pile + lowest_bit(choice) if choice else NO_MOVE


@jitable
def _following(state: Record, own: int) -> int:
    """The next action that builds a parked card again once `own` has been played, or NO_MOVE."""
    source, target = own // TARGETS, own % TARGETS
    if target < PILES:
        for place in range(PLACES - 1, -1, -1):
            card = state.top[place]
            parked = place != source and card != NO_CARD and state.beneath[card] in (NO_CARD, IN_CELL)
            if parked and builds_on(card, state.top[target]):
                return TARGETS * place + target
    if target != CELL:
        for cell in range(PILES, PLACES):
            hosts = _targets(state, cell)[0] & ALL_PILES
            if hosts and state.top[cell] != NO_CARD:
                return TARGETS * cell + lowest_bit(hosts)
    return NO_MOVE


@jitable
def _is_under(state: Record, card: int, pile: int) -> bool:
    above = state.top[pile]
    while above != NO_CARD and state.beneath[above] != card:
        above = state.beneath[above]
    return above != NO_CARD


@jitable
def next_action(state: Record, move: int) -> int:
    card, own = move >> _CARD_BIT, (move & bit(_CARD_BIT) - 1) >> ACTION_BITS
    if not card:
        return NO_MOVE
    if _is_under(state, card, own // TARGETS):
        return _clearing(state, own // TARGETS)
    action = own if card == state.top[own // TARGETS] else _following(state, own)
    return NO_MOVE if action == last_action(move) else action


@jitable
def _compound(dug: Record, own: int) -> int:
    """The move that digs as far as `dug`, plays the card that shows there, and builds parked cards again."""
    state, last, action = copy_of(dug), own, own
    while action != NO_MOVE:
        play(state, action)
        last, action = action, _following(state, own)
    return int(dug.top[own // TARGETS]) << _CARD_BIT | own << ACTION_BITS | last


@jitable
def safe_move(state: Record) -> int:
    """What automatic play would do next, or NO_MOVE."""
    cards = state.loose & state.safe
    return TARGETS * place_of(state, lowest_bit(cards)) + FOUNDATION if cards else NO_MOVE


@jitable
def candidates(state: Record, out: Array) -> int:
    out[0] = safe_move(state)
    if out[0] != NO_MOVE:
        return 1
    count = 0
    for place in range(PLACES):
        dug, depth = copy_of(state), 0
        while dug.top[place] != NO_CARD:
            builds, parks = _targets(dug, place)
            targets = builds | parks
            while targets:
                action = TARGETS * place + lowest_bit(targets)
                out[count] = _compound(dug, action) if depth else action
                count, targets = count + 1, targets & (targets - 1)
            if place >= PILES or not builds | parks or depth == _DEEPEST:
                break
            play(dug, _clearing(dug, place))
            depth += 1
    return count


@jitable
def begin(state: Record, move: int) -> int:
    action = next_action(state, move)
    while action != NO_MOVE:
        play(state, action)
        action = next_action(state, move)
    play(state, last_action(move))
    return PASSING if state.loose & state.safe else SCORED


MOVES = Moves(candidates, begin, play, key, next_action)
