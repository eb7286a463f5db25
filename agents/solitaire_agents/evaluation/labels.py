"""Giving the policies of a result the names under which they are to be published."""

from collections.abc import Iterable, Mapping

from solitaire_envs.core.errors import InputError, brief, unknown


def parse_labels(pairs: Iterable[str] | None) -> dict[str, str]:
    """From NAME=LABEL, where the name may hold settings and so an `=` of its own."""
    labels = {}
    for pair in pairs or ():
        name, _, label = pair.rpartition("=")
        if not name.strip() or not label.strip():
            raise InputError(f"Expected NAME=LABEL, not {brief(pair)}.")
        labels[name.strip()] = label.strip()
    return labels


def new_names(names: Iterable[str], labels: Mapping[str, str]) -> dict[str, str]:
    """Each of the `names` as it is labelled. A label is for one name, or for the folder of a sweep's runs."""
    renamed = {name: name for name in names}
    for old, label in labels.items():
        folder = old.rstrip("/") + "/"
        runs = {name: f"{label}/{name.removeprefix(folder)}" for name in renamed if name.startswith(folder)}
        if old not in renamed and not runs:
            raise unknown("policy to label", old, renamed)
        renamed |= {old: str(label)} if old in renamed else runs
    if len(set(renamed.values())) < len(renamed):
        raise InputError("Two policies would have one label. To make them seeds of one method, give them a group.")
    return renamed
