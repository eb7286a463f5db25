"""Users' files import the modules of their own folders, whatever else has those names."""

import importlib
import pickle
import shutil
import sys

import pytest

from helpers import python
from solitaire_agents import evaluate, load_policy
from solitaire_agents.support.shipping import UserCode, pack

MODELS = {
    "v1": "def choose(masks): return masks.argmax(axis=1)",
    "v2": "def choose(masks): return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)",
}
PLAY = "def policy(observations, masks): return model.choose(masks)"
# The file that holds the model, and the policy's own file.
LAYOUTS = {
    "beside": ("model.py", f"import model\n{PLAY}"),
    "package": ("model/__init__.py", f"import model\n{PLAY}"),
    "plain folder": ("nets/model.py", f"from nets import model\n{PLAY}"),
    "at each move": ("model.py", "def policy(observations, masks):\n import model\n return model.choose(masks)"),
    "own path": ("src/model.py", f"import sys; sys.path.append(__file__[:-9] + 'src')\nimport model\n{PLAY}"),
}


def write_versions(root, layout):
    model, policy = LAYOUTS[layout]
    for version, code in MODELS.items():
        (root / version / model).parent.mkdir(parents=True)
        (root / version / model).write_text(code)
        (root / version / "policy.py").write_text(policy)
    return {version: f"{root / version}/policy.py:policy" for version in MODELS}


def cleared(policies, **settings):
    outcomes = evaluate("golf", policies, "test:40", **settings).outcomes
    return {name: outcomes[name]["cards_cleared"].tolist() for name in policies}


@pytest.fixture(scope="module")
def expected():
    def player(code):
        exec(code, names := {})
        return lambda observations, masks: names["choose"](masks)

    cards = cleared({version: player(code) for version, code in MODELS.items()})
    assert cards["v1"] != cards["v2"]
    return cards


@pytest.mark.parametrize("layout", LAYOUTS)
def test_two_folders_each_play_their_own_model(tmp_path, expected, layout):
    assert cleared(write_versions(tmp_path, layout)) == expected


@pytest.mark.slow
def test_they_do_so_on_workers_too(tmp_path, expected):
    specs = {f"{each}/{name}": spec for each in LAYOUTS for name, spec in write_versions(tmp_path / each, each).items()}
    assert cleared(specs, workers=2) == {name: expected[name[-2:]] for name in specs}


@pytest.mark.parametrize("is_imported_first", [True, False])
def test_the_program_keeps_its_own_module_of_that_name(tmp_path, monkeypatch, expected, is_imported_first):
    specs = write_versions(tmp_path, "beside")
    (tmp_path / "model.py").write_text("OURS = True")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "model", None)  # so that it is put right afterwards
    del sys.modules["model"]
    if is_imported_first:
        importlib.import_module("model")
    assert cleared(specs) == expected
    assert importlib.import_module("model").OURS


def test_a_folder_hides_neither_the_standard_library_nor_a_package(tmp_path):
    (tmp_path / "numpy").mkdir()  # as a library's folder of logs may be named
    for name in "random", "colorsys":
        (tmp_path / f"{name}.py").write_text("raise RuntimeError")
    (tmp_path / "mine.py").write_text("import colorsys, random, numpy\npolicy = numpy.argmax")
    assert load_policy(f"{tmp_path}/mine.py:policy")


def test_a_function_that_travels_by_value_keeps_its_own_model(tmp_path):
    write_versions(tmp_path, "beside")
    functions = [UserCode(f"{tmp_path}/{version}/policy.py").find("policy") for version in MODELS]
    arrived = pickle.loads(pack(functions).pickled)
    assert [each.__globals__["model"].__file__ for each in arrived] == [f"{tmp_path}/{v}/model.py" for v in MODELS]


@pytest.mark.slow
def test_the_files_reach_a_worker_that_lacks_them(tmp_path):
    layouts = "beside", "package", "plain folder", "own path"
    specs = [spec for layout in layouts for spec in write_versions(tmp_path / "code" / layout, layout).values()]
    (tmp_path / "work").write_bytes(pack(list(map(load_policy, specs))).with_its_files())
    shutil.rmtree(tmp_path / "code")
    script = "import pickle, numpy; masks = numpy.ones((1, 8))\n"
    script += "print(*(policy(None, masks).item() for policy in pickle.load(open('work', 'rb'))))"
    assert python("-c", script, cwd=tmp_path).stdout.split() == ["0", "7"] * len(layouts)
