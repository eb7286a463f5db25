"""What the commands print fits a screen, and `list` finds any game."""

import re
import shlex

import pytest

from helpers import ROOT
from solitaire_envs.registry import GAMES, SUITES

WIDTH = 120
HEIGHT = 50
# A later option prevails, so these make each of the README's commands quick.
QUICKLY = {
    "train": "--steps 2048 --set checkpoints=1 --set n_envs=64 --set validation_deals=validation:2",
    "evaluate": "--deals test:16",
    "review": "--deals test:16 --nodes 2000",
}


@pytest.fixture(autouse=True)
def screen(monkeypatch):
    monkeypatch.setenv("COLUMNS", str(WIDTH))


def too_wide(text, width=WIDTH):
    return [line for line in text.splitlines() if len(line) > width]


def names_in(text):
    return set(re.findall(r"\w+", text.partition(":")[2])) & set(GAMES)


@pytest.mark.slow
def test_the_commands_of_the_readme_run_and_fit_the_screen(cli, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "README.md").read_text())
    lines = [shlex.split(line, comments=True) for block in blocks for line in block.replace("\\\n", "").splitlines()]
    commands = [words[1:] for words in lines if words[:1] == ["solitaire-rl"]]
    assert {"train", "evaluate", "list"} <= {words[0] for words in commands}
    for words in commands:
        printed = cli(*words, *QUICKLY.get(words[0], "").split(), typed="quit\n")
        assert not too_wide(printed), words


@pytest.mark.parametrize("width", [80, WIDTH])
@pytest.mark.parametrize(
    "words", ["", "games", "suites", "policies", "recipes", "settings", "spider", "decks=2 draw=1"]
)
def test_every_list_fits_the_screen(cli, monkeypatch, width, words):
    monkeypatch.setenv("COLUMNS", str(width))
    assert not too_wide(cli("list", *words.split()), width)


@pytest.mark.parametrize("width", [80, WIDTH])
def test_wide_tables_and_long_names_fit_the_screen(cli, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    policies = [
        word for seed in range(6) for word in ("--policy", f"random,group=method {seed} of those that we tried")
    ]
    for games in "golf", "golf,aces_up":
        printed = cli("evaluate", games, *policies, "--deals", "test:5", "--label", f"heuristic={'a long name ' * 12}")
        assert not too_wide(printed, width) and "paired interval" in printed


def test_the_overview_is_one_screen_and_the_topics_have_the_rest(cli):
    overview = cli("list")
    assert len(overview.splitlines()) <= HEIGHT
    assert all(word in overview for word in ("monte_carlo", "pyramid", "unseen", "pretrained+search", "aces_up_open"))
    assert names_in(cli("list", "games")) == set(GAMES)
    assert "td_lambda" in cli("list", "settings")
    assert re.search(r"generalist +\d+ games +ppo", cli("list", "recipes"))


def test_every_game_is_explained_within_the_screen(cli):
    for name, game in GAMES.items():
        printed = cli("list", name)
        assert game.env_id in printed and "You win" in printed and not too_wide(printed)


def test_a_game_shows_its_options_and_a_description_that_reads_back(cli, tmp_path):
    assert re.search(r"draw=3 +1 or 3", cli("list", "Klondike-v0"))
    assert re.search(r"fill_gaps=false +true or false", cli("list", "Aces", "Up"))
    pyramid = cli("list", "pyramid")
    (tmp_path / "mine.toml").write_text(pyramid.partition("Its description:")[2].partition("\n\n")[0])
    assert cli("list", "mine.toml").partition("Also:")[0] == pyramid.partition("Also:")[0]
    (tmp_path / "mine.toml").write_text('name = "mine"')
    assert "mine.toml: A description needs the key" in cli("list", "mine.toml", status=2)


def test_games_are_found_by_name_family_suite_and_key(cli):
    def found(*words):
        return names_in(cli("list", *words))

    assert found("unseen") == set(SUITES["unseen"])
    assert found("spider", "suits=2") == {"spider_two_suits"}
    assert {"golf", "tri_peaks"} <= found("Removal") and "yukon" not in found("removal")
    assert {"tri_peaks", "black_hole"} <= found("removal", "wrap") and "golf" not in found("wrap")
    assert "klondike" in found("passes=none", "draw=3") and "pyramid" not in found("passes=none")
    assert cli("list", "removal", "unseen") == "No game fits.\n"
    assert "Did you mean 'pyramid'" in cli("list", "piramid", status=2)
    assert "Did you mean 'decks'" in cli("list", "deck=2", status=2)
