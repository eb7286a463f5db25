"""`TextPlay`: what its text tells, and how it reads replies."""

import copy
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from helpers import GAMES, ROOT, all_rules, each_game, name_of, piles, random_action
from solitaire_envs import InputError, TextPlay

pytestmark = pytest.mark.filterwarnings("ignore:An illegal")
every_game = each_game()


def text_env(env_id, **options):
    return TextPlay(gym.make(env_id, encoding="cards", **options))


def with_two_cards_swapped(position, rng):
    text = repr(position)
    first, second = rng.choice(re.findall("'[A2-9TJQK][CDHS]'", text), 2)
    return eval(text.replace(first, "@").replace(second, first).replace("@", second))


@pytest.mark.parametrize(
    "game", [pytest.param(game, marks=() if game.name == "golf" else pytest.mark.slow) for game in GAMES], ids=name_of
)
def test_the_text_tells_apart_exactly_the_states_that_cards_does(game):
    rng, alike = np.random.default_rng(0), 0
    for seed, options in enumerate(all_rules(game)):
        env, twin, pairs, positions = text_env(game.env_id, **options), text_env(game.env_id, **options), set(), set()
        plain = gym.make(game.env_id, encoding="cards", **options)

        def note(text, observation, position, pairs=pairs, positions=positions):
            pairs.add((text[text.index("The table:") :], observation.tobytes()))
            positions.add(repr(position))

        (text, info), (observation, _), line = env.reset(seed=seed), plain.reset(seed=seed), []
        while len(line) < 400 // len(all_rules(game)) + 10 and "Legal moves" in text:
            line.append(env.unwrapped.position())
            note(text, observation, line[-1])
            action = random_action(rng, info["action_mask"])
            (text, *_, info), observation = env.step(game.action_name(action)), plain.step(action)[0]
        for position in (with_two_cards_swapped(position, rng) for position in line * 3):
            try:
                note(
                    twin.reset(options={"position": position})[0],
                    plain.reset(options={"position": position})[0],
                    position,
                )
            except InputError:
                continue
        texts, observations = map(set, zip(*pairs, strict=True))
        assert len(texts) == len(observations) == len(pairs) > len(line)
        alike += len(positions) - len(pairs)
    assert alike > 0 or not game.hides_cards(game.options)


def test_the_text_has_the_unseen_cards_but_not_the_buried_waste():
    env = text_env("Golf-v0")

    def text(stock, waste):
        position = {"tableau": piles("5H 9C||||||"), "stock": stock.split(), "waste": waste.split()}
        return env.reset(options={"position": position})[0].removeprefix(env.instructions)

    assert text("KS 2C", "3D 8H") == text("2C KS", "4D AS 8H") != text("KS 2D", "3D 8H")
    assert text("KS 2C", "3D 8H").endswith(
        "t6: empty\nstock: 2 left, face down\nw: 8H\nUnseen cards: 2C KS\nLegal moves: t0>w, deal"
    )


@every_game
def test_the_instructions_state_the_rules_in_force_and_start_the_first_text(game):
    envs = [text_env(game.env_id, **options) for options in all_rules(game)]
    assert len({env.instructions for env in envs}) == len(envs)
    first, info = envs[0].reset(seed=0)
    assert first.startswith(envs[0].instructions) and f"{game.max_steps:,} turns" in first
    assert envs[0].instructions not in envs[0].step(game.action_name(info["action_mask"].argmax()))[0]


@every_game
def test_every_move_can_be_named(game):
    env = text_env(game.env_id, max_episode_steps=10_000)
    env.reset(seed=0)
    for name in game.actions:
        assert env.step(f"Not {game.actions[1]}, but:\n{name.upper()}.")[-1]["move"] == name


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_gymnasiums_checker_passes():
    check_env(text_env("Golf-v0"), skip_render_check=True)


