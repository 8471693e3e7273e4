"""RESERVE, CONFIRM and CANCEL, and what a deadline means."""

import pytest

from harness.clock import HOUR, MINUTE
from harness.ids import now_ms
from harness.load import Load, run_all
from harness.requests import HOUR_MS, MINUTE_MS, counted, set_policy
from harness.waiting import wait_until
from harness.wire import as_map, error_word, refusal


def deadline(client, ns, name):
    return as_map(client.call("LOOKUP", ns, name))["expires-at"]


def test_a_reservation_keeps_others_out_but_is_no_login(client, ns):
    start = now_ms()
    id_ = client.call("RESERVE", ns, "Alice", "u1", HOUR_MS)
    assert as_map(client.call("LOOKUP", ns, "alice")) == {
        "name": "Alice",
        "owner": "u1",
        "id": id_,
        "state": "reserved",
        "expires-at": pytest.approx(start + HOUR_MS, abs=MINUTE_MS),
    }
    assert client.call("OWNER", ns, "alice") is None
    assert client.call("AVAILABLE", ns, "alice") == [0]
    assert client.call("CLAIM", ns, "alice", "u2") is None
    assert refusal(client.call("RESERVE", ns, "alice", "u2", HOUR_MS, "WHY")) == (0, "reserved")


@pytest.mark.parametrize("command", ["CONFIRM", "CLAIM"])
def test_the_holder_makes_it_final_under_its_id_and_spelling(client, ns, command):
    id_ = client.call("RESERVE", ns, "Alice", "u1", HOUR_MS)
    assert client.call(command, ns, "ALICE", "u1") == id_
    record = as_map(client.call("LOOKUP", ns, "alice"))
    assert record == {"name": "Alice", "owner": "u1", "id": id_, "state": "claimed"}
    assert refusal(client.call("RESERVE", ns, "alice", "u2", HOUR_MS, "WHY")) == (0, "claimed")


def test_a_confirmation_link_opened_twice_counts_once(shared_daemon, client, ns):
    before = shared_daemon.status()
    id_ = client.call("RESERVE", ns, "alice", "u1", HOUR_MS)
    assert client.pipeline([("CONFIRM", ns, "alice", "u1", "ID", id_)] * 2) == [id_, id_]
    after = shared_daemon.status()
    assert [after[count] - before[count] for count in ("names", "confirmed")] == [1, 1]


def test_only_the_holder_confirms_or_cancels_and_only_under_its_id(client, ns):
    assert client.call("CONFIRM", ns, "alice", "u1") is None
    id_ = client.call("RESERVE", ns, "alice", "u1", HOUR_MS)
    for stranger in (["u2"], ["u2", "ID", id_], ["u1", "ID", int(id_) + 1]):
        assert refusal(client.call("CONFIRM", ns, "alice", *stranger, "WHY")) == (0, "not-holder")
        assert client.call("CANCEL", ns, "alice", *stranger, "WHY") == 0
    assert as_map(client.call("LOOKUP", ns, "alice"))["state"] == "reserved"


@pytest.mark.parametrize("command", ["CANCEL", "RELEASE"])
def test_a_reservation_that_is_given_up_is_free_at_once(client, new_namespace, command):
    ns = new_namespace(cool_down="30d")
    id_ = client.call("RESERVE", ns, "alice", "u1", HOUR_MS)
    assert client.pipeline([(command, ns, "alice", "u1", "ID", id_)] * 2) == [1, 0]
    assert client.call("CONFIRM", ns, "alice", "u1") is None
    assert int(client.call("CLAIM", ns, "alice", "u2")) > int(id_)


def test_the_failed_half_of_a_double_click_cannot_undo_the_paid_one(client, ns):
    paid, failed = client.pipeline([("RESERVE", ns, "alice", "u1", HOUR_MS)] * 2)
    assert client.call("CONFIRM", ns, "alice", "u1", "ID", paid) == paid == failed
    assert client.call("CANCEL", ns, "alice", "u1", "ID", failed) == 0
    assert client.call("CANCEL", ns, "alice", "u1", "FORCE") == 0
    assert client.call("OWNER", ns, "alice") == "u1"


def test_a_claim_stays_a_claim_when_its_holder_reserves_it(client, ns):
    id_ = client.call("CLAIM", ns, "alice", "u1")
    assert client.call("RESERVE", ns, "alice", "u1", 1) == id_
    assert as_map(client.call("LOOKUP", ns, "alice"))["state"] == "claimed"


def test_a_repeat_moves_the_deadline_only_later_and_up_to_the_longest_hold(client, new_namespace):
    ns = new_namespace(longest_hold="3h")
    id_ = client.call("RESERVE", ns, "alice", "u1", HOUR_MS)
    first = deadline(client, ns, "alice")
    assert client.call("RESERVE", ns, "alice", "u1", 1) == id_
    assert deadline(client, ns, "alice") == first
    assert client.call("RESERVE", ns, "alice", "u1", 2 * HOUR_MS) == id_
    assert HOUR_MS <= deadline(client, ns, "alice") - first < HOUR_MS + MINUTE_MS
    assert client.call("RESERVE", ns, "alice", "u1", 9 * HOUR_MS) == id_
    assert deadline(client, ns, "alice") == first + 2 * HOUR_MS


