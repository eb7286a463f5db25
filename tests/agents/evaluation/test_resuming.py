"""Interrupted jobs: `evaluate`, `solve` and `review` go on from their journal, and end as an unbroken run would."""

import errno
import fcntl
import json
import random
import re
import resource
import shlex
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

from helpers import COMMAND, wait_for
from solitaire_agents import evaluate, load_policy, review, solve
from solitaire_agents.cli import app
from solitaire_agents.evaluation import review as reviewing
from solitaire_agents.solvers import jobs
from solitaire_agents.support.journal import Record, journalling
from solitaire_envs import InputError
from stand_in import chat_server, last_legal_move

FRAGILE = """
import os, random, numpy as np

class Alone:
    batched = False

    def start(self, seed):
        with open("started", "a+") as started:
            started.write(".")
            if os.path.exists("broken") and started.tell() > 2:
                raise OSError("the power failed")
        dice = random.Random(int(seed))
        return lambda observation, mask: dice.choice(np.flatnonzero(mask))

class Batched:
    def start(self, seeds):
        first = Alone().start(seeds[0])
        return lambda observations, masks: [first(None, mask) for mask in masks]
"""


@pytest.fixture
def fragile(tmp_path):
    (tmp_path / "fragile.py").write_text(FRAGILE)
    (tmp_path / "broken").touch()
    return tmp_path


class Tiring:
    """Plays the first or the last legal move, and fails once it has begun `games` games."""

    batched = False

    def __init__(self, end, games=10**9, concurrency=1):
        self.end = end
        self.games = games
        self.concurrency = concurrency
        self.answers = 0

    def start(self, seed):
        self.games -= 1
        if self.games < 0:
            raise OSError("tired")
        return self.act

    def act(self, observation, mask):
        self.answers += 1
        return np.flatnonzero(mask)[self.end()]


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def figures_without_times(path):
    return re.sub(r'"seconds_per_game": .*', "", path.read_text())


def interrupt_after(monkeypatch, module, name, calls):
    """Press Ctrl-C in a later call of a function. Returns the list of its calls."""
    function = getattr(module, name)
    made = []

    def counting(*arguments):
        made.append(arguments)
        if len(made) == calls + 1:
            raise KeyboardInterrupt
        return function(*arguments)

    monkeypatch.setattr(module, name, counting)
    return made


@pytest.mark.parametrize(("player", "rounds"), [("Batched", 4), ("Alone", 50), ("Alone,concurrency=3", 50)])
def test_resuming_gives_the_result_of_an_unbroken_run(cli, fragile, player, rounds):
    def arguments(name):
        job = f"evaluate golf --policy random --policy fragile.py:{player} --deals test:50"
        return f"{job} --json {name}.json --games {name}.jsonl".split()

    assert re.search(r"the power failed.* finished games are saved in a.json.partial", cli(*arguments("a"), status=2))
    assert not (fragile / "a.json").exists()
    (fragile / "broken").unlink()
    (fragile / "started").unlink()
    cli(*arguments("a"), "--resume")
    stragglers = 3 if "concurrency" in player else 0  # threads of the first run, which shares this process
    assert 0 <= len((fragile / "started").read_text()) - rounds <= stragglers  # the two saved rounds are checked
    assert not list(fragile.glob("*partial*"))
    cli(*arguments("b"))
    assert figures_without_times(fragile / "a.json") == figures_without_times(fragile / "b.json")
    assert (fragile / "a.jsonl").read_text() == (fragile / "b.jsonl").read_text()


@pytest.mark.parametrize(("concurrency", "checked"), [(1, 64), (2, 8)])
def test_the_same_policy_plays_only_a_few_saved_games_again(tmp_path, concurrency, checked):
    job = {"game": "golf", "deals": "test:100", "journal": tmp_path / "journal"}
    with pytest.raises(InputError, match="tired"):
        evaluate(policies=Tiring(lambda: 0, 90, concurrency), **job)
    ((saved,),) = query(job["journal"], "SELECT count(*) FROM records WHERE part = 'golf/0'")
    again = Tiring(lambda: 0, 100, concurrency)
    resumed = evaluate(policies=again, resume=True, **job)
    assert saved > 80 and again.games == saved - checked
    assert resumed.to_dict()["outcomes"] == evaluate(policies=Tiring(lambda: 0), **job).to_dict()["outcomes"]


