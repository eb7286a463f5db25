"""The web app: one page, and the commands that it posts as JSON."""

from collections.abc import Collection
from typing import Any

import flask
from pydantic import ValidationError
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException, UnprocessableEntity

from solitaire_agents.support.pages import render
from solitaire_agents.watching.serving.free_play import FreePlay
from solitaire_agents.watching.serving.guards import Guard
from solitaire_agents.watching.serving.requests import Request
from solitaire_agents.watching.serving.study_play import LONGEST_NAME, StudyPlay
from solitaire_envs.core.errors import InputError

_REFUSED = "This table has no such command. A study has no undo, no hint and no solver."


def make_app(table: FreePlay | StudyPlay, hosts: Collection[str] | None, prefix: str = "") -> flask.Flask:
    """All its paths begin with the `prefix`, which may be a secret."""
    app = flask.Flask(__name__, static_folder=None)
    guard = Guard(app, hosts, prefix)
    games = table.names if isinstance(table, FreePlay) else None
    html = render("serve.html", title="solitaire-rl", games=games, longest_name=LONGEST_NAME)

    @app.get(f"{prefix}/")
    def page() -> flask.Response:
        return guard.welcome(flask.make_response(html))

    @app.post(f"{prefix}/api/<name>")
    def command(name: str) -> dict[str, Any]:
        if name not in table.commands:
            raise Forbidden(_REFUSED)
        return table.commands[name](guard.visitor(), _checked(flask.request.get_json()))

    @app.get(f"{prefix}/replay")
    def replay() -> str:
        if not isinstance(table, FreePlay):
            raise Forbidden(_REFUSED)
        return table.replay_page(guard.visitor(), _checked(flask.request.args.to_dict()))

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[dict[str, Any], int]:
        return {"error": str(error)}, UnprocessableEntity.code

    @app.errorhandler(HTTPException)
    def fail(error: HTTPException) -> tuple[dict[str, Any], int]:
        return {"error": error.description}, error.code or BadRequest.code

    return app


def _checked(content: Any) -> Request:
    try:
        return Request.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadRequest(": ".join([*map(str, fault["loc"]), fault["msg"]]) + ".") from None
