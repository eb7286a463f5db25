"""The rules of every building game. docs/descriptions.md states them in words."""

import numpy as np

from solitaire_envs.core.cards import ACE, KING, NO_CARD, RANKS, SUITS, bit, cards_of_rank, make_card, rank_of, suit_of
from solitaire_envs.games.building.moves import (
    ALL_PILES,
    CELL,
    DEAL,
    FOUNDATION,
    STOCK,
    WASTE,
    count_of,
    deal_action,
    first_action,
    make_move,
    move_of,
    source_of,
    target_of,
)
from solitaire_envs.games.building.ranks import (
    BYTE,
    MOVE_ANY,
    MOVE_CARD,
    MOVE_CARD_OR_PILE,
    SUITS_FIT,
    accepted_by,
    accepts,
    moves_with,
    turns_round,
)
from solitaire_envs.games.building.table import (
    AUTO_ALL_CARDS,
    EMPTY_TAKES_ANY,
    EMPTY_TAKES_KING,
    MOST_CARDS,
    REFILL_FROM_RESERVE,
    STOCK_TO_PILES,
    TALON,
    can_refill,
    card_at,
    count_up,
    end_of,
    first_face_up,
    foundation_top,
    free_cell,
    lay,
    lift,
    size_of,
    start_of,
    stock_is_hidden,
    stock_size,
    top_card,
    waste_top,
)
from solitaire_envs.games.waste import STALEMATE, draw_or_turn_over, has_pass_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import scratch, store_word, unwritten
from solitaire_envs.jit.moves import NO_MOVE, allow, allow_many

HAND = record_type(cards=(np.int8, MOST_CARDS))

TARGETS = record_type(
    accepted=np.int64,  # the set of cards that some top card takes
    gaps=np.int64,  # the set of empty piles
    cell=np.int64,  # the set of CELL alone if a cell is free, else empty
    # Sets of piles.
    showing_rank=(np.int32, 16),  # by the rank of their top card. Where ranks wrap, 14 stands for 1, and 0 for 13
    taking_suit=(np.int32, SUITS),  # whose top card takes a card of that suit, if its rank fits
    both_ways=np.int64,  # all of them if they are built both ways, else none
)
"""Where cards can go in one position. `find_targets` fills it."""

_GROUPS = record_type(moves=(np.int32, MOST_CARDS))
_SUITS_TAKEN = SUITS_FIT.astype(np.int32).view(np.int64)  # as `taking_suit` would be for pile 0, in two words
_WORD = 8


@subroutine
def find_targets(state: Record, targets: Record) -> None:
    """`targets` must be zeroed."""
    first_suits = last_suits = accepted = gaps = 0
    for pile in range(state.n_piles):
        top = top_card(state, pile)
        targets.showing_rank[rank_of(top)] |= bit(pile)
        first_suits |= _SUITS_TAKEN[state.build & BYTE, suit_of(top), 0] << pile
        last_suits |= _SUITS_TAKEN[state.build & BYTE, suit_of(top), 1] << pile
        accepted |= accepted_by(state, top)
        gaps |= int(top == NO_CARD) << pile
    store_word(targets.taking_suit, 0, first_suits)
    store_word(targets.taking_suit, _WORD, last_suits)
    targets.showing_rank[KING + 1] = targets.showing_rank[ACE] * state.wrap
    targets.showing_rank[ACE - 1] = targets.showing_rank[KING] * state.wrap
    targets.both_ways = ALL_PILES * state.both_ways
    targets.accepted = accepted
    targets.gaps = gaps
    targets.cell = bit(CELL) if free_cell(state) >= 0 else 0


@jitable
def hosts_for(targets: Record, card: int) -> int:
    """The set of piles whose top card takes this card, which must be a real one."""
    higher = targets.showing_rank[rank_of(card + SUITS)]
    lower = targets.showing_rank[rank_of(card - SUITS)]
    return int((higher | lower & targets.both_ways) & targets.taking_suit[suit_of(card)])


@jitable
def gap_fillers(state: Record) -> int:
    """The set of cards that an empty pile takes."""
    return -1 if state.empty == EMPTY_TAKES_ANY else cards_of_rank(KING) * (state.empty == EMPTY_TAKES_KING)


@jitable
def may_fill_gap(state: Record, card: int) -> bool:
    return gap_fillers(state) >> card & 1 != 0


@jitable
def piles_for(state: Record, targets: Record, card: int) -> int:
    """The set of piles that take this card, with whatever lies on it."""
    return hosts_for(targets, card) | int(targets.gaps) * may_fill_gap(state, card)


@jitable
def goes_up(state: Record, card: int) -> bool:
    return state.wanted >> card & 1 != 0


@jitable
def is_one_run(state: Record, pile: int) -> bool:
    """Whether a whole pile is a face-up run."""
    first = start_of(state, pile)
    is_run = state.face_down[pile] == 0
    for index in range(first + 1, end_of(state, pile)):
        is_run &= accepts(state, card_at(state, index - 1), card_at(state, index))
        is_run &= index == first + 1 or not turns_round(card_at(state, index - 2), card_at(state, index))
    return is_run


