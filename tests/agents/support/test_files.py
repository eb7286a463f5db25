"""What the commands read and write: lists of deals, outputs that are not plain files, and the errors for them."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import COMMAND
from solitaire_agents import solve
from solitaire_agents.support.settings import key_values
from solitaire_envs import InputError
from solitaire_envs.core.deal_files import read_deal_file
from solitaire_envs.core.deals import describe_deals, parse_deals, stored_deals
from solitaire_envs.core.files import read_text

QUICK_SOLVE = ("solve", "golf", "--nodes", "1", "--deals")


def deals_of(spec):
    return [result["deal"] for result in solve("golf", spec, nodes=1)]


@pytest.mark.parametrize(
    ("spec", "number", "listed"),
    [
        ("11,982", "11982", "11, 982"),
        ("test:10,000", "test:10000", "test:10, 000"),
        ("42,1-2,500", "42,1-2500", "42,1-2, 500"),
        ("1,000,001", "1000001", "1, 000, 001"),
    ],
)
def test_a_comma_before_three_digits_is_refused_with_both_readings(spec, number, listed):
    with pytest.raises(InputError, match=f"write '{number}'.* write '{listed}'"):
        deals_of(spec)


def test_lists_that_look_like_large_numbers():
    assert deals_of("42, 257") == [42, 257]
    assert deals_of("test:2, 500,7,1000") == [1, 2, 500, 7, 1000]
    assert deals_of("1 000") == [1000]
    with pytest.raises(InputError, match="no thousands separator"):
        deals_of("1 2 3")


@given(st.lists(st.integers(0, 1200) | st.integers(98, 102), min_size=1))
def test_a_described_list_reads_back_typed_or_stored(numbers):
    spec = describe_deals(np.array(numbers))
    assert parse_deals(spec).tolist() == numbers
    assert stored_deals(spec.replace(" ", "")).tolist() == numbers


def test_a_file_with_one_deal_too_many_is_refused_before_its_lines_are_read(tmp_path):
    (path := tmp_path / "deals.csv").write_text("A title\ndeal\n1\n2\nx\n\n")
    with pytest.raises(InputError, match="at most 2,"):
        read_deal_file(path, 2, 100)
    with pytest.raises(InputError, match="line 5: 'x'"):
        read_deal_file(path, 3, 100)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_as_it_was_saved(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes("naïve Müller\r\n1".encode(encoding))
    assert read_text(tmp_path / "a.txt") == "naïve Müller\n1"


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *[("1e6", 1_000_000), ("1_000", 1000), ("9007199254740993", 2**53 + 1), (".5", 0.5), ("05", 5), ("-0.1", -0.1)],
        *[("TRUE", True), ("None", None), ("'false'", False), ("[1, 2]", [1, 2]), ("{top_k = 5}", {"top_k": 5})],
        *[(text, text) for text in ("1-5", "1,2", "1#2", "2024-01-01", "test:10", r"C:\new", "")],
    ],
)
def test_typed_values(typed, value):
    (parsed,) = key_values([f"key={typed}"]).values()
    assert parsed == value and type(parsed) is type(value)


def test_no_control_code_reaches_the_terminal_in_an_error(cli):
    assert r"no\x1b[2J/a" in cli(*QUICK_SOLVE, "1", "--json", "no\x1b[2J/a", status=2)


@pytest.mark.parametrize(
    "command",
    [
        ("solve", "golf", "--position", "in.json", "--json"),
        ("solve", "golf", "--deals", "in.json", "--json"),
        ("review", "golf", "--policy", "random", "--deals", "in.json", "--json"),
        ("replay", "in.json", "--out"),
    ],
)
@pytest.mark.parametrize("name", ["in.json", "link.json", "twin.json"])
def test_no_command_writes_over_its_input(cli, tmp_path, command, name):
    (tmp_path / "in.json").write_text("1")
    (tmp_path / "link.json").symlink_to("in.json")
    (tmp_path / "twin.json").hardlink_to(tmp_path / "in.json")
    assert "would replace the input in.json" in cli(*command, name, status=2)
    assert (tmp_path / "in.json").read_text() == "1"


@pytest.mark.parametrize("command", [(*QUICK_SOLVE, "1-3", "--json"), ("replay", "golf", "--deal", "1", "--out")])
def test_a_pipe_is_written_into_and_a_link_is_kept(cli, tmp_path, command):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    (tmp_path / "link.json").symlink_to("plain.json")
    with ThreadPoolExecutor() as pool:
        ends = os.open(pipe, os.O_RDWR)  # so that neither side waits for the other, should the command fail
        received = pool.submit(pipe.read_text)
        try:
            cli(*command, "pipe.json")
            cli(*command, "link.json")
        finally:
            os.close(ends)
    assert received.result() == (tmp_path / "plain.json").read_text()
    assert pipe.is_fifo() and (tmp_path / "link.json").is_symlink() and len(list(tmp_path.iterdir())) == 3


@pytest.mark.slow
def test_writing_to_the_file_that_stdout_goes_to_keeps_the_table(tmp_path):
    with (path := tmp_path / "all.txt").open("w") as stdout:
        subprocess.run([*COMMAND, *QUICK_SOLVE, "1-3", "--json", path], stdout=stdout, check=True)
    written, end = json.JSONDecoder().raw_decode(path.read_text())
    assert len(written["results"]) == 3 and "95% interval" in path.read_text()[end:]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("loop", "symbolic links"), (".", "a folder"), ("no/a", "no folder no"), ("x" * 300, "too long")],
    ids=range(4),
)
def test_an_output_that_cannot_be_written_is_named(cli, tmp_path, name, cause):
    (tmp_path / "loop").symlink_to("loop")
    message = cli(*QUICK_SOLVE, "1", "--json", name, status=2)
    assert message.startswith(f"Error: Cannot write {name}: ") and cause in message


def test_running_out_of_memory_is_said(cli, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr("solitaire_agents.solvers.jobs.solve_state", exhaust)
    assert cli(*QUICK_SOLVE, "1", status=2) == "Error: Out of memory.\n"


@pytest.mark.slow
def test_no_error_repeats_a_huge_value():
    huge, env = "x" * 5_000_000, gym.make("Golf-v0").unwrapped
    for fault in (
        lambda: solve(huge),
        lambda: solve("golf", huge),
        lambda: solve("golf", options={"wrap": huge}),
        lambda: solve("golf", positions={"tableau": [[huge]] * 7, "stock": [], "waste": []}),
        lambda: env.parse_action(huge),
    ):
        with pytest.raises(InputError) as caught:
            fault()
        assert "xxx … xxx" in str(caught.value) and len(str(caught.value)) < 1600