def test_a_new_reservation_is_at_most_the_longest_hold_unless_forced(client, new_namespace):
    ns = new_namespace(longest_hold="1h")
    error = client.call("RESERVE", ns, "alice", "u1", HOUR_MS + 1)
    assert (error.word, "longest-hold" in error.message) == ("ERR", True)
    assert client.call("AVAILABLE", ns, "alice") == [1]
    assert client.call("RESERVE", ns, "alice", "u1", HOUR_MS).isdigit()
    assert client.call("RESERVE", ns, "bob", "u1", 9 * HOUR_MS, "FORCE").isdigit()
    assert deadline(client, ns, "bob") > now_ms() + 8 * HOUR_MS


def test_wrong_arguments_reserve_nothing(client, ns):
    ten_years_ms = 3650 * 24 * HOUR_MS
    for wrong in (
        [0],
        [ten_years_ms + 1, "FORCE"],
        [2**64 - 1, "FORCE"],
        [HOUR_MS, "CLIENT", ""],
        [HOUR_MS, "CLIENT", "c" * 129],
        [HOUR_MS, "ID", 7],
    ):
        assert error_word(client.call("RESERVE", ns, "alice", "u1", *wrong)) == "ERR", wrong
    assert client.call("AVAILABLE", ns, "alice") == [1]
    assert client.call("RESERVE", ns, "alice", "u1", ten_years_ms, "FORCE").isdigit()


def test_a_holder_who_comes_too_late_cannot_touch_the_next(client, ns):
    late = client.call("RESERVE", ns, "alice", "u1", 1)
    wait_until(lambda: client.call("AVAILABLE", ns, "alice") == [1], "the reservation to end")
    assert client.call("CONFIRM", ns, "alice", "u1") is None
    next_ = client.call("RESERVE", ns, "alice", "u2", HOUR_MS)
    assert int(next_) > int(late)
    replies = client.pipeline(
        (verb, ns, "alice", "u1") for verb in ("CONFIRM", "CANCEL", "RELEASE")
    )
    assert replies == [None, 0, 0]
    assert client.call("CONFIRM", ns, "alice", "u2") == next_


def test_a_confirmation_that_races_the_deadline_and_a_rival_leaves_one_holder(shared_daemon, ns):
    """P1"""
    names = range(3000)
    steps = [("RESERVE", "u1", 1), ("CONFIRM", "u1")]
    signups = Load((command, ns, name, *rest) for name in names for command, *rest in steps)
    rival = Load(("CLAIM", ns, name, "u2") for name in names)
    signed, rivalled = run_all(shared_daemon, [signups, rival])
    [owners] = run_all(shared_daemon, [Load(("OWNER", ns, name) for name in names)])
    for confirmed, claimed, owner in zip(signed[1::2], rivalled, owners, strict=True):
        winners = [who for who, id_ in (("u1", confirmed), ("u2", claimed)) if id_]
        assert winners == ([owner] if owner else [])


def test_an_abandoned_signup_frees_its_name_and_its_address(clock, daemon, protocol):
    client = daemon.connect(protocol)
    names = [f"name-{n}" for n in range(16)]
    client.call("MRESERVE", "u1", HOUR_MS, *counted("default", names))
    clock.advance(55 * MINUTE)
    assert client.call("AVAILABLE", "default", *names) == [0] * 16
    clock.advance(5 * MINUTE)
    assert client.call("AVAILABLE", "default", *names) == [1] * 16
    assert client.call("LOOKUP", "default", names[0]) is None
    assert client.call("MCONFIRM", "u1", *counted("default", names)) is None


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_restart_does_not_start_a_reservation_again(clock, daemon, end):
    set_policy(daemon, "default", longest_hold="3h")
    id_ = daemon.call("RESERVE", "default", "alice", "u1", 2 * HOUR_MS)
    first = deadline(daemon, "default", "alice")
    clock.advance(HOUR)
    getattr(daemon, end)()
    daemon.start()
    assert deadline(daemon, "default", "alice") == first
    assert daemon.call("RESERVE", "default", "alice", "u1", 3 * HOUR_MS) == id_
    assert deadline(daemon, "default", "alice") == first + HOUR_MS
    getattr(daemon, end)()
    clock.offset(3 * HOUR)
    daemon.start()
    assert daemon.call("CONFIRM", "default", "alice", "u1") is None


def test_a_reservation_that_was_called_ended_stays_so_when_the_clock_goes_back(clock, daemon):
    """P2"""
    daemon.call("RESERVE", "default", "alice", "u1", HOUR_MS)
    clock.advance(2 * HOUR)
    assert daemon.call("LOOKUP", "default", "alice") is None
    daemon.kill()
    clock.offset(0)
    daemon.start()
    assert daemon.call("CONFIRM", "default", "alice", "u1") is None


def test_a_moments_leap_of_a_year_ends_no_reservation(clock, daemon):
    id_ = daemon.call("RESERVE", "default", "alice", "u1", HOUR_MS)
    clock.offset(365 * 24 * HOUR)
    wait_until(lambda: daemon.status()["clock"]["held_leap_ms"], "the leap to be noticed")
    assert daemon.call("CLAIM", "default", "alice", "u2") is None
    clock.offset(0)
    daemon.restart()
    assert daemon.call("CONFIRM", "default", "alice", "u1") == id_
