"""The menu of each family."""

from solitaire_envs.games.building import knowledge
from solitaire_envs.games.building.game import RULES
from solitaire_envs.menu.building import rules as building
from solitaire_envs.menu.removal import rules as removal
from solitaire_envs.menu.rows import Menu

_BUILDING = Menu(
    rules=RULES,
    state=building.STATE,
    open_episode=building.open_episode,
    play=building.play,
    list_rows=building.list_rows,
    show=building.show_menu,
    forget_unknown=knowledge.forget_unknown,
    progress=building.progress,
    full_progress=lambda game: game.to_clear + sum(game.fixed["dealt_face_down"]),
)
MENUS = {"building": _BUILDING, "removal": removal.MENU}
