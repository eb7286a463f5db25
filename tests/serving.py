"""`solitaire-rl serve` in a process of its own, and a visitor who asks as its page does."""

import os
import re
import subprocess
from contextlib import contextmanager

import requests

from helpers import COMMAND


@contextmanager
def served(folder, *arguments, port=0):
    """Yields its process, which has its `address` and `port`. It keeps its games under `folder`."""
    command = [*COMMAND, "serve", *map(str, arguments), "--port", str(port)]
    variables = os.environ | {"XDG_STATE_HOME": str(folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder, env=variables) as process:
        try:
            process.address, process.port = re.search(r"http://127.0.0.1:(\d+)/\S*", process.stdout.readline()).group(
                0, 1
            )
            yield process
        finally:
            process.terminate()


class Guest:
    """A browser with its cookie. The `client` is a test client of the app, or by default one for a real server."""

    def __init__(self, client=None, address="/"):
        self.client = client or requests.Session()
        self.client.trust_env = False
        self.address = address
        assert self.client.get(address).status_code == 200

    def post(self, command, headers=None, **fields):
        return self.client.post(f"{self.address}api/{command}", json=fields, headers=headers)

    def __call__(self, command, status=200, **fields):
        response = self.post(command, **fields)
        assert response.status_code == status, response.text
        answer = response.json() if callable(response.json) else response.json
        return answer if status == 200 else answer["error"]
