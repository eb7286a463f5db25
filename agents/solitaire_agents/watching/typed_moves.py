"""Moves as people type them: in the notation (`t0>x`, `t3:4>t5`, `p3+t1`), or by card (`3s`, `ad 2`, `9h 8c`)."""

import contextlib
import itertools
import re
from collections import defaultdict
from functools import cache

from solitaire_envs.core.cards import card_name, parse_card
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.game import Game
from solitaire_envs.render.scene import Spot, stands_for
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import kind_of_move

_COUNTED = re.compile(r"(?P<place>.+):(?P<count>[0-9]{1,3})")


def read_move(batch: Batch, text: str) -> int:
    """The action that `text` means in the first game of a batch. It may be illegal, for a reason to give."""
    game = batch.game
    text = text.strip().lower()
    with contextlib.suppress(InputError):
        return game.parse_action("deal" if text == "d" else text)
    source, *targets = re.split(r"[\s>+,]+", text)
    if len(targets) > 1:
        raise InputError("Name one card, two cards, or a card and where it goes. Type `help` for examples.")
    count = None
    if counted := _COUNTED.fullmatch(source):
        source = counted["place"]
        count = int(counted["count"])
    board = Board.of(batch)
    spots = board.spots
    sources, card = _places(game, source, spots, may_be_buried=True)
    ends = [sources, *(_places(game, target, spots, may_be_buried=False)[0] for target in targets)]
    meant = actions_between(game, list(itertools.product(*ends)), count)
    if not meant:
        cards = "" if count is None else f" of {count} cards"
        raise InputError(f"{game.title} has no move{cards} from {' to '.join(places[0] for places in ends)}.")
    mask = batch.show().masks[0]
    allowed = [action for action in meant if mask[action]]
    if legal := [action for action in allowed if card is None or _is_led_by(Move(board, action), card)]:
        return likeliest(game, legal, spots)

    # The reason for an illegal action speaks of one card, which is the top one unless it counts, and of one target.
    if card is not None and game.description:
        meant = [action for action in meant if _is_led_by(Move(board, action), card)]
        if len(meant) == 1:
            return meant[0]
    elif count is None:
        meant = [action for action in meant if count_of(game, action) == 1]
    buried = card is not None and not any(spot.cards[-1:] == (card,) for spot in spots)
    clearing = [action for action in meant if _reluctance(game, action) == 0]
    if not allowed and not buried and (clearing or len(meant) == 1):
        return (clearing or meant)[0]
    fault = "cannot go there" if targets else "has no legal move"
    if buried:
        fault = f"is not on top of its pile, and {fault}"
    raise InputError(f"{source.upper()} {fault}.")


def _places(game: Game, word: str, spots: list[Spot], may_be_buried: bool) -> tuple[list[str], int | None]:
    """The places that a word names, by name or by number; or the places of a card and its twins, and that card."""
    by_word = {name.lower(): name for name in (*actions_at(game), *(spot.name for spot in spots))}
    by_word |= {name[1:]: name for name in game.zones[0].places if name[1:].isdigit()}
    if word in by_word:
        return [by_word[word]], None
    if heaps := [spot.name for spot in spots if spot.zone.kind == "heaps" and stands_for(word, spot.name)]:
        return heaps, None
    try:
        card = parse_card(word)
    except InputError:
        raise InputError(f"{brief(word)} is not a card, a pile or a command. Type `help` for examples.") from None
    places = [spot.name for spot in spots if card in _within_reach(spot, may_be_buried)]
    if not places:
        raise InputError(_why_out_of_reach(card, spots))
    return places, card


def _within_reach(spot: Spot, may_be_buried: bool) -> tuple[int, ...]:
    if spot.covered_by or (spot.zone.kind == "stock" and not spot.zone.top_up):
        return ()
    return spot.cards[spot.face_down :] if may_be_buried and spot.zone.kind == "piles" else spot.cards[-1:]


def _why_out_of_reach(card: int, spots: list[Spot]) -> str:
    for spot in spots:
        if spot.covered_by and card in spot.cards:
            return f"{card_name(card)} is covered by {' and '.join(spot.covered_by)}."
    has_shape = any(spot.zone.kind == "shape" for spot in spots)
    return f"{card_name(card)} is not {'a free card' if has_shape else 'on top of a pile'}."


@cache
def actions_at(game: Game) -> dict[str, list[int]]:
    """For each word that a move uses for a place, the actions that start there or make a pair with it."""
    found: dict[str, list[int]] = defaultdict(list)
    for action in range(game.n_actions):
        for end, place in enumerate(game.action_places(action)):
            found[place] += [action] if end == 0 or "+" in game.action_name(action) else []
    return dict(found)


def actions_between(game: Game, ends: list[tuple[str, ...]], count: int | None = None) -> list[int]:
    """Legal or not. Each of the `ends` is a place, or a place and where its cards go."""
    fitting = {
        action for places in ends for action in actions_at(game).get(places[0], []) if _fits(game, action, places)
    }
    return [action for action in sorted(fitting) if count in (None, count_of(game, action))]


def count_of(game: Game, action: int) -> int:
    """The number of cards that an action's name states."""
    move = game.move(action)
    return move.count if move else 0


def _fits(game: Game, action: int, places: tuple[str, ...]) -> bool:
    ends = game.action_places(action)
    if "+" in game.action_name(action):  # a pair has no direction
        return set(places) <= set(ends) and len(set(places)) == len(places)
    return bool(ends) and ends[0] == places[0] and all(stands_for(ends[1], place) for place in places[1:])


def _is_led_by(move: Move, card: int) -> bool:
    """Naming a card never moves the cards beneath it, nor only those above it."""
    return move.is_pair or move.cards[:1] == (card,)


def _reluctance(game: Game, action: int) -> int:
    """People mean a move that clears the card if there is one, and a free cell only as a last resort."""
    return {"pile": 1, "pair": 1, "cell": 2}.get(kind_of_move(game, action).split()[-1], 0)


def likeliest(game: Game, legal: list[int], spots: list[Spot]) -> int:
    """One empty pile is as good as another. Any other choice is the player's."""
    least = min(_reluctance(game, action) for action in legal)
    best = [action for action in legal if _reluctance(game, action) == least]
    if len(best) == 1:
        return best[0]
    empty = {spot.name for spot in spots if not spot.cards}
    moves = [move for action in best if (move := game.move(action))]
    if len({(move.source, move.count) for move in moves}) > 1:
        raise InputError(f"Say which move you mean: {', '.join(map(game.action_name, best))}.")
    if not all(move.target in empty for move in moves):
        raise InputError(f"Say where it goes: {', '.join(map(game.action_name, best))}.")
    return best[0]
