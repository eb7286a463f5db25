"""The compound moves of building games, as the planner and the solver take them.

Here a move is the action of a compound move's main move. For a card of the talon, the bits above hold the size of the
waste when that card shows. So every legal action is a move too. Safe cards and whole runs go up at once.
"""

import numpy as np

from solitaire_agents.search.planning import ACTION_BITS, AFTERSTATE, PASSING, SCORED, Moves, last_action
from solitaire_envs.core.cards import SUITS, bit, suit_of
from solitaire_envs.games.building.candidates import CANDIDATES, deals_freely, list_candidates
from solitaire_envs.games.building.compound import (
    LINE,
    after_drawing,
    deals_blind,
    drawn_in,
    empties_pile,
    end_at_reveal,
    make_compound,
    move_in,
    must_be_carried,
    start_line,
)
from solitaire_envs.games.building.knowledge import (
    count_face_down,
    first_unknown_in_talon,
    forget_unknown,
    list_unknown,
    position_key,
)
from solitaire_envs.games.building.moves import (
    ALL_PILES,
    CELL,
    DEAL,
    EVERYWHERE,
    FOUNDATION,
    WASTE,
    action_of,
    count_of,
    deal_action,
    move_of,
    source_of,
    target_of,
)
from solitaire_envs.games.building.rules import (
    HAND,
    automatic_move,
    card_from,
    deal_from_stock,
    move_cards,
    must_turn_up,
    play_automatically,
    takes_back,
    turn_up,
    uncovers_face_down,
)
from solitaire_envs.games.building.safety import likely_safe_cards, safe_move
from solitaire_envs.games.building.survey import SURVEY, survey_piles
from solitaire_envs.games.building.table import (
    NO_REFILL,
    REFILL_FROM_RESERVE,
    STOCK_TO_PILES,
    can_refill,
    end_of,
    first_face_up,
    gaps_of,
    reserve_tops,
    stock_goes_to_piles,
    stock_is_hidden,
    stock_size,
    waste_top,
)
from solitaire_envs.games.unknown import replace_unknown, shuffle_cards
from solitaire_envs.games.waste import STALEMATE
from solitaire_envs.jit.chance import mix, random_below
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_of, scratch, unwritten
from solitaire_envs.jit.moves import NO_MOVE

_MOST_OUTCOMES = 21
_STREAM = record_type(stream=np.int64)
_ALL_FOUNDATIONS = (bit(SUITS) - 1) << FOUNDATION
_NEVER_WAITS = bit(FOUNDATION + SUITS)  # a place that all moves share which the planner should not postpone


@jitable
def _compound_of(state: Record, move: int) -> int:
    return after_drawing(move >> ACTION_BITS, move_of(state, last_action(move)))


@jitable
def is_deal(state: Record, move: int) -> bool:
    return state.stock != 0 and move == deal_action(state)


@subroutine
def forced_move(state: Record) -> int:
    """The single move of a safe card or a whole run, or NO_MOVE."""
    return safe_move(state, likely_safe_cards(state))


@jitable
def spell(state: Record, move: int, listed: Record) -> None:
    line = unwritten(LINE)
    start_line(line, False)
    make_compound(copy_of(state), _compound_of(state, move), line)
    end_at_reveal(state, line)
    listed.count = line.length
    for index in range(line.length):
        listed.actions[index] = line.actions[index]


@subroutine
def begin(state: Record, move: int) -> int:
    compound = _compound_of(state, move)
    ends_blind = compound == DEAL and deals_blind(state)
    line = unwritten(LINE)
    start_line(line, True)
    make_compound(state, compound, line)
    if ends_blind:
        return AFTERSTATE
    last = move_in(compound)
    while not must_turn_up(state, source_of(last)):
        last = NO_MOVE if takes_back(last) else automatic_move(state)
        if last == NO_MOVE:
            return SCORED if compound == DEAL or forced_move(state) == NO_MOVE else PASSING
        move_cards(state, last)
    return AFTERSTATE


@subroutine
def finish(state: Record, move: int) -> None:
    is_interrupted = False  # a deal through the known stock has been made, and has set off automatic play
    for pile in range(state.n_stacks):
        is_interrupted |= uncovers_face_down(state, pile)
    if is_deal(state, move) and not is_interrupted:
        deal_from_stock(state)
    for pile in range(state.n_stacks):
        turn_up(state, pile)
    play_automatically(state)


@jitable
def _unbuilt_cards(state: Record) -> int:
    """The set of those in sight that lie on no host."""
    survey = scratch(SURVEY)
    survey_piles(state, survey)
    cards = survey.bases | bit(waste_top(state)) | reserve_tops(state)
    for cell in range(state.n_cells):
        cards |= bit(state.cell[cell])
    return cards


