"""The built-in policies: strong, fixed where they are cited, and blind to hidden cards."""

import copy
import zlib

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.lib.recfunctions import repack_fields

from helpers import GAMES, all_rules, each_game
from solitaire_agents import evaluate, load_policy, solve
from solitaire_agents.policies.sampling import Sampler, tickets_for
from solitaire_envs import InputError

SEARCHING = ["search", "pretrained", "pretrained+search"]
HIDING = [game for game in GAMES if game.hides_cards(game.options)]
# Wins on test:N, and a checksum of every outcome. People cite the heuristic, so these must never change.
HEURISTIC = {
    "aces_up": (20000, 502, 1579469983),
    "lucky_piles": (1000, 827, 366512849),
    "lucky_thirteen": (1000, 18, 3973654862),
    "luckier_thirteen": (300, 199, 1363780754),
    "golf": (3000, 143, 1656710546),
    "monte_carlo": (500, 294, 2201655449),
}


def paired_interval(game, policy, deals, **settings):
    return evaluate(game, policy, f"test:{deals}", **settings).to_dict()["comparisons"][0]["ci95"]


@pytest.mark.parametrize("game", HEURISTIC)
def test_the_heuristic_never_changes_and_beats_random(game):
    deals, wins, checksum = HEURISTIC[game]
    result = evaluate(game, "random", f"test:{deals}")
    outcomes = repack_fields(result.outcomes["heuristic"][["won", "truncated", "cards_cleared", "moves"]])
    assert (outcomes["won"].sum(), zlib.crc32(outcomes.tobytes())) == (wins, checksum)
    assert result.to_dict()["comparisons"][0]["ci95"][1] < 0


@each_game()
@pytest.mark.slow
def test_the_bundled_agent_beats_the_heuristic(game):
    assert paired_interval(game.name, "pretrained", 20000 if game.name == "aces_up" else 600)[0] > 0


@pytest.mark.filterwarnings("error:.*other rules")
@pytest.mark.parametrize(("game", "options"), [("klondike", {"draw": 1}), ("aces_up", {"open_stock": True})])
@pytest.mark.slow
def test_other_rules_get_their_own_agent(game, options):
    result = evaluate(game, deals="test:1000", options=options).to_dict()
    assert [each["ci95"][0] > 0 for each in result["comparisons"] if each["policy"] == "pretrained"] == [True]


def test_searching_by_formula_beats_the_klondike_heuristic():
    assert paired_interval("klondike", "search", 600)[0] > 0


@pytest.mark.filterwarnings("ignore:.*other rules")
@each_game()
def test_every_policy_plays_legally_under_every_option(game):
    policies = ["random", "search,nodes=300", "pretrained", "pretrained+search,nodes=100"]
    for options in all_rules(game):
        result = evaluate(game.name, policies, "test:3", options=options, max_steps=70)
        assert len(result.outcomes) == 5
        has_no_move = result.outcomes["random"]["moves"] == 0
        assert not has_no_move.all()
        for name, outcomes in result.outcomes.items():  # with no cells, a solver may prove every deal lost at once
            assert outcomes["moves"].any() or (result.resigned[name][~has_no_move].all() and options.get("cells") == 0)


@each_game()
@pytest.mark.slow
def test_no_policy_wins_a_deal_that_is_marked_lost(game):
    # Lucky Piles and FreeCell can nearly always be won, so they take the deals that are known not to be.
    deals = {"lucky_piles": [1_007_672, 1_017_998], "freecell": [11982]}.get(game.name)
    if deals:
        assert {result["verdict"] for result in solve(game.name, deals)} == {"lost"}
    result = evaluate(game.name, ["search,nodes=3000", "pretrained"], deals or "test:100")
    lost = np.ones(len(deals), bool) if deals else result.verdicts == "l"
    assert lost.any() and not any(outcomes["won"][lost].any() for outcomes in result.outcomes.values())


