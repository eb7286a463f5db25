"""`compile`."""

from typing import Annotated

import typer


def compile_games(
    games: Annotated[
        str, typer.Argument(metavar="[GAMES]", help="A name, id or file.toml; several, parted by commas; or a suite.")
    ] = "all",
    workers: Annotated[int | None, typer.Option(min=1, help="Local processes. By default, one for each core.")] = None,
) -> None:
    """Compile the games' envs, players and solvers now, for an image or before a cluster job."""
    from loky import cpu_count

    from solitaire_agents import compiling
    from solitaire_envs.core.errors import InputError
    from solitaire_envs.jit.caching import folders, is_stored, writable_folder
    from solitaire_envs.registry import find_games

    chosen = find_games(games)
    if (folder := writable_folder()) is None:
        raise InputError(f"Cannot write to {' or '.join(map(str, folders()))}. Set NUMBA_CACHE_DIR to another folder.")
    missing = compiling.compile_games(chosen, workers or cpu_count())
    if lost := [name for name in missing if not is_stored(name)]:
        raise InputError(f"{len(lost)} of {len(missing)} parts could not be saved in {folder}. Is its disk full?")
    print(f"Compiled {len(missing)} parts into {folder}." if missing else "The cache already holds all of it.")
