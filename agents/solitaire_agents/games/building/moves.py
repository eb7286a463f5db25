"""The planner's moves in every described game.

A move is an action of the game, with a number above it that makes it a compound move:

- For a move from a pile, so many cards lie on the moved ones. They wait in free places, and are then built again.
- For a move from the waste, so many deals through a known stock come first.
- `deal` first fills the gaps, where the rules ask for that.

Safe cards and whole runs go up at once. A run is split only for a reason, which keeps Spider's search narrow.
"""

import numpy as np

from solitaire_agents.games.building.safety import safe_card_move
from solitaire_agents.search.planning import ACTION_BITS, PASSING, SCORED, SPELLING, STOP, Moves
from solitaire_agents.search.planning import action_of as own_action
from solitaire_envs.core.cards import ACE, NO_CARD, RANKS, SUITS, bit, rank_of, suit_of
from solitaire_envs.games.building.knowledge import (
    count_face_down,
    first_unknown_in_talon,
    hash_cards,
    stock_is_hidden,
)
from solitaire_envs.games.building.moves import (
    CELL,
    DEAL,
    FOUNDATION,
    WASTE,
    action_of,
    count_of,
    deal_action,
    first_action,
    make_move,
    move_of,
    source_of,
    target_of,
)
from solitaire_envs.games.building.rules import (
    STALEMATE,
    TARGETS,
    card_from,
    deal_from_stock,
    find_targets,
    goes_up,
    hosts_for,
    may_fill_gap,
    move_cards,
    moves_with,
    play_automatically,
    safe_move,
    turn_up,
    uncovers_face_down,
)
from solitaire_envs.games.building.table import (
    EMPTY_TAKES_ANY,
    MOST_CELLS,
    MOST_PILES,
    MOVE_CARD,
    STOCK_TO_PILES,
    STOCK_TO_WASTE,
    TALON,
    accepted_by,
    card_at,
    end_of,
    first_face_up,
    free_cell,
    size_of,
    start_of,
    stock_size,
    top_card,
)
from solitaire_envs.jit.chance import mix
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_of, count_bits, lowest_bit, scratch
from solitaire_envs.jit.moves import NO_MOVE

_PARKED = record_type(places=(np.int64, MOST_PILES + MOST_CELLS), counts=(np.int64, MOST_PILES + MOST_CELLS))
_NEVER_WAITS = bit(FOUNDATION + SUITS)  # a place that all moves share which the planner should not postpone
_EVERY_PLACE = -1
_MOST_DEALS = 127  # in one compound move


@jitable
def is_settled(state: Record, under: int, card: int) -> bool:
    """Whether a card lies where it belongs: on one that accepts it, and in suit if only whole runs go up."""
    if state.by_runs:
        return under == card + SUITS
    return accepted_by(state, under) >> card & 1 != 0


@jitable
def gaps_of(state: Record) -> int:
    """The set of empty piles."""
    gaps = 0
    for pile in range(state.n_piles):
        gaps |= int(size_of(state, pile) == 0) << pile
    return gaps


@jitable
def _run_length(state: Record, pile: int, end: int) -> int:
    """How many cards of a pile, just before the index `end`, form a run in one suit."""
    base = end - 1
    while base > first_face_up(state, pile) and card_at(state, base - 1) == card_at(state, base) + SUITS:
        base -= 1
    return end - base


@jitable
def forced_move(state: Record) -> int:
    """A safe card or a whole run that goes up. A run stays while the table needs its cards for the next deal."""
    if not state.by_runs:
        return safe_card_move(state)
    is_needed = state.fill_gaps and stock_size(state) > 0 and start_of(state, TALON) - RANKS < state.n_piles
    return NO_MOVE if is_needed and not state.auto_play else safe_move(state)


@subroutine
def _gap_filler(state: Record, gap: int) -> int:
    """The move that fills a gap before a deal, and turns up no card; or NO_MOVE.

    Best is a run that lies on a card that does not accept it, and worst the top card of a run that has to be split.
    """
    best = NO_MOVE
    highest = 0
    for pile in range(state.n_piles):
        end = end_of(state, pile)
        face_up = end - first_face_up(state, pile)
        if face_up < 2:
            continue
        count = 1
        while count < face_up and moves_with(state, card_at(state, end - count - 1), card_at(state, end - count)):
            count += 1
        if count == face_up:
            count = 1
        card = card_at(state, end - count)
        under = card_at(state, end - count - 1)
        merit = 1 if is_settled(state, under, card) else 2 if accepted_by(state, under) >> card & 1 else 3
        merit = merit * (RANKS + 1) + rank_of(card)
        may_free_a_whole_run = state.auto_play and rank_of(under) == ACE
        if merit > highest and may_fill_gap(state, card) and not may_free_a_whole_run:
            best = make_move(pile, count, gap)
            highest = merit
    return best


