"""`DescribedGame`: the `Game` that a description stands for."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from solitaire_envs.core.cards import DECK
from solitaire_envs.core.game import Encoding, FamilyRules, Game
from solitaire_envs.core.options import Options
from solitaire_envs.games.building import features, knowledge, memory, moves, positions, rules, table, words
from solitaire_envs.games.building.description import FLAGS, NUMBERS, Description, checked, completed

STEPS_FOR_A_DECK = 1000

RULES = FamilyRules(
    state=table.STATE,
    deal_number=rules.deal_number,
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
"""The rules of every described game. Its actions, its deck and the cards to clear are the game's."""

CARDS = Encoding(memory.show_cards, (memory.SIZE,), np.int8, high=table.MOST_CARDS)


@dataclass(frozen=True, eq=False, kw_only=True)
class DescribedGame(Game):
    """Made by `described_game`. It need not be registered, and it is pickled as its description."""

    keys: Description
    """The checked description."""

    @property
    def description(self) -> Description:
        return copy.deepcopy(self.keys)

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return moves.action_names(completed(self.keys))

    @property
    def n_actions(self) -> int:
        return self.fixed["n_actions"]

    @property
    def to_clear(self) -> int:
        return self.fixed["n_cards"]

    @cached_property
    def deck(self) -> tuple[int, ...]:
        return positions.deck_of(self.fixed["foundations"])

    def resolve(self, options: Options) -> dict[str, Any]:
        resolved = super().resolve(options)
        if resolved != self.options:
            _game_of_text(json.dumps(self.keys | resolved))  # an option may contradict the rest of the description
        return resolved

    def hides_cards(self, options: Options) -> bool:
        can_hide = "face_down" in self.keys or "stock" in self.keys
        return can_hide and not options.get("open_cards", self.options["open_cards"])

    def __reduce__(self) -> tuple[Any, ...]:
        return described_game, (self.keys,)


def described_game(description: Mapping[str, Any]) -> DescribedGame:
    """The game of a description, which is checked. Equal descriptions give the same object."""
    return _build(json.dumps(checked(description)))


@cache
def _game_of_text(text: str) -> DescribedGame:
    return described_game(json.loads(text))


@cache
def _build(text: str) -> DescribedGame:
    keys = json.loads(text)
    full = completed(keys)
    numbers = ("draw", "passes") if full["stock"] == "waste" else ()
    feature_count = len(full["piles"]) * features.ROW + features.TABLE
    return DescribedGame(
        keys=keys,
        name=full["name"],
        env_id=f"{''.join(word.capitalize() for word in full['name'].split('_'))}-v0",
        rules=RULES,
        encodings={
            "features": Encoding(features.show_features, (feature_count,), row_size=features.ROW),
            "cards": CARDS,
        },
        zones=positions.zones_of(full),
        tallies=positions.tallies_of(full),
        read=positions.read,
        write=positions.write,
        known=positions.known,
        options={key: full[key] for key in (*numbers, *FLAGS)},
        choices={key: NUMBERS[key] for key in numbers},
        open_option="open_cards",
        fixed=_state_fields(full),
        why_illegal=words.why_illegal,
        remarks=words.remarks,
        explain=lambda options: words.explain(full | dict(options)),
        described=lambda options: described_game(keys | dict(options)),
        max_steps=STEPS_FOR_A_DECK * full["decks"],
    )


def _state_fields(full: Description) -> dict[str, Any]:
    """What a state holds of its description, but for the options."""
    unused = [0] * (table.MOST_PILES - len(full["piles"]))
    return moves.numbering(full) | {
        "dealt": full["piles"] + unused,
        "dealt_face_down": (full["face_down"] or [0] * len(full["piles"])) + unused,
        "foundations": positions.foundations_of(full),
        "n_cards": DECK * full["decks"],
        "n_piles": len(full["piles"]),
        "n_cells": full["cells"],
        "filled_cells": full["filled_cells"],
        "build": table.BUILDS.index(full["build"]),
        "move": table.MOVES.index(full["move"]),
        "empty": table.EMPTIES.index(full["empty"]),
        "stock": table.STOCKS.index(full["stock"]),
        "by_runs": full["foundations"] == "runs",
        "draw": 1,
        "passes": 1,
    }
