"""What a player of a removal game knows: every card that was ever face up."""

from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD, NO_CARD
from solitaire_envs.games.removal.rules import HAND, play
from solitaire_envs.games.removal.table import (
    MOST_PLACES,
    STACKS,
    TALON,
    card_at,
    card_in,
    end_of,
    size_of,
    start_of,
    stock_size,
)
from solitaire_envs.games.unknown import COUNTS, UNKNOWN, list_twins, replace_unknown, shuffle_cards
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import copy_of, scratch


@jitable
def is_face_down(state: Record, place: int) -> bool:
    return state.covered_down & (state.places[place] != NO_CARD) & (state.blockers[place] > 0)


@jitable
def face_down_in(state: Record, pile: int) -> int:
    return max(size_of(state, pile) - 1, 0) if state.covered_down else 0


@jitable
def count_face_down(state: Record) -> int:
    count = 0
    if state.covered_down:
        for place in range(state.n_places):
            count += int(is_face_down(state, place))
        for pile in range(state.n_piles):
            count += face_down_in(state, pile)
    return count


@jitable
def unknown_in_stock(state: Record) -> int:
    """How many of its last cards the player does not know."""
    if state.open_cards or state.pass_number > 1:
        return 0
    return max(stock_size(state) - int(state.stock_top), 0)


@jitable
def count_hidden(state: Record) -> int:
    return 0 if state.open_cards else count_face_down(state) + unknown_in_stock(state)


@jitable
def cover_unknown(state: Record, shape: Array, cards: Array) -> None:
    """Write UNKNOWN over each card that the player does not know, in copies of `state.places` and `state.cards`."""
    if state.covered_down and not state.open_cards:
        for place in range(MOST_PLACES):
            shape[place] = UNKNOWN if is_face_down(state, place) else shape[place]
        for pile in range(state.n_piles):
            for index in range(start_of(state, pile), end_of(state, pile) - 1):
                cards[index] = UNKNOWN
    for index in range(end_of(state, TALON) - unknown_in_stock(state), end_of(state, TALON)):
        cards[index] = UNKNOWN


@jitable
def forget_unknown(state: Record) -> None:
    """Make a state into what the player knows of it. The rules still apply: what turns up is UNKNOWN."""
    cover_unknown(state, state.places, state.cards)


@subroutine
def count_unknown(known: Record, twins: Array) -> None:
    """For a state after `forget_unknown`: how many twins of each card are among the unknown ones. It is no secret."""
    for card in range(FIRST_CARD, CARD_LIMIT):
        twins[card] = known.decks - known.gone[card]
    for place in range(known.n_places):
        twins[card_in(known, place)] -= 1
    for index in range(start_of(known, STACKS)):
        twins[card_at(known, index)] -= 1


@subroutine
def list_unknown(known: Record, pool: Array) -> int:
    """Write the same cards in order, and return their number."""
    twins = scratch(COUNTS).twins
    count_unknown(known, twins)
    return list_twins(twins, pool)


@jitable
def fill_unknown(known: Record, pool: Array) -> None:
    """Put the cards of `pool` in the places that hold UNKNOWN."""
    in_shape = replace_unknown(known.places, pool)
    replace_unknown(known.cards, pool[in_shape:])


@subroutine
def shuffle_hidden(state: Record, rng: Record) -> None:
    """Shuffle the unknown cards from their sorted order, so that the old order leaves no trace."""
    pool = scratch(HAND).cards
    forget_unknown(state)
    shuffle_cards(pool[: list_unknown(state, pool)], rng)
    fill_unknown(state, pool)


@subroutine
def reveals(state: Record, action: int) -> bool:
    trial = copy_of(state)
    play(trial, action)
    return count_hidden(trial) < count_hidden(state)
