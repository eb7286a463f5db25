import gymnasium as gym
import numpy as np
import pytest

from helpers import DECK, all_rules, each_game, play, wins
from solitaire_agents import solve
from solitaire_agents.search.best_first import solve_best_first
from solitaire_agents.solvers.verdicts import LETTERS, shipped_verdicts
from solitaire_envs.registry import find_game

ACES_UP = find_game("aces_up")


def unpruned(game, position, options, nodes=3_000_000):
    """The generic solver, which tries every move. The specialised ones must agree with it."""
    return solve_best_first(game, game.state_of(position, game.resolve(options)), nodes).verdict


def dealt(game, deal, **options):
    env = gym.make(game.env_id, **options).unwrapped
    env.reset(options={"deal": deal})
    return env


def small_aces_up(rng, rounds, on_table):
    """The Aces, and few enough other cards for a search of every move."""
    others = rng.choice([card for card in DECK if card[0] != "A"], 4 * rounds + on_table - 4, replace=False)
    cards = rng.permutation([*others, "AC", "AD", "AH", "AS"]).tolist()
    places = rng.integers(4, size=on_table)
    return {
        "tableau": [[cards[i] for i in np.flatnonzero(places == pile)] for pile in range(4)],
        "stock": cards[on_table:],
    }


@each_game()
def test_winning_lines_replay_under_every_option(game):
    lines = 0
    for options in all_rules(game):
        for result in solve(
            game.name,
            "1-40" if game.name == "lucky_thirteen" else "1-6",
            options=options,
            nodes=500_000 if game.name == "golf" else 20_000,
        ):
            assert bool(result["moves"]) == (result["verdict"] == "won")
            assert not result["moves"] or wins(game.env_id, {"deal": result["deal"]}, result["moves"], **options)
            lines += bool(result["moves"])
    assert lines >= 4


@pytest.mark.parametrize("options", [rules for rules in all_rules(ACES_UP) if not rules["open_stock"]], ids=str)
@pytest.mark.slow
def test_aces_up_prunes_agree_with_unpruned_search(options):
    rng = np.random.default_rng(0)
    positions = [small_aces_up(rng, min(rng.integers(8), 5), rng.integers(4, 9)) for _ in range(300)]
    verdicts = [result["verdict"] for result in solve("aces_up", positions=positions, options=options)]
    assert verdicts == [unpruned(ACES_UP, position, options) for position in positions]
    assert min(verdicts.count("won"), verdicts.count("lost")) > 40


@pytest.mark.slow
def test_holding_a_discard_and_moving_a_lone_card_each_win_more_deals():
    rng = np.random.default_rng(1)
    positions = [small_aces_up(rng, 5, 8) for _ in range(300)]
    free, forced, strict = (
        np.array([result["verdict"] == "won" for result in solve("aces_up", positions=positions, options=options)])
        for options in ({}, {"forced_discards": True}, {"forced_discards": True, "lone_moves": False})
    )
    assert (free >= forced).all() and (forced >= strict).all() and free.sum() > forced.sum() > strict.sum()
    assert free.tolist() == [unpruned(ACES_UP, position, {}) == "won" for position in positions]


@pytest.mark.parametrize("wrap", [False, True])
def test_the_golf_prune_agrees_with_unpruned_search(wrap):
    golf, positions = find_game("golf"), [dealt(find_game("golf"), deal).position() for deal in range(60)]
    positions = [p | {"tableau": [pile[:2] for pile in p["tableau"]], "stock": p["stock"][:9]} for p in positions]
    verdicts = [result["verdict"] for result in solve("golf", positions=positions, options={"wrap": wrap})]
    assert verdicts == [unpruned(golf, position, {"wrap": wrap}) for position in positions]
    assert set(verdicts) == {"won", "lost"}


def small_lucky_thirteen(rng, ranks):
    """Only the highest ranks are left, in a few piles."""
    cards = rng.permutation([card for card in DECK if card[0] in "A23456789TJQK"[-ranks:]]).tolist()
    tableau = [cards[pile::5] for pile in range(5)] + [[]] * 8
    return {"tableau": tableau, "foundations": dict.fromkeys("CDHS", 13 - ranks)}


@pytest.mark.parametrize("options", all_rules(find_game("lucky_thirteen")), ids=str)
@pytest.mark.slow
def test_the_lucky_thirteen_prune_agrees_with_unpruned_search(options):
    game, rng = find_game("lucky_thirteen"), np.random.default_rng(0)
    positions = [small_lucky_thirteen(rng, rng.integers(3, 5)) for _ in range(200)]
    results = solve(game, positions=positions, options=options, nodes=1)
    references = [unpruned(game, position, options, 20_000) for position in positions]
    ruled_out = [verdict for verdict, result in zip(references, results, strict=True) if result["nodes"] == 0]
    assert "won" not in ruled_out and references.count("won") > 5
    # Taking cards back makes many of even these positions too large to decide.
    assert ruled_out.count("lost") > (10 if options["take_back"] else 50)


def test_no_position_on_a_winning_line_of_lucky_thirteen_is_ruled_out():
    won = [result for result in solve("lucky_thirteen", "1-600", nodes=5000) if result["moves"]]
    assert len(won) > 5
    for result in won:
        env = dealt(find_game("lucky_thirteen"), result["deal"])
        for move in result["moves"][:-1]:
            play(env, move)
            assert solve("lucky_thirteen", positions=env.position(), nodes=1)[0]["verdict"] != "lost"


def test_one_hold_wins_a_deal_that_is_too_hard_to_search_freely():
    (result,) = solve("aces_up", 257, nodes=2_000_000)
    assert result["verdict"] == "won" and result["nodes"] > 1_600_000


def test_known_lucky_piles_deals():
    assert [result["verdict"] for result in solve("lucky_piles", [1_007_672, 1_017_998, 42])] == ["lost", "lost", "won"]
    assert solve("lucky_piles", 42, nodes=3)[0]["verdict"] == "unknown"


@each_game()
def test_a_sample_of_the_shipped_verdicts(game):
    deals = np.arange(1, 10_001, 667)
    shipped = shipped_verdicts(game, game.options, deals).tolist()
    assert [LETTERS[result["verdict"]] for result in solve(game.name, deals)] == shipped and shipped.count("?") < 4


def test_the_command_solves_a_position_and_says_that_it_sees_hidden_cards(cli, tmp_path):
    (tmp_path / "p.json").write_text(
        '{"tableau": [["AS", "2S"], ["AH"], ["AD"], []], "stock": ["AC", "2H", "3H", "2D"]}'
    )
    output = cli("solve", "aces_up", "--position", "p.json")
    assert "Moves: " in output and "sees the hidden cards" in output


def test_the_command_solves_a_freecell_board(cli, tmp_path):
    piles = dealt(find_game("freecell"), 1).position()["tableau"]
    (tmp_path / "board.txt").write_text("\n".join(map(" ".join, piles)))
    moves = cli("solve", "freecell", "--position", "board.txt").partition("Moves: ")[2].split()
    assert wins("FreeCell-v0", {"deal": 1}, moves)
