"""TOP, dedicated ranges and the balancer."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from threading import Event

import pytest

from harness.client import Client
from harness.load import Load, ask, run_all
from harness.ranges import (
    FIRST,
    HALF,
    assert_sound,
    layout,
    names_on,
    report,
    run_job,
    wait_for_rest,
)
from harness.resp import RESP2
from harness.waiting import wait_until

NS = "default/t"
BATCH = b"dibsBAT1"  # storage/books/journal.h
HOT_PER_SECOND = 5000
HOT_WINDOWS = 3  # in a row, after which the balancer acts


@contextmanager
def refused_all_the_time(daemon, names):
    """Claims the names, and has a rival ask for them four times as often as makes a shard hot."""
    ask(daemon, (("CLAIM", NS, name, "u1") for name in names))
    load, enough = Load(("CLAIM", NS, name, "late") for name in names), Event()
    refusals = b"$-1\r\n" * load.count

    def keep_asking():
        with Client(daemon.port, RESP2) as client:
            while not enough.wait(load.count / HOT_PER_SECOND / 4):
                client.send(load.bytes)
                assert client.stream.read(len(refusals)) == refusals

    with ThreadPoolExecutor(1) as thread:
        asking = thread.submit(keep_asking)
        try:
            yield
        finally:
            enough.set()
            asking.result()


def windows(daemon):
    """What TOP shows, once for each second."""
    last = report(daemon, "TOP")
    while True:
        last = wait_until(
            lambda old=last: (new := report(daemon, "TOP")) != old and new, "a new window", 0.1
        )
        yield last


def requests(top):
    return [shard["requests"] for shard in top["shards"]]


def outlast_the_balancers_patience(daemon):
    """Returns the last of more hot windows in a row than it waits for."""
    streak = 0
    for top in islice(windows(daemon), 60):
        streak = streak + 1 if max(requests(top)) > HOT_PER_SECOND * top["window_ms"] / 1000 else 0
        if streak > HOT_WINDOWS:
            return top
    raise AssertionError("no shard stayed hot")


def test_the_balancer_evens_out_a_skew_once_it_is_on_and_then_rests(daemon):
    names = names_on(daemon, 0, NS, range(1800)) + names_on(daemon, 1, NS, range(200))
    report(daemon, "BALANCER", "off")
    daemon.restart()
    with refused_all_the_time(daemon, names):
        hot, cool = requests(outlast_the_balancers_patience(daemon))
        assert hot > 5 * cool
        assert report(daemon, "JOBS")["jobs"] == []
        report(daemon, "BALANCER", "on")
        assert any(
            0 < max(requests(top)) < 1.25 * sum(requests(top)) / 2
            for top in islice(windows(daemon), 60)
        )
        wait_for_rest(daemon)
        jobs = report(daemon, "JOBS")["jobs"]
        assert {(job["kind"], job["state"]) for job in jobs} == {("balance", "done")}
        list(islice(windows(daemon), HOT_WINDOWS + 1))
        assert report(daemon, "JOBS")["jobs"] == jobs
    assert_sound(daemon, names=len(names))


def test_one_hot_name_tops_the_list_and_the_balancer_leaves_it_alone(daemon):
    place = report(daemon, "WHERE", NS, "celebrity")
    with refused_all_the_time(daemon, ["Celebrity"] * 970 + list(range(30))):
        top = outlast_the_balancers_patience(daemon)
    assert report(daemon, "JOBS")["jobs"] == []
    assert layout(daemon) == [(FIRST, 0), (HALF, 1)]
    shard, hottest = top["shards"][place["shard"]], top["names"][0]
    expected = {"namespace": "default", "tenant": "t", "name": "celebrity"}
    assert (expected | {key: place[key] for key in ("hash", "shard")}).items() <= hottest.items()
    assert hottest["requests"] == pytest.approx(shard["requests"], rel=0.2)
    assert (shard["refusals"], shard["errors"]) == (pytest.approx(shard["requests"], rel=0.2), 0)
    assert 0 < shard["p50_us"] <= shard["p99_us"]
    assert shard | {"start": place["start"], "end": place["end"]} in top["ranges"]


def test_a_dedicated_name_moves_alone_and_is_measured_alone(daemon):
    granted = daemon.call("CLAIM", NS, "celebrity", "u1")
    run_job(daemon, "DEDICATE", NS, "CELEBRITY")
    place = report(daemon, "WHERE", NS, "celebrity")
    with refused_all_the_time(daemon, ["celebrity"] * 50 + list(range(50))):
        assert run_job(daemon, "MOVE", place["hash"], 1 - place["shard"])["move"]["records"] == 1
        top = next(islice(windows(daemon), 1, None))
    [own] = [each for each in top["ranges"] if each["start"] == each["end"] == place["hash"]]
    assert own["shard"] == 1 - place["shard"]
    assert own["requests"] == pytest.approx(sum(requests(top)) / 2, rel=0.2)
    daemon.restart()
    assert report(daemon, "WHERE", NS, "celebrity") == place | {"shard": own["shard"]}
    assert daemon.call("CLAIM", NS, "celebrity", "u1") == granted


def test_a_storm_on_one_name_writes_nothing_after_the_first(daemon):
    def batches():
        return sum(path.read_bytes().count(BATCH) for path in daemon.data.glob("journal/*"))

    granted = daemon.call("CLAIM", NS, "celebrity", "u1")
    before = batches()
    loads = [Load([("CLAIM", NS, "celebrity", owner)] * 200) for owner in ("u1", "u2", "u3")]
    for _ in range(30):
        assert list(map(set, run_all(daemon, loads))) == [{granted}, {None}, {None}]
    # Each shard may yet owe its last batch the empty one that follows it.
    assert 0 < before <= batches() <= before + 2
