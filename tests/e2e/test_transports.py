"""TLS, Unix sockets, and what a port beyond loopback needs."""

import os
import signal
import socket
import ssl
import stat
from contextlib import suppress

import pytest
import redis

from harness.access import connect_with_tls, create_token, log_in, make_certificate
from harness.client import Client
from harness.daemon import least_memory, run
from harness.resp import RESP2
from harness.waiting import PATIENCE_S, wait_until
from harness.wire import as_ids, error_word

EVERYWHERE = ("--listen", "0.0.0.0:0")


@pytest.fixture
def certificate(idle_daemon):
    """Also gives the daemon the least memory that it takes with TLS."""
    made = make_certificate(idle_daemon.data.parent)
    idle_daemon.memory = least_memory(idle_daemon.reactors, "--tls-cert=-", "--tls-key=-")
    return made


def serve(daemon, *flags):
    daemon.launch(*flags)
    daemon.wait_until_ready()


@pytest.fixture
def secure(idle_daemon, certificate):
    serve(idle_daemon, *certificate.flags)
    return idle_daemon


@pytest.fixture
def token(idle_daemon):
    """Made on loopback, by a daemon that has stopped again."""
    idle_daemon.start()
    made = create_token(idle_daemon, "root", "admin")
    idle_daemon.stop()
    return made


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_long_pipelines_and_large_messages_cross_tls(secure, certificate, codec, ns, version):
    context = certificate.trusting()
    context.minimum_version = context.maximum_version = version
    client = connect_with_tls(secure, context, codec)
    names = [f"{i:0200}" for i in range(1000)]
    ids = client.pipeline(("CLAIM", ns, name, "u1") for name in names)
    assert len(set(as_ids(ids))) == len(names)
    assert client.call("AVAILABLE", ns, *names) == [0] * len(names)
    assert len(set(client.call("NEXTID", 20000))) == 20000
    assert secure.call("OWNER", ns, names[-1]) == "u1"  # loopback may do without


def test_tls_that_arrives_a_byte_at_a_time_and_ends_with_a_goodbye(secure, certificate):
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = certificate.trusting().wrap_bio(incoming, outgoing, server_hostname="localhost")
    link = secure.connect().socket

    def pump(step):
        while True:
            with suppress(ssl.SSLWantReadError):
                return step()
            for byte in outgoing.read():
                link.sendall(bytes([byte]))
            assert incoming.write(link.recv(4096))

    pump(tls.do_handshake)
    tls.write(b"PING\r\nQUIT\r\n")
    assert b"".join(iter(lambda: pump(tls.read), b"")) == b"+PONG\r\n+OK\r\n"


def test_stock_clients_use_tls_and_a_token_beyond_loopback(idle_daemon, token, certificate, ns):
    serve(idle_daemon, *EVERYWHERE, *certificate.flags)
    flags = ("-p", str(idle_daemon.port), "--tls", "--cacert", certificate.path)
    environment = os.environ | {"REDISCLI_AUTH": token}
    granted = run("redis-cli", *flags, "CLAIM", ns, "al", "u1", env=environment).stdout
    trust = {"ssl": True, "ssl_ca_certs": certificate.path, "ssl_check_hostname": True}
    with redis.Redis(port=idle_daemon.port, password=token, **trust) as client:
        assert int(client.execute_command("CLAIM", ns, "al", "u1")) == int(granted)
    assert run("redis-cli", *flags, "OWNER", ns, "al").stdout.startswith("NOAUTH")


def test_beyond_loopback_needs_both_unless_one_is_turned_off_by_name(idle_daemon, certificate):
    for flags, missing, present in (
        (certificate.flags, "a token", "TLS"),
        (("--insecure-no-tls",), "a token", "TLS"),
        (("--insecure-no-tokens",), "TLS", "a token"),
    ):
        line = idle_daemon.refusal(*EVERYWHERE, *flags)
        assert missing in line
        assert present not in line

    serve(idle_daemon, *EVERYWHERE, *certificate.flags, "--insecure-no-tokens")
    client = connect_with_tls(idle_daemon, certificate.trusting())
    create_token(client, "root", "admin")
    assert error_word(client.call("PING")) == "NOAUTH"


def test_beyond_loopback_nothing_is_taken_in_the_clear(idle_daemon, token, certificate, codec):
    serve(idle_daemon, *EVERYWHERE, *certificate.flags)
    client = idle_daemon.connect(codec, greet=False)
    client.send(codec.greeting + codec.encode("LOGIN", token))
    assert "needs TLS" in client.read().message
    assert client.is_closed_by_daemon()


