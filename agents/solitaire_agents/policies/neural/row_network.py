"""Choosing among rows, as of a menu. The same layers are applied to every row, and only to those in use.

Sizes are read by `size()` and never by `len()`, which `torch.jit.trace` would take for a constant.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from solitaire_agents.policies.neural.network import NEVER, Network

Activation: TypeAlias = Callable[[], nn.Module]

_ROUND_ROWS = 512  # in half precision, torch compiles a kernel for each new number of rows


@dataclass(frozen=True)
class Menus:
    """A batch of menus without their unused rows."""

    tables: Tensor
    """Shape (menus, columns)."""
    rows: Tensor
    """Shape (rows, columns), sorted by their menus."""
    owners: Tensor
    """For each row, the index of its menu."""
    places: Tensor
    """For each row, its index in that menu."""

    @cached_property
    def bounds(self) -> Tensor:
        """The index of each menu's first row, and then the number of all rows."""
        return torch.searchsorted(self.owners, torch.arange(self.tables.size(0) + 1, device=self.owners.device))

    def __getitem__(self, chosen: Tensor) -> "Menus":
        starts = self.bounds[chosen]
        sizes = self.bounds[chosen + 1] - starts
        new_starts = sizes.cumsum(0) - sizes
        owners = torch.repeat_interleave(sizes)
        picked = torch.arange(owners.size(0), device=owners.device) + (starts - new_starts)[owners]
        tables = self.tables.index_select(0, chosen)
        return Menus(tables, self.rows.index_select(0, picked), owners, self.places.index_select(0, picked))


class RowNetwork(Network):
    """The table's row scales and shifts a first layer over each move's row, and more layers lead to its logit.

    The value comes from the table's row and the rows' last layer, averaged as the policy would choose among them.
    """

    def __init__(
        self, n_rows: int, table_columns: int, row_columns: int, widths: Sequence[int], activation: Activation | None
    ) -> None:
        """`widths` are the units of each layer over a row."""
        super().__init__()
        self.n_rows = n_rows
        activation = activation or partial(nn.ReLU, inplace=True)
        first, last = widths[0], widths[-1]
        self.embed_table = nn.Sequential(nn.Linear(table_columns, first), activation())
        self.scale = nn.Linear(first, first)
        self.shift = nn.Linear(first, first)
        self.embed_row = nn.Linear(row_columns, first, bias=False)
        self.body = nn.Sequential(activation())
        for inputs, outputs in pairwise(widths):
            self.body.extend([nn.Linear(inputs, outputs), activation()])
        self.logit = nn.Linear(last, 1, bias=False)
        self.value = nn.Sequential(nn.Linear(first + last, last), activation(), nn.Linear(last, 1))

    def weigh(self, menus: Menus) -> tuple[Tensor, Tensor]:
        table = self.embed_table(menus.tables)
        hidden = self._last_layer(table, menus.rows, menus.owners)
        cells = menus.owners * self.n_rows + menus.places
        unused = hidden.new_full((table.size(0) * self.n_rows,), NEVER)
        logits = unused.scatter(0, cells, _in_full_precision(self.logit, hidden)[:, 0]).view(-1, self.n_rows)
        chances = logits.detach().softmax(1).view(-1).index_select(0, cells)
        summary = self.value[:-1](torch.cat([table, _weighted_sums(menus, hidden, chances)], 1))
        return logits, _in_full_precision(self.value[-1], summary)

    def _last_layer(self, table: Tensor, rows: Tensor, owners: Tensor) -> Tensor:
        """In the weights' precision."""
        precision = self.logit.weight.dtype
        if table.dtype == precision:
            return self._layers(table, rows, owners)
        spare = -rows.size(0) % _ROUND_ROWS
        padded = self._layers(table, pad(rows.to(table.dtype), (0, 0, 0, spare)), pad(owners, (0, spare)))
        return padded[: rows.size(0)].to(precision)

    def _layers(self, table: Tensor, rows: Tensor, owners: Tensor) -> Tensor:
        scale = (1 + self.scale(table)).index_select(0, owners)
        shift = self.shift(table).index_select(0, owners)
        return self.body(torch.addcmul(shift, self.embed_row(rows), scale))


def _in_full_precision(layer: nn.Module, inputs: Tensor) -> Tensor:
    """Also under `torch.autocast`, whose rounding would drown the small differences between logits or values."""
    with torch.autocast(inputs.device.type, enabled=False):
        return layer(inputs.to(layer.get_parameter("weight").dtype))


def _weighted_sums(menus: Menus, rows: Tensor, weights: Tensor) -> Tensor:
    """For each menu, over its rows. `embedding_bag` needs one pass for it, where a product and a sum need three.

    Its form in `nn.functional` compares sizes in Python, of which a trace would warn.
    """
    every_row = torch.arange(rows.size(0), device=rows.device)
    sums, *_ = torch.embedding_bag(rows, every_row, menus.bounds[:-1], per_sample_weights=weights)
    return sums
