"""Start-up and Numba's cache, each in a fresh process."""

import shutil

import pytest

from helpers import ROOT, python
from solitaire_envs.jit.compiling import driver, jitable

PLAY = """
import gymnasium as gym, hashlib, numpy as np, sys
digest = hashlib.md5()
for argument in sys.argv[1:]:
    name, _, encoding = argument.partition(",")
    options = {"encoding": encoding} if encoding else {}
    env = gym.make("solitaire_envs:" + name, mask_repeats=True, **options)
    observation, info = env.reset(seed=0)
    for step in range(25):
        legal = np.flatnonzero(info["action_mask"])
        observation, *_, info = env.step(legal[step * 7 % len(legal)])
        digest.update(observation.round(4).tobytes())
assert not {"torch", "solitaire_agents", "PIL", "pygame"} & set(sys.modules)
print(digest.hexdigest())
"""


@pytest.mark.slow
def test_a_second_start_compiles_nothing_but_an_edit_to_a_callee_does(tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "envs", ignore=shutil.ignore_patterns("__pycache__"))
    # The first start has no .pyc files, as in a fresh clone, and the second has them.
    variables = {"PYTHONPATH": str(tmp_path / "envs"), "NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": ""}
    first, second = (python("-c", PLAY, "Golf-v0", **variables) for _ in range(2))
    assert "compiling" in first.stderr and second.stderr == "" and first.stdout == second.stdout
    rules = tmp_path / "envs/solitaire_envs/games/golf/rules.py"
    rules.write_text(rules.read_text().replace("distance == 1", "distance == 2"))
    assert python("-c", PLAY, "Golf-v0", **variables).stdout != first.stdout


HELPERS = """
import enum, numba, numpy as np
from numba.extending import register_jitable

class Suit(enum.IntEnum):
    TRUMPS = {enum}

TABLES = (np.where(np.arange(2000) == 1000, {table}, 0),)

@numba.njit
def compiled():
    return {njit}

@register_jitable
def registered():
    return {registered}
"""
STUB = """
from numba.extending import overload

def stub(): pass

@overload(stub)
def _():
    return lambda: {overload}
"""
USER = """
import helpers
from helpers import TABLES, Suit, compiled
from stubs import stub
from solitaire_envs.jit.compiling import driver, jitable

@jitable
def inner_rule():
    def inner():
        return helpers.registered()
    return inner()

def through(rule):
    rule = jitable(rule)
    return driver(lambda: rule())

def enum_rule(): return Suit.TRUMPS + 0
def table_rule(): return TABLES[0][1000]
def njit_rule(): return compiled()
def stub_rule(): return stub()
def nested_rule(): return inner_rule()

print(*(through(rule)() for rule in (enum_rule, table_rule, njit_rule, nested_rule, stub_rule)))
"""


@pytest.fixture
def run_user(tmp_path):
    (tmp_path / "user.py").write_text(USER)

    def run(value):
        values = dict.fromkeys(["enum", "table", "njit", "registered", "overload"], value)
        (tmp_path / "helpers.py").write_text(HELPERS.format(**values))
        (tmp_path / "stubs.py").write_text(STUB.format(**values))
        done = python("-B", "-c", "import user", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        assert done.stdout.split() == [str(value)] * 5
        return done.stderr

    return run


@pytest.mark.slow
def test_an_edit_to_any_kind_of_helper_takes_effect(run_user):
    assert ["compiling" in run_user(value) for value in (1, 1, 2)] == [True, False, True]


def test_damaged_cache_files_are_replaced(run_user, tmp_path):
    run_user(1)
    cut, zeroed, *_ = sorted((tmp_path / "cache").rglob("*.nbc"))
    cut.write_bytes(cut.read_bytes()[:40])
    content = zeroed.read_bytes()
    zeroed.write_bytes(content[:512] + bytes(1024) + content[1536:])
    assert "compiling" in run_user(1) and run_user(1) == ""


def test_a_rule_can_print_and_raise_when_compiled(capsys):
    @jitable
    def rule(number):
        print("card", number)
        if number > 52:
            raise ValueError("no such card")

    entry = driver(lambda number: rule(number))
    entry(7)
    with pytest.raises(ValueError, match="no such card"):
        entry(53)
    assert capsys.readouterr().out == "card 7\ncard 53\n"


def test_importing_us_leaves_numba_as_it_was():
    script = """
import solitaire_envs, numba
from numba.experimental import jitclass

@jitclass([("count", numba.int64)])
class Counter:
    def __init__(self):
        self.count = 3

print(Counter().count)
"""
    done = python("-c", script)
    assert (done.stdout, done.stderr) == ("3\n", "")


@pytest.mark.slow
def test_with_no_writable_folder_the_envs_still_work():
    done = python("-c", PLAY, "Golf-v0", NUMBA_CACHE_DIR=f"{__file__}/cache")  # permissions would not stop root
    assert "every start does" in done.stderr and "reuse" not in done.stderr
    assert done.stdout == python("-c", PLAY, "Golf-v0").stdout


@pytest.mark.slow
def test_the_rules_give_the_same_games_as_plain_python():
    games = "AcesUp-v0", "LuckyPiles-v0", "Golf-v0", "MonteCarlo-v0", "Spider-v0", "EightOff-v0"
    games += "Solitaire-v0", "Klondike-v0,menu"
    assert python("-c", PLAY, *games, NUMBA_DISABLE_JIT="1").stdout == python("-c", PLAY, *games).stdout


def test_help_imports_neither_torch_nor_numba():
    log = python("-X", "importtime", ROOT / "evaluate.py", "--help").stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported and not {"torch", "numba"} & imported


@pytest.mark.slow
def test_evaluating_imports_no_extra():
    script = "import sys, solitaire_agents as a; a.evaluate('aces_up', deals=1); print(*sys.modules)"
    assert not {"torch", "ray", "minari", "pygame", "torchrl"} & set(python("-c", script).stdout.split())
