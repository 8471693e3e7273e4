"""P6: all of the names or none. Sixteen names are all but sure to lie on several shards."""

from itertools import pairwise

import pytest

from harness.requests import HOUR_MS, counted
from harness.wire import as_ids, as_map, error_word, refusal

NAMES = [f"name-{n}" for n in range(16)]


def records(client, ns, field):
    replies = client.pipeline(("LOOKUP", ns, name) for name in NAMES)
    return [reply and as_map(reply)[field] for reply in replies]


def test_ids_come_in_the_order_of_the_names_and_a_retry_gets_them_again(client, ns):
    ids = client.call("MCLAIM", "u1", *counted(ns, NAMES))
    assert len(set(as_ids(ids))) == 16
    assert records(client, ns, "id") == ids
    assert client.call("MCLAIM", "u1", *counted(ns, NAMES[::-1])) == ids[::-1]


@pytest.mark.parametrize(
    "take", [("MCLAIM", "u1"), ("MRESERVE", "u1", HOUR_MS)], ids=["claim", "reserve"]
)
def test_one_taken_name_anywhere_leaves_all_the_others_free(client, ns, take):
    for index, name in enumerate(NAMES):
        client.call("RESERVE", ns, name, "u2", HOUR_MS)
        assert client.call(*take, *counted(ns, NAMES)) is None
        assert refusal(client.call(*take, *counted(ns, NAMES), "WHY")) == (index, "reserved")
        assert client.call("CANCEL", ns, name, "u2") == 1
        assert client.call("AVAILABLE", ns, *NAMES) == [1] * 16


def test_an_undo_frees_only_what_its_own_call_took(client, ns):
    client.call("MCLAIM", "u1", *counted(ns, NAMES[:5]))
    client.call("MRESERVE", "u1", HOUR_MS, *counted(ns, NAMES[5:10]))
    client.call("CLAIM", ns, NAMES[15], "u2")
    look = [("LOOKUP", ns, name) for name in NAMES]
    before = client.pipeline(look)
    assert client.call("MCLAIM", "u1", *counted(ns, NAMES)) is None
    assert client.call("MRESERVE", "u1", 2 * HOUR_MS, *counted(ns, NAMES)) is None
    assert client.pipeline(look) == before


def test_a_signup_takes_a_name_and_an_address_in_their_own_namespaces(client, new_namespace):
    users, mail = new_namespace(preset="username"), new_namespace(preset="email")
    for n in range(8):
        name, address = f"user_{'abcdefgh'[n]}", f"user{n}@example.com"
        both = (2, users, name, mail, address)
        ids = client.call("MRESERVE", n, HOUR_MS, *both)
        rival = client.call("MCLAIM", "rival", 2, users, "other", mail, address.upper(), "WHY")
        assert refusal(rival) == (1, "reserved")
        assert client.call("MCONFIRM", n, *both) == ids
        assert client.pipeline([("OWNER", users, name), ("OWNER", mail, address)]) == [str(n)] * 2
        assert client.call("MRELEASE", n, *both) == [1, 1]
    assert client.call("AVAILABLE", users, "other") == [1]


def test_one_lost_reservation_confirms_none(client, ns):
    ids = client.call("MRESERVE", "u1", HOUR_MS, *counted(ns, NAMES))
    client.call("CANCEL", ns, NAMES[9], "u1")
    assert refusal(client.call("MCONFIRM", "u1", *counted(ns, NAMES), "WHY")) == (9, "not-holder")
    assert records(client, ns, "state") == ["reserved"] * 9 + [None] + ["reserved"] * 6
    ids[9] = client.call("CLAIM", ns, NAMES[9], "u1")
    assert client.call("MCONFIRM", "u1", *counted(ns, NAMES)) == ids
    assert records(client, ns, "state") == ["claimed"] * 16


@pytest.mark.parametrize(
    ("command", "freed"), [("MCANCEL", [0, 1, 0, 0]), ("MRELEASE", [1, 1, 0, 0])]
)
def test_giving_up_frees_whichever_the_owner_holds(client, ns, command, freed):
    client.call("MCLAIM", "u1", *counted(ns, NAMES[0::4]))
    client.call("MRESERVE", "u1", HOUR_MS, *counted(ns, NAMES[1::4]))
    client.call("MRESERVE", "u2", HOUR_MS, *counted(ns, NAMES[2::4]))
    assert client.call(command, "u1", *counted(ns, NAMES)) == freed * 4
    assert client.call(command, "u1", *counted(ns, NAMES), "WHY") == [0] * 16
    assert client.call("AVAILABLE", ns, *NAMES) == [*freed[:3], 1] * 4


