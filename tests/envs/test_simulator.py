"""`Simulator` beside the envs, in every game and under every option; its kernels; and its examples."""

import itertools
import pickle
import re
from collections import Counter

import gymnasium as gym
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from helpers import ENCODINGS, ROOT, all_rules, each_game, piles
from solitaire_agents import evaluate
from solitaire_envs import InputError, Simulator

every_game = each_game()
seeds = st.integers(0, 2**32 - 1)


def any_legal(rng, masks):
    return ((1 + rng.random(masks.shape)) * masks).argmax(axis=-1)


def walk(sim, seed, games=6, steps=60):
    """The states of some random games, in one array."""
    rng, line = np.random.default_rng(seed), [sim.deal(np.arange(games) + seed // 2)]
    for _ in range(steps):
        playing = line[-1][~sim.status(line[-1])[0]]
        line.append(sim.step(playing, any_legal(rng, sim.legal(playing))))
    return np.concatenate(line)


@every_game
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_simulator_and_the_env_agree_move_by_move(game, encoding):
    for seed, options in enumerate(all_rules(game)):
        sim, rng, deals = Simulator(game.name, **options), np.random.default_rng(seed), np.arange(8) + 8 * seed
        envs = gym.make_vec(game.env_id, 8, encoding=encoding, **options)
        (observations, info), states, rows = envs.reset(options={"deal": deals}), sim.deal(deals), np.arange(8)
        for _ in range(150):
            (over, won, cleared), masks = sim.status(states), sim.legal(states)
            assert (sim.observe(states, encoding) == observations[rows]).all()
            assert (won == info["is_success"][rows]).all() and (cleared == info["cards_cleared"][rows]).all()
            assert (masks[~over] == info["action_mask"][rows[~over]]).all() and not masks[over].any()
            states, rows, actions = states[~over], rows[~over], any_legal(rng, info["action_mask"])
            (observations, _, terminated, _, info), states = envs.step(actions), sim.step(states, actions[rows])
            assert (sim.status(states)[0] == terminated[rows]).all()


@every_game
@given(seed=seeds, data=st.data())
def test_children_are_the_steps_of_all_legal_moves(game, seed, data):
    sim = Simulator(game.env_id, **data.draw(st.sampled_from(all_rules(game))))
    states = walk(sim, seed)
    before = states.copy()
    children, parents, actions = sim.children(states)
    assert np.array_equal([parents, actions], np.nonzero(sim.legal(states)))
    assert (children == sim.step(states[parents], actions)).all() and (states == before).all()


@every_game
def test_step_refuses_every_action_that_is_not_legal(game):
    for seed, options in enumerate(all_rules(game)):
        sim = Simulator(game.name, **options)
        states = walk(sim, seed, games=1)[::15]
        for row, action in np.argwhere(~sim.legal(states)):
            with pytest.raises(InputError, match="is illegal"):
                sim.step(states[row], action)


@every_game
def test_samples_fit_their_observation_and_depend_on_nothing_else(game):
    for seed, options in enumerate(all_rules(game)):
        sim = Simulator(game.name, **options)
        states = walk(sim, seed, steps=150)
        observations, numbers = sim.observe(states, "cards"), np.arange(len(states))
        samples, others = sim.sample(observations, numbers), sim.sample(observations, numbers + len(states))
        assert (sim.observe(samples, "cards") == observations).all() and (sim.legal(samples) == sim.legal(states)).all()
        assert (sim.sample(sim.observe(others, "cards"), numbers) == samples).all()
        assert (sim.positions(samples[:6]) != sim.positions(others[:6])) == game.hides_cards(options)


@pytest.mark.parametrize(
    ("name", "position"),
    [
        ("golf", {"tableau": piles("5H||||||"), "stock": ["2C", "9D", "KS", "AH"], "waste": ["3C"]}),
        (
            "klondike",
            {
                "tableau": piles("KC QC|KD QD|||||"),
                "face_down": [1, 1, 0, 0, 0, 0, 0],
                "stock": ["KH", "KS"],
                "waste": [],
                "foundations": {"C": 11, "D": 11, "H": 12, "S": 12},
                "pass": 1,
            },
        ),
    ],
)
def test_every_order_of_four_unknown_cards_is_as_likely(name, position):
    sim = Simulator(name)
    observation = sim.observe(sim.from_positions([position])[0], "cards")
    for samples in sim.sample(observation, range(1200)), sim.sample(np.tile(observation, (1200, 1)), 7):
        counts = Counter(map(str, sim.positions(samples)))
        assert len(counts) == 24 and chisquare(list(counts.values())).pvalue > 0.001


@every_game
def test_positions_round_trip_and_match_the_envs(game):
    for seed, options in enumerate(all_rules(game)):
        sim, env = Simulator(game.name, **options), gym.make(game.env_id, encoding="cards", **options).unwrapped
        env.reset(options={"deal": seed})
        assert sim.positions(sim.deal(seed)) == [env.position()]
        positions = sim.positions(walk(sim, seed, 1)[::10])
        assert sim.positions(sim.from_positions(positions)) == positions


@every_game
def test_positions_of_one_deal_that_share_a_key_have_the_same_future(game):
    sim = Simulator(game.name)
    states = np.concatenate([walk(sim, 2, games=1), *(sim.children(walk(sim, 3, games=1))[0] for _ in range(2))])
    children, parents, _ = sim.children(states)
    next_keys, futures = sim.key(children), {}
    for row, (key, cleared) in enumerate(zip(sim.key(states), sim.status(states)[2], strict=True)):
        future = cleared, sorted(next_keys[parents == row])
        assert futures.setdefault(key, future) == future
    assert 20 < len(futures) < len(states)


def test_states_are_ordinary_arrays():
    sim = Simulator("Golf-v0", wrap=True)
    states, deal = sim.deal("test:6"), sim.parse_action("deal")
    twin, copied = pickle.loads(pickle.dumps((sim, states)))
    mixed = np.concatenate([np.repeat(copied[::-1], 2)[::2], np.stack([states[0]])])
    assert twin.positions(mixed) == sim.positions(states[[5, 4, 3, 2, 1, 0, 0]])
    assert sim.step(states.reshape(2, 3).T, deal)[2, 1] == sim.step(states[5], deal) == sim.step([states[5]], [deal])[0]
    assert sim.legal(states[0]).shape == (8,) and sim.observe(states.reshape(2, 3), "planes").shape[:2] == (2, 3)
    assert len(sim.step(states[0], [deal] * 4)) == 4 and {sim.key(states[0]): 1} and sim.action_name(deal) == "deal"
    assert len(sim.step(states[:0], [])) == len(sim.children(states[:0])[0]) == len(sim.from_positions([])) == 0
    assert len(sim.sample(sim.observe(states[:0], "cards"), [])) == 0


def test_mistakes_are_named():
    sim = Simulator("aces_up")
    states = sim.deal([42, 42])
    won = sim.from_positions([{"tableau": piles("AC|AD|AH|AS"), "stock": []}])
    cards = sim.observe(states, "cards")
    for mistake, message in [
        (lambda: sim.step(states, [4, 19]), r"19 \(t3>x\) is illegal in state 1. No other pile"),
        (lambda: sim.step(won, 0), "game is over"),
        (lambda: sim.step(states, [4, -1]), "outside the action space"),
        (lambda: sim.step(states, [4, 4, 4]), "do not match"),
        (lambda: sim.step(states, [4.0, 4.0]), "whole numbers"),
        (lambda: sim.legal(cards), "Expected states"),
        (lambda: sim.legal(Simulator("aces_up", fill_gaps=True).deal(1)), "other options"),
        (lambda: sim.sample(sim.observe(states), 0), "encoding='cards'"),
        (lambda: sim.sample(cards, [1, 2, 3]), "seeds"),
        (lambda: Simulator("aces_up", open_stock=True).sample(cards, 0), "impossible"),
        (lambda: sim.observe(states, "pixels"), "Choose from"),
        (lambda: sim.from_positions(sim.positions(won)[0]), "list of positions"),
        (lambda: Simulator("aces_up", mask_repeats=True), "Unknown option"),
    ]:
        with pytest.raises(InputError, match=message):
            mistake()


@pytest.mark.parametrize(("name", "options"), [("golf", {"wrap": True}), ("klondike", {"draw": 1})])
@pytest.mark.slow
def test_the_kernels_do_what_the_calls_do(name, options):
    sim = Simulator(name, **options)
    kernels, states = sim.kernels, walk(sim, 0, games=2)

    @numba.njit
    def survey(states, masks, features, cards, numbers, samples, children, actions):
        count = 0
        for i, state in enumerate(states):
            kernels.legal(state, masks[i])
            kernels.observe_features(state, features[i])
            kernels.observe_cards(state, cards[i])
            kernels.sample(cards[i], i, samples[i])
            numbers[0, i], numbers[1, i], numbers[2, i] = kernels.status(state)
            numbers[3, i] = kernels.key(state)
            count += kernels.children(state, children[count:], actions[count:])

    cards, (children, parents, actions) = sim.observe(states, "cards"), sim.children(states)
    numbers, samples = np.array([*sim.status(states), sim.key(states)]), sim.sample(cards, range(len(states)))
    expected = sim.legal(states), sim.observe(states), cards, numbers, samples, children, actions
    survey(states, *(results := [np.zeros_like(each) for each in expected]))
    assert all(itertools.starmap(np.array_equal, zip(results, expected, strict=True)))
    stepped = states[parents]
    for state, action in zip(stepped, actions, strict=True):
        kernels.step(state, action, state)
    kernels.deal(7, states[0])
    assert (stepped == children).all() and states[0] == sim.deal(7)[0]


def test_the_manuals_examples_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/simulator.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), names := {})
    assert names["moves_left"] > 0 and len(names["worlds"]) == 100


def row_of(result, name):
    return next(row for row in result.to_dict()["comparisons"] if row["policy"] == name)


@pytest.mark.slow
def test_the_rollout_player_beats_the_heuristic():
    result = evaluate("golf", {"rollouts": f"{ROOT}/examples/rollout_player.py:player"}, "test:1000")
    assert row_of(result, "rollouts")["ci95"][0] > 0


@pytest.mark.slow
def test_the_beam_search_wins_far_more_than_the_heuristic():
    result = evaluate(
        "golf", {"beam": f"{ROOT}/examples/beam_search.py:player"}, "test:100", options={"open_stock": True}
    )
    assert row_of(result, "beam")["ci95"][0] > 0.1
