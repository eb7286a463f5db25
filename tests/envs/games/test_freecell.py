"""FreeCell: what the tests of all games cannot know about its rules, deals, board, heuristic and solver."""

import hashlib
import heapq
import json
import re

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import DECK, legal, piles, play, start, wins
from solitaire_agents import load_policy, solve
from solitaire_agents.search.best_first import solve_best_first
from solitaire_agents.solvers.verdicts import LETTERS, shipped_verdicts
from solitaire_agents.support.statistics import wilson
from solitaire_envs import InputError
from solitaire_envs.registry import find_game

ID, GAME, RANKS = "FreeCell-v0", find_game("freecell"), "A23456789TJQK"
LOST_DEALS = [11982, 146692, 186216, 455889, 495505, 512118, 517776, 781948]
DEAL_1 = """\
JD KD 2S 4C 3S 6D 6S
2D KC KS 5C TD 8S 9C
9H 9S 9D TS 4S 8D 2H
JC 5S QD QH TH QS 6H
5D AD JS 4H 8H 6C
7H QC AS AC 2C 3D
7C KH AH 4D JH 8C
5H 3H 3C 7S 7D TC
"""
ENDGAME = """\
Foundations: H-J C-T D-Q S-K
Freecells:      KD      QC
: KH JC
:
: KC QH
:
:
:
:
:
"""


def dealt(deal, **options):
    env = gym.make(ID, encoding="cards", **options).unwrapped
    env.reset(options={"deal": deal})
    return env.position()


def table(text, cells=(None,) * 4, **foundations):
    """Seven piles as given. All other cards lie out of the way in the last, under the King of spades."""
    tableau, foundations = piles(text), dict.fromkeys("CDHS", 0) | foundations
    placed = [*(card for pile in tableau for card in pile), *cells, "KS"]
    rest = [card for card in DECK if card not in placed and RANKS.index(card[0]) >= foundations[card[1]]]
    return {"tableau": [*tableau, [*rest, "KS"]], "cells": list(cells), "foundations": foundations}


def board(text, cells=4):
    return GAME.parse_board(text, GAME.resolve({"cells": cells}))


def microsoft_deal(number):
    deck, seed, tableau = [rank + suit for rank in RANKS for suit in "CDHS"], number, [[] for _ in range(8)]
    for i in range(52):
        seed = (214013 * seed + 2531011) % 2**31
        taken = (seed >> 16 | (0x8000 if number >= 2**31 else 0)) % len(deck)
        deck[taken], deck[-1] = deck[-1], deck[taken]
        tableau[i % 8].append(deck.pop())
    return tableau


@given(st.integers(0, 2**32 - 1) | st.sampled_from([2**31 - 1, 2**31, 2**32 - 1]))
def test_deals_have_microsofts_numbers(number):
    assert microsoft_deal(1) == [line.split() for line in DEAL_1.splitlines()]
    assert dealt(number, auto_play=False)["tableau"] == microsoft_deal(number)


def test_one_card_moves_onto_the_other_colour_into_a_gap_or_into_the_leftmost_free_cell():
    env = start(ID, table("9C 8H | 9S | 9D | 7C | | 5H | QH", ["7S", None, "KD", None]), encoding="cards")
    sources = ["t0", "t1", "t2", "t3", "t5", "t6", "t7"]
    anywhere = {f"{source}>t4" for source in [*sources, "c0", "c2"]} | {f"{source}>c" for source in sources}
    assert legal(env) == anywhere | {"t0>t1", "t3>t0", "c0>t0", "t6>t7"}
    play(env, "t5>c")
    assert env.unwrapped.position()["cells"] == ["7S", "5H", "KD", None]
    play(env, "t2>c")
    assert not any(move.endswith(">c") for move in legal(env))


