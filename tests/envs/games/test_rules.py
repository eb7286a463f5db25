"""Each game's rules and options, on positions drawn as text."""

import gymnasium as gym
import numpy as np
import pytest

from helpers import DECK, WORKED_EXAMPLE, all_rules, legal, piles, play, random_action, start
from solitaire_envs.registry import find_game

DEAL_42 = """3S 9S 2D KD  KS 9C 7H JS  TC 5S JD 3H  AD 4D 2S QS  2C 6H TS TH  AS 4H 6S 7S  7D 5H 5C QC
8C 5D 2H AC  3D AH 9D 8S  6D 8H QH 4C  JC JH 8D KC  3C KH QD 9H  7C 4S TD 6C""".split()  # noqa: SIM905


def dealt(env_id, number, **options):
    env = gym.make(env_id, **options)
    env.reset(options={"deal": number})
    return env


def aces(tableau, stock="2C 3C 4C 5C", **options):
    return start("AcesUp-v0", {"tableau": piles(tableau), "stock": stock.split()}, **options)


def thirteen(tableau, env_id="LuckyPiles-v0", foundations=None, **options):
    """The piles given, then one that holds every other card under the King of spades, then empty ones."""
    given, built = piles(tableau), dict.fromkeys("CDHS", 0) | (foundations or {})
    used = {card for pile in given for card in pile} | {
        DECK[13 * i + r] for i, s in enumerate("CDHS") for r in range(built[s])
    }
    table = [*given, [card for card in DECK if card not in used]]
    return start(env_id, {"tableau": table + [[]] * (13 - len(table)), "foundations": built}, **options)


def test_deal_42_in_every_layout():
    assert dealt("AcesUp-v0", 42).unwrapped.position() == {"tableau": [[c] for c in DEAL_42[:4]], "stock": DEAL_42[4:]}
    rows = dealt("LuckyPiles-v0", 42, auto_play=False).unwrapped.position()["tableau"]
    assert rows == [DEAL_42[pile::13] for pile in range(13)]
    golf = {"tableau": [DEAL_42[pile:35:7] for pile in range(7)], "waste": DEAL_42[35:36], "stock": DEAL_42[36:]}
    assert dealt("Golf-v0", 42).unwrapped.position() == golf
    assert dealt("MonteCarlo-v0", 42).unwrapped.position() == {"grid": DEAL_42[:25], "stock": DEAL_42[25:]}


@pytest.mark.parametrize("number", [0, 1, 2**31, 2**32 - 1])
def test_the_shuffle_follows_its_description(number):
    deck, a = [rank + suit for suit in "HDCS" for rank in "A23456789TJQK"], number
    for i in range(51, 0, -1):
        a = (a + 0x6D2B79F5) % 2**32
        t = (a ^ a >> 15) * (a | 1) % 2**32
        t ^= (t + (t ^ t >> 7) * (t | 61)) % 2**32
        j = int((t ^ t >> 14) / 2**32 * (i + 1))
        deck[i], deck[j] = deck[j], deck[i]
    assert dealt("AcesUp-v0", number).unwrapped.position()["stock"] == deck[4:]


def test_the_worked_example():
    env = dealt("AcesUp-v0", 42, on_illegal="raise")
    *_, info = play(env, *WORKED_EXAMPLE)
    tableau = env.unwrapped.position()["tableau"]
    assert [pile[-1] for pile in tableau] == ["AD", "9C", "7H", "QS"]
    assert tableau[0] == ["KS", "TC", "AD"]
    assert info["cards_cleared"] == 7


@pytest.mark.parametrize(
    ("options", "moves"),
    [
        ({}, {"t1>x", "t0>t2", "t1>t2", "t3>t2", "deal"}),
        ({"fill_gaps": True}, {"t1>x", "t0>t2", "t1>t2", "t3>t2"}),
        ({"forced_discards": True}, {"t1>x"}),
        ({"lone_moves": False}, {"t1>x", "t0>t2", "deal"}),
    ],
)
def test_aces_up_options(options, moves):
    assert legal(aces("9D AS | KS | | 7H", **options)) == moves


def test_fill_gaps_allows_a_deal_when_no_card_is_covered():
    assert "deal" in legal(aces("AS | KH | | 7D", fill_gaps=True))


