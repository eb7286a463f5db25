"""A short way through every dependency. `make test-slow` also takes it with the oldest releases that we allow."""

import json

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

from solitaire_agents import MenuPolicy, evaluate, make_sb3_vec_env

pytestmark = pytest.mark.slow
SHORT_RUN = "--set", "checkpoints=2", "--set", "validation_deals=validation:50"


@pytest.mark.filterwarnings("ignore:An illegal")
def test_the_envs():
    check_env(gym.make("solitaire_envs:Golf-v0", render_mode="rgb_array").unwrapped, skip_render_check=True)
    envs = gym.make_vec("solitaire_envs:Golf-v0", 3, deals="1-3")
    _, info = envs.reset(seed=0)
    assert envs.step(info["action_mask"].argmax(axis=1))[-1]["deal"].tolist() == [1, 2, 3]


def test_evaluating_on_workers_into_every_kind_of_file(cli, tmp_path):
    (tmp_path / "deals.csv").write_text("deal;note\n" + "".join(f"{deal};é\n" for deal in range(1, 1001)), "utf-16")
    files = "--json", "a.json", "--csv", "a.csv", "--table", "a.tex", "--report", "a.html"
    cli("evaluate", "golf", "--policy", "pretrained", "--deals", "deals.csv", "--workers", 2, *files)
    pretrained, heuristic = json.loads((tmp_path / "a.json").read_text())["results"]
    assert heuristic["wins"] == 46 and pretrained["wins"] > 100
    assert "\\toprule" in (tmp_path / "a.tex").read_text() and "<svg" in (tmp_path / "a.html").read_text()
    assert "better than heuristic" in cli("compare", "a.csv")


@pytest.mark.parametrize("algorithm", ["afterstate", "ppo"])
def test_training_and_watching(cli, tmp_path, algorithm):
    cli("train", "golf", "--set", f"algorithm={algorithm}", "--steps", 8192, *SHORT_RUN, "--out", "run")
    assert list((tmp_path / "run/tensorboard").iterdir()) and Image.open(tmp_path / "run/learning_curve.png")
    cli("replay", "golf", "--deal", 1, "--policy", "run", "--out", "game.gif")
    assert Image.open(tmp_path / "game.gif").n_frames > 16


def test_a_stock_trainer_on_the_menu(tmp_path):
    from sb3_contrib import MaskablePPO

    envs = make_sb3_vec_env("golf", 16, encoding="menu", wrap=True)
    MaskablePPO(MenuPolicy, envs, n_steps=8, batch_size=64, n_epochs=1).learn(256).save(tmp_path / "model.zip")
    assert evaluate("golf", f"sb3:{tmp_path / 'model.zip'}", "test:20").to_dict()["options"]["wrap"] is True


def test_the_command_line_explains_itself(cli):
    assert "--deals" in cli("evaluate", "--help") and "klondike" in cli("list")
    assert "golf" in cli("solve", "gold", status=2)