def test_a_name_that_comes_twice_is_two_steps_in_a_row(client, ns):
    twice = counted(ns, NAMES[:8] + [name.upper() for name in NAMES[:8]])
    ids = client.call("MCLAIM", "u1", *twice)
    assert ids[:8] == ids[8:]
    assert client.call("MRELEASE", "u1", *twice) == [1] * 8 + [0] * 8


def test_a_wrong_call_takes_nothing(client, ns):
    for names, word in [([], "ERR"), ([*NAMES, "more"], "ERR"), ([*NAMES[:9], "\x01"], "BADNAME")]:
        assert error_word(client.call("MCLAIM", "u1", *counted(ns, names))) == word
    assert client.call("AVAILABLE", ns, *NAMES) == [1] * 16


def test_the_largest_call_is_carried_out(client, ns):
    names, owner = [f"{n:x<255}".ljust(1024) for n in range(16)], "o" * 128
    ns = ns.ljust(len("default/") + 128, "t")
    request = ("MRESERVE", owner, HOUR_MS, *counted(ns, names), "KEY", "k" * 128, "CLIENT", ns[8:])
    ids = client.call(*request)
    assert len(set(as_ids(ids))) == 16
    assert client.pipeline([request, ("MCONFIRM", owner, *counted(ns, names))]) == [ids, ids]


def test_a_rename_takes_the_new_name_and_cools_the_old(client, new_namespace):
    ns = new_namespace(cool_down="30d")
    client.call("CLAIM", ns, NAMES[0], "u1")
    for old, new in pairwise(NAMES):
        id_, again = client.pipeline([("SWAP", ns, old, new, "u1")] * 2)
        assert again == id_ == as_map(client.call("LOOKUP", ns, new))["id"]
        assert refusal(client.call("CLAIM", ns, old, "u2", "WHY")) == (0, "cooling")
    assert records(client, ns, "owner") == [None] * 15 + ["u1"]


def test_a_rename_that_fails_changes_neither_name(client, ns):
    id_ = client.call("CLAIM", ns, "mine", "u1")
    client.call("MCLAIM", "u2", *counted(ns, NAMES))
    for name in NAMES:
        assert refusal(client.call("SWAP", ns, "mine", name, "u1", "WHY")) == (1, "claimed")
        assert refusal(client.call("SWAP", ns, name, "free", "u1", "WHY")) == (0, "not-holder")
    assert as_map(client.call("LOOKUP", ns, "mine"))["id"] == id_
    assert client.call("AVAILABLE", ns, "free") == [1]
    assert records(client, ns, "owner") == ["u2"] * 16


@pytest.mark.parametrize("hold", [("CLAIM",), ("RESERVE", HOUR_MS)], ids=["claim", "reservation"])
def test_a_change_of_spelling_keeps_the_id_and_the_state(client, ns, hold):
    id_ = client.call(hold[0], ns, "alice", "u1", *hold[1:])
    before = as_map(client.call("LOOKUP", ns, "alice"))
    assert client.call("SWAP", ns, "alice", "Alice", "u1") == id_
    assert client.call("SWAP", ns, "alice", "ALICE", "u2") is None
    assert as_map(client.call("LOOKUP", ns, "alice")) == before | {"name": "Alice"}


@pytest.mark.parametrize("hold", [("CLAIM",), ("RESERVE", HOUR_MS)], ids=["claim", "reservation"])
def test_a_transfer_changes_only_the_owner_and_the_id(client, ns, hold):
    old = client.call(hold[0], ns, "Alice", "u1", *hold[1:])
    before = as_map(client.call("LOOKUP", ns, "alice"))
    for wrong in (["u3", "u2"], ["u1", "u2", "ID", int(old) + 1]):
        assert refusal(client.call("TRANSFER", ns, "alice", *wrong, "WHY")) == (0, "not-holder")
    new, again = client.pipeline([("TRANSFER", ns, "alice", "u1", "u2", "ID", old)] * 2)
    assert int(again) == int(new) > int(old)
    assert as_map(client.call("LOOKUP", ns, "alice")) == before | {"owner": "u2", "id": new}
    assert client.call("RELEASE", ns, "alice", "u1") == 0
