"""One request to an OpenAI-compatible chat server: its key, its retries, and the forms that its answer takes."""

import email.utils
import json
import logging
import math
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

import pydantic

from solitaire_envs.core.errors import InputError, abridged, import_extra

OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"
_NO_KEY = "none"  # the client wants a key even for a server that needs none
_SHORTEST_SECRET = 8  # a shorter key is a stand-in, and may well occur in a reply
_FIRST_PAUSE = 0.5  # seconds; it doubles with each retry
_LONGEST_PAUSE = 60.0
_RATE_LIMITED = 429
_PASSING_STATUSES = (408, 409)  # besides 500 and above
_LONGEST_ANSWER = 2**26  # bytes
_log = logging.getLogger(__name__)


class ServerError(InputError):
    """The server gave no answer, even after retries. This never counts as a move."""


class Ending(Enum):
    """Why a reply ended. Any `finish_reason` that is not listed here is the server's failure."""

    WHOLE = ("stop", "stop_sequence", "eos", "eos_token", "end_turn")
    CUT_OFF = ("length", "model_length", "max_tokens")
    FILTERED = ("content_filter",)
    REFUSED = ("refusal",)


_ENDINGS = {reason: ending for ending in Ending for reason in ending.value}


class Completion(NamedTuple):
    """A model's answer, with the key blanked out."""

    text: str
    reasoning: str
    """The thinking that the server sent apart from the text."""
    ending: Ending
    refusal: str
    prompt_tokens: int
    completion_tokens: int


class _Failure(Exception):
    """One attempt failed."""

    def __init__(self, reason: str, *, may_pass: bool = False, rate_limited: bool = False, asked: float = 0.0) -> None:
        self.reason = reason
        self.may_pass = may_pass
        self.rate_limited = rate_limited
        self.asked = asked
        """The seconds that the server asked us to wait."""


@dataclass(frozen=True)
class Server:
    """Where requests go, and how patient they are. docs/language_models.md explains the fields."""

    base_url: str | None = None
    api_key_env: str | None = None
    timeout: float = 600
    max_retries: int = 2
    max_wait: float = 900

    def complete(self, request: Mapping[str, Any]) -> Completion:
        """The answer to a request, whose keys are those of the client's `chat.completions.create`."""
        retries = 0
        waits = 0
        waited = 0.0
        while True:
            try:
                return self._attempt(request)
            except _Failure as caught:
                failure = caught
            if failure.rate_limited:
                pause = max(failure.asked, _backoff(waits))
                waits += 1
            elif failure.may_pass and retries < self.max_retries:
                pause = failure.asked or _backoff(retries)
                retries += 1
            else:
                raise self._error(failure.reason)  # outside the handler, which would chain a text that holds the key
            if waited + pause > self.max_wait:
                limit = f"A wait of {pause:,.0f} s more would pass the limit, max_wait={self.max_wait:g}."
                raise self._error(f"{limit} {failure.reason}")
            if failure.rate_limited:
                _log.warning("The server limits the rate of requests (429). Waiting %s s.", f"{pause:,g}")
            time.sleep(pause)
            waited += pause

    def key(self) -> str:
        """OpenAI's key goes to no server that a spec names."""
        if self.api_key_env is None:
            return _NO_KEY if self.base_url else _variable(OPENAI_KEY_VARIABLE) or _NO_KEY
        if not _variable(self.api_key_env):
            name = self.api_key_env if self.api_key_env.isupper() else "that api_key_env names"  # it may be a key
            raise ServerError(f"The environment variable {name} is not set. It must hold the server's key.")
        return _variable(self.api_key_env)

    def _attempt(self, request: Mapping[str, Any]) -> Completion:
        openai = import_extra("openai", "llm")
        key = self.key()
        try:
            client = _client(key, self.base_url, self.timeout)
            text, asked = _within(self.timeout, lambda deadline: _fetch(client, request, deadline))
        except (TimeoutError, openai.APITimeoutError):
            raise _Failure(f"The server gave no answer within timeout={self.timeout:g} s.", may_pass=True) from None
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:  # its text may quote half a key
            raise _Failure(f"The server refused access ({error.status_code}). {self._key_advice()}") from None
        except openai.APIStatusError as error:
            raise _Failure(
                f"The request failed ({error.status_code}): {error.body or 'the server gave no reason.'}",
                may_pass=error.status_code >= 500 or error.status_code in _PASSING_STATUSES,
                rate_limited=error.status_code == _RATE_LIMITED and error.code != "insufficient_quota",
                asked=_retry_after(error.response.headers),
            ) from None
        except openai.APIConnectionError as error:
            reason = f"The server gave no answer: {error.message} {error.__cause__ or ''}"
            raise _Failure(reason, may_pass=True) from None
        except (openai.OpenAIError, ValueError) as error:
            raise _Failure(f"The request failed: {error}") from None
        return _parse(self._without_key(text), asked)

    def _key_advice(self) -> str:
        if self.base_url and not self.api_key_env:
            return f"Name the variable that holds its key with api_key_env=NAME; {OPENAI_KEY_VARIABLE} is not sent."
        return f"Check the variable {self.api_key_env or OPENAI_KEY_VARIABLE}."

    def _without_key(self, text: str) -> str:
        key = self.key()
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text

    def _error(self, reason: str) -> ServerError:
        return ServerError(abridged(self._without_key(reason.strip()), 500))


