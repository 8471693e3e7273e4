"""The sweep, and the counts of reservations. No test asks for a name that it wants swept."""

import pytest

from harness.clock import HOUR
from harness.ledger import Ledger
from harness.load import ask
from harness.requests import HOUR_MS, MINUTE_MS, create_namespace, document, set_policy
from harness.waiting import wait_until
from harness.wire import as_ids

NS = "default/t"


def reserve(daemon, names, hours, *options):
    requests = (("RESERVE", NS, name, "u1", hours * HOUR_MS, *options) for name in names)
    return as_ids(ask(daemon, requests))


def settle(daemon, command, names):
    assert all(ask(daemon, ((command, NS, name, "u1") for name in names)))


def spill(daemon):
    Ledger().claim_until_spilled(daemon)


def spill_and_kill(daemon):
    spill(daemon)
    daemon.restart()


def stop_and_start(daemon):
    daemon.stop()
    daemon.start()


@pytest.mark.parametrize(
    "upset",
    [lambda _: None, lambda daemon: daemon.restart(), stop_and_start, spill, spill_and_kill],
    ids=["undisturbed", "kill", "stop", "spill", "spill-and-kill"],
)
def test_each_reservation_is_counted_once_by_how_it_ended(clock, daemon, upset):
    reserve(daemon, range(1000), 1)
    upset(daemon)
    settle(daemon, "CONFIRM", range(100))
    settle(daemon, "CANCEL", range(100, 300))
    reserve(daemon, range(300, 600), 3)
    counts = {"confirmed": 100, "cancelled": 200, "oldest_unswept_ms": 0}
    assert (counts | {"reservations": 700, "expired": 0}).items() <= daemon.status().items()
    upset(daemon)
    clock.advance(2 * HOUR)
    daemon.wait_for_status(reservations=300, expired=400, **counts)
    upset(daemon)
    clock.advance(2 * HOUR)
    daemon.wait_for_status(reservations=0, expired=700, **counts)
    daemon.restart()
    daemon.wait_for_status(reservations=0, expired=700, **counts)
    owners = ask(daemon, (("OWNER", NS, name) for name in range(1000)))
    assert owners == ["u1"] * 100 + [None] * 900


def test_an_old_deadline_does_not_sweep_the_names_next_reservation(clock, daemon):
    reserve(daemon, range(500), 1)
    spill(daemon)
    settle(daemon, "CANCEL", range(400))
    ids = reserve(daemon, range(400), 5)
    clock.advance(2 * HOUR)
    daemon.wait_for_status(reservations=400, expired=100, oldest_unswept_ms=0)
    assert as_ids(ask(daemon, (("CONFIRM", NS, name, "u1") for name in range(400)))) == ids


def test_a_short_reservation_is_swept_though_longer_ones_came_first(daemon):
    reserve(daemon, range(500), 1)
    spill(daemon)
    ask(daemon, (("RESERVE", NS, name, "u1", 20) for name in range(500, 600)))
    daemon.wait_for_status(reservations=500, expired=100)


def test_what_expired_while_the_daemon_was_down_is_swept(clock, daemon):
    reserve(daemon, range(1000), 1)
    daemon.kill()
    clock.offset(2 * HOUR)
    daemon.start()
    daemon.wait_for_status(reservations=0, expired=1000, oldest_unswept_ms=0)


def test_names_are_free_while_the_sweep_is_behind_and_a_kill_does_not_upset_it(clock, daemon):
    count = 60_000
    reserve(daemon, range(count), 1)
    assert all(daemon.counters("spills"))
    clock.offset(3 * HOUR)
    wait_until(lambda: daemon.status()["clock"]["held_leap_ms"], "the leap to be noticed")
    # In one write, so that the sweep has no time to catch up.
    claims = [("CLAIM", NS, name, "u2") for name in range(count - 20, count)]
    _, *ids, status = daemon.connect().pipeline([("ACCEPTCLOCK",), *claims, ("STATUS",)])
    daemon.restart()
    assert all(ids)
    assert document(status)["reservations"] > 0
    assert document(status)["oldest_unswept_ms"] == pytest.approx(2 * HOUR_MS, abs=2 * MINUTE_MS)
    daemon.wait_for_status(names=20, reservations=0, expired=count, oldest_unswept_ms=0)
    daemon.assert_within_budget()


def top_clients(server):
    report = document(server.call("TOPCLIENTS"))
    assert report["partial"] is False
    return report["clients"]


def test_the_clients_that_abandon_the_most_come_first(clock, daemon, protocol):
    reserve(daemon, range(30), 1, "CLIENT", "buyer")
    settle(daemon, "CONFIRM", range(28))
    reserve(daemon, range(30, 50), 1, "CLIENT", b"odd\\\xff")
    settle(daemon, "CANCEL", range(30, 35))
    reserve(daemon, range(50, 53), 9, "CLIENT", b"odd\\\xff")
    reserve(daemon, range(60, 99), 1)
    create_namespace(daemon, "other")
    daemon.call("RESERVE", "other", "alice", "u1", HOUR_MS, "CLIENT", "buyer")
    clock.advance(2 * HOUR)
    daemon.wait_for_status(reservations=3)
    columns = ["namespace", "client", "reserved", "live", "confirmed", "expired", "cancelled"]
    assert [[row[key] for key in columns] for row in top_clients(daemon.connect(protocol))] == [
        ["default", r"odd\x5c\xff", 23, 3, 0, 15, 5],
        ["default", "buyer", 30, 0, 28, 2, 0],
        ["other", "buyer", 1, 0, 0, 1, 0],
    ]


def test_a_squatter_stands_out_among_more_clients_than_can_be_remembered(daemon):
    """P8"""
    count = 30_000
    clients = (f"visitor-{n}" if n % 10 else "squatter" for n in range(count))
    set_policy(daemon, "default", reserve_rate="off")
    ask(daemon, (("RESERVE", NS, n, "u1", 1, "CLIENT", c) for n, c in enumerate(clients)))
    daemon.wait_for_status(expired=count)
    top = top_clients(daemon)
    assert len(top) <= 32
    assert (top[0]["client"], top[0]["expired"]) == ("squatter", pytest.approx(count / 10, rel=0.2))
    daemon.assert_within_budget()
