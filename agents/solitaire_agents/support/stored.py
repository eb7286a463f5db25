"""The files that outlive a release: versioned JSON, and safetensors. Reading them runs no code."""

import errno
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any, TypeVar

import safetensors
import safetensors.numpy
from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout
from pydantic import BaseModel, ValidationError

from solitaire_agents import __version__
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.files import read_bytes, write_atomically, writing
from solitaire_envs.jit.compiling import Array

FORMAT = 1
MALFORMED = ValueError, TypeError, KeyError, IndexError, AttributeError, OverflowError, RecursionError
"""What reading a damaged record may raise."""
_MOST_BYTES = 2**31  # several times what the longest lists of deals take
_LIBRARIES = ("gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # what some network file systems answer

Model = TypeVar("Model", bound=BaseModel)


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"python": python_version(), "solitaire-rl": __version__, **libraries}


def write_json(path: Path, content: dict[str, Any], indent: int | None = 2) -> None:
    write_atomically(path, json.dumps({"format": FORMAT} | content, indent=indent) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    return parse_json(read_bytes(path, _MOST_BYTES), path)


def parse_plain_json(text: str | bytes, path: Path) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error


def parse_json(text: str | bytes, path: Path) -> dict[str, Any]:
    """One of our own files, in a format version that this release reads."""
    content = parse_plain_json(text, path)
    if not isinstance(content, dict) or "format" not in content:
        raise InputError(f"{path} was not written by solitaire-rl: it has no format version.")
    if content["format"] != FORMAT:
        raise InputError(f"{path} has format version {brief(content['format'])}; this release reads version {FORMAT}.")
    return content


def checked(model: type[Model], content: Any, path: Path) -> Model:
    """The content of a stored file as a `model`. The error for a wrong field names the file and the field."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"]))
        if fault["type"] == "missing":
            raise InputError(f"{path} lacks the field {field}.") from None
        raise InputError(f"{path}: {field}: {fault['msg']}, not {brief(fault['input'])}.") from None


@contextmanager
def fields_of(path: Path) -> Iterator[None]:
    """Turn a missing or mistyped field of a stored file into an error that names the file."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} lacks the field {error}.") from error
    except MALFORMED as error:
        raise InputError(f"{path} is damaged: {error}") from error


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Refuse to start while another process works on `path`. The lock ends with its process, even a killed one."""
    marker = path.with_name(f".{path.name}.lock")
    with writing(path):
        try:
            lock = _acquired(marker)
        except Timeout as error:
            raise InputError(f"Another process is writing {path}. If none is, delete {marker}.") from error
    try:
        yield
    finally:
        _release(lock, marker)


def _acquired(marker: Path) -> BaseFileLock:
    """On a file system without locks, the file's being there is the lock."""
    lock: BaseFileLock = FileLock(marker, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
        return lock
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
    if marker.exists() and not marker.stat().st_size:  # the attempt made it, whereas a holder's names its process
        marker.unlink()
    lock = SoftFileLock(marker)
    lock.acquire(blocking=False)
    return lock


def _release(lock: BaseFileLock, marker: Path) -> None:
    """The file goes while it is held, or else another process might lock it just before it went."""
    try:
        marker.unlink(missing_ok=True)
    except PermissionError:  # Windows deletes no open file, which rules that out as well
        lock.release()
        with suppress(OSError):
            marker.unlink()
    else:
        lock.release()


def write_tensors(path: Path, tensors: dict[str, Array], header: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT} | header)
    write_atomically(path, safetensors.numpy.save(tensors, {"solitaire_rl": text}))


def read_tensors(path: Path) -> tuple[dict[str, Array], dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            header = parse_json((stored.metadata() or {}).get("solitaire_rl", "{}"), path)
            return {name: stored.get_tensor(name) for name in stored.keys()}, header  # noqa: SIM118 (no dict)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is missing, cut short or not a safetensors file: {error}") from error
