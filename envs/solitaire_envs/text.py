"""`TextPlay`: a game in words, for language models."""

import string
from collections.abc import Callable
from functools import cache
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Encoding, Rules
from solitaire_envs.core.replies import RESIGN, ReplyReader
from solitaire_envs.env import NO_ACTION, SolitaireEnv
from solitaire_envs.jit.compiling import Array, Record, driver
from solitaire_envs.jit.moves import is_allowed
from solitaire_envs.render.prose import describe_table, legend

TABLE_HEADING = "The table:"
_LONGEST = 20_000  # characters, for the spaces. `step` takes a reply of any length


class Unreadable(str):
    """A reply that plays no move, whatever it holds: one that was cut off, filtered or refused."""

    reason: str
    """A sentence that says why. It becomes the `complaint`."""

    def __new__(cls, reply: str, reason: str = "The reply is not whole.") -> "Unreadable":
        marked = super().__new__(cls, reply)
        marked.reason = reason
        return marked


class TextPlay(gym.Wrapper[str, str, Any, Any], gym.utils.RecordConstructorArgs):
    """Shows one env as text, and plays the move that a reply names. docs/text.md has an example.

    `instructions` states the rules in force and how to answer. `info` gains `move`: the move that was read, or "".
    After a step, `last_action` is the action that was played, or None; and `complaint` says why, or is "".
    """

    env: gym.Env[Any, Any]

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        if not isinstance(game := getattr(env, "unwrapped", None), SolitaireEnv):
            raise InputError(f"TextPlay wraps one solitaire env, as gym.make returns it, not {env!r:.80}.")
        if game.batch.reports_moves:
            raise InputError("TextPlay plays single moves, so it cannot wrap an env with encoding='menu'.")
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._batch = game.batch
        self._reader = ReplyReader(game.batch.game)
        self.observation_space = gym.spaces.Text(_LONGEST, charset=string.printable)
        self.action_space = gym.spaces.Text(_LONGEST, min_length=0, charset=string.printable)
        self.instructions = self._instructions(env.spec.max_episode_steps if env.spec else None)
        self.last_action: int | None = None
        self.complaint = ""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        self.last_action = None
        self.complaint = ""
        return f"{self.instructions}\n\n{self._describe(info)}", info | {"move": ""}

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        """Play the move in the reply's last `\\boxed{...}`, or else on its last line. `resign` ends the game."""
        if not isinstance(action, str):
            raise InputError(f"TextPlay takes a reply as a string, not {type(action).__name__}.")
        self._batch.require_start()
        move, fault = self._read(action)
        chosen = None if move in ("", RESIGN) else self._batch.game.parse_action(move)
        if self._batch.episodes[0].over:
            fault = ""
        elif move == RESIGN:
            self._batch.resign(np.array([0]))
        elif chosen is not None:
            fault = self._why_illegal(chosen)
        self.last_action = None if fault else chosen
        self.complaint = fault
        if fault and self._batch.on_illegal == "raise":
            raise InputError(fault)
        _, reward, terminated, truncated, info = self.env.step(NO_ACTION if chosen is None else chosen)
        text = self._describe(info, truncated)
        if fault:
            text = f"{fault} Nothing has moved.\n\n{text}"
        return text, reward, terminated, truncated, info | {"move": move}

    def _read(self, reply: str) -> tuple[str, str]:
        """The move that a reply names, or else why it names none. The other of the two is empty."""
        if isinstance(reply, Unreadable):
            return "", reply.reason
        try:
            return self._reader.read(reply), ""
        except InputError as error:
            return "", str(error)

    def _why_illegal(self, action: int) -> str:
        """Empty for a legal move."""
        if is_allowed(self._batch.episodes[0].moves, action):
            return ""
        game = self._batch.game
        state, by_the_rules = self._recall()
        repeats = is_allowed(by_the_rules, action)
        reason = "It would repeat an earlier position." if repeats else game.why_illegal(state, action)
        return f"{game.action_name(action)} is illegal. {reason}"

    def _recall(self) -> tuple[Record, Array]:
        """The state as rebuilt from `cards`, so that no text can tell more than that; and its legal moves."""
        game = self._batch.game
        cards = game.encodings["cards"]
        states = self._batch.states(0)
        moves = np.zeros_like(self._batch.episodes[0].moves)
        _recaller(game.rules, cards)(states, np.empty(cards.shape, cards.dtype), moves)
        return states[0], moves

    def _describe(self, info: dict[str, Any], truncated: bool = False) -> str:
        game = self._batch.game
        if info["is_success"]:
            outlook = "The game is won."
        elif self._batch.episodes[0].over:
            outlook = "The game is lost."
        elif truncated:
            outlook = "The game is lost: no turns are left."
        else:
            outlook = "Legal moves: " + ", ".join(map(game.action_name, np.flatnonzero(info["action_mask"]).tolist()))
        return "\n".join([TABLE_HEADING, *describe_table(game, self._batch.options, self._recall()[0]), outlook])

    def _instructions(self, cap: int | None) -> str:
        game = self._batch.game
        options = self._batch.options
        rules = [game.explain(options)] if game.explain else [f"Rule {name}: {options[name]}." for name in options]
        if self._batch.mask_repeats:
            rules.append("A move that would repeat an earlier position is left out of the legal moves.")
        rules.append("You lose when no legal move is left" + (f", or after {cap:,} turns." if cap else "."))
        cost = "wastes a turn" if self._batch.on_illegal == "ignore" else "ends the game"
        answer = (
            "Each turn, choose one of the legal moves. You may think first; end your reply with the move "
            f"inside \\boxed{{}}. To give up, answer \\boxed{{{RESIGN}}}. A reply without a legal move {cost}."
        )
        paragraphs = [f"You are playing the solitaire game {game.title}.", *rules], legend(game, options), [answer]
        return "\n\n".join(map("\n".join, paragraphs))


@cache
def _recaller(rules: Rules, cards: Encoding) -> Callable[[Array, Array, Array], None]:
    show, restore, legal_moves = cards.write, rules.restore, rules.legal_moves

    def recall(states: Array, observation: Array, moves: Array) -> None:
        show(states[0], observation)
        restore(states[0], observation)
        legal_moves(states[0], moves)

    return driver(recall)
