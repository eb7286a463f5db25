"""Moves as people make them with a pointer: some cards are picked up from a place, and perhaps put on another."""

from collections import defaultdict
from functools import cache

from solitaire_agents.playing.replay import why_not
from solitaire_agents.watching.typed_moves import actions_at, actions_between, count_of, likeliest
from solitaire_envs.core.cards import FACE_DOWN, SUIT_NAMES, card_face, suit_of
from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import Game
from solitaire_envs.render.scene import Spot, stands_for
from solitaire_envs.telling.boards import Board, Move


@cache
def dealing_actions(game: Game) -> list[int]:
    """Those that name no place, such as `deal`."""
    return [action for action in range(game.n_actions) if not game.action_places(action)]


def reach(game: Game, spot: Spot) -> int:
    """How many of a place's top cards can be picked up."""
    if spot.covered_by or not actions_at(game).get(spot.name) or spot.cards[-1:] in ((), (FACE_DOWN,)):
        return 0
    return len(spot.cards) - spot.face_down if spot.zone.kind == "piles" else 1


def targets_on(board: Board) -> dict[str, list[str]]:
    """Where each group of cards may go, by its place and its size: {"t3:2": ["t5"]}. A discard goes nowhere."""
    targets: dict[str, list[str]] = defaultdict(list)
    for move in (Move(board, action) for action in board.legal):
        if move.is_pair:
            for place, partner in move.places, move.places[::-1]:
                targets[f"{place}:1"].append(partner)
        elif move.places:
            source, word = move.places
            targets[f"{source}:{len(move.cards)}"] += [spot.name for spot in board.spots if _takes(spot, word, move)]
    return targets


def action_of_gesture(board: Board, source: str, count: int, target: str | None) -> int:
    """The legal action that a gesture means, or else an InputError that says why there is none.

    Without a `target`, the cards go where they obviously belong. A stock deals, unless its top card has a move.
    """
    game = board.game
    spots = {spot.name: spot for spot in board.spots}
    ends = tuple(one_of("place", name, spots) for name in (source, target) if name is not None)
    held = spots[source]
    is_in_reach = count <= reach(game, held)
    meant = actions_between(game, [ends]) if is_in_reach else []
    if legal := [action for action in meant if action in board.legal and _carries(Move(board, action), count)]:
        return likeliest(game, legal, board.spots)
    if held.zone.kind == "stock" and dealing_actions(game) and (target is None or spots[target].zone.kind == "waste"):
        return dealing_actions(game)[0]

    for name in ends:
        if covers := spots[name].covered_by:
            raise InputError(f"{name} is covered by {' and '.join(covers)}.")
    if not is_in_reach:
        raise InputError(f"No such card can be taken from {source}.")
    card = card_face(held.cards[-count])
    if target is None:
        raise InputError(f"{card} has no legal move.")
    stated = [action for action in meant if count_of(game, action) == count or not game.description]
    if stated and (reason := why_not(board.batch(), stated[0])):
        raise InputError(reason)
    raise InputError(f"{card} cannot go there{' with the cards that lie on it' if count > 1 else ''}.")


def _carries(move: Move, count: int) -> bool:
    """Any card of a whole run sends it up."""
    is_whole_run = move.places[1] == "f" and count <= len(move.cards)
    return count == 1 if move.is_pair else count == len(move.cards) or is_whole_run


def _takes(spot: Spot, word: str, move: Move) -> bool:
    """Whether a move's target means this place. "f" is a foundation of the card's suit, and "c" a free cell."""
    if word == spot.name or not stands_for(word, spot.name):
        return word == spot.name
    return SUIT_NAMES[suit_of(move.cards[0])] in spot.name if spot.zone.kind == "foundations" else not spot.cards