def test_aces_up_is_won_only_by_four_lone_aces():
    env = aces("AS AH | AD | AC |", stock="")
    assert play(env, "t1>t3")[1:3] == (0, False)
    assert play(env, "t0>t1")[1:3] == (1, True)
    _, reward, terminated, _, info = aces("2S AS | AD | AC | AH", stock="").step(0)
    assert (reward, terminated, info["is_success"]) == (0, True, False)


@pytest.mark.parametrize(
    ("env_id", "options", "moves"),
    [
        ("LuckyPiles-v0", {}, {"t0>t1", "t1>t0", "t0>t2", "t2>t0", "t0>t3", "t3>t0", "t4>t5"}),
        ("LuckyPiles-v0", {"same_suit": True}, {"t0>t1", "t1>t0", "t4>t5"}),
        ("LuckyThirteen-v0", {}, {"t0>t1", "t0>t2", "t3>t0"}),
        ("LuckierThirteen-v0", {}, {"t0>t2", "t3>t0", *(f"t{pile}>t5" for pile in range(5))}),
    ],
)
def test_building(env_id, options, moves):
    env = thirteen("5H | 6H | 6S | 4C", env_id, **options)
    assert {move for move in legal(env) if int(move.partition(">t")[2]) <= 5} == moves


def test_kings_and_aces_are_not_neighbours():
    assert {move for move in legal(thirteen("AH | KH")) if move.startswith("t0") or move.endswith("t0")} == {"t0>f"}


def test_automatic_play_waits_for_a_move_and_then_chains():
    env = thirteen("2H AH 7C | 8C | AD")
    assert env.unwrapped.position()["foundations"]["D"] == 0
    play(env, "t0>t1")
    assert env.unwrapped.position()["foundations"] == {"C": 0, "D": 1, "H": 2, "S": 0}


def test_no_automatic_play_follows_a_take_back():
    env = thirteen("3C | 7C | 8C", foundations={"H": 2})
    play(env, "fH>t0")
    assert env.unwrapped.position()["tableau"][0] == ["3C", "2H"] and "t0>f" in legal(env)
    play(env, "t1>t2")
    assert env.unwrapped.position()["foundations"]["H"] == 2
    assert "fH>t0" not in legal(thirteen("3C", foundations={"H": 2}, take_back=False))


@pytest.mark.parametrize("options", all_rules(find_game("lucky_piles")), ids=str)
def test_automatic_play_equals_sending_every_card_up_by_hand(options):
    rng = np.random.default_rng(0)
    for number in range(5):
        automatic = dealt("LuckyPiles-v0", number, **options | {"auto_play": True})
        by_hand, move = dealt("LuckyPiles-v0", number, **options | {"auto_play": False}).unwrapped, "t"
        for _ in range(60):
            while move[0] == "t" and (up := [each for each in legal(by_hand) if each.endswith(">f")]):
                play(by_hand, up[0])
            assert automatic.unwrapped.position() == by_hand.position()
            move = by_hand.action_name(random_action(rng, by_hand.action_masks()))
            play(automatic, move), play(by_hand, move)


def test_mask_repeats_ignores_the_order_of_thirteen_piles_only():
    assert "t0>t5" in legal(thirteen("KH")) - legal(thirteen("KH", mask_repeats=True))
    env = aces("AS | KH | | 7D", mask_repeats=True)
    play(env, "t0>t2")
    assert "t2>t0" not in legal(env) and "t1>t0" in legal(env)


@pytest.mark.parametrize(("wrap", "moves"), [(False, {"t1>w", "deal"}), (True, {"t0>w", "t1>w", "deal"})])
def test_golf(wrap, moves):
    position = {"tableau": piles("AS | QD | KC | JH | | |"), "stock": ["2C"], "waste": ["KH"]}
    assert legal(start("Golf-v0", position, wrap=wrap)) == moves


def test_monte_carlo_closes_gaps_in_reading_order():
    grid = ["5C", "9D", None, None, "7C", "7D", "5H"] + [None] * 18
    env = start("MonteCarlo-v0", {"grid": grid, "stock": ["9H"]})
    assert legal(env) == {"c0+c6", "deal"}
    play(env, "c0+c6", "deal")
    assert env.unwrapped.position() == {"grid": ["9D", "7C", "7D", "9H"] + [None] * 21, "stock": []}
    assert legal(env) == {"c1+c2"}
