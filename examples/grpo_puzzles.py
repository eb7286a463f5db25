"""TRL's GRPO on puzzles. It needs the extra `trl`."""

import argparse
import json

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from solitaire_agents import make_puzzles, score_puzzle

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--games", default="seen")
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--group", type=int, default=8, help="replies to each puzzle")
parser.add_argument("--tokens", type=int, default=128, help="of a reply")
parser.add_argument("--out", default="runs/grpo_puzzles")
arguments = parser.parse_args()


def solved(completions, puzzle, **_):
    replies = [completion[0]["content"] for completion in completions]
    return [score_puzzle(json.loads(each), reply) for each, reply in zip(puzzle, replies, strict=True)]


# A dataset gives all rows one schema, and games have unlike keys. So each puzzle is kept as a string.
rows = [
    {"prompt": [{"role": "user", "content": puzzle["prompt"]}], "puzzle": json.dumps(puzzle)}
    for puzzle in make_puzzles(arguments.games, arguments.steps, length=[1, 2, 3])
]
config = GRPOConfig(
    arguments.out,
    max_steps=arguments.steps,
    num_generations=arguments.group,
    per_device_train_batch_size=arguments.group,
    max_completion_length=arguments.tokens,
    bf16=torch.cuda.is_available(),
    model_init_kwargs={"dtype": "float32"},
    logging_steps=1,
    report_to="none",
)
GRPOTrainer(arguments.model, solved, config, Dataset.from_list(rows)).train()
