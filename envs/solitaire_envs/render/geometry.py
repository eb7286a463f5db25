"""Where each card of a scene lies, in pixels. Pictures and web pages share it."""

from typing import NamedTuple, TypeAlias

from solitaire_envs.render.scene import Spot

Point: TypeAlias = tuple[int, int]

CARD_SIZE = _WIDTH, _HEIGHT = 56, 78
_COLUMN, _ROW, _MARGIN, _LABEL = 64, 100, 12, 18
_FAN, _MOST_FANNED = 21, 13  # taller piles are squeezed
_SPREAD = 38  # between the cards of an open stock


class Pile(NamedTuple):
    label: str
    at: Point
    cards: list[tuple[int, Point]]
    """In drawing order."""
    mark: Point | None
    """The card, or empty place, that the last move touched."""


def arrange(spots: list[Spot]) -> tuple[Point, list[Pile]]:
    """The size of the table, which is the same for every position of a game; and its piles."""
    piles = [_pile(spot) for spot in spots]
    width = max(pile.at[0] for pile in piles) + _WIDTH + _MARGIN
    height = max(pile.at[1] + _fan_room(spot) for pile, spot in zip(piles, spots, strict=True)) + _HEIGHT + _MARGIN
    for spot in spots:
        if spot.zone.kind == "stock" and spot.face_up:
            per_row, top = (width - 2 * _MARGIN - _WIDTH) // _SPREAD + 1, height + _LABEL
            cards = [
                (card, (_MARGIN + i % per_row * _SPREAD, top + i // per_row * _FAN))
                for i, card in enumerate(reversed(spot.cards))
            ]
            piles.append(Pile("next", (_MARGIN, top), cards, None))
            height = top + (spot.zone.most_cards - 1) // per_row * _FAN + _HEIGHT + _MARGIN
    return (-(-width // 16) * 16, -(-height // 16) * 16), piles  # video encoders want multiples of 16


def _fan_room(spot: Spot) -> int:
    return _FAN * (min(spot.zone.most_cards, _MOST_FANNED) - 1) if spot.zone.kind == "piles" else 0


def _pile(spot: Spot) -> Pile:
    x, y = _MARGIN + round(spot.column * _COLUMN), _MARGIN + _LABEL + round(spot.row * _ROW)
    shown = spot.cards if spot.zone.kind == "piles" else spot.cards[-1:]
    step = min(_FAN, _fan_room(spot) / max(len(shown) - 1, 1))
    cards = [(card, (x, y + round(level * step))) for level, card in enumerate(shown)]
    top = cards[-1][1] if cards else (x, y)
    return Pile(spot.label, (x, y), cards, top if spot.marked else None)