@pytest.mark.parametrize(
    ("env_id", "reply", "move"),
    [
        ("AcesUp-v0", r"\boxed{t1>x} or rather \boxed{t0>x}, and then deal", "t0>x"),
        ("AcesUp-v0", r"$\boxed{\text{T0} \rightarrow \text{X}}$ beats t2>x", "t0>x"),
        ("AcesUp-v0", r"deal? No: \boxed{t_0 > x", "t0>x"),
        ("AcesUp-v0", r"Not t2>x. \boxed{t0 to t1}", "t0>t1"),
        ("AcesUp-v0", r"Not t2>x. \boxed{t0 \longrightarrow t1}", "t0>t1"),
        ("AcesUp-v0", r"Not t2>x. \boxed{\mathsf{t0>t1}}", "t0>t1"),
        ("AcesUp-v0", r"\boxed{\text{Move: } \texttt{t}_{0}\ \gt\,t_1}", "t0>t1"),
        ("AcesUp-v0", r"\boxed{t0 \text{ to } t1}", "t0>t1"),
        ("AcesUp-v0", "I could deal.\n\n**Final answer:** t2 -> x.\n", "t2>x"),
        ("AcesUp-v0", "I could deal.\r\n```text\r\nt2&gt;x\r\n```", "t2>x"),
        ("AcesUp-v0", "\\[\nt_2 \\to x\n\\]", "t2>x"),
        ("AcesUp-v0", "<answer>Deal</answer><|im_end|>", "deal"),
        ("AcesUp-v0", "<think>\\boxed{t0>x}? No.</think>deal", "deal"),
        ("AcesUp-v0", "\\boxed{t0>x}? No.</think>\nMove: deal", "deal"),
        ("AcesUp-v0", "\\boxed{deal}[THINK]Or \\boxed{t0>x}[/THINK]", "deal"),
        ("AcesUp-v0", r"\boxed{\text{Resign}}", "resign"),
        ("AcesUp-v0", "I can't deal with this request.", ""),
        ("AcesUp-v0", "I refuse to play t0>t1", ""),
        ("AcesUp-v0", "I will never resign", ""),
        ("AcesUp-v0", "Avoid: t0>x", ""),
        ("AcesUp-v0", "~~t0>x~~", ""),
        ("AcesUp-v0", "t0>x\nNo, that loses.", ""),
        ("AcesUp-v0", r"t1>t0 would be a mistake. My move is \boxed{draw}", ""),
        ("AcesUp-v0", "<think>I must not play t2>x, because it would bury the", ""),
        ("AcesUp-v0", "<think>Perhaps \\boxed{t2>x}", ""),
        ("AcesUp-v0", "The move goes in \\boxed{}:\nt2>x", ""),
        ("AcesUp-v0", r"t0>x is good. \boxed{t9>x}", ""),
        ("AcesUp-v0", r"\boxed{t0>x, deal}", ""),
        ("AcesUp-v0", r"\boxed{\text{do not deal}}", ""),
        ("AcesUp-v0", r"\boxed{\cancel{t0>x}}", ""),
        ("AcesUp-v0", "", ""),
        ("LuckyPiles-v0", "t1>t12", "t1>t12"),
        ("LuckyPiles-v0", "t11 → fS", "t11>f"),
        ("MonteCarlo-v0", "c11 + c10", "c10+c11"),
        ("MonteCarlo-v0", "c0+c24", ""),
        pytest.param("Golf-v0", " -{" * 300_000 + r"\boxed{" * 100_000 + "t1>w", "t1>w", id="megabytes"),
    ],
)
def test_replies_are_read_as_they_are_meant(env_id, reply, move):
    env = text_env(env_id)
    env.reset(options={"deal": 42})
    assert env.step(reply)[-1]["move"] == move


