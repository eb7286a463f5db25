"""A user's own callable, named as `file.py:name` or `module:name`."""

from typing import Any

from solitaire_agents.policies.custom import CustomPolicy
from solitaire_agents.policies.policy import Act
from solitaire_agents.support.shipping import UserCode
from solitaire_envs.core.user_code import Folder


class ImportedPolicy(CustomPolicy):
    """Travels to workers as source code, so the callable itself need not pickle."""

    def __init__(self, source: str, attribute: str) -> None:
        self._code = UserCode(source)
        self._attribute = attribute
        with self._code.folder:
            super().__init__(self._code.find(attribute))

    def start(self, seeds: Any) -> Act:
        with self._code.folder:
            return _Within(self._code.folder, super().start(seeds))

    def __copy__(self) -> "ImportedPolicy":
        twin = object.__new__(ImportedPolicy)  # without importing the file again
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"player": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        with self._code.folder:
            self.player = CustomPolicy(self._code.find(self._attribute)).player


class _Within:
    """What `start` returned, called within its folder, since it may import a module at any move."""

    def __init__(self, folder: Folder, act: Act) -> None:
        self._folder = folder
        self._act = act

    def __call__(self, observations: Any, masks: Any) -> Any:
        with self._folder:
            return self._act(observations, masks)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_act"), name)
