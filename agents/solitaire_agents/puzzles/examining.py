"""Putting puzzles to text policies, beside a random and a greedy baseline."""

import hashlib
import json
import random
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.evaluation.resuming import who_is
from solitaire_agents.policies.llm import Conversation
from solitaire_agents.policies.loading import load_policy
from solitaire_agents.policies.policy import TEXT, Policy
from solitaire_agents.puzzles.finding import GREEDY_MOVES, greedy_choice
from solitaire_agents.puzzles.puzzle import FINISH, Puzzle, as_reply, game_of, score_puzzle
from solitaire_agents.puzzles.scores import GREEDY, RANDOM, Answer, Scores
from solitaire_agents.puzzles.workbench import workbench_for
from solitaire_agents.support.journal import Journal, Record, journalling
from solitaire_agents.support.parallel import on_threads
from solitaire_agents.support.progress import progress_bar
from solitaire_envs.core.errors import InputError, brief, printable
from solitaire_envs.jit.chance import stream_of, substreams

_RANDOM_MOVES_FOR_A_MOVE = 3  # of the solution


class Examination:
    """Some puzzles, and the policies that are to answer them."""

    def __init__(self, puzzles: Sequence[Puzzle], specs: Sequence[Any], seed: int) -> None:
        self.puzzles = puzzles
        self.policies = [_text_policy(spec) for spec in dict.fromkeys(specs)]
        self.seed = seed
        self._seeds = substreams(stream_of(seed, "puzzles"), np.arange(len(puzzles))).view(np.uint64).tolist()
        self._digest = hashlib.sha256(json.dumps(puzzles, sort_keys=True).encode()).hexdigest()

    def journal(self, path: Path | None, resume: bool) -> Any:
        """The context of its `Journal`. No reply is asked for twice, so a policy's code must not have changed."""
        code = [hashlib.sha256(file.read_bytes()).hexdigest() for each in self.policies for file in each.files]
        terms = {"puzzles": self._digest, "seed": self.seed, **who_is(self.policies), "code": code}
        return journalling(path, "puzzles", {"puzzles": terms}, resume)

    def run(self, journal: Journal) -> Scores:
        answers = {
            policy.name: self._answers_of(policy, journal, str(number)) for number, policy in enumerate(self.policies)
        }
        with progress_bar() as bar:
            for name, baseline in (GREEDY, _greedy_reply), (RANDOM, _random_reply):
                pairs = bar.track(list(zip(self.puzzles, self._seeds, strict=True)), description=name)
                answers[name] = [_answer(puzzle, baseline(puzzle, seed)) for puzzle, seed in pairs]
        settings = {policy.name: policy.settings() for policy in self.policies}
        return Scores(self.puzzles, self._digest, self.seed, answers, settings)

    def _answers_of(self, policy: Policy, journal: Journal, part: str) -> list[Answer]:
        def ask(index: int) -> tuple[int, Answer]:
            return index, _ask(policy, self.puzzles[index], self._seeds[index], index + 1)

        saved = journal.read(part)
        answers = {index: Answer(**each) for index, each in saved if each.keys() == set(Answer._fields)}
        rest = [index for index in range(len(self.puzzles)) if index not in answers]
        with closing(on_threads(ask, rest, policy.concurrency)) as finished, progress_bar() as bar:
            for index, answer in bar.track(finished, len(rest), description=printable(policy.name)):
                answers[index] = answer
                journal.try_to_add(Record(part, index, 1, answer._asdict()))
        return [answers[index] for index in range(len(self.puzzles))]


def _text_policy(spec: Any) -> Policy:
    policy = load_policy(spec)
    if policy.encoding != TEXT:
        raise InputError(
            f"{policy.name} cannot answer puzzles, which are text. Name a model as llm:MODEL,base_url=URL, or a "
            f"function from a prompt to a reply as file.py:name,encoding=text. {GREEDY} and {RANDOM} always answer."
        )
    return policy


def _ask(policy: Policy, puzzle: Puzzle, seed: int, number: int) -> Answer:
    """A server's failure, or a policy's, stops the run. It is never scored."""
    failed = f"The policy {policy.name} failed at puzzle {number:,}"
    try:
        act: Callable[..., Any] = policy.start(seed)  # type: ignore[arg-type]
        reply = act(puzzle["prompt"], None)
    except (Exception, SystemExit) as error:
        raise InputError(f"{failed}: {type(error).__name__}: {error}") from error
    if not isinstance(reply, str):
        raise InputError(f"{failed}: it returned {brief(reply)}, and a text policy answers with a string.")
    return _answer(puzzle, reply, act.usage if isinstance(act, Conversation) else None)


def _answer(puzzle: Puzzle, reply: str, usage: Counter[str] | None = None) -> Answer:
    return Answer(bool(score_puzzle(puzzle, reply)), str(reply), dict(usage or {}))


def _greedy_reply(puzzle: Puzzle, seed: int) -> str:
    bench = workbench_for(game_of(puzzle))
    state = bench.state_of(puzzle["position"])
    line = bench.greedy_line(state, GREEDY_MOVES) if puzzle["kind"] == FINISH else greedy_choice(bench, state)
    return as_reply(list(map(bench.game.action_name, line)))


def _random_reply(puzzle: Puzzle, seed: int) -> str:
    bench = workbench_for(game_of(puzzle))
    moves = _RANDOM_MOVES_FOR_A_MOVE * puzzle["length"] if puzzle["kind"] == FINISH else 1
    walk = bench.random_walk(bench.state_of(puzzle["position"]), moves, random.Random(seed))
    return as_reply([bench.game.action_name(action) for action, _ in walk])