@pytest.mark.parametrize("cells", range(5))
def test_only_the_cells_of_the_rules_take_cards(cells):
    env = start(ID, dealt(1, cells=cells), cells=cells, encoding="cards")
    for _ in range(cells):
        play(env, "t3>c")
    assert env.unwrapped.position()["cells"] == ["6H", "QS", "TH", "QH"][:cells] and "t3>c" not in legal(env)


@pytest.mark.parametrize(
    ("card", "foundations", "goes_up"),
    [
        ("AH", {}, True),
        ("2H", {"H": 1}, True),
        ("3H", {"H": 2, "C": 2, "S": 1}, False),
        ("3H", {"H": 2, "C": 2, "S": 2}, True),
        ("6C", {"C": 5, "D": 4, "H": 9, "S": 9}, False),
        ("6C", {"C": 5, "D": 5, "H": 5}, True),
    ],
)
def test_a_card_goes_up_by_itself_once_nothing_can_need_it(card, foundations, goes_up):
    uncovered, in_cell = table(f"{card} QD | | | | | |", **foundations), table("QD||||||", [card], **foundations)
    for position in uncovered, in_cell:
        for auto_play in (True, False):
            env = start(ID, position, cells=len(position["cells"]), auto_play=auto_play, encoding="cards")
            assert env.unwrapped.position() == position
            cleared = play(env, "t0>t1")[4]["cards_cleared"] - sum(foundations.values())
            assert cleared == (goes_up and auto_play) == (not legal(env) & {"t0>f", "c0>f"})


def test_mask_repeats_ignores_the_order_of_piles_and_of_cells():
    env = start(ID, table("9C 8H | 9S 4D | 5C | | | |", ["4H", None, None, None]), mask_repeats=True, encoding="cards")
    assert "t2>t3" not in legal(env)
    play(env, "t1>c", "c0>t2", "c1>t3")
    assert "t3>c" not in legal(env) and "t2>c" in legal(env)  # the Four of diamonds has been in another cell


def test_features_and_planes_show_a_position_as_the_manual_says():
    position = table("KD AH 9C 8H | 9S | | | | |", ["7S", None, "KH"], C=3)
    features = start(ID, position, cells=3).reset(options={"position": position})[0]
    assert features[:8] == pytest.approx([0, 4 / 13, 2 / 8, 2 / 8, 1 / 4, 1 / 3, 1, 1])
    assert features[8:20] == pytest.approx([8 / 13, 1, 1 / 8, 1, 1, 0, 9 / 13, 0, 1 / 6, 0, 1, 1])
    assert features[400:412] == pytest.approx([7 / 13, 0, 1 / 7, 1, 0, 0, *[0] * 6])
    assert features[424:] == pytest.approx([3 / 13, 0, 0, 0, 1 / 4, 1])
    planes = start(ID, position, cells=3, encoding="planes").reset(options={"position": position})[0]
    assert np.flatnonzero(planes[:26, 2, 0]).tolist() == [0, 14]  # the Ace of hearts
    assert np.flatnonzero(planes[:26, 2, 12]).tolist() == [10, 12]
    assert planes[25].sum() == planes[25, 0, :3].sum() == 3 and planes[26].sum() == 13


@pytest.mark.parametrize(
    "text",
    [
        DEAL_1,
        DEAL_1.replace("T", "10").lower().rstrip(),
        DEAL_1.replace("A", "1").replace(" ", ",\t"),
        "Game #1\n\n" + DEAL_1.replace("\n", "\r\n\r\n").replace("H", "♥"),
        *(f"{title}\n{DEAL_1}\n" for title in ("Deal 1, as dealt", "# ad hoc test", "[Deal 1]", "As dealt", "# AS 2S")),
        "".join(f"{number}: {pile}\n" for number, pile in enumerate(DEAL_1.splitlines(), 1)),
        "-=-=-\n\nFoundations: H-0 C-0 D-0 S-0 \nFreecells:        \n"
        + re.sub("(?m)^(?=.)", ": ", DEAL_1)
        + "\n====\n",
    ],
)
def test_a_board_is_read_as_programs_and_people_write_it(text):
    assert board(text) == dealt(1)


