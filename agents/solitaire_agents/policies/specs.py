"""The words of policy specs. The command line's help uses them, so this imports nothing heavy."""

import os
import re
from pathlib import Path
from typing import Any

from solitaire_agents.support.settings import parse_value

BUILT_IN = {
    "random": "uniform over the legal moves",
    "heuristic": "the game's rule-of-thumb baseline, which never changes",
    "generalist": "one network that learned many games of both families; it plays from the menu",
    "search": "lookahead with no learned part; it samples hidden cards and never reads them",
    "pretrained": "the game's own network, or the general evaluator of its family",
    "pretrained+search": "the same, guiding a deeper search",
}
OTHER_SPECS = {
    "RUN_FOLDER": "what `train` wrote; a sweep's folder means all its runs",
    "RUN_FOLDER+search": "a run of afterstate or evolution, guiding a deeper search",
    "sb3:model.zip": "your own MaskablePPO, PPO, RecurrentPPO or DQN model; SB3 unpickles it",
    "file.py:name, module:name": "your own callable (observations, masks) -> actions",
    "llm:MODEL,base_url=URL": "a language model behind an OpenAI-compatible chat endpoint",
}
IMPORTED = re.compile(r"(?P<source>.+):(?P<name>\w+)")

_SEARCH = "+search"
_RUN_FILES = ("agent.json", "weights.safetensors")
_SETTING = re.compile(r"\s*(?P<key>\w+|extra_body\.[\w.]*)\s*=(?P<value>.*)", re.DOTALL)
_MAY_HOLD_SLASHES = ("normalize", "network", "group")


def split_settings(text: str) -> tuple[str, dict[str, Any]]:
    """A spec without the settings at its end, and those. A path such as `runs/a=1,b=2/seed0` stays whole."""
    settings: dict[str, Any] = {}
    while "," in text and not os.path.exists(text):  # noqa: PTH110 (Path.exists raises on a long name)
        rest, _, last = text.rpartition(",")
        if not (setting := _SETTING.fullmatch(last)):
            break
        key, value = setting["key"].lower(), setting["value"]
        if re.search(r"[/\\]", value) and key not in _MAY_HOLD_SLASHES and not after_prefix("llm", text):
            break
        settings.setdefault(key, value.strip() if key == "group" else parse_value(value))
        text = rest
    return text.strip(), settings


def split_search(spec: str) -> tuple[str, bool]:
    """A run's folder, and whether `+search` follows it. A folder's own name may end so too."""
    if spec.lower().endswith(_SEARCH) and not os.path.isdir(path_of(spec)):  # noqa: PTH112
        return spec[: -len(_SEARCH)], True
    return spec, False


def after_prefix(prefix: str, spec: str) -> str | None:
    """What follows `sb3:` or `llm:`, if the spec starts so."""
    start, colon, rest = spec.strip().partition(":")
    return rest.strip() if colon and start.lower() == prefix else None


def path_of(text: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises for an unknown user)


def files_of(spec: Any) -> list[Path]:
    """The files that loading a spec reads."""
    if not isinstance(spec, str | os.PathLike):
        return []
    head, settings = split_settings(os.fspath(spec))
    if head.lower() in BUILT_IN:
        return []
    names = [str(settings.get("normalize")), *_sources_of(str(settings.get("network"))), *_sources_of(head)]
    if model := after_prefix("sb3", head):
        names += [model, f"{model}.zip"]
    names += [f"{split_search(head)[0]}/{name}" for name in _RUN_FILES]
    return [path for path in map(path_of, names) if os.path.isfile(path)]  # noqa: PTH113


def runs_in(spec: Any) -> list[str]:
    """If a spec names the folder of a sweep: a spec for each of its runs, with the same settings."""
    if not isinstance(spec, str | os.PathLike):
        return []
    text = os.fspath(spec).strip()
    named, _ = split_settings(text)
    head, _ = split_search(named)
    folder = path_of(head)
    if not head or named.lower() in BUILT_IN or not os.path.isdir(folder) or _is_run(folder):  # noqa: PTH112
        return []
    names = sorted((run.name for run in folder.iterdir() if _is_run(run)), key=lambda name: (len(name), name))
    return [str(Path(head, name)) + text.removeprefix(head) for name in names]


def _is_run(folder: Path) -> bool:
    """A run with no weights yet counts too, so that it is reported and not left out of a mean."""
    return any(os.path.isfile(folder / name) for name in ("agent.json", "metrics.csv"))  # noqa: PTH113


def _sources_of(spec: str) -> list[str]:
    imported = IMPORTED.fullmatch(spec)
    return [imported["source"], imported["source"].replace(".", "/") + ".py"] if imported else []
