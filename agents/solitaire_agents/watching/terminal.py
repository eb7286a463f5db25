"""The terminal game."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from solitaire_agents.evaluation.planning import player_and_arena
from solitaire_agents.playing.arena import choose
from solitaire_agents.playing.replay import SOLVER, Replay, why_not
from solitaire_agents.policies.policy import RESIGN
from solitaire_agents.search.solution import LOST, WON
from solitaire_agents.solvers.jobs import budget_for, solve_state
from solitaire_agents.support.progress import working
from solitaire_agents.support.screen import wrapped
from solitaire_agents.support.tables import describe_rules
from solitaire_agents.watching.outputs import writer_for
from solitaire_agents.watching.typed_moves import read_move
from solitaire_envs.core.cards import card_name
from solitaire_envs.core.errors import InputError
from solitaire_envs.render.scene import Spot
from solitaire_envs.render.text import SCREEN, draw_text
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.runtime.engine import ILLEGAL
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import counted, plan_in_notation

HELP = """\
3s          play a card where it fits       u, undo      take a move back
ad t2       play a card to t2               r, redo      make it again
9h 8c       one card onto another, a pair   restart      start this deal again
t0>x        a move in the notation          m, moves     list the legal moves
d, deal     deal from the stock             h, hint      ask a policy: `hint search`
rules       the rules, and the notation     s, solve     can this still be won?
save FILE   write .json, .gif or .html      q, quit      leave
Where a run of cards moves as one, name the card that leads it, or the two piles: `t3 t5`."""


class TerminalGame:
    """Answers each typed line with text."""

    def __init__(self, replay: Replay, hint_policy: str, colour: bool) -> None:
        self.replay = replay
        self.hint_policy = hint_policy
        self.colour = colour
        self._undone: list[int] = []

    def welcome(self) -> str:
        title = f"{self.replay.game.title}, deal {self.replay.deal}. Type `help` or `rules`."
        return "\n".join([title, wrapped(f"Rules: {describe_rules(self.replay.options)}."), self._table()])

    def answer(self, line: str) -> str:
        word, _, argument = line.strip().partition(" ")
        plain: dict[str, Callable[[], str]] = {
            **dict.fromkeys(("", "show"), self._table),
            **dict.fromkeys(("?", "help"), lambda: HELP),
            **dict.fromkeys(("u", "undo"), self._undo),
            **dict.fromkeys(("r", "redo"), self._redo),
            **dict.fromkeys(("m", "moves"), self._moves),
            **dict.fromkeys(("s", "solve"), self._solve),
            "restart": self._restart,
            "rules": self._rules,
        }
        try:
            if word.lower() in ("h", "hint"):
                return self._hint(argument.strip() or self.hint_policy)
            if word.lower() == "save":
                return self._save(argument.strip())
            return plain[word.lower()]() if word.lower() in plain and not argument else self._move(line)
        except InputError as error:
            return str(error)

    def _table(self) -> str:
        replay = self.replay
        episode = replay.end().episodes[0]
        status = f"Moves: {len(replay.actions)}. Cleared: {episode.cleared} of {replay.game.to_clear}."
        if episode.over:
            status += " You won!" if episode.won else " No move is left: the game is lost. Undo, restart or quit."
        below = [*replay.game.remarks(episode.state), status]
        width, height = shutil.get_terminal_size(SCREEN)
        table = draw_text(self._spots(), self.colour, (width, height - len(below) - 1))  # the prompt takes a line too
        return "\n".join(["", table, *below])

    def _spots(self) -> list[Spot]:
        if not self.replay.actions:
            return self.replay.start().spots
        return Move(Board.of(self.replay.up_to(-1).end()), self.replay.actions[-1]).marked_table()

    def _rules(self) -> str:
        game = self.replay.game
        if not game.explain:
            return f"{game.title} does not state its rules."
        return "\n".join(map(wrapped, game.explain(self.replay.options).splitlines()))

    def _move(self, line: str) -> str:
        batch = self.replay.end()
        action = read_move(batch, line)
        if reason := why_not(batch, action):
            return f"Illegal: {reason}"
        self.replay.actions.append(action)
        self._undone.clear()
        return self._table()

    def _undo(self) -> str:
        if not self.replay.actions:
            return "There is nothing to undo."
        self._undone.append(self.replay.actions.pop())
        return self._table()

    def _redo(self) -> str:
        if not self._undone:
            return "There is nothing to redo."
        self.replay.actions.append(self._undone.pop())
        return self._table()

    def _restart(self) -> str:
        self._undone += reversed(self.replay.actions)
        self.replay.actions.clear()
        return self._table()

    def _moves(self) -> str:
        batch = self.replay.end()
        if batch.episodes[0].over:
            return "The game is over."
        legal = np.flatnonzero(batch.show().masks[0]).tolist()
        return wrapped(", ".join(_described(batch, action) for action in legal))

    def _hint(self, spec: str) -> str:
        if spec.lower() == SOLVER:
            return self._solve()
        replay = self.replay
        now = replay.end()
        if now.episodes[0].over:
            return "The game is over."
        policy, arena = player_and_arena(replay.game, spec, replay.options)
        view = arena.batch_for(policy, 1)
        if view.reports_moves:  # its steps take several moves, so it cannot follow the player's
            view.start(position=[now.position(0)])
            if opening := view.last_moves(0):  # a menu starts by looking through the stock
                return f"Hint from {policy.name}: {_described(now, opening[0])}"
        else:
            self._follow(view)
        if view.episodes[0].over:
            return f"{policy.name} sees no move that changes anything."
        action = choose(arena, policy.resigning(), view, replay.deal)
        if action == RESIGN:
            return f"{policy.name} sees no way forward, and would give up."
        first, *rest = view.moves_of(action)
        following = f", then {plan_in_notation(replay.game, rest)}" if rest else ""
        return f"Hint from {policy.name}: {_described(now, first)}{following}"

    def _follow(self, view: Batch) -> None:
        """Play the game so far in a policy's own view.

        Where the player went back to an earlier position, which `mask_repeats` forbids, its memory starts afresh.
        """
        for batch, action in zip(self.replay.walk(), [None, *self.replay.actions], strict=True):
            if action is None or view.step([action], warn=False).flags[ILLEGAL, 0] or view.episodes[0].over:
                view.start_from(batch.states(0))

    def _solve(self) -> str:
        game = self.replay.game
        with working("solving"):
            verdict, actions, _ = solve_state(game, self.replay.end().states(0), budget_for(game, None))
        caveat = " (The solver sees the hidden cards.)" if game.hides_cards(self.replay.options) else ""
        if verdict == LOST:
            return "No: this position cannot be won."
        if verdict != WON:
            return "The solver could not tell within its budget."
        if not actions:
            return "It is won."
        first = _described(self.replay.end(), actions[0])
        return f"Yes: it can be won in {counted(len(actions), 'move')}, starting with {first}.{caveat}"

    def _save(self, name: str) -> str:
        path = Path(os.path.expanduser(name or f"{self.replay.game.name}-{self.replay.deal}.json"))  # noqa: PTH111
        write = writer_for(path)
        if path.exists():
            return f"{path} already exists. Give another name."
        write(self.replay, path)
        return f"Saved {path}."


def _described(batch: Batch, action: int) -> str:
    """A move's name, with the card that leads it, or with its pair."""
    move = Move(Board.of(batch), action)
    named = move.cards if move.is_pair else move.cards[:1]
    return f"{move.name} ({' '.join(map(card_name, named))})" if named else move.name
