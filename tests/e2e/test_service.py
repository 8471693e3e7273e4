"""What dibsd and its service manager say to each other, over real sockets."""

import ctypes
import os
import signal
import socket
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from harness.daemon import cpu_list
from harness.manager import Manager
from harness.waiting import PATIENCE_S, wait_until

PTRACE_SEIZE, PTRACE_INTERRUPT, PTRACE_DETACH = 0x4206, 0x4207, 17
WAIT_FOR_THREADS = 0x40000000  # __WALL


@pytest.fixture
def manager(idle_daemon):
    with closing(Manager(idle_daemon, watchdog_us=600_000)) as listening:
        yield listening


@contextmanager
def frozen(thread):
    """Holds one thread still, as a hang would, while the others run on."""
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.ptrace(PTRACE_SEIZE, thread, None, None) != 0:
        pytest.skip(f"cannot trace the daemon: {os.strerror(ctypes.get_errno())}")
    libc.ptrace(PTRACE_INTERRUPT, thread, None, None)
    os.waitpid(thread, WAIT_FOR_THREADS)
    try:
        yield
    finally:
        libc.ptrace(PTRACE_DETACH, thread, None, None)


def reactors(daemon):
    threads = Path(f"/proc/{daemon.pid}/task").iterdir()
    return sorted(int(t.name) for t in threads if (t / "comm").read_text() == "dibs-reactor\n")


def test_it_is_ready_once_it_serves_and_says_when_it_stops(idle_daemon, manager):
    idle_daemon.launch()
    heard = manager.hear("READY=1")
    idle_daemon.port = int(idle_daemon.ready_line()[1])
    assert heard == [
        "STATUS=Recovering the store",
        f"STATUS=Serving on {idle_daemon.address}, with 2 of 2 shards in service",
        "READY=1",
    ]
    assert idle_daemon.call("CLAIM", "default", "alice", "u1").isdigit()
    idle_daemon.stop()
    manager.hear("STOPPING=1")


def test_a_refusal_is_its_status(idle_daemon, manager):
    (idle_daemon.data / "store.json").unlink()
    line = idle_daemon.refusal()
    assert manager.hear("STATUS=") == [line.replace("dibsd: ", "STATUS=")]


def test_the_status_counts_a_shard_that_is_out_of_service(idle_daemon, manager):
    idle_daemon.start()
    idle_daemon.stop()
    manager.hear("STOPPING=1")
    (idle_daemon.data / "journal/shard-1.a").unlink()
    idle_daemon.start()
    assert "1 of 2 shards" in manager.hear("STATUS=Serving")[-1]
    for _ in range(2):
        manager.hear("WATCHDOG=1")


@pytest.mark.parametrize("core", [0, 1])
def test_the_watchdog_is_fed_only_while_every_reactor_turns(idle_daemon, manager, core):
    idle_daemon.start()
    for _ in range(3):
        manager.hear("WATCHDOG=1")
    with frozen(reactors(idle_daemon)[core]):
        manager.hear(f"STATUS=Reactor {core} has stopped")
        idle_daemon.process.send_signal(signal.SIGHUP)
        assert manager.hear("READY=1") == ["RELOADING=1", "READY=1"]
    manager.hear("STATUS=Serving")
    manager.hear("WATCHDOG=1")
    assert f"reactor {core} has stopped turning" in idle_daemon.log()


def test_no_watchdog_is_fed_that_is_another_process_s(idle_daemon, manager):
    idle_daemon.options["env"]["WATCHDOG_PID"] = str(os.getpid())
    idle_daemon.start()
    idle_daemon.stop()
    assert "WATCHDOG=1" not in manager.hear("STOPPING=1")


def test_a_reload_keeps_connections_open(idle_daemon, manager):
    idle_daemon.start()
    client = idle_daemon.connect()
    idle_daemon.process.send_signal(signal.SIGHUP)
    manager.hear("RELOADING=1")
    manager.hear("READY=1")
    assert "dibsd: reloaded" in idle_daemon.log()
    assert client.call("CLAIM", "default", "alice", "u1").isdigit()


