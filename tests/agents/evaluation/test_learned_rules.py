"""Every score is under the rules that it states, and knows which games its policy learned."""

import json
import pickle

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from solitaire_agents import MenuPolicy, evaluate, load_policy, make_sb3_vec_env, review, train
from solitaire_agents.evaluation.planning import default_policies
from solitaire_agents.policies.bundled import bundled_agent
from solitaire_agents.policies.history import History
from solitaire_envs import InputError, describe
from solitaire_envs.registry import find_game, find_games

TINY = {"encoding": "menu", "n_envs": 2, "n_steps": 8, "steps": 16, "checkpoints": 1, "validation_deals": "1000001"}
KLONDIKE = find_game("klondike")


def played(game, policy, **terms):
    """The options of the evaluation, and whether it says that the policy learned by them."""
    result = evaluate(game, {"mine": policy}, 1, max_steps=3, **terms)
    return result.arena.options, result.entries[0].training.history.includes(result.arena.game, result.arena.options)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """Whitehead has draw=1 and passes=1, and Klondike has options of those names."""
    return train(TINY | {"game": "whitehead", "init": "generalist"}, tmp_path_factory.mktemp("tuned"))


@pytest.mark.filterwarnings("error")
def test_a_fine_tuned_run_plays_its_earlier_games_by_their_own_rules(tuned, tmp_path):
    spiderette = train(TINY | {"game": "spiderette", "init": tuned, "width": 128, "depth": 2}, tmp_path)
    for run in tuned, spiderette:
        for result in evaluate("seen,whitehead", run, 1, max_steps=3):
            assert result.arena.options == result.arena.game.options
            assert result.entries[0].training.history.includes(result.arena.game, {})
    assert played("spiderette", tuned)[1] is False


@pytest.mark.slow
def test_every_command_chooses_the_rules_that_evaluate_does(cli, tuned, tmp_path):
    one = train(TINY | {"game": "klondike", "options": {"draw": 1}}, tmp_path / "one")
    heir = train(TINY | {"game": "westcliff", "options": {"passes": 3}, "init": one}, tmp_path / "heir")
    for run, options in (tuned, KLONDIKE.options), (heir, KLONDIKE.resolve({"draw": 1})):
        assert played("klondike", run) == (options, True)
        assert review("klondike", run, 1, nodes=1).to_dict()["options"] == options
        cli("replay", "klondike", "--deal", 1, "--policy", run, "--out", "replay.json")
        assert json.loads((tmp_path / "replay.json").read_text())["options"] == options
        assert f"draw={options['draw']}" in cli("play", "klondike", "--deal", 1, "--policy", run, typed="q\n")
    with pytest.warns(UserWarning, match="trained under other rules: draw=1"):
        assert played("klondike", heir, options={"draw": 3})[1] is False


@pytest.mark.filterwarnings("error")
def test_a_name_is_only_a_label(tmp_path):
    run = train(TINY | {"game": describe("wasp") | {"name": "my_wasp"}, "options": {"open_cards": True}}, tmp_path)
    options, is_learned = played("wasp", run)
    assert options["open_cards"] and is_learned
    renamed = find_game(describe("spider") | {"name": "renamed"})
    assert bundled_agent(renamed, {}).name == "spider"
    assert default_policies(renamed, renamed.options)[-2:] == ["pretrained", "pretrained+search"]
    assert load_policy("pretrained", renamed).training.history.includes(renamed, {})
    for name in "somerset", "klondike":
        verdicts = [evaluate(each, "random", "test:9").verdicts for each in (name, describe(name) | {"name": "mine"})]
        assert verdicts[0].all() and (verdicts[0] == verdicts[1]).all()


def test_a_namesake_with_other_rules_is_another_game(tmp_path):
    edited = describe("yukon") | {"cells": 2}
    with pytest.warns(UserWarning, match="those of another description of yukon"):
        assert played("yukon", train(TINY | {"game": edited}, tmp_path))[1] is False
    assert bundled_agent(find_game(describe("yukon") | {"cells": 2}), {}).name == "general"
    assert not evaluate(describe("somerset") | {"cells": 1}, "random", 1).verdicts.any()


@pytest.mark.parametrize(
    ("game", "changes", "agent"),
    [
        ("black_widow", {}, "spider"),
        ("spider", {"cells": 2}, "spider"),
        ("spider", {"empty": "none", "fill_gaps": False}, "spider"),
        ("spider_two_suits", {"fill_gaps": False}, "spider_two_suits"),
        ("spider", {"direction": "both"}, "general"),
        ("spider", {"open_cards": True}, "general"),
        ("rachel", {}, "general"),
        ("scorpion", {}, "general"),
    ],
)
def test_a_game_like_spider_gets_its_network(game, changes, agent):
    game = find_game(describe(game) | changes)
    assert bundled_agent(game, game.options).name == agent
    assert load_policy("pretrained", game).options == game.options


def test_an_option_that_the_description_lacks_is_named(tmp_path):
    run = train(TINY | {"game": "freecell", "options": {"cells": 2}}, tmp_path)
    with pytest.warns(UserWarning, match=r"trained under other rules: cells=2\.$"):
        assert played(describe("freecell") | {"name": "mine"}, run)[1] is False


