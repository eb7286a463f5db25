"""The cards that can go up at no cost: if a position can be won at all, it can be won with that move first.

Take a line that wins, and send the card up at its start instead. The line may build other cards on that one, and more
on those. If each of them has no lower card of its suit left to wait for, it can go up at that point instead.
"""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD, SUITS
from solitaire_envs.games.building.moves import CELL, FOUNDATION, WASTE, make_move
from solitaire_envs.games.building.table import (
    ACCEPTS,
    MOVE_ANY,
    STOCK_TO_PILES,
    accepted_by,
    stock_size,
    top_card,
    waste_top,
)
from solitaire_envs.jit.compiling import Record, jitable, subroutine
from solitaire_envs.jit.machine import lowest_bit
from solitaire_envs.jit.moves import NO_MOVE

_BUILT_ON = ACCEPTS.copy()
"""For each way to build and each card, the set of cards that a run on top of it may hold."""
for _row in _BUILT_ON:
    for _card in range(FIRST_CARD, CARD_LIMIT):
        _row[_card] |= np.bitwise_or.reduce(_row[[low for low in range(_card) if _row[_card] >> low & 1]], initial=0)


@jitable
def _safe_cards(state: Record) -> int:
    carries_anything = state.move == MOVE_ANY
    if state.stock == STOCK_TO_PILES and stock_size(state) and (state.fill_gaps or carries_anything):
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


@subroutine
def safe_card_move(state: Record) -> int:
    """The move of a safe card, or NO_MOVE. With a draw of three, taking one from the waste would shift the others."""
    safe = _safe_cards(state)
    if safe == 0:
        return NO_MOVE
    for pile in range(state.n_piles):
        if safe >> top_card(state, pile) & 1:
            return make_move(pile, 1, FOUNDATION)
    for cell in range(state.n_cells):
        if safe >> state.cell[cell] & 1:
            return make_move(CELL + cell, 1, FOUNDATION)
    if state.draw == 1 and safe >> waste_top(state) & 1:
        return make_move(WASTE, 1, FOUNDATION)
    return NO_MOVE
