"""The planner of all removal games."""

import numpy as np
import pytest

from solitaire_agents import evaluate, load_policy, solve, train
from solitaire_agents.search.defaults import planning_for
from solitaire_agents.search.planning import AFTERSTATE, TOKENS
from solitaire_envs import invent
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.games.removal import GAMES
from solitaire_envs.jit.compiling import driver, records
from solitaire_envs.jit.moves import NO_MOVE
from solitaire_envs.registry import find_game

PLANNING = planning_for(find_game("pyramid"))
candidates = PLANNING.moves.candidates
begin = PLANNING.moves.begin
describe = PLANNING.describe
formula = PLANNING.formula


@driver
def list_moves(states, moves):
    return candidates(states[0], moves)


@driver
def look_at(states, move, tokens, weights):
    kind = begin(states[0], move)
    tokens[0].move = move if kind == AFTERSTATE else NO_MOVE
    describe(states[0], tokens[0])
    return kind, formula(states[0], tokens[0].move, weights)


def as_the_planner_sees(game, position):
    """Each move with all that is said of its result. The state holds the true cards, as it does in training."""
    states = game.state_of(position, {})
    moves = np.empty(4 * game.rules.n_actions, np.int64)
    seen = {}
    for move in moves[: list_moves(states, moves)].tolist():
        tokens = records(1, TOKENS)
        seen[move] = *look_at(states.copy(), move, tokens, np.zeros((0, 0), np.float32)), tokens.tobytes()
        assert tokens["index"].max() < PLANNING.tokens and tokens["group"].max() < PLANNING.groups
    return seen


def hidden_places(game, position):
    """As the manual defines them."""
    rules = game.full
    if rules["open_cards"]:
        return []
    places = []
    if rules["covered_down"]:
        spots = [(row, at) for row, line in enumerate(rules["shape"] or ()) for at, x in enumerate(line) if x == "x"]
        filled = {spot for spot, card in zip(spots, position.get("shape", ()), strict=True) if card}
        for place, (row, at) in enumerate(spots):
            if (row, at) in filled and filled & {(row + 1, at - 1), (row + 1, at), (row + 1, at + 1)}:
                places.append((position["shape"], place))
        places += [(pile, index) for pile in position.get("tableau", ()) for index in range(len(pile) - 1)]
    if position.get("pass", 1) == 1:
        stock = position.get("stock", [])
        places += [(stock, index) for index in range(int(rules["stock_top"]), len(stock))]
    return places


def positions_of_a_game(game, deal, rng):
    """Pairs of positions that differ only in the order of their hidden cards, from a game of random moves."""
    env = SolitaireEnv(game)
    _, info = env.reset(options={"deal": deal})
    for _ in range(60):
        other = env.position()
        places = hidden_places(game, other)
        if len(places) < 2 or not info["action_mask"].any():
            return
        for (cards, index), card in zip(places, rng.permutation([cards[i] for cards, i in places]), strict=True):
            cards[index] = str(card)
        yield env.position(), other
        *_, ended, capped, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
        if ended or capped:
            return


@pytest.mark.parametrize("seeds", [range(15), pytest.param(range(15, 100), marks=pytest.mark.slow)], ids=str)
def test_no_move_token_or_value_depends_on_a_hidden_card(seeds):
    compared = 0
    bundled = ["pyramid", "tri_peaks", "simple_pairs", "doublets_ii", "apophis"]
    for seed, rules in enumerate(bundled + [invent(seed, family="removal") for seed in seeds]):
        game = find_game(rules)
        for position, other in positions_of_a_game(game, seed + 1, np.random.default_rng(seed)):
            assert as_the_planner_sees(game, position) == as_the_planner_sees(game, other), (rules, position)
            compared += position != other
    assert compared > 10 * len(seeds)


def first_action(policy, game, position):
    observation, info = SolitaireEnv(game, encoding="cards").reset(options={"position": position})
    return policy.start(np.ones(1, np.uint64))(observation[None], info["action_mask"][None] != 0)[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pyramid", "tri_peaks"])
@pytest.mark.parametrize("spec", ["search", "pretrained", "pretrained+search"])
def test_no_player_reads_a_hidden_card(name, spec):
    game = find_game(name)
    policy = load_policy(spec, game)
    pairs = list(positions_of_a_game(game, 1, np.random.default_rng(0)))
    assert len(pairs) > 15
    assert all(first_action(policy, game, one) == first_action(policy, game, other) for one, other in pairs)


@pytest.mark.slow
def test_search_plays_every_bundled_game_and_invented_ones():
    wins = {"search": 0, "heuristic": 0}
    invented = [invent(seed, family="removal") for seed in range(20)]
    for game in map(find_game, [*(each.name for each in GAMES), *invented]):
        specs = {"search": "search" if game.hides_cards(game.options) else "search,nodes=5000"}
        for name, outcomes in evaluate(game, specs, "validation:6").outcomes.items():
            assert not outcomes["truncated"].any() or name != "search"
            wins[name] = wins.get(name, 0) + outcomes["won"].sum()
    assert wins["search"] > 1.2 * wins["heuristic"] > 0


def test_once_every_card_is_known_search_wins_what_can_be_won():
    game = find_game("pyramid")
    policy = load_policy("search", game)
    wins = 0
    for deal in range(1, 13):
        env = SolitaireEnv(game, encoding="cards", on_illegal="raise")
        env.reset(options={"deal": deal})
        position = env.position() | {"pass": 2}
        observation, info = env.reset(options={"position": position})
        act = policy.start(np.ones(1, np.uint64))
        is_over = False
        while not is_over:
            observation, _, is_over, _, info = env.step(act(observation[None], info["action_mask"][None] != 0)[0])
        assert info["is_success"] == (solve(game, positions=position)[0]["verdict"] == "won")
        wins += info["is_success"]
    assert 0 < wins < 12


@pytest.mark.slow
@pytest.mark.parametrize(("game", "least"), [("pyramid", 0.52), ("tri_peaks", 0.56)])
def test_the_bundled_agents_win(game, least):
    assert evaluate(game, "pretrained", "test:1000").outcomes["pretrained"]["won"].mean() > least


@pytest.mark.slow
@pytest.mark.parametrize("game", ["relaxed_pyramid", "tri_peaks_open", "fourteen"])
def test_a_recipe_serves_another_game(game, tmp_path):
    run = train("pyramid", tmp_path, game=game, steps=100_000, checkpoints=1, validation_deals="validation:50")
    assert evaluate(game, run, "test:500", baseline="random").to_dict()["comparisons"][0]["ci95"][0] > 0
