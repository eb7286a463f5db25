"""A described game in words: its rules, and why a move is illegal."""

from solitaire_envs.core.cards import ACE, DECK, NO_CARD, card_name
from solitaire_envs.games.building import ranks, rules, table
from solitaire_envs.games.building.description import DEALT
from solitaire_envs.games.building.moves import CELL, DEAL, FOUNDATION, WASTE, count_of, move_of, source_of, target_of
from solitaire_envs.games.language import Description
from solitaire_envs.games.waste import explain_drawing, explain_passes, turns_left, waste_remarks
from solitaire_envs.jit.compiling import Record

_FITTING_SUIT = {
    "alternate": "of the other colour",
    "suit": "of the same suit",
    "colour": "of the same colour",
    "other_suit": "of any other suit",
    "any": "of any suit",
}
_GROUP = {
    "card": "Cards move one at a time.",
    "run": "Several cards move together if each lies on a card that accepts it.",
    "suit_run": "Several cards move together if they form a run in one suit.",
    "any": "Any face-up card may move, with all the cards on it, whatever their order.",
    "card_or_pile": "Cards move one at a time, or as a whole pile that is one face-up run.",
}
_EMPTY_PILE = {
    "any": "An empty pile accepts any card.",
    "king": "An empty pile accepts only a King.",
    "none": "An empty pile accepts nothing.",
}
_REFILL = {
    "none": [],
    "reserve": ["A pile that a move empties gets the reserve's top card at once, while there is one."],
    "stock": ["A pile that a move empties gets the waste's top card at once, or else the stock's next card."],
}
_RANK_WORDS = "Ace", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten", "Jack", "Queen", "King"
_SUITS_IN_PLAY = {1: "spades", 2: "hearts and spades", 4: "all four suits"}


def explain(full: Description) -> str:
    """The goal, the rules and each form of move. `full` has the options in force."""
    return "\n".join([*_goal(full), *_piles(full), *_cells(full), *_reserve(full), *_stock(full), *_sight(full)])


def _goal(full: Description) -> list[str]:
    cards = DECK * full["decks"]
    twins = 4 * full["decks"] // full["suits"]
    lines = [f"You win by moving all {cards} cards to the foundations."]
    if twins > 1:
        lines.append(f"The cards are {_SUITS_IN_PLAY[full['suits']]}, with {twins} of each card.")
    if full["foundations"] == "runs":
        lines.append("Only a whole face-up run from King down to Ace in one suit goes up, from the top of a pile.")
        lines.append("Such a run goes up by itself." if full["auto_play"] else "t0>f moves that run up from pile t0.")
    else:
        lines.append(
            f"Each foundation builds up in one suit {_foundation_order(full['base'])}. {_automatic_play(full)}"
        )
        lines.append("t0>f moves the top card of pile t0 to a foundation.")
    if full["take_back"]:
        lines.append("fH>t0 moves the top card of the hearts foundation back to pile t0.")
    else:
        lines.append("Cards stay on the foundations.")
    return lines


def _foundation_order(base: int | str) -> str:
    if base == DEALT:
        return "for 13 cards, from the base rank that the deal has set, and on from King to Ace"
    if base == ACE:
        return "from Ace to King"
    return f"from {_RANK_WORDS[int(base) - 1]} to {_RANK_WORDS[int(base) - 2]}, going on from King to Ace"


def _automatic_play(full: Description) -> str:
    if not full["auto_play"]:
        return "No card goes there by itself."
    cards = "Every card" if full["auto_cards"] == "all" else "A card that is no longer needed as a host"
    return f"{cards} goes there by itself once it fits, but not from the waste, nor right after a card has come back."


def _piles(full: Description) -> list[str]:
    both_ways = full["direction"] == "both"
    wrapping = "King and Ace are neighbours." if both_ways else "A King goes on an Ace."
    lines = [
        f"A pile accepts a card one rank {'above or below' if both_ways else 'below'} its top card and "
        f"{_FITTING_SUIT[full['build']]}. {wrapping if full['wrap'] else 'Aces are low.'}",
        *_REFILL[full["refill"]],
        _EMPTY_PILE[full["empty"]],
        "t0>t1 moves the top card of pile t0 to pile t1.",
        _GROUP[full["move"]],
    ]
    if full["move"] != "card":
        lines.append("t0:3>t1 moves the top three cards of pile t0 to pile t1, which must accept the first of them.")
    if both_ways and full["move"] not in ("card", "any"):
        lines.append("The ranks of cards that move together go only down, or only up.")
    if full["kings_sunk"]:
        lines.append("After the deal, each pile's Kings were put at its bottom.")
    if full["face_down"]:
        lines.append("A face-down card turns up as soon as it is uncovered.")
    return lines