@jitable
def _note(state: Record, move: int, spelling: Record) -> None:
    spelling.actions[spelling.count] = action_of(state, move)
    spelling.count += 1


@subroutine
def _step(state: Record, move: int, spelling: Record) -> None:
    _note(state, move, spelling)
    move_cards(state, move)


@subroutine
def _fill_gaps(state: Record, spelling: Record) -> bool:
    """Whether all of them could be filled."""
    gaps = gaps_of(state)
    while gaps:
        move = _gap_filler(state, lowest_bit(gaps))
        if move == NO_MOVE:
            return False
        _step(state, move, spelling)
        gaps &= gaps - 1
    return True


@jitable
def _carry(state: Record, move: int, on_top: int, spelling: Record) -> None:
    """Park the cards that lie on the moved ones, make the move, and build them again.

    The spelling ends where a card turns up, so that the player sees it before it goes on.
    """
    source = source_of(move)
    target = target_of(move)
    gaps = gaps_of(state) & ~bit(target)
    parked = scratch(_PARKED)
    groups = 0
    while on_top:
        cell = free_cell(state)
        count = 1 if state.move == MOVE_CARD else _run_length(state, source, end_of(state, source))
        if cell >= 0 and state.move == MOVE_CARD:
            parked.places[groups] = CELL + cell
            _step(state, make_move(source, count, CELL), spelling)
        else:
            parked.places[groups] = lowest_bit(gaps)
            _step(state, make_move(source, count, lowest_bit(gaps)), spelling)
            gaps &= gaps - 1
        parked.counts[groups] = count
        groups += 1
        on_top -= count
    _step(state, move, spelling)
    until_the_reveal = int(spelling.count)
    for group in range(groups - 1, -1, -1):
        _step(state, make_move(parked.places[group], parked.counts[group], target), spelling)
    if uncovers_face_down(state, source) and not state.open_cards:
        spelling.count = until_the_reveal


@jitable
def _deals_blind(state: Record) -> bool:
    """Whether a deal is an afterstate. One onto the piles always is, since the planner's budget ends there."""
    return state.stock == STOCK_TO_PILES or stock_is_hidden(state)


@subroutine
def _carry_out(state: Record, compound: int, spelling: Record) -> int:
    """Make a compound move up to where a card would turn up, and write down its actions. Returns its last move."""
    move = move_of(state, own_action(compound))
    extra = compound >> ACTION_BITS
    if move == DEAL:
        if state.fill_gaps:
            _fill_gaps(state, spelling)
        _note(state, move, spelling)
    elif source_of(move) == WASTE:
        for _ in range(extra):
            _note(state, DEAL, spelling)
            deal_from_stock(state)
        _step(state, move, spelling)
    elif extra:
        _carry(state, move, extra, spelling)
    else:
        _step(state, move, spelling)
    return move


@jitable
def spell(state: Record, compound: int, spelling: Record) -> None:
    _carry_out(copy_of(state), compound, spelling)


@subroutine
def begin(state: Record, compound: int) -> int:
    move = _carry_out(state, compound, scratch(SPELLING))
    if move == DEAL:
        if _deals_blind(state):
            return STOP
        deal_from_stock(state)
        return SCORED
    while not uncovers_face_down(state, source_of(move)):
        move = forced_move(state)
        if move == NO_MOVE:
            return SCORED
        if not state.auto_play:
            return PASSING
        move_cards(state, move)
    return STOP


@subroutine
def finish(state: Record, compound: int) -> None:
    if move_of(state, own_action(compound)) == DEAL:
        deal_from_stock(state)
    for pile in range(state.n_piles):
        turn_up(state, pile)
    play_automatically(state)


@jitable
def _add_targets(out: Array, count: int, first: int, piles: int) -> int:
    while piles:
        out[count] = first + lowest_bit(piles)
        count += 1
        piles &= piles - 1
    return count