@pytest.mark.parametrize(
    "text",
    [
        ENDGAME,
        ENDGAME.replace("Freecells:      KD      QC", "fc: - KD - QC").replace("Foundations: H-J", "Founds: h-11"),
        re.sub("(?m)^: ?", "", ENDGAME),
        re.sub("(?m)^: ?", "", ENDGAME) + "\n",
        ENDGAME.replace("Freecells:      KD      QC", "Freecell: * KD * QC").replace("ions: H-J", "ion: HJ"),
    ],
)
def test_a_board_keeps_its_free_cells_and_gaps_in_their_places(text):
    assert board(text) == {
        "tableau": piles("KH JC | | KC QH | | | | |"),
        "cells": [None, "KD", None, "QC"],
        "foundations": {"C": 10, "D": 12, "H": 11, "S": 13},
    }


ROWS = "\n".join(" ".join(line.split()[row] for line in DEAL_1.splitlines()[: 8 - row // 6 * 4]) for row in range(7))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DEAL_1.replace("9D", "9X"), "Line 3 .*'9X' is not a card"),
        (DEAL_1.replace("9D", "9S"), "duplicate card: 9S"),
        (DEAL_1.replace("9D ", ""), "missing 9D"),
        ("2: " + DEAL_1.replace("\n", "\n1: ", 1), "Line 2 .* order of their numbers"),
        (DEAL_1 * 2, "8 piles.* not 16"),
        (ENDGAME * 2, "Line 11 .* second time"),
        (ENDGAME.replace("H-J", "H=J"), "'H=J' is not a foundation"),
        (ENDGAME.replace("S-K", "H-K"), "H is given twice"),
        (ENDGAME.replace("QC", "QC KS KH KC"), "4 cells"),
        (ROWS + "\n\n", "rows of a deal"),
        (DEAL_1 * 1000, "at most 100,000 characters"),
        ("", "not 0"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_board_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        GAME.state_of(board(text), {})


def test_the_command_solves_a_board_under_other_rules(cli, tmp_path):
    (tmp_path / "board.txt").write_text("[Deal 1]\n" + DEAL_1)
    cli("solve", "freecell", "--position", "board.txt", "--option", "cells=3", "--json", "out.json")
    (result,) = json.loads((tmp_path / "out.json").read_text())["results"]
    assert wins(ID, {"deal": 1}, result["moves"], cells=3)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "a1124aeba437"), ({"cells": 2}, "115f0f7173a4"), ({"cells": 3, "auto_play": False}, "81166ae5c8a3")],
    ids=str,
)
def test_the_heuristic_never_changes(options, expected):
    """People cite it. A better one gets another name."""
    policy, digest = load_policy("heuristic", game=ID, options=options), hashlib.md5()
    envs = gym.make_vec(ID, 64, encoding="cards", mask_repeats=policy.mask_repeats, deals="test:1000", **options)
    observations, info = envs.reset(seed=0)
    for _ in range(300):
        actions = policy(observations, info["action_mask"])
        observations, *_, info = envs.step(actions)
        digest.update(actions.astype("<i8").tobytes() + observations.tobytes())
    assert digest.hexdigest()[:12] == expected


def test_the_eight_lost_deals_below_a_million_are_proved():
    assert [result["verdict"] for result in solve("freecell", LOST_DEALS)] == ["lost"] * 8


def plain_search(position, cells):
    """Whether a position can be won, by every move, with no automatic play and no two piles or cells alike."""
    first = (tuple(map(tuple, position["tableau"])), tuple(position["cells"]))
    waiting, met = [(0, 0, first)], {first}
    while waiting:
        tableau, held = heapq.heappop(waiting)[-1]
        left = {card for pile in tableau for card in pile} | set(held) - {None}
        if not left:
            return True
        lifted = [(pile[-1], replaced(tableau, i, pile[:-1]), held, cells) for i, pile in enumerate(tableau) if pile]
        lifted += [(card, tableau, replaced(held, i, None), 0) for i, card in enumerate(held) if card]
        for card, rest, others, may_hold in lifted:
            results = [(replaced(rest, i, (*pile, card)), others) for i, pile in enumerate(rest) if takes(pile, card)]
            if may_hold and None in others:
                results.append((rest, replaced(others, others.index(None), card)))
            if card[0] == "A" or RANKS[RANKS.index(card[0]) - 1] + card[1] not in left:
                results.append((rest, others))
            for result in (result for result in results if result not in met):
                met.add(result)
                heapq.heappush(waiting, (sum(map(len, result[0])), len(met), result))
        if len(met) > 1000:
            return None
    return False


def replaced(items, index, item):
    return (*items[:index], item, *items[index + 1 :])


def takes(pile, card):
    return not pile or (card[0] + pile[-1][0] in RANKS and (card[1] in "DH") != (pile[-1][1] in "DH"))


def part_played(rng, cells):
    """Uneven foundations, so that it matters which cards go up; and the other cards at random, cells full."""
    foundations = dict(zip("CDHS", rng.integers(0, 10 - 2 * cells, 4).tolist(), strict=True))
    cards = rng.permutation([card for card in DECK if RANKS.index(card[0]) >= foundations[card[1]]]).tolist()
    return {"tableau": [cards[cells + i :: 8] for i in range(8)], "cells": cards[:cells], "foundations": foundations}


@pytest.mark.parametrize("cells", [0, 1])
@pytest.mark.slow
def test_the_solvers_prunes_agree_with_unpruned_search(cells):
    rng, options = np.random.default_rng(cells), {"cells": cells, "auto_play": False}
    positions = [part_played(rng, cells) for _ in range(120)]
    results = solve("freecell", positions=positions, options=options, nodes=200_000)
    verdicts = [result["verdict"] for result in results]
    without_safe_moves = [solve_best_first(GAME, GAME.state_of(each, options), 20_000).verdict for each in positions]
    in_any_order = [{True: "won", False: "lost", None: "unknown"}[plain_search(each, cells)] for each in positions]
    for reference in without_safe_moves, in_any_order:
        assert all(theirs in (ours, "unknown") for ours, theirs in zip(verdicts, reference, strict=True))
        assert reference.count("lost") > 10 and reference.count("won") > 3
    for position, result in zip(positions, results, strict=True):
        assert result["verdict"] != "won" or wins(ID, {"position": position}, result["moves"], **options)


def test_the_solver_keeps_to_its_budget_and_its_lines_repeat_no_position():
    assert [(result["verdict"], result["nodes"]) for result in solve("freecell", 11982, nodes=5000)] == [
        ("unknown", 5000)
    ]
    for auto_play in (True, False):
        for result in solve("freecell", "1-20", options={"auto_play": auto_play}):
            assert wins(ID, {"deal": result["deal"]}, result["moves"], auto_play=auto_play, mask_repeats=True)


@pytest.mark.parametrize(("cells", "published"), [(3, 0.99358), (2, 0.79544), (1, 0.19348), (0, 0.002137)])
def test_the_ladder_agrees_with_the_published_shares(cells, published):
    letters = "".join(shipped_verdicts(GAME, {"cells": cells}, np.arange(1, 10_001)))
    won, unknown = letters.count("w"), letters.count("?")
    assert len(letters) >= 2000 and unknown < len(letters) / 100
    assert wilson(won, len(letters))[0] <= published <= wilson(won + unknown, len(letters))[1]
    again = [LETTERS[each["verdict"]] for each in solve("freecell", "1-40", options={"cells": cells}, nodes=50_000)]
    assert all(ours in (shipped, "?") for ours, shipped in zip(again, letters, strict=False)) and again.count("?") < 8
