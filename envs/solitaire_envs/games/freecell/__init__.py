"""FreeCell: its table, its notation and its `Game`."""

from solitaire_envs.core.cards import DECK, FIRST_CARD, NO_CARD, SUIT_NAMES, card_name
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.core.layout import Table, Zone, foundation_piles, require_every_card
from solitaire_envs.core.options import Choices, Options
from solitaire_envs.core.shuffles import microsoft_shuffle
from solitaire_envs.games.building.game import BuildingGame
from solitaire_envs.games.freecell import board, encodings, rules
from solitaire_envs.games.freecell.rules import CELL, FOUNDATION, MOST_CELLS, PILES, TARGETS
from solitaire_envs.jit.compiling import Record

TABLEAU = tuple(f"t{pile}" for pile in range(PILES))
CELLS = tuple(f"c{cell}" for cell in range(MOST_CELLS))
FOUNDATIONS = tuple(f"f{suit}" for suit in SUIT_NAMES)


def read(state: Record) -> Table:
    places: list[list[int]] = []
    for card in state.top[: PILES + state.cells]:
        places.append([])
        while card >= FIRST_CARD:
            places[-1].insert(0, int(card))
            card = state.beneath[card]
    return {"tableau": places[:PILES], "cells": places[PILES:], "foundations": foundation_piles(state.foundation)}


def write(state: Record, table: Table) -> None:
    require_every_card(table, "tableau", "cells", "foundations")
    rules.clear_table(state)
    for place, cards in enumerate(table["tableau"] + table["cells"]):
        for card in cards:
            rules.push(state, place, card)
    for cards in table["foundations"]:
        for card in cards:
            rules.send_up(state, card)


def why_illegal(state: Record, action: int) -> str:
    source, target = divmod(action, TARGETS)
    card = state.top[source]
    if source >= PILES + state.cells or (target == CELL and not state.cells):
        return "Under these rules there is no such cell."
    if card == NO_CARD:
        return "There is no card to move."
    if target == CELL:
        return "No cell is free." if source < PILES else "Cards do not move between cells."
    if target == FOUNDATION:
        return f"{card_name(card)} is not the card that its foundation needs next."
    host = card_name(state.top[target])
    return f"{card_name(card)} cannot go on {host}: it needs a card one rank higher, of the other colour."


def explain(options: Options) -> str:
    lines = [
        "You win by building all four foundations, each in its suit from Ace to King. Cards move one at a time.",
        "t3>t5 moves the top card of pile t3 to pile t5, onto a card one rank higher and of the other colour.",
        "An empty pile takes any card.",
        "t3>f moves the top card of pile t3 to its foundation, where it stays.",
    ]
    if options["cells"]:
        lines += [
            f"t3>c moves the top card of pile t3 to the leftmost free cell. A cell holds one card. "
            f"The number of cells is {options['cells']}.",
            "c0>t5 and c0>f move the card in cell c0 to pile t5 or to its foundation, under the same rules.",
        ]
    else:
        lines.append("There are no free cells.")
    if options["auto_play"]:
        lines.append(
            "After each move, a card that fits its foundation goes there by itself if it is an Ace or a Two, "
            "or if both foundations of the other colour have reached the rank below it."
        )
    return "\n".join(lines)


def described(options: Options) -> Game:
    """The same game on the engine of described games. A test holds the two in lockstep."""
    layout = {"piles": [7, 7, 7, 7, 6, 6, 6, 6], "shuffle": "microsoft"}
    building = {"build": "alternate", "move": "card", "empty": "any", "auto_cards": "safe"}
    return BuildingGame.of({"name": "freecell", **layout, **building, **options})


GAME = Game(
    name="freecell",
    env_id="FreeCell-v0",
    rules=Rules(
        state=rules.STATE,
        actions=tuple(f"{source}>{target}" for source in (*TABLEAU, *CELLS) for target in (*TABLEAU, "f", "c")),
        to_clear=DECK,
        shuffle=microsoft_shuffle,
        deal=rules.deal,
        legal_moves=rules.legal_moves,
        allows=rules.allows,
        play=rules.play,
        cleared=rules.cleared,
        is_won=rules.is_won,
        key=rules.key,
        key_after=rules.key_after,
        restore=encodings.restore,
        is_possible=encodings.is_possible,
        one_way=frozenset(TARGETS * source + FOUNDATION for source in range(rules.PLACES)),
    ),
    encodings=encodings.ENCODINGS,
    zones=(
        Zone("tableau", "piles", TABLEAU, at=(0, 1)),
        Zone("cells", "cells", CELLS, at=(0, 0), most_cards=1, sized_by="cells"),
        Zone("foundations", "foundations", FOUNDATIONS, at=(4, 0)),
    ),
    read=read,
    write=write,
    options={"cells": MOST_CELLS, "auto_play": True},
    choices={"cells": Choices(tuple(range(MOST_CELLS + 1)))},
    why_illegal=why_illegal,
    explain=explain,
    described=described,
    parse_board=board.parse_board,
    max_steps=500,
)
GAMES = (GAME,)