def test_two_descriptions_with_the_same_rules_count_once():
    with pytest.warns(UserWarning, match="my_wasp has the rules of wasp"):
        result = evaluate(["wasp", "yukon", describe("wasp") | {"name": "my_wasp"}], "random", 1, max_steps=3)
    assert [each.arena.game.name for each in result] == ["wasp", "yukon"]


GAMES = st.lists(st.sampled_from(find_games("klondike,whitehead,westcliff,forty_thieves")), min_size=1, unique=True)


@given(st.lists(st.tuples(GAMES, st.fixed_dictionaries({"draw": st.sampled_from([1, 3])})), max_size=4))
def test_a_history_has_each_game_under_the_options_of_its_latest_stage(stages):
    history, latest = History(), {}
    for games, options in stages:
        history = History.of(games, options).after(history)
        latest |= dict.fromkeys(games, options)
    history = History.from_stored(json.loads(json.dumps(history.stored())))
    for game, options in latest.items():
        assert history.options_in(game) == [game.resolve(options)]
    for draw in 1, 3:
        was_learned = any(KLONDIKE in games and options["draw"] == draw for games, options in stages)
        assert history.includes(KLONDIKE, {"draw": draw}) is was_learned


def model_on(envs):
    return MaskablePPO(MenuPolicy, envs, n_steps=8, batch_size=8, n_epochs=1, policy_kwargs={"width": 4})


def live_and_saved(model, tmp_path):
    model.save(tmp_path / "model.zip")
    return model, f"sb3:{tmp_path}/model.zip", MaskablePPO.load(tmp_path / "model.zip")


def test_a_model_of_several_games_brings_their_options(tmp_path):
    model = model_on(make_sb3_vec_env(["klondike", "whitehead"], 2, draw=1))
    for policy in live_and_saved(model, tmp_path):
        assert played("klondike", policy) == (KLONDIKE.resolve({"draw": 1}), True)


@pytest.mark.parametrize("by_loading", [False, True])
@pytest.mark.parametrize("make", [gym.make, lambda game, **options: make_sb3_vec_env(game, 1, **options)])
def test_a_model_that_went_on_in_another_env_plays_by_its_rules_live_and_saved(make, by_loading, tmp_path):
    def go_on(model, envs):
        model.save(tmp_path / "before.zip")
        if by_loading:
            return MaskablePPO.load(tmp_path / "before.zip", env=envs)
        model.set_env(envs)
        return model

    model = go_on(model_on(make("Klondike-v0", encoding="menu")), make("Klondike-v0", encoding="menu", draw=1))
    with pytest.raises(InputError, match="trained with draw=3, and also with draw=1"):
        played("klondike", model)  # nothing shows yet which of the two it is meant for
    for policy in live_and_saved(model.learn(8), tmp_path):
        assert played("klondike", policy) == (KLONDIKE.resolve({"draw": 1}), True)
    for policy in live_and_saved(go_on(model, make("Wasp-v0", encoding="menu")).learn(8), tmp_path):
        assert played("wasp", policy)[1] is True
        assert played("somerset", policy)[1] is None


@pytest.mark.filterwarnings("ignore:.*other rules")
def test_no_game_of_a_dummy_vec_env_is_called_held_out(tmp_path):
    envs = DummyVecEnv([lambda: gym.make("Yukon-v0", encoding="menu"), lambda: gym.make("Wasp-v0", encoding="menu")])
    policies = live_and_saved(model_on(envs).learn(16), tmp_path)
    assert [played("wasp", policy)[1] for policy in policies] == [True, None, None]


def test_weights_carry_over_only_within_a_vocabulary_of_tokens(tmp_path):
    spider = bundled_agent(find_game("spider"), {})
    with pytest.raises(InputError, match=r"trained on spider, and its weights mean nothing in yukon"):
        train("yukon", tmp_path, init=spider, steps=1, validation_deals="1000001")
    with pytest.raises(InputError, match="was made for spider, and cannot play mine"):
        load_policy(spider, describe("gypsy") | {"name": "mine"})


def test_the_generalist_is_loaded_once_and_is_a_baseline_wherever_there_is_a_menu():
    players = [load_policy("generalist", game) for game in find_games("seen")]
    assert len(pickle.dumps(players)) < 1.2 * len(pickle.dumps(players[0]))
    assert load_policy("generalist", "yukon", sample=True).sample and not players[0].sample
    for name, is_baseline in ("yukon", True), ("klondike", True), ("pyramid", True), ("aces_up", False):
        game = find_game(name)
        assert ("generalist" in default_policies(game, game.options, beside_described=True)) is is_baseline


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"options": {"fill_gaps": True}}, "fill_gaps = true needs"),
        ({"policies": bundled_agent(find_game("spider"), {})}, "cannot play streets"),
    ],
)
def test_an_error_about_one_of_several_games_names_it(terms, cause):
    with pytest.raises(InputError, match=f"streets: .*{cause}"):
        evaluate("spider,streets", deals=1, **terms)
