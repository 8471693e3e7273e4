"""P3 with KEY: even a late repeat changes nothing."""

import pytest

from harness.clock import HOUR
from harness.ledger import Ledger
from harness.load import Load, ask, run_all
from harness.requests import HOUR_MS, counted, set_policy
from harness.wire import error_word, refusal

NAMES = [f"name-{n}" for n in range(6)]


def changes(ns):
    """Each change, behind what it needs in order to succeed."""
    one, all_ = (ns, NAMES[0], "u1"), counted(ns, NAMES)
    claim, reserve = ("MCLAIM", "u1", *all_), ("MRESERVE", "u1", HOUR_MS, *all_)
    return [
        [("CLAIM", *one)],
        [reserve, ("CONFIRM", *one)],
        [reserve, ("CANCEL", *one)],
        [claim, ("RELEASE", *one)],
        [claim, ("TRANSFER", *one, "u3")],
        [claim, ("SWAP", ns, NAMES[0], "new", "u1")],
        [claim, ("SWAP", ns, NAMES[0], NAMES[0].upper(), "u1")],
        [claim],
        [reserve, ("MCONFIRM", "u1", *all_)],
        [reserve, ("MCANCEL", "u1", *all_)],
        [claim, ("MRELEASE", "u1", *all_)],
    ]


def free_all(ns):
    return [("MRELEASE", owner, *counted(ns, [*NAMES, "new"])) for owner in ("u1", "u3")]


def test_a_late_repeat_of_any_change_gets_the_first_result_and_does_nothing(client, ns):
    look = [("LOOKUP", ns, name) for name in [*NAMES, "new"]]
    for key, (*before, change) in enumerate(changes(ns)):
        client.pipeline(before)
        first = client.call(*change, "KEY", key)
        assert first, change
        assert not error_word(first), change
        # Back to where the change would take effect, if it were run again.
        client.pipeline(free_all(ns) + before)
        records = client.pipeline(look)
        assert client.call(*change, "KEY", key) == first, change
        assert client.pipeline(look) == records, change
        client.pipeline(free_all(ns))


def test_a_repeat_hears_its_win_after_the_name_has_changed_hands(client, ns):
    first = client.call("CLAIM", ns, "alice", "u1", "KEY", "k")
    client.call("TRANSFER", ns, "alice", "u1", "u2")
    assert client.call("CLAIM", ns, "ALICE", "u1", "KEY", "k", "WHY") == first
    assert client.call("OWNER", ns, "alice") == "u2"


def test_a_repeated_suffix_is_not_taken_again(client, ns):
    name, id_ = client.call("CLAIMSUFFIX", ns, "alice", "u1", "KEY", "k")
    assert client.call("RELEASE", ns, name, "u1") == 1
    assert client.call("CLAIMSUFFIX", ns, "alice", "u1", "KEY", "k") == [name, id_]
    assert client.call("OWNER", ns, name) is None
    assert error_word(client.call("CLAIMSUFFIX", ns, "alice", "u2", "KEY", "k")) == "KEYREUSED"


def test_a_key_that_comes_back_with_other_arguments_is_refused(client, ns):
    id_ = client.call("RESERVE", ns, "alice", "u1", HOUR_MS, "KEY", "k", "CLIENT", ns)
    for command, *arguments in [
        ("RESERVE", "u2", HOUR_MS),
        ("RESERVE", "u1", 2 * HOUR_MS),
        ("RESERVE", "u1", HOUR_MS, "FORCE"),
        ("CONFIRM", "u1"),
        ("CANCEL", "u1"),
    ]:
        reply = client.call(command, ns, "alice", *arguments, "KEY", "k")
        assert error_word(reply) == "KEYREUSED", (command, arguments)
    assert client.call("RESERVE", ns, "alice", "u1", HOUR_MS, "KEY", "k", "CLIENT", "moved") == id_


def test_a_key_of_several_names_is_refused_for_another_order_or_owner(client, ns):
    client.call("MCLAIM", "u1", *counted(ns, NAMES), "KEY", "k")
    for owner, names in [("u2", NAMES), ("u1", NAMES[::-1])]:
        reply = client.call("MCLAIM", owner, *counted(ns, names), "KEY", "k")
        assert error_word(reply) == "KEYREUSED"


