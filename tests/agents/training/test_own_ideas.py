"""Training with one's own network, first weights and callbacks, and training on."""

import csv
import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from helpers import ROOT
from solitaire_agents import evaluate, load_policy, train
from solitaire_envs import InputError

PPO = {"game": "golf", "steps": 512, "n_envs": 16, "n_steps": 16, "checkpoints": 2, "validation_deals": "validation:20"}
VALUES = {
    "game": "golf",
    "algorithm": "afterstate",
    "steps": 60_000,
    "checkpoints": 2,
    "validation_deals": "validation:20",
}
either = pytest.mark.parametrize("recipe", [PPO, VALUES], ids=["ppo", "afterstate"])

NETWORKS = """
import pathlib
from torch import nn
pathlib.Path(__file__).with_name("imported").touch()

class Net(nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(observation_space.shape[0], 16), nn.BatchNorm1d(16), nn.Dropout(0.5))
        self.logits, self.value = nn.Linear(16, action_space.n), nn.Linear(16, 1)

    def forward(self, observations):
        hidden = self.body(observations)
        return self.logits(hidden), self.value(hidden)[:, 0]

class Other(Net):
    def __init__(self, *spaces):
        super().__init__(*spaces)
        self.more = nn.Linear(1, 1)

class NoValue(Net):
    def forward(self, observations):
        return super().forward(observations)[0]

class NoSpaces(nn.Module):
    def __init__(self): pass

number = 5
"""


def rows_of(folder):
    with (folder / "metrics.csv").open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


@pytest.fixture
def networks(tmp_path):
    (tmp_path / "Nets").mkdir()
    (path := tmp_path / "Nets/mine.py").write_text(NETWORKS)
    return path


@pytest.mark.slow
def test_an_own_network_trains_and_loads_only_when_it_is_named(networks, tmp_path):
    run = train(PPO, tmp_path / "run", network=f"{networks}:Net", validation_deals="validation:200")
    networks.with_name("imported").unlink()
    with pytest.raises(InputError, match=f"runs no code unasked.*network={networks}:Net"):
        load_policy(run)
    assert not networks.with_name("imported").exists()
    specs = [f"{run},network={networks}:Net", f"sb3:{run}/model.zip"]
    folder, zipped, _ = evaluate("golf", specs, "validation:200").outcomes.values()
    best = max(reversed(rows_of(run)), key=lambda row: row["win_rate"])
    assert folder["cards_cleared"].mean() == pytest.approx(best["cards_cleared"], abs=0.05)  # so no dropout in either
    assert (folder == zipped).all()
    assert (evaluate("golf", specs[0], "validation:200", workers=2).outcomes[specs[0]] == folder).all()
    with pytest.raises(InputError, match=r"does not hold the network .*Other"):
        load_policy(run, network=f"{networks}:Other")
    with pytest.raises(InputError, match="built-in networks"):
        load_policy(ROOT / "tests/released/ppo_run", network=f"{networks}:Net")


