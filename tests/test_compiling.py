"""Start-up and Numba's cache, each in a fresh process."""

import shutil

from helpers import ROOT, python

PLAY = """
import gymnasium as gym, hashlib, numpy as np, sys
digest = hashlib.md5()
for name in sys.argv[1:]:
    env = gym.make("solitaire_envs:" + name, mask_repeats=True)
    observation, info = env.reset(seed=0)
    for step in range(25):
        legal = np.flatnonzero(info["action_mask"])
        observation, *_, info = env.step(legal[step * 7 % len(legal)])
        digest.update(observation.round(4).tobytes())
assert not {"torch", "solitaire_agents", "PIL", "pygame"} & set(sys.modules)
print(digest.hexdigest())
"""


def test_a_second_start_compiles_nothing_but_an_edit_to_a_callee_does(tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "envs", ignore=shutil.ignore_patterns("__pycache__"))
    variables = {"PYTHONPATH": str(tmp_path / "envs"), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (python("-c", PLAY, "Golf-v0", **variables) for _ in range(2))
    assert "compiling" in first.stderr and second.stderr == "" and first.stdout == second.stdout
    rules = tmp_path / "envs/solitaire_envs/games/golf/rules.py"
    rules.write_text(rules.read_text().replace("distance == 1", "distance == 2"))
    assert python("-c", PLAY, "Golf-v0", **variables).stdout != first.stdout


def test_with_no_writable_folder_the_envs_still_work():
    # Permissions do not stop root, so leave Numba only a cache location that never applies.
    done = python("-c", PLAY, "Golf-v0", NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator")
    assert "compiling" in done.stderr and done.stdout == python("-c", PLAY, "Golf-v0").stdout


def test_the_rules_give_the_same_games_as_plain_python():
    games = "AcesUp-v0", "LuckyPiles-v0", "Golf-v0", "MonteCarlo-v0"
    assert python("-c", PLAY, *games, NUMBA_DISABLE_JIT="1").stdout == python("-c", PLAY, *games).stdout


def test_help_imports_neither_torch_nor_numba():
    log = python("-X", "importtime", ROOT / "evaluate.py", "--help").stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported and not {"torch", "numba"} & imported


def test_evaluating_imports_no_extra():
    script = "import sys, solitaire_agents as a; a.evaluate('aces_up', deals=1); print(*sys.modules)"
    assert not {"torch", "ray", "minari", "pygame", "torchrl"} & set(python("-c", script).stdout.split())