def _cells(full: Description) -> list[str]:
    if not full["cells"]:
        return []
    return [
        f"The number of cells is {full['cells']}, and each holds one card. Cards do not move between cells.",
        "t0>c moves the top card of pile t0 to the leftmost free cell, and c0>t1 the card in cell c0 to pile t1.",
        *(["c0>f moves the card in cell c0 to a foundation."] if full["foundations"] == "cards" else []),
    ]


def _reserve(full: Description) -> list[str]:
    if not full["reserve"]:
        return []
    lines = ["r0>t1 moves the top card of the reserve's stack r0 to pile t1. No card goes onto the reserve."]
    if full["foundations"] == "cards":
        lines.append("r0>f moves it to a foundation.")
    if full["cells"]:
        lines.append("r0>c moves it to a free cell.")
    if full["reserve_down"]:
        lines.append("Only the top card of a reserve's stack lies face up.")
    return lines


def _stock(full: Description) -> list[str]:
    if full["stock"] == "none":
        return []
    if full["stock"] == "piles":
        lines = ["deal puts one stock card face up on each pile, from the left while they last."]
        return [*lines, "You may not deal while a pile is empty." if full["fill_gaps"] else "Empty piles get one too."]
    lines = [explain_drawing(full), "w>t1 moves the waste's top card to pile t1."]
    if full["foundations"] == "cards":
        lines.append("w>f moves it to a foundation.")
    if full["cells"]:
        lines.append("w>c moves it to a free cell.")
    return [*lines, *explain_passes(full)]


def _sight(full: Description) -> list[str]:
    if not (full["face_down"] or full["reserve_down"]) and full["stock"] == "none":
        return []
    if full["open_cards"]:
        return ["You see every card, the face-down ones and the stock too."]
    return ["You do not see face-down cards, nor stock cards that were never dealt."]


def remarks(state: Record) -> list[str]:
    lines = [f"Base rank: {_RANK_WORDS[state.base_rank - 1]}."] if state.deals_base or state.base_rank != ACE else []
    if state.stock == table.STOCK_TO_WASTE:
        lines += waste_remarks(turns_left(state), int(state.idle_turns))
    return lines


def why_illegal(state: Record, action: int) -> str:
    move = move_of(state, action)
    if move == DEAL:
        return _why_no_deal(state)
    source = source_of(move)
    if source >= FOUNDATION and not state.take_back:
        return "Under these rules cards stay on the foundations."
    if source < CELL and table.size_of(state, source):
        face_up = table.end_of(state, source) - table.first_face_up(state, source)
        if count_of(move) > face_up:
            return f"Pile t{source} does not have so many face-up cards."
        if not rules.may_move_together(state, source, count_of(move)):
            return f"Those cards cannot move together. {_GROUP[ranks.MOVES[state.move]]}"
        card = table.card_at(state, table.end_of(state, source) - count_of(move))
    else:
        card = rules.card_from(state, source)
    if card == NO_CARD:
        return "There is no card to move."
    return _why_not_there(state, source, card, target_of(move))


def _why_no_deal(state: Record) -> str:
    if state.stock == table.STOCK_TO_PILES:
        return "Every pile needs a card before a deal." if table.stock_size(state) else "The stock is empty."
    return "That was the last pass." if state.drawn else "The stock and the waste are empty."


def _why_not_there(state: Record, source: int, card: int, target: int) -> str:
    if target == CELL:
        return (
            "No cell is free."
            if source < CELL or source == WASTE
            else "A cell takes a card only from a pile, the reserve or the waste."
        )
    if target == FOUNDATION and state.by_runs:
        return "Only a whole run from King to Ace in one suit goes up."
    if target == FOUNDATION:
        return f"{card_name(card)} is not a card that a foundation needs next."
    if target == source:
        return "The cards are on that pile already."
    if (host := table.top_card(state, target)) == NO_CARD:
        return _EMPTY_PILE[table.EMPTIES[state.empty]]
    rank = "higher or lower" if state.both_ways else "lower"
    return f"{card_name(host)} takes only a card one rank {rank} and {_FITTING_SUIT[ranks.BUILDS[state.build]]}."