def test_a_network_may_be_a_class(tmp_path):
    class Linear(torch.nn.Linear):
        def __init__(self, observation_space, action_space):
            super().__init__(observation_space.shape[0], action_space.n + 1)

        def forward(self, observations):
            return super().forward(observations).split([self.out_features - 1, 1], 1)

    run = train(PPO, tmp_path, network=Linear)
    before = load_file(run / "checkpoint.safetensors")["weights/own.weight"]
    train(PPO, run, network=Linear, steps=1024, resume=True)
    assert (load_file(run / "checkpoint.safetensors")["weights/own.weight"] != before).any()
    assert json.loads((run / "config.json").read_text())["recipe"]["network"].endswith("test_own_ideas.py:Linear")
    assert evaluate("golf", load_policy(run, network=Linear), "test:5").entries[0].outcomes["moves"].all()
    with pytest.raises(InputError, match="network = 'Linear', not None"):
        train(PPO, run, steps=2048, resume=True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (":Nett", "Choose from: Net, Other"),
        (":NoValue", r"must return logits of shape \(2, 8\) and values"),
        (":NoSpaces", r"NoSpaces\(observation_space, action_space\)"),
        (":number", "subclass of torch.nn.Module"),
        ("", "file.py:name"),
    ],
)
def test_a_bad_network_leaves_no_folder(networks, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        train(PPO, tmp_path / "run", network=f"{networks}{name}")
    assert not (tmp_path / "run").exists()


@either
def test_init_starts_from_a_runs_weights(tmp_path, recipe):
    source = train(recipe, tmp_path / "source")
    heir = train(recipe, tmp_path / "heir", init=source, seed=1, learning_rate=1e-12)
    ours, theirs = (load_file(run / "weights.safetensors") for run in (heir, source))
    assert all(np.allclose(ours[name], theirs[name], atol=1e-6) for name in theirs)
    shutil.rmtree(source)
    train(recipe, heir, init=source, seed=1, learning_rate=1e-12, resume=True, steps=2 * recipe["steps"])


def test_init_starts_from_the_bundled_agent(tmp_path):
    run = train(VALUES, tmp_path / "run", init="pretrained", learning_rate=1e-12)
    ours, bundled, _ = evaluate("golf", [run, "pretrained"], "test:50").outcomes.values()
    assert (ours == bundled).mean() > 0.9


@pytest.mark.parametrize(
    ("init", "cause"),
    [
        ("pretrained", "trained with algorithm = 'afterstate'"),
        (ROOT / "tests/released/ppo_run", "trained with width = 8"),
        (ROOT / "tests/released/afterstate_run", "trained on monte_carlo"),
        ("~nobody9/run", "not a run folder"),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, init, cause):
    with pytest.raises(InputError, match=cause):
        train(PPO, tmp_path / "run", init=init)
    assert not (tmp_path / "run").exists()


def test_a_value_network_is_refused_by_a_game_whose_tokens_mean_other_things(tmp_path):
    spider = ROOT / "agents/solitaire_agents/games/building/agents/spider"
    with pytest.raises(InputError, match="trained on spider, and its weights mean nothing in yukon"):
        train("yukon", tmp_path / "run", init=spider)
    assert not (tmp_path / "run").exists()


@either
@pytest.mark.slow
def test_callbacks_get_each_row_and_more_steps_extend_a_run(tmp_path, recipe):
    seen, steps = [], recipe["steps"]
    run = train(recipe, tmp_path / "run", callbacks=[dict.clear, seen.append])
    first = load_policy(run).training.recipe
    assert seen == rows_of(run) and len(seen) == 2
    train(recipe, run, resume=True, steps=3 * steps, callbacks=seen.append)
    assert seen == rows_of(run) and len(seen) == 4 and seen[-1]["steps"] >= 3 * steps
    assert seen[2]["learning_rate"] > seen[3]["learning_rate"] > 0
    assert json.loads((run / "config.json").read_text())["recipe"]["steps"] == 3 * steps
    unbroken = train(recipe, tmp_path / "unbroken", steps=3 * steps)
    assert len({first, load_policy(run).training.recipe, load_policy(unbroken).training.recipe}) == 3
    with pytest.raises(InputError, match="can grow, but not shrink"):
        train(recipe, run, resume=True)
    assert rows_of(train(recipe, run, resume=True, steps=3 * steps)) == seen


def test_a_callback_that_fails_loses_nothing(tmp_path):
    with pytest.raises(InputError, match="callbacks must be functions"):
        train(PPO, tmp_path, callbacks=["wandb"])
    with pytest.raises(KeyError):
        train(PPO, tmp_path, callbacks=[lambda row: row["no such metric"]])
    assert [row["steps"] for row in rows_of(tmp_path)] == [256]
    assert [row["steps"] for row in rows_of(train(PPO, tmp_path, resume=True))] == [256, 512]