def serve_command(daemon):
    flags = ("--data", daemon.data, "--cpus", cpu_list(2), "--memory", daemon.budget())
    return (daemon.dibsd, "serve", *flags, "--http", "off")


def test_a_connection_starts_it_through_systemd_socket_activate(idle_daemon):
    path = idle_daemon.data.parent / "dibs.sock"
    idle_daemon.spawn("systemd-socket-activate", "-l", path, *serve_command(idle_daemon))
    wait_until(lambda: "Listening on" in idle_daemon.log(), "the socket")
    assert not (idle_daemon.data / "journal").exists()
    with socket.socket(socket.AF_UNIX) as first:
        first.settimeout(PATIENCE_S)
        first.connect(str(path))
        first.sendall(b"*1\r\n$4\r\nPING\r\n")
        assert first.recv(100) == b"+PONG\r\n"
    wait_until(lambda: f"ready on unix:{path} " in idle_daemon.log(), "its line")
    idle_daemon.stop()
    assert path.exists()


def hand_over(daemon, listening, name="dibsd.socket"):
    """As systemd does, which keeps the socket between starts."""
    variables = f"LISTEN_PID=$$ LISTEN_FDS=1 LISTEN_FDNAMES={name}"
    script = f'export {variables}; exec "$@" 3<&{listening.fileno()}'
    daemon.options["pass_fds"] = [listening.fileno()]
    daemon.spawn("bash", "-c", script, "bash", *serve_command(daemon), "--listen", "127.0.0.1:0")


def test_a_client_waits_through_a_restart_on_an_inherited_port(idle_daemon):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        hand_over(idle_daemon, listening)
        idle_daemon.wait_until_ready()
        assert idle_daemon.port == listening.getsockname()[1]
        granted = idle_daemon.call("CLAIM", "default", "alice", "u1")
        idle_daemon.stop()
        early = idle_daemon.connect(greet=False)
        hand_over(idle_daemon, listening)
        assert early.call("CLAIM", "default", "alice", "u1") == granted


def test_an_inherited_socket_named_http_serves_that(idle_daemon):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        hand_over(idle_daemon, listening, "http")
        idle_daemon.wait_until_ready()
        with closing(HTTPConnection(*listening.getsockname(), timeout=PATIENCE_S)) as web:
            web.request("GET", "/healthz")
            assert web.getresponse().status == 200
        assert idle_daemon.call("CLAIM", "default", "alice", "u1").isdigit()


def test_an_inherited_socket_that_does_not_listen_is_refused(idle_daemon):
    with socket.socket(type=socket.SOCK_DGRAM) as wrong:
        hand_over(idle_daemon, wrong)
        wait_until(idle_daemon.has_exited, "the start to fail")
    idle_daemon.end(signal.SIGKILL, 1)
    assert "ListenStream" in idle_daemon.log()


def test_in_the_journal_lines_have_priorities(idle_daemon):
    idle_daemon.log_path.touch()
    log = idle_daemon.log_path.stat()
    idle_daemon.options["env"] = os.environ | {"JOURNAL_STREAM": f"{log.st_dev}:{log.st_ino}"}
    idle_daemon.launch()
    wait_until(lambda: "<6>ready on " in idle_daemon.log(), "the daemon to serve")
    idle_daemon.port = int(idle_daemon.log().split("127.0.0.1:")[1].split()[0])
    idle_daemon.call("CLAIM", "default", "alice", "u1", "FORCE")
    idle_daemon.stop()
    assert idle_daemon.log().splitlines()[1:] == [
        "<4>CLAIM with FORCE: 'alice' in 'default'",
        "<6>stopping",
    ]
    assert idle_daemon.refusal("--memory", "1M").startswith("<3>--memory must be")


def test_a_journal_that_is_not_its_standard_error_changes_nothing(idle_daemon):
    idle_daemon.options["env"] = os.environ | {"JOURNAL_STREAM": "1:1"}
    assert idle_daemon.refusal("--memory", "1M").startswith("dibsd: ")
