"""The planner's moves in Klondike. "Deal until this card shows, and play it" is one move.

Where passes are unlimited it first looks through the whole stock, which costs nothing.
"""

from solitaire_agents.search.planning import ACTION_BITS, AFTERSTATE, PASSING, SCORED, Moves, last_action
from solitaire_envs.core.cards import CARD_LIMIT, KING, SUITS, bit, cards_of_rank, make_card, suit_of
from solitaire_envs.games.klondike.knowledge import hidden_in_pile, unknown_cards
from solitaire_envs.games.klondike.rules import (
    ACCEPTS,
    DEAL,
    FOUNDATION,
    PILES,
    STALEMATE,
    TAKE_BACK,
    TALON,
    TARGETS,
    WASTE,
    deal_from_stock,
    foundation_top,
    move_cards,
    stock_is_hidden,
    top_card,
    turn_up,
    wanted_up,
    within_reach,
)
from solitaire_envs.jit.chance import mix
from solitaire_envs.jit.compiling import Array, Record, jitable
from solitaire_envs.jit.machine import count_bits, highest_bit, lowest_bit
from solitaire_envs.jit.moves import NO_MOVE

_KINGS = cards_of_rank(KING)


@jitable
def _after_drawing(drawn: int, action: int) -> int:
    """The move that deals until the waste holds so many cards, and then takes the action."""
    return int(drawn) << ACTION_BITS | action


@jitable
def next_action(state: Record, move: int) -> int:
    return DEAL if move >> ACTION_BITS and move >> ACTION_BITS != state.drawn else NO_MOVE


@jitable
def _safe_cards(state: Record) -> int:
    """The cards that can go up, and that nothing could need on the table."""
    cards, heights = 0, state.foundation
    for suit in range(SUITS):  # in CDHS, suit ^ 3 has the same colour
        rank = heights[suit] + 1
        is_safe = (rank <= min(heights[suit ^ 1], heights[suit ^ 2]) + 2) & (rank <= heights[suit ^ 3] + 3)
        cards |= int(is_safe) << make_card(rank, suit)
    return cards


@jitable
def _known_reach(state: Record) -> int:
    """The places in the talon that the planner may play from."""
    return bit(state.drawn) >> 1 if stock_is_hidden(state) else within_reach(state)


@jitable
def _forced_move(state: Record) -> int:
    if stock_is_hidden(state) and state.passes == 0:
        return _after_drawing(state.talon_size - 1 - (state.talon_size - state.drawn - 1) % state.draw, DEAL)
    safe = _safe_cards(state)
    for pile in range(PILES):
        if state.run[pile] & -state.run[pile] & safe:
            return TARGETS * pile + FOUNDATION
    if state.draw == 1 and state.passes == 0 and state.idle_turns == 0:  # else taking a card shifts or skips others
        for place in range(state.talon_size):
            if safe >> state.talon[place] & 1:
                return _after_drawing(place + 1, TARGETS * WASTE + FOUNDATION)
    return NO_MOVE


@jitable
def _worth_moving(state: Record, pile: int, going_up: int) -> int:
    """The cards of a run whose leaving turns a card up, makes a gap, or uncovers a card that can go up."""
    run = state.run[pile]
    base = bit(highest_bit(run | 1)) & run
    movers, freed = base if state.face_down[pile] else base & ~_KINGS, run & going_up
    while freed:
        movers, freed = movers | ACCEPTS[lowest_bit(freed)] & run, freed & (freed - 1)
    return movers


@jitable
def _add_builds(state: Record, cards: int, first_move: int, out: Array, count: int) -> int:
    """Add `first_move + pile` for each pile that takes one of the cards. One gap is as good as another."""
    for pile in range(PILES):
        if ACCEPTS[top_card(state, pile)] & cards:
            out[count], count = first_move + pile, count + 1
            cards &= ~_KINGS if state.run[pile] == 0 else -1
    return count


