import csv
import json
import shutil
import signal
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numba.core import event
from safetensors.numpy import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import COMMAND, ROOT, wait_for
from solitaire_agents import evaluate, load_policy, train
from solitaire_agents.migrations.runs import current_recipe
from solitaire_agents.support.settings import key_values
from solitaire_agents.support.stored import read_tensors, write_tensors
from solitaire_agents.training import run_folder
from solitaire_agents.training.recipe import ALGORITHMS, bundled_recipes, read_recipe
from solitaire_envs import InputError
from solitaire_envs.registry import find_game
from solitaire_envs.runtime.batch import Batch

GAMES_FOLDER = ROOT / "agents/solitaire_agents/games"
TINY = {
    "game": "golf",
    "steps": 2048,
    "n_envs": 16,
    "n_steps": 16,
    "checkpoints": 2,
    "validation_deals": "validation:20",
}
TINY_AFTERSTATE = {"game": "aces_up", "algorithm": "afterstate", "steps": 30_000, "checkpoints": 2}


def metrics(folder):
    with (folder / "metrics.csv").open() as file:
        return [{key: value for key, value in row.items() if "seconds" not in key} for row in csv.DictReader(file)]


def toml(settings):
    return "\n".join(f"{key} = {json.dumps(value)}" for key, value in settings.items())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "run"
    return train("lucky_piles", out, steps=50_000, n_envs=128, checkpoints=2, validation_deals="validation:50")


@pytest.mark.slow
def test_a_short_run_clearly_beats_random(run):
    figures = evaluate("lucky_piles", run, "test:200", baseline="random,mask_repeats=true").to_dict()
    assert figures["comparisons"][0]["ci95"][0] > 0.3


@pytest.mark.slow
def test_afterstate_learning_clearly_beats_its_first_weights(tmp_path):
    first, trained = (
        train(TINY_AFTERSTATE, tmp_path / str(rate), steps=300_000, learning_rate=rate) for rate in (1e-12, 5e-3)
    )
    assert evaluate("aces_up", trained, "test:20000", baseline=first).to_dict()["comparisons"][0]["ci95"][0] > 0.005


def test_the_run_folder(run):
    config = json.loads((run / "config.json").read_text())
    assert config["format"] == 1 and config["recipe"]["options"]["take_back"] and "torch" in config["versions"]
    assert (run / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    description = json.loads((run / "agent.json").read_text())
    rate = description["validation_win_rate"]
    assert description["seconds"] > 0 and description["cpu_seconds"] > 0
    assert rate == max(float(row["win_rate"]) for row in metrics(run))
    result = evaluate("lucky_piles", [run, f"sb3:{run}/model.zip"], "validation:50")
    folder, zipped, _ = result.outcomes.values()
    assert folder["won"].mean() == rate and (folder["won"] == zipped["won"]).mean() > 0.9


def test_stock_sb3_loads_the_model(run):
    from sb3_contrib import MaskablePPO

    model, mask = MaskablePPO.load(run / "model.zip"), np.arange(234) == 17
    for deterministic in (False, True):
        assert model.predict(model.observation_space.sample(), action_masks=mask, deterministic=deterministic)[0] == 17


@pytest.mark.parametrize("recipe", [TINY, TINY | {"encoding": "planes"}, TINY_AFTERSTATE])
@pytest.mark.slow
def test_the_same_seed_gives_the_same_run(tmp_path, recipe):
    first, again, other = (
        train(recipe, tmp_path / name, seed=seed) for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert (first / "weights.safetensors").read_bytes() == (again / "weights.safetensors").read_bytes()
    assert metrics(first) == metrics(again) != metrics(other)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "stop"),
    [
        (TINY | {"steps": 20_480}, signal.SIGKILL),
        (TINY | {"steps": 20_480}, signal.SIGINT),
        (TINY_AFTERSTATE | {"steps": 300_000}, signal.SIGKILL),
    ],
)
def test_a_stopped_run_resumes_without_a_hole_or_a_repeat(cli, tmp_path, recipe, stop):
    (tmp_path / "r.toml").write_text(toml(recipe | {"checkpoints": 5}))
    arguments, folder = ["train", "r.toml", "--out", "run"], tmp_path / "run"
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        wait_for((folder / "checkpoint.safetensors").exists, process)
        process.send_signal(stop)
        assert ("Continue with --resume" in process.communicate()[1]) == (stop == signal.SIGINT)
    assert "already holds a run" in cli(*arguments, status=2)
    assert "learning_rate = " in cli(*arguments, "--resume", "--set", "learning_rate=0.1", status=2)
    cli(*arguments, "--resume")
    resumed, whole = metrics(folder), metrics(train(tmp_path / "r.toml", tmp_path / "whole"))
    steps, rates = [int(row["steps"]) for row in resumed], [float(row["learning_rate"]) for row in resumed]
    assert steps == [int(row["steps"]) for row in whole] and rates == sorted(rates, reverse=True)
    assert [each.step for each in EventAccumulator(str(folder / "tensorboard")).Reload().Tensors("win_rate")] == steps
    ours, theirs = (load_file(each / "checkpoint.safetensors") for each in (folder, tmp_path / "whole"))
    if "algorithm" in recipe:
        assert resumed == whole
    else:
        assert ours["extras/0.step"] == theirs["extras/0.step"]  # Adam went on counting


