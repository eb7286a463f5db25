"""A language model behind an OpenAI-compatible chat endpoint, as a text policy."""

import copy
import dataclasses
import math
import random
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from solitaire_agents.policies.chat import Completion, Ending, Server
from solitaire_agents.policies.policy import TEXT, Policy
from solitaire_envs.core.errors import InputError, brief, flag, import_extra, one_of, whole_number
from solitaire_envs.core.game import MENU
from solitaire_envs.text import Unreadable

_OF_THE_SERVER = tuple(field.name for field in dataclasses.fields(Server))
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_OF_A_REQUEST = ("temperature", "top_p", *_TOKEN_LIMITS, "reasoning_effort")
_LONGEST_WAIT = 10**6  # seconds
_EXTRA = "extra_body"
_NOT_EXTRA = ("model", "messages", "stream", "api_key", *_OF_A_REQUEST)


class LanguageModelPolicy(Policy):
    """Each move is one request: the instructions, and the text of the position, which holds all that is known."""

    encoding = TEXT
    _reads_text = True
    batched = False
    needs_start = True
    version = 1

    def __init__(self, model: str) -> None:
        if not model or "," in model:
            raise InputError("Name a language model as llm:MODEL,base_url=URL, with each setting as key=value.")
        import_extra("openai", "llm")
        self.name = f"llm:{model}"
        self.model = model
        self.instructions = ""
        self.seeded = True
        self.chosen: dict[str, Any] = {}
        """The settings that were given. The others are left to `Server` and to the server."""

    def start(self, seeds: Any) -> "Conversation":
        return Conversation(self, int(seeds))

    def briefed(self, instructions: str) -> Policy:
        twin = copy.copy(self)
        twin.instructions = instructions
        return twin

    def settings(self) -> dict[str, Any]:
        own = {"batched": False, "concurrency": self.concurrency, "model": self.model, "seeded": self.seeded}
        return super().settings() | own | dict(sorted(self.chosen.items()))

    def adjustable(self) -> list[str]:
        return [*_OF_THE_SERVER, *_OF_A_REQUEST, _EXTRA, "seeded", "concurrency", "encoding", "mask_repeats", "group"]

    def adjust(self, key: str, value: Any) -> None:
        if key == "seeded":
            self.seeded = flag(key, value)
        elif key == "encoding":
            self.encoding = one_of(f"encoding of {self.name}", value, (TEXT, MENU))
        elif key.partition(".")[0] == _EXTRA:
            self.chosen = self.chosen | _extra_fields(key, value)
        elif key in _OF_THE_SERVER + _OF_A_REQUEST:
            self.chosen = self.chosen | {key: _checked(key, value)}
            self._server().key()  # a missing key is reported before any game, and before its name is shown
        else:
            super().adjust(key, value)

    def ask(self, text: str, seed: int) -> Completion:
        """The model's answer in one position. All goes in one user message, as some models reject a system message."""
        prompt = f"{self.instructions}\n\n{text.removeprefix(self.instructions).lstrip()}".lstrip()
        request = self._among(_OF_A_REQUEST) | {"model": self.model, "messages": [{"role": "user", "content": prompt}]}
        if self.seeded:
            request["seed"] = seed
        return self._server().complete(request | {_EXTRA: _nested(self.chosen).get(_EXTRA)})

    def token_limits(self) -> dict[str, int]:
        """The settings that bound the length of a reply."""
        return self._among(_TOKEN_LIMITS)

    def _server(self) -> Server:
        return Server(**self._among(_OF_THE_SERVER))

    def _among(self, keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: value for key, value in self.chosen.items() if key in keys}


class Conversation:
    """One game's requests."""

    def __init__(self, policy: LanguageModelPolicy, seed: int) -> None:
        self._policy = policy
        self._seeds = random.Random(seed)
        self.usage: Counter[str] = Counter()
        """The replies and their tokens; and how many were `cut_off`, `filtered`, `refused` or `over_limit`."""
        self.reasoning: list[str] = []
        """For each reply, the thinking that the server sent apart from it."""

    def __call__(self, text: Any, mask: Any = None) -> str:
        answer = self._policy.ask(text, self._seeds.getrandbits(31))
        limits = self._policy.token_limits()
        self.reasoning.append(answer.reasoning)
        self.usage.update(replies=1, prompt_tokens=answer.prompt_tokens, completion_tokens=answer.completion_tokens)
        if answer.completion_tokens > min(limits.values(), default=math.inf):
            self.usage["over_limit"] += 1
        if answer.ending is Ending.FILTERED:
            self.usage["filtered"] += 1
            return Unreadable(answer.text, "The server's content filter stopped the reply.")
        if answer.ending is Ending.REFUSED:
            self.usage["refused"] += 1
            return Unreadable(answer.refusal or answer.text, "The model refused to answer.")
        if answer.ending is Ending.CUT_OFF:
            self.usage["cut_off"] += 1
            limit = ", ".join(f"{key}={value}" for key, value in limits.items()) or "the server's own; set max_tokens"
            return Unreadable(answer.text, f"The reply was cut off by the token limit ({limit}).")
        return answer.text


def _extra_fields(key: str, value: Any) -> dict[str, Any]:
    """A server's own fields, by their dotted names. From Python they may come as one dict."""
    if isinstance(value, Mapping):
        return {path: leaf for name in value for path, leaf in _extra_fields(f"{key}.{name}", value[name]).items()}
    _, *path = key.split(".")
    if not path or not all(path):
        raise InputError(f"Give each of a server's own fields as {_EXTRA}.FIELD=VALUE, such as {_EXTRA}.top_k=40.")
    if path[0] in _NOT_EXTRA:
        raise InputError(f"{path[0]} cannot be set through {_EXTRA}.")
    return {key: value}


def _nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    """{"a.b": 1} as {"a": {"b": 1}}. Of "a" and "a.b", the shorter name wins."""
    tree: dict[str, Any] = {}
    for key in sorted(settings, reverse=True):
        *parents, leaf = key.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[leaf] = settings[key]
    return tree


def _checked(key: str, value: Any) -> Any:
    match key:
        case "base_url":
            return _checked_url(str(value))
        case "api_key_env":
            if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z_]\w*", value):
                raise InputError("api_key_env must be the name of an environment variable, not the key itself.")
            return value
        case "max_retries":
            return whole_number(key, value, least=0)
        case "max_tokens" | "max_completion_tokens":
            return whole_number(key, value)
        case "reasoning_effort":
            return str(value).lower()
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise InputError(f"{key} must be a number from 0, not {brief(value)}.")
    if key in ("timeout", "max_wait") and value > _LONGEST_WAIT:
        raise InputError(f"{key} must be at most {_LONGEST_WAIT:,} seconds, not {brief(value)}.")
    return value


def _checked_url(url: str) -> str:
    """Results record it, so it must hold no secret. Nor does a message repeat it."""
    try:
        parts = urlsplit(url)
        fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fits = False
    if "@" in url or "?" in url:
        raise InputError("base_url must hold no password or query. Put the key in a variable, named by api_key_env.")
    if not fits:
        raise InputError("base_url must be an address such as http://localhost:8000/v1.")
    return url
