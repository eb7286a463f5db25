"""Episodes, deals and errors, through Gymnasium's interface."""

import multiprocessing
import pickle
import re

import gymnasium as gym
import numpy as np
import pytest

from helpers import piles, start
from solitaire_envs import InputError, MaskInObservation

ACES = "solitaire_envs:AcesUp-v0"
WON = {"tableau": piles("AS | AH | AD | AC"), "stock": []}


def test_info_always_has_the_same_keys_and_types():
    env = gym.make(ACES)
    first, second = env.reset(seed=0)[1], env.step(20)[4]
    kinds = {
        "action_mask": np.ndarray,
        "deal": np.int64,
        "is_success": bool,
        "illegal_action": bool,
        "cards_cleared": int,
    }
    assert [{key: type(value) for key, value in info.items()} for info in (first, second)] == [kinds, kinds]
    assert first["action_mask"].dtype == np.int8 and env.unwrapped.action_masks().dtype == bool


def test_returned_arrays_are_fresh_and_changing_them_is_harmless():
    env = gym.make(ACES, on_illegal="raise")
    observation, info = env.reset(seed=0)
    kept = observation.copy()
    info["action_mask"][:] = 0
    assert not np.shares_memory(env.step(20)[0], observation) and (observation == kept).all()


def test_a_deal_that_is_over_at_once_is_played_and_paid_once():
    env = start(ACES, WON, reward="progress")
    assert env.unwrapped.action_masks().tolist() == [True] + [False] * 20
    _, reward, terminated, _, info = env.step(7)
    assert (reward, terminated, info["is_success"], info["illegal_action"]) == (1, True, True, False)
    assert env.step(0)[1:3] == (0, True)
    envs = gym.make_vec(ACES, 2)
    envs.reset(options={"position": WON})
    assert envs.step([0, 3])[1].tolist() == [1, 1]


def test_illegal_actions_warn_once_and_count_toward_the_cap():
    env = gym.make(ACES)
    env.reset(seed=0)
    before = env.unwrapped.position()
    with pytest.warns(UserWarning, match="illegal") as warned:
        steps = [env.step(0) for _ in range(200)]
    assert len(warned) == 1 and env.unwrapped.position() == before
    assert [step[3] for step in steps] == [False] * 199 + [True] and all(step[4]["illegal_action"] for step in steps)


def test_the_other_answers_to_an_illegal_action():
    env = gym.make(ACES, on_illegal="terminate")
    env.reset(seed=0)
    assert env.step(0)[1:3] == (0, True)
    envs = gym.make_vec(ACES, 2, on_illegal="raise", max_episode_steps=1)
    envs.reset(seed=0)
    with pytest.raises(InputError, match=r"t0>t0\) is illegal in env 1"):
        envs.step([20, 0])
    assert envs.step([20, 20])[3].all()
    assert not envs.step([0, 0])[4]["illegal_action"].any()  # ignored by the auto-reset


def test_lists_of_deals():
    env = gym.make(ACES, deals="5,7-8")
    assert [env.reset(seed=seed)[1]["deal"] for seed in (0, None, None, None, 3)] == [5, 7, 8, 5, 5]
    envs = gym.make_vec(ACES, 2, deals=range(1, 6))
    assert [envs.reset()[1]["deal"].tolist() for _ in range(3)] == [[1, 2], [3, 4], [5, 1]]
    assert envs.reset(options={"deal": [9, 42]})[1]["deal"].tolist() == [9, 42]
    drawn = gym.make_vec(ACES, 200, deals="validation:3", shuffle_deals=True).reset(seed=0)[1]["deal"]
    assert set(drawn) == {1_000_001, 1_000_002, 1_000_003} and drawn[:3].tolist() * 2 != drawn[3:9].tolist()


def one_left(card):
    """A position of Aces Up that its lone extra card identifies."""
    return WON | {"tableau": piles(f"AS {card} | AH | AD | AC")}


