"""TRL's GRPO on whole games, played from the menu. It needs the extra `trl`."""

import argparse

import gymnasium as gym
import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from solitaire_envs import TextPlay

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--env", default="TriPeaks-v0")
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--group", type=int, default=8, help="games of each deal")
parser.add_argument("--tokens", type=int, default=32, help="of a reply")
parser.add_argument("--out", default="runs/grpo_games")
arguments = parser.parse_args()

COST_OF_AN_ILLEGAL_REPLY = 0.1
REPLY = "<the reply>"
env = TextPlay(gym.make(arguments.env, encoding="menu", reward="progress", on_illegal="terminate"))


def tokens_of(tokenizer, text, is_first):
    """A user's turn in the model's chat template. A later one starts where the model's reply has ended."""
    before = [] if is_first else [{"role": "user", "content": "."}, {"role": "assistant", "content": REPLY}]
    chat = [*before, {"role": "user", "content": text}]
    written = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    return tokenizer.encode(written.rpartition(REPLY + tokenizer.eos_token)[2], add_special_tokens=False)


def play(seed, model, tokenizer):
    """One game as one conversation. `env_mask` marks the model's own tokens, from which alone it learns."""
    text, _ = env.reset(seed=seed)
    prompt = tokens_of(tokenizer, text, is_first=True)
    game = {"prompt_ids": prompt, "completion_ids": [], "env_mask": [], "score": 0.0}
    while True:
        so_far = torch.tensor([prompt + game["completion_ids"]], device=model.device)
        written = model.generate(so_far, do_sample=True, top_k=0, max_new_tokens=arguments.tokens, use_cache=True)
        reply = written[0, so_far.shape[1] :].tolist()
        text, reward, terminated, truncated, info = env.step(tokenizer.decode(reply, skip_special_tokens=True))
        game["score"] += reward - COST_OF_AN_ILLEGAL_REPLY * info["illegal_action"]
        turn = []
        if not (terminated or truncated):
            turn = [tokenizer.eos_token_id] * (reply[-1] != tokenizer.eos_token_id)
            turn += tokens_of(tokenizer, text, is_first=False)
        game["completion_ids"] += reply + turn
        game["env_mask"] += [1] * len(reply) + [0] * len(turn)
        if not turn:
            return game


def rollouts(prompts, trainer):
    """A prompt is a seed, so the games of a group have the same training deal."""
    trainer.model.eval()
    games = [play(int(seed), trainer.model, trainer.processing_class) for seed in prompts]
    trainer.model.train()
    return {key: [game[key] for game in games] for key in games[0]} | {"logprobs": None}


def progress(score, **_):
    return score


config = GRPOConfig(
    arguments.out,
    max_steps=arguments.steps,
    num_generations=arguments.group,
    per_device_train_batch_size=arguments.group,
    bf16=torch.cuda.is_available(),
    model_init_kwargs={"dtype": "float32"},
    logging_steps=1,
    report_to="none",
)
seeds = Dataset.from_dict({"prompt": list(map(str, range(arguments.steps)))})
GRPOTrainer(arguments.model, progress, config, seeds, rollout_func=rollouts).train()
