"""A user's SB3 model scores what it would in its own training env."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecNormalize

from solitaire_agents import evaluate, load_policy, make_sb3_vec_env
from solitaire_envs import InputError

pytestmark = pytest.mark.filterwarnings("ignore:An illegal")
TINY = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0, "policy_kwargs": {"net_arch": [16]}}
DEALS = 20


def by_hand(start):
    """The cards cleared in each deal by `start() -> act(observation, mask)`."""
    env, cleared = gym.make("Golf-v0"), []
    for deal in range(1, DEALS + 1):
        (observation, info), act, over = env.reset(options={"deal": deal}), start(), False
        while not over:
            observation, _, over, _, info = env.step(act(observation, info["action_mask"].astype(bool)))
        cleared.append(info["cards_cleared"])
    return cleared


def cleared_by(policy):
    return evaluate("golf", {"mine": policy}, f"test:{DEALS}").outcomes["mine"]["cards_cleared"].tolist()


def test_statistics_of_vec_normalize_are_applied_or_asked_for(tmp_path):
    envs = VecNormalize(make_sb3_vec_env("golf", 4, seed=0))
    model = MaskablePPO("MlpPolicy", envs, **TINY).learn(128)
    model.save(tmp_path / "model.zip"), envs.save(tmp_path / "Stats.pkl")
    spec = f"sb3:{tmp_path}/model.zip"

    def act(observation, mask):
        return model.predict(envs.normalize_obs(observation), action_masks=mask, deterministic=True)[0]

    expected = by_hand(lambda: act)
    assert cleared_by(model) == cleared_by(f"{spec},normalize={tmp_path}/Stats.pkl") == expected
    assert cleared_by(load_policy(spec, normalize=envs)) == expected != cleared_by(f"{spec},normalize=false")
    assert load_policy(model).settings()["normalize"] is True
    for without in spec, MaskablePPO.load(tmp_path / "model.zip"):
        with pytest.raises(InputError, match="normalize=FILE"):
            load_policy(without)
    for source, cause in [
        (tmp_path / "none.pkl", "Cannot read"),
        (tmp_path / "model.zip", "not a file that VecNormalize saved"),
        (VecNormalize(make_sb3_vec_env("aces_up", 1)), "observations of shape"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_policy(spec, normalize=source)


def test_models_that_saw_raw_observations_need_no_statistics(tmp_path):
    """SB3 stores `_last_original_obs` for these too."""
    rewards_only = MaskablePPO("MlpPolicy", VecNormalize(make_sb3_vec_env("golf", 4), norm_obs=False), **TINY)
    for model in rewards_only, DQN("MlpPolicy", make_sb3_vec_env("golf", 4), buffer_size=200):
        model.learn(64).save(tmp_path / "model.zip")
        assert cleared_by(f"sb3:{tmp_path}/model.zip") == cleared_by(model)
        assert "normalize" not in load_policy(model).settings()
        model.save(tmp_path / "bare.zip", exclude=["_last_obs"])  # nothing shows what it saw
        with pytest.raises(InputError, match="normalize=false"):
            load_policy(f"sb3:{tmp_path}/bare.zip")
        assert cleared_by(f"sb3:{tmp_path}/bare.zip,normalize=false") == cleared_by(model)


@pytest.mark.parametrize("make", [gym.make, lambda game, **options: make_sb3_vec_env(game, 1, **options)])
def test_a_model_brings_its_view_and_its_rules_live_or_saved(make, tmp_path):
    model = MaskablePPO("MlpPolicy", make("Golf-v0", mask_repeats=True, wrap=True), **TINY)
    model.save(tmp_path / "model.zip")
    for policy in model, f"sb3:{tmp_path}/model.zip", MaskablePPO.load(tmp_path / "model.zip"):
        figures = evaluate("golf", policy, 1).to_dict()
        assert figures["results"][0]["settings"]["mask_repeats"] is figures["options"]["wrap"] is True
        assert figures["notes"] == []
        assert load_policy(policy, mask_repeats=False).mask_repeats is False
    with pytest.warns(UserWarning, match="MaskablePPO was trained under other rules: wrap=true"):
        evaluate("golf", model, 1, options={"wrap": False})


def test_models_that_disagree_on_the_rules_are_refused_until_the_user_chooses():
    models = {wrap: MaskablePPO("MlpPolicy", gym.make("Golf-v0", wrap=wrap), **TINY) for wrap in (False, True)}
    with pytest.raises(InputError, match=r"trained with wrap=false, and .* with wrap=true"):
        evaluate("golf", models, 1)
    with pytest.raises(InputError, match=r"trained with wrap=false, and .* with wrap=true"):
        evaluate("golf", models[False], 1, baseline=models[True])
    with pytest.warns(UserWarning, match="False was trained under other rules"):
        assert evaluate("golf", models, 1, options={"wrap": True}).arena.options["wrap"]


def test_a_model_that_does_not_say_how_it_was_trained_is_refused_until_the_user_does(tmp_path):
    model = MaskablePPO("MlpPolicy", gym.wrappers.NormalizeObservation(gym.make("Golf-v0")), **TINY)
    model.save(tmp_path / "model.zip")
    for policy in model, f"sb3:{tmp_path}/model.zip":
        with pytest.raises(InputError, match="mask_repeats=true or mask_repeats=false"):
            evaluate("golf", policy, 1)
    assert evaluate("golf", f"sb3:{tmp_path}/model.zip,mask_repeats=false", 1).notes == []
    with pytest.warns(UserWarning, match="behind a wrapper that changes observations"):
        evaluate("golf", load_policy(model, mask_repeats=False), 1)


def test_a_recurrent_model_keeps_a_state_for_each_game(tmp_path):
    settings = TINY | {"policy_kwargs": {"net_arch": [16], "lstm_hidden_size": 8, "n_lstm_layers": 2}}
    model = RecurrentPPO("MlpLstmPolicy", make_sb3_vec_env("golf", 1), **settings)
    with torch.no_grad():
        for weights in model.policy.lstm_actor.parameters():
            weights *= 4  # so that its memory decides moves
    model.save(tmp_path / "model.zip")

    def start(forgetful=False):
        memory = (torch.zeros(2, 1, 8),) * 2

        def act(observation, mask):
            nonlocal memory
            seen, restart = torch.tensor(observation[None]), torch.tensor([float(forgetful)])
            choices, memory = model.policy.get_distribution(seen, memory, restart)
            return np.where(mask, choices.distribution.logits[0].detach(), -np.inf).argmax()

        return act

    assert cleared_by(model) == cleared_by(f"sb3:{tmp_path}/model.zip") == by_hand(start)
    assert cleared_by(model) != by_hand(lambda: start(forgetful=True))
    sampling = load_policy(model, sample=True)
    assert cleared_by(sampling) == cleared_by(sampling) != cleared_by(model)
