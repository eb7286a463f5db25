"""A described game in words: its rules, and why a move is illegal."""

from solitaire_envs.core.cards import DECK, NO_CARD, card_name
from solitaire_envs.games.building import rules, table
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
    "suit_run": "Several cards move together if they go down by one rank in one suit.",
    "any": "Any face-up card may move, with all the cards on it, whatever their order.",
}
_EMPTY_PILE = {
    "any": "An empty pile accepts any card.",
    "king": "An empty pile accepts only a King.",
    "none": "An empty pile accepts nothing.",
}
_SUITS_IN_PLAY = {1: "spades", 2: "hearts and spades", 4: "all four suits"}


def explain(full: Description) -> str:
    """The goal, the rules and each form of move. `full` has the options in force."""
    return "\n".join([*_goal(full), *_piles(full), *_cells(full), *_stock(full), *_sight(full)])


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
        lines.append("Each foundation builds up in one suit from Ace to King. No card goes there by itself.")
        lines.append("t0>f moves the top card of pile t0 to a foundation.")
    if full["take_back"]:
        lines.append("fH>t0 moves the top card of the hearts foundation back to pile t0.")
    else:
        lines.append("Cards stay on the foundations.")
    return lines


def _piles(full: Description) -> list[str]:
    lines = [
        f"A pile accepts a card one rank below its top card and {_FITTING_SUIT[full['build']]}. Aces are low.",
        _EMPTY_PILE[full["empty"]],
        "t0>t1 moves the top card of pile t0 to pile t1.",
        _GROUP[full["move"]],
    ]
    if full["move"] != "card":
        lines.append("t0:3>t1 moves the top three cards of pile t0 to pile t1, which must accept the first of them.")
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
    if not full["face_down"] and full["stock"] == "none":
        return []
    if full["open_cards"]:
        return ["You see every card, the face-down ones and the stock too."]
    return ["You do not see face-down cards, nor stock cards that were never dealt."]


def remarks(state: Record) -> list[str]:
    if state.stock != table.STOCK_TO_WASTE:
        return []
    return waste_remarks(turns_left(state), int(state.idle_turns))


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
        if count_of(move) > rules.largest_group(state, source):
            return f"Those cards cannot move together. {_GROUP[table.MOVES[state.move]]}"
        card = table.card_at(state, table.end_of(state, source) - count_of(move))
    else:
        card = NO_CARD if source < CELL else rules.card_from(state, source)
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
            else "A cell takes a card only from a pile or the waste."
        )
    if target == FOUNDATION and state.by_runs:
        return "Only a whole run from King to Ace in one suit goes up."
    if target == FOUNDATION:
        return f"{card_name(card)} is not a card that a foundation needs next."
    if target == source:
        return "The cards are on that pile already."
    if (host := table.top_card(state, target)) == NO_CARD:
        return _EMPTY_PILE[table.EMPTIES[state.empty]]
    return f"{card_name(host)} takes only a card one rank lower and {_FITTING_SUIT[table.BUILDS[state.build]]}."
