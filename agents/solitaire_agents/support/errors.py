"""Saying what an error is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from solitaire_envs.core.errors import InputError


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Begin any InputError of the block with its subject, such as a file or one of several games. None adds nothing."""
    try:
        yield
    except InputError as error:
        if subject is not None:
            error.args = (f"{subject}: {error}",)
        raise