@jitable
def largest_group(state: Record, pile: int) -> int:
    """How many of a pile's cards may move together, such that any fewer may too."""
    end = end_of(state, pile)
    lowest = first_face_up(state, pile)
    if state.move == MOVE_ANY or lowest == end:
        return end - lowest
    base = end - 1
    above = NO_CARD
    while base > lowest and moves_with(state, card_at(state, base - 1), card_at(state, base)):
        if state.both_ways and turns_round(card_at(state, base - 1), above):
            break
        above = card_at(state, base)
        base -= 1
    return end - base


@subroutine
def moves_whole(state: Record, pile: int) -> bool:
    """Whether the rule `card_or_pile` lets a pile of several cards move."""
    return state.move == MOVE_CARD_OR_PILE and size_of(state, pile) > 1 and is_one_run(state, pile)


@jitable
def may_move_together(state: Record, pile: int, count: int) -> bool:
    return count <= largest_group(state, pile) or (count == size_of(state, pile) and moves_whole(state, pile))


@jitable
def has_whole_run(state: Record, pile: int) -> bool:
    """Whether a pile ends in a face-up run from King to Ace in one suit, and the foundations take such runs."""
    end = end_of(state, pile)
    if not state.by_runs or end - first_face_up(state, pile) < RANKS:
        return False
    suit = suit_of(card_at(state, end - 1))
    rank = ACE
    while rank <= KING and card_at(state, end - rank) == make_card(rank, suit):
        rank += 1
    return rank > KING


@jitable
def may_deal(state: Record, gaps: int) -> bool:
    if state.stock == STOCK_TO_PILES:
        return stock_size(state) > 0 and not (state.fill_gaps and gaps)
    return stock_size(state) > 0 or (state.drawn > 0 and has_pass_left(state))


@jitable
def card_from(state: Record, source: int) -> int:
    """The one card that a stack, a cell, the waste or a foundation offers; or NO_CARD."""
    if source < CELL:
        return top_card(state, source)
    if source < WASTE:
        return int(state.cell[source - CELL])
    if source == WASTE:
        return waste_top(state)
    return foundation_top(state, source - FOUNDATION) if state.take_back else NO_CARD


@jitable
def _allow_card(state: Record, moves: Array, source: int, piles: int, up: bool, cell: int) -> None:
    others = int(up) | int(cell != 0) << 1
    allow_many(moves, first_action(state, source, 1), piles | others << int(state.n_piles))


@jitable
def _allow_loose_card(state: Record, targets: Record, moves: Array, source: int) -> None:
    card = card_from(state, source)
    if card != NO_CARD:
        up = source <= WASTE and goes_up(state, card)
        cell = targets.cell if source < CELL or source == WASTE else 0
        _allow_card(state, moves, source, piles_for(state, targets, card), up, cell)


@jitable
def _allow_groups(state: Record, targets: Record, moves: Array) -> None:
    """Few groups fit anywhere, and no processor can foresee which. So they are first listed without a branch."""
    groups = unwritten(_GROUPS).moves
    fitting = targets.accepted | gap_fillers(state) * (targets.gaps != 0)
    listed = 0
    for pile in range(state.n_piles):
        end = end_of(state, pile)
        for base in range(end - largest_group(state, pile), end - 1):
            groups[listed] = make_move(pile, end - base, 0)
            listed += fitting >> card_at(state, base) & 1
    for group in groups[:listed]:
        pile = source_of(group)
        piles = piles_for(state, targets, card_at(state, end_of(state, pile) - count_of(group)))
        allow_many(moves, first_action(state, pile, count_of(group)), piles & ~bit(pile))


@jitable
def _allow_whole_piles(state: Record, targets: Record, moves: Array) -> None:
    for pile in range(state.n_piles):
        if moves_whole(state, pile):
            piles = piles_for(state, targets, card_at(state, start_of(state, pile)))
            allow_many(moves, first_action(state, pile, size_of(state, pile)), piles & ~bit(pile))


@subroutine
def legal_moves(state: Record, moves: Array) -> None:
    if state.idle_turns == STALEMATE:
        return
    targets = scratch(TARGETS)
    find_targets(state, targets)
    for pile in range(state.n_piles):
        top = top_card(state, pile)
        if top != NO_CARD:
            up = goes_up(state, top) | has_whole_run(state, pile)
            _allow_card(state, moves, pile, piles_for(state, targets, top), up, targets.cell)
    if state.move == MOVE_CARD_OR_PILE:
        _allow_whole_piles(state, targets, moves)
    elif state.move != MOVE_CARD:
        _allow_groups(state, targets, moves)
    for source in range(state.n_piles, state.n_stacks):
        _allow_loose_card(state, targets, moves, source)
    for source in range(CELL if state.n_cells else WASTE, FOUNDATION + SUITS * state.take_back):
        _allow_loose_card(state, targets, moves, source)
    if state.stock:
        allow(moves, deal_action(state), may_deal(state, targets.gaps))