@pytest.mark.slow
def test_seeds_fan_out_and_are_summarised_together(cli, tmp_path):
    (tmp_path / "r.toml").write_text(toml(TINY_AFTERSTATE))
    folders = cli("train", "r.toml", "--seeds", "0-2", "--workers", "2").split()
    assert folders == [f"runs/r/seed{seed}" for seed in range(3)]
    assert metrics(tmp_path / folders[1]) == metrics(train(TINY_AFTERSTATE, "alone", seed=1))
    result = evaluate("aces_up", folders, "test:2000")
    (together,), runs = result.to_dict()["recipes"], result.to_dict()["results"][:3]
    assert together["win_rate"] == pytest.approx(np.mean([each["win_rate"] for each in runs]))
    assert together["ci95"][0] < together["win_rate"] < together["ci95"][1] and "mean of 3 seeds" in str(result)


def test_a_run_on_listed_deals_is_flagged_on_them(tmp_path):
    folder = train(TINY_AFTERSTATE, tmp_path / "run", deals="3000000-3000009")
    with pytest.warns(UserWarning, match="5 of these deals were training deals"):
        evaluate("aces_up", folder, "3000005-3000100")


def test_a_run_remembers_every_deal_that_shaped_it(tmp_path):
    listed, chosen = tmp_path / "deals.txt", tmp_path / "chosen.txt"
    recipe = TINY | {"deals": listed, "validation_deals": chosen, "steps": 256}
    listed.write_text("3000001\n3000002"), chosen.write_text("7\n8")
    with pytest.warns(UserWarning, match="validation_deals includes test deals"):
        folder = train(recipe, tmp_path / "run")
    listed.write_text("3000009\n3000003"), chosen.write_text("1000001")
    train(recipe, folder, resume=True, steps=512)
    training = load_policy(folder).training
    assert (training.deals, training.validation_deals) == ("3000001-3000003, 3000009", "7-8, 1000001")
    heir = load_policy(train(TINY, tmp_path / "heir", init=folder, steps=256)).training
    assert (heir.deals, heir.validation_deals) == (training.deals, "7-8, 1000001-1000020")


def test_a_run_that_gathers_more_deals_than_one_list_holds_opens_and_is_flagged(tmp_path, monkeypatch):
    monkeypatch.setattr("solitaire_envs.core.deals.MOST_DEALS", 100)
    first = train(TINY, tmp_path / "first", steps=256, deals="3000001-3000100")
    recipe = TINY | {"steps": 256, "deals": "4000001-4000100", "init": first}
    heir = train(recipe, train(recipe, tmp_path / "heir"), resume=True, steps=512)
    assert load_policy(heir).training.deals == "3000001-3000100, 4000001-4000100"
    with pytest.warns(UserWarning, match="2 of these deals were training deals"):
        evaluate("golf", heir, "3000100-3000105, 4000001")


def test_a_released_run_names_its_validation_deals():
    assert load_policy(ROOT / "tests/released/ppo_run").training.validation_deals == "1000001-1000020"


@pytest.mark.parametrize("run", ["ppo_run", "afterstate_run"])
def test_a_new_rule_option_orphans_no_run(tmp_path, monkeypatch, run):
    folder = shutil.copytree(ROOT / "tests/released" / run, tmp_path / run)
    stored = json.loads((folder / "agent.json").read_text())
    game = find_game(stored["recipe"]["game"])
    monkeypatch.setitem(game.options, "newer", False)
    monkeypatch.setitem(vars(game), "blank", lambda options: np.zeros(1, game.rules.state))  # it has no such field
    assert read_recipe(stored["recipe"], {}).fingerprint() == stored["fingerprint"]
    assert read_recipe(stored["recipe"], {"options.newer": True}).fingerprint() != stored["fingerprint"]
    assert load_policy(folder).training.options == stored["recipe"]["options"] | {"newer": False}
    with pytest.raises(InputError, match=r"options\.newer = False, not True"):
        train(stored["recipe"], folder, resume=True, **{"options.newer": True})
    assert load_policy(train(stored["recipe"], folder, resume=True)).training.recipe == stored["fingerprint"]


