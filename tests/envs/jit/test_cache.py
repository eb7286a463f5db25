"""What names a file of the cache, who compiles it, and when it leaves."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from helpers import ROOT, python

DAY = 24 * 3600
DRIVERS = """
import numpy as np
from solitaire_envs.jit.compiling import driver, subroutine
from solitaire_envs.jit.machine import dot

def times(factor):
    @subroutine
    def scale(values):
        for i in range(len(values)):
            values[i] = values[i] * factor + values[i - 1] // 1000

    def twice(values):
        scale(values)
        scale(values[:1])
        return values[-1]

    return driver(twice)

def use(factor):
    return times(factor)(np.ones(3, np.int64))

@driver
def length(values):
    return dot(values, values)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "drivers.py").write_text(DRIVERS)

    def run(code, **variables):
        variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        return python("-B", "-c", f"from drivers import *\n{code}", cwd=tmp_path, **variables)

    return run


@pytest.fixture
def copy_of_the_envs(tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "envs", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "envs"


@pytest.mark.slow
def test_an_edit_to_the_compiler_itself_takes_effect(run, copy_of_the_envs):
    def after_editing(name, old, new):
        source = copy_of_the_envs / "solitaire_envs/jit" / name
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))
        done = run("print(length(np.ones(32, np.float32)))", PYTHONPATH=str(copy_of_the_envs))
        return float(done.stdout), "compiling" in done.stderr

    assert after_editing("machine.py", "", "") == (32, True)
    assert after_editing("machine.py", "", "") == (32, False)
    assert after_editing("machine.py", "LANES = 32", "LANES = 16") == (16, True)
    assert after_editing("linking.py", "passes.run(", "0 and passes.run(") == (16, True)
    assert after_editing("compiling.py", '"error_model": "numpy"', '"error_model": "python"') == (16, True)


@pytest.mark.slow
def test_closures_that_two_processes_compiled_keep_their_own_code(run):
    assert [run(f"print(use({factor}))").stdout for factor in (2, 3)] == ["2\n", "3\n"]
    both = run("print(use(2), use(3))")
    assert (both.stdout, both.stderr) == ("2 3\n", "")


@pytest.mark.slow
def test_processes_that_start_at_once_compile_a_part_once(run, tmp_path):
    script = """
import os, pathlib, time
from drivers import *
from numba.core import event

class Slow(event.Listener):
    def on_start(self, event): time.sleep(0.5)
    def on_end(self, event): pass

event.register("numba:compile", Slow())
twice = times(2)
pathlib.Path(f"{os.getpid()}.ready").touch()
while len(list(pathlib.Path().glob("*.ready"))) < 3:
    time.sleep(0.01)
print(twice(np.ones(3, np.int64)), twice.stats.cache_misses.total())
"""
    place = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    processes = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, **place) for _ in range(3)]
    assert sorted(process.communicate()[0] for process in processes) == [b"2 0\n", b"2 0\n", b"2 1\n"]


@pytest.mark.slow
def test_a_file_system_without_locks_still_keeps_the_code(run):
    no_locks = """
import errno, fcntl
def flock(*arguments): raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = flock
print(use(2))
"""
    first, second = run(no_locks), run(no_locks)
    assert first.stdout == second.stdout == "2\n" and "compiling" in first.stderr and second.stderr == ""


@pytest.mark.slow
def test_an_image_whose_package_is_read_only_uses_the_code_beside_it(run, copy_of_the_envs, tmp_path):
    place = {"PYTHONPATH": str(copy_of_the_envs), "NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path / "home")}
    run("use(2)", **place)
    read_only = """
import sys
def refuse(event, arguments):  # permissions would not stop root
    if event == "open" and "jit/__pycache__" in str(arguments[0]) and arguments[2] & 3:
        raise PermissionError
sys.addaudithook(refuse)
"""
    assert run(read_only + "use(2)", **place).stderr == ""
    assert "reuse" in run(read_only + "use(3)", **place).stderr
    assert len(list((tmp_path / "home").rglob("*.nbc"))) == 1


@pytest.mark.slow
def test_only_what_nobody_used_lately_or_since_an_upgrade_leaves_the_cache(run, copy_of_the_envs, tmp_path):
    def date(paths, days_ago):
        for path in paths:
            os.utime(path, (time.time() - days_ago * DAY,) * 2)

    def file_of(name, days_ago):
        (path := folder / f"{name}_{'0' * 16}-{'0' * 32}.nbc").touch()
        date([path], days_ago)
        return path

    place = {"PYTHONPATH": str(copy_of_the_envs)}
    folder = tmp_path / "cache/solitaire-rl"
    run("use(2)", **place)
    (in_use,) = folder.glob("*.nbc")
    (foreign := folder / "notes.nbc").touch()
    date([in_use, foreign], 100)
    outdated, idle, of_another_version = file_of("outdated", 100), file_of("idle", 30), file_of("another", 3)

    date(copy_of_the_envs.rglob("*.py"), 50)
    run("use(2), use(3)", **place)
    assert not outdated.exists() and in_use.exists() and idle.exists()
    date(copy_of_the_envs.rglob("*.py"), 0)
    run("use(4)", **place)
    assert not idle.exists() and of_another_version.exists() and foreign.exists()


AHEAD = """
import functools, os, pathlib, time
from drivers import *
from solitaire_envs.jit.ahead import CompilingAhead

print("the script runs")  # it has no guard, so a process that imported it would start it again
pathlib.Path(f"{os.getpid()}.ran").touch()

def job():
    length(np.ones(32, np.float32))
    while not list(pathlib.Path("cache").rglob("twice*.nbc")):
        time.sleep(0.05)
    twice = times(5)
    print(twice(np.ones(3, np.int64)), twice.stats.cache_misses.total())

CompilingAhead(job, [functools.partial(use, 5)])()
"""


@pytest.mark.slow
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs a second core")
def test_another_core_compiles_what_a_job_will_need(run, tmp_path):
    (tmp_path / "script.py").write_text(AHEAD)
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "LOKY_MAX_CPU_COUNT": "2"}
    process = subprocess.Popen(
        [sys.executable, "script.py"], cwd=tmp_path, env=os.environ | variables, stdout=subprocess.PIPE, text=True
    )
    try:
        assert process.communicate(timeout=240)[0] == "the script runs\n5 0\n"
    finally:
        process.kill()
    assert len(list(tmp_path.glob("*.ran"))) == 1