@pytest.mark.parametrize("mask_repeats", [False, True])
@pytest.mark.parametrize("spec", ["heuristic", *SEARCHING])
@each_game(HIDING)
def test_reordering_the_unknown_cards_changes_no_choice(game, spec, mask_repeats):
    policy, reordered = load_policy(spec, game=game.name, mask_repeats=mask_repeats), 0
    env = gym.make(game.env_id, encoding=policy.encoding, mask_repeats=mask_repeats).unwrapped
    for deal in range(1, 4):
        act, twin_act = (policy.start(np.array([deal], np.uint64)) for _ in range(2))
        observation, info = other, other_info = env.reset(options={"deal": deal})
        for move in range(150):
            (action,) = act(observation[None], info["action_mask"][None])
            assert twin_act(other[None], other_info["action_mask"][None]) == [action]
            observation, _, over, _, info = env.step(action)
            if over:
                break
            twin = copy.deepcopy(env)
            twin.resample_hidden(move)
            reordered += twin.position() != env.position()
            illegal = int(np.argmin(info["action_mask"]))  # changes nothing, and shows the twin
            with pytest.warns(UserWarning, match="illegal"):
                other, _, _, _, other_info = twin.step(illegal)
    assert reordered > 10


@pytest.mark.parametrize(("game", "deals"), [("luckier_thirteen", 100), ("lucky_thirteen", 300)])
@pytest.mark.slow
def test_searching_further_wins_whatever_the_network_wins_and_more(game, deals):
    outcomes = evaluate(game, ["pretrained", "pretrained+search,nodes=2000"], f"test:{deals}").outcomes
    alone, searching, _ = (each["won"] for each in outcomes.values())
    assert (searching >= alone).all() and searching.sum() > alone.sum()


def test_sampling_is_repeatable_and_differs_from_the_best_move():
    first, second = (
        evaluate("lucky_piles", ["pretrained", "pretrained,sample=true"], "test:16").outcomes for _ in range(2)
    )
    assert (first["pretrained,sample=true"] == second["pretrained,sample=true"]).all()
    assert (first["pretrained,sample=true"] != first["pretrained"]).any()


@given(arrays(np.float64, 5, elements=st.sampled_from([0, 1e-12, 0.1, 1, 3])).filter(np.any))
def test_the_sampler_draws_each_action_by_its_share(weights):
    shares = np.tile(weights / weights.sum(), (4000, 1))
    actions = Sampler(lambda *_: tickets_for(shares), np.arange(len(shares)))(None, shares > 0)
    assert weights[actions].all()
    assert np.bincount(actions, minlength=5) / len(shares) == pytest.approx(shares[0], abs=0.03)


def test_needs_start_means_chance_or_memory():
    needs = {"random": True, "heuristic": False, "generalist": False, "generalist,sample=true": True, "search": True}
    assert {spec: load_policy(spec, "yukon").needs_start for spec in needs} == needs


@pytest.mark.slow
def test_nodes_is_one_budget_for_every_planner():
    specs = ["pretrained", "pretrained,nodes=150", "pretrained,nodes=2000", "pretrained+search", "pretrained,nodes=5"]
    own, same, larger, further, smaller, _ = evaluate("klondike", specs, "test:6").outcomes.values()
    assert (own == same).all() and (larger == further).all()
    assert (own != larger).any() and (own != smaller).any()


def test_calling_a_built_in_policy_wrongly():
    masks = np.ones((1, 21), bool)
    with pytest.raises(InputError, match="name the game"):
        load_policy("heuristic")(masks, masks)
    with pytest.raises(InputError, match="encoding='cards'"):
        load_policy("heuristic", game="aces_up")(masks, masks)
    with pytest.raises(InputError, match=r"start\(seeds\)"):
        load_policy("random")(masks, masks)
    assert list(evaluate("aces_up", load_policy("search", nodes=9), 1).outcomes) == ["search,nodes=9", "heuristic"]
