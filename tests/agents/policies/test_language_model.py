"""The manual's page on language models, with the real model. It needs `transformers[serving]`, and downloads 270 MB."""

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


def test_the_fine_tuning_loop_changes_the_model():
    loop = re.search(r"```python\n(.*?)```", PAGE, re.S)[1]
    untouched = "AutoModelForCausalLM.from_pretrained(name, dtype='float32')"
    check = f"print('changed', not torch.equal(model.lm_head.weight, {untouched}.lm_head.weight))"
    shown = python("-c", f"import torch; torch.manual_seed(0)\n{loop}\n{check}").stdout
    assert "episode 1:" in shown and "changed True" in shown
