"""`solitaire-rl compile`, and an evaluation's first use of all cores, each with a cache of its own."""

import os
import subprocess

import pytest

from helpers import COMMAND, python

pytestmark = pytest.mark.slow
USES = """
import gymnasium as gym
from solitaire_agents import evaluate, make_sb3_vec_env, solve, train

env = gym.make("solitaire_envs:AcesUp-v0", encoding="planes")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
envs = make_sb3_vec_env("aces_up", 8, mask_repeats=True)
envs.reset()
envs.step([20] * 8)
evaluate("aces_up", ["random", "search", "pretrained", "pretrained+search"], "test:40", options={"fill_gaps": True})
solve("aces_up", "test:3", nodes=1000)
train("aces_up_afterstate", "run", steps=5000, checkpoints=1, validation_deals="validation:40")
"""
# It has no guard. Its own policy plays first, and waits until the other core has nothing left to compile.
SCRIPT = """
import pathlib, time, psutil
from solitaire_agents import evaluate

def largest():
    return max(pathlib.Path("cache").rglob("*.nbc"), key=lambda path: path.stat().st_size)

def patient(observations, masks):
    while not compiled_ahead and psutil.Process().children():
        time.sleep(0.05)
    compiled_ahead.append(largest())
    return masks.argmax(axis=1)

with open("started.txt", "a") as file:
    file.write("once")
compiled_ahead = []
result = evaluate("golf", [patient, "pretrained"], "test:100")
print(compiled_ahead[0] == largest(), result.outcomes["pretrained"]["won"].sum())
"""


def test_after_compile_a_game_compiles_nothing(tmp_path):
    place = {"cwd": tmp_path, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (python(*COMMAND[1:], "compile", "aces_up", "--workers", n, **place) for n in (2, 1))
    parts = len(list(tmp_path.rglob("*.nbc")))
    assert first.stdout == f"Compiled {parts} parts into {tmp_path}/cache/solitaire-rl.\n"
    assert all(line.startswith("compiling: ") for line in first.stderr.splitlines())
    assert "already" in second.stdout
    assert "compiling" not in python("-c", USES, **place).stderr


def test_compile_refuses_a_folder_that_it_cannot_write():
    variables = os.environ | {"NUMBA_CACHE_DIR": f"{__file__}/cache"}
    done = subprocess.run([*COMMAND, "compile", "golf"], env=variables, capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.startswith(f"Error: Cannot write to {__file__}")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs a second core")
def test_an_evaluation_has_its_planner_compiled_ahead(tmp_path):
    from solitaire_agents import evaluate

    (tmp_path / "script.py").write_text(SCRIPT)
    done = python("script.py", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"), LOKY_MAX_CPU_COUNT="2")
    wins = evaluate("golf", "pretrained", "test:100").outcomes["pretrained"]["won"].sum()
    assert done.stdout == f"True {wins}\n" and (tmp_path / "started.txt").read_text() == "once"
