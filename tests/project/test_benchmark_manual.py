"""The examples on the pages about evaluation run, in their order, and show what the pages say."""

import re
import shlex

import pytest

from helpers import ROOT
from stand_in import chat_server


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def run_commands(cli, block):
    return "".join(cli(*shlex.split(line)[1:]) for line in block.replace("\\\n", "").splitlines())


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("evaluation.md", ["my_policy.py:policy", "\nfirst_legal ", "Lost after"]),
        ("policies.md", ["\nlast_legal ", "\nnever_deal ", "\nDice ", "each lost its game"]),
        ("comparing.md", ["vs random", "Only the 1,000 deals", "mean of 3 seeds (mine)", "validation:100 can be won"]),
    ],
)
@pytest.mark.slow
def test_a_page(cli, tmp_path, capsys, page, shown):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed, names = "", {}
    for language, block in examples(page):
        if language == "sh":
            printed += run_commands(cli, block)
        else:
            exec(block, names)
            printed += capsys.readouterr().out
    assert [text for text in shown if text not in printed] == []


@pytest.mark.slow
def test_the_command_for_a_language_model(cli, tmp_path):
    """test_language_model.py runs it against the real model, and the rest of that page too."""
    _, command = examples("language_models.md")[0]
    with chat_server() as server:
        command = command.replace("http://localhost:8000/v1", server.url).replace("test:10", "test:2")
        assert server.url in command
        table = run_commands(cli, command)
    assert f"for {len(server.requests)} replies" in table and "boxed" in (tmp_path / "smol.jsonl").read_text()
