"""Broken, greedy and idle clients harm nobody else, and memory stays in its budget (P8)."""

import json
import random
import resource
import socket
import struct
from contextlib import ExitStack, suppress
from itertools import count

import pytest

from harness import binary, resp
from harness.binary import BINARY, Op
from harness.client import Client
from harness.resp import RESP2
from harness.waiting import wait_until
from harness.wire import as_ids, error_word

MIB = 1 << 20
BOTH = pytest.mark.parametrize("protocol", [RESP2, BINARY], ids=["resp", "binary"])

BROKEN = {
    "count-is-no-number": (RESP2, b"*x\r\n"),
    "count-overflows": (RESP2, b"*99999999999999999999999\r\n"),
    "count-is-huge": (RESP2, b"*2000000000\r\n"),
    "word-is-no-string": (RESP2, b"*1\r\n:5\r\n"),
    "nested-array": (RESP2, b"*1\r\n*1\r\n$4\r\nPING\r\n"),
    "length-is-negative": (RESP2, b"*1\r\n$-5\r\n"),
    "length-is-huge": (RESP2, b"*2\r\n$4\r\nECHO\r\n$3000000\r\n"),
    "length-wraps-round": (RESP2, b"*1\r\n$18446744073709551615\r\n"),
    "word-is-longer-than-told": (RESP2, b"*1\r\n$2\r\nPING\r\n"),
    "endless-line": (RESP2, b"a" * 3 * MIB),
    "many-long-words": (RESP2, resp.encode("AVAILABLE", "default", *["n" * 4000] * 1000)),
    "frame-is-huge": (BINARY, binary.head(Op.CLAIM, 2**24 - 1)),
    "frame-is-just-too-long": (BINARY, binary.item(Op.CLAIM, bytes(2 * MIB + 1))),
}


def serves(daemon):
    return daemon.call("CLAIM", "default", "bystander", "u1").isdigit()


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_request_gets_an_error_and_ends_only_its_connection(shared_daemon, ns, fault):
    protocol, request = BROKEN[fault]
    bystander, client = shared_daemon.connect(), shared_daemon.connect(protocol)
    with suppress(ConnectionError):
        client.send(protocol.encode("CLAIM", ns, "alice", "u1") + request)
    assert client.read().isdigit()
    assert error_word(client.read()) == "ERR"
    assert client.is_closed_by_daemon()
    assert bystander.call("OWNER", ns, "alice") == "u1"


@BOTH
def test_a_request_cut_off_at_any_byte_gets_an_error_and_is_not_run(shared_daemon, protocol, ns):
    request = protocol.encode("CLAIM", ns, "alice", "u1")
    for length in range(1, len(request)):
        with Client(shared_daemon.port, protocol) as client:
            client.send(request[:length])
            client.socket.shutdown(socket.SHUT_WR)
            assert error_word(client.read()) == "ERR", length
            assert client.is_closed_by_daemon()
    assert shared_daemon.call("OWNER", ns, "alice") is None


def test_a_request_may_arrive_a_byte_at_a_time(shared_daemon, protocol, ns):
    bystander = shared_daemon.connect()
    slow = shared_daemon.connect(protocol, greet=False)
    for byte in protocol.greeting + protocol.encode("CLAIM", ns, "alice", "u1"):
        assert bystander.call("OWNER", ns, "alice") is None
        slow.send(bytes([byte]))
    if protocol.greeting:
        slow.read()
    assert slow.read().isdigit()


@BOTH
def test_randomly_damaged_requests_never_stop_the_daemon(shared_daemon, protocol, ns):
    rng = random.Random(1)
    requests = [
        ("CLAIM", ns, "Zoë", "u1"),
        ("AVAILABLE", ns, "a", "zoë"),
        ("RELEASE", ns, "zoë", "u1", "ID", 7),
        ("LOOKUP", ns, "zoë"),
        ("NEXTID", 3, "AFTER", 7),
    ]
    for _ in range(500):
        stream = bytearray(b"".join(protocol.encode(*w) for w in rng.choices(requests, k=5)))
        for _ in range(3):
            at = rng.randrange(len(stream))
            stream[at : at + rng.randrange(3)] = rng.randbytes(rng.randrange(3))
        with Client(shared_daemon.port, protocol) as client, suppress(EOFError, ConnectionError):
            client.send(stream)
            with suppress(OSError):
                client.socket.shutdown(socket.SHUT_WR)
            while True:
                client.read()
    assert serves(shared_daemon)


