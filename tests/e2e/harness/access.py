"""Tokens and certificates, and connections that use them."""

import json
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path

from harness.client import Client
from harness.daemon import Daemon, run
from harness.requests import document
from harness.resp import RESP2
from harness.waiting import PATIENCE_S
from harness.wire import Protocol


def create_token(server: Client | Daemon, label: str, role: str, *scopes: str) -> str:
    settings = json.dumps({"role": role, "scopes": scopes})
    return str(document(server.call("TOKENCREATE", label, settings))["token"])


def log_in(client: Client, token: str) -> Client:
    assert "role" in document(client.call("LOGIN", token))
    return client


@dataclass(frozen=True)
class Certificate:
    """It signs itself, so it is also the authority that a client trusts."""

    path: Path
    key: Path

    @property
    def flags(self) -> tuple[str, ...]:
        return ("--tls-cert", str(self.path), "--tls-key", str(self.key))

    def trusting(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.path)


def make_certificate(folder: Path, stem: str = "server") -> Certificate:
    """For localhost and 127.0.0.1."""
    made = Certificate(folder / f"{stem}.crt", folder / f"{stem}.key")
    result = run(
        *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-nodes", "-subj", f"/CN={stem}", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"),
        *("-out", made.path, "-keyout", made.key),
    )
    assert result.returncode == 0, result.stderr
    return made


def connect_with_tls(daemon: Daemon, context: ssl.SSLContext, protocol: Protocol = RESP2) -> Client:
    with socket.create_connection(("127.0.0.1", daemon.port), PATIENCE_S) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link = context.wrap_socket(plain, server_hostname="localhost", suppress_ragged_eofs=False)
    daemon.clients.append(Client(link, protocol))
    return daemon.clients[-1]
