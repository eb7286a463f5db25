"""The actor-critic networks that PPO trains. Each maps observations to (logits, values)."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from solitaire_agents.policies.neural.card_network import CardNetwork
from solitaire_agents.policies.neural.menu_network import MenuNetwork
from solitaire_agents.policies.neural.network import Network
from solitaire_agents.policies.neural.own import OwnNetwork
from solitaire_envs.core.errors import InputError, whole_number
from solitaire_envs.core.game import MENU, RAW, Game
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_game

_MOST_WIDTH, _MOST_DEPTH, _MOST_SIZE = 4096, 32, 2**26


class PileNetwork(Network):
    """Applies the same layers to every pile, and scores a move from its source and its target."""

    pairs: Tensor
    counts: Tensor

    def __init__(self, game: Game, encoding: str, width: int, depth: int) -> None:
        super().__init__()
        piles, view = list(game.zones[0].places), game.encodings[encoding]
        self.piles, self.row_size, self.rank = len(piles), view.row_size, max(width // 4, 1)
        # A place that has no row, such as a foundation or the stock, is described by the whole table.
        ends = [game.action_places(action) or [name, name] for action, name in enumerate(game.actions)]
        places = list(dict.fromkeys(piles + [place for pair in ends for place in pair]))
        pairs = [places.index(source) * len(places) + places.index(target) for source, target in ends]
        self.register_buffer("pairs", torch.tensor(pairs), persistent=False)
        self.embed_pile = nn.Linear(self.row_size, width)
        self.embed_table = nn.Linear(view.shape[0] - self.piles * self.row_size, width)
        self.from_context = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(depth))
        self.from_pile = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(depth))
        self.summary = nn.Sequential(nn.Linear(2 * width, 2 * width), nn.ReLU())
        self.pile_ends = nn.Linear(width, 2 * self.rank)
        self.other_ends = nn.Linear(2 * width, (len(places) - self.piles) * 2 * self.rank)
        self.value = nn.Linear(2 * width, 1)
        # Where an action says how many cards move, each number of them has a score of its own.
        counts = [move.count - 1 if (move := game.move(action)) else 0 for action in range(game.n_actions)]
        self.register_buffer("counts", torch.tensor(counts), persistent=False)
        self.count_scores = nn.Linear(2 * width, max(counts) + 1) if any(counts) else None

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        split = self.piles * self.row_size
        table = self.embed_table(observations[:, split:]).relu()
        piles = self.embed_pile(observations[:, :split].reshape(-1, self.piles, self.row_size)).relu()
        for from_context, from_pile in zip(self.from_context, self.from_pile, strict=True):
            context = from_context(torch.cat([piles.mean(1), table], 1))
            piles = piles + (from_pile(piles) + context[:, None]).relu()
        summary = self.summary(torch.cat([piles.mean(1), table], 1))
        others = self.other_ends(summary).unflatten(1, (-1, 2 * self.rank))
        sources, targets = torch.cat([self.pile_ends(piles), others], 1).chunk(2, 2)
        logits = (sources @ targets.mT).flatten(1).index_select(1, self.pairs)
        logits = logits * self.rank**-0.5
        if self.count_scores:
            logits = logits + self.count_scores(summary).index_select(1, self.counts)
        return logits, self.value(summary)


class FlatNetwork(Network):
    """A plain multi-layer perceptron, for encodings that have no row for each pile."""

    def __init__(self, game: Game, encoding: str, width: int, depth: int) -> None:
        super().__init__()
        view = game.encodings[encoding]
        self.scale = 1 / view.high
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(math.prod(view.shape), width), nn.ReLU())
        for _ in range(depth):
            self.body.extend([nn.Linear(width, width), nn.ReLU()])
        self.logits, self.value = nn.Linear(width, game.n_actions), nn.Linear(width, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(observations * self.scale)
        return self.logits(hidden), self.value(hidden)


def check_size(width: int, depth: int) -> None:
    """The largest network that passes takes about 4 GB to train."""
    width, depth = whole_number("width", width), whole_number("depth", depth, least=0)
    if width > _MOST_WIDTH or depth > _MOST_DEPTH or width**2 * depth > _MOST_SIZE:
        raise InputError(
            f"A network of width {width:,} and depth {depth:,} is too large. The limits are width {_MOST_WIDTH:,}, "
            f"depth {_MOST_DEPTH}, and {_MOST_SIZE:,} for width² × depth."
        )


def build_network(game: Any, encoding: str, width: int, depth: int, network: Any = None) -> Network:
    """`network` is the user's own class, or its address. Our networks for the menu and the raw view need no game."""
    if network is not None:
        return OwnNetwork(network, find_game(game), encoding)
    check_size(width, depth)
    if encoding == MENU:
        return MenuNetwork([width] * (depth + 1))
    if encoding == RAW:
        return CardNetwork([width] * (depth + 1))
    game = find_game(game)
    return (PileNetwork if game.encodings[encoding].row_size else FlatNetwork)(game, encoding, width, depth)


def weights_of(network: nn.Module) -> dict[str, Array]:
    return {name: as_array(tensor) for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, weights: dict[str, Array]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def as_array(tensor: Tensor) -> Array:
    """A copy. NumPy has no bfloat16 or float8, so those become float32, which holds them exactly."""
    if tensor.is_floating_point() and tensor.dtype not in (torch.float16, torch.float64):
        tensor = tensor.float()
    return tensor.cpu().numpy().copy()
