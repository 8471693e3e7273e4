"""Who may see what on the HTTP port, and its limits."""

import json
import signal
import socket
import ssl
from contextlib import ExitStack, closing

import pytest

from harness.access import create_token, log_in, make_certificate
from harness.requests import create_namespace
from harness.waiting import PATIENCE_S, wait_until
from harness.web import Web

EVERYWHERE = ("--http", "0.0.0.0:0")


def make_tokens(client):
    admin = create_token(client, "admin", "admin")
    log_in(client, admin)
    reader = create_token(client, "reader", "read")
    tenant = create_token(client, "tenant", "admin", "default/acme")
    return {"admin": admin, "reader": reader, "tenant": tenant}


def test_only_an_admin_of_the_whole_node_sees_names(idle_daemon):
    web = Web(idle_daemon)
    client = idle_daemon.connect()
    create_namespace(client, "secret-space")
    tokens = make_tokens(client)

    def is_hot():
        request = ("secret-space/secret-tenant", "secret-name", "secret-owner", 60_000)
        client.call("RESERVE", *request, "CLIENT", "secret-client")
        return "secret-name" in web.get("/status.json", tokens["admin"]).text

    wait_until(is_hot, "the name to be among the hottest")
    for token in ("", tokens["reader"], tokens["tenant"]):
        view = web.view(token)
        assert view["totals"]["reservations"] == 1
        assert "names" not in view["load"]
        assert "secret" not in json.dumps(view)
    assert "secret" not in web.get("/metrics", tokens["admin"]).text

    client.call("TOKENREVOKE", "reader")
    for header in (f"Bearer {tokens['reader']}", "Bearer", f"Basic {tokens['admin']}"):
        refusal = web.get("/status.json", Authorization=header)
        assert (refusal.status, refusal.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert not any(token in idle_daemon.log() for token in tokens.values())


def test_the_port_only_reads_and_only_under_a_name_that_cannot_be_rebound(idle_daemon):
    web = Web(idle_daemon)
    for host in ("localhost", "LocalHost:7421", "127.0.0.1:80", "[::1]:7421"):
        assert web.get("/metrics", Host=host).status == 200
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80", "[", "1" * 99):
        assert web.get("/metrics", Host=host).status == 403
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert web.get("/metrics", method=method).status == 405
    assert web.get("/../identity.json").status == 404
    page = web.get("/", method="HEAD")
    assert (page.status, page.text) == (200, "")
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_connections_are_kept_alive_and_limited_in_size_and_number(idle_daemon):
    """P8"""
    web = Web(idle_daemon)
    assert web.get("/metrics", Cookie="x" * 20_000).status == 431
    files = idle_daemon.open_files()
    with ExitStack() as stack:
        kept = stack.enter_context(closing(web.connect()))
        kept.connect()
        address = ("127.0.0.1", web.port)
        for _ in range(100):
            stack.enter_context(socket.create_connection(address, PATIENCE_S)).sendall(b"GET /")
        wait_until(lambda: idle_daemon.open_files() >= files + 60, "the port to fill up")
        for _ in range(20):
            kept.request("GET", "/healthz")
            response = kept.getresponse()
            assert (response.read(), response.will_close) == (b"ok\n", False)
        assert idle_daemon.open_files() < files + 80
        assert idle_daemon.call("CLAIM", "default", "alice", "one").isdigit()
    assert web.get("/readyz").status == 200


def test_beyond_loopback_it_needs_tls_and_tokens_unless_each_is_turned_off(idle_daemon):
    assert "--insecure-no-tls" in idle_daemon.refusal(*EVERYWHERE, "--insecure-no-tokens")
    assert "--insecure-no-tokens" in idle_daemon.refusal(*EVERYWHERE, "--insecure-no-tls")
    web = Web(idle_daemon, *EVERYWHERE, "--insecure-no-tls", "--insecure-no-tokens")
    assert web.get("/metrics", Host="dibs.example.com").status == 200


def test_https_asks_for_a_token_and_takes_a_new_certificate_on_sighup(daemon):
    tokens = make_tokens(daemon.connect())
    daemon.stop()
    certificate = make_certificate(daemon.data.parent)
    daemon.memory = "128M"
    web = Web(daemon, *EVERYWHERE, *certificate.flags, tls=certificate.trusting())
    paths = ("/", "/healthz", "/readyz", "/metrics", "/status.json")
    assert [web.get(path).status for path in paths] == [200, 200, 200, 401, 401]
    assert web.get("/metrics", tokens["reader"]).status == 200

    certificate.key.write_text("half written")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "cannot reload" in daemon.log(), "the reload to fail")
    assert web.get("/healthz").status == 200

    renewed = make_certificate(daemon.data.parent).trusting()
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "reloaded\n" in daemon.log(), "the reload")
    with pytest.raises(ssl.SSLCertVerificationError):
        web.get("/healthz")
    web.tls = renewed
    assert web.get("/metrics", tokens["reader"]).status == 200


def test_a_port_that_was_asked_for_and_is_taken_stops_the_start(idle_daemon):
    with socket.create_server(("127.0.0.1", 0)) as other:
        line = idle_daemon.refusal("--http", f"127.0.0.1:{other.getsockname()[1]}")
    assert "--http" in line
