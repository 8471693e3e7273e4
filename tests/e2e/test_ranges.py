"""Splitting, merging, moving and rebalancing, one at a time."""

import time

import pytest

from harness.daemon import least_memory
from harness.ledger import Ledger
from harness.load import ask
from harness.ranges import (
    FIRST,
    HALF,
    QUARTER,
    assert_sound,
    layout,
    names_on,
    ranges,
    report,
    run_job,
    shares,
    start_slow_move,
    wait_for_job,
    wait_for_rest,
)
from harness.requests import HOUR_MS, document
from harness.waiting import wait_until
from harness.wire import as_ids, error_word

NS = "default/t"
EVEN = [(FIRST, 0), (HALF, 1)]


@pytest.fixture
def ledger(daemon):
    """Has claimed some names."""
    ledger = Ledger()
    ledger.claim(daemon, 2000)
    return ledger


def test_a_split_counts_the_names_and_reservations_on_each_side(daemon):
    ask(daemon, (("CLAIM", NS, n, "u1") for n in range(300)))
    ask(daemon, (("RESERVE", NS, n, "u1", HOUR_MS) for n in range(300, 500)))
    hashes = [document(r)["hash"] for r in ask(daemon, (("WHERE", NS, n) for n in range(500)))]
    for start in (FIRST, min(hashes), max(hashes), hashes[7]):
        run_job(daemon, "SPLIT", start)
    assert {start for start, _ in layout(daemon)} == {
        *(FIRST, QUARTER, HALF),
        *(min(hashes), max(hashes), hashes[7]),
    }
    for each in ranges(daemon):
        inside = [each["start"] <= hash_ <= each["end"] for hash_ in hashes]
        counts = ("serving", sum(inside[:300]), sum(inside[300:]))
        assert (each["state"], each["names"], each["reservations"]) == counts
    assert_sound(daemon, names=300, reservations=200)


def test_a_merge_joins_only_neighbours_on_one_shard(daemon, ledger):
    assert error_word(daemon.call("MERGE", HALF)) == "ERR"
    run_job(daemon, "SPLIT", FIRST)
    run_job(daemon, "MOVE", QUARTER, 1)
    run_job(daemon, "MERGE", HALF)
    assert layout(daemon) == [(FIRST, 0), (QUARTER, 1)]
    assert_sound(daemon, names=len(ledger.ids))
    ledger.check(daemon)


def test_each_change_raises_the_epoch_and_outlives_a_kill(daemon, ledger):
    for change in [("SPLIT", HALF), ("MOVE", HALF, 0), ("MERGE", FIRST), ("DEDICATE", NS, "x")]:
        before = report(daemon, "RANGES")
        run_job(daemon, *change)
        after = report(daemon, "RANGES")
        assert after["epoch"] > before["epoch"]
        daemon.restart()
        assert report(daemon, "RANGES") == after
    ledger.check(daemon)


def test_a_move_to_where_the_range_is_changes_nothing(daemon):
    before = report(daemon, "RANGES")
    assert run_job(daemon, "MOVE", FIRST, 0)["moves"] == 0
    assert report(daemon, "RANGES") == before


def test_a_shard_with_no_range_left_still_issues_ids_and_takes_one_back(daemon, ledger):
    run_job(daemon, "MOVE", FIRST, 1)
    daemon.restart()
    assert daemon.counters("names") == [0, len(ledger.ids)]
    assert len(set(as_ids([daemon.call("NEXTID") for _ in range(8)]))) == 8
    run_job(daemon, "MOVE", HALF, 0)
    assert layout(daemon) == [(FIRST, 1), (HALF, 0)]
    ledger.check(daemon)


def test_a_rate_limit_holds_the_copy_back(daemon, ledger):
    rate = 4000
    start = time.monotonic()
    move = run_job(daemon, "MOVE", FIRST, 1, "RATE", rate)["move"]
    # A slow machine only makes this truer. The first burst is free.
    assert time.monotonic() - start > move["records"] / rate / 2
    assert move["copied"] >= move["records"] > len(ledger.ids) / 3


def test_a_move_counts_the_claims_that_each_side_granted(daemon, ledger):
    names = names_on(daemon, 0, NS, range(200))
    start_slow_move(daemon, FIRST, 1)
    ask(daemon, (("CLAIM", NS, name, owner) for name in range(200) for owner in ("u1", "late")))
    now = report(daemon, "RANGES")
    assert [each["state"] for each in now["ranges"]] == ["moving", "serving"]
    expected = {"phase": "copying", "source_claims": len(names), "target_claims": 0}
    assert expected.items() <= now["move"].items()


