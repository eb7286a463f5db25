"""Safe cards, which compound moves send up at once.

The menu sends up those of `state.safe`, which a card player knows at a glance. That is a rule of thumb. A search needs
more, and takes `provably_safe_cards`: if a position can be won at all, it can be won with such a card going up first.

Take a line that wins, and send the card up at its start instead. The line may build other cards on that one, and more
on those. If each of them has no lower card of its suit left to wait for, it can go up at that point instead.
"""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD, RANKS, SUITS
from solitaire_envs.games.building.knowledge import stock_goes_to_piles
from solitaire_envs.games.building.moves import FOUNDATION, WASTE, make_move
from solitaire_envs.games.building.rules import move_up
from solitaire_envs.games.building.table import ACCEPTS, MOVE_ANY, TALON, accepted_by, start_of, stock_size, waste_top
from solitaire_envs.jit.compiling import Record, jitable
from solitaire_envs.jit.machine import lowest_bit
from solitaire_envs.jit.moves import NO_MOVE

_BUILT_ON = ACCEPTS.copy()
"""For each way to build and each card, the set of cards that a run on top of it may hold."""
for _row in _BUILT_ON:
    for _card in range(FIRST_CARD, CARD_LIMIT):
        _row[_card] |= np.bitwise_or.reduce(_row[[low for low in range(_card) if _row[_card] >> low & 1]], initial=0)


@jitable
def provably_safe_cards(state: Record) -> int:
    carries_anything = state.move == MOVE_ANY
    if stock_goes_to_piles(state) and (state.fill_gaps or carries_anything):
        return 0  # the card may be needed to fill a pile, or to carry off what is dealt on it
    waiting = state.pending & state.pending << SUITS  # also a card whose twin could take its place on a foundation
    may_need_a_host = state.pending if carries_anything else waiting
    safe = 0
    cards = state.wanted & ~waiting
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        holds_nothing = not state.take_back and accepted_by(state, card) & state.pending == 0
        safe |= int(holds_nothing or _BUILT_ON[state.build, card] & may_need_a_host == 0) << card
    return safe


@jitable
def safe_move(state: Record, safe: int) -> int:
    """The move that sends up a whole run, or one of a set of safe cards; or NO_MOVE.

    A run stays where too few cards would be left to fill the gaps for a deal. With a draw of three a waste card stays,
    because taking it would shift the others.
    """
    if state.by_runs:
        is_needed = state.fill_gaps and stock_size(state) > 0 and start_of(state, TALON) - RANKS < state.n_piles
        if is_needed and not state.auto_play:
            return NO_MOVE
    elif safe == 0:
        return NO_MOVE
    elif state.draw == 1 and safe >> waste_top(state) & 1:
        return make_move(WASTE, 1, FOUNDATION)
    return move_up(state, safe)