def test_options_may_be_numbers_or_none(tmp_path):
    (tmp_path / "r.toml").write_text('game = "klondike"\n[options]\ndraw = 1\npasses = "none"')
    recipe = read_recipe(tmp_path / "r.toml", {})
    assert (recipe.options["draw"], recipe.options["passes"]) == (1, None) and recipe.options["draw"] is not True
    assert recipe == read_recipe({"game": "klondike"}, key_values(["options.draw=1", "options.passes=none"]))
    assert recipe.fingerprint() != read_recipe({"game": "klondike"}, {}).fingerprint()


@pytest.mark.parametrize("recipe", [TINY | {"learning_rate": 1e30}, TINY_AFTERSTATE | {"learning_rate": 1e6}])
def test_divergence_stops_the_run(cli, tmp_path, recipe):
    (tmp_path / "r.toml").write_text(toml(recipe))
    assert "diverged" in cli("train", "r.toml", "--out", "run", status=2)
    assert not (tmp_path / "run/weights.safetensors").exists()


def test_divergence_keeps_the_last_good_checkpoint(tmp_path):
    class Fragile(torch.nn.Linear):
        poison = 1.0

        def __init__(self, observation_space, action_space):
            super().__init__(observation_space.shape[0], action_space.n + 1)

        def forward(self, observations):
            out = super().forward(observations)
            return out[:, 1:], out[:, 0] * Fragile.poison

    with pytest.raises(InputError, match=r"diverged after 1,280 steps.* keeps the checkpoint of 1,024 steps"):
        train(TINY, tmp_path, network=Fragile, callbacks=lambda row: setattr(Fragile, "poison", np.nan))
    assert all(np.isfinite(array).all() for array in load_file(tmp_path / "checkpoint.safetensors").values())
    assert len(load_policy(tmp_path, network=Fragile).training.curve) == 1


def test_constant_buffers_of_any_type_train_and_play(tmp_path):
    class Masked(torch.nn.Linear):
        def __init__(self, observation_space, action_space):
            super().__init__(observation_space.shape[0], action_space.n + 1)
            self.register_buffer("mask", torch.nn.Transformer.generate_square_subsequent_mask(3))
            self.scale = torch.nn.Parameter(torch.ones(1, dtype=torch.bfloat16))
            self.register_buffer("shift", torch.full([1], 0.1, dtype=torch.bfloat16))

        def forward(self, observations):
            out = super().forward(observations) * self.scale + self.shift
            return out[:, 1:], out[:, 0]

    train(TINY, tmp_path / "run", network=Masked, steps=256)
    train(TINY, tmp_path / "run", network=Masked, steps=512, resume=True)
    heir = train(TINY, tmp_path / "heir", network=Masked, steps=256, init=tmp_path / "run")
    assert evaluate("golf", load_policy(heir, network=Masked), "test:5").entries[0].outcomes["moves"].all()
    weights, header = read_tensors(heir / "weights.safetensors")
    weights["own.bias"][0] = -np.inf
    write_tensors(heir / "weights.safetensors", weights, header)
    with pytest.raises(InputError, match="not finite"):
        load_policy(heir, network=Masked)


def test_ppo_trains_with_the_games_cap_and_a_stored_run_keeps_its_own(tmp_path, monkeypatch):
    caps = []

    def spy(*arguments, **options):
        batch = Batch(*arguments, **options)
        caps.append(batch.setups["max_steps"].item())
        return batch

    monkeypatch.setattr("solitaire_agents.training.ppo.rollouts.Batch", spy)
    monkeypatch.setitem(vars(find_game("golf")), "max_steps", 300)
    recipe = TINY | {"steps": 256}
    new = train(recipe, tmp_path / "new")
    old = train(recipe, tmp_path / "old", max_episode_steps=200)
    assert load_policy(new).training.recipe != load_policy(old).training.recipe
    train(recipe, old, resume=True, steps=512)
    assert caps == [300, 200, 200]


