"""Safe cards, which compound moves send up at once.

The menu sends up those of `state.safe`, which a card player knows at a glance. That is a rule of thumb. A search needs
more, and takes `provably_safe_cards`: if a position can be won at all, it can be won with such a card going up first.

Take a line that wins, and send the card up at its start instead. The line may build other cards on that one, and more
on those. If each of them has no lower card of its suit left to wait for, it can go up at that point instead. That
step needs the plain order of ranks. With a base, wrapping or building both ways, a card is safe only if nothing that is
still in play could be built on it.
"""

import itertools

import numpy as np

from solitaire_envs.core.cards import ACE, CARD_LIMIT, FULL_DECK, RANKS, SUITS, bit, make_card, rank_of, suit_of
from solitaire_envs.games.building.moves import FOUNDATION, WASTE, make_move
from solitaire_envs.games.building.ranks import BUILDS, MOVE_ANY, SUITS_FIT, accepted_by, next_up
from solitaire_envs.games.building.rules import move_up
from solitaire_envs.games.building.table import can_refill, start_of, stock_goes_to_piles, stock_size, waste_top
from solitaire_envs.jit.compiling import Record, jitable
from solitaire_envs.jit.machine import lowest_bit
from solitaire_envs.jit.moves import NO_MOVE

_BUILT_ON = np.zeros((len(BUILDS), CARD_LIMIT), np.int64)
"""For each way to build and each card, the set of cards that a run on top of it may hold, in the plain order."""
for _build, _card, _suit in itertools.product(range(len(BUILDS)), FULL_DECK[SUITS:], range(SUITS)):
    if SUITS_FIT[_build, suit_of(_card), _suit]:
        _guest = make_card(rank_of(_card) - 1, _suit)
        _BUILT_ON[_build, _card] |= bit(_guest) | _BUILT_ON[_build, _guest]


@jitable
def _has_plain_order(state: Record) -> bool:
    """Whether the piles are built in just the reverse order of the foundations."""
    return state.base_rank == ACE and not (state.wrap or state.both_ways)


@jitable
def provably_safe_cards(state: Record) -> int:
    carries_anything = state.move == MOVE_ANY
    if stock_goes_to_piles(state) and (state.fill_gaps or carries_anything):
        return 0  # the card may be needed to fill a pile, or to carry off what is dealt on it
    if can_refill(state):
        return 0  # the order in which piles are emptied decides which card each gets
    if state.auto_play and not state.by_runs:
        return 0  # what lies under the card might go up by itself, and too early
    waiting = state.pending & next_up(state, state.pending)  # also a card whose twin could take its place
    may_need_a_host = state.pending if carries_anything else waiting
    safe = 0
    cards = state.wanted & ~waiting
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        holds_nothing = not state.take_back and accepted_by(state, card) & state.pending == 0
        guests_can_follow = _has_plain_order(state) and _BUILT_ON[state.build, card] & may_need_a_host == 0
        safe |= int(holds_nothing or guests_can_follow) << card
    return safe


@jitable
def likely_safe_cards(state: Record) -> int:
    """For a search that proves nothing. Where the proof holds for hardly any card, it adds those of the menu."""
    if _has_plain_order(state) or can_refill(state):
        return provably_safe_cards(state)
    return provably_safe_cards(state) | state.safe


@jitable
def safe_move(state: Record, safe: int) -> int:
    """The move that sends up a whole run, or one of a set of safe cards; or NO_MOVE.

    A run stays where too few cards would be left to fill the gaps for a deal. With a draw of three a waste card stays,
    because taking it would shift the others.
    """
    if state.by_runs:
        is_needed = state.fill_gaps and stock_size(state) > 0 and start_of(state, state.n_piles) - RANKS < state.n_piles
        if is_needed and not state.auto_play:
            return NO_MOVE
    elif safe == 0:
        return NO_MOVE
    elif state.draw == 1 and safe >> waste_top(state) & 1:
        return make_move(WASTE, 1, FOUNDATION)
    return move_up(state, safe)
