"""dibs-bench against the real daemon, and against servers that are fast and wrong."""

import json
import shutil
import socket
import threading
from contextlib import closing, contextmanager, suppress

import pytest

from harness.daemon import SMALLEST, Daemon, program, run

PROTOCOLS = ["binary", "resp"]


@pytest.fixture
def daemon(tmp_path):
    with closing(Daemon(tmp_path, memory=SMALLEST)) as server:
        server.init()
        server.start()
        yield server
    shutil.rmtree(server.data)  # pytest would keep the journals


def bench(address, *arguments):
    return run(program("dibs-bench"), "--server", address, *map(str, arguments))


def report_of(daemon, *arguments):
    result = bench(daemon.address, "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("wire", PROTOCOLS)
@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["fresh"], 3001),
        (["taken", "--names", 500], 500),
        (["lookup", "--names", 500], 500),
        (["ids"], 0),
        (["ids", "--batch", 100], 0),
    ],
)
def test_a_workload_sends_its_count_and_leaves_its_names(daemon, wire, arguments, names):
    report = report_of(daemon, *arguments, "--protocol", wire, "--count", 3001, "-c", 5, "-d", 7)
    assert report["requests"] == 3001
    assert sum(count for _, count in report["histogram_us"]) == 3001
    assert 0 < report["latency_us"]["p50"] <= report["latency_us"]["max"]
    assert report["latency_us"]["max"] <= report["histogram_us"][-1][0]
    assert daemon.status()["names"] == names


@pytest.mark.parametrize("wire", PROTOCOLS)
def test_the_largest_reply_is_read_whole(daemon, wire):
    report = report_of(daemon, "ids", "--protocol", wire, "--batch", 65536, "--count", 3)
    assert report["requests"] == 3


def test_a_timed_run_waits_for_what_is_in_flight(daemon):
    report = report_of(daemon, "fresh", "--duration", 1, "-c", 2, "-d", 2)
    assert daemon.status()["names"] == report["requests"]


@pytest.mark.parametrize("wire", PROTOCOLS)
def test_a_rate_spreads_the_requests_over_the_run(daemon, wire):
    report = report_of(daemon, "fresh", "-p", wire, "--rate", 2000, "--count", 401)
    assert report["requests"] == daemon.status()["names"] == 401
    assert report["seconds"] >= 0.2


def test_with_a_rate_the_time_that_a_request_is_held_back_counts(daemon):
    report = report_of(daemon, "fresh", "--rate", 10**9, "--count", 200, "-c", 1, "-d", 1)
    assert report["latency_us"]["max"] == pytest.approx(report["seconds"] * 1e6, abs=1)


def test_names_from_a_file_go_to_a_tenant_of_its_own_once_each(daemon, tmp_path):
    file = tmp_path / "names"
    file.write_bytes("Alice\r\nalice\n\nStraße\nSTRASSE\n".encode() + b"\xff\nbob")
    report = report_of(daemon, "fresh", "--file", file)
    assert (report["requests"], report["skipped_lines"]) == (3, 4)
    assert report["namespace"].startswith("default/dibs-bench-")
    assert daemon.call("AVAILABLE", report["namespace"], "alice", "strasse", "bob") == [0, 0, 0]
    assert daemon.call("AVAILABLE", "default", "alice", "strasse", "bob") == [1, 1, 1]


@pytest.mark.parametrize("wire", PROTOCOLS)
def test_a_refused_fresh_name_fails_the_run(daemon, tmp_path, wire):
    file = tmp_path / "names"
    file.write_text("alice\nbob\n")
    daemon.call("CLAIM", "default/used", "bob", "somebody")
    result = bench(daemon.address, "fresh", "-p", wire, "-f", file, "-n", "default/used")
    assert result.returncode == 1
    assert '"bob": a name that should be fresh was refused' in result.stderr


@pytest.mark.parametrize("wire", PROTOCOLS)
def test_an_error_from_the_server_fails_the_run(daemon, wire):
    result = bench(daemon.address, "fresh", "-p", wire, "-n", "missing", "--count", 1)
    assert result.returncode == 3
    assert "NONAMESPACE" in result.stderr


@contextmanager
def parrot(reply):
    """A RESP server that gives every request the same reply."""

    def talk(link):
        with link, suppress(ConnectionError):
            while requests := link.recv(65536):
                link.sendall(reply * requests.count(b"*"))

    def serve():
        with suppress(OSError):
            while True:
                threading.Thread(target=talk, args=(listener.accept()[0],)).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = threading.Thread(target=serve)
        server.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()


@pytest.mark.parametrize(
    ("arguments", "reply", "code", "complaint"),
    [
        ("taken -p resp --names 3", b"$1\r\n7\r\n", 1, "granted to a second owner"),
        ("taken -p redis --names 3", b"+OK\r\n", 1, "granted to a second owner"),
        ("fresh -p redis", b"$-1\r\n", 1, "should be fresh was refused"),
        ("lookup -p resp --names 3", b"$1\r\n7\r\n", 1, "has another owner"),
        ("ids -p resp", b"$1\r\n7\r\n", 1, "do not rise"),
        ("ids -p redis", b":7\r\n", 1, "do not rise"),
        ("ids -p resp --batch 2 --count 1", b"*2\r\n$1\r\n8\r\n$1\r\n7\r\n", 1, "do not rise"),
        ("ids -p resp --batch 2", b"*1\r\n$1\r\n7\r\n", 1, "not the one asked for"),
        ("fresh -p resp", b"$1\r\n7\r\n" * 2, 1, "more replies than requests"),
        ("fresh -p resp", b"+OK\r\n", 3, "cannot read the reply"),
        ("fresh -p resp --timeout 1", b"", 3, "no reply for 1 s"),
        ("fresh -p resp --timeout 1 --rate 10", b"", 3, "no reply for 1 s"),
    ],
)
def test_a_wrong_server_fails_the_run(arguments, reply, code, complaint):
    with parrot(reply) as address:
        result = bench(address, "-c", 1, "-d", 1, "--count", 5, *arguments.split())
    assert (result.returncode, result.stdout) == (code, "")
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "name a workload"),
        ("stale", 'no workload "stale"'),
        ("fresh --depth 0", "--depth takes a whole number"),
        ("fresh --batch 5", "--batch is for the workload ids"),
        ("fresh --file /dev/null", "holds no names"),
        ("fresh --server 127.0.0.1:port", "HOST:PORT"),
    ],
)
def test_wrong_usage_is_explained(arguments, complaint):
    with parrot(b"") as address:
        result = bench(address, *arguments.split())
    assert result.returncode == 2
    assert complaint in result.stderr
