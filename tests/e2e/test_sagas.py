"""P6 under contention and through crashes."""

import random
from itertools import cycle

import pytest

from harness.binary import BINARY
from harness.daemon import SMALLEST
from harness.load import Load, ask, run_all, start_all, wait_for_bytes
from harness.requests import HOUR_MS, counted, create_namespace
from harness.resp import RESP2, RESP3
from harness.wire import as_ids, as_map, error_word

PROTOCOLS = [RESP2, RESP3, BINARY]


def loads_of(plans):
    return [Load(plan, protocol) for plan, protocol in zip(plans, cycle(PROTOCOLS))]


def test_of_two_calls_for_the_same_names_in_opposite_orders_one_wins(shared_daemon, ns):
    groups = [[f"{n}-{part}" for part in range(2 + n % 4)] for n in range(1000)]
    plans = [[("MCLAIM", way, *counted(ns, names[::way])) for names in groups] for way in (1, -1)]
    outcomes = zip(groups, *run_all(shared_daemon, loads_of(plans)), strict=True)
    owners = iter(ask(shared_daemon, (("OWNER", ns, name) for names in groups for name in names)))
    for names, forward, backward in outcomes:
        assert (forward is None) != (backward is None), (forward, backward)
        assert len(as_ids(forward or backward)) == len(names)
        assert {next(owners) for _ in names} == {"1" if forward else "-1"}


def test_calls_whose_names_form_a_ring_never_deadlock(shared_daemon, ns):
    rounds = range(500)
    plans = [
        [("MCLAIM", seat, *counted(ns, [f"{n}-{seat}", f"{n}-{(seat + 1) % 3}"])) for n in rounds]
        for seat in range(3)
    ]
    for replies in zip(*run_all(shared_daemon, loads_of(plans)), strict=True):
        assert [len(as_ids(reply)) for reply in replies if reply is not None] == [2]


def test_nobody_is_told_taken_by_a_call_that_then_fails(shared_daemon, ns):
    """P4"""
    names = range(1500)
    ask(shared_daemon, (("CLAIM", ns, f"taken-{n}", "u0") for n in names))
    plans = [
        [("MCLAIM", "doomed", *counted(ns, [n, f"taken-{n}"])) for n in names],
        [("CLAIM", ns, n, "u1") for n in names],
        [("OWNER", ns, n) for n in names],
    ]
    doomed, claims, owners = run_all(shared_daemon, loads_of(plans))
    assert set(doomed) == {None}
    assert all(isinstance(id_, str) for id_ in claims)
    assert set(owners) <= {None, "u1"}


def test_a_repeat_joins_the_call_that_is_running(shared_daemon, ns):
    """P3"""
    plan = [("MCLAIM", "u1", *counted(ns, [f"{n}-a", f"{n}-b", f"{n}-c"])) for n in range(500)]
    first, *others = run_all(shared_daemon, loads_of([plan] * 3))
    assert len({id_ for ids in first for id_ in as_ids(ids)}) == 1500
    assert others == [first, first]


def test_a_name_that_is_passed_on_is_never_free(shared_daemon, ns):
    shared_daemon.call("CLAIM", ns, "alice", 0)
    plans = [[("TRANSFER", ns, "alice", n, n + 1) for n in range(2000)]]
    plans.append([("CLAIM", ns, "alice", "thief")] * 2000)
    passed, stolen = run_all(shared_daemon, loads_of(plans))
    assert as_ids(passed) == sorted(set(as_ids(passed)))
    assert set(stolen) == {None}