def test_lists_of_positions_work_as_lists_of_deals():
    listed = [one_left(card) for card in ("2H", "3H", "4H")]
    shown = [start(ACES, position).reset(options={"position": position})[0].tolist() for position in listed]
    env = gym.make(ACES, positions=listed)
    resets = [env.reset(seed=seed) for seed in (0, None, None, None, None, 3)]
    assert [shown.index(observation.tolist()) for observation, _ in resets] == [0, 1, 2, 0, 1, 0]
    assert {info["deal"] for _, info in resets} == {-1} and env.reset(options={"deal": 9})[1]["deal"] == 9
    envs = gym.make_vec(ACES, 2, positions=listed)
    assert [list(map(shown.index, envs.reset()[0].tolist())) for _ in range(3)] == [[0, 1], [2, 0], [1, 2]]
    drawn = gym.make_vec(ACES, 60, positions=listed, shuffle_deals=True).reset(seed=0)[0].tolist()
    assert set(map(shown.index, drawn)) == {0, 1, 2} and list(map(shown.index, drawn)) != [0, 1, 2] * 20


def test_a_new_list_begins_with_the_next_episode():
    env = gym.make(ACES, deals="5-9")
    env.reset(seed=0)
    env.unwrapped.set_deals("20-21")
    assert env.step(20)[4]["deal"] == 5 and [env.reset()[1]["deal"] for _ in range(3)] == [20, 21, 20]
    env.unwrapped.set_positions([WON])
    with pytest.raises(InputError, match=r"positions\[1\]: .*AS appears too often"):
        env.unwrapped.set_positions([one_left("2H"), one_left("AS")])
    twin = pickle.loads(pickle.dumps(env))
    assert twin.reset()[1]["is_success"] and twin.unwrapped.position() == WON
    env.unwrapped.set_deals(None)
    assert env.reset()[1]["deal"] >= 10_000_000


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_auto_resets_take_up_a_new_list(mode):
    envs = gym.make_vec(ACES, 2, deals="5-9", max_episode_steps=1, autoreset_mode=mode)

    def next_episodes():
        return [envs.step([20, 20]) for _ in range(1 + (mode == "NextStep"))][-1][4]

    envs.reset(seed=0)
    envs.set_deals([30, 31, 32])
    assert [next_episodes()["deal"].tolist() for _ in range(2)] == [[30, 31], [32, 30]]
    envs.set_positions([one_left("2H"), WON])
    info = next_episodes()
    assert info["deal"].tolist() == [-1, -1] and info["is_success"].tolist() == [False, True]


@pytest.mark.parametrize("make", [gym.make, lambda env_id: gym.make_vec(env_id, 3)])
def test_an_unseeded_episode_replays_from_np_random_seed(make):
    env = make(ACES)
    first = env.reset()[1]["deal"]
    assert np.all(env.reset()[1]["deal"] != first)
    assert np.all(env.reset(seed=env.unwrapped.np_random_seed)[1]["deal"] == first)
    deals = []
    for _ in range(2):
        env.unwrapped.np_random = np.random.default_rng(7)
        deals.append(env.reset()[1]["deal"])
    assert np.array_equal(*deals)


@pytest.mark.filterwarnings("ignore:An illegal")
@pytest.mark.parametrize(("cap", "truncations"), [(None, [199]), (-1, []), (150, [149])])
def test_a_vector_env_takes_a_cap_as_gym_make_does(cap, truncations):
    env, envs = gym.make(ACES, max_episode_steps=cap), gym.make_vec(ACES, 1, max_episode_steps=cap)
    env.reset(seed=0), envs.reset(seed=0)
    assert [step for step in range(200) if envs.step([0])[3][0]] == truncations
    assert [step for step in range(200) if env.step(0)[3]][:1] == truncations


def test_an_action_may_be_a_tensor():
    import torch

    env, twin = gym.make(ACES), gym.make(ACES)
    env.reset(seed=0), twin.reset(seed=0)
    assert (env.step(torch.tensor(20))[0] == twin.step(20)[0]).all()
    assert env.unwrapped.action_name(torch.tensor(20)) == "deal"
    for action in torch.tensor(21), torch.tensor(1.0):
        with pytest.raises(InputError, match="outside the action space"):
            env.step(action)


def test_absurd_sizes_are_refused():
    with pytest.raises(InputError, match="threads can be at most 256"):
        gym.make_vec(ACES, 2, threads=100_000)
    with pytest.raises(InputError, match="envs can be at most 4,194,304"):
        gym.make_vec(ACES, 10**9)


