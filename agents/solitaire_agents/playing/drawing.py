"""Tables as pages/table.js draws them: laid out here, so that pages and pictures agree."""

from collections.abc import Sequence
from typing import Any

from solitaire_envs.core.cards import FACE_DOWN, card_face
from solitaire_envs.render.geometry import CARD_SIZE, WIDE, Card, Grid, Pile, arrange_game, phone_grid
from solitaire_envs.render.scene import Spot


def layouts_of(scenes: Sequence[list[Spot]]) -> list[dict[str, Any]]:
    """The tables of one game for a wide screen, and for a phone if they differ."""
    wide = _layout(scenes, WIDE)
    narrow = _layout(scenes, phone_grid(scenes[0]))
    return [wide] if narrow == wide else [wide, narrow]


def _layout(scenes: Sequence[list[Spot]], grid: Grid) -> dict[str, Any]:
    """Each table lists its piles by index, since a move changes few."""
    tables = arrange_game(scenes, grid)
    known: dict[Pile, int] = {}
    indices = [[known.setdefault(pile, len(known)) for pile in table.piles] for table in tables]
    return {
        "size": tables[0].size,
        "card": (grid.card_width, CARD_SIZE[1]),
        "tables": indices,
        "piles": list(map(_drawn, known)),
    }


def _drawn(pile: Pile) -> list[Any]:
    cards = list(map(_drawn_card, pile.cards))
    return [pile.label, pile.label_at, pile.slot, cards, pile.mark and pile.mark.at, pile.awaited_rank]


def _drawn_card(card: Card) -> list[Any]:
    """Its face, its corner, and the class of its paper in pages/table.css."""
    if card.card == FACE_DOWN:
        return ["", *card.at, "back"]
    paper = "face" + " covered" * card.covered + " down" * card.face_down
    return [card_face(card.card), *card.at, paper]