def test_pipelined_requests_keep_their_order_behind_a_saga(shared_daemon, protocol, ns):
    def story(a, b, c):
        return [
            (("MRESERVE", "u1", HOUR_MS, *counted(ns, [a, b])), [str, str]),
            (("CLAIM", ns, b, "u2"), None),
            (("CONFIRM", ns, a, "u1"), str),
            (("SWAP", ns, a, c, "u1"), str),
            (("AVAILABLE", ns, a, b, c), [1, 0, 0]),
            (("MCLAIM", "u2", *counted(ns, [a, c])), None),
            (("TRANSFER", ns, c, "u1", "u2"), str),
            (("MCANCEL", "u1", *counted(ns, [c, b, a])), [0, 1, 0]),
            (("MCLAIM", "u2", *counted(ns, [c, b])), [str, str]),
            (("OWNER", ns, b), "u2"),
            (("MRELEASE", "u2", *counted(ns, [a, b, c])), [0, 1, 1]),
        ]

    def without_ids(reply):
        if isinstance(reply, list):
            return list(map(without_ids, reply))
        return str if isinstance(reply, str) and reply.isdigit() else reply

    rng = random.Random(1)
    steps = [step for _ in range(60) for step in story(*rng.sample(range(12), 3))]
    replies = ask(shared_daemon, (request for request, _ in steps), protocol)
    for (request, expected), reply in zip(steps, replies, strict=True):
        assert without_ids(reply) == expected, request


def test_a_client_that_hangs_up_leaves_no_call_half_done(daemon):
    client = daemon.connect()
    calls = (("MCLAIM", "u1", *counted("default", range(n, n + 4))) for n in range(0, 2000, 4))
    client.send(b"".join(RESP2.encode(*call) for call in calls))
    client.read()
    client.close()
    daemon.stop()
    daemon.start()
    daemon.wait_for_sagas()
    owners = ask(daemon, (("OWNER", "default", n) for n in range(2000)))
    assert all(len(set(owners[n : n + 4])) == 1 for n in range(0, 2000, 4))


class Signup:
    """Calls on three names, and what their states may be: one of STAGES, and nothing between."""

    STAGES = (
        (None, None, None),
        ("reserved", "reserved", None),
        ("claimed", "claimed", None),
        (None, "claimed", "claimed"),
        (None, "claimed", "claimed"),
        (None, None, None),
    )

    def __init__(self, owner, length):
        self.names = [("users", f"old-{owner}"), ("mail", owner), ("users", f"new-{owner}")]
        old, address, new = self.names
        self.calls = [
            ("MRESERVE", owner, HOUR_MS, 2, *old, *address),
            ("MCONFIRM", owner, 2, *address, *old),
            ("SWAP", *old, new[1], owner),
            ("MCLAIM", owner, 3, *old, *new, "users", "taken"),
            ("MRELEASE", owner, 2, *new, *address),
        ][:length]
        self.answered = 0

    def hear(self, reply):
        assert not error_word(reply), reply
        assert (reply is None) == (self.calls[self.answered][0] == "MCLAIM"), reply
        self.answered += 1

    def check(self, records):
        states = tuple(record and as_map(record)["state"] for record in records)
        assert states in self.STAGES[self.answered : len(self.calls) + 1], self.calls
        return states


def interrupt_signups(daemon, rng, batch, end):
    crowds = [[Signup(f"{batch}-{c}-{n}", 1 + n % 5) for n in range(400)] for c in range(3)]
    plans = [[(signup, call) for signup in crowd for call in signup.calls] for crowd in crowds]
    loads = loads_of([call for _, call in plan] for plan in plans)
    start_all(daemon, loads)
    wait_for_bytes(loads, rng.randrange(100, 60_000))
    end()
    for plan, load in zip(plans, loads, strict=True):
        for (signup, _), reply in zip(plan, load.replies(), strict=False):
            signup.hear(reply)
    return [signup for crowd in crowds for signup in crowd]


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_an_end_under_load_leaves_no_orphan_and_no_call_half_done(new_daemon, end):
    rng = random.Random(3)
    daemon = new_daemon(reactors=4, memory=SMALLEST)
    daemon.init()
    daemon.start()
    create_namespace(daemon, "users", look_alike="on")
    create_namespace(daemon, "mail")
    daemon.call("CLAIM", "users", "taken", "somebody")
    states = ["claimed"]
    for batch in range(12 if end == "kill" else 3):
        signups = interrupt_signups(daemon, rng, batch, getattr(daemon, end))
        daemon.start()
        if batch % 3 == 0:
            daemon.restart()  # while it finishes what it had begun
        status = daemon.wait_for_sagas()
        records = iter(ask(daemon, (("LOOKUP", *name) for s in signups for name in s.names)))
        states += [state for s in signups for state in s.check([next(records) for _ in s.names])]
        assert status["names"] == states.count("claimed")
        assert status["reservations"] == states.count("reserved")
    daemon.assert_within_budget()
