"""The network that reads the menu."""

from collections.abc import Sequence

import torch
from torch import Tensor

from solitaire_agents.policies.neural.row_network import Activation, Menus, RowNetwork
from solitaire_envs.menu.columns import COLUMNS, IN_USE, ROWS

OBSERVATION_SHAPE = (ROWS + 1, COLUMNS)


class MenuNetwork(RowNetwork):
    def __init__(self, widths: Sequence[int], activation: Activation | None = None) -> None:
        super().__init__(ROWS, COLUMNS, COLUMNS, widths, activation)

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
        return self.weigh(packed)