@jitable
def _longer_runs(state: Record, pile: int, index: int, piles: int) -> int:
    """Of these piles, those on which the card at `index` would be part of a longer run in suit than it is now."""
    longer = 0
    while piles:
        other = lowest_bit(piles)
        piles &= piles - 1
        if top_card(state, other) == card_at(state, index) + SUITS:
            gain = _run_length(state, other, end_of(state, other)) - _run_length(state, pile, index)
            longer |= int(gain > 0) << other
    return longer


@jitable
def _add_groups(state: Record, targets: Record, pile: int, free_places: int, out: Array, count: int) -> int:
    """The moves from one pile to the others."""
    end = end_of(state, pile)
    lowest = first_face_up(state, pile)
    first_gap = targets.gaps & -targets.gaps
    on_top = groups_on_top = 0
    for index in range(end - 1, lowest - 1, -1):
        card = card_at(state, index)
        under = card_at(state, index - 1) if index > lowest else NO_CARD
        holds_on = under != NO_CARD and moves_with(state, under, card)
        piles = hosts_for(targets, card) & ~bit(pile)
        if (holds_on or on_top) and is_settled(state, under, card) and not goes_up(state, under):
            piles = _longer_runs(state, pile, index, piles) if state.by_runs else 0
        elif index > start_of(state, pile) and may_fill_gap(state, card) and groups_on_top < max(free_places, 1):
            piles |= first_gap
        if piles:
            first = first_action(state, pile, end - index - on_top) | on_top << ACTION_BITS
            count = _add_targets(out, count, first, piles)
        if not holds_on:
            if groups_on_top == free_places or not accepted_by(state, under) >> card & 1:
                break
            groups_on_top += 1
            on_top = end - index
    return count


@subroutine
def _add_card(state: Record, targets: Record, card: int, source: int, deals: int, out: Array, count: int) -> int:
    """The moves of a card from a cell, the waste or a foundation."""
    first = first_action(state, source, 1) | deals << ACTION_BITS
    places = hosts_for(targets, card)
    if may_fill_gap(state, card):
        places |= targets.gaps & -targets.gaps
    if source <= WASTE and goes_up(state, card):
        places |= bit(state.n_piles)
    if source == WASTE and targets.cell:
        places |= bit(state.n_piles + 1)
    return _add_targets(out, count, first, places)


@jitable
def _add_talon(state: Record, targets: Record, out: Array, count: int) -> int:
    """The waste's top card, and each known card that dealing puts there in this pass or the next."""
    size = size_of(state, TALON)
    drawn = int(state.drawn)
    may_turn = state.pass_number != state.passes and state.idle_turns + 1 < STALEMATE
    for deals in range(_MOST_DEALS):
        if drawn:
            card = card_at(state, start_of(state, TALON) + drawn - 1)
            count = _add_card(state, targets, card, WASTE, deals, out, count)
        if stock_is_hidden(state) or (drawn == size and not may_turn):
            break
        if drawn == size:
            drawn = 0
            may_turn = False
        else:
            drawn = min(drawn + state.draw, size)
    return count


@jitable
def _add_take_backs(state: Record, targets: Record, out: Array, count: int) -> int:
    """Those of a card that could then take one that is not settled."""
    waiting = bit(card_from(state, WASTE))
    for cell in range(state.n_cells):
        waiting |= bit(state.cell[cell])
    for pile in range(state.n_piles):
        under = NO_CARD
        for index in range(first_face_up(state, pile), end_of(state, pile)):
            card = card_at(state, index)
            waiting |= int(not is_settled(state, under, card)) << card
            under = card
    for source in range(FOUNDATION, FOUNDATION + SUITS):
        card = card_from(state, source)
        if accepted_by(state, card) & waiting:
            count = _add_card(state, targets, card, source, 0, out, count)
    return count


@jitable
def _may_deal_blind(state: Record, targets: Record) -> bool:
    if stock_size(state) == 0 or not _deals_blind(state):
        return False
    return not (state.fill_gaps and targets.gaps) or _fill_gaps(copy_of(state), scratch(SPELLING))


@jitable
def _count_free_places(state: Record, targets: Record) -> int:
    places = count_bits(targets.gaps) if state.empty == EMPTY_TAKES_ANY else 0
    if state.move == MOVE_CARD:
        for cell in range(state.n_cells):
            places += state.cell[cell] == NO_CARD
    return places