@pytest.mark.parametrize("concurrency", [1, 2])
def test_a_policy_that_has_changed_starts_afresh(tmp_path, concurrency):
    job = {"game": "golf", "deals": "test:30", "journal": tmp_path / "journal"}
    with pytest.raises(InputError, match="tired"):
        evaluate(policies=Tiring(lambda: 0, 20, concurrency), **job)
    with pytest.warns(UserWarning, match="Tiring no longer plays as it did"):
        resumed = evaluate(policies=Tiring(lambda: -1, concurrency=concurrency), resume=True, **job)
    assert resumed.to_dict()["outcomes"] == evaluate(policies=Tiring(lambda: -1), **job).to_dict()["outcomes"]
    assert (tmp_path / "journal.1").exists() == (concurrency > 1)  # those games may have been paid for


def test_weights_that_a_policy_loads_itself_are_not_mixed(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\nW = np.load('w.npy'); CALLS = iter(range(int(W[-1])))\n"
        "def policy(observations, masks): next(CALLS); return (masks * W[:-1]).argmax(axis=1)"
    )
    arguments = shlex.split("evaluate golf --policy mine.py:policy --deals test:64 --csv")
    np.save("w.npy", [8, 7, 6, 5, 4, 3, 2, 1, 100])
    assert "finished games are saved" in cli(*arguments, "a.csv", status=2)
    np.save("w.npy", [1, 2, 3, 4, 5, 6, 7, 8, 10**6])
    cli(*arguments, "a.csv", "--resume")
    cli(*arguments, "b.csv")
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


def test_a_paid_player_that_never_repeats_itself_keeps_its_games(tmp_path):
    dice = random.Random(0)
    job = {"game": "golf", "deals": "test:30", "journal": tmp_path / "journal"}
    with pytest.raises(InputError, match="tired"):
        evaluate(policies=Tiring(lambda: -dice.randrange(2), 20, 2), **job)
    with pytest.warns(UserWarning, match="kept unchecked"):
        evaluate(policies=Tiring(lambda: -dice.randrange(2), 29, 2), resume=True, **job)


def test_the_journal_is_found_beside_any_output(cli, fragile):
    arguments = shlex.split("evaluate golf --policy fragile.py:Alone --deals test:9 --games a.jsonl")
    cli(*arguments, status=2)
    (fragile / "broken").unlink()
    cli(*arguments, "--json", "a.json", "--resume")
    assert not list(fragile.glob("*partial*"))


def test_a_damaged_record_costs_only_its_games(cli, fragile):
    arguments = shlex.split("evaluate golf --policy random --policy fragile.py:Alone --deals test:50 --csv")
    cli(*arguments, "a.csv", status=2)
    for number, content in (0, "{}"), (16, "[1]"), (32, '{"won": [0'):
        query("a.csv.partial", f"UPDATE records SET content = '{content}' WHERE number = {number}")
    (fragile / "broken").unlink()
    cli(*arguments, "a.csv", "--resume")
    cli(*arguments, "b.csv")
    assert (fragile / "a.csv").read_text() == (fragile / "b.csv").read_text()


@pytest.mark.parametrize("content", [b"SQLite format 3\0" + bytes(5000), b"\xff\xfe", b"{}\n", b'{"format": 1}\n'])
@pytest.mark.parametrize("command", ["evaluate --policy random", "review --policy random", "solve"])
def test_a_file_that_is_no_journal_is_refused_and_kept(cli, tmp_path, command, content):
    (tmp_path / "a.json.partial").write_bytes(content)
    assert "a.json.partial" in cli(*command.split(), "golf", "--deals", 1, "--json", "a.json", "--resume", status=2)
    assert (tmp_path / "a.json.partial").read_bytes() == content


def test_a_journal_is_neither_resumed_by_another_job_nor_overwritten(cli, fragile):
    arguments = shlex.split("evaluate golf --policy fragile.py:Alone --deals test:9 --json a.json")
    cli(*arguments, status=2)
    records = query("a.json.partial", "SELECT * FROM records")
    for change, field in ("--seed 1", "seed"), ("--option wrap=true", "options"), ("--policy random", "policies"):
        assert f"Cannot resume a.json.partial: it has {field}" in cli(*arguments, *change.split(), "--resume", status=2)
    assert "`review` did not write it" in cli("review", *arguments[1:], "--resume", status=2)
    (fragile / "broken").unlink()
    cli(*arguments)
    assert query("a.json.partial.1", "SELECT * FROM records") == records != []


