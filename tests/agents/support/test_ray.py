"""A real local Ray cluster."""

import os
import shutil
import time

import pytest

from helpers import python
from solitaire_agents import evaluate, load_policy, solve, train
from solitaire_agents.support.parallel import spread
from solitaire_agents.training.inputs import read_inputs
from solitaire_agents.training.recipe import read_recipe
from solitaire_agents.training.seeds import _train_job

pytestmark = pytest.mark.slow
POLICY = """
import os, signal, pathlib
from aides.sidekick import last_legal

def policy(observations, masks):
    fuse = pathlib.Path({fuse!r})
    if fuse.exists() and os.getpid() != {driver}:
        fuse.unlink(missing_ok=True)
        os.kill(os.getpid(), signal.SIGKILL)
    return last_legal(masks)
"""
RECIPE = {"game": "aces_up", "algorithm": "afterstate", "steps": 20_000, "checkpoints": 1}


@pytest.fixture(scope="module")
def cluster():
    import ray

    ray.init("local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    yield "auto"
    ray.shutdown()


@pytest.fixture
def spec(tmp_path):
    (folder := tmp_path / "code").mkdir()
    (folder / "aides").mkdir()  # with no __init__.py
    (folder / "aides/sidekick.py").write_text("def last_legal(masks): return 20 - masks[:, ::-1].argmax(axis=1)")
    (folder / "mine.py").write_text(POLICY.format(fuse=str(tmp_path / "fuse"), driver=os.getpid()))
    return f"{folder}/mine.py:policy"


def test_killing_a_worker_changes_nothing_and_workers_need_no_run_folder(cluster, spec, tmp_path):
    run = train(RECIPE, tmp_path / "run")
    policies = [load_policy(each, game="aces_up") for each in (spec, run, "random")]
    alone = evaluate("aces_up", policies, "test:400").outcomes
    shutil.rmtree(run)
    (tmp_path / "fuse").touch()
    on_ray = evaluate("aces_up", policies, "test:400", ray=cluster).outcomes
    assert not (tmp_path / "fuse").exists() and all((alone[name] == on_ray[name]).all() for name in alone)


def test_solving(cluster):
    assert solve("lucky_piles", "test:50", ray=cluster) == solve("lucky_piles", "test:50")


def test_closing_a_job_frees_the_cluster(cluster, tmp_path):
    def job(number):
        (tmp_path / str(number)).touch()
        time.sleep(3600 * bool(number))

    results = spread(job, range(12), ray=cluster)
    next(results)
    results.close()
    assert list(spread(abs, [-1, -2], ray=cluster)) == [1, 2]  # which would wait for hours behind the others
    assert len(list(tmp_path.iterdir())) < 12


def test_training_seeds(cluster, cli, tmp_path):
    settings = "--steps", 20_000, "--set", "checkpoints=1", "--set", "validation_deals=validation:100"
    cli("train", "aces_up_afterstate", *settings, "--seeds", "3,4", "--ray", cluster, "--out", "many")
    cli("train", "aces_up_afterstate", *settings, "--seed", 4, "--out", "one")
    assert (tmp_path / "many/seed4/weights.safetensors").read_bytes() == (
        tmp_path / "one/weights.safetensors"
    ).read_bytes()


def test_a_worker_with_its_own_disk_sends_the_run_back(tmp_path):
    recipe, folder = read_recipe(RECIPE, {}), tmp_path / "unreachable"
    sent = _train_job([], recipe, read_inputs(recipe, False), False, -1, False, (0, folder, {}))
    assert {"weights.safetensors", "metrics.csv"} < sent.keys()
    assert not (tmp_path / "unreachable").exists()


def test_local_starts_a_cluster_whose_workers_need_no_files(spec, tmp_path):
    script = f"""
import shutil, ray
from solitaire_agents import evaluate, load_policy

def connect_and_remove(*arguments, connect=ray.init, **settings):
    connect(*arguments, **settings, _node_ip_address="127.0.0.1")
    shutil.rmtree("code")

ray.init = connect_and_remove
policy = load_policy({spec!r})
alone, on_ray = (evaluate("aces_up", {{"a": policy}}, "test:50", ray=where).outcomes["a"] for where in (None, "local"))
print((alone == on_ray).all())
"""
    assert python("-c", script, cwd=tmp_path).stdout.endswith("True\n") and not (tmp_path / "code").exists()
