"""What it takes to write a game of one's own. See docs/new_game.md."""

from solitaire_envs.cards import make_card, rank_of, suit_of
from solitaire_envs.chance import hash_bytes, random_below
from solitaire_envs.compiling import jitable, record_type
from solitaire_envs.game import Encoding, Game, Rules
from solitaire_envs.layout import Zone
from solitaire_envs.moves import allow

__all__ = [
    "Encoding",
    "Game",
    "Rules",
    "Zone",
    "allow",
    "hash_bytes",
    "jitable",
    "make_card",
    "random_below",
    "rank_of",
    "record_type",
    "suit_of",
]