@pytest.mark.parametrize(("flags", "cause"), [([], "already holds a run"), (["--resume"], "options.wrap = True")])
def test_a_run_that_finished_in_the_folder_meanwhile_is_left_alone(cli, tmp_path, monkeypatch, flags, cause):
    other = train(TINY, tmp_path / "other", seed=1, steps=256, options={"wrap": True})
    make_folder = run_folder.make_folder

    def arrive_just_before_the_lock(folder):
        make_folder(folder)
        if folder.name == "seed1":
            shutil.copytree(other, folder, dirs_exist_ok=True)

    monkeypatch.setattr(run_folder, "make_folder", arrive_just_before_the_lock)
    (tmp_path / "r.toml").write_text(toml(TINY | {"steps": 256}))
    assert cause in cli("train", "r.toml", "--seeds", "0-1", "--out", "sweep", *flags, status=2)
    assert (tmp_path / "sweep/seed1/agent.json").read_text() == (other / "agent.json").read_text()


@pytest.mark.slow
def test_a_run_on_millions_of_listed_deals_opens_again(tmp_path):
    np.savetxt(tmp_path / "deals.txt", 100_000_000 + 2 * np.arange(1_600_000), "%d")
    folder = train(TINY, tmp_path / "run", deals=tmp_path / "deals.txt", steps=256, checkpoints=1)
    assert (folder / "agent.json").stat().st_size > 2**24
    assert load_policy(folder).training.deals.count(",") == 1_599_999


@pytest.mark.parametrize("steps", [1, 300, 5000])
def test_value_learning_takes_just_the_steps_that_it_is_given(tmp_path, steps):
    run = train(TINY_AFTERSTATE, tmp_path, steps=steps, validation_deals="validation:4")
    assert metrics(run)[-1]["steps"] == str(steps)
    train(TINY_AFTERSTATE, run, steps=steps + 7, validation_deals="validation:4", resume=True)
    assert metrics(run)[-1]["steps"] == str(steps + 7)


def test_a_runs_seconds_leave_out_compiling(tmp_path, monkeypatch):
    skipped = []
    clock = SimpleNamespace(perf_counter=lambda: len(skipped) + sum(skipped), process_time=lambda: sum(skipped))
    monkeypatch.setattr("solitaire_agents.support.stopwatch.time", clock)

    class Compiling(torch.nn.Linear):
        def __init__(self, observation_space, action_space):
            super().__init__(observation_space.shape[0], action_space.n + 1)

        def forward(self, observations):
            skipped.append(0)
            with event.trigger_event("numba:compiler_lock"):
                skipped.append(1e6)
            out = super().forward(observations)
            return out[:, 1:], out[:, 0]

    description = json.loads((train(TINY, tmp_path, network=Compiling, steps=256) / "agent.json").read_text())
    assert 0 < description["seconds"] < 1e6 and description["cpu_seconds"] == 0


def test_a_leftover_move_and_a_rollout_with_no_win_are_no_divergence(tmp_path):
    (row,) = metrics(train(TINY, tmp_path, n_envs=3, n_steps=11, batch_size=32, steps=66, checkpoints=1, reward="win"))
    assert row["steps"] == "66" and np.isfinite([float(value) for value in row.values()]).all()


def test_the_zip_of_a_run_has_its_settings(tmp_path):
    from sb3_contrib import MaskablePPO

    settings = {"n_epochs": 3, "gamma": 0.7, "gae_lambda": 0.6, "ent_coef": 0.2, "vf_coef": 0.3, "batch_size": 50}
    model = MaskablePPO.load(train(TINY, tmp_path, steps=1, seed=5, clip_range=0.4, **settings) / "model.zip")
    assert {key: getattr(model, key) for key in settings} == settings
    assert (model.seed, model.n_steps, model.clip_range(1)) == (5, 16, 0.4)


