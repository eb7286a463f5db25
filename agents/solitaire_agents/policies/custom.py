"""A user's own callable as a policy."""

import inspect
from typing import Any

from solitaire_agents.policies.policy import Act, Policy
from solitaire_envs.core.errors import InputError, brief, flag
from solitaire_envs.core.game import MENU


class CustomPolicy(Policy):
    def __init__(self, player: Any) -> None:
        if inspect.isclass(player):
            try:
                player = player()
            except Exception as error:
                raise InputError(f"Cannot make a {player.__name__}: {type(error).__name__}: {error}") from error
        self.player = player
        self.needs_start = hasattr(player, "start")
        if not (callable(player) or self.needs_start):
            raise InputError(f"A policy is a callable, or has a method start(seeds); {brief(player)} is neither.")
        self.name = getattr(player, "__name__", type(player).__name__)
        self.adjust("encoding", getattr(player, "encoding", self.encoding))
        self.adjust("batched", getattr(player, "batched", self.batched))
        self.takes_states = flag("takes_states", getattr(player, "takes_states", False))
        if hasattr(player, "mask_repeats"):
            self.mask_repeats = player.mask_repeats
        if not self.batched:
            self.adjust("concurrency", getattr(player, "concurrency", self.concurrency))

    def __call__(self, observations: Any, masks: Any) -> Any:
        return (super().__call__ if self.needs_start else self.start(None))(observations, masks)

    def start(self, seeds: Any) -> Act:
        act = self.player.start(seeds) if self.needs_start else self.player
        return (lambda text, mask: act(text)) if self.reads_text and not _takes_two(act) else act

    def settings(self) -> dict[str, Any]:
        manner = {} if self.batched else {"batched": False, "concurrency": self.concurrency}
        return super().settings() | manner | ({"takes_states": True} if self.takes_states else {})

    def adjustable(self) -> list[str]:
        return ["encoding", "mask_repeats", "batched", "concurrency", "group"]

    def adjust(self, key: str, value: Any) -> None:
        if key == "encoding":
            self._reads_text = self.reads_text and value == MENU  # a text player may read the menu
            self.encoding = value
            self.batched = self.batched and not self.reads_text
        elif key == "batched":
            self.batched = flag(key, value)
        else:
            super().adjust(key, value)


def _takes_two(act: Any) -> bool:
    """A text player may leave out the mask, since its text lists the legal moves."""
    try:
        inspect.signature(act).bind("", None)
    except (TypeError, ValueError):
        return False
    return True
