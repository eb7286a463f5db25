"""A chat server on loopback that plays the last legal move."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(reply, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": reply, **fields}
    choice = {"index": 0, "finish_reason": finish_reason, "message": message}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}}


def last_legal_move(request):
    return completion(rf"Hmm. \boxed{{{re.split('[ ,]', request['messages'][-1]['content'])[-1]}}}")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"authorization": self.headers["Authorization"], "headers": str(self.headers)}
        self.server.requests.append(request)
        status, answer, *headers = self.server.answer(request)
        if callable(answer):
            self._trickle(status, answer())
            return
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        for name, value in (headers[0] if headers else {"Retry-After-Ms": "1"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _trickle(self, status, pieces):
        self.send_response(status)
        self.end_headers()
        with suppress(ConnectionError):
            for piece in pieces:
                self.wfile.write(piece)

    def log_message(self, *arguments):
        pass


@contextmanager
def chat_server():
    """The server has its `url`, the `requests` so far, and `answer(request) -> (status, JSON[, headers])`.

    In place of the JSON, a function may yield the bytes of a body as they are to be sent.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.requests, server.answer = f"http://127.0.0.1:{server.server_port}/v1", [], last_legal_move
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
