"""An export that is stopped."""

import signal
import subprocess

import pytest

from helpers import COMMAND, wait_for

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_export_leaves_no_dataset_and_runs_again(cli, tmp_path, monkeypatch, stop):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    export = ["export", "golf", "--policy", "random", "--deals"]
    with subprocess.Popen([*COMMAND, *export, "10000000-10009999"], stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: any(file.stat().st_size > 10**6 for file in tmp_path.rglob("*.hdf5")), process)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode in (130, -signal.SIGKILL)
    assert not minari.list_local_datasets()
    cli(*export, "10000000-10000069")
    assert minari.load_dataset("golf/random-v0").total_episodes == 70 and list(minari.list_local_datasets())
    assert [path.name for path in tmp_path.iterdir()] == minari.namespace.list_local_namespaces() == ["golf"]


def test_ctrl_c_is_not_lost_in_a_finaliser(cli, tmp_path, monkeypatch):
    import minari

    class Handle:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def create(*arguments, usual=minari.create_dataset_from_buffers, **keywords):
        Handle()
        return usual(*arguments, **keywords)

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.setattr(minari, "create_dataset_from_buffers", create)
    assert "Interrupted" in cli("export", "golf", "--policy", "random", "--deals", "10000000", status=130)
    assert not list(tmp_path.iterdir())
