import tomllib

import solitaire_agents
import solitaire_envs
from helpers import ROOT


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
