"""The manual's page on language models, with the real model. It downloads 270 MB.

It needs `transformers[serving]`, and the extras `trl` and `verifiers`.
"""

import asyncio
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys

import pytest

from helpers import ROOT, python, wait_for

pytestmark = pytest.mark.slow
PAGE = (ROOT / "docs/language_models.md").read_text()


@pytest.fixture
def server_url():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    serve = re.search(r"`transformers (serve .*?)`", PAGE)[1].split()
    where = "--host", address[0], "--port", str(address[1])
    command = [sys.executable, "-m", "transformers.cli.transformers", *serve, *where]
    with subprocess.Popen(command, start_new_session=True) as server:
        try:
            wait_for(listening, server, seconds=900)
            yield f"http://{address[0]}:{address[1]}/v1"
        finally:
            os.killpg(server.pid, signal.SIGKILL)  # the model runs in a child process


def test_a_real_model_plays_behind_a_real_server(cli, tmp_path, server_url):
    command = re.search(r"```sh\n(.*?)```", PAGE, re.S)[1].replace("\\\n", "").replace("test:10", "test:2")
    assert "http://localhost:8000/v1" in command
    cli(*shlex.split(command.replace("http://localhost:8000/v1", server_url))[1:], "--max-steps", 2)
    usage = json.loads((tmp_path / "smol.json").read_text())["results"][0]["usage"]
    games = [json.loads(line) for line in (tmp_path / "smol.jsonl").read_text().splitlines()[:2]]
    replies = [reply for game in games for reply in game["replies"]]
    assert all(replies) and len(replies) == usage["replies"] == sum(len(g["moves"]) + g["illegal"] for g in games)
    assert usage["prompt_tokens"] > 200 * len(replies) and 0 < usage["completion_tokens"] <= 32 * len(replies)


@pytest.mark.parametrize(("example", "reward"), [("grpo_puzzles", "solved"), ("grpo_games", "progress")])
def test_trl_takes_steps_with_our_rewards(tmp_path, example, reward):
    small = "--steps", 2, "--group", 2, "--tokens", 4, "--out", tmp_path
    python(ROOT / f"examples/{example}.py", *small, *(("--games", "yukon") if example == "grpo_puzzles" else ()))
    log = json.loads((tmp_path / "checkpoint-2/trainer_state.json").read_text())["log_history"]
    assert [line["step"] for line in log if f"rewards/{reward}/mean" in line] == [1, 2]


def test_verifiers_loads_the_tasks_and_scores_replies(monkeypatch):
    """Only the taskset is ours. The runner of verifiers is left out, as its defaults are remote services."""
    import verifiers.v1 as vf
    from transformers import pipeline

    monkeypatch.syspath_prepend(ROOT / "examples")
    from verifiers_puzzles import PuzzleConfig, PuzzleTaskset

    def reward(task, reply):
        about = {"task": {"type": "PuzzleTask", "data": task.data}, "agent": {"config": {}}}
        trace = vf.Trace(**about, root_reply=reply)
        asyncio.run(task.score(trace))
        return trace.reward

    tasks = list(PuzzleTaskset(PuzzleConfig(games="yukon", count=2, length=5)))
    assert [reward(task, rf"\boxed{{{', '.join(task.data.puzzle['solution'])}}}") for task in tasks] == [1, 1]
    model = pipeline("text-generation", "HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32")
    (answer,) = model([{"role": "user", "content": tasks[0].data.prompt}], max_new_tokens=4)
    assert reward(tasks[0], answer["generated_text"][-1]["content"]) == 0  # four tokens cannot hold five moves