def test_clients_that_vanish_with_requests_in_flight_leave_nothing_behind(daemon, protocol):
    before = daemon.open_files()
    for round_ in range(200):
        claims = (protocol.encode("CLAIM", "default", f"{round_}-{n}", "u1") for n in range(100))
        with Client(daemon.port, protocol) as client:
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.send(b"".join(claims) + protocol.encode("NEXTID", 5000))
    # A spill opens a few files.
    wait_until(lambda: daemon.open_files() < before + 20, "the connections to be closed")
    assert serves(daemon)


def send_until_stalled(client, request):
    """The kernel buffers a few MiB. A daemon that takes far more is hoarding it."""
    chunk = memoryview(request * (1 + 65536 // len(request)))
    client.socket.setblocking(False)
    sent = 0
    with suppress(BlockingIOError, ConnectionError):
        while sent < 256 * MIB:
            sent += client.socket.send(chunk[sent % len(chunk) :])
    assert sent < 256 * MIB


@BOTH
@pytest.mark.parametrize("words", [("NEXTID", 65536), ("LOOKUP", "default", "long")], ids=str)
def test_clients_that_never_read_cannot_exhaust_memory(daemon, protocol, words):
    daemon.call("CLAIM", "default", "long".ljust(1000), "u1")
    greedy = [daemon.connect(protocol) for _ in range(16)]
    for _ in range(3):
        for client in greedy:
            send_until_stalled(client, protocol.encode(*words))
        assert serves(daemon)
    assert len(as_ids(daemon.call("NEXTID", 65536))) == 65536
    daemon.assert_within_budget()


@BOTH
def test_many_large_half_sent_requests_cannot_exhaust_memory(daemon, protocol):
    request = protocol.encode("AVAILABLE", "default", *["n".ljust(1024)] * 1024)
    for client in [daemon.connect(protocol) for _ in range(100)]:
        client.socket.setblocking(False)
        with suppress(BlockingIOError, ConnectionError):
            client.send(request[:-1])
    assert serves(daemon)
    daemon.assert_within_budget()


@pytest.fixture
def many_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 11_000:
        pytest.skip("needs a hard limit of 11,000 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_ten_thousand_idle_clients_fit_in_the_least_memory(idle_daemon, many_files):
    daemon = idle_daemon
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    # The usual soft limit, which the daemon has to raise.
    daemon.limit(resource.RLIMIT_NOFILE, 1024, hard)
    daemon.start()
    for n in range(10_000):
        assert daemon.connect(BINARY if n % 2 else RESP2).call("OWNER", "default", n) is None
    assert serves(daemon)
    daemon.assert_within_budget()
    assert all(client.call("OWNER", "default", "bystander") == "u1" for client in daemon.clients)


def test_running_out_of_file_descriptors_harms_no_client_and_passes(idle_daemon, many_files):
    daemon = idle_daemon
    daemon.limit(resource.RLIMIT_NOFILE, 1024, 1024)
    daemon.start()
    first = daemon.connect()
    first.call("PING")
    with ExitStack() as stack:
        for _ in range(1100):
            stack.enter_context(Client(daemon.port, RESP2))
        # The store needs descriptors too, for its spills.
        for batch in count():
            claims = (("CLAIM", "default", f"{batch}-{n}", "o" * 128) for n in range(500))
            assert len(as_ids(first.pipeline(claims))) == 500
            if all(shard["spills"] for shard in json.loads(first.call("STATUS"))["shards"]):
                break
    assert serves(daemon)
