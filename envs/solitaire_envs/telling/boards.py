"""One position of a game and the moves from it, as a player sees them. Words, pages and the terminal start here."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from solitaire_envs.core.cards import FACE_DOWN, KING
from solitaire_envs.jit.compiling import Array, Record
from solitaire_envs.render.scene import Spot, scene, stands_for, with_marks
from solitaire_envs.runtime.batch import Batch


class Board:
    """A position that stays as it is, whichever moves are tried from it."""

    def __init__(self, states: Array, trial: Batch) -> None:
        self.game = trial.game
        self._states = states
        self._trial = trial  # makes the moves of this board, and of all that follow from it

    @classmethod
    def of(cls, batch: Batch) -> "Board":
        """The first game of a batch, as it stands."""
        return cls(batch.states(0), Batch(batch.game, 1, encoding="cards", **batch.options))

    @cached_property
    def spots(self) -> list[Spot]:
        """Its places, with what the player knows of their cards."""
        return scene(self.game, self._trial.options, self._states[0])

    @cached_property
    def episode(self) -> Record:
        """Whether the game is `over` or `won` here, and what it has `cleared`."""
        return self.batch().episodes.copy()[0]

    @cached_property
    def legal(self) -> list[int]:
        """The actions that the rules allow."""
        return [] if self.episode.over else np.flatnonzero(self.batch().show().masks[0]).tolist()

    def batch(self) -> Batch:
        """A batch of one at this position. It stays there only until a move is tried, from any board of this game."""
        self._trial.start_from(self._states)
        return self._trial

    def after(self, action: int) -> "Board":
        """The board after a legal move."""
        self.batch().step([action])
        return Board(self._trial.states(0), self._trial)

    def line(self, actions: Iterable[int]) -> list["Move"]:
        """Legal moves, each from the board that the last one left."""
        moves: list[Move] = []
        for action in actions:
            moves.append(Move(moves[-1].after if moves else self, action))
        return moves

    def cards_at(self, place: str) -> tuple[int, ...]:
        """Top card last. A word that is no place, such as "x", has none."""
        return next((spot.cards for spot in self.spots if spot.name == place), ())

    def count(self, kind: str) -> int:
        """The cards in all zones of a kind."""
        return sum(len(spot.cards) for spot in self.spots if spot.zone.kind == kind)


class Move:
    """An action on a board. Only a legal one has an `after`."""

    def __init__(self, before: Board, action: int) -> None:
        self.game = before.game
        self.before = before
        self.action = action
        self.name = self.game.action_name(action)
        self.places = self.game.action_places(action)
        self.is_pair = "+" in self.name

    @cached_property
    def after(self) -> Board:
        """The board that it leads to."""
        return self.before.after(self.action)

    @cached_property
    def cards(self) -> tuple[int, ...]:
        """The card that is moved, then those that ride on it; or a pair. Empty for a move such as `deal`."""
        move = self.game.move(self.action)
        if move is None:
            return ()
        held = self.before.cards_at(move.source)
        if self.is_pair:
            return held[-1:] + self.before.cards_at(move.target)[-1:]
        if description := self.game.description:
            count = KING if move.target == "f" and description.get("foundations") == "runs" else move.count
            return held[-count:] if count <= len(held) else ()
        # Here a move may take whichever group fits. No card has a twin, so the group is what arrives.
        arrived = set(self.after.cards_at(move.target)) - {FACE_DOWN}
        lands_on_pile = any(spot.name == move.target and spot.zone.kind == "piles" for spot in self.before.spots)
        lowest = next((level for level, card in enumerate(held) if lands_on_pile and card in arrived), -1)
        return held[lowest:]

    def changes(self) -> list[tuple[Spot, Spot]]:
        """Each place that it changed, before and after."""
        return changes_between(self.before, self.after)

    def marked_table(self) -> list[Spot]:
        """The table after it. Of the places that a word such as "f" may mean, only those that changed are marked."""
        if not self.places:
            return with_marks(self.after.spots, [])
        changed = [now.name for _, now in self.changes() if any(stands_for(word, now.name) for word in self.places)]
        marked = {*self.places, *changed}
        return [spot._replace(marked=True) if spot.name in marked else spot for spot in self.after.spots]


def changes_between(before: Board, after: Board) -> list[tuple[Spot, Spot]]:
    """Each place that differs, as it was and as it is."""
    return [(then, now) for then, now in zip(before.spots, after.spots, strict=True) if then != now]
