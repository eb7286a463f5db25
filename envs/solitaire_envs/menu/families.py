"""The menu of each family."""

from solitaire_envs.menu.building import rules as building
from solitaire_envs.menu.removal import rules as removal

MENUS = {"building": building.MENU, "removal": removal.MENU}
