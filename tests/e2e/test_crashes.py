"""What was acknowledged survives any end of the daemon, and any way of starting again (P2)."""

import random

from harness.daemon import SMALLEST, least_memory
from harness.ledger import REPLY_BYTES, Ledger
from harness.load import ask, wait_for_bytes
from harness.waiting import wait_until
from harness.wire import as_ids


def test_kills_at_random_moments_under_load_lose_nothing(new_daemon, memory):
    rng = random.Random(2)
    daemon = new_daemon(reactors=4, memory=memory)
    daemon.init()
    daemon.start()
    ledger = Ledger()
    for _ in range(10):
        loads = ledger.start(daemon, 30_000)
        wait_for_bytes(loads, rng.randrange(20_000) * REPLY_BYTES)
        daemon.restart()
        assert ledger.collect() == []
    ledger.check(daemon)


def test_a_kill_during_a_spill_loses_nothing(daemon):
    ledger = Ledger()
    interrupted = 0
    while interrupted < 5:
        assert ledger.sent < 2_000_000, "no spill was seen"
        loads = ledger.start(daemon, 30_000)
        while not (is_spilling(daemon) or all(load.has_ended() for load in loads)):
            pass
        daemon.kill()
        interrupted += is_spilling(daemon)
        assert ledger.collect() == []
        daemon.start()
    ledger.check(daemon)


def is_spilling(daemon):
    return any(daemon.data.glob("rocksdb/spill-*"))


def test_a_kill_during_recovery_loses_nothing(daemon):
    ledger = Ledger()
    ledger.claim(daemon, 30_000)
    daemon.kill()
    for files in (1, 4, 6, 8, 10, 12):
        daemon.launch()
        wait_until(lambda n=files: daemon.open_files() > n or daemon.ready_line(), "recovery")
        daemon.kill()
    daemon.start()
    ledger.check(daemon)


def test_a_released_name_stays_free_through_spills_and_kills(daemon):
    names = range(2000)
    first = ask(daemon, (("CLAIM", "default/t", name, "u1") for name in names))
    Ledger().claim_until_spilled(daemon)
    assert set(ask(daemon, (("RELEASE", "default/t", name, "u1") for name in names))) == {1}
    daemon.restart()
    assert set(ask(daemon, (("OWNER", "default/t", name) for name in names))) == {None}
    ledger = Ledger(tenant="more")
    ledger.claim_until_spilled(daemon)
    daemon.restart()
    second = ask(daemon, (("CLAIM", "default/t", name, "u2") for name in names))
    assert all(old < new for old, new in zip(as_ids(first), as_ids(second), strict=True))


def test_a_store_opens_whole_on_any_number_of_cores(new_daemon):
    daemon = new_daemon(reactors=4, memory=least_memory(6))
    daemon.init()
    daemon.start()
    ledger = Ledger()
    ledger.claim_until_spilled(daemon)
    for daemon.reactors, shards in [(1, 4), (3, 4), (6, 6), (4, 6)]:
        daemon.restart()
        ledger.claim(daemon, 2000)
        ledger.check(daemon)
        status = daemon.status()
        assert (status["cores"], len(status["shards"])) == (daemon.reactors, shards)
        assert status["names"] == len(ledger.ids)
        daemon.assert_within_budget()


def test_a_journal_larger_than_the_new_budget_is_replayed_within_it(new_daemon):
    """P8"""
    daemon = new_daemon()
    daemon.init()
    daemon.start()
    ledger = Ledger()
    ledger.claim(daemon, 200_000)
    daemon.memory = SMALLEST
    daemon.restart()
    ledger.claim(daemon, 20_000)
    ledger.check(daemon)
    daemon.assert_within_budget()
    daemon.memory = None
    daemon.restart()
    ledger.check(daemon)