@subroutine
def deal_from_stock(state: Record) -> None:
    if state.stock == STOCK_TO_PILES:
        hand = scratch(HAND).cards
        count = min(int(state.n_piles), stock_size(state))
        lift(state, TALON, start_of(state, TALON), count, hand)
        for pile in range(count):
            lay(state, pile, 1, hand[pile:])
    else:
        draw_or_turn_over(state, stock_size(state))


@jitable
def cards_moved(state: Record, move: int) -> int:
    return RANKS if state.by_runs and target_of(move) == FOUNDATION else count_of(move)


@subroutine
def _refill(state: Record, pile: int) -> None:
    """A card that the player has not seen arrives face down."""
    hand = scratch(HAND).cards
    if state.refill == REFILL_FROM_RESERVE:
        lift(state, state.n_piles, end_of(state, state.n_piles) - 1, 1, hand)
    else:
        state.face_down[pile] = state.drawn == 0 and stock_is_hidden(state)
        state.drawn = max(state.drawn - 1, 0)
        lift(state, TALON, start_of(state, TALON) + int(state.drawn), 1, hand)
    lay(state, pile, 1, hand)


@subroutine
def move_cards(state: Record, move: int) -> None:
    """Make any move but DEAL, with its refill, and no automatic play. A card that it uncovers stays face down."""
    source = source_of(move)
    target = target_of(move)
    count = cards_moved(state, move)
    hand = scratch(HAND).cards
    state.idle_turns = 0
    if source < CELL:
        lift(state, source, end_of(state, source) - count, count, hand)
    elif source < WASTE:
        hand[0] = state.cell[source - CELL]
        state.cell[source - CELL] = NO_CARD
    elif source == WASTE:
        state.drawn -= 1
        lift(state, TALON, start_of(state, TALON) + int(state.drawn), count, hand)
    else:
        card = foundation_top(state, source - FOUNDATION)
        hand[0] = card
        count_up(state, card, -1)
    if target < CELL:
        lay(state, target, count, hand)
    elif target == CELL:
        state.cell[free_cell(state)] = hand[0]
    else:
        for level in range(count - 1, -1, -1):
            count_up(state, int(hand[level]), 1)
    if can_refill(state) and source < state.n_piles and size_of(state, source) == 0:
        _refill(state, source)


@jitable
def uncovers_face_down(state: Record, pile: int) -> bool:
    """Whether a stack's top card lies face down, as it does between `move_cards` and `turn_up`."""
    return pile < CELL and state.face_down[pile] > 0 and state.face_down[pile] == size_of(state, pile)


@jitable
def _refill_uncovers(state: Record) -> bool:
    return state.refill == REFILL_FROM_RESERVE and uncovers_face_down(state, state.n_piles)


@jitable
def must_turn_up(state: Record, source: int) -> bool:
    """Whether a move from this source has left a card to turn up."""
    return uncovers_face_down(state, source) or _refill_uncovers(state)


@jitable
def turn_up(state: Record, source: int) -> None:
    if uncovers_face_down(state, source):
        state.face_down[source] -= 1
    if _refill_uncovers(state):
        state.face_down[state.n_piles] -= 1


@subroutine
def move_up(state: Record, cards: int) -> int:
    """The move that sends up a whole run, or one of a set of wanted cards from a stack or a cell; or NO_MOVE."""
    for pile in range(state.n_piles if state.by_runs else state.n_stacks):
        if has_whole_run(state, pile) if state.by_runs else cards >> top_card(state, pile) & 1:
            return make_move(pile, 1, FOUNDATION)
    for cell in range(state.n_cells):
        if cards >> state.cell[cell] & 1:
            return make_move(CELL + cell, 1, FOUNDATION)
    return NO_MOVE


@jitable
def automatic_move(state: Record) -> int:
    """The next move that `auto_play` makes, or NO_MOVE."""
    if not state.auto_play:
        return NO_MOVE
    return move_up(state, state.wanted if state.auto_cards == AUTO_ALL_CARDS else state.safe)


@jitable
def takes_back(move: int) -> bool:
    return FOUNDATION <= source_of(move) < STOCK


@subroutine
def play_automatically(state: Record) -> None:
    move = automatic_move(state)
    while move != NO_MOVE:
        move_cards(state, move)
        turn_up(state, source_of(move))
        move = automatic_move(state)


@subroutine
def make(state: Record, move: int) -> None:
    """Make a legal move, turn up what it uncovers, and play automatically."""
    if move == DEAL:
        deal_from_stock(state)
    else:
        move_cards(state, move)
        turn_up(state, source_of(move))
    if state.auto_play and not takes_back(move):  # which it would undo
        play_automatically(state)


@jitable
def play(state: Record, action: int) -> None:
    make(state, move_of(state, action))


@jitable
def cleared(state: Record) -> int:
    return int(state.cleared)


@jitable
def is_won(state: Record) -> bool:
    return state.cleared == state.n_cards


@jitable
def count_actions(state: Record) -> int:
    return int(state.n_actions)


@jitable
def is_one_way(state: Record, action: int) -> bool:
    """No card returns to the talon or the reserve. Dealing repeats positions, but the stalemate rule ends that."""
    source = source_of(move_of(state, action))
    return source == WASTE or source == source_of(DEAL) or state.n_piles <= source < CELL
