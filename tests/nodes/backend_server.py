"""Runs in a guest: accepts each push on the loopback, and keeps it as a file in a folder."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        file = Path(sys.argv[2], str(time.monotonic_ns()))
        file.write_text(json.dumps({"path": self.path, "headers": headers, "body": body.hex()}))
        file.rename(file.with_suffix(".json"))
        self.send_response(200)
        self.send_header("Content-Type", headers["content-type"])
        self.send_header("Content-Length", "0")
        self.end_headers()


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
