"""Clients notice nothing while ranges go back and forth, with the least memory (P1-P6, P8)."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle

import pytest

from harness.binary import BINARY
from harness.clock import HOUR
from harness.daemon import SMALLEST
from harness.ids import DEFAULT, now_ms, rising
from harness.ledger import Ledger
from harness.load import Load, ask, run_all
from harness.ranges import (
    FIRST,
    assert_sound,
    names_on,
    random_move,
    report,
    run_job,
    start_slow_move,
    wait_for_job,
)
from harness.requests import HOUR_MS, counted, create_namespace
from harness.resp import RESP2, RESP3
from harness.wire import as_ids, error_word, refusal

NS = "default/t"


@pytest.fixture
def idle_daemon(new_daemon):
    daemon = new_daemon(reactors=3, memory=SMALLEST)
    daemon.init()
    return daemon


def during_moves(daemon, play):
    """Plays numbered rounds until ten moves are done. Returns how many it played."""
    rng = random.Random(0)
    report(daemon, "BALANCER", "off")
    with ThreadPoolExecutor(1) as thread:
        mover = thread.submit(
            lambda: [run_job(daemon, *random_move(daemon, rng)) for _ in range(10)]
        )
        for turn in count():
            play(turn)
            if mover.done():
                break
    assert [job["moves"] for job in mover.result()] == [1] * 10
    daemon.assert_within_budget()
    return turn + 1


def run_plans(daemon, plans):
    protocols = cycle([RESP2, RESP3, BINARY])
    return run_all(daemon, [Load(*pair) for pair in zip(plans, protocols, strict=False)])


def test_of_rivals_for_a_name_one_wins(daemon):
    winners = {}

    def play(turn):
        names = [f"name-{turn}-{n}" for n in range(500)]
        spellings = [str.lower, str.upper, str.title]
        plans = [[("CLAIM", NS, spell(name), spell("uu")) for name in names] for spell in spellings]
        for name, *replies in zip(names, *run_plans(daemon, plans), strict=True):
            [(spell, id_)] = [pair for pair in zip(spellings, replies, strict=True) if pair[1]]
            winners["CLAIM", NS, name, spell("uu")] = id_

    during_moves(daemon, play)
    assert len(set(as_ids(list(winners.values())))) == len(winners)
    assert ask(daemon, winners) == list(winners.values())
    assert_sound(daemon, names=len(winners))


def test_a_claimed_name_never_reads_as_free(daemon):
    """P4"""
    ledger = Ledger()
    ledger.claim(daemon, 20_000)
    claims = random.Random(1).sample(list(ledger.ids), 500)
    loads = [
        Load(("OWNER", ns, name) for _, ns, name, _ in claims),
        Load((("AVAILABLE", ns, name) for _, ns, name, _ in claims), BINARY),
        Load((("CLAIM", ns, name, "thief") for _, ns, name, _ in claims), RESP3),
    ]
    expected = [[owner for *_, owner in claims], [[0]] * len(claims), [None] * len(claims)]

    def play(_):
        assert run_all(daemon, loads) == expected

    during_moves(daemon, play)
    assert_sound(daemon, names=len(ledger.ids))


def test_requests_for_one_name_keep_their_order_and_later_holders_get_greater_ids(daemon):
    ids = {name: [] for name in range(12)}

    def story(name):
        return [
            ("CLAIM", NS, name, "u1"),
            ("TRANSFER", NS, name, "u1", "u2"),
            ("OWNER", NS, name),
            ("RELEASE", NS, name, "u2"),
            ("OWNER", NS, name),
        ]

    crowds = [list(ids)[at::3] * 50 for at in range(3)]
    plans = [[request for name in crowd for request in story(name)] for crowd in crowds]

    def play(_):
        for crowd, replies in zip(crowds, run_plans(daemon, plans), strict=True):
            for name, at in zip(crowd, count(0, 5)):
                assert replies[at + 2 : at + 5] == ["u2", 1, None], replies[at : at + 5]
                ids[name] += as_ids(replies[at : at + 2])

    during_moves(daemon, play)
    assert all(map(rising, ids.values()))
    assert_sound(daemon, names=0)


def test_a_later_holders_id_is_greater_though_the_source_ran_ahead_of_the_clock(daemon):
    """A connection's IDs come from its own core's shard, so AFTER raises that one's floor alone."""
    ahead = DEFAULT.first_id(now_ms() + 9000)
    worker = DEFAULT.worker(int(daemon.call("NEXTID", "AFTER", ahead)))
    source = daemon.counters("worker").index(worker)
    [name, *_] = names_on(daemon, source, NS, range(100))
    first = int(daemon.call("CLAIM", NS, name, "u1"))
    assert first > ahead
    assert daemon.call("RELEASE", NS, name, "u1") == 1
    run_job(daemon, "MOVE", report(daemon, "WHERE", NS, name)["start"], (source + 1) % 3)
    daemon.restart()
    assert int(daemon.call("CLAIM", NS, name, "u2")) > first


