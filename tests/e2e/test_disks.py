"""Power cuts, failed writes and full disks (P2)."""

import os
import random
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.daemon import SMALLEST, run
from harness.ledger import REPLY_BYTES, Ledger
from harness.load import wait_for_bytes
from harness.waiting import wait_until
from harness.wire import error_word

needs_loop_device = pytest.mark.skipif(
    os.geteuid() != 0 or not Path("/dev/loop-control").exists(),
    reason="mounting a disk image needs root and loop devices",
)


def must(*command):
    result = run(*command)
    assert result.returncode == 0, result.stderr


def new_image(daemon, size):
    image = daemon.data.with_name("disk.img")
    must("/sbin/mkfs.ext4", "-q", "-m", "0", "-b", "4096", image, size)
    daemon.data = daemon.data.with_name("mount") / "data"
    daemon.data.parent.mkdir()
    return image


@contextmanager
def mounted(image, daemon):
    # With commit=300, next to nothing reaches the image unless it is synced.
    must("mount", "-o", "loop,commit=300", image, daemon.data.parent)
    try:
        yield daemon.data.parent
    finally:
        must("umount", "--lazy", daemon.data.parent)


@needs_loop_device
def test_power_cuts_under_load_lose_nothing(new_daemon):
    rng = random.Random(3)
    daemon = new_daemon(memory=SMALLEST)
    image = new_image(daemon, "512M")
    ledger = Ledger()
    for cut in range(5):
        with mounted(image, daemon) as disk:
            if cut == 0:
                daemon.init()
            else:
                daemon.start()
                loads = ledger.start(daemon, 80_000)
                wait_for_bytes(loads, rng.randrange(20_000, 80_000) * REPLY_BYTES)
                daemon.kill()
                assert ledger.collect() == []
            (disk / "never-synced").write_text("lost")
            must("cp", "--sparse=always", image, image.with_suffix(".cut"))
        image.with_suffix(".cut").replace(image)

    with mounted(image, daemon) as disk:
        witness = disk / "never-synced"
        assert not witness.exists() or witness.read_text() != "lost", "that was no power cut"
        daemon.start()
        ledger.check(daemon)
        assert all(daemon.counters("cold_reads")), "nothing had been spilled"
        daemon.stop()


def wait_for_grant(daemon, *claim):
    wait_until(lambda: error_word(daemon.call(*claim)) is None, "the shard to recover")


def test_nothing_of_a_failed_write_is_acknowledged(new_daemon):
    daemon = new_daemon(reactors=1, memory=SMALLEST)
    daemon.options["preexec_fn"] = lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    daemon.init()
    daemon.start()
    ledger = Ledger()
    ledger.claim(daemon, 1000)

    # Every write past a file's first block now fails, even over existing bytes.
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    claim = ("CLAIM", "default", "alice", "u1")
    replies = daemon.connect().pipeline([claim, ("OWNER", "default", "alice"), claim])
    assert {error_word(reply) for reply in replies} <= {"UNAVAILABLE", "TRYAGAIN"}
    assert "journal" in daemon.log()

    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limits)
    wait_for_grant(daemon, "CLAIM", "default", "alice", "u2")
    ledger.claim(daemon, 1000)
    daemon.restart()
    assert daemon.call("RELEASE", "default", "alice", "u2") == 1
    ledger.check(daemon)


@needs_loop_device
def test_a_full_disk_is_an_error_that_passes_once_there_is_room(new_daemon):
    daemon = new_daemon(reactors=1, memory=SMALLEST)
    with mounted(new_image(daemon, "256M"), daemon) as disk:
        daemon.init()
        daemon.start()
        ledger = Ledger()
        ledger.claim(daemon, 1000)
        run("fallocate", "--length", "1G", disk / "ballast")  # takes all there is, and fails

        errors = []
        while not errors:
            assert ledger.sent < 1_000_000, "the disk never filled"
            ledger.start(daemon, 10_000)
            errors = ledger.collect()
        assert {error.word for error in errors} <= {"UNAVAILABLE", "TRYAGAIN"}

        (disk / "ballast").unlink()
        wait_for_grant(daemon, *ledger.fresh_claims(1)[0])
        ledger.claim_until_spilled(daemon)
        daemon.restart()
        ledger.check(daemon)
        daemon.stop()