@jitable
def candidates(state: Record, out: Array) -> int:
    out[0] = _forced_move(state)
    if out[0] != NO_MOVE or state.idle_turns == STALEMATE:
        return int(state.idle_turns != STALEMATE)
    count, going_up, accepted, homeless = 0, wanted_up(state), 0, 0
    for pile in range(PILES):
        accepted |= ACCEPTS[top_card(state, pile)]
    for pile in range(PILES):
        if state.run[pile] & -state.run[pile] & going_up:
            out[count], count = TARGETS * pile + FOUNDATION, count + 1
        movers = _worth_moving(state, pile, going_up)
        homeless |= movers
        if movers & accepted:
            count = _add_builds(state, movers, TARGETS * pile, out, count)
    places = _known_reach(state)
    while places:
        place, places = lowest_bit(places), places & (places - 1)
        card, first_move = bit(state.talon[place]), _after_drawing(place + 1, TARGETS * WASTE)
        homeless |= card
        if card & going_up:
            out[count], count = first_move + FOUNDATION, count + 1
        if card & accepted:
            count = _add_builds(state, card, first_move, out, count)
    for suit in range(SUITS * state.take_back):
        card = foundation_top(state, suit)
        if card and accepted >> card & 1 and ACCEPTS[card] & homeless:
            count = _add_builds(state, bit(card), TAKE_BACK + PILES * suit, out, count)
    if stock_is_hidden(state):
        out[count], count = DEAL, count + 1
    return count


@jitable
def begin(state: Record, move: int) -> int:
    action = last_action(move)
    if action == DEAL and stock_is_hidden(state):
        if state.passes == 0 and state.talon_size == TALON:
            state.drawn = 0  # a network has learned the look through the stock only from its start
        return AFTERSTATE
    while next_action(state, move) == DEAL:
        deal_from_stock(state)
    if action == DEAL:
        deal_from_stock(state)
        return PASSING
    move_cards(state, action)
    source = action // TARGETS
    if source < PILES and state.run[source] == 0 and state.face_down[source]:
        return AFTERSTATE
    return SCORED if _forced_move(state) == NO_MOVE else PASSING


@jitable
def finish(state: Record, move: int) -> None:
    if last_action(move) == DEAL:
        while next_action(state, move) == DEAL:
            deal_from_stock(state)
        deal_from_stock(state)
    else:
        turn_up(state, move // TARGETS)


@jitable
def touches(state: Record, move: int) -> int:
    """A bit for each pile, one for the talon, and then one for each foundation."""
    action = last_action(move)
    if action == DEAL:
        return -1  # it buries the waste's top card, so nothing can wait
    if action >= TAKE_BACK:
        return bit((action - TAKE_BACK) % PILES) | bit(WASTE + 1 + (action - TAKE_BACK) // PILES)
    source, target = action // TARGETS, action % TARGETS
    card = state.talon[(move >> ACTION_BITS) - 1] if source == WASTE else top_card(state, source)
    return bit(source) | bit(WASTE + 1 + suit_of(card) if target == FOUNDATION else target)


@jitable
def outcomes(state: Record, move: int) -> int:
    return 0 if last_action(move) == DEAL or stock_is_hidden(state) else count_bits(unknown_cards(state))


@jitable
def arrange(state: Record, move: int, outcome: int) -> None:
    """Swap an unknown card to the top of the pile that has been uncovered."""
    cards, source = unknown_cards(state), move // TARGETS
    for _ in range(outcome):
        cards &= cards - 1
    card, top = lowest_bit(cards), state.face_down[source] - 1
    for pile in range(PILES):
        for level in range(hidden_in_pile(state, pile)):
            if state.under[pile, level] == card:
                state.under[pile, level], state.under[source, top] = state.under[source, top], card


@jitable
def key(state: Record) -> int:
    """Ignores the order of the piles; and with unlimited passes, whatever of the talon leaves its reach the same."""
    counts = within_reach(state) if state.passes == 0 else int(state.pass_number) << 8 | int(state.drawn)
    for suit in range(SUITS):
        counts = counts << 4 | int(state.foundation[suit])
    digest = mix(~(counts << 1 | int(stock_is_hidden(state))))
    for pile in range(PILES):
        digest += mix(state.run[pile] | int(state.face_down[pile]) << CARD_LIMIT) >> 3
    return digest


MOVES = Moves(candidates, begin, finish, key, next_action, outcomes, arrange, touches, give_up=DEAL)