@subroutine
def candidates(state: Record, out: Array) -> int:
    if state.idle_turns == STALEMATE:
        return 0
    forced = forced_move(state)
    if forced != NO_MOVE:
        out[0] = action_of(state, forced)
        return 1
    targets = scratch(TARGETS)
    find_targets(state, targets)
    free_places = _count_free_places(state, targets)
    count = 0
    for pile in range(state.n_piles):
        top = top_card(state, pile)
        others = int(goes_up(state, top)) | int(top != NO_CARD and targets.cell != 0) << 1
        count = _add_targets(out, count, first_action(state, pile, 1), others << state.n_piles)
        count = _add_groups(state, targets, pile, free_places, out, count)
    for source in range(CELL, CELL + state.n_cells):
        card = card_from(state, source)
        if card != NO_CARD:
            count = _add_card(state, targets, card, source, 0, out, count)
    if state.stock == STOCK_TO_WASTE:
        count = _add_talon(state, targets, out, count)
    if state.take_back:
        count = _add_take_backs(state, targets, out, count)
    if _may_deal_blind(state, targets):
        out[count] = deal_action(state)
        count += 1
    return count


@jitable
def _place(state: Record, place: int) -> int:
    """The cells count as one place, because a card goes to the leftmost free one."""
    return bit(CELL if CELL <= place < WASTE else place)


@subroutine
def touches(state: Record, compound: int) -> int:
    """A bit for each pile, one for the cells, one for the talon, and one for each suit's foundations."""
    move = move_of(state, own_action(compound))
    if move == DEAL:
        return _EVERY_PLACE if state.stock == STOCK_TO_PILES else bit(WASTE) | _NEVER_WAITS
    source = source_of(move)
    places = _place(state, source)
    if compound >> ACTION_BITS:
        places |= gaps_of(state) | bit(CELL)
    if state.auto_play:
        places = _EVERY_PLACE
    elif target_of(move) != FOUNDATION:
        places |= _place(state, target_of(move))
    elif source == WASTE and compound >> ACTION_BITS:
        places |= (bit(SUITS) - 1) << FOUNDATION
    else:
        card = top_card(state, source) if source < CELL else card_from(state, source)
        places |= bit(FOUNDATION + suit_of(card))
        if move == forced_move(state):
            places |= _NEVER_WAITS
    if source < CELL and state.face_down[source]:
        moved = count_of(move) + (compound >> ACTION_BITS)
        if moved == end_of(state, source) - first_face_up(state, source):
            places |= _NEVER_WAITS
    return places


@jitable
def outcomes(state: Record, compound: int) -> int:
    """Without an unknown stock, any of the face-down cards may be the one that turns up."""
    is_deal = move_of(state, own_action(compound)) == DEAL
    return 0 if is_deal or stock_is_hidden(state) else count_face_down(state)


@jitable
def arrange(state: Record, compound: int, outcome: int) -> None:
    """Swap one of the face-down cards with the one that is about to turn up."""
    chosen = uncovered = 0
    for pile in range(state.n_piles):
        if 0 <= outcome < state.face_down[pile]:
            chosen = start_of(state, pile) + outcome
        outcome -= int(state.face_down[pile])
        if uncovers_face_down(state, pile):
            uncovered = end_of(state, pile) - 1
    state.cards[chosen], state.cards[uncovered] = state.cards[uncovered], state.cards[chosen]


@subroutine
def key(state: Record) -> int:
    """Ignores the order of the cells, and that of the piles as far as no known card depends on it."""
    passes = int(state.pass_number) if state.passes else 0
    counts = ((passes << 8 | stock_size(state)) << 8 | int(state.drawn)) << 8 | int(state.cleared)
    digest = hash_cards(state, start_of(state, TALON), first_unknown_in_talon(state), ~counts) >> 5
    for cell in range(state.n_cells):
        digest += mix(int(state.cell[cell])) >> 5
    stock_tells_piles_apart = state.stock == STOCK_TO_PILES and stock_size(state) > 0 and state.open_cards
    for pile in range(state.n_piles):
        salt = int(state.face_down[pile]) << 8
        if salt or stock_tells_piles_apart:
            salt += pile + 1
        digest += hash_cards(state, first_face_up(state, pile), end_of(state, pile), salt) >> 5
    return digest


MOVES = Moves(
    candidates, begin, finish, key, outcomes=outcomes, arrange=arrange, touches=touches, spell=spell, hurries=False
)
