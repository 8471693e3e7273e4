"""Making a store, and starting and stopping on it. A refused start names its cause and cure."""

import errno
import json
import os
import resource
import shutil
import socket
from pathlib import Path

import pytest
import seccomp
import xxhash

from harness.daemon import SMALLEST
from harness.ledger import REPLY_BYTES, Ledger
from harness.load import wait_for_bytes
from harness.waiting import wait_until

NOBODY = 65534


def edit_identity(daemon, **changes):
    """Writes what another build would have, with a right checksum."""
    path = daemon.data / "store.json"
    identity = json.loads(path.read_text()) | changes
    del identity["checksum"]
    checksum = xxhash.xxh3_64_hexdigest(json.dumps(identity, separators=",:", sort_keys=True))
    path.write_text(json.dumps(identity | {"checksum": checksum}))


def test_a_missing_store_is_never_made_by_serve(new_daemon):
    daemon = new_daemon()
    assert "dibsd init" in daemon.refusal()
    assert not daemon.data.exists()


def test_an_empty_mount_point_is_no_store(new_daemon):
    daemon = new_daemon()
    daemon.data.mkdir()
    line = daemon.refusal()
    assert str(daemon.data) in line
    assert "dibsd init" in line
    assert not list(daemon.data.iterdir())


@pytest.mark.parametrize("content", ["", "not JSON\x1b[2J", '{"store": "of another program"}'])
def test_a_foreign_store_is_refused(idle_daemon, content):
    (idle_daemon.data / "store.json").write_text(content)
    line = idle_daemon.refusal()
    assert "store.json" in line
    assert line.isprintable()


def test_a_newer_store_is_refused(idle_daemon):
    edit_identity(idle_daemon, format=1000)
    assert "newer" in idle_daemon.refusal()


@pytest.mark.parametrize("change", [{"unicode": "99.0"}, {"folding": "0" * 16}], ids=str)
def test_a_store_whose_names_this_icu_would_fold_otherwise_is_refused(idle_daemon, change):
    edit_identity(idle_daemon, **change)
    assert "ICU" in idle_daemon.refusal()


def test_a_store_in_use_is_refused_and_its_daemon_serves_on(daemon, new_daemon):
    assert "locked by another dibsd" in new_daemon().refusal("--data", str(daemon.data))
    assert daemon.call("CLAIM", "default", "alice", "u1").isdigit()


def test_a_taken_port_is_refused(idle_daemon):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        line = idle_daemon.refusal("--listen", address)
    assert address in line
    assert "--listen" in line


def test_two_daemons_never_share_a_port(daemon, new_daemon):
    """With SO_REUSEPORT they could, and each would grant the same names (P1)."""
    second = new_daemon(memory=SMALLEST)
    second.init()
    assert daemon.address in second.refusal("--listen", daemon.address)


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_listening_beyond_loopback_is_refused(idle_daemon, address):
    assert "loopback" in idle_daemon.refusal("--listen", address)


@pytest.mark.parametrize("error", [errno.EPERM, errno.ENOSYS], ids=errno.errorcode.get)
def test_a_blocked_io_uring_is_named(idle_daemon, error):
    profile = seccomp.SyscallFilter(seccomp.ALLOW)
    profile.add_rule(seccomp.ERRNO(error), "io_uring_setup")
    idle_daemon.options["preexec_fn"] = profile.load
    line = idle_daemon.refusal()
    assert "io_uring" in line
    assert "seccomp" in line


def test_a_cpu_that_the_process_may_not_use_is_refused(idle_daemon):
    beyond = str(max(os.sched_getaffinity(0)) + 1)
    result = idle_daemon.run(
        "serve", "--data", idle_daemon.data, "--listen", "127.0.0.1:0", "--cpus", beyond
    )
    assert result.returncode in (1, 2)
    assert "--cpus" in result.stderr


@pytest.mark.parametrize(
    "arguments",
    ["", "launch", "serve", "init", "serve --data", "serve --data d --fast", "init --data d extra"],
)
def test_wrong_usage_exits_2(new_daemon, arguments):
    daemon = new_daemon()
    daemon.options["cwd"] = daemon.data.parent
    result = daemon.run(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr


def test_init_never_overwrites_a_store(daemon):
    granted = daemon.call("CLAIM", "default", "alice", "u1")
    daemon.stop()
    result = daemon.run("init", "--data", daemon.data)
    assert result.returncode == 1
    assert "already holds a store" in result.stderr
    daemon.start()
    assert daemon.call("CLAIM", "default", "alice", "u1") == granted


def test_a_kill_during_the_first_start_leaves_a_store_that_opens(new_daemon):
    for stage in ("rocksdb/CURRENT", "journal/shard-0.a", "journal/shard-1.b"):
        daemon = new_daemon(memory=SMALLEST)
        daemon.init()
        daemon.launch()
        wait_until((daemon.data / stage).exists, stage)
        daemon.kill()
        daemon.start()
        Ledger().claim(daemon, 100)


def test_sigterm_answers_every_claim_that_it_has_taken_on(daemon):
    ledger = Ledger()
    wait_for_bytes(ledger.start(daemon, 100_000), 10_000 * REPLY_BYTES)
    idle = daemon.connect()
    daemon.stop()
    assert {error.word for error in ledger.collect()} <= {"TRYAGAIN"}
    assert idle.is_closed_by_daemon()
    daemon.start(daemon.port)
    assert daemon.status()["names"] == len(ledger.ids)
    ledger.check(daemon)


def test_sigterm_does_not_wait_for_ever_on_a_client_that_never_reads(daemon):
    deaf = daemon.connect()
    deaf.send(deaf.protocol.encode("NEXTID", 65536) * 100)
    deaf.read()
    daemon.stop()


def test_by_default_each_cpu_gets_a_pinned_reactor(new_daemon):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    daemon = new_daemon(reactors=None)
    daemon.options["preexec_fn"] = lambda: os.sched_setaffinity(0, cpus)
    daemon.init()
    daemon.start()
    status = daemon.status()
    assert (status["cores"], len(status["shards"])) == (len(cpus), len(cpus))
    assert status["memory"] == 1 << 30
    threads = Path(f"/proc/{daemon.pid}/task").iterdir()
    pins = [os.sched_getaffinity(int(thread.name)) for thread in threads]
    assert all({cpu} in pins for cpu in cpus)


def test_an_ordinary_user_can_run_it(new_daemon, memory):
    daemon = new_daemon(reactors=4, memory=memory)
    # What systemd allows. Root is exempt, which would hide a need for more.
    locked = min(8 << 20, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] % 2**64)
    daemon.limit(resource.RLIMIT_MEMLOCK, locked, locked)
    if os.geteuid() == 0:
        os.chown(daemon.data.parent, NOBODY, NOBODY)
        daemon.dibsd = Path(shutil.copy(daemon.dibsd, daemon.data.parent))
        daemon.options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    daemon.init()
    daemon.start()
    ledger = Ledger()
    ledger.claim(daemon, 50_000)
    daemon.restart()
    ledger.check(daemon)