def test_sagas_end_with_all_their_names_or_none(daemon):
    """P6"""

    def play(turn):
        groups = [[f"{turn}-{n}-{part}" for part in range(3)] for n in range(200)]
        plans = [[("MCLAIM", way, *counted(NS, g[::way])) for g in groups] for way in (1, -1)]
        plans.append([("MCLAIM", "doomed", *counted(NS, [*g, "taken"])) for g in groups])
        outcomes = zip(groups, *run_plans(daemon, plans), strict=True)
        owners = iter(ask(daemon, (("OWNER", NS, name) for names in groups for name in names)))
        for names, forward, backward, doomed in outcomes:
            assert [forward, backward].count(None) == 1, (forward, backward)
            assert (len(as_ids(forward or backward)), doomed) == (3, None)
            assert {next(owners) for _ in names} == {"1" if forward else "-1"}

    daemon.call("CLAIM", NS, "taken", "u0")
    turns = during_moves(daemon, play)
    daemon.wait_for_sagas()
    assert_sound(daemon, names=1 + 600 * turns)


def test_reservations_keys_cool_downs_and_suffixes_move_with_their_names(daemon):
    ns = create_namespace(daemon, "users", cool_down="1d", look_alike="on")
    names = range(60)
    once = [
        *(("RESERVE", ns, f"held-{n}", "u1", HOUR_MS) for n in names),
        *(("CLAIM", ns, f"corn-{n}", "u1", "KEY", "k") for n in names),
        *(("RELEASE", ns, f"corn-{n}", "u1", "KEY", "r") for n in names),
        *(("CLAIMSUFFIX", ns, f"stem-{n}", "u1") for n in names),
    ]
    results = ask(daemon, once)
    assert not any(map(error_word, results))
    reasons = {"held": "reserved", "corn": "cooling", "com": "look-alike"}

    def play(_):
        assert ask(daemon, once) == results
        for stem, reason in reasons.items():
            replies = ask(daemon, (("CLAIM", ns, f"{stem}-{n}", "u2", "WHY") for n in names))
            assert set(map(refusal, replies)) == {(0, reason)}
        reused = ask(daemon, (("CLAIM", ns, f"corn-{n}", "u2", "KEY", "k") for n in names))
        assert set(map(error_word, reused)) == {"KEYREUSED"}

    during_moves(daemon, play)
    assert_sound(daemon, names=len(names), reservations=len(names))
    assert ask(daemon, (("CONFIRM", ns, f"held-{n}", "u1") for n in names)) == results[: len(names)]


def test_reservations_that_end_during_moves_are_counted_once(daemon):
    rng = random.Random(4)
    for turn in range(8):
        requests = (("RESERVE", NS, f"{turn}-{n}", "u1", rng.randint(1, 150)) for n in range(500))
        assert len(as_ids(ask(daemon, requests))) == 500
        run_job(daemon, *random_move(daemon, rng))
    daemon.wait_for_status(reservations=0, expired=4000)
    assert_sound(daemon, names=0, reservations=0)
    assert daemon.status()["expired"] == 4000


@pytest.mark.parametrize("moment", ["during-a-cancelled-copy", "after-the-move"])
def test_a_reservation_is_swept_once_by_whoever_owns_it(clock, daemon, moment):
    ask(daemon, (("RESERVE", NS, n, "u1", HOUR_MS * (1 + n % 2 * 4)) for n in range(600)))
    if moment == "after-the-move":
        run_job(daemon, "MOVE", FIRST, 1)
        daemon.restart()
    else:
        job = start_slow_move(daemon, FIRST, 1)
    clock.advance(2 * HOUR)
    daemon.wait_for_status(reservations=300, expired=300)
    if moment != "after-the-move":
        report(daemon, "CANCELMOVE")
        wait_for_job(daemon, job)
    run_job(daemon, "MOVE", FIRST, 2)
    clock.advance(4 * HOUR)
    daemon.wait_for_status(reservations=0, expired=600)
    assert_sound(daemon, reservations=0)
    assert daemon.status()["expired"] == 600
