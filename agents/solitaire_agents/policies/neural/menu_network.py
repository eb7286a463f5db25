"""The network that reads the menu. It applies the same layers to every row, and computes only the rows in use.

Sizes are read by `size()` and never by `len()`, which `torch.jit.trace` would take for a constant.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from solitaire_agents.policies.neural.network import NEVER, Network
from solitaire_envs.menu.columns import COLUMNS, IN_USE, ROWS

OBSERVATION_SHAPE = (ROWS + 1, COLUMNS)


@dataclass(frozen=True)
class Menus:
    """A batch of menus without their unused rows."""

    tables: Tensor
    """Shape (menus, COLUMNS)."""
    rows: Tensor
    """Shape (rows, COLUMNS), sorted by their menus."""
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


class MenuNetwork(Network):
    """The table's row scales and shifts a first layer over each move's row, and more layers lead to its logit.

    The value comes from the table's row and the rows' last layer, averaged as the policy would choose among them.
    """

    def __init__(self, widths: Sequence[int], activation: Callable[[], nn.Module] | None = None) -> None:
        """`widths` are the units of each layer over a row."""
        super().__init__()
        activation = activation or partial(nn.ReLU, inplace=True)
        first, last = widths[0], widths[-1]
        self.embed_table = nn.Sequential(nn.Linear(COLUMNS, first), activation())
        self.scale = nn.Linear(first, first)
        self.shift = nn.Linear(first, first)
        self.embed_row = nn.Linear(COLUMNS, first, bias=False)
        self.body = nn.Sequential(activation())
        for inputs, outputs in pairwise(widths):
            self.body.extend([nn.Linear(inputs, outputs), activation()])
        self.logit = nn.Linear(last, 1, bias=False)
        self.value = nn.Sequential(nn.Linear(first + last, last), activation(), nn.Linear(last, 1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return self.assess(self.pack(observations))

    def pack(self, observations: Tensor) -> Menus:
        owners, places = observations[:, :ROWS, IN_USE].nonzero().t().contiguous().unbind()
        rows = observations.reshape(-1, COLUMNS).index_select(0, owners * (ROWS + 1) + places)
        return Menus(observations[:, ROWS].clone(), rows, owners, places)

    def join(self, batches: list[Menus]) -> Menus:
        """They are equally large."""
        return Menus(
            torch.cat([batch.tables for batch in batches]),
            torch.cat([batch.rows for batch in batches]),
            torch.cat([batch.owners + index * batch.tables.size(0) for index, batch in enumerate(batches)]),
            torch.cat([batch.places for batch in batches]),
        )

    def assess(self, packed: Menus) -> tuple[Tensor, Tensor]:
        table = self.embed_table(packed.tables)
        scale = (1 + self.scale(table)).index_select(0, packed.owners)
        shift = self.shift(table).index_select(0, packed.owners)
        hidden = self.body(torch.addcmul(shift, self.embed_row(packed.rows), scale))
        cells = packed.owners * ROWS + packed.places
        unused = table.new_full((table.size(0) * ROWS,), NEVER)
        logits = unused.scatter(0, cells, self.logit(hidden)[:, 0]).view(-1, ROWS)
        chances = logits.detach().softmax(1).view(-1).index_select(0, cells)
        return logits, self.value(torch.cat([table, _weighted_sums(packed, hidden, chances)], 1))


def _weighted_sums(menus: Menus, rows: Tensor, weights: Tensor) -> Tensor:
    """For each menu, over its rows. `embedding_bag` needs one pass for it, where a product and a sum need three.

    Its form in `nn.functional` compares sizes in Python, of which a trace would warn.
    """
    every_row = torch.arange(rows.size(0), device=rows.device)
    sums, *_ = torch.embedding_bag(rows, every_row, menus.bounds[:-1], per_sample_weights=weights)
    return sums
