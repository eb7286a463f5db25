"""The error for bad input, and the wording that its messages share."""

import difflib
import importlib
import numbers
import re
from collections.abc import Collection
from types import ModuleType

_LONGEST_MESSAGE, _LONGEST_VALUE = 1500, 120  # characters
_MOST_LISTED, _EXAMPLES = 32, 8  # choices
# Control codes, line breaks, the marks that reverse a line's direction, and bytes that were no text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """A user's text on one line, safe for a terminal or a table: control codes are spelled out, as Python does."""
    return _UNPRINTABLE.sub(lambda code: ascii(code[0])[1:-1], text)


def abridged(text: str, most: int = _LONGEST_MESSAGE) -> str:
    """`text`, without its middle if it is too long to read."""
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"


def brief(value: object) -> str:
    """The `repr` of a user's value, at a length that suits a message."""
    return abridged(repr(value), _LONGEST_VALUE)


class InputError(ValueError):
    """Something that the user gave is wrong. The command line prints it without a traceback."""

    def __str__(self) -> str:
        lines = abridged(super().__str__()).split("\n")  # messages quote their input, which can be of any size
        return "\n".join(map(printable, lines))


class OutputError(InputError, OSError):
    """A file cannot be written."""


def unknown(what: str, given: object, choices: Collection[str]) -> InputError:
    """The error for a name that is not among `choices`. It suggests the nearest, and lists them if they are few."""
    are_few = len(choices) <= _MOST_LISTED
    nearest = difflib.get_close_matches(str(given)[:_LONGEST_VALUE].lower(), list(choices), n=1 if are_few else 3)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    listed = list(choices) if are_few else [*list(choices)[:_EXAMPLES], f"and {len(choices) - _EXAMPLES:,} more"]
    return InputError(f"Unknown {what} {brief(given)}.{hint} Choose from: {', '.join(listed) or 'none'}.")


def one_of(what: str, given: object, choices: Collection[str]) -> str:
    """Return `given` if it is among `choices`."""
    if not isinstance(given, str) or given not in choices:
        raise unknown(what, given, choices)
    return given


def flag(what: str, given: object) -> bool:
    """Return `given` as a bool. A string such as "false" is refused, because it would count as true."""
    if getattr(given, "ndim", 0) or given not in (True, False):
        raise InputError(f"{what} must be True or False, not {brief(given)}.")
    return bool(given)


def whole_number(what: str, given: object, least: int = 1) -> int:
    if isinstance(given, bool) or not isinstance(given, numbers.Integral) or not least <= int(given) <= 2**62:
        raise InputError(f"{what} must be a whole number from {least} to 2**62, not {brief(given)}.")
    return int(given)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs the package {module}. In your clone of solitaire-rl, run: pip install '.[{extra}]'"
        ) from error
