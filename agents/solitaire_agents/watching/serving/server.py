"""`serve`: from the command's arguments to a server that listens."""

import ipaddress
import logging
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import platformdirs
import waitress

from solitaire_agents.playing.studies import TERMS, Study, is_study
from solitaire_agents.support.stored import exclusively
from solitaire_agents.watching.serving.app import make_app
from solitaire_agents.watching.serving.free_play import FreePlay
from solitaire_agents.watching.serving.guards import MOST_BYTES
from solitaire_agents.watching.serving.study_play import StudyPlay
from solitaire_agents.watching.serving.workers import MOST_WAITING, Workers
from solitaire_envs.core.deals import unique_deals
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.files import read_text, writing
from solitaire_envs.core.options import Options
from solitaire_envs.registry import find_game

MOST_DEALS = 1000
"""Of a study."""
_LOOPBACK = "127.0.0.1"
_FIRST_GAME = "klondike"
_LINK = ".link"
_SECRET_BYTES = 16
_MOST_CONNECTIONS = 500
_MOST_HEADER_BYTES = 32 * 1024
_THREADS_FOR_MOVES = 8


class Server(NamedTuple):
    address: str
    run: Callable[[], None]
    """Answers until Ctrl-C."""


@contextmanager
def serving(
    game: str | None, options: Options, host: str | None, port: int, folder: Path | None, deals: str | None
) -> Iterator[Server]:
    """A study in a `folder`, or else free play. Any `host` puts it behind a secret link."""
    if deals is not None and folder is None:
        raise InputError("--deals are those of a study. Add --study FOLDER.")
    with ExitStack() as stack:
        listener = stack.enter_context(_listening(host or _LOOPBACK, port))
        helpers = stack.enter_context(closing(Workers()))
        table: FreePlay | StudyPlay
        if folder is None:
            folder = platformdirs.user_state_path("solitaire-rl") / "table"
            first = find_game(game or _FIRST_GAME)
            rules = first, first.resolve(options)
            table = FreePlay(folder, *rules, helpers)
        else:
            study = _study_in(folder, game, options, deals)
            stack.enter_context(exclusively(folder / TERMS))
            if not is_study(folder):
                study.save()
            rules = study.game, dict(study.options)
            table = StudyPlay(study)
        helpers.prepare(*rules, here=True)

        prefix = f"/{_secret_of(folder)}" if host else ""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a moment's wait for a thread is no news
        server = waitress.create_server(
            make_app(table, None if host else [_LOOPBACK, "localhost"], prefix),
            sockets=[listener],
            threads=MOST_WAITING + _THREADS_FOR_MOVES,
            connection_limit=_MOST_CONNECTIONS,
            max_request_body_size=MOST_BYTES,
            max_request_header_size=_MOST_HEADER_BYTES,
            ident="solitaire-rl",
        )
        yield Server(f"http://{_name_of(host or _LOOPBACK)}:{listener.getsockname()[1]}{prefix}/", server.run)


def _study_in(folder: Path, game: str | None, options: Options, deals: str | None) -> Study:
    """The one that is there, if the arguments agree with it; or else a new one."""
    named = None if game is None else find_game(game)  # which may register a game of the user's own
    numbers = None if deals is None else tuple(unique_deals(deals).tolist())
    if is_study(folder):
        study = Study.read(folder)
        wanted = named or study.game
        same_rules = (named is None and not options) or study.has_rules(wanted, wanted.resolve(options))
        if not same_rules or numbers not in (None, study.deals):
            raise InputError(f"{folder} holds a study with other rules or deals. To go on with it, give only --study.")
        return study
    if named is None or numbers is None:
        raise InputError("A new study needs a game and its deals, such as: serve golf --study class --deals test:20")
    if len(numbers) > MOST_DEALS:
        raise InputError(f"A study has at most {MOST_DEALS:,} deals, not {len(numbers):,}.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists, and holds no study. Name a new or empty folder.")
    rules = named.resolve(options)
    return Study(folder, named, rules, numbers, named.step_cap(rules))


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error


def _name_of(host: str) -> str:
    """As a link has it. 0.0.0.0 stands for every address, and is none that a visitor could use."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host
    if address.is_unspecified:
        return socket.gethostname()
    return f"[{host}]" if address.version == 6 else host


def _secret_of(folder: Path) -> str:
    """It is kept, so that the link outlasts a restart."""
    path = folder / _LINK
    if not path.is_file() or not read_text(path).strip():
        with writing(path):
            folder.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(_SECRET_BYTES))
    return read_text(path).strip()