def test_seeds_give_separate_streams_of_training_deals():
    envs = gym.make_vec(ACES, 500)
    first, second, again = (envs.reset(seed=seed)[1]["deal"] for seed in (0, 1, 0))
    assert len({*first, *second}) == 1000 and (first == again).all()
    assert first.min() >= 10_000_000 and 2**31 < first.max() < 2**32


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"fill_gap": True}, "Did you mean 'fill_gaps'"),
        ({"fill_gaps": "false"}, "True or False"),
        ({"encoding": "pixels"}, "features, planes, cards"),
        ({"reward": "dense"}, "win, progress"),
        ({"on_illegal": "skip"}, "ignore, terminate, raise"),
        ({"deals": "test:0"}, "from 1 to 1,000,000"),
        ({"deals": "9-3"}, "backwards"),
        ({"deals": "0-4000000000"}, "20,000,000"),
        ({"deals": []}, "not 0"),
        ({"deals": [1, -1]}, "out of range"),
        ({"deals": [1.5]}, "whole number"),
        ({"deals": "tset"}, "no such file"),
        ({"positions": []}, "at least one position"),
        ({"positions": "p.json"}, "at least one position"),
        ({"positions": [WON], "deals": 1}, "not both"),
    ],
)
@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_bad_options(make, keywords, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        make(ACES, **keywords)


@pytest.mark.parametrize(
    ("env_id", "options", "cause"),
    [
        (ACES, {"deal": 2**32}, "out of range"),
        (ACES, {"deal": "42"}, "whole number"),
        (ACES, {"deals": 42}, "Did you mean 'deal'"),
        (ACES, {"deal": 1, "position": WON}, "not both"),
        (ACES, {"position": WON | {"tableau": piles("AS | AS | AD | AC")}}, "AS appears too often"),
        (ACES, {"position": WON | {"tableau": piles("AS | AH")}}, "4 piles, not 2"),
        (ACES, {"position": WON | {"stock": ["2C"]}}, "multiple of 4"),
        (ACES, {"position": WON | {"stock": ["1C"]}}, "'1C' is not a card"),
        (ACES, {"position": WON | {"stock": "2C"}}, "Expected a list"),
        (
            ACES,
            {
                "position": WON
                | {"tableau": [[rank + "S" for rank in "A23456789TJQK"], [], [], []], "stock": ["2C", "3C", "4C", "5C"]}
            },
            "at most 12",
        ),
        (ACES, {"position": {"tableau": []}}, "keys"),
        ("LuckyPiles-v0", {"position": {"tableau": [[]] * 13, "foundations": dict.fromkeys("CDHS", 12)}}, "missing KC"),
        ("LuckyPiles-v0", {"position": {"tableau": [[]] * 13, "foundations": dict.fromkeys("CDHS", 14)}}, "0 to 13"),
        ("Golf-v0", {"position": {"tableau": [[]] * 7, "stock": [], "waste": []}}, "waste"),
    ],
)
def test_bad_resets(env_id, options, cause):
    with pytest.raises(InputError, match=cause):
        gym.make(env_id).reset(options=options)


def test_cards_as_people_type_them():
    env = start(ACES, {"tableau": piles("10c | 10♦ | a♠\ufe0f | th"), "stock": []})
    assert env.unwrapped.position()["tableau"] == piles("TC | TD | AS | TH")


@pytest.mark.parametrize("action", [-1, 21, 2**70, 1.0, "deal", None])
def test_an_action_outside_the_space_always_raises(action):
    env, envs = start(ACES, WON, on_illegal="ignore"), gym.make_vec(ACES, 2)
    envs.reset()
    with pytest.raises(InputError, match="outside the action space"):
        env.step(action)
    with pytest.raises(InputError, match="action"):
        envs.step([0, action])


def test_stepping_before_a_reset_raises():
    for env, action in (gym.make(ACES), 0), (gym.make_vec(ACES, 1), [0]):
        with pytest.raises(gym.error.ResetNeeded):
            env.step(action)


@pytest.mark.parametrize(
    ("style", "key", "mask_key", "dtype"),
    [
        ("torchrl", "observation", "action_mask", bool),
        ("rllib", "observations", "action_mask", np.float32),
        ("tianshou", "obs", "mask", bool),
    ],
)
def test_mask_in_observation(style, key, mask_key, dtype):
    env = MaskInObservation(gym.make(ACES), style=style)
    for observation, *_, info in env.reset(seed=0), env.step(20):
        assert set(observation) == {key, mask_key} and observation in env.observation_space
        assert observation[mask_key].dtype == dtype and (observation[mask_key] == info["action_mask"]).all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_threads_work_after_a_fork():
    envs = gym.make_vec(ACES, 8, threads=2)
    envs.reset(seed=0)
    envs.step([20] * 8)
    child = multiprocessing.get_context("fork").Process(target=envs.step, args=([20] * 8,), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