def test_the_journal_of_a_killed_job_is_set_aside_whole(tmp_path):
    (killed := tmp_path / "100% #killed?").mkdir()
    with journalling(tmp_path / "journal", "solve", {}, resume=False) as journal:
        journal.add(Record("golf", 7, 1, {"won": 1}))
        for name in "journal", "journal-wal":  # as a kill would leave them
            shutil.copy(tmp_path / name, killed)
    with pytest.warns(UserWarning, match="Starting afresh"), journalling(killed / "journal", "solve", {}, resume=False):
        pass
    (kept,) = killed.iterdir()
    with journalling(kept.rename(tmp_path / "again"), "solve", {}, resume=True) as journal:
        assert list(journal.read("golf")) == [(7, {"won": 1})]


@pytest.mark.parametrize("answer", [errno.ENOSYS, errno.ENOLCK])
def test_a_journal_needs_no_locks_and_still_has_one_writer(tmp_path, monkeypatch, answer):
    def refuse(*_):
        raise OSError(answer, "This file system has no locks")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with journalling(path := tmp_path / "journal", "solve", {}, resume=False) as journal:
        journal.add(Record("golf", 7, 1, {}))
        assert f":{path.stat().st_ino} " not in Path("/proc/locks").read_text()
        with pytest.raises(InputError, match="Another process"), journalling(path, "solve", {}, resume=True):
            pass
    assert not list(tmp_path.iterdir())


def test_the_lock_goes_where_no_open_file_can_be_deleted(tmp_path, monkeypatch):
    def unlink(path, missing_ok=False, unlink=Path.unlink):
        if str(path) in [file.path for file in psutil.Process().open_files()]:
            raise PermissionError(errno.EACCES, "The file is in use")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unlink)
    evaluate("golf", "random", "test:3", journal=tmp_path / "journal")
    assert not list(tmp_path.iterdir())


def test_replies_that_the_first_release_read_otherwise_are_played_again_and_kept(cli, tmp_path):
    with chat_server() as server:
        spec = f"llm:tiny,base_url={server.url}"
        arguments = shlex.split(f"evaluate golf --policy {spec} --deals 1-2 --max-steps 1 --json a.json --resume")
        server.answer = lambda request: last_legal_move(request) if len(server.requests) == 1 else (400, {})
        cli(*arguments, status=2)
        ((job,),) = query("a.json.partial", "SELECT content FROM job")
        ((record,),) = query("a.json.partial", "SELECT content FROM records WHERE part = 'golf/0'")
        match = json.loads(job)["games"]["golf"] | {"game": "golf", "versions": [1, 1], "files": [{}, {}]}
        lines = {"format": 1, "matches": [match]}, json.loads(record) | {"round": [0, 0, 0]}
        (tmp_path / "a.json.partial").write_text("\n".join(map(json.dumps, lines)))
        server.answer, server.requests = last_legal_move, []
        cli(*arguments)
    assert len(server.requests) == 2 and query("a.json.partial.1", "SELECT count(*) FROM records") == [(1,)]


def test_other_weights_in_a_run_folder_are_refused(tmp_path):
    (weights := tmp_path / "weights.bin").write_text("1")
    policy = load_policy(Tiring(lambda: 0, 2))
    policy.files = (weights,)
    with pytest.raises(InputError, match="tired"):
        evaluate("golf", policy, "1-5", journal=tmp_path / "journal")
    weights.write_text("2")
    with pytest.raises(InputError, match="it has weights"):
        evaluate("golf", policy, "1-5", journal=tmp_path / "journal", resume=True)


def test_ctrl_c_in_a_review_keeps_each_finding(cli, tmp_path, monkeypatch):
    arguments = shlex.split("review golf --policy random --deals test:6 --nodes 2000 --json a.json")
    calls = interrupt_after(monkeypatch, reviewing, "look_back", 4)
    assert "Continue with --resume" in cli(*arguments, status=130)
    cli(*arguments, "--resume")
    assert len(calls) == 6 + 1 and not list(tmp_path.glob("*partial*"))
    assert json.loads((tmp_path / "a.json").read_text()) == review("golf", "random", "test:6", nodes=2000).to_dict()