def test_no_jumble_of_markup_breaks_the_reader():
    markup = r"\ \boxed{ { } $ $$ \( \) \[ \] % \begin{x} \end{x} \begin \verb & <think> </think> t0 > w"
    env = text_env("Golf-v0", max_episode_steps=10_000)
    env.reset(seed=0)
    rng = np.random.default_rng(0)
    replies = ["".join(rng.choice(markup.split(), rng.integers(1, 9))) for _ in range(1500)]
    moves = {env.step(reply)[-1]["move"] for reply in [*replies, "\\boxed" + "{" * 999, "$\\(" * 50]}
    assert moves <= {"", "t0>w"}


@pytest.mark.parametrize("on_illegal", ["ignore", "terminate", "raise"])
def test_resigning_ends_the_game_as_lost_through_every_wrapper(on_illegal):
    env = TextPlay(gym.wrappers.RecordEpisodeStatistics(gym.make("Golf-v0", on_illegal=on_illegal)))
    assert "resign" in env.reset(seed=0)[0]
    text, reward, terminated, truncated, info = env.step(r"\boxed{resign}")
    assert (reward, terminated, truncated, env.last_action, env.complaint) == (0, True, False, None, "")
    assert (info["move"], info["illegal_action"], info["is_success"]) == ("resign", False, False)
    assert text.endswith("The game is lost.") and info["episode"]["l"] == 1
    assert "Legal moves" in env.reset()[0]


@pytest.mark.parametrize(("reply", "reason"), [("Hello ♠", "names no move"), ("t3>x", "No other pile shows a higher")])
def test_a_reply_without_a_legal_move_is_an_illegal_action(reply, reason):
    ignoring, ending, raising = (
        text_env("AcesUp-v0", on_illegal=mode, max_episode_steps=2) for mode in ("ignore", "terminate", "raise")
    )
    (first, before), *_ = (env.reset(options={"deal": 42}) for env in (ignoring, ending, raising))
    text, _, terminated, truncated, info = ignoring.step(reply)
    complaint, table = text.split("\n\n")
    assert complaint.startswith(ignoring.complaint) and reason in ignoring.complaint and ignoring.last_action is None
    assert first.endswith(table) and info["illegal_action"] and not (terminated or truncated)
    assert (info["action_mask"] == before["action_mask"]).all() and info.keys() == before.keys()
    assert ignoring.step(reply)[3]
    text, _, terminated, *_ = ending.step(reply)
    assert terminated and text.endswith("lost.")
    with pytest.raises(InputError, match=reason):
        raising.step(reply)


def test_a_reply_can_be_illegal_where_every_move_is_legal():
    env = text_env("Golf-v0")
    env.reset(options={"position": {"tableau": piles("4C|4D|4H|4S|6C|6D|6H"), "stock": ["KS"], "waste": ["5C"]}})
    info = env.step("Hmm.")[-1]
    assert info["illegal_action"] and info["action_mask"].all() and info["cards_cleared"] == 28
    assert copy.deepcopy(env).step("t0>w")[-1]["cards_cleared"] == env.step("t0>w")[-1]["cards_cleared"] == 29


def test_a_repeat_and_a_win_are_told():
    env = text_env("AcesUp-v0", mask_repeats=True)
    env.reset(options={"position": {"tableau": piles("AC|AD|AH AS|"), "stock": []}})
    env.step("t0>t3")
    assert "repeat an earlier position" in env.step("t3>t0")[0]
    text, reward, terminated, *_ = env.step("t2>t0")
    assert text.endswith("The game is won.") and reward == 1 and terminated
    assert not env.step("Thanks!")[-1]["illegal_action"]


def test_wrong_arguments_are_refused():
    with pytest.raises(InputError, match="one solitaire env"):
        TextPlay(gym.make_vec("Golf-v0", 2))
    with pytest.raises(InputError, match="string"):
        text_env("Golf-v0").step(7)


def test_the_manual_shows_what_its_example_prints(capsys):
    code, shown, *_ = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs/text.md").read_text(), re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == shown
