"""`BuildingGame`: the `Game` that a building game's description stands for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from solitaire_envs.core.cards import ACE, DECK, RANKS
from solitaire_envs.core.game import Encoding, Rules
from solitaire_envs.games.building import (
    dealing,
    features,
    knowledge,
    memory,
    moves,
    positions,
    ranks,
    rules,
    table,
    words,
)
from solitaire_envs.games.building.description import DEALT, LANGUAGE, cards_in_stock
from solitaire_envs.games.described import DescribedGame
from solitaire_envs.games.language import DRAW, PASSES, Description
from solitaire_envs.games.waste import deals_to_play_all

RULES = Rules.of_family(
    state=table.STATE,
    deal_number=dealing.deal_number,
    most_actions=moves.MOST_ACTIONS,
    count_actions=rules.count_actions,
    legal_moves=rules.legal_moves,
    play=rules.play,
    cleared=rules.cleared,
    is_won=rules.is_won,
    is_one_way=rules.is_one_way,
    key=knowledge.key,
    repeat_key=knowledge.repeat_key,
    shuffle_hidden=knowledge.shuffle_hidden,
    reveals=knowledge.reveals,
    restore=memory.restore,
    is_possible=memory.is_possible,
)
"""The rules of every building game. Its actions, its deck and the cards to clear are the game's."""

_CARDS = {
    size: Encoding(memory.show_cards, (size,), np.int8, high=table.MOST_CARDS)
    for size in (memory.SIZE, memory.LONG_SIZE)
}


@dataclass(frozen=True, eq=False, kw_only=True)
class BuildingGame(DescribedGame):
    language = LANGUAGE

    @staticmethod
    def parts(full: Description) -> dict[str, Any]:
        fixed = _state_fields(full)
        reserve_features = len(full["reserve"] or ()) * features.RESERVE_ROW
        feature_count = (
            fixed["n_piles"] * features.ROW + features.TABLE + reserve_features + RANKS * fixed["deals_base"]
        )
        return {
            "rules": RULES,
            "encodings": {
                "features": Encoding(features.show_features, (feature_count,), row_size=features.ROW),
                "cards": _CARDS[memory.size_for(fixed["n_stacks"], fixed["deals_base"])],
            },
            "zones": positions.zones_of(full),
            "tallies": positions.tallies_of(full),
            "read": positions.read,
            "write": positions.write,
            "known": positions.known,
            "choices": {"draw": DRAW, "passes": PASSES} if full["stock"] == "waste" else {},
            "fixed": fixed,
            "why_illegal": words.why_illegal,
            "remarks": words.remarks,
            "explain": lambda options: words.explain(full | dict(options)),
        }

    @staticmethod
    def most_deals(full: Description) -> int:
        return deals_to_play_all(cards_in_stock(full), full["draw"])

    @staticmethod
    def can_hide(full: Description) -> bool:
        return full["face_down"] is not None or full["stock"] != "none" or positions.reserve_hides_cards(full)

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return moves.action_names(self.full)

    @property
    def to_clear(self) -> int:
        return self.fixed["n_cards"]

    @cached_property
    def deck(self) -> tuple[int, ...]:
        return positions.deck_of(self.fixed["foundations"])


def _state_fields(full: Description) -> dict[str, Any]:
    """What a state holds of its description, but for the options."""
    stacks = full["piles"] + (full["reserve"] or [])
    face_down = full["face_down"] or []
    group_build = {"run": full["build"], "suit_run": "suit"}.get(full["move"])
    return moves.numbering(full) | {
        "dealt": stacks + [0] * (table.MOST_STACKS - len(stacks)),
        "dealt_face_down": face_down + [0] * (table.MOST_PILES - len(face_down)),
        "foundations": positions.foundations_of(full),
        "n_cards": DECK * full["decks"],
        "n_piles": len(full["piles"]),
        "n_stacks": len(stacks),
        "n_cells": full["cells"],
        "filled_cells": full["filled_cells"],
        "build": ranks.BUILDS.index(full["build"]),
        "group_build": ranks.BUILDS.index(group_build) if group_build else ranks.BUILD_NONE,
        "both_ways": full["direction"] == "both",
        "move": ranks.MOVES.index(full["move"]),
        "empty": table.EMPTIES.index(full["empty"]),
        "stock": table.STOCKS.index(full["stock"]),
        "refill": table.REFILLS.index(full["refill"]),
        "auto_cards": table.AUTO_CARDS.index(full["auto_cards"]),
        "base_rank": ACE if full["base"] == DEALT else full["base"],
        "deals_base": full["base"] == DEALT,
        "microsoft_deals": full["shuffle"] == "microsoft",
        "by_runs": full["foundations"] == "runs",
        "draw": 1,
        "passes": 1,
    }