def test_ctrl_c_in_solve_keeps_each_verdict(cli, tmp_path, monkeypatch):
    arguments = shlex.split("solve golf --deals test:6 --nodes 2000 --json")
    calls = interrupt_after(monkeypatch, jobs, "solve_state", 4)
    assert "4 finished games are saved in a.json.partial" in cli(*arguments, "a.json", status=130)
    assert "nodes = 2000, not 5" in cli(*arguments, "a.json", "--resume", "--nodes", "5", status=2)
    table = cli(*arguments, "a.json", "--resume")
    assert cli(*arguments, "a.json", "--resume") == table and len(calls) == 6 + 1
    assert cli(*arguments, "b.json") == table
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_process_resumes_to_the_same_file(cli, tmp_path, stop):
    job = ["solve", "lucky_piles", "--deals", "test:1500", "--nodes", "20000", "--json"]
    log = tmp_path / "a.json.partial-wal"
    with subprocess.Popen([*COMMAND, *job, "a.json", "--workers", "2"], stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: log.exists() and log.stat().st_size > 30_000, process)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode != 0
    assert cli(*job, "a.json", "--resume") == cli(*job, "b.json")
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    assert [result["deal"] for result in json.loads((tmp_path / "a.json").read_text())["results"]] == [*range(1, 1501)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.json", "b.json"]


def position_of(deal):
    env = gym.make("Golf-v0")
    env.reset(options={"deal": deal})
    return env.unwrapped.position()


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: lines[:3] + lines[4:],
        lambda lines: lines[:3] + lines[2:],
        lambda lines: [*lines[:3], "{},\n", *lines[4:]],
        lambda lines: [*lines[:3], "[1],\n", *lines[4:]],
        lambda lines: [*lines[:3], lines[3].replace('"verdict": "', '"verdict": "x'), *lines[4:]],
        lambda lines: [*lines[:2], lines[2].replace("},\n", "}\n"), *lines[3:]],
    ],
)
@pytest.mark.parametrize("kind", ["deals", "positions"])
def test_an_edited_journal_of_lines_resumes_to_the_same_file(tmp_path, edit, kind):
    starts = range(1, 7) if kind == "deals" else list(map(position_of, range(1, 7)))
    job = {kind: starts, "nodes": 50_000}
    path = tmp_path / "a.json"
    results = solve("golf", **job, out=path)
    whole = path.read_text()
    path.unlink()
    (tmp_path / "a.json.partial").write_text("".join(edit(whole.splitlines(keepends=True)[:-2])))
    assert solve("golf", **job, out=path, resume=True) == results == solve("golf", **job)
    assert path.read_text() == whole and [file.name for file in tmp_path.iterdir()] == ["a.json"]


def test_resuming_solves_only_what_is_left(tmp_path):
    path = tmp_path / "a.json"
    solve("golf", [1, 100, 3, 4], nodes=1, out=path)
    header, first, *_ = path.read_text().replace("unknown", "lost", 1).splitlines()
    older = header.replace('"wrap": false, ', "").replace("1, 100", "1,100")  # before an option, and the space
    path.with_suffix(".json.partial").write_text(f"{older}\r\n{first}\r\n")
    verdicts = [result["verdict"] for result in solve("golf", [1, 100, 3, 4], nodes=1, out=path, resume=True)]
    assert verdicts == ["lost"] + ["unknown"] * 3
    assert verdicts == [each["verdict"] for each in json.loads(path.read_text())["results"]]
    with pytest.raises(InputError, match=r"it has deals = .*, not '1-5'"):
        solve("golf", "1-5", nodes=1, out=path, resume=True)
    assert [file.name for file in tmp_path.iterdir()] == ["a.json"]


@pytest.mark.parametrize("room", [100, 12_000])
def test_a_disk_that_fills_is_reported_and_loses_nothing(cli, tmp_path, room):
    job = ["solve", "golf", "--deals", "test:300", "--nodes", "1", "--json"]
    table = cli(*job, "whole.json")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        full = CliRunner().invoke(app, [*job, "a.json"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert full.exit_code == 2 and "Cannot write a.json.partial" in full.stderr
    assert not (tmp_path / "a.json").exists()
    assert cli(*job, "a.json", "--resume") == table
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "whole.json").read_bytes()
