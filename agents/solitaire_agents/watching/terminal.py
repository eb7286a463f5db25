"""The terminal game."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from solitaire_agents.playing.replay import SOLVER, Replay, why_not
from solitaire_agents.support.progress import working
from solitaire_agents.support.screen import wrapped
from solitaire_agents.support.tables import describe_rules
from solitaire_agents.watching.advice import can_be_won, hint
from solitaire_agents.watching.outputs import writer_for
from solitaire_agents.watching.typed_moves import read_move
from solitaire_envs.core.errors import InputError
from solitaire_envs.render.scene import Spot
from solitaire_envs.render.text import SCREEN, draw_text
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import name_and_cards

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
        board = Board.of(self.replay.end())
        return wrapped(", ".join(name_and_cards(Move(board, action)) for action in board.legal)) or "The game is over."

    def _hint(self, spec: str) -> str:
        if spec.lower() == SOLVER:
            return self._solve()
        return hint(self.replay, spec).text

    def _solve(self) -> str:
        with working("solving"):
            return can_be_won(self.replay)

    def _save(self, name: str) -> str:
        path = Path(os.path.expanduser(name or f"{self.replay.game.name}-{self.replay.deal}.json"))  # noqa: PTH111
        write = writer_for(path)
        if path.exists():
            return f"{path} already exists. Give another name."
        write(self.replay, path)
        return f"Saved {path}."
