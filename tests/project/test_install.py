"""The package as users install it, away from the checkout."""

import pytest

from helpers import ROOT, python

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_trains_and_evaluates(tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        python("-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
        requirement = next(tmp_path.glob("*.whl"))
    python("-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", requirement)
    place = {"cwd": tmp_path, "PYTHONPATH": str(tmp_path / "site")}
    assert str(tmp_path) in python("-c", "import solitaire_agents; print(solitaire_agents.__file__)", **place).stdout
    command = tmp_path / "site/bin/solitaire-rl"
    python(command, "train", "lucky_piles", "--steps", 8192, "--set", "validation_deals=validation:20", **place)
    policies = "--policy", "runs/lucky_piles/seed0", "--policy", "pretrained"
    table = python(
        command, "evaluate", "lucky_piles", *policies, "--deals", "test:20", "--report", "a.html", **place
    ).stdout
    assert "Ceiling: 100.00%" in table and (tmp_path / "a.html").stat().st_size > 10_000