def test_a_key_belongs_to_its_name(client, ns):
    ids = client.pipeline(("CLAIM", ns, name, name, "KEY", "k") for name in NAMES)
    assert len(set(map(int, ids))) == len(NAMES)


def test_a_refusal_is_not_remembered(client, ns):
    claims = [
        ("CLAIM", ns, NAMES[0], "u1", "KEY", 1),
        ("MCLAIM", "u1", *counted(ns, NAMES), "KEY", 2),
    ]
    releases = [
        ("RELEASE", ns, NAMES[0], "u1", "KEY", 3),
        ("MRELEASE", "u1", *counted(ns, NAMES), "KEY", 4),
    ]
    client.call("CLAIM", ns, NAMES[0], "u2")
    assert client.pipeline(claims + releases) == [None, None, 0, [0] * 6]
    client.call("RELEASE", ns, NAMES[0], "u2")
    id_, ids, *freed = client.pipeline(claims + releases)
    assert (ids[0], freed) == (id_, [1, [0, 1, 1, 1, 1, 1]])


@pytest.mark.parametrize("names", [NAMES[:1], NAMES], ids=["one", "several"])
def test_a_repeated_reservation_is_nil_only_if_it_ended_unconfirmed(client, ns, names):
    reserve = ("MRESERVE", "u1", HOUR_MS, *counted(ns, names), "WHY", "KEY")
    ids = client.call(*reserve, "paid")
    assert client.call(*reserve, "paid") == ids
    assert client.call("MCONFIRM", "u1", *counted(ns, names)) == ids
    assert client.call(*reserve, "paid") == ids
    client.call("MRELEASE", "u1", *counted(ns, names))
    assert client.call(*reserve, "paid") == ids

    client.call(*reserve, "abandoned")
    client.call("CANCEL", ns, names[-1], "u1")
    assert refusal(client.call(*reserve, "abandoned")) == (len(names) - 1, "not-holder")
    assert client.call("AVAILABLE", ns, names[-1]) == [1]


def test_a_key_is_any_1_to_128_bytes(client, ns):
    for wrong in ("", "k" * 129):
        assert error_word(client.call("CLAIM", ns, "alice", "u1", "KEY", wrong)) == "ERR"
    key = b"\0\r\n\xff" * 32
    assert client.call("CLAIM", ns, "alice", "u1", "KEY", key).isdigit()
    assert error_word(client.call("CLAIM", ns, "alice", "u2", "KEY", key)) == "KEYREUSED"
    assert client.call("CLAIM", ns, "alice", "u2", "KEY", key[:-1]) is None


def test_repeats_that_race_take_effect_once(shared_daemon, ns):
    def signups():
        for n in range(300):
            names = counted(ns, [f"user-{n}", f"mail-{n}"])
            yield ("MCLAIM", "u1", *names, "KEY", "in")
            yield ("MRELEASE", "u1", *names, "KEY", "out")

    first, *others = run_all(shared_daemon, [Load(signups()) for _ in range(4)])
    assert first[1::2] == [[1, 1]] * 300
    assert others == [first] * 3
    assert shared_daemon.call("AVAILABLE", ns, *(f"user-{n}" for n in range(300))) == [1] * 300


@pytest.mark.parametrize(("life", "hours"), [(None, 24), ("3h", 3)])
def test_keys_last_through_spills_and_kills_until_their_time_is_up(clock, daemon, life, hours):
    if life:
        set_policy(daemon, "default", key_life=life)
    claims = [("CLAIM", "default/t", name, "u1", "KEY", "k") for name in range(200)]
    reservation = ("RESERVE", "default/t", "alice", "u1", HOUR_MS, "KEY", "k")
    first = ask(daemon, claims)
    daemon.call(*reservation)
    ask(daemon, (("RELEASE", "default/t", name, "u1") for name in range(200)))
    daemon.restart()
    assert ask(daemon, claims) == first
    Ledger().claim_until_spilled(daemon)
    daemon.restart()
    clock.advance((hours - 1) * HOUR)
    assert ask(daemon, claims) == first
    assert daemon.call(*reservation) is None
    clock.advance(HOUR)
    assert all(int(new) > int(old) for old, new in zip(first, ask(daemon, claims), strict=True))
    assert daemon.call(*reservation).isdigit()
