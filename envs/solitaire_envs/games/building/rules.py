"""The rules of every described game. docs/descriptions.md states them in words."""

import numpy as np

from solitaire_envs.core.cards import (
    ACE,
    CARD_LIMIT,
    CLUBS,
    DECK,
    DIAMONDS,
    HEARTS,
    KING,
    NO_CARD,
    RANKS,
    SPADES,
    SUITS,
    bit,
    cards_of_rank,
    make_card,
    rank_of,
    suit_of,
)
from solitaire_envs.core.shuffles import microsoft_shuffle, permute
from solitaire_envs.games.building.moves import (
    ALL_PILES,
    CELL,
    DEAL,
    FOUNDATION,
    WASTE,
    count_of,
    deal_action,
    first_action,
    make_move,
    move_of,
    source_of,
    target_of,
)
from solitaire_envs.games.building.table import (
    ACCEPTS,
    EMPTY_TAKES_ANY,
    EMPTY_TAKES_KING,
    MOST_CARDS,
    MOVE_ANY,
    MOVE_CARD,
    STOCK_TO_PILES,
    TALON,
    accepted_by,
    card_at,
    count_up,
    end_of,
    first_face_up,
    foundation_top,
    free_cell,
    lay,
    lift,
    moves_with,
    review_foundations,
    size_of,
    start_of,
    stock_size,
    top_card,
    waste_top,
)
from solitaire_envs.games.waste import STALEMATE, draw_or_turn_over, has_pass_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import clear, scratch, unwritten
from solitaire_envs.jit.moves import NO_MOVE, allow, allow_many

HAND = record_type(cards=(np.int8, MOST_CARDS))

TARGETS = record_type(
    hosts=(np.int64, 16),  # for each rank, and in 16 bits for each suit, the set of piles that take that card
    accepted=np.int64,  # the set of cards that some top card takes
    gaps=np.int64,  # the set of empty piles
    cell=np.int64,  # the set of CELL alone if a cell is free, else empty
)
"""Where cards can go in one position. `find_targets` fills it."""

_GROUPS = record_type(moves=(np.int32, MOST_CARDS))
_SUIT_BITS = 16
_SUITS_ACCEPTED = np.array(
    [
        [sum(bit(_SUIT_BITS * suit_of(card)) for card in range(CARD_LIMIT) if cards >> card & 1) for cards in row]
        for row in ACCEPTS.tolist()
    ]
)
_SUIT_ORDER = np.array([HEARTS, DIAMONDS, CLUBS, SPADES])


@subroutine
def find_targets(state: Record, targets: Record) -> None:
    """`targets` must be zeroed."""
    for pile in range(state.n_piles):
        top = top_card(state, pile)
        targets.hosts[(rank_of(top) - 1) & 15] |= _SUITS_ACCEPTED[state.build, top] << pile
        targets.accepted |= accepted_by(state, top)
        targets.gaps |= int(top == NO_CARD) << pile
    targets.cell = bit(CELL) if free_cell(state) >= 0 else 0


@jitable
def hosts_for(targets: Record, card: int) -> int:
    """The set of piles whose top card takes this card."""
    return int(targets.hosts[rank_of(card)]) >> _SUIT_BITS * suit_of(card) & ALL_PILES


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
def largest_group(state: Record, pile: int) -> int:
    """How many of a pile's cards may move together."""
    end = end_of(state, pile)
    lowest = first_face_up(state, pile)
    if state.move == MOVE_ANY or lowest == end:
        return end - lowest
    base = end - 1
    while base > lowest and moves_with(state, card_at(state, base - 1), card_at(state, base)):
        base -= 1
    return end - base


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
    """The one card that a cell, the waste or a foundation offers; or NO_CARD."""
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
        cell = targets.cell if source == WASTE else 0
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
    if state.move != MOVE_CARD:
        _allow_groups(state, targets, moves)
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


