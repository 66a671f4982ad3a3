"""A mock of Pyroscope and of an OTLP receiver, on the loopback of a private node."""

import contextlib
import gzip
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Self

from rigs.node import Node
from rigs.pushed import Part, parts_of


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]  # Names are in lower case.
    body: bytes
    connection: int  # The client's port.

    @property
    def parts(self) -> list[Part]:
        is_packed = self.headers.get("content-encoding") == "gzip"
        return parts_of(self.path, gzip.decompress(self.body) if is_packed else self.body)


@dataclass(frozen=True)
class Reply:
    status: int = 200
    text: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    delay_seconds: float = 0  # After the request has been taken.
    is_foreign: bool = False  # It is not the backend's, so even a 200 has delivered nothing.

    @property
    def is_success(self) -> bool:
        return self.status == 200 and not self.is_foreign


# None leaves a request unanswered.
Policy = Callable[[Request], Reply | None]


def accept(_request: Request) -> Reply:
    return Reply()


class Authority:
    """A private CA, and a server's certificate by it."""

    def __init__(self, folder: Path, names: str = "IP:127.0.0.1") -> None:
        folder.mkdir()
        self.certificate = folder / "ca.pem"
        new = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        for arguments in (
            "-subj /CN=ca -keyout ca.key -out ca.pem",
            "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key "
            f"-addext basicConstraints=CA:FALSE -addext subjectAltName={names}",
        ):
            subprocess.run(
                f"{new} {arguments}".split(), cwd=folder, check=True, capture_output=True
            )
        self.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.load_cert_chain(folder / "server.pem", folder / "server.key")


class Backend:
    """Serves from threads of the caller until the `with` block ends. `policy` may be changed."""

    def __init__(self, node: Node, policy: Policy = accept, tls: Authority | None = None) -> None:
        self.policy = policy
        self.requests: list[Request] = []
        self.accepted: list[Request] = []
        self._node = node
        self._tls = tls
        self._port = 0
        self._sockets: list[socket.socket] = []
        self._clients: set[int] = set()
        self._lock = threading.Lock()  # No request is taken without being answered.
        self.start()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """After stop(), on the same port."""
        with self._node.network():
            listener = socket.socket()
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", self._port))
        listener.listen()
        self._port = listener.getsockname()[1]
        self._sockets.append(listener)
        threading.Thread(target=self._listen, args=[listener], daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            self._clients.clear()
            while self._sockets:
                with contextlib.suppress(OSError), self._sockets.pop() as each:
                    each.shutdown(socket.SHUT_RDWR)

    def _listen(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, address = listener.accept()
                with self._lock:
                    if listener not in self._sockets:
                        client.close()
                        return
                    self._sockets.append(client.dup())
                    self._clients.add(address[1])
                threading.Thread(target=self._serve, args=[client, address], daemon=True).start()

    def _serve(self, client: socket.socket, address: tuple[str, int]) -> None:
        with contextlib.suppress(OSError), client:
            stream = self._tls.server.wrap_socket(client, server_side=True) if self._tls else client
            with stream:
                _Handler(stream, address, self)  # type: ignore[arg-type]

    def answer(self, request: Request, send: Callable[[Reply], None]) -> None:
        with self._lock:
            if request.connection not in self._clients:
                return
            reply = self.policy(request)
            self.requests.append(request)
            if reply:
                if reply.is_success:
                    self.accepted.append(request)
                    own_type = {"Content-Type": request.headers["content-type"]}
                    reply = replace(reply, headers=own_type | reply.headers)
                time.sleep(reply.delay_seconds)
                send(reply)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Backend  # type: ignore[assignment]

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, self.rfile.read(size), self.client_address[1])
        if len(request.body) == size:
            self.server.answer(request, self._send)

    def _send(self, reply: Reply) -> None:
        body = reply.text.encode()
        self.send_response_only(reply.status)
        for name, value in {"Content-Length": str(len(body)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
