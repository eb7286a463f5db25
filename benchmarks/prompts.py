"""What our tasks cost a language model in prompt tokens, and how fast puzzles are made. It needs `transformers`."""

import argparse
import time

import gymnasium as gym
import numpy as np
from transformers import AutoTokenizer

from solitaire_agents import load_policy, make_puzzles
from solitaire_envs import TextPlay
from solitaire_envs.registry import find_game

TOKENIZER = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


def tokens(text):
    return len(TOKENIZER.encode(text))


def prompt_of(env, text):
    """What an `llm:` policy sends."""
    return f"{env.instructions}\n\n{text.removeprefix(env.instructions).lstrip()}"


def by_the_menu(game, deal):
    """The generalist's game: each turn's tokens, and its single moves."""
    policy = load_policy("generalist", game)
    env = TextPlay(moves := _SingleMoves(gym.make(find_game(game).env_id, encoding="menu")))
    text, _ = env.reset(options={"deal": deal})
    turns = []
    is_over = "Options:" not in text
    while not is_over:
        turns.append(tokens(prompt_of(env, text)))
        shown = env.unwrapped.batch.show()
        (row,) = policy(shown.observations, shown.masks.view(bool))
        text, _, terminated, truncated, _ = env.step(rf"\boxed{{{row}}}")
        is_over = terminated or truncated
    return turns, moves.played


class _SingleMoves(gym.Wrapper):
    def reset(self, **arguments):
        result = self.env.reset(**arguments)
        self.played = self.unwrapped.batch.last_moves(0)
        return result

    def step(self, action):
        result = self.env.step(action)
        self.played += self.unwrapped.batch.last_moves(0)
        return result


def by_single_moves(game, deal, actions):
    env = TextPlay(gym.make(find_game(game).env_id))
    text, _ = env.reset(options={"deal": deal})
    turns = []
    for action in actions:
        turns.append(tokens(prompt_of(env, text)))
        text, *_ = env.step(env.unwrapped.action_name(action))
    return turns


def measure_games(game, deals):
    menus, lines = zip(*(by_the_menu(game, deal) for deal in range(1, deals + 1)), strict=True)
    singles = [by_single_moves(game, deal, line) for deal, line in enumerate(lines, start=1)]
    for view, games in ("single moves", singles), ("menu", menus):
        turns = np.mean(list(map(len, games)))
        print(f"{game} by {view}: {turns:.0f} turns, {np.mean(list(map(sum, games))):,.0f} prompt tokens a game")


def measure_puzzles(kind, count):
    make_puzzles("seen", 20 if kind == "finish" else 2, kind, seed=1)  # compiles
    began = time.process_time()
    puzzles = make_puzzles("seen", count, kind)
    rate = count / (time.process_time() - began)
    one_deck = [tokens(each["prompt"]) for each in puzzles if len(find_game(each["game"]).deck) == 52]
    print(f"{kind}: {rate:.1f} puzzles a processor second, {np.mean(one_deck):.0f} prompt tokens for one deck")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=100)
    parser.add_argument("--finish", type=int, default=200, help="puzzles of that kind")
    parser.add_argument("--choose", type=int, default=40, help="puzzles of that kind")
    arguments = parser.parse_args()
    if arguments.deals:
        measure_games("klondike", arguments.deals)
    for kind in "finish", "choose":
        if count := getattr(arguments, kind):
            measure_puzzles(kind, count)
