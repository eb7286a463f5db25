"""What a policy has learned: the games of its training, each under the rules by which it was played there."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import Identity, StoredGame, identity_of, stored_rules, translated
from solitaire_envs.core.options import Options
from solitaire_envs.registry import GAMES, find_game


@dataclass(frozen=True)
class Learned:
    """One game of a history."""

    stored: StoredGame
    options: Options | None
    """None if its file does not record them."""

    @property
    def name(self) -> str:
        return self.stored if isinstance(self.stored, str) else str(self.stored.get("name"))

    @cached_property
    def game(self) -> Game | None:
        """None for a user's own code that is not registered. A stored name never makes us import anything."""
        if not isinstance(self.stored, str):
            return find_game(self.stored)
        namesake = GAMES.get(self.stored)
        return namesake if namesake and not namesake.description else None


@dataclass(frozen=True)
class History:
    """The stages of a policy's training, the latest first. A stage is the games that it learned together."""

    stages: tuple[tuple[Learned, ...], ...] = ()
    is_whole: bool = True
    """Whether it is known to have learned nothing else. An SB3 model may have met any env since it was made."""

    @classmethod
    def of(cls, games: Iterable[Game], options: Options) -> "History":
        """One stage, in which these games were all played under these options."""
        return cls.from_stored({"stages": [[stored_rules(game, options) for game in games]], "is_whole": True})

    @classmethod
    def stating(cls, game: Game, options: Options, is_learned: bool | None) -> "History":
        """One for which `includes(game, options)` gives that answer, which is all that a stored result keeps."""
        return cls.of([game], options) if is_learned else cls(is_whole=is_learned is not None)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "History":
        stages = (tuple(Learned(each["game"], each["options"]) for each in stage) for stage in stored["stages"])
        return cls(tuple(stages), stored["is_whole"])

    def stored(self) -> dict[str, Any]:
        """As plain data."""
        stages = [[{"game": each.stored, "options": each.options} for each in stage] for stage in self.stages]
        return {"stages": stages, "is_whole": self.is_whole}

    def after(self, earlier: "History") -> "History":
        """This training, begun from weights with an `earlier` history."""
        return History(self.stages + earlier.stages, self.is_whole and earlier.is_whole)

    @property
    def learned(self) -> list[Learned]:
        """The games of all stages, the latest first."""
        return [each for stage in self.stages for each in stage]

    def includes(self, game: Game, options: Options) -> bool | None:
        """Whether the policy learned by just these rules, under any name. None if that cannot be known."""
        if identity_of(game, options) in self._identities:
            return True
        lacks_options = any(each.options is None for each in self.latest_of(game))
        return False if self.is_whole and not lacks_options else None

    def latest_of(self, game: Game) -> list[Learned]:
        """This game under any name and options, in the latest stage that has it.

        A game whose defaults differ is another, even if options could make up the difference.
        """
        return self._latest.get(identity_of(game), [])

    def options_in(self, game: Game) -> list[dict[str, Any]]:
        """The options under which the policy last learned this game. Several only if it learned them side by side."""
        recorded = [
            translated(each.options, each.game, game)
            for each in self.latest_of(game)
            if each.game and each.options is not None
        ]
        return [options for i, options in enumerate(recorded) if options not in recorded[:i]]

    @cached_property
    def _identities(self) -> set[Identity]:
        return {identity_of(each.game, each.options) for each in self.learned if each.game}

    @cached_property
    def _latest(self) -> dict[Identity, list[Learned]]:
        latest: dict[Identity, list[Learned]] = {}
        for stage in reversed(self.stages):
            of_stage: dict[Identity, list[Learned]] = {}
            for each in stage:
                if each.game:
                    of_stage.setdefault(identity_of(each.game), []).append(each)
            latest |= of_stage
        return latest


UNKNOWN_HISTORY = History(is_whole=False)


@dataclass(frozen=True)
class Training:
    """Where a trained policy comes from."""

    game: str
    """A label for its latest stage: a game's name, or how many there were."""
    options: Options
    """Those of its recipe. They caption its curve; `history` says what it learned."""
    recipe: str = ""
    """Runs that differ in nothing but their seed share this fingerprint."""
    seed: int = 0
    deals: str | None = None
    """The list that it trained on, if any."""
    curve: tuple[tuple[int, float], ...] = ()
    """Steps, and the win rate on validation deals."""
    validation_deals: str | None = None
    """The list on which its checkpoint was chosen."""
    curve_deals: str | None = None
    """The spec of the deals on which `curve` was measured."""
    heuristic_win_rate: float | None = None
    """On those deals, under the run's own rules."""
    curve_games: tuple[str, ...] = ()
    """The names of the games on which `curve` was measured."""
    history: History = UNKNOWN_HISTORY


def trained_on(training: Training | None, game: Game, options: Options) -> bool | None:
    """Whether a policy learned by these very rules. None if that cannot be known: such a game is never held out."""
    return training.history.includes(game, options) if training else None


def label_of(stage: Iterable[Learned]) -> str:
    names = list(dict.fromkeys(each.name for each in stage))
    return names[0] if len(names) == 1 else f"{len(names):,} games"