def test_revoking_the_last_token_does_not_open_a_port_beyond_loopback(idle_daemon, token):
    serve(idle_daemon, *EVERYWHERE, "--insecure-no-tls")
    assert "true" in log_in(idle_daemon.connect(), token).call("TOKENREVOKE", "root")
    for words in (("STATUS",), ("AUTH", "default", ""), ("LOGIN", ""), ("TOKENCREATE", "mine")):
        assert error_word(idle_daemon.call(*words)) == "NOAUTH"
    idle_daemon.stop()
    assert "a token" in idle_daemon.refusal(*EVERYWHERE, "--insecure-no-tls")


def test_a_certificate_that_cannot_be_used_is_named(idle_daemon, certificate):
    other = make_certificate(idle_daemon.data.parent, "other")
    locked = other.key.with_name("locked.key")
    run("openssl", "pkey", "-in", certificate.key, "-aes128", "-passout", "pass:x", "-out", locked)
    for flag, path in (
        ("--tls-cert", other.key),
        ("--tls-cert", other.key.with_name("absent")),
        ("--tls-key", other.key),
        ("--tls-key", locked),
    ):
        assert f"{flag} {path}" in idle_daemon.refusal(*certificate.flags, flag, str(path))


def test_a_reload_takes_a_new_certificate_and_never_a_broken_one(secure, certificate):
    old = certificate.trusting()
    earlier = connect_with_tls(secure, old)
    certificate.key.write_text("half written")
    secure.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "cannot use --tls-key" in secure.log(), "the reload to fail")
    assert connect_with_tls(secure, old).call("PING") == "PONG"

    new = make_certificate(certificate.path.parent).trusting()
    secure.process.send_signal(signal.SIGHUP)

    def connect():
        with suppress(ssl.SSLCertVerificationError):
            return connect_with_tls(secure, new)

    assert wait_until(connect, "the new certificate").call("PING") == "PONG"
    assert earlier.call("PING") == "PONG"


def test_broken_tls_costs_only_its_own_connection(secure, certificate, ns):
    bystanders = [connect_with_tls(secure, certificate.trusting()) for _ in range(2)]
    for garbage in (b"\x16" * 100, b"\x16\x03\x01\x00\x04\x01\xff\xff\xff"):
        client = secure.connect()
        client.send(garbage)
        assert len(client.stream.read()) < 10  # an alert at most
    client = connect_with_tls(secure, certificate.trusting())
    os.write(client.socket.fileno(), b"\x17\x03\x03\x00\x20" + RESP2.encode("CLAIM", ns, "al", "u"))
    with pytest.raises(ssl.SSLError, match="BAD_RECORD_MAC"):
        client.read()
    assert [each.call("OWNER", ns, "al") for each in bystanders] == [None, None]


def test_handshakes_that_never_end_stay_within_the_memory(secure, certificate):
    """P8. Each announces a hello of 120 KiB, for which OpenSSL makes room at once."""
    bystander = connect_with_tls(secure, certificate.trusting())
    files = secure.open_files()
    strangers = [secure.connect() for _ in range(400)]
    for stranger in strangers:
        stranger.send(b"\x16\x03\x01\x00\x04\x01\x01\xe0\x00")
    wait_until(lambda: secure.open_files() < files + 100, "most to be turned away")
    assert strangers[-1].is_closed_by_daemon()
    assert len(bystander.call("NEXTID", 20000)) == 20000
    secure.assert_within_budget()

    for stranger in strangers:
        stranger.close()
    wait_until(lambda: secure.open_files() == files, "the rest to be closed")
    assert connect_with_tls(secure, certificate.trusting()).call("PING") == "PONG"


def connect_by_path(daemon, path, protocol=RESP2):
    link = socket.socket(socket.AF_UNIX)
    link.settimeout(PATIENCE_S)
    link.connect(str(path))
    daemon.clients.append(Client(link, protocol))
    return daemon.clients[-1]


def test_a_unix_socket_outlives_a_crash_and_is_removed_at_a_stop(idle_daemon, codec, ns):
    path = idle_daemon.data.with_name("socket")
    serve(idle_daemon, "--unix", str(path))
    assert stat.S_IMODE(path.stat().st_mode) == 0o660
    assert as_ids(connect_by_path(idle_daemon, path, codec).call("CLAIM", ns, "al", "u1"))
    token = create_token(idle_daemon, "root", "admin")
    idle_daemon.kill()

    serve(idle_daemon, "--unix", str(path))
    client = connect_by_path(idle_daemon, path, codec)
    assert error_word(client.call("OWNER", ns, "al")) == "NOAUTH"
    assert log_in(client, token).call("OWNER", ns, "al") == "u1"
    idle_daemon.stop()
    assert not path.exists()


def test_a_path_that_is_in_use_is_left_alone(idle_daemon):
    file, taken = idle_daemon.data.with_name("file"), idle_daemon.data.with_name("socket")
    file.write_text("kept")
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(taken))
        other.listen()
        for path in (file, taken, file / ("x" * 200)):
            assert "--unix" in idle_daemon.refusal("--unix", str(path))
    assert file.read_text() == "kept"
    assert taken.is_socket()