@subroutine
def move_cards(state: Record, move: int) -> None:
    """Make any move but DEAL, with no automatic play. A card that it uncovers stays face down."""
    source = source_of(move)
    target = target_of(move)
    count = RANKS if state.by_runs and target == FOUNDATION else count_of(move)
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


@jitable
def uncovers_face_down(state: Record, pile: int) -> bool:
    """Whether a pile's top card lies face down, as it does between `move_cards` and `turn_up`."""
    return pile < CELL and state.face_down[pile] > 0 and state.face_down[pile] == size_of(state, pile)


@jitable
def turn_up(state: Record, source: int) -> None:
    if uncovers_face_down(state, source):
        state.face_down[source] -= 1


@subroutine
def move_up(state: Record, cards: int) -> int:
    """The move that sends up a whole run, or one of a set of wanted cards from a pile or a cell; or NO_MOVE."""
    for pile in range(state.n_piles):
        if has_whole_run(state, pile) if state.by_runs else cards >> top_card(state, pile) & 1:
            return make_move(pile, 1, FOUNDATION)
    for cell in range(state.n_cells):
        if cards >> state.cell[cell] & 1:
            return make_move(CELL + cell, 1, FOUNDATION)
    return NO_MOVE


@subroutine
def play_automatically(state: Record) -> None:
    move = move_up(state, state.safe) if state.auto_play else NO_MOVE
    while move != NO_MOVE:
        move_cards(state, move)
        turn_up(state, source_of(move))
        move = move_up(state, state.safe)


@subroutine
def make(state: Record, move: int) -> None:
    """Make a legal move, turn up what it uncovers, and play automatically."""
    if move == DEAL:
        deal_from_stock(state)
    else:
        move_cards(state, move)
        turn_up(state, source_of(move))
    if state.auto_play:
        play_automatically(state)


@jitable
def play(state: Record, action: int) -> None:
    make(state, move_of(state, action))


@jitable
def clear_table(state: Record) -> None:
    clear(state.cards)
    clear(state.starts)
    clear(state.face_down)
    clear(state.cell)
    clear(state.raised)
    state.drawn = 0
    state.idle_turns = 0
    state.pass_number = 1


@jitable
def _shuffle(state: Record, number: int, deck: Array) -> None:
    """A new deck has a set from Ace to King for each foundation, with the suits in turn."""
    if state.microsoft_deals:
        microsoft_shuffle(number, deck[:DECK])
        return
    size = 0
    while size < state.n_cards:
        for suit in _SUIT_ORDER:
            for rank in range(ACE, KING + 1 if state.foundations[suit] else ACE):
                deck[size] = make_card(rank, suit)
                size += 1
    permute(number, deck[:size])


@subroutine
def deal_number(state: Record, number: int) -> None:
    deck = scratch(HAND).cards
    _shuffle(state, number, deck)
    clear_table(state)
    size = 0
    for card in deck[: state.n_cards]:
        if state.aces_first and rank_of(card) == ACE:
            state.raised[card] += 1
        else:
            deck[size] = card
            size += 1
    review_foundations(state)
    tallest = 0
    for pile in range(TALON):
        state.starts[pile + 1] = state.starts[pile] + state.dealt[pile]
        state.face_down[pile] = state.dealt_face_down[pile]
        tallest = max(tallest, int(state.dealt[pile]))
    state.starts[TALON + 1 :] = state.starts[TALON]
    dealt = 0
    for row in range(tallest):
        for pile in range(state.n_piles):
            if row < state.dealt[pile]:
                state.cards[start_of(state, pile) + row] = deck[dealt]
                dealt += 1
    for cell in range(state.filled_cells):
        state.cell[cell] = deck[dealt]
        dealt += 1
    lay(state, TALON, size - dealt, deck[dealt:])
    play_automatically(state)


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
    """A card never returns to the talon. Dealing does repeat positions, but the stalemate rule ends that."""
    source = source_of(move_of(state, action))
    return source == WASTE or source == source_of(DEAL)