def test_screening_drops_only_hopeless_deals():
    deals = read_recipe("lucky_thirteen", {"screen_deals": 300}).env_options()["deals"]
    assert 15 < len(deals) < 60 and min(deals) >= 10_000_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('game = "golf"\nlearnig_rate = 0.1', "Did you mean 'learning_rate'"),
        ('game = "golf"\nsteps = -5', "setting steps"),
        ('game = "golf"\n[options]\nwarp = true', "Did you mean 'wrap'"),
        ('game = "golf"\ndevice = "cuda:99"', "'cuda:99' cannot be used"),
        ('game = "golf"\nthreads = 100000', "setting threads"),
        ('game = "golf"\nwidth = 4096\ndepth = 32', "too large"),
        ('game = "golf"\nn_envs = 65536\nn_steps = 65536', "GiB of memory"),
        ('game = "golf"\nn_envs = 1\nn_steps = 1', "at least 2"),
        ('game = "~nobody9/x.py:mine"', "no file"),
        pytest.param('game = "golf"\ndeals = ' + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep list"),
        pytest.param('game = "golf"\n' + "a." * 5000 + "a = 1", "more than 2,000 dots", id="deep table"),
        pytest.param("steps = " + "9" * 5000, "not valid TOML", id="long number"),
        ("steps = 5", "setting game"),
        ("game = golf", "line 1"),
    ],
)
def test_a_bad_recipe_leaves_no_folder(cli, tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    assert cause in cli("train", "r.toml", status=2) and not (tmp_path / "runs").exists()


def test_a_recipe_as_windows_saves_it(tmp_path):
    (tmp_path / "r.toml").write_bytes('# é\r\nGame = "Golf"\r\n[Options]\r\nWRAP = true\r\n'.encode("utf-8-sig"))
    assert read_recipe(tmp_path / "r.toml", {}) == read_recipe({"game": "golf"}, {"options.wrap": True})


def test_recipes_are_documented_and_made_the_bundled_agents():
    assert all(field.description for kind in ALGORITHMS.values() for field in kind.model_fields.values())
    recipes = [read_recipe(name, {"threads": 1}) for name in bundled_recipes()]
    bundled = list(GAMES_FOLDER.parent.rglob("agent.json"))
    assert bundled
    for path in bundled:
        assert read_recipe(current_recipe(json.loads(path.read_text())["recipe"]), {"threads": 1}) in recipes


def test_a_recipe_with_demonstrations_keeps_the_fingerprint_that_it_had_with_lessons():
    agent = json.loads((GAMES_FOLDER / "thirteen/agents/lucky_thirteen/agent.json").read_text())
    assert agent["recipe"]["lessons"] and read_recipe("lucky_thirteen", {}).fingerprint() == agent["fingerprint"]


def test_only_a_stored_run_may_call_demonstrations_lessons(tmp_path):
    with pytest.raises(InputError, match=r"Unknown afterstate setting 'lessons'.* demonstrations"):
        train(TINY_AFTERSTATE, tmp_path / "new", lessons=0.0)
    folder = shutil.copytree(ROOT / "tests/released/afterstate_run", tmp_path / "old")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"recipe": config["recipe"] | {"lessons": 0.5}}))
    with pytest.raises(InputError, match=r"started with demonstrations = 0\.5, not 0\.0"):
        train(config["recipe"], folder, resume=True)


def test_damaged_runs_are_clear_errors(run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "copy")
    weights = folder / "weights.safetensors"
    damages = [
        (lambda: weights.write_bytes(weights.read_bytes()[:-9]), "cut short"),
        (lambda: save_file({"w": np.zeros(3)}, weights), "not written by solitaire-rl"),
        (
            lambda: shutil.copy(GAMES_FOLDER / "golf/agents/golf/weights.safetensors", weights),
            "not trained by",
        ),
        (lambda: (folder / "agent.json").write_text('{"format": 1}'), "lacks the field"),
        (lambda: (folder / "agent.json").write_text('{"format": 2}'), "format version 2"),
    ]
    for damage, cause in damages:
        damage()
        with pytest.raises(InputError, match=cause):
            load_policy(folder)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("recipe.options", {"warp": True}, "Did you mean 'wrap'"),
        ("recipe.options", {"wrap": [1]}, "True or False"),
        ("recipe.options", [], "recipe.options"),
        ("recipe.seed", [1], "recipe.seed"),
        ("recipe.game", 5, "recipe.game"),
        ("recipe.game", "chess", "Unknown game"),
        ("recipe.algorithm", "dqn", "recipe.algorithm"),
        ("recipe.encoding", "pixels", "Unknown encoding"),
        ("recipe.mask_repeats", "false", "recipe.mask_repeats"),
        ("recipe.width", -3, "width must be"),
        ("recipe.width", 9, "does not hold the network"),
        ("recipe.depth", 10**9, "too large"),
        ("fingerprint", [], "fingerprint"),
        ("deals", "some.csv", "deals"),
        ("curve", [[float("inf"), 0.5]], "curve"),
    ],
)
def test_an_edited_description_is_a_clear_error(tmp_path, field, value, cause):
    path = shutil.copytree(ROOT / "tests/released/ppo_run", tmp_path / "run") / "agent.json"
    description, (table, _, key) = json.loads(path.read_text()), field.rpartition(".")
    (description[table] if table else description)[key] = value
    path.write_text(json.dumps(description))
    with pytest.raises(InputError, match=cause) as raised:
        evaluate("golf", path.parent, 1)
    assert "agent.json" in str(raised.value)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_run_on_a_gpu_plays_on_the_cpu(tmp_path):
    assert evaluate("golf", train(TINY, tmp_path / "run", device="cuda"), "test:20").entries[0].outcomes["moves"].all()
