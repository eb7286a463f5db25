"""`llm:` policies, against a stand-in server."""

import email.utils
import json
import shlex
import socket
import threading
import time
import traceback

import numpy as np
import pytest

from solitaire_agents import evaluate, load_policy
from solitaire_envs import InputError
from stand_in import chat_server, completion, last_legal_move

KEY = "sk-made-up-for-this-test"
OPENAI_KEY = "sk-made-up-for-the-default-server"
OPENAI_ACCOUNT = "org-made-up"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", OPENAI_ACCOUNT)
    monkeypatch.setenv("MY_KEY", KEY)
    with chat_server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)  # so a spec without base_url comes here too
        server.spec = f"llm:Org/Tiny:1B,base_url={server.url}"
        yield server


@pytest.fixture
def pauses(monkeypatch):
    """The seconds of each wait, which passes at once."""
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    return pauses


def one_move(spec, **terms):
    """The figures of a game that is stopped after one reply."""
    return evaluate("golf", {"model": spec}, 1, max_steps=1, **terms).to_dict()["results"][0]


def test_a_model_plays_and_the_result_records_it(server):
    spec = f"{server.spec},temperature=0.5,max_tokens=32,concurrency=2"
    twin = load_policy(lambda observation, mask: np.flatnonzero(mask)[-1], batched=False)
    result = evaluate("golf", {spec: spec, "twin": twin}, "test:3")
    moves, figures = int(result.outcomes[spec]["moves"].sum()), result.to_dict()["results"][0]
    assert (result.outcomes[spec] == result.outcomes["twin"]).all() and len(server.requests) == moves
    sent = {"model": "Org/Tiny:1B", "temperature": 0.5, "max_tokens": 32}
    assert figures["settings"].items() >= (sent | {"base_url": server.url, "encoding": "text"}).items()
    assert figures["usage"] == {"replies": moves, "prompt_tokens": 100 * moves, "completion_tokens": 7 * moves}
    assert f"{100 * moves:,} prompt and {7 * moves:,} completion tokens" in " ".join(str(result).split())
    for request in server.requests:
        prompt = request["messages"][0]["content"]
        assert request.items() >= sent.items() and "top_p" not in request
        assert prompt.count("You are playing") == prompt.count("Legal moves:") == 1


def test_openais_key_goes_only_where_the_spec_names_no_server(server):
    for spec in "llm:tiny", server.spec, f"{server.spec},api_key_env=MY_KEY", "llm:tiny,api_key_env=MY_KEY":
        one_move(spec)
    sent = [request["authorization"].removeprefix("Bearer ") for request in server.requests]
    assert sent == [OPENAI_KEY, "none", KEY, KEY]
    for request in server.requests[1:3]:
        assert OPENAI_KEY not in request["headers"] and OPENAI_ACCOUNT not in request["headers"]


def test_a_model_that_rejects_a_system_message_plays(server):
    def answer(request):
        if any(message["role"] == "system" for message in request["messages"]):
            return 400, {"error": {"message": "System role not supported"}}
        return last_legal_move(request)

    server.answer = answer
    assert one_move(server.spec)["illegal"] == 0


def test_a_servers_own_fields_are_sent_and_recorded(server):
    figures = one_move(f"{server.spec},extra_body.top_k=40,extra_body.chat_template_kwargs.enable_thinking=false")
    one_move(load_policy(server.spec, extra_body={"top_k": 40, "chat_template_kwargs": {"enable_thinking": False}}))
    for request in server.requests:
        assert request["top_k"] == 40 and request["chat_template_kwargs"] == {"enable_thinking": False}
    assert figures["settings"]["extra_body.top_k"] == 40


