"""The world around a run, all on loopback: remote services, and another job on the same machine."""

import fcntl
import socket
import sqlite3
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LOOPBACK = "127.0.0.1"
STALL_SECONDS = 4
MAINTENANCE_PAGE = "<!DOCTYPE html><html><title>Back soon</title><body>Scheduled maintenance</body></html>"


@contextmanager
def remote_services(answers: dict[str, tuple[str, str]]) -> Iterator[int]:
    """Answers for each host with its body and its fault, and forwards nothing. Yields the port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body, fault = answers[self.headers.get("X-Forwarded-Host") or self.headers["Host"]]
            match fault.partition(" "):
                case ("", _, _):
                    self.answer(HTTPStatus.OK, body)
                case ("says", _, other):
                    self.answer(HTTPStatus.OK, other)
                case ("page", _, _):
                    self.answer(HTTPStatus.OK, MAINTENANCE_PAGE)
                case ("cut", _, _):
                    self.answer(HTTPStatus.OK, body, missing=len(body) // 2)
                case ("stall", _, _):
                    time.sleep(STALL_SECONDS)
                case ("reset", _, _):
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    self.connection.close()
                case ("close", _, _):
                    pass
                case (status, _, text):
                    self.answer(HTTPStatus(int(status)), text)

        do_POST = do_HEAD = do_GET

        def answer(self, status: HTTPStatus, body: str, missing: int = 0) -> None:
            content = body.encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Connection", "close")
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content[: len(content) - missing])

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextmanager
def other_job(resources: list[list[str]], temp: Path) -> Iterator[None]:
    """Holds ports, and names in the temporary folder."""
    with ExitStack() as held:
        for kind, name in resources:
            path = temp / name
            match kind:
                case "tcp":
                    held.enter_context(socket.create_server((LOOPBACK, int(name))))
                case "udp":
                    held.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((LOOPBACK, int(name)))
                case "unix":
                    held.enter_context(socket.socket(socket.AF_UNIX)).bind(str(path))
                case "file":
                    path.parent.mkdir(exist_ok=True)
                    path.write_text("job 4711\n")
                case "flock":
                    fcntl.flock(held.enter_context(path.open("w")), fcntl.LOCK_EX)
                case "lockf":
                    fcntl.lockf(held.enter_context(path.open("w")), fcntl.LOCK_EX)
                case "sqlite":
                    held.enter_context(closing(sqlite3.connect(path))).execute("BEGIN EXCLUSIVE")
                case _:
                    raise ValueError(f"{kind} is not a kind of resource")
        yield
