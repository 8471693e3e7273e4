"""P5, whatever the wall clock does. libfaketime moves it for the daemon alone."""

import pytest

from harness.binary import BINARY
from harness.clock import DAY, HOUR, WallClock
from harness.daemon import SMALLEST
from harness.ids import DEFAULT, now_ms, rising
from harness.load import Load, wait_for_bytes
from harness.waiting import wait_until
from harness.wire import as_ids, error_word

YEAR = 365 * DAY


@pytest.fixture
def idle_daemon(new_daemon):
    """One worker, so that all its IDs must rise."""
    daemon = new_daemon(reactors=1, memory=SMALLEST)
    daemon.init()
    return daemon


def seconds_ahead(daemon):
    return (DEFAULT.unix_ms(int(daemon.call("NEXTID"))) - now_ms()) / 1000


def held_leap_s(daemon):
    return daemon.status()["clock"]["held_leap_ms"] / 1000


def test_ids_go_on_rising_when_the_clock_steps_back_under_load(clock, daemon):
    client = daemon.connect(BINARY)
    ids = []
    for offset in (-0.005, -1, -8 * HOUR):
        client.send(BINARY.encode("NEXTID", 20) * 1000)
        ids += as_ids(client.read())
        clock.offset(offset)
        client.send(BINARY.encode("NEXTID", 20) * 1000)
        ids += [id_ for _ in range(1999) for id_ in as_ids(client.read())]
    assert rising(ids)
    assert daemon.status()["clock"]["steps_back"] > 0
    assert seconds_ahead(daemon) == pytest.approx(0, abs=60)


@pytest.mark.parametrize("offset", [-1, -8 * HOUR])
@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_restart_at_an_earlier_time_issues_above_every_earlier_id(clock, daemon, end, offset):
    load = Load([("NEXTID", 100)] * 3000, BINARY)
    load.start(daemon)
    wait_for_bytes([load], 100_000)
    getattr(daemon, end)()
    greatest = max(int(reply[-1]) for reply in load.replies() if isinstance(reply, list))
    clock.offset(offset)
    daemon.start()
    assert int(daemon.call("NEXTID")) > greatest
    assert int(daemon.call("CLAIM", "default", "alice", "u1")) > greatest


def test_a_moments_leap_of_a_year_is_reported_and_burns_no_ids(clock, daemon):
    clock.offset(YEAR)
    assert seconds_ahead(daemon) == pytest.approx(0, abs=60)
    assert held_leap_s(daemon) == pytest.approx(YEAR, abs=60)
    clock.offset(0)
    wait_until(lambda: held_leap_s(daemon) == 0, "the leap to be forgotten")
    daemon.restart()
    assert seconds_ahead(daemon) == pytest.approx(0, abs=60)


def test_an_accepted_leap_lasts_through_a_kill(clock, daemon):
    clock.offset(YEAR)
    wait_until(lambda: held_leap_s(daemon), "the leap to be noticed")
    assert error_word(daemon.call("ACCEPTCLOCK")) is None
    daemon.restart()
    assert held_leap_s(daemon) == 0
    assert seconds_ahead(daemon) == pytest.approx(YEAR, abs=60)


@pytest.mark.parametrize(("downtime", "believed"), [(20 * DAY, 20 * DAY), (40 * DAY, 0)])
def test_a_downtime_is_believed_up_to_30_days(clock, daemon, downtime, believed):
    daemon.call("NEXTID")
    daemon.stop()
    clock.offset(downtime)
    daemon.start()
    assert seconds_ahead(daemon) == pytest.approx(believed, abs=60)
    assert held_leap_s(daemon) == pytest.approx(downtime - believed, abs=60)


def test_a_clock_that_stands_still_neither_repeats_nor_hangs(clock, daemon):
    clock.stand_still()
    client = daemon.connect(BINARY)
    ids = [id_ for _ in range(4) for id_ in as_ids(client.call("NEXTID", 65536))]
    assert len(ids) == 4 * 65536
    assert rising(ids)


def test_the_end_of_the_epoch_is_foretold_and_then_an_error(new_daemon):
    daemon = new_daemon(reactors=1, memory=SMALLEST)
    daemon.init("--id-epoch", str(now_ms()), "--id-bits", "30,10,12")
    clock = WallClock(daemon)
    daemon.start()
    granted = daemon.call("CLAIM", "default", "alice", "u1")
    assert daemon.status()["id"]["days_left"] == 2**30 // (DAY * 1000)

    clock.offset(13 * DAY)
    wait_until(lambda: held_leap_s(daemon), "the leap to be noticed")
    daemon.call("ACCEPTCLOCK")
    assert daemon.status()["id"]["days_left"] == 0
    assert "epoch" in daemon.call("NEXTID").message
    assert "epoch" in daemon.call("CLAIM", "default", "bob", "u2").message
    assert daemon.call("OWNER", "default", "bob") is None
    assert daemon.call("CLAIM", "default", "alice", "u1") == granted
