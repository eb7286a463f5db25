"""`TextPlay`: a game in words, for language models."""

import re
import string
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, SupportsFloat

import gymnasium as gym
import numpy as np

from solitaire_envs.core.cards import FULL_DECK, card_face, card_name
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import RAW, Encoding, Game, Rules
from solitaire_envs.core.options import Options
from solitaire_envs.core.replies import RESIGN, ReplyReader, read_number
from solitaire_envs.env import NO_ACTION, SolitaireEnv
from solitaire_envs.jit.compiling import Array, driver
from solitaire_envs.jit.moves import is_allowed, words_for
from solitaire_envs.render.prose import describe_table, legend
from solitaire_envs.runtime.batch import MODULO, Batch
from solitaire_envs.telling.boards import Board
from solitaire_envs.telling.words import plan_in_words

TABLE_HEADING = "The table:"
_LONGEST = 20_000  # characters, for the spaces. `step` takes a reply of any length
_NAMES = {card_face(card): card_name(card) for card in FULL_DECK}
_FACE = re.compile("|".join(_NAMES))


class Unreadable(str):
    """A reply that plays no move, whatever it holds: one that was cut off, filtered or refused."""

    reason: str
    """A sentence that says why. It becomes the `complaint`."""

    def __new__(cls, reply: str, reason: str = "The reply is not whole.") -> "Unreadable":
        marked = super().__new__(cls, reply)
        marked.reason = reason
        return marked


class _Step(NamedTuple):
    """What some steps of the env came to."""

    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]

    @property
    def ends(self) -> bool:
        return self.terminated or self.truncated

    def then(self, later: "_Step") -> "_Step":
        moves = {"moves": self.info["moves"] + later.info["moves"]} if "moves" in self.info else {}
        return later._replace(reward=self.reward + later.reward, info=later.info | moves)


class TextPlay(gym.Wrapper[str, str, Any, Any], gym.utils.RecordConstructorArgs):
    """Shows one env as text, and plays the move that a reply names. docs/text.md has an example.

    With `encoding="menu"`, a reply names a row by its number, and a menu of one row is played without asking.

    `instructions` states the rules in force and how to answer. `info` gains `move`: the move that was read, or "".
    After a step, `last_action` is the action that was played, or None; and `complaint` says why, or is "".
    """

    env: gym.Env[Any, Any]

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        if not isinstance(game := getattr(env, "unwrapped", None), SolitaireEnv):
            raise InputError(f"TextPlay wraps one solitaire env, as gym.make returns it, not {env!r:.80}.")
        if game.batch.encoding_name == RAW or game.batch.on_illegal == MODULO:
            raise InputError(
                f"A text player names its move, so TextPlay takes neither encoding='{RAW}' nor on_illegal='{MODULO}'."
            )
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._batch = game.batch
        self._choices = (_Rows if game.batch.reports_moves else _SingleMoves)(game.batch)
        self._cap = env.spec.max_episode_steps if env.spec else None
        self._opening: _Step | None = None  # what `reset` played, which the first step reports
        self.observation_space = gym.spaces.Text(_LONGEST, charset=string.printable)
        self.action_space = gym.spaces.Text(_LONGEST, min_length=0, charset=string.printable)
        self.instructions = self._instructions()
        self.last_action: int | None = None
        self.complaint = ""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        if self._batch.is_mixed:
            self.instructions = self._instructions()
        self.last_action = None
        self.complaint = ""
        opening = self._on_to_a_choice(_Step(0.0, False, False, info))
        self._opening = opening._replace(info=opening.info | {"moves": 0} if "moves" in info else opening.info)
        return f"{self.instructions}\n\n{self._describe(opening)}", opening.info | {"move": ""}

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        """Play the move in the reply's last `\\boxed{...}`, or else on its last line. `resign` ends the game."""
        if not isinstance(action, str):
            raise InputError(f"TextPlay takes a reply as a string, not {type(action).__name__}.")
        self._batch.require_start()
        if self._opening and self._opening.ends:  # the game ended before it came to a choice
            move, step = "", self._opening
        else:
            move, chosen = self._judge(action)
            step = self._step(NO_ACTION if chosen is None else chosen)
            step = self._on_to_a_choice(self._opening.then(step) if self._opening else step)
        self._opening = None
        text = f"{self.complaint} Nothing has moved.\n\n" if self.complaint else ""
        return text + self._describe(step), step.reward, step.terminated, step.truncated, step.info | {"move": move}

    def _judge(self, reply: str) -> tuple[str, int | None]:
        """The move that a reply names, and the action for the env. Sets `last_action` and `complaint`."""
        move, fault = self._read(reply)
        chosen = None if move in ("", RESIGN) else self._choices.action_of(move)
        if self._batch.episodes[0].over:
            fault = ""
        elif move == RESIGN:
            self._batch.resign(np.array([0]))
        elif chosen is not None and not is_allowed(self._batch.episodes[0].moves, chosen):
            fault = self._choices.why_illegal(chosen)
        self.last_action = None if fault else chosen
        self.complaint = fault
        if fault and self._batch.on_illegal == "raise":
            raise InputError(fault)
        return move, chosen

    def _read(self, reply: str) -> tuple[str, str]:
        """The move that a reply names, or else why it names none. The other of the two is empty."""
        if isinstance(reply, Unreadable):
            return "", reply.reason
        try:
            return self._choices.read(reply), ""
        except InputError as error:
            return "", str(error)

    def _step(self, action: Any) -> _Step:
        _, reward, terminated, truncated, info = self.env.step(action)
        return _Step(float(reward), terminated, truncated, info)

    def _on_to_a_choice(self, step: _Step) -> _Step:
        while not step.ends and not self._batch.episodes[0].over and self._choices.is_forced(step.info["action_mask"]):
            step = step.then(self._step(0))
        return step

    def _describe(self, step: _Step) -> str:
        view = self._batch.view(0)
        states, _ = _recall(self._batch)
        if step.info["is_success"]:
            outlook = "The game is won."
        elif self._batch.episodes[0].over:
            outlook = "The game is lost."
        elif step.truncated:
            outlook = "The game is lost: no turns are left."
        else:
            outlook = self._choices.offer(states, step.info["action_mask"])
        return "\n".join([TABLE_HEADING, *describe_table(view.game, view.options, states[0]), outlook])

    def _instructions(self) -> str:
        view = self._batch.view(0)
        rules = [*rules_in_words(view.game, view.options), *self._choices.rules(self._cap)]
        cost = "wastes a turn" if self._batch.on_illegal == "ignore" else "ends the game"
        answer = f"{self._choices.TASK} To give up, answer \\boxed{{{RESIGN}}}. A reply without a legal move {cost}."
        return "\n\n".join(map("\n".join, [rules, legend(view.game, view.options), [answer]]))


