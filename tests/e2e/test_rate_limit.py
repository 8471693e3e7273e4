"""The limit on new reservations for each CLIENT. Limits by the day do not refill during a test."""

import time
from collections import Counter

from harness.binary import BINARY
from harness.load import Load, run_all
from harness.requests import HOUR_MS, counted, create_namespace, set_policy
from harness.resp import RESP2, RESP3
from harness.waiting import wait_until
from harness.wire import error_word


def reservation(ns, name, client="c1"):
    return ("RESERVE", ns, name, "u1", HOUR_MS, "CLIENT", client)


def several(ns, names):
    return ("MRESERVE", "u1", HOUR_MS, *counted(ns, names), "CLIENT", "c1")


def outcomes(replies):
    return Counter(error_word(reply) or ("granted" if reply else "refused") for reply in replies)


def allowance(client, ns):
    """Spends what c1 has left."""
    return outcomes(client.pipeline(reservation(ns, f"rest-{n}") for n in range(30)))["granted"]


def test_the_default_is_sixty_a_minute(client, new_namespace):
    ns = new_namespace()
    start = time.monotonic()
    granted = outcomes(client.pipeline(reservation(ns, n) for n in range(200)))["granted"]
    assert 60 <= granted <= 60 + (time.monotonic() - start) + 1


def test_it_holds_across_four_reactors_and_many_connections(shared_daemon, new_namespace):
    ns = new_namespace(reserve_rate="100/d")
    loads = [
        Load((reservation(f"{ns}/{tenant}", name) for name in range(100)), protocol)
        for tenant, protocol in enumerate([RESP2, RESP3, BINARY] * 3)
    ]
    replies = [reply for each in run_all(shared_daemon, loads) for reply in each]
    assert outcomes(replies) == {"granted": 100, "RATELIMIT": 800}


def test_the_error_tells_the_wait_and_changes_nothing(client, new_namespace):
    ns = new_namespace(reserve_rate="2/h")
    client.pipeline(reservation(ns, name) for name in range(2))
    error = client.call(*reservation(ns, "alice"))
    assert error.word == "RATELIMIT"
    assert 0.45 * HOUR_MS < int(error.message.split()[0]) <= 0.5 * HOUR_MS + 1
    assert client.call("AVAILABLE", ns, "alice") == [1]


def test_a_client_that_waits_is_served_again(client, new_namespace):
    ns = new_namespace(reserve_rate="20/s")
    assert outcomes(client.pipeline(reservation(ns, name) for name in range(500)))["RATELIMIT"]
    wait_until(lambda: not error_word(client.call(*reservation(ns, "alice"))), "a new token")


def test_retries_and_refusals_cost_nothing(client, new_namespace):
    ns = new_namespace(reserve_rate="10/d")
    client.call("CLAIM", ns, "bob", "u2")
    [id_] = set(client.pipeline([reservation(ns, "alice")] * 30))
    assert client.pipeline([reservation(ns, "bob")] * 30) == [None] * 30
    assert client.call(*several(ns, [*"cdefgh", "bob"])) is None
    assert allowance(client, ns) == 9
    assert client.call(*reservation(ns, "alice")) == id_
    assert client.call(*several(ns, ["alice"])) == [id_]


def test_cancelling_gives_nothing_back(client, new_namespace):
    ns = new_namespace(reserve_rate="10/d")
    client.pipeline([reservation(ns, "alice"), ("CANCEL", ns, "alice", "u1")] * 4)
    assert allowance(client, ns) == 6


def test_it_binds_one_client_in_one_namespace_and_only_reservations(client, new_namespace):
    ns, other = (new_namespace(reserve_rate="3/d") for _ in range(2))
    assert allowance(client, ns) == 3
    unbound = [
        reservation(ns, "alice", "c2"),
        reservation(other, "alice"),
        (*reservation(ns, "bob"), "FORCE"),
        ("CLAIM", ns, "carol", "u1"),
        *(("RESERVE", ns, name, "u1", HOUR_MS) for name in range(10)),
    ]
    assert outcomes(client.pipeline(unbound)) == {"granted": len(unbound)}


def test_several_names_are_paid_for_together_or_not_at_all(client, new_namespace):
    ns = new_namespace(reserve_rate="10/d")
    assert error_word(client.call(*several(ns, range(11)))) == "ERR"
    ids = client.call(*several(ns, range(6)))
    assert error_word(client.call(*several(ns, range(6, 11)))) == "RATELIMIT"
    assert client.call("AVAILABLE", ns, *range(6, 11)) == [1] * 5
    assert client.call(*several(ns, range(7)))[:6] == ids
    assert allowance(client, ns) == 3


def test_one_namespaces_limit_does_not_spend_anothers(client, new_namespace):
    wide, narrow = new_namespace(reserve_rate="10/d"), new_namespace(reserve_rate="1/d")
    assert allowance(client, narrow) == 1
    for name in range(8):
        reply = client.call("MRESERVE", "u1", HOUR_MS, 2, wide, name, narrow, name, "CLIENT", "c1")
        assert error_word(reply) == "RATELIMIT"
    assert allowance(client, wide) == 10


def test_it_can_be_lifted_while_serving(client, new_namespace):
    ns = new_namespace(reserve_rate="3/d")
    assert allowance(client, ns) == 3
    set_policy(client, ns, reserve_rate="off")
    assert allowance(client, ns) == 30


def test_a_restart_keeps_the_limit_and_refills_it(daemon):
    ns = create_namespace(daemon, "users", reserve_rate="3/d")
    assert allowance(daemon.connect(), f"{ns}/before") == 3
    daemon.restart()
    assert allowance(daemon.connect(), f"{ns}/after") == 3
