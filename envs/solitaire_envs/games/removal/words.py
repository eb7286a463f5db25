"""A removal game in words: its rules, and why a move is illegal."""

from solitaire_envs.core.cards import DECK, KING, NO_CARD, RANK_NAMES, card_name, rank_of
from solitaire_envs.games import waste
from solitaire_envs.games.language import Description
from solitaire_envs.games.removal import rules, table
from solitaire_envs.games.removal.description import lone_ranks, matches, staying_ranks
from solitaire_envs.games.removal.moves import (
    NO_SOURCE,
    deal_action,
    heap_of,
    source_names,
    sources_of,
    waste_source,
)
from solitaire_envs.jit.compiling import Record


def explain(full: Description) -> str:
    """The goal, the rules and each form of move. `full` has the options in force."""
    leaving = _heaps(full) if full["heaps"] else _match(full)
    return "\n".join([*_goal(full), *_free_cards(full), *leaving, *_stock(full), *_sight(full)])


def _listed(words: list[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else words[0]


def _names(ranks: list[int] | tuple[int, ...]) -> list[str]:
    return [RANK_NAMES[rank - 1] for rank in ranks]


def _goal(full: Description) -> list[str]:
    layout = [name for key, name in (("shape", "the shape"), ("piles", "the piles")) if full[key]]
    talon = {"none": [], "waste": ["the stock", "the waste"]}.get(full["stock"], ["the stock"])
    if full["win"] == "layout":
        lines = [f"You win by emptying {_listed(layout)}{', even with other cards left' if talon else ''}."]
    elif staying := staying_ranks(full):
        lines = [f"You win when no card is left in {_listed(layout + talon)} but {_listed(_names(staying))}."]
    else:
        lines = [f"You win by emptying {_listed(layout + talon)}."]
    if full["decks"] > 1:
        lines.append(f"There are {DECK * full['decks']} cards, with {full['decks']} of each.")
    return lines


def _free_cards(full: Description) -> list[str]:
    kinds = {
        "a card of the shape (p0, p1 and so on) that no card covers": full["shape"],
        "the top card of each pile (t0, t1 and so on)": full["piles"],
        "the top card of the waste (w)": full["stock"] == "waste",
        "the next card of the stock (s), which lies face up": full["stock_top"],
    }
    lines = [f"Only free cards can be played: {'; '.join(kind for kind, applies in kinds.items() if applies)}."]
    if full["covered_down"]:
        lines.append("A card that is covered lies face down, and turns up as soon as it is free.")
    return lines


def _match(full: Description) -> list[str]:
    sources = source_names(full)
    pairs = ["+".join(_names(ranks)) for ranks in matches(full) if len(ranks) == 2]
    lines = []
    if pairs and len(sources) > 1:
        which = "of the same rank" if full["match"] == "rank" else f"whose ranks are {_listed(pairs, 'or')}"
        lines.append(f"{sources[0]}+{sources[1]} removes two free cards {which}. Both must be free before the move.")
    if lone := lone_ranks(full):
        lines.append(f"{sources[0]}>x removes a free {_listed(_names(lone), 'or')} by itself.")
    if staying := staying_ranks(full):
        lines.append(f"No {_listed(_names(staying), 'or')} can ever be removed.")
    return [*lines, "Suits do not matter."]


def _heaps(full: Description) -> list[str]:
    lines = [
        f"{source_names(full)[0]}>h0 plays a free card to heap h0, whose top card must be one rank higher or lower.",
        f"Suits do not matter. Aces are low, and King and Ace are {'also' if full['wrap'] else 'not'} neighbours.",
        "Cards stay on the heaps.",
    ]
    return [*lines, "An empty heap takes any card."] if "empty" in full["heaps"] else lines


def _stock(full: Description) -> list[str]:
    match full["stock"]:
        case "heap":
            return ["deal turns the next stock card onto the heap, whatever its rank, at any time."]
        case "waste":
            return [waste.explain_drawing(full), *waste.explain_passes(full)]
        case "piles":
            return ["deal puts one stock card on each pile, empty ones too, from the left.", *_gathering(full)]
        case "refill":
            return ["A pile that a move empties gets the next stock card at once; of two, the left one first."]
    return []


def _gathering(full: Description) -> list[str]:
    if full["passes"] == 1:
        return waste.explain_passes(full)
    lines = [
        f"With an empty stock, deal first gathers the piles into a new one, {waste.limit_on_passes(full)}.",
        "The new stock starts with the rightmost pile, and each pile with its bottom card.",
    ]
    if full["passes"] is None:
        lines.append("Gathering twice with no move but deal in between loses the game.")
    return lines


def _sight(full: Description) -> list[str]:
    if not full["covered_down"] and full["stock"] == "none":
        return []
    if full["open_cards"]:
        return ["You see every card, the face-down ones and the stock too."]
    return ["You know only the cards that have been face up."]


def remarks(state: Record) -> list[str]:
    turns = waste.turns_left(state)
    if state.stock == table.STOCK_TO_WASTE:
        return waste.waste_remarks(turns, int(state.idle_turns))
    if state.stock != table.STOCK_TO_PILES:
        return []
    if state.idle_turns:
        return ["Stalemate." if state.idle_turns == waste.STALEMATE else "Gathering again before another move loses."]
    return [f"Gatherings of the piles left: {turns}."] if turns < waste.MOST_TURNS_SHOWN else []


def why_illegal(state: Record, action: int) -> str:
    if action == deal_action(state):
        return "The stock is empty, and no pass is left." if state.passes > 1 else "The stock is empty."
    sources = [source for source in sources_of(state, action) if source != NO_SOURCE]
    cards = [rules.free_card(state, source) for source in sources]
    if NO_CARD in cards:
        return _why_not_free(state, sources[cards.index(NO_CARD)])
    names = list(map(card_name, cards))
    if state.n_heaps:
        top = card_name(table.top_card(state, table.FIRST_HEAP + heap_of(state, action)))
        return f"{names[0]} is not one rank above or below {top}."
    fault = f"{names[0]} and {names[1]} are no pair." if len(cards) == 2 else f"{names[0]} does not leave alone."
    return f"{fault} {_way_out(state, rank_of(cards[0]))}"


def _why_not_free(state: Record, source: int) -> str:
    if source < state.n_places:
        return f"The card in p{source} is covered." if state.places[source] else f"Place p{source} is empty."
    if source < waste_source(state):
        return f"Pile t{source - state.n_places} is empty."
    if source == waste_source(state):
        return "The waste is empty."
    return "The stock is empty." if state.stock_top else "Under these rules no card is played from the stock."


def _way_out(state: Record, rank: int) -> str:
    name = RANK_NAMES[rank - 1]
    if partners := [other for other in range(1, KING + 1) if table.partners_of(state, rank) >> other & 1]:
        return f"{name} pairs with {_listed(_names(partners), 'or')}."
    return f"{name} leaves alone." if table.leaves_alone(state, rank) else f"No {name} can be removed."
