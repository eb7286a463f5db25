import tomllib

import pytest

import solitaire_agents
import solitaire_agents.authoring
import solitaire_envs
import solitaire_envs.authoring
from helpers import ROOT, python


def test_the_version_is_the_same_everywhere(cli):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert solitaire_envs.__version__ == solitaire_agents.__version__ == version
    assert cli("--version") == f"solitaire-rl {version}\n"
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()


def test_every_public_name_loads():
    for name in solitaire_agents.__all__:
        assert getattr(solitaire_agents, name) is not None
    assert {"compare", "evaluate", "train"} <= set(dir(solitaire_agents))


@pytest.mark.slow
def test_the_api_reference_has_every_public_name(tmp_path):
    python(ROOT / "docs/build_api.py", tmp_path)
    for module in solitaire_envs, solitaire_envs.authoring, solitaire_agents, solitaire_agents.authoring:
        page = (tmp_path / f"{module.__name__.replace('.', '/')}.html").read_text()
        assert [name for name in module.__all__ if f'<section id="{name}">' not in page] == []