THOUGHT = r"Not \boxed{t0>w}."
CHUNKS = [
    {"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]},
    {"type": "text", "text": "Move: "},
    {"type": "text", "text": "deal"},
]


@pytest.mark.parametrize("answer", [completion(CHUNKS), completion("Move: deal", reasoning_content=THOUGHT)])
def test_thinking_that_comes_apart_is_kept_and_not_read(cli, server, tmp_path, answer):
    server.answer = lambda request: answer
    cli("evaluate", "golf", "--deals", 1, "--max-steps", 2, "--policy", server.spec, "--games", "a.jsonl")
    game = json.loads((tmp_path / "a.jsonl").read_text().splitlines()[0])
    assert (game["moves"], game["replies"], game["reasoning"]) == (["deal"] * 2, ["Move: deal"] * 2, [THOUGHT] * 2)


@pytest.mark.parametrize(
    ("answer", "count", "reason"),
    [
        (completion(r"Perhaps \boxed{deal}", "length"), "cut_off", r"token limit \(max_tokens=32\)"),
        (completion("deal", "content_filter"), "filtered", "content filter"),
        (completion(None, refusal="deal"), "refused", "refused"),
    ],
)
def test_a_reply_that_is_not_whole_plays_no_move_and_is_counted_apart(server, answer, count, reason):
    server.answer = lambda request: answer
    figures = one_move(f"{server.spec},max_tokens=32", on_illegal="forfeit")
    assert figures["illegal"] == 1 and figures["usage"].keys() - {"prompt_tokens", "completion_tokens"} == {
        "replies",
        count,
    }
    with pytest.raises(InputError, match=reason):
        one_move(f"{server.spec},max_tokens=32")


def test_a_server_that_ignores_the_token_limit_is_reported(server):
    result = evaluate("golf", f"{server.spec},max_completion_tokens=6", 1, max_steps=2)
    assert result.to_dict()["results"][0]["usage"]["over_limit"] == 2
    assert "ignored the token limit" in " ".join(str(result).split())
    assert "over_limit" not in one_move(f"{server.spec},max_completion_tokens=7")["usage"]


def test_a_model_may_resign(server):
    server.answer = lambda request: completion(r"This is hopeless. \boxed{resign}")
    figures = evaluate("golf", server.spec, "test:2").to_dict()["results"][0]
    assert (figures["resigned"], figures["illegal"], len(server.requests)) == (2, 0, 2)


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        ((200, completion(None)[1] | {"error": {"code": 429, "message": "Provider is busy"}}), "Provider is busy"),
        ((200, {"error": "Out of memory"}), "Out of memory"),
        (completion("deal", "error"), "finish_reason 'error'"),
        (completion("deal", "abort"), "finish_reason 'abort'"),
        (completion("deal", "insufficient_system_resource"), "finish_reason 'insufficient_system_resource'"),
        (completion("deal", None), "finish_reason None"),
        ((200, {"choices": [{"finish_reason": "overloaded"}]}), "finish_reason 'overloaded'"),
        ((503, {"error": {"message": "Loading"}}), "Loading"),
    ],
)
def test_a_servers_failure_is_retried_and_is_never_the_models_move(server, failure, reason):
    server.answer = lambda request: failure if len(server.requests) < 3 else last_legal_move(request)
    figures = one_move(server.spec, on_illegal="forfeit")
    assert figures["illegal"] == 0 and figures["usage"]["replies"] == 1
    server.answer = lambda request: failure
    with pytest.raises(InputError, match=reason):
        one_move(server.spec, on_illegal="forfeit")
    assert len(server.requests) == 6


@pytest.mark.parametrize("status", [200, 503])
def test_the_timeout_holds_for_a_server_that_keeps_sending_newlines(server, status):
    test_is_over = threading.Event()

    def newlines():
        while not test_is_over.wait(0.02):
            yield b"\n"

    server.answer = lambda request: (status, newlines)
    try:
        with pytest.raises(InputError, match=r"no answer within timeout=0\.3 s"):
            one_move(f"{server.spec},timeout=0.3,max_retries=0", on_illegal="forfeit")
    finally:
        test_is_over.set()


@pytest.mark.parametrize("reason", ["stop", "eos_token", "END_TURN"])
def test_a_whole_reply_after_newlines_is_played(server, reason):
    _, body = completion("deal", reason)
    server.answer = lambda request: (200, lambda: [b"\n"] * 3 + [json.dumps(body).encode()])
    assert one_move(server.spec)["moves"]["mean"] == 1


def test_a_rate_limit_is_waited_out_with_a_message(server, pauses, caplog):
    later = email.utils.formatdate(time.time() + 500, usegmt=True)
    limits = [{}, {}, {}, {"Retry-After": "300"}, {"Retry-After": later}]
    server.answer = lambda request: (429, {}, limits.pop(0)) if limits else last_legal_move(request)
    assert one_move(server.spec)["illegal"] == 0
    assert pauses[:4] == [0.5, 1, 2, 300] and 8 < pauses[4] <= 500 and "Waiting 300 s" in caplog.text


