"""Moves in words. They follow from the table before and after a move, so they fit any game."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from solitaire_envs.core.cards import card_face, card_name
from solitaire_envs.core.game import Game
from solitaire_envs.core.layout import Zone
from solitaire_envs.render.scene import Spot, stands_for
from solitaire_envs.telling.boards import Board, Move, changes_between

_PLACE_KINDS = {"piles": "pile", "cells": "cell", "foundations": "foundation", "heaps": "heap"}
_ORIGINS = {
    "waste": " from the waste",
    "stock": " from the stock",
    "reserve": " from the reserve",
    "foundations": " from its foundation",
    "cells": " from its cell",
}
_GOALS = {"waste": "onto the waste", "foundations": "to its foundation", "cells": "into a free cell"}

_SHORTEST_SERIES = 3  # moves that are told as one step
_MOST_STEPS = 4  # of a plan in words
_MOST_NAMES = 8  # of a plan in notation


class _Step(NamedTuple):
    """A part of a plan."""

    words: str
    moves: int


def counted(count: int, thing: str) -> str:
    """Such as "1 move" or "1,000 moves"."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def kind_of_move(game: Game, action: int) -> str:
    """Such as "waste to pile", "discard", "pair" or "deal"."""
    name = game.action_name(action)
    places = game.action_places(action)
    if not places or "+" in name:
        return "pair" if places else name
    kinds = [_PLACE_KINDS.get(zone.kind, zone.kind) for place in places if (zone := _zone_of(game, place))]
    return " to ".join(kinds) if len(kinds) == len(places) else "discard"


def intent(move: Move) -> str:
    """What the player knows of a move before making it, such as "9♣ onto t2"."""
    if not move.cards:
        return _dealing(move)
    source, target = move.places
    if move.is_pair:
        first, second = move.cards
        return f"Remove {_taken(move.game, [first], source)} and {_taken(move.game, [second], target)}"
    zone = _zone_of(move.game, target)
    if zone is None:
        return f"Discard {_taken(move.game, move.cards, source)}"
    is_only_heap = zone.kind == "heaps" and len(zone.places) == 1
    goal = "onto the heap" if is_only_heap else _GOALS.get(zone.kind, f"onto {target}")
    return f"{_taken(move.game, move.cards, source)} {goal}"


def intent_and_name(move: Move) -> str:
    """Such as "9♣ onto t2 (t0>t2)"."""
    words = intent(move)
    return move.name if words.lower() == move.name else f"{words} ({move.name})"


def name_and_cards(move: Move) -> str:
    """A move as it is typed, with the card that leads it or with its pair, such as "t0>t2 (9C)"."""
    named = move.cards if move.is_pair else move.cards[:1]
    return f"{move.name} ({' '.join(map(card_name, named))})" if named else move.name


def outcome(move: Move) -> str:
    """A move and what followed, such as "9♣ onto t2, then 5 cards went up"."""
    changes = move.changes()
    parts = [intent(move)]
    if refills := [f"{now.name} with {_faces(now.cards)}" for then, now in changes if _is_refilled(move, then, now)]:
        parts.append(f"refilling {' and '.join(refills)}")
    if turned := [now.cards[-1] for then, now in changes if now.face_down < then.face_down and now.cards]:
        parts.append(f"turning up {_faces(turned)}")
    for then, now in changes:
        if not move.places and now.zone.kind in ("waste", "heaps") and len(now.cards) > len(then.cards):
            parts.append(f"showing {_faces(now.cards[-1:])}")
    parts += [f"with {_faces(now.cards[-1:])} next in the stock" for _, now in changes if now.zone.top_up and now.cards]
    if automatic := _raised_by_themselves(move):
        parts.append(f"then {counted(automatic, 'card')} went up")
    return ", ".join(parts)


def plan_in_words(board: Board, actions: Sequence[int]) -> str:
    """Some moves in a row, such as "Deal 3 times, then 9♣ from the waste onto t2". Of many, the middle is counted."""
    steps = list(_steps(board.line(actions)))
    if len(steps) > _MOST_STEPS:
        middle = slice(_MOST_STEPS - 2, -1)
        skipped = sum(step.moves for step in steps[middle])
        steps[middle] = [_Step(f"{skipped} more moves", skipped)]
    first, *rest = (step.words for step in steps)
    return ", then ".join([first, *(words[0].lower() + words[1:] if words[:2].isalpha() else words for words in rest)])


