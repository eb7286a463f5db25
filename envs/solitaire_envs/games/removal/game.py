"""`RemovalGame`: the `Game` that a removal game's description stands for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from solitaire_envs.core.cards import ACE, FULL_DECK, KING, NO_CARD, RANKS, bit, parse_card
from solitaire_envs.core.game import Encoding, Rules
from solitaire_envs.games.described import DescribedGame
from solitaire_envs.games.language import DRAW, PASSES, Description
from solitaire_envs.games.removal import features, knowledge, memory, moves, positions, rules, shapes, table, words
from solitaire_envs.games.removal.description import LANGUAGE, cards_in_stock, cards_to_clear, lone_ranks, matches
from solitaire_envs.games.waste import STALEMATE, deals_to_play_all

RULES = Rules.of_family(
    state=table.STATE,
    deal_number=rules.deal_number,
    most_actions=moves.MOST_ACTIONS,
    count_actions=rules.count_actions,
    legal_moves=rules.legal_moves,
    play=rules.play,
    cleared=rules.cleared,
    is_won=rules.is_won,
    is_one_way=rules.is_one_way,
    key=memory.key,
    shuffle_hidden=knowledge.shuffle_hidden,
    reveals=knowledge.reveals,
    restore=memory.restore,
    is_possible=memory.is_possible,
)
"""The rules of every removal game. Its actions, its deck and the cards to clear are the game's."""

CARDS = Encoding(memory.show_cards, (memory.SIZE,), np.int8, high=table.MOST_CARDS)

_CHOICES = {"waste": {"draw": DRAW, "passes": PASSES}, "piles": {"passes": PASSES}}
_HEAP_STARTS = {"empty": NO_CARD, "dealt": table.DEALT}


@dataclass(frozen=True, eq=False, kw_only=True)
class RemovalGame(DescribedGame):
    language = LANGUAGE

    @staticmethod
    def parts(full: Description) -> dict[str, Any]:
        fixed = _state_fields(full)
        feature_count = fixed["n_sources"] * features.ROW + fixed["n_heaps"] * RANKS + features.TABLE
        row_size = features.ROW if full["shape"] or full["piles"] else 0
        return {
            "rules": RULES,
            "encodings": {
                "features": Encoding(features.show_features, (feature_count,), row_size=row_size),
                "cards": CARDS,
            },
            "zones": positions.zones_of(full),
            "tallies": positions.tallies_of(full),
            "read": positions.read,
            "write": positions.write,
            "known": positions.known,
            "choices": _CHOICES.get(full["stock"], {}),
            "fixed": fixed,
            "why_illegal": words.why_illegal,
            "remarks": words.remarks,
            "explain": lambda options: words.explain(full | dict(options)),
        }

    @staticmethod
    def most_deals(full: Description) -> int:
        if full["stock"] == "waste":
            return deals_to_play_all(cards_in_stock(full), full["draw"])
        # Each gathering lays the cards out anew, so it can pay to go on to the brink of the stalemate.
        return STALEMATE * deals_to_play_all(cards_in_stock(full) + sum(full["piles"]), len(full["piles"]))

    @staticmethod
    def can_hide(full: Description) -> bool:
        return full["covered_down"] or cards_in_stock(full) > 0

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return moves.action_names(self.full)

    @property
    def to_clear(self) -> int:
        return self.fixed["to_clear"]

    @property
    def deck(self) -> tuple[int, ...]:
        return FULL_DECK * self.fixed["decks"]


def _state_fields(full: Description) -> dict[str, Any]:
    """What a state holds of its description, but for the options."""
    beneath = shapes.covered(full["shape"])
    piles = full["piles"] or []
    heaps = [_HEAP_STARTS[start] if start in _HEAP_STARTS else parse_card(start) for start in full["heaps"] or ()]
    return moves.numbering(full) | {
        "partners": _partners(full),
        "alone": sum(map(bit, lone_ranks(full))),
        "first_beneath": _padded([min(places, default=0) for places in beneath], table.MOST_PLACES),
        "n_beneath": _padded([len(places) for places in beneath], table.MOST_PLACES),
        "dealt": _padded(piles, table.MOST_PILES),
        "heap_cards": _padded(heaps, table.MOST_HEAPS),
        "decks": full["decks"],
        "n_places": len(beneath),
        "n_piles": len(piles),
        "n_heaps": len(heaps),
        "to_clear": cards_to_clear(full),
        "stock": table.STOCKS.index(full["stock"]),
        "layout_wins": full["win"] == "layout",
        "draw": 1,
        "passes": 1,
    }


def _partners(full: Description) -> list[int]:
    neighbours = [(rank, rank + 1) for rank in range(ACE, KING)]
    pairs = neighbours if full["heaps"] else [ranks for ranks in matches(full) if len(ranks) == 2]
    partners = [0] * table.RANK_LIMIT
    for lower, higher in pairs:
        partners[lower] |= bit(higher)
        partners[higher] |= bit(lower)
    return partners


def _padded(values: list[int], length: int) -> list[int]:
    return values + [0] * (length - len(values))