@pytest.mark.parametrize(
    ("error", "headers", "waited", "reason"),
    [
        ({}, {"Retry-After": "901"}, 0, "max_wait=900"),
        ({}, {"Retry-After": "400"}, 800, "max_wait=900"),
        ({"code": "insufficient_quota"}, {}, 0, "insufficient_quota"),
    ],
)
def test_waiting_has_a_limit(server, pauses, error, headers, waited, reason):
    server.answer = lambda request: (429, {"error": error}, headers)
    with pytest.raises(InputError, match=reason):
        one_move(server.spec)
    assert sum(pauses) == waited


def test_requests_repeat_with_the_seed(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")  # a local server needs none
    for seed in (0, 0, 1):
        evaluate("golf", server.spec, 1, max_steps=1, seed=seed)
    evaluate("golf", f"{server.spec},seeded=false", 1, max_steps=1)
    first, again, other, unseeded = (request.get("seed") for request in server.requests)
    assert first == again != other and unseeded is None


def test_a_bad_reply_is_an_illegal_move_and_the_model_is_told_why(server):
    server.answer = lambda request: completion(None, "length")
    result = evaluate("golf", server.spec, "test:2", max_steps=2, on_illegal="ignore")
    assert result.to_dict()["results"][0]["illegal"] == 4 and "cut off 4 of them" in str(result)
    assert "Nothing has moved" in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("failure", [(500, {}), (404, {}), (200, {}), (200, {"choices": []}), (200, "Welcome")])
def test_a_server_that_stays_down_stops_the_run_resumably(cli, server, tmp_path, failure):
    job = shlex.split("evaluate golf --deals test:4 --max-steps 3 --on-illegal forfeit --json a.json --policy")
    server.answer = lambda request: last_legal_move(request) if len(server.requests) <= 7 else failure
    message = cli(*job, server.spec, status=2)
    assert "move 2 of deal 3: it could not get a move" in message and "2 finished games are saved" in message
    server.answer, server.requests = last_legal_move, []
    cli(*job, f"{server.spec},concurrency=2", "--resume")
    result = json.loads((tmp_path / "a.json").read_text())["results"][0]
    assert len(server.requests) == 6 and (result["illegal"], result["usage"]["replies"]) == (0, 12)


def test_a_server_that_is_not_there():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        spec = f"llm:tiny,base_url=http://127.0.0.1:{deaf.getsockname()[1]}/v1,max_retries=0"
        with pytest.raises(InputError, match="The server gave no answer"):
            evaluate("golf", spec, 1, on_illegal="forfeit")


def test_the_key_reaches_no_file(cli, server, tmp_path):
    server.answer = lambda request: completion(f"Your key is {request['authorization']}.\ndeal")
    outputs = shlex.split("--json a.json --csv a.csv --games a.jsonl --table a.md --report a.html")
    table = cli(
        "evaluate", "golf", "--deals", 1, "--max-steps", 2, "--policy", f"{server.spec},api_key_env=MY_KEY", *outputs
    )
    written = table + "".join(path.read_text() for path in tmp_path.iterdir())
    assert "Your key is Bearer [key]" in written and KEY not in written and len(server.requests) == 2


@pytest.mark.parametrize(
    ("ending", "status", "cause"),
    [
        ("", 401, "api_key_env=NAME"),
        (",api_key_env=MY_KEY", 401, "Check the variable MY_KEY"),
        (",api_key_env=MY_KEY", 400, r"Bad key \[key\]"),
        (",api_key_env=NO_SUCH_KEY", 200, "NO_SUCH_KEY is not set"),
        (f",api_key_env={KEY}", 200, "not the key itself"),
        (",extra_body=40", 200, "extra_body.top_k=40"),
        (",extra_body.stream=true", 200, "stream cannot be set"),
        (f",api_key={KEY}", 200, "Unknown setting"),
        (f"?key={KEY}", 200, "no password or query"),
        (f",{KEY}", 200, "key=value"),
        (",temperature=hot", 200, "temperature must be a number"),
        (",baseurl=http://127.0.0.1/v1", 200, "Did you mean 'base_url'"),
        (",base_url=localhost:8000", 200, "such as http://"),
    ],
)
def test_errors_name_their_cause_and_never_the_key(server, ending, status, cause):
    server.answer = lambda request: (status, {"error": {"message": f"Bad key {KEY}"}})
    with pytest.raises(InputError, match=cause) as caught:
        evaluate("golf", server.spec + ending, 1)
    assert KEY not in "".join(traceback.format_exception(caught.value))
