"""Records the example again: runs pytest on main for its history, then once on a branch that has a bug."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HERE = Path(__file__).parent
RUNS_OF_MAIN = 104
PORT_IS_TAKEN = {9, 27, 41, 66, 80, 95, RUNS_OF_MAIN}
RATES_ARE_LIMITED = {52, RUNS_OF_MAIN}
ON_THE_BRANCH = "sum(prices) - discount_percent"
ON_MAIN = "sum(prices) * (100 - discount_percent) // 100"


class Rates(BaseHTTPRequestHandler):
    status = 200

    def do_GET(self) -> None:
        self.send_response_only(self.status)
        self.end_headers()
        self.wfile.write(b'{"rate": 1.1}')


def run(number: int, folder: Path, rates_port: int) -> str:
    Rates.status = 429 if number in RATES_ARE_LIMITED else 200
    settings = {"RATES_HOST": f"127.0.0.1:{rates_port}", "PYTHONHASHSEED": str(number), "PYTHONDONTWRITEBYTECODE": "1"}
    with socket.create_server(("127.0.0.1", 23917)) if number in PORT_IS_TAKEN else contextlib.nullcontext():
        command = ["pytest", "-o", "pythonpath=.", "--tb=short", "--junitxml=report.xml"]
        subprocess.run(command, cwd=folder, env=os.environ | settings, capture_output=True, check=False)
    return re.sub(r' hostname="[^"]*"', "", (folder / "report.xml").read_text()) + "\n"


def main() -> None:
    rates = HTTPServer(("127.0.0.1", 0), Rates)
    threading.Thread(target=rates.serve_forever, daemon=True).start()
    source = (HERE / "shop.py").read_text()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(HERE / "tests", folder / "tests")
        (folder / "shop.py").write_text(source.replace(ON_THE_BRANCH, ON_MAIN))
        for number in range(RUNS_OF_MAIN):
            (HERE / "history" / f"{number:03}.xml").write_text(run(number, folder, rates.server_port))
        (folder / "shop.py").write_text(source)
        (HERE / "report.xml").write_text(run(RUNS_OF_MAIN, folder, rates.server_port))


if __name__ == "__main__":
    main()
