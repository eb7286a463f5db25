import os
import signal

import pytest
from hypothesis import settings

# A shell starts background jobs with Ctrl-C ignored, and the commands that we interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")  # the other cores run tests, and have no time to compile ahead
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
os.environ["COLUMNS"] = "120"  # what we print is wrapped, and must not be to the window that runs the tests
os.environ.pop("LINES", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=12)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    from typer.testing import CliRunner

    from solitaire_agents.cli import app

    monkeypatch.chdir(tmp_path)

    def run(*arguments, typed=None, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return run
