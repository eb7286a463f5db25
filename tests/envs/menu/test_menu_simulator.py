"""`Simulator(game, encoding="menu")` beside the envs, and policies that search with it."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

from helpers import ROOT
from solitaire_agents import evaluate, load_policy
from solitaire_envs import InputError, Simulator, invent

pytestmark = pytest.mark.slow
GAMES = ["yukon", "klondike", "canfield", "pyramid", "golf", invent(3, "building"), invent(4, "removal")]
every_game = pytest.mark.parametrize("game", GAMES, ids=lambda game: game if isinstance(game, str) else game["name"])


def any_legal(rng, masks):
    return ((1 + rng.random(masks.shape)) * masks).argmax(axis=-1)


def some_states(sim):
    rng, line = np.random.default_rng(0), [sim.deal(range(4))]
    for _ in range(8):
        playing = line[-1][~sim.status(line[-1])[0]]
        line.append(sim.step(playing, any_legal(rng, sim.legal(playing))))
    return np.concatenate(line)


@every_game
def test_the_simulator_and_the_env_agree_row_by_row(game):
    sim, rng = Simulator(game, encoding="menu"), np.random.default_rng(0)
    env = gym.make("Solitaire-v0", games=[game], mask_repeats=False, reward="progress")
    for deal in range(3):
        (observation, info), state = env.reset(options={"deal": deal}), sim.deal(deal)[0]
        for _ in range(60):
            assert (sim.observe(state) == observation).all() and sim.menu(state) == env.unwrapped.menu()
            if sim.status(state)[0]:
                break
            assert (sim.legal(state) == info["action_mask"]).all()
            assert sim.positions(state) == [env.unwrapped.position()]
            action, before = any_legal(rng, info["action_mask"]), sim.progress(state)
            (observation, reward, terminated, _, info), state = env.step(action), sim.step(state, action)
            over, won, cleared = sim.status(state)
            assert (over, won, cleared) == (terminated, info["is_success"], info["cards_cleared"])
            assert sim.progress(state) - before + won == pytest.approx(reward)


@every_game
def test_children_are_the_steps_of_all_rows(game):
    sim = pickle.loads(pickle.dumps(Simulator(game, encoding="menu")))
    states = some_states(sim)
    children, parents, actions = sim.children(states)
    assert np.array_equal([parents, actions], sim.legal(states).nonzero())
    assert (children == sim.step(states[parents], actions)).all()
    assert (sim.observe(sim.from_positions(sim.positions(children))) == sim.observe(children)).all()


@every_game
def test_a_sample_shows_the_same_menu_and_keeps_no_trace_of_the_hidden_cards(game):
    sim = Simulator(game, encoding="menu")
    states = some_states(sim)
    for guesses in sim.sample(states, 1), sim.sample(sim.observe(states, "cards"), 1):
        assert (sim.observe(guesses) == sim.observe(states)).all()
        assert (sim.observe(guesses, "cards") == sim.observe(states, "cards")).all()
    assert sim.positions(sim.sample(sim.sample(states, 2), 3)) == sim.positions(sim.sample(states, 3))


def test_the_stock_is_sampled_before_the_menu_deals_through_it():
    cards = Simulator("canfield", "cards")
    sim = Simulator("canfield", encoding="menu")
    guesses = sim.sample(cards.observe(cards.deal(1)[0]), range(20))
    assert len({observation.tobytes() for observation in sim.observe(guesses, "cards")}) == 20


def test_what_a_simulator_of_the_menu_refuses():
    sim, single = Simulator("yukon", encoding="menu"), Simulator("yukon")
    state = sim.deal(1)[0]
    refusals = {
        "rows in use are 0 to": lambda: sim.step(state, 31),
        "Expected states made by": lambda: sim.legal(single.deal(1)),
        "depends on the state": lambda: sim.action_name(0),
        "takes one state": lambda: sim.menu(sim.deal([1, 2])),
        "has none": lambda: sim.kernels,
        "make the simulator with": lambda: single.observe(single.deal(1), "menu"),
        "has no menu": lambda: Simulator("aces_up", encoding="menu"),
        "encoding of a simulator": lambda: Simulator("yukon", encoding="raw"),
    }
    for words, call in refusals.items():
        with pytest.raises(InputError, match=words):
            call()


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize("game", ["klondike", "yukon", "tri_peaks"])
def test_a_policy_that_takes_states_gets_the_envs_rows_and_not_its_hidden_cards(game, batched):
    sim, generalist, firsts = Simulator(game, encoding="menu"), load_policy("generalist", game), []

    def through_states(states, masks):
        firsts.append(np.ravel(states)[0])
        return generalist(sim.observe(np.ravel(states)), np.atleast_2d(masks))

    through_states.encoding, through_states.takes_states, through_states.batched = "menu", True, batched
    outcomes = evaluate(game, {"states": through_states}, "1-6", baseline="generalist").outcomes
    assert (outcomes["states"][["won", "cards_cleared"]] == outcomes["generalist"][["won", "cards_cleared"]]).all()
    assert sim.positions(firsts[0]) == sim.positions(sim.sample(sim.deal(1), [0])) != sim.positions(sim.deal(1))


def test_the_generalist_gives_a_prior_and_a_value_that_is_higher_in_an_easier_game():
    sim, generalist = Simulator("yukon", encoding="menu"), load_policy("generalist", "yukon")
    states = sim.deal("validation:50")
    menus, masks = sim.observe(states), sim.legal(states)
    priors, values = generalist.assess(menus, masks)
    assert np.allclose(priors, generalist.preferences(menus, masks), atol=1e-4) and not priors[~masks].any()
    assert np.allclose(priors.sum(axis=1), masks.any(axis=1))
    easy = Simulator("westcliff", encoding="menu")
    easy_states = easy.deal("validation:50")
    assert generalist.assess(easy.observe(easy_states), easy.legal(easy_states))[1].mean() > values.mean() + 0.3
    assert not any(map(np.any, generalist.assess(menus, np.zeros_like(masks))))
    with pytest.raises(InputError, match="has no value"):
        load_policy("heuristic", "yukon").assess(menus, masks)


def test_the_tree_search_wins_more_than_its_prior_alone():
    player = f"{ROOT}/examples/menu_mcts.py:player"
    outcomes = evaluate("yukon", {"mcts": player}, "validation:150", baseline="generalist").outcomes
    assert outcomes["mcts"]["won"].sum() > outcomes["generalist"]["won"].sum()