def test_a_cancelled_move_leaves_nothing_behind_for_the_next(daemon):
    names = names_on(daemon, 0, NS, range(1000))
    ask(daemon, (("CLAIM", NS, name, "u1") for name in names))
    job = start_slow_move(daemon, FIRST, 1)
    ask(daemon, (("TRANSFER", NS, name, "u1", "u2") for name in names))
    assert report(daemon, "CANCELMOVE") == {"cancelled": True}
    assert wait_for_job(daemon, job)["state"] == "cancelled"
    assert layout(daemon) == EVEN
    assert_sound(daemon, names=len(names))
    assert set(ask(daemon, (("RELEASE", NS, name, "u2") for name in names))) == {1}
    run_job(daemon, "MOVE", FIRST, 1)
    assert set(ask(daemon, (("OWNER", NS, name) for name in names))) == {None}
    assert_sound(daemon, names=0)


def test_a_cancel_at_any_moment_ends_in_step_with_the_map(daemon, ledger):
    for polls in range(12):
        (_, source), _ = layout(daemon)
        job = report(daemon, "MOVE", FIRST, 1 - source)
        for _ in range(polls * polls):
            report(daemon, "JOBS", job["job"])
        report(daemon, "CANCELMOVE")
        owner = {"done": 1 - source, "cancelled": source}[wait_for_job(daemon, job)["state"]]
        assert layout(daemon)[0] == (FIRST, owner)
    assert_sound(daemon, names=len(ledger.ids))
    ledger.check(daemon)


def test_jobs_wait_for_the_move_before_them_in_a_queue_with_a_limit(daemon, ledger):
    """P8"""
    start_slow_move(daemon, FIRST, 1)
    replies = ask(daemon, [("SPLIT", FIRST)] * 40)
    jobs = [document(reply) for reply in replies if error_word(reply) != "TRYAGAIN"]
    assert 0 < len(jobs) < len(replies)
    assert layout(daemon) == EVEN
    report(daemon, "CANCELMOVE")
    assert wait_for_job(daemon, jobs[-1])["state"] == "done"
    assert len(layout(daemon)) == len(EVEN) + len(jobs)
    assert_sound(daemon, names=len(ledger.ids))


def test_a_rebalance_makes_the_moves_of_its_dry_run(new_daemon):
    daemon = new_daemon(reactors=3, memory=least_memory(3))
    daemon.init()
    daemon.start()
    ledger = Ledger()
    ledger.claim(daemon, 2000)
    for start, _ in layout(daemon):
        run_job(daemon, "MOVE", start, 0)
    for _ in range(2):
        run_job(daemon, "MERGE", FIRST)
    before = report(daemon, "RANGES")
    plan = report(daemon, "REBALANCE", "DRYRUN")["moves"]
    assert report(daemon, "RANGES") == before
    assert run_job(daemon, "REBALANCE")["moves"] == len(plan) == 2
    made = {(each["start"], each["end"], each["shard"]) for each in ranges(daemon)}
    assert {(move["start"], move["end"], move["to"]) for move in plan} < made
    assert shares(daemon) == pytest.approx([1 / 3] * 3, rel=0.05)
    assert report(daemon, "REBALANCE", "DRYRUN") == {"moves": []}
    assert_sound(daemon, names=len(ledger.ids))
    ledger.check(daemon)


@pytest.mark.parametrize("kills", [0, 3])
def test_a_store_started_on_more_cores_spreads_over_them_while_serving(new_daemon, kills):
    daemon = new_daemon(reactors=1, memory=least_memory(4))
    daemon.init()
    daemon.start()
    ledger = Ledger()
    ledger.claim(daemon, 10_000)
    daemon.reactors = 4
    daemon.restart()
    for _ in range(kills):
        wait_until(lambda: report(daemon, "RANGES")["move"] or is_spread(daemon), "a move")
        daemon.restart()
    wait_until(lambda: ledger.claim(daemon, 1000) or is_spread(daemon), "even shares")
    wait_for_rest(daemon)
    assert len({shard["worker"] for shard in daemon.status()["shards"]}) == 4
    assert all(daemon.counters("names"))
    assert_sound(daemon, names=len(ledger.ids))
    ledger.check(daemon)
    daemon.assert_within_budget()


def is_spread(daemon):
    return shares(daemon) == pytest.approx([1 / 4] * 4, rel=0.05)
