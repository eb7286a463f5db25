"""A batch of raw observations as one graph, whose nodes are the cards that are worth computing."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from solitaire_envs.core.cards import DECK, SUITS
from solitaire_envs.raw.columns import (
    CARD_COLUMNS,
    CARD_ROWS,
    COLUMN,
    DEPTH,
    GONE,
    HIGH,
    IN_SHAPE,
    IN_STOCK,
    LEVEL,
    NO_PLACE,
    ON_FOUNDATION,
    ON_HEAP,
    PLACE_KIND,
    PLACE_NUMBER,
    RANK,
    SUIT,
)

FACES = DECK + 1
"""Those of the 52 cards, and then that of an unknown one."""
_LINE = 2 * (HIGH + 1)  # more than any column, level or number, so that no neighbour falls into the next line


class CardGraph(NamedTuple):
    columns: Tensor
    """Of the nodes' cards. Shape (CARD_COLUMNS, nodes)."""
    owners: Tensor
    """For each node, the index of its observation."""
    faces: Tensor
    """For each node, the index of its face among the FACES of all observations."""
    stacks: Tensor
    """For each node, an index that it shares with the others in its place."""
    upper: Tensor
    lower: Tensor
    """The two ends of each edge: a card, and one that it lies on."""
    nodes: Tensor
    """For each row of each observation, and then for NONE: its node, or one past the last."""
    out_of_play: Tensor
    """How many cards of each face are known, but are no nodes. Shape (observations × FACES, 1)."""


def graph_of(cards: Tensor) -> CardGraph:
    """`cards` are those of `split_raw`."""
    columns = cards.to(torch.int8).permute(2, 0, 1).contiguous()
    is_known = columns[RANK] > 0
    is_node = _is_worth_computing(columns, is_known)
    every_face = torch.where(is_known, SUITS * (columns[RANK] - 1) + columns[SUIT] - 1, DECK).long()
    counted = (is_known & ~is_node).float()
    out_of_play = counted.new_zeros(cards.size(0), FACES).scatter_add_(1, every_face, counted).view(-1, 1)

    owners, rows = is_node.nonzero().t().contiguous().unbind()
    picked = owners * CARD_ROWS + rows
    chosen = columns.view(CARD_COLUMNS, -1).index_select(1, picked).long()
    faces = owners * FACES + every_face.view(-1).index_select(0, picked)
    nodes = owners.new_full((cards.size(0), CARD_ROWS + 1), owners.size(0))
    nodes[owners, rows] = torch.arange(owners.size(0), device=cards.device)
    places = (owners * _LINE + chosen[PLACE_KIND]) * _LINE + chosen[PLACE_NUMBER]
    stacks = places.unique_consecutive(return_inverse=True)[1]
    upper, lower = torch.cat([_edges_in_stacks(chosen, stacks), _edges_in_shapes(chosen, owners)], 1)
    return CardGraph(chosen, owners, faces, stacks, upper, lower, nodes, out_of_play)


def _is_worth_computing(columns: Tensor, is_known: Tensor) -> Tensor:
    """Not the cards that are out of play. And in a stack, the last of its unknown cards stands for them all."""
    kind = columns[PLACE_KIND]
    is_buried = ((kind == ON_FOUNDATION) | (kind == ON_HEAP)) & (columns[DEPTH] > 0)
    is_unknown = ~is_known & (kind != NO_PLACE) & (kind != IN_SHAPE)
    precedes_its_like = is_unknown & pad(is_unknown[:, 1:], (0, 1))
    return ~((kind == NO_PLACE) | (kind == GONE) | is_buried | precedes_its_like)


def _edges_in_stacks(columns: Tensor, stacks: Tensor) -> Tensor:
    """The rows of the stock start at its top, and those of the other stacks at the bottom."""
    earlier = (stacks[1:] == stacks[:-1]).nonzero()[:, 0]
    is_stock = (columns[PLACE_KIND].index_select(0, earlier) == IN_STOCK).long()
    return torch.stack([earlier + 1 - is_stock, earlier + is_stock])


def _edges_in_shapes(columns: Tensor, owners: Tensor) -> Tensor:
    """A card lies on those of the level before it that are at most one column aside."""
    nodes = (columns[PLACE_KIND] == IN_SHAPE).nonzero()[:, 0]
    spots = ((owners * _LINE + columns[LEVEL]) * _LINE + columns[COLUMN]).index_select(0, nodes)  # in rising order
    first = torch.searchsorted(spots, spots - _LINE - 1)
    candidates = first[:, None] + torch.arange(3, device=first.device)
    is_beneath = pad(spots, (0, 2), value=2**62)[candidates] <= spots[:, None] - _LINE + 1
    upper, nth = is_beneath.nonzero().unbind(1)
    return nodes[torch.stack([upper, first[upper] + nth])]
