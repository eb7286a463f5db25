"""A table as a picture. The cards are drawn here, large, and scaled down for smooth edges."""

import itertools
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from solitaire_envs.core.cards import CLUBS, DIAMONDS, FACE_DOWN, HEARTS, KING, card_face, is_red, make_card, suit_of
from solitaire_envs.render.geometry import CARD_SIZE, Arrangement, Card, Pile, Point

_FELT = "#17603a"
_CHALK = "#bfe0cc"
_SLOT = "#5d9a78"
_MARK = "#ffd23f"
_RED = "#c81e1e"
_BLACK = "#16161d"
_BLUE = "#2a4f9b"
_PALE_BLUE = "#a9c1ee"
_SHADE = "#dfe3e0"
_ZOOM = 4
_font = cache(ImageFont.load_default)


def draw_picture(table: Arrangement) -> Image.Image:
    picture = Image.new("RGB", table.size, _FELT)
    pen = ImageDraw.Draw(picture)
    width, height = CARD_SIZE
    for pile in table.piles:
        pen.text(pile.label_at, pile.label, _CHALK, _font(13), anchor="ms")
        if pile.slot:
            x, y = pile.slot
            pen.rounded_rectangle((x + 1, y + 1, x + width - 2, y + height - 2), 6, outline=_SLOT)
            pen.text((x + width / 2, y + height / 2), pile.awaited_rank, _SLOT, _font(28), anchor="mm")
        for card, at, face_down, size, covered in pile.cards:
            sprite = _sprite(card, face_down, size, covered)
            picture.paste(sprite, at, sprite)
    for mark in filter(None, (pile.mark for pile in table.piles)):
        (left, top), (across, down) = mark.at, mark.size
        pen.rounded_rectangle((left - 2, top - 2, left + across + 1, top + down + 1), 8, None, _MARK, 3)
    return picture


def sampler() -> Image.Image:
    """A picture with every colour that a table can have, from which to take a palette."""
    red = make_card(KING, HEARTS)
    black = make_card(KING, CLUBS)
    looks = itertools.product((red, black, FACE_DOWN), (False, True), (False, True))
    width, height = CARD_SIZE
    cards = [Card(card, (width * i, height), down, CARD_SIZE, covered) for i, (card, down, covered) in enumerate(looks)]
    pile = Pile("stock", (width, height // 2), (0, 2 * height), tuple(cards), cards[0])
    return draw_picture(Arrangement((width * len(cards), 3 * height), [pile]))


@cache
def _sprite(card: int, face_down: bool, size: Point, covered: bool) -> Image.Image:
    """A card that is known but lies face down has its face on pale blue. A covered one is shaded, and has no pip."""
    width, height = (_ZOOM * side for side in CARD_SIZE)
    sprite = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(sprite)
    paper = _PALE_BLUE if face_down and card != FACE_DOWN else _SHADE if covered else "white"
    pen.rounded_rectangle((0, 0, width - 1, height - 1), 6 * _ZOOM, paper, "#555555", _ZOOM)
    if card == FACE_DOWN:
        pen.rounded_rectangle((16, 16, width - 17, height - 17), 3 * _ZOOM, _BLUE)
        for x in range(48, width - 40, 32):
            for y in range(44, height - 40, 32):
                _draw_suit(pen, DIAMONDS, x, y, 11, "#7f9fdb")
    else:
        colour, rank = _RED if is_red(card) else _BLACK, card_face(card)[:-1]
        zoom, middle = (1, 44) if size == CARD_SIZE else (1.4, 52)  # a small card has a large index
        pen.text((16 * zoom, middle + 26 * zoom), rank, colour, _font(72 * zoom), anchor="ls", stroke_width=2)
        _draw_suit(pen, suit_of(card), (60 + 33 * len(rank)) * zoom, middle, 27 * zoom, colour)
        if not covered:
            _draw_suit(pen, suit_of(card), width / 2, height * 0.62, 66, colour)
    return sprite.resize(size, Image.Resampling.LANCZOS)


def _draw_suit(pen: ImageDraw.ImageDraw, suit: int, x: float, y: float, size: float, colour: str) -> None:
    """A suit from discs and polygons, within `size` of its centre."""

    def polygon(*points: tuple[float, float]) -> None:
        pen.polygon([(x + size * across, y + size * down) for across, down in points], colour)

    def disc(across: float, down: float, radius: float) -> None:
        left, top = x + size * (across - radius), y + size * (down - radius)
        pen.ellipse((left, top, left + 2 * size * radius, top + 2 * size * radius), colour)

    if suit == DIAMONDS:
        polygon((0, -1), (0.78, 0), (0, 1), (-0.78, 0))
    elif suit == HEARTS:
        disc(-0.45, -0.42, 0.5)
        disc(0.45, -0.42, 0.5)
        polygon((-0.85, -0.12), (0, -0.4), (0.85, -0.12), (0, 1))
    else:
        polygon((0, -0.1), (0.1, 0.6), (0.35, 1), (-0.35, 1), (-0.1, 0.6))
        if suit == CLUBS:
            disc(0, -0.56, 0.42)
            disc(-0.52, 0.2, 0.42)
            disc(0.52, 0.2, 0.42)
            disc(0, 0, 0.24)
        else:
            disc(-0.43, 0.24, 0.44)
            disc(0.43, 0.24, 0.44)
            polygon((-0.77, -0.04), (0, -1), (0.77, -0.04), (0, 0.3))
