"""Local worker processes: how many start, what reaches them, and that they end."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from helpers import COMMAND, ROOT, python, wait_for
from solitaire_agents import evaluate, load_policy
from solitaire_agents.support.parallel import as_finished, spread
from solitaire_envs import InputError

ENDLESS = """
game = "golf"
algorithm = "afterstate"
steps = 1_000_000_000
checkpoints = 50_000
validation_deals = "validation:5"
"""
LOCKING = """
import threading

LOCK = threading.Lock()

def policy(observations, masks):
    with LOCK:
        return masks.argmax(axis=1)
"""
STRATEGY = """
import my_game
from solitaire_agents.authoring import Solution, Strategy, register_strategy

register_strategy("tens", Strategy(solver=lambda game, states, nodes: Solution("unknown", [], 12345)))
"""


def workers_of(pid):
    children = psutil.Process(pid).children()
    return {each for each in children if "popen_loky" in " ".join(each.as_dict(["cmdline"], [])["cmdline"])}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_no_more_workers_start_than_there_are_jobs():
    assert list(spread(lambda job: os.getpid(), iter([0]), workers=6)) == [os.getpid()]
    before = workers_of(os.getpid())
    results = spread(abs, iter([-1, -2]), workers=6)
    assert next(results) == 1
    started = workers_of(os.getpid()) - before
    results.close()
    assert len(started) == 2 and all(map(has_ended, started))


@pytest.mark.slow
def test_workers_are_stopped_without_pgrep(tmp_path):
    script = "import time; from solitaire_agents.support.parallel import spread\n"
    script += "results = spread(time.sleep, [0, 600, 600], workers=2); next(results); results.close()"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"PATH": str(tmp_path)}, timeout=240, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_training_ends_with_its_parent(tmp_path, stop):
    (tmp_path / "r.toml").write_text(ENDLESS)
    command = [*COMMAND, "train", "r.toml", "--seeds", "0-3", "--workers", "2", "--out", "runs"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        workers = []
        try:
            wait_for(lambda: len(list(tmp_path.glob("runs/*/checkpoint.safetensors"))) == 2, parent)
            workers = workers_of(parent.pid)
            parent.send_signal(stop)
            assert parent.wait(120) == (130 if stop == signal.SIGINT else -stop)
            psutil.wait_procs(workers, 3)
            assert len(workers) == 2 and all(map(has_ended, workers))
        finally:
            for each in [parent, *(worker for worker in workers if not has_ended(worker))]:
                each.kill()
    assert sorted(path.name for path in tmp_path.glob("runs/seed*")) == ["seed0", "seed1"]


def test_jobs_come_back_as_they_end_and_none_is_lost_or_doubled():
    def job(number):
        time.sleep(0.25 * (number % 150 == 40))
        return -number

    finished = list(as_finished(job, range(500), workers=2))
    assert sorted(finished) == [(number, -number) for number in range(500)] and finished != sorted(finished)


@pytest.mark.slow
def test_a_game_and_a_strategy_reach_workers(tmp_path):
    (code := tmp_path / "code").mkdir()
    shutil.copy(ROOT / "examples/my_game.py", code)
    (code / "plans.py").write_text(STRATEGY)
    solving = "print({result['nodes'] for result in a.solve(%r, '1-32', workers=2)})"
    by_file = "import solitaire_agents as a;" + solving % "code/plans.py:tens"
    by_import = "import solitaire_agents as a, plans;" + solving % "tens"
    assert python("-c", by_file, cwd=tmp_path).stdout == python("-c", by_import, cwd=code).stdout == "{12345}\n"


@pytest.mark.slow
def test_a_policy_that_cannot_be_pickled_reaches_workers_unless_its_file_has_changed(tmp_path):
    (file := tmp_path / "mine.py").write_text(LOCKING)
    policy = load_policy(f"{file}:policy")
    alone, shared = (evaluate("golf", {"a": policy}, "test:40", workers=workers).outcomes["a"] for workers in (1, 2))
    assert (alone == shared).all()
    file.write_text(LOCKING.replace("argmax", "argmin"))
    with pytest.raises(InputError, match="has changed since"):
        pickle.loads(pickle.dumps(policy))


@pytest.mark.slow
def test_a_script_that_workers_must_import_needs_a_main_guard(tmp_path):
    shutil.copy(ROOT / "examples/my_game.py", tmp_path)
    (tmp_path / "script.py").write_text(STRATEGY + "import solitaire_agents as a; a.solve('tens', '1-32', workers=2)")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert done.returncode == 1 and 'under `if __name__ == "__main__":`' in done.stderr
