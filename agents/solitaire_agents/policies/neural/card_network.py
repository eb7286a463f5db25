"""The network that reads the raw view. Cards pass messages, and each move's row is then made of the cards it names."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, one_hot, pad

from solitaire_agents.policies.neural.card_graph import FACES, CardGraph, graph_of
from solitaire_agents.policies.neural.row_network import Activation, Menus, RowNetwork
from solitaire_envs.core.cards import DECK, RANKS, SUITS, is_red
from solitaire_envs.raw.columns import (
    DEPTH,
    FACE_DOWN,
    LEVEL,
    MOVE_KIND,
    MOVE_KINDS,
    MOVE_ROWS,
    MOVED_CARD,
    PLACE_KIND,
    RANK,
    RULE_VALUES,
    RULES,
    TARGET_CARD,
    split_raw,
)

_EMBEDDED = RANK, PLACE_KIND, DEPTH, LEVEL, FACE_DOWN
_VALUES = 16  # of a column that are told apart. A larger one counts as the last
_SINGLE_RULES = slice(RULES["passes"].start)
_MATCH = slice(RULES["alone"].start, RULES["pairs"].stop)
_PLACES = slice(RULES["piles"].start, RULES["heaps"].stop)

# A sum is divided by about as many terms as it has.
_CARDS_ON_TABLE = 32
_CARDS_IN_STACK = 4
_RULES_IN_FORCE = 8

_EMBEDDING_SPREAD = 0.3
_RELATION_SPREAD = 0.03
_MESSAGE_SHARE = 8  # a card has so many times the units of a message


class CardNetwork(RowNetwork):
    """A move's row holds its kind, its card, its target, and the cards that its card lies on."""

    def __init__(self, widths: Sequence[int], activation: Activation | None = None) -> None:
        """For each of the `widths` over a move there is a round of messages. A card has half the first width."""
        units = max(widths[0] // 2, 1)
        activation = activation or nn.LeakyReLU  # most plain ReLUs die in a long run
        super().__init__(MOVE_ROWS, 2 * units, 3 * units + MOVE_KINDS, widths, activation)
        self.embeddings = nn.Parameter(_EMBEDDING_SPREAD * torch.randn(len(_EMBEDDED), _VALUES, units))
        self.embed_rules = nn.Linear(_rule_inputs(torch.zeros(1, RULE_VALUES)).size(1), units)
        self.rounds = nn.ModuleList(_Round(units, activation) for _ in widths)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        cards, moves, rules = split_raw(observations)
        graph = graph_of(cards)
        game = self.embed_rules(_rule_inputs(rules))
        hidden = game.index_select(0, graph.owners)
        for column, vectors in zip(_EMBEDDED, self.embeddings, strict=True):
            hidden += vectors.index_select(0, graph.columns[column].clamp(0, _VALUES - 1))
        for each_round in self.rounds:
            hidden = each_round(hidden, graph)
        hidden = layer_norm(hidden, hidden.shape[1:])
        table = _sums(hidden, graph.owners, observations.size(0)) / _CARDS_ON_TABLE
        owners, places = moves[:, :, MOVE_KIND].nonzero().t().contiguous().unbind()
        rows = _rows_of_moves(moves[owners, places].long(), owners, hidden, graph)
        return self.weigh(Menus(torch.cat([game, table], 1), rows, owners, places))


def _rows_of_moves(moves: Tensor, owners: Tensor, hidden: Tensor, graph: CardGraph) -> Tensor:
    hidden = pad(hidden, (0, 0, 0, 1))  # for a card that is no node
    beneath = _sums(hidden.index_select(0, graph.lower), graph.upper, hidden.size(0))
    moved = graph.nodes[owners, moves[:, MOVED_CARD]]
    target = graph.nodes[owners, moves[:, TARGET_CARD]]
    kinds = one_hot(moves[:, MOVE_KIND], MOVE_KINDS).to(hidden.dtype)
    cards = hidden.index_select(0, moved), hidden.index_select(0, target), beneath.index_select(0, moved)
    return torch.cat([*cards, kinds], 1)


class _Round(nn.Module):
    """Each card hears from those on it, those under it, all in its place, and all cards by their rank and suit."""

    def __init__(self, units: int, activation: Activation) -> None:
        super().__init__()
        message_units = max(units // _MESSAGE_SHARE, 1)
        self.speak = nn.Sequential(nn.Linear(units, 4 * message_units), activation())
        self.relate = _Relations(message_units + 1, message_units)
        self.listen = nn.Sequential(nn.Linear(units + 4 * message_units, units), activation())

    def forward(self, hidden: Tensor, graph: CardGraph) -> Tensor:
        nodes = hidden.size(0)
        downward, upward, to_stack, to_all = (part.contiguous() for part in self.speak(hidden).chunk(4, 1))
        by_face = torch.cat([_sums(to_all, graph.faces, graph.out_of_play.size(0)), graph.out_of_play], 1)
        heard = (
            _sums(downward.index_select(0, graph.upper), graph.lower, nodes),
            _sums(upward.index_select(0, graph.lower), graph.upper, nodes),
            _sums(to_stack, graph.stacks, nodes).index_select(0, graph.stacks) / _CARDS_IN_STACK,
            self.relate(by_face).index_select(0, graph.faces),
        )
        return hidden + self.listen(torch.cat([hidden, *heard], 1))


class _Relations(nn.Module):
    """A linear map from each face to each. Pairs of faces that are related alike share their weights."""

    relations: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        relations = torch.tensor(
            [_relations(speaker, listener) for speaker in range(FACES) for listener in range(FACES)]
        )
        self.register_buffer("relations", relations.t().contiguous(), persistent=False)
        self.weights = nn.Parameter(_RELATION_SPREAD * torch.randn(int(relations.max()) + 1, inputs, outputs))

    def forward(self, by_face: Tensor) -> Tensor:
        _, inputs, outputs = self.weights.shape
        blocks = self.weights.index_select(0, self.relations.view(-1)).view(self.relations.size(0), -1).sum(0)
        matrix = blocks.view(FACES, FACES, inputs, outputs).transpose(1, 2).reshape(FACES * inputs, -1)
        return (by_face.view(-1, FACES * inputs) @ matrix).view(-1, outputs)


def _relations(speaker: int, listener: int) -> tuple[int, int, int]:
    """Three indices: by the gap between their ranks; by that and how alike their suits are; by their ranks' sum."""
    if DECK in (speaker, listener):  # an unknown card
        return 0, 0, 0
    rank, suit = divmod(speaker, SUITS)
    other_rank, other_suit = divmod(listener, SUITS)
    gap = (rank - other_rank) % RANKS
    likeness = (suit == other_suit) + (is_red(suit) == is_red(other_suit))
    return 1 + gap, 1 + (1 + likeness) * RANKS + gap, 1 + 4 * RANKS + rank + other_rank


def _sums(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """For each of so many groups, over its rows of `values`."""
    return values.new_zeros(count, values.size(1)).index_add_(0, groups, values)


def _rule_inputs(rules: Tensor) -> Tensor:
    """The keys of one value, the ranks that match, and which places there are."""
    singles = one_hot(rules[:, _SINGLE_RULES].long().clamp(0, _VALUES - 1), _VALUES).flatten(1)
    return torch.cat([singles.float(), rules[:, _MATCH], rules[:, _PLACES] >= 0], 1) / _RULES_IN_FORCE
