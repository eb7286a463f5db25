"""The examples and the extras, against the real libraries."""

import json
import os
import re
import shlex

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from helpers import ROOT, python

pytestmark = pytest.mark.slow
EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(
    ("example", "row"),
    [("sb3_maskable_ppo.py", "MaskablePPO"), ("curriculum.py", "MaskablePPO"), ("torch_ppo.py", "torch_ppo")],
)
def test_examples_that_end_in_an_evaluation(example, row):
    assert re.search(rf"^{row}( •)? +\d+ +500 ", python(EXAMPLES / example, 8192).stdout, re.M)


@pytest.mark.parametrize(
    "example", ["torchrl_ppo.py", "tianshou_dqn.py", pytest.param("rllib_ppo.py", marks=pytest.mark.rllib)]
)
def test_examples_that_raise_their_return_without_an_illegal_move(example):
    returns = [float(value) for value in re.findall(r"mean return (\S+)", python(EXAMPLES / example, 8000).stdout)]
    assert len(returns) >= 4 and returns[-1] > returns[0] + 0.03


def test_dqn_learns_freecell_with_no_masks():
    wins = re.search(r"^dqn\D+(\d+) +100 ", python(EXAMPLES / "sb3_dqn.py", 50_000, "validation:100").stdout, re.M)
    assert int(wins[1]) >= 15


def test_the_readme_example_runs():
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    assert re.fullmatch(r"(True|False) \d+\n", python("-c", code).stdout)


@pytest.mark.parametrize(("page", "shown"), [("envs.md", "t2>x"), ("evaluation.md", "first_legal")])
def test_the_examples_in_the_manual_run(page, shown):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert shown in python("-c", "\n".join(blocks)).stdout


def test_training_ones_own_idea_as_the_manual_shows(cli, tmp_path):
    section = (ROOT / "docs/training.md").read_text().partition("## Train your own idea")[2]
    code, commands = re.search(r"```python\n(.*?)```.*?```sh\n(.*?)```", section, re.S).groups()
    shown = python("-c", code, cwd=tmp_path).stdout
    assert shown.count("'win_rate'") == 2 and "runs/tuned,network=Linear" in shown
    (tmp_path / "examples").symlink_to(EXAMPLES)
    trained, table, tuned = (cli(*shlex.split(command)[1:]) for command in commands.splitlines())
    assert trained.strip() in table and (tmp_path / tuned.strip() / "weights.safetensors").exists()


def test_a_game_from_outside_gets_everything(tmp_path):
    game = f"{EXAMPLES}/my_game.py:tens"
    (tmp_path / "tens.toml").write_text(f'game = "{game}"\nsteps = 8192\ncheckpoints = 1')
    python(ROOT / "train.py", "tens.toml", "--out", "run", cwd=tmp_path)
    policies = "--policy", "run", "--policy", "search"
    python(
        ROOT / "evaluate.py", game, *policies, "--deals", "test:200", "--workers", 2, "--json", "a.json", cwd=tmp_path
    )
    trained, search, random = json.loads((tmp_path / "a.json").read_text())["results"]
    script = """
import gymnasium as gym, solitaire_agents
from gymnasium.utils.env_checker import check_env
check_env(gym.make("my_game:Tens-v0").unwrapped, skip_render_check=True)
assert gym.make_vec("Tens-v0", 3).reset()[0].shape == (3, 676)
print(sum(result["verdict"] == "won" for result in solitaire_agents.solve("tens", "test:200")))
"""
    assert int(python("-c", script, cwd=EXAMPLES).stdout) == search["wins"] > max(trained["wins"], random["wins"])


@pytest.mark.parametrize("policy", ["heuristic", "solver"])
def test_minari_loads_an_export_and_recovers_the_env(cli, tmp_path, monkeypatch, policy):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    arguments = (
        "export",
        "lucky_piles",
        "--policy",
        policy,
        "--deals",
        "10000000-10000019",
        "--option",
        "take_back=false",
    )
    cli(*arguments)
    assert "already exists" in cli(*arguments, status=2)
    dataset = minari.load_dataset(f"lucky_piles/{policy}-v0")
    env = dataset.recover_environment()
    assert dataset.total_episodes == 20
    for episode in dataset:
        steps = [env.reset(options={"deal": episode.infos["deal"][0]}), *map(env.step, episode.actions)]
        assert np.array_equal([step[0] for step in steps], episode.observations)
        assert np.array_equal([step[-1]["action_mask"] for step in steps], episode.infos["action_mask"])
        assert episode.rewards.sum() == steps[-1][-1]["is_success"] >= (policy == "solver")


def test_record_video(tmp_path):
    from moviepy import VideoFileClip

    env = gym.wrappers.RecordVideo(gym.make("AcesUp-v0", render_mode="rgb_array"), str(tmp_path / "videos"))
    env.reset(seed=0)
    for _ in range(7):
        env.step(20)
    env.close()
    with VideoFileClip(next(tmp_path.rglob("*.mp4"))) as clip:
        assert clip.duration == 2


@pytest.mark.filterwarnings("ignore:An illegal")
def test_the_window_shows_the_picture(monkeypatch):
    monkeypatch.setitem(os.environ, "SDL_VIDEODRIVER", "dummy")
    import pygame

    window, picture = (gym.make("Golf-v0", render_mode=mode) for mode in ("human", "rgb_array"))
    window.reset(seed=0), picture.reset(seed=0)
    assert (pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1) == picture.render()).all()
    window.close()
    check_env(picture.unwrapped)
