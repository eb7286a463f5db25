"""Microsoft's original 32,000 deals."""

import gymnasium as gym
import numpy as np
import pytest

from solitaire_agents import solve
from solitaire_agents.solvers.verdicts import shipped_verdicts
from solitaire_envs.registry import find_game

pytestmark = pytest.mark.slow


def test_all_but_deal_11982_are_won_by_lines_that_replay():
    game, results = find_game("freecell"), solve("freecell", "1-32000")
    assert {each["deal"]: each["verdict"] for each in results if each["verdict"] != "won"} == {11982: "lost"}
    assert set(shipped_verdicts(game, {}, np.arange(1, 10_001))) == {"w"}
    won = [each for each in results if each["moves"]]
    lines = np.zeros((len(won), max(len(each["moves"]) for each in won)), np.int64)
    numbers = {name: action for action, name in enumerate(game.actions)}
    for line, each in zip(lines, won, strict=True):
        line[: len(each["moves"])] = [numbers[move] for move in each["moves"]]
    envs = gym.make_vec(game.env_id, len(won), encoding="cards", on_illegal="raise", autoreset_mode="Disabled")
    envs.reset(options={"deal": [each["deal"] for each in won]})
    for actions in lines.T:
        info = envs.step(actions)[4]
    assert info["is_success"].all() and lines.shape[1] <= game.max_steps