def plan_in_notation(game: Game, actions: Sequence[int]) -> str:
    """The same moves by name, such as "deal×3 w>t2". Of many, the middle is left out."""
    repeats = [(game.action_name(action), len(list(same))) for action, same in itertools.groupby(actions)]
    names = [name if count == 1 else f"{name}×{count}" for name, count in repeats]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 2 : -1] = ["…"]
    return " ".join(names)


def _dealing(move: Move) -> str:
    """A move that names no places. With an empty stock, it may start the next pass."""
    if move.before.count("stock") or not move.after.count("stock"):
        return move.name.capitalize()
    return "Turn the waste over" if move.before.count("waste") else "Gather the piles and deal"


def _taken(game: Game, cards: Sequence[int], place: str) -> str:
    """Cards that leave a place. It is named where that tells the card from its twin."""
    kind = getattr(_zone_of(game, place), "kind", "")
    if kind in ("piles", "cells", "shape", "reserve") and game.deck.count(cards[0]) > 1:
        return f"{_group(cards)} from {place}"
    is_on_the_table = kind == game.zones[0].kind  # a grid of cells is no set of free cells
    return _group(cards) + ("" if is_on_the_table else _ORIGINS.get(kind, ""))


def _is_refilled(move: Move, then: Spot, now: Spot) -> bool:
    """Whether the move took all of a pile, which has a card nonetheless."""
    sources = move.places if move.is_pair else move.places[:1]
    taken = 1 if move.is_pair else len(move.cards)
    return then.zone.kind == "piles" and then.name in sources and len(then.cards) == taken and bool(now.cards)


def _raised_by_themselves(move: Move) -> int:
    raised = move.after.count("foundations") - move.before.count("foundations")
    kind = kind_of_move(move.game, move.action)
    if kind.endswith("foundation"):
        return raised - len(move.cards)
    return raised + len(move.cards) if kind.startswith("foundation") else raised


def _steps(moves: Sequence[Move]) -> Iterator[_Step]:
    while moves:
        step = _carrying(moves) or _raising(moves) or _repeating(moves)
        yield step
        moves = moves[step.moves :]


def _carrying(moves: Sequence[Move]) -> _Step | None:
    """The most moves at the start that only carry a run from one pile to another, through free places."""
    if not moves[0].places:
        return None
    for length in range(len(moves), _SHORTEST_SERIES - 1, -1):
        changes = changes_between(moves[0].before, moves[length - 1].after)
        if [then.zone.kind for then, _ in changes] != ["piles", "piles"]:
            continue
        (source, _), (target, grown) = sorted(changes, key=lambda pair: len(pair[1].cards) - len(pair[0].cards))
        run = grown.cards[len(target.cards) :]
        if run and source.cards[-len(run) :] == run:
            return _Step(f"{_group(run)} from {source.name} onto {target.name}, in {length} moves", length)
    return None


def _raising(moves: Sequence[Move]) -> _Step | None:
    """A series of cards at the start that all go up."""
    series = list(itertools.takewhile(lambda move: kind_of_move(move.game, move.action).endswith("foundation"), moves))
    if len(series) < _SHORTEST_SERIES:
        return None
    return _Step(f"{sum(len(move.cards) for move in series)} cards to their foundations", len(series))


def _repeating(moves: Sequence[Move]) -> _Step:
    """The first move, with those after it that read the same."""
    words, same = next(itertools.groupby(map(intent, moves)))
    count = len(list(same))
    return _Step(words if count == 1 else f"{words} {count} times", count)


def _group(cards: Sequence[int]) -> str:
    if len(cards) == 1:
        return card_face(cards[0])
    return f"{card_face(cards[0])} and the {counted(len(cards) - 1, 'card').removeprefix('1 ')} on it"


@cache
def _zone_of(game: Game, word: str) -> Zone | None:
    return next((zone for zone in game.zones if any(stands_for(word, place) for place in zone.places)), None)


def _faces(cards: Sequence[int]) -> str:
    return " and ".join(map(card_face, cards))