@lru_cache(maxsize=16)
def _client(key: str, base_url: str | None, timeout: float) -> Any:
    """It never retries by itself: it would wait out a 429 in silence, and take an error with status 200 for a reply."""
    openai = import_extra("openai", "llm")
    account = ("OpenAI-Organization", "OpenAI-Project") if base_url else ()  # which it reads from the environment
    headers = dict.fromkeys(account, openai.Omit())
    return openai.OpenAI(api_key=key, base_url=base_url, timeout=timeout, max_retries=0, default_headers=headers)


def _within(seconds: float, job: Callable[[float], Any]) -> Any:
    """`job(deadline)`, or a TimeoutError. The client's own timeout starts anew with each byte that a server sends."""
    outcome: Future[Any] = Future()
    deadline = time.monotonic() + seconds

    def run() -> None:
        try:
            outcome.set_result(job(deadline))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _fetch(client: Any, request: Mapping[str, Any], deadline: float) -> tuple[str, float]:
    """The body of the answer, and the wait that it asks for. Past the deadline it hangs up."""
    body = bytearray()
    with client.chat.completions.with_streaming_response.create(**request) as response:
        try:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline or len(body) > _LONGEST_ANSWER:
                    break
            else:
                return body.decode(errors="replace"), _retry_after(response.headers)
        except Exception as error:  # the client leaves these to its transport, whose types vary
            raise _Failure(f"The server broke off its answer: {error}", may_pass=True) from None
    if len(body) > _LONGEST_ANSWER:
        raise _Failure(f"The server's answer is longer than {_LONGEST_ANSWER >> 20} MiB.")
    raise TimeoutError


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _backoff(attempts: int) -> float:
    return min(_FIRST_PAUSE * 2.0 ** min(attempts, 16), _LONGEST_PAUSE)


def _retry_after(headers: Mapping[str, str]) -> float:
    """The wait that the server asks for, which it may give in milliseconds, in seconds or as a date."""
    text = headers.get("retry-after", "0")
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif ":" in text:
            seconds = math.ceil(email.utils.parsedate_to_datetime(text).timestamp() - time.time())
        else:
            seconds = float(text)
    except ValueError:
        return 0.0
    return seconds if seconds > 0 else 0.0


class _Chunk(pydantic.BaseModel):
    type: str = "text"
    text: str | None = None
    thinking: "str | list[_Chunk] | None" = None
    refusal: str | None = None


class _Message(pydantic.BaseModel):
    content: str | list[_Chunk] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    refusal: str | None = None


class _Choice(pydantic.BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Usage(pydantic.BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Body(pydantic.BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


def _parse(text: str, asked: float) -> Completion:
    """Read a body that came with status 200. Gateways send their providers' errors that way too."""
    try:
        body = _Body.model_validate(json.loads(text))
    except (ValueError, RecursionError):
        body = _Body()
    choice = body.choices[0] if body.choices else _Choice()
    if error := body.error or choice.error:
        raise _Failure(f"The server reported an error: {error}", may_pass=True, asked=asked)
    if choice.message is None and choice.finish_reason is None:
        raise _Failure("The server's answer is not a chat completion. Does base_url end in /v1?")
    ending = _ENDINGS.get(str(choice.finish_reason).lower())
    if ending is None or (ending is Ending.WHOLE and choice.message is None):
        reason = f"The server broke off its answer, with the finish_reason {choice.finish_reason!r}."
        raise _Failure(reason, may_pass=True, asked=asked)
    message = choice.message or _Message()
    usage = body.usage or _Usage()
    chunks = message.content if isinstance(message.content, list) else []
    thoughts = [_text_of(chunk.thinking or chunk.text) for chunk in chunks if chunk.type in ("thinking", "reasoning")]
    refusal = message.refusal or "".join(chunk.refusal or "" for chunk in chunks)
    return Completion(
        text=_text_of(message.content),
        reasoning=message.reasoning_content or message.reasoning or "".join(thoughts),
        ending=Ending.REFUSED if refusal and ending is not Ending.FILTERED else ending,
        refusal=refusal,
        prompt_tokens=usage.prompt_tokens or 0,
        completion_tokens=usage.completion_tokens or 0,
    )


def _text_of(content: str | list[_Chunk] | None) -> str:
    if isinstance(content, list):
        return "".join(chunk.text or "" for chunk in content if chunk.type == "text")
    return content or ""