@jitable
def _deal_succeeds(state: Record) -> bool:
    """Whether the gaps can be filled for it, and nothing goes up by itself meanwhile."""
    if not (state.fill_gaps and gaps_of(state)):
        return True
    trial = copy_of(state)
    line = unwritten(LINE)
    start_line(line, True)
    if not make_compound(trial, DEAL, line):
        return False
    filling = copy_of(state)
    for index in range(line.length - 1 if state.auto_play else 0):
        move_cards(filling, move_of(state, line.actions[index]))
        if automatic_move(filling) != NO_MOVE:
            return False
    return True


@jitable
def _can_be_foreseen(state: Record, compound: int) -> bool:
    """Whether automatic play cannot come between the single moves, where `begin` does not expect it."""
    if compound == DEAL:
        return _deal_succeeds(state)
    if not state.auto_play:
        return True
    if state.by_runs and not (state.both_ways or state.wrap):  # no card lies on an Ace, so a run is whole only at last
        return True
    deals_first = drawn_in(compound) > 0 and drawn_in(compound) != state.drawn
    return not must_be_carried(state, compound) and not (deals_first and automatic_move(state) != NO_MOVE)


@subroutine
def candidates(state: Record, out: Array) -> int:
    if state.idle_turns == STALEMATE:
        return 0
    forced = forced_move(state)
    if forced != NO_MOVE:
        out[0] = action_of(state, forced)
        return 1
    if deals_freely(state) and stock_is_hidden(state):  # it costs nothing to look through the stock first
        out[0] = deal_action(state)
        return 1
    listed = unwritten(CANDIDATES)
    list_candidates(state, ALL_PILES, _unbuilt_cards(state) if state.take_back else 0, True, listed)
    count = 0
    for index in range(listed.count):
        compound = listed.moves[index]
        drawn = drawn_in(compound) * (drawn_in(compound) != state.drawn)
        out[count] = drawn << ACTION_BITS | action_of(state, move_in(compound))
        count += _can_be_foreseen(state, compound)
    return count


@jitable
def _place(place: int) -> int:
    """The cells count as one place, because a card goes to the leftmost free one."""
    return bit(CELL if CELL <= place < WASTE else place)


@subroutine
def touches(state: Record, move: int) -> int:
    """A bit for each stack, one for the cells, one for the talon, and one for each suit's foundations."""
    compound = _compound_of(state, move)
    if compound == DEAL:
        return EVERYWHERE if state.stock == STOCK_TO_PILES else bit(WASTE) | _NEVER_WAITS
    if state.auto_play or (can_refill(state) and empties_pile(state, compound)):
        return EVERYWHERE
    source = source_of(compound)
    places = _place(source)
    if state.refill != NO_REFILL and empties_pile(state, compound):  # it stays empty only because that has run out
        places |= bit(state.n_piles if state.refill == REFILL_FROM_RESERVE else WASTE)
    if must_be_carried(state, compound):
        places |= gaps_of(state) | bit(CELL)
    if target_of(compound) != FOUNDATION:
        places |= _place(target_of(compound))
    elif drawn_in(compound):
        places |= _ALL_FOUNDATIONS
    else:
        card = card_from(state, source)
        places |= bit(FOUNDATION + suit_of(card))
        if compound == forced_move(state):
            places |= _NEVER_WAITS
    if source < CELL and state.face_down[source]:
        uncovers = count_of(compound) == end_of(state, source) - first_face_up(state, source)
        places |= _NEVER_WAITS * uncovers
    return places


@jitable
def outcomes(state: Record, move: int) -> int:
    """One for each unknown card, or for a fair choice of them."""
    return min(count_face_down(state) + stock_size(state) * stock_is_hidden(state), _MOST_OUTCOMES)


@jitable
def _next_to_turn_up(state: Record) -> int:
    """An index in `cards`."""
    for stack in range(state.n_stacks):
        if uncovers_face_down(state, stack):
            return end_of(state, stack) - 1
    return first_unknown_in_talon(state)


@subroutine
def arrange(state: Record, move: int, outcome: int) -> None:
    """The outcomes take the next card from even stretches of the sorted unknown ones, and shuffle the rest."""
    pool = scratch(HAND).cards
    rng = scratch(_STREAM)
    forget_unknown(state)
    unknown = list_unknown(state, pool)
    rng.stream = mix(unknown) + outcome
    chosen = (outcome * unknown + random_below(rng, unknown)) // outcomes(state, move)
    state.cards[_next_to_turn_up(state)] = pool[chosen]
    pool[chosen] = pool[unknown - 1]
    shuffle_cards(pool[: unknown - 1], rng)
    replace_unknown(state.cards, pool)


@jitable
def key(state: Record) -> int:
    """The order of the piles counts only if the player knows which card each will be dealt."""
    return position_key(state, stock_goes_to_piles(state) and state.open_cards)


@jitable
def knows_all(state: Record) -> bool:
    return count_face_down(state) == 0 and not stock_is_hidden(state)


MOVES = Moves(
    candidates, begin, finish, key, outcomes=outcomes, arrange=arrange, touches=touches, spell=spell, hurries=False
)
