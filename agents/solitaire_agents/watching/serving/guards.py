"""Who may ask the server, and how much. docs/browser.md states these limits."""

import hashlib
import re
import secrets
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import flask
from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.exceptions import Forbidden, TooManyRequests

MOST_BYTES = 2048
MOST_REQUESTS = RateLimitItemPerSecond(500, 10)
MOST_VISITORS = 500

_TOKEN_BYTES = 24
_TOKEN = re.compile(r"[0-9a-f]{48}")
_COOKIE_SECONDS = 365 * 24 * 60 * 60
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Visitor:
    """One browser, known by its cookie."""

    def __init__(self, token: str) -> None:
        self.key = hashlib.sha256(token.encode()).hexdigest()[:16]
        """The name of its folder, from which nobody can make its cookie."""
        self.lock = threading.Lock()
        """Held while its games are read or changed."""
        self._waiting = threading.Lock()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """For long work, of which a visitor may ask for one piece at a time."""
        if not self._waiting.acquire(blocking=False):
            raise TooManyRequests("Your last question is still being answered.")
        try:
            yield
        finally:
            self._waiting.release()


class Guard:
    """Checks each request of an app. `hosts` are the names under which it answers, or None behind a secret link."""

    def __init__(self, app: flask.Flask, hosts: Collection[str] | None, prefix: str) -> None:
        self._prefix = prefix
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._visitors: dict[str, Visitor] = {}
        # Under any other name, a site could have its own address resolve to this machine.
        app.config |= {"TRUSTED_HOSTS": hosts and list(hosts), "MAX_CONTENT_LENGTH": MOST_BYTES}
        app.before_request(self._check)
        app.after_request(_with_headers)

    def welcome(self, response: flask.Response) -> flask.Response:
        """Give a browser its cookie with the page."""
        token = self._token() or secrets.token_hex(_TOKEN_BYTES)
        response.set_cookie(_cookie(), token, _COOKIE_SECONDS, path=self._prefix or "/", httponly=True, samesite="Lax")
        return response

    def visitor(self) -> Visitor:
        """Whoever sent this request."""
        token = self._token()
        if token is None:
            raise Forbidden("The table needs its cookie. Allow cookies, and load the page again.")
        if token not in self._visitors and len(self._visitors) >= MOST_VISITORS:
            raise TooManyRequests(f"The table is full: it takes {MOST_VISITORS} visitors.")
        return self._visitors.setdefault(token, Visitor(token))

    def _token(self) -> str | None:
        token = flask.request.cookies.get(_cookie(), "")
        return token if _TOKEN.fullmatch(token) else None

    def _check(self) -> None:
        """Any site may link to the page itself. Only the page may ask for the rest."""
        request = flask.request
        is_own = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if request.endpoint != "page" and not (is_own and request.origin in (None, request.host_url.rstrip("/"))):
            raise Forbidden("Only the table's own page may ask this.")
        token = self._token()
        if not self._limiter.hit(MOST_REQUESTS, token if token in self._visitors else str(request.remote_addr)):
            raise TooManyRequests(f"Too many requests: the limit is {MOST_REQUESTS}.")


def _cookie() -> str:
    """A cookie goes to every port of a host, so each port has its own."""
    return f"solitaire-rl-{flask.request.environ['SERVER_PORT']}"


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    return response
