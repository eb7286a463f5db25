"""`Replay`: one game as rules, a deal and moves. It comes from a policy, the solver, a player or a file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from solitaire_agents.playing.arena import FORFEIT, Arena, play_batch
from solitaire_agents.playing.opinions import Opinion, Recorder
from solitaire_agents.playing.outcomes import Entry, Played
from solitaire_agents.policies.decisions import GiveUp
from solitaire_agents.policies.policy import Policy
from solitaire_agents.search.solution import WON
from solitaire_agents.support.stored import FORMAT, write_json
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.runtime.engine import ILLEGAL
from solitaire_envs.telling.boards import Board
from solitaire_envs.telling.words import counted

SOLVER = "solver"

# How a game can end, other than by FORFEIT.
VICTORY = "won"
NO_MOVE = "no_move"
REPEATS = "mask_repeats"
NO_ROW = "no_row"
RESIGNED = "resigned"
CAP = "cap"
UNFINISHED = "unfinished"

_WHY_IT_RESIGNED = {
    GiveUp.NOT_YET: "The player gave up.",
    GiveUp.NO_PLAN: "The player found no move that leads anywhere new.",
    GiveUp.PROVED_LOST: "The player proved that it could not win.",
    GiveUp.NO_WIN_FOUND: "The player found no win within its budget of nodes.",
    GiveUp.CIRCLES: "The player kept coming back to positions that it had seen.",
    GiveUp.NO_PROGRESS: "The player was stuck: several of its plans in a row turned up no card and cleared none.",
}


@dataclass
class Replay:
    """The single moves of one game, and who made them."""

    game: Game
    options: Mapping[str, Any]
    deal: int
    actions: list[int] = field(default_factory=list)
    player: str = "a player"
    mask_repeats: bool = False
    max_steps: int | None = None
    """The cap, if a policy played the game to its end."""
    ended: str | None = None
    """FORFEIT, RESIGNED or NO_ROW, which the moves alone cannot tell."""
    opinions: list[Opinion] = field(default_factory=list)
    """For each move, what the policy thought, if it tells."""
    measure: str | None = None
    """What the scores in `opinions` measure."""
    reason_to_resign: GiveUp = GiveUp.NOT_YET
    """If the policy tells."""

    def walk(self) -> Iterable[Batch]:
        """The game before each move and after the last, as one batch of one game that moves on."""
        batch = Batch(self.game, 1, encoding="cards", **self.options)
        batch.start(deal=self.deal)
        yield batch
        for number, action in enumerate(self.actions, start=1):
            if reason := why_not(batch, action):
                raise InputError(f"Move {number}, {self.game.action_name(action)}, is illegal. {reason}")
            batch.step([action])
            yield batch

    def start(self) -> Board:
        """The game before its first move."""
        return Board.of(self.up_to(0).end())

    def end(self) -> Batch:
        """The game after its last move."""
        *_, batch = self.walk()
        return batch

    def up_to(self, moves: int) -> "Replay":
        """The first moves, as a game that goes on."""
        return Replay(self.game, self.options, self.deal, self.actions[:moves], self.player)

    def how_it_ended(self) -> str:
        """VICTORY, or one of the ways not to win."""
        if (episode := self.end().episodes[0]).over:
            return VICTORY if episode.won else NO_MOVE
        if self.ended:
            return self.ended
        if self.mask_repeats and self._every_move_repeats():
            return REPEATS
        return CAP if self.max_steps else UNFINISHED

    def _every_move_repeats(self) -> bool:
        batch = Batch(self.game, 1, encoding="cards", mask_repeats=True, **self.options)
        batch.start(deal=self.deal)
        for action in self.actions:
            if batch.step([action], warn=False).flags[ILLEGAL, 0]:
                return False  # the player's steps took several moves, and only their ends could not repeat
        return bool(batch.episodes[0].over)

    def ending(self) -> str:
        """How the game ended, and why."""
        episode = self.end().episodes[0]
        outcome, why = {
            VICTORY: ("Won", []),
            NO_MOVE: ("Lost", [*self.game.remarks(episode.state), "No legal move is left."]),
            REPEATS: ("Lost", ["Each legal move would repeat a position, which mask_repeats forbids."]),
            CAP: ("Stopped", [f"It reached the cap of {counted(self.max_steps or 0, 'step')}, and counts as lost."]),
            NO_ROW: ("Lost", ["No move that is left is worth a row of the menu."]),
            RESIGNED: ("Resigned", [_WHY_IT_RESIGNED[self.reason_to_resign], "The game counts as lost."]),
            FORFEIT: ("Forfeited", ["The next move was illegal."]),
            UNFINISHED: ("Not won", ["The record ends here, though moves are left."]),
        }[self.how_it_ended()]
        cleared = f"{episode.cleared} of {self.game.to_clear} cards cleared"
        return " ".join([f"{outcome} after {counted(len(self.actions), 'move')}, with {cleared}.", *why])

    def record(self) -> dict[str, Any]:
        """The record that docs/watching.md describes."""
        record = {
            "format": FORMAT,
            "game": self.game.name,
            "options": dict(self.options),
            "deal": self.deal,
            "policy": self.player,
            "moves": list(map(self.game.action_name, self.actions)),
            "mask_repeats": self.mask_repeats,
            "max_steps": self.max_steps,
        }
        if self.game.description:
            record["description"] = self.game.description
        if self.ended:
            record["ended"] = self.ended
        return record

    def save(self, path: Path) -> None:
        """Write its record."""
        write_json(path, self.record(), None)


def why_not(batch: Batch, action: int) -> str | None:
    """Why a move is illegal in the first game of a batch; None if it is legal."""
    if batch.episodes[0].over:
        return "The game is over."
    return None if batch.show().masks[0, action] else batch.game.why_illegal(batch.episodes[0].state, action)


def _stated_ending(arena: Arena, played: Played, index: int) -> str | None:
    """How one of the games ended, where its moves alone cannot tell."""
    outcome = played.outcomes[index]
    if outcome["resigned"]:
        return RESIGNED
    if arena.on_illegal == FORFEIT and played.illegal[index]:
        return FORFEIT
    return NO_ROW if outcome["no_row"] else None


def counted_game(arena: Arena, entry: Entry, index: int, deal: int, line: Array) -> Replay:
    """The game at an `index` of a policy's outcomes, which played the single moves of `line`."""
    return Replay(
        game=arena.game,
        options=arena.options,
        deal=int(deal),
        actions=line.tolist(),
        player=entry.name,
        mask_repeats=bool(entry.settings["mask_repeats"]),
        max_steps=arena.max_steps,
        ended=_stated_ending(arena, entry.played, index),
    )


def record_games(arena: Arena, policy: Policy, deals: Array, opinions: bool = True) -> list[Replay]:
    """Play a batch of deals, and keep the games, with the policy's `opinions` of each move."""
    recorder = Recorder(arena, policy, deals) if opinions else None
    played = play_batch(arena, recorder.policy if recorder else policy, deals, keep_moves=True)
    entry = Entry.of(policy, played)
    replays = [counted_game(arena, entry, i, deals[i], line) for i, line in enumerate(played.lines())]
    if recorder:
        for replay in replays:
            replay.opinions = recorder.opinions(replay.deal, len(replay.actions))
            replay.measure = recorder.measure
            replay.reason_to_resign = recorder.reason_to_resign(replay.deal)
    return replays


def solver_replays(game: Game, options: Options, results: Iterable[dict[str, Any]]) -> list[Replay]:
    """The lines of the deals that `solve` won."""
    return [
        Replay(game, options, result["deal"], list(map(game.parse_action, result["moves"])), SOLVER)
        for result in results
        if result["verdict"] == WON
    ]
