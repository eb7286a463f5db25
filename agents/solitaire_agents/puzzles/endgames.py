"""From a deal to a small position of its own cards.

A building game that was played to its last moves is nearly always tidy, and wins itself. So the low cards go to the
foundations in advance instead, and the high ones stay in the disorder in which they were dealt.
"""

import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

from solitaire_agents.puzzles.workbench import Workbench
from solitaire_envs import InputError
from solitaire_envs.core.cards import KING, RANK_NAMES
from solitaire_envs.core.game import Game
from solitaire_envs.core.layout import Position
from solitaire_envs.jit.compiling import Array

_MOST_DEALT = 30  # times that the stock is dealt first


def endgame(bench: Workbench, deal: int, cards: int, dice: random.Random) -> Array:
    """A state with about so many cards left. A game without foundations starts from the deal itself."""
    state = bench.simulator.deal([deal])[0]
    position = bench.position_of(state)
    if "foundations" not in position or cards >= bench.game.to_clear:
        return state
    for _ in range(dice.randrange(_MOST_DEALT) if "stock" in position else 0):
        if bench.deal is None or bench.deal not in bench.legal(state):
            break
        dealt = bench.simulator.step(state, bench.deal)
        if bench.simulator.status(dealt)[0]:
            break
        state = dealt
    try:
        return bench.state_of(_thinned(bench.game, bench.position_of(state), cards, dice))
    except InputError:  # a game with code of its own may allow no such position
        return state


def _thinned(game: Game, position: Position, cards: int, dice: random.Random) -> Position:
    keys = game.description or {}
    base = position.get("base") or keys.get("base", 1)
    before = {
        suit: list(height) if isinstance(height, list) else [height] for suit, height in position["foundations"].items()
    }
    after = _heights(before, cards, KING if keys.get("foundations") == "runs" else 1, dice)
    raised = Counter(_cards_on(after, base)) - Counter(_cards_on(before, base))
    thinned = _without(game, position, raised, dice)
    thinned["foundations"] = {suit: heights if len(heights) > 1 else heights[0] for suit, heights in after.items()}
    return thinned


def _heights(before: dict[str, list[int]], cards: int, together: int, dice: random.Random) -> dict[str, list[int]]:
    """Foundations that lack so many cards, in groups that go up `together`."""
    gaps = [
        (suit, twin)
        for suit, heights in before.items()
        for twin, height in enumerate(heights)
        for _ in range((KING - height) // together)
    ]
    lacking = Counter(dice.sample(gaps, min(max(cards // together, 1), len(gaps))))
    return {
        suit: sorted((KING - together * lacking[suit, twin] for twin in range(len(heights))), reverse=True)
        for suit, heights in before.items()
    }


def _cards_on(foundations: dict[str, list[int]], base: int) -> Iterator[str]:
    for suit, heights in foundations.items():
        for height in heights:
            yield from (RANK_NAMES[(base - 1 + level) % KING] + suit for level in range(height))


def _without(game: Game, position: Position, raised: Counter[str], dice: random.Random) -> Position:
    """Of a card's twins, chance decides which go."""
    zones = [zone for zone in game.zones if zone.kind != "foundations"]
    piles: dict[str, list[list[Any]]] = {zone.key: _as_piles(zone.kind, position[zone.key]) for zone in zones}
    places = [(pile, level) for zone in piles.values() for pile in zone for level in range(len(pile))]
    for pile, level in dice.sample(places, len(places)):
        if raised[pile[level]] > 0:
            raised[pile[level]] -= 1
            pile[level] = None
    thinned = dict(position)
    for zone in zones:
        kept = [list(filter(None, pile)) for pile in piles[zone.key]]
        thinned[zone.key] = _from_piles(zone.kind, kept)
        if zone.face_down in position:
            hidden = [
                sum(map(bool, pile[:n])) for pile, n in zip(piles[zone.key], position[zone.face_down], strict=True)
            ]
            thinned[zone.face_down] = [
                min(count, max(len(pile) - 1, 0)) for pile, count in zip(kept, hidden, strict=True)
            ]
    return thinned


def _as_piles(kind: str, listed: Any) -> list[list[Any]]:
    if kind in ("stock", "waste"):
        return [list(listed)]
    return [[card] for card in listed] if kind == "cells" else list(map(list, listed))


def _from_piles(kind: str, piles: list[list[str]]) -> Any:
    if kind in ("stock", "waste"):
        return piles[0]
    return [pile[0] if pile else None for pile in piles] if kind == "cells" else piles
