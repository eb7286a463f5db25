"""The manual: its scores are those of results/, its site has no broken link, and its tutorial runs."""

import json
import re
import shlex
import subprocess
import sys
from collections import Counter

import pytest

import measurements
import record
import solitaire_agents
import solitaire_agents.authoring
import solitaire_envs
import solitaire_envs.authoring
import tables
from helpers import ROOT
from solitaire_envs.registry.games import BUNDLED

TYPED_SCORE = re.compile(r"\d\.\d+%? \(\d+\.\d+(–| to )\d+(\.\d+)?\)")
PAGES_OF_SPEEDS = "speed.md", "simulator.md", "freecell.md"  # whose ratios have that form too


@pytest.mark.parametrize("page", tables.PAGES, ids=lambda page: page.name)
def test_a_page_shows_the_recorded_scores(page):
    text = page.read_text()
    assert tables.filled(text) == text, "Run `make tables`."
    if page.name not in PAGES_OF_SPEEDS:
        assert not TYPED_SCORE.search(tables.CALL.sub("", text)), "Record it in results/."


def test_no_score_is_recorded_twice():
    keys = [(row.game, getattr(row, "policy", "solver"), row.deals) for row in measurements.all_rows()]
    verdicts = [row for row in measurements.all_rows() if isinstance(row, measurements.Verdicts)]
    assert [key for key, count in Counter(keys).items() if count > 1] == []
    assert all(each.won + each.lost + each.unknown == each.count for each in verdicts)


@pytest.mark.slow
def test_a_recorded_count_is_what_the_player_wins_today():
    result = solitaire_agents.evaluate("golf", "heuristic", "test:10000").to_dict()["results"][0]
    assert measurements.find_score("golf", "heuristic", "test:10000").wins == result["wins"]


def test_a_result_goes_from_its_file_into_a_page(tmp_path, monkeypatch):
    result = solitaire_agents.evaluate("golf", "random", "test:40", options={"wrap": True})
    result.save_json(tmp_path / "golf.json")
    solitaire_agents.solve("golf", "test:40", options={"wrap": True}, out=tmp_path / "solved.json")
    monkeypatch.setattr(record, "FOLDER", tmp_path)
    record.main(tmp_path / "golf.json", "played", "evaluate")
    record.main(tmp_path / "solved.json", "solved", "solve")
    monkeypatch.setattr(measurements, "FOLDER", tmp_path)

    page = tables.filled('<!-- {{ scores(["golf wrap=true"], ["heuristic", "ceiling"]) }} -->stale<!-- end -->')
    heuristic = result.to_dict()["results"][1]
    figures = [100 * each for each in (heuristic["win_rate"], *heuristic["ci95"])]
    verdicts = [each["verdict"] for each in json.loads((tmp_path / "solved.json").read_text())["results"]]
    row = "| Golf, `wrap=true` | `test:40` | {:.1f} ({:.1f}–{:.1f}) | {:.1f} † |"
    assert row.format(*figures, 100 * verdicts.count("won") / 40) in page and "stale" not in page
    with pytest.raises(LookupError, match="search"):
        tables.filled('<!-- {{ scores(["golf wrap=true"], ["heuristic", "search"]) }} --><!-- end -->')


def build_site(sources, out):
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--conf-dir", ROOT / "docs"]
    return subprocess.run([*command, sources, out], capture_output=True, text=True)


@pytest.mark.slow
def test_the_site_has_every_public_name_and_game_and_needs_no_network(tmp_path):
    built = build_site(ROOT, tmp_path)
    assert built.returncode == 0, built.stderr
    reference = (tmp_path / "docs/api.html").read_text()
    for module in solitaire_envs, solitaire_envs.authoring, solitaire_agents, solitaire_agents.authoring:
        assert [name for name in module.__all__ if f'id="{module.__name__}.{name}"' not in reference] == []
    pages = {path.stem: path.read_text() for path in tmp_path.glob("docs/gallery/*.html")}
    assert pages.keys() == BUNDLED.keys() and all("<img" in page for page in pages.values())
    assert all(shown in pages["yukon"] for shown in ("Yukon-v0", "face_down", "26.2 (", "You win"))
    assert "make_sb3_vec_env" in (tmp_path / "searchindex.js").read_text()
    assert not re.search(r'<(script|link|img)[^>]*(src|href)="https?:', (tmp_path / "index.html").read_text())


@pytest.mark.slow
def test_a_broken_link_fails_the_site(tmp_path):
    (tmp_path / "README.md").write_text("# Start\n\n[a](lost.md) [b](docs/page.md#nowhere) [c](gone.py) ![d](gone.png)")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/page.md").write_text("# Page\n")
    built = build_site(tmp_path, tmp_path / "build")
    assert built.returncode != 0
    assert [each for each in ("lost", "nowhere", "gone.py", "gone.png", "toctree") if each not in built.stderr] == []


@pytest.mark.slow
def test_the_tutorial(cli, tmp_path, capsys):
    page = (ROOT / "docs/tutorial.md").read_text()
    typed = re.findall(r"`(\w+)`", page.partition("Type ")[2].partition("\n\n")[0])
    printed = ""
    for language, block in re.findall(r"```(sh|python|text)\n(.*?)\n```", page, re.S):
        if language == "sh":
            printed = cli(*shlex.split(block)[1:], typed="\n".join(typed))
            assert "Moves: 2. Cleared: 1 of 35" in printed or " play " not in block
        elif language == "text":
            assert block in printed
        else:
            exec(block, {})
    assert "\nleftmost " in capsys.readouterr().out
    assert all((tmp_path / name).exists() for name in ("report.html", "loss.html", "runs/mine/learning_curve.png"))