def rules_in_words(game: Game, options: Options) -> list[str]:
    """The game's name, its goal, the rules in force and the notation."""
    rules = [game.explain(options)] if game.explain else [f"Rule {name}: {options[name]}." for name in options]
    return [f"You are playing the solitaire game {game.title}.", *rules]


class _SingleMoves:
    """The choices of an env of single moves, which a reply names in the notation."""

    TASK = (
        "Each turn, choose one of the legal moves. You may think first; end your reply with the move inside \\boxed{}."
    )

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._reader = ReplyReader(batch.game)

    def rules(self, cap: int | None) -> list[str]:
        repeats = ["A move that would repeat an earlier position is left out of the legal moves."]
        end = "You lose when no legal move is left" + (f", or after {cap:,} turns." if cap else ".")
        return [*repeats, end] if self._batch.mask_repeats else [end]

    def offer(self, states: Array, mask: Array) -> str:
        return "Legal moves: " + ", ".join(map(self._batch.game.action_name, np.flatnonzero(mask).tolist()))

    def is_forced(self, mask: Array) -> bool:
        return False

    def read(self, reply: str) -> str:
        return self._reader.read(reply)

    def action_of(self, move: str) -> int:
        return self._batch.game.parse_action(move)

    def why_illegal(self, action: int) -> str:
        game = self._batch.game
        states, by_the_rules = _recall(self._batch)
        repeats = is_allowed(by_the_rules, action)
        reason = "It would repeat an earlier position." if repeats else game.why_illegal(states[0], action)
        return f"{game.action_name(action)} is illegal. {reason}"


class _Rows:
    """The choices of a menu: its rows in words, with none of their tallies. A row's number is its action."""

    TASK = "Each turn, choose one of the options. You may think first; end your reply with its number inside \\boxed{}."

    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    def rules(self, cap: int | None) -> list[str]:
        return ["An option makes one or more moves. Some moves are made for you. You lose when no option is left."]

    def offer(self, states: Array, mask: Array) -> str:
        view = self._batch.view(0)
        board = Board(states, Batch(view.game, 1, encoding="cards", **view.options))
        rows = self._batch.menu(0)
        told = [_FACE.sub(lambda face: _NAMES[face[0]], plan_in_words(board, row)) for row in rows]
        uses = Counter(told)
        lines = ["Options:"]
        for number, (words, row) in enumerate(zip(told, rows, strict=True)):
            notation = f" ({' '.join(map(view.game.action_name, row))})" if uses[words] > 1 else ""
            lines.append(f"{number}. {words}{notation}")
        return "\n".join(lines)

    def is_forced(self, mask: Array) -> bool:
        return np.count_nonzero(mask) == 1

    def read(self, reply: str) -> str:
        move = read_number(reply)
        if move != RESIGN and int(move) >= self._batch.n_actions:
            raise InputError(self.why_illegal(int(move)))
        return move

    def action_of(self, move: str) -> int:
        return int(move)

    def why_illegal(self, action: int) -> str:
        return f"There is no option {action}."


def _recall(batch: Batch) -> tuple[Array, Array]:
    """The state as rebuilt from `cards`, so that no text can tell more than that; and its legal moves."""
    game = batch.view(0).game
    cards = game.encodings["cards"]
    states = batch.states(0)
    moves = np.zeros(words_for(game.rules.n_actions), np.int64)
    _recaller(game.rules, cards)(states, np.empty(cards.shape, cards.dtype), moves)
    return states, moves


@cache
def _recaller(rules: Rules, cards: Encoding) -> Callable[[Array, Array, Array], None]:
    show, restore, legal_moves = cards.write, rules.restore, rules.legal_moves

    def recall(states: Array, observation: Array, moves: Array) -> None:
        show(states[0], observation)
        restore(states[0], observation)
        legal_moves(states[0], moves)

    return driver(recall)
