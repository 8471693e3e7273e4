"""What the commands on names mean, over each protocol and with each memory budget."""

import pytest

from harness.binary import BINARY
from harness.load import Load, run_all
from harness.resp import RESP2, RESP3
from harness.wire import as_map, error_word


def test_the_first_claim_wins(client, ns):
    assert int(client.call("CLAIM", ns, "alice", "u1")) > 0
    assert client.call("CLAIM", ns, "alice", "u2") is None
    assert client.call("OWNER", ns, "alice") == "u1"


def test_a_free_name_has_no_owner_and_no_record(client, ns):
    assert client.call("OWNER", ns, "alice") is None
    assert client.call("LOOKUP", ns, "alice") is None
    assert client.call("RELEASE", ns, "alice", "u1") == 0


def test_lookup_shows_the_holders_spelling(client, ns):
    granted = client.call("CLAIM", ns, "Straße", "u1")
    record = as_map(client.call("LOOKUP", ns, "STRASSE"))
    assert record == {"name": "Straße", "owner": "u1", "id": granted, "state": "claimed"}


def test_a_claim_resent_after_a_lost_reply_gets_the_same_id(shared_daemon, client, ns):
    """P3"""
    before = shared_daemon.status()["names"]
    lost = client.call("CLAIM", ns, "alice", "u1")
    assert shared_daemon.call("CLAIM", ns, "alice", "u1") == lost
    assert client.call("CLAIM", ns, "ALICE", "u1") == lost
    assert shared_daemon.status()["names"] == before + 1


def test_only_the_holder_can_release(client, ns):
    client.call("CLAIM", ns, "alice", "u1")
    assert client.call("RELEASE", ns, "alice", "u2") == 0
    assert client.call("RELEASE", ns, "alice", "U1") == 0
    assert client.call("OWNER", ns, "alice") == "u1"
    assert client.call("RELEASE", ns, "Alice", "u1") == 1
    assert client.call("OWNER", ns, "alice") is None


def test_a_late_release_under_an_old_id_frees_nothing(client, ns):
    old = client.call("CLAIM", ns, "alice", "u1")
    assert client.call("RELEASE", ns, "alice", "u1", "ID", old) == 1
    new = client.call("CLAIM", ns, "alice", "u1")
    assert client.call("RELEASE", ns, "alice", "u1", "ID", old) == 0
    assert client.call("RELEASE", ns, "alice", "u1", "ID", 0) == 0
    assert as_map(client.call("LOOKUP", ns, "alice"))["id"] == new


def test_pipelined_requests_for_a_name_take_effect_in_order(client, ns):
    ids = []
    for owner, replies in enumerate(
        client.pipeline(
            [
                ("CLAIM", ns, "alice", owner),
                ("OWNER", ns, "ALICE"),
                ("AVAILABLE", ns, "Alice", "bob"),
                ("RELEASE", ns, "alice", owner),
                ("AVAILABLE", ns, "alice"),
            ]
        )
        for owner in range(20)
    ):
        ids.append(int(replies[0]))
        assert replies[1:] == [str(owner), [0, 1], 1, [1]]
    assert ids == sorted(set(ids)), "a later holder's id is a greater fencing token"


def test_replies_from_different_shards_come_in_request_order(client, ns):
    client.pipeline(("CLAIM", ns, f"name-{n}", n) for n in range(500))
    owners = client.pipeline(("OWNER", ns, f"name-{n}") for n in range(500))
    assert owners == [str(n) for n in range(500)]


def test_available_answers_for_up_to_1024_names_in_order(client, ns):
    names = [f"name-{n}" for n in range(1024)]
    client.pipeline(("CLAIM", ns, name, "u1") for name in names[::3])
    assert client.call("AVAILABLE", ns, *names) == [int(n % 3 != 0) for n in range(1024)]
    assert error_word(client.call("AVAILABLE", ns, *names, "one more")) == "ERR"


def test_the_largest_request_is_answered(client, ns):
    names = [f"{n:<1024}" for n in range(1024)]
    assert client.call("AVAILABLE", ns, *names) == [1] * 1024


def test_each_tenant_has_its_own_names(client, ns):
    places = ["default", ns, ns + "a", ns + "A", ns + "/a"]
    for owner, place in enumerate(places):
        assert client.call("CLAIM", place, ns, owner)
    assert [client.call("OWNER", place, ns) for place in places] == ["0", "1", "2", "3", "4"]


def test_tenant_and_name_do_not_run_together(client, ns):
    assert client.call("CLAIM", ns + "a", "bc", "u1")
    assert client.call("OWNER", ns + "ab", "c") is None


@pytest.mark.parametrize("unknown", ["users", "Default", "defaults/acme", ""])
def test_a_mistyped_namespace_opens_no_second_set_of_names(client, unknown):
    assert error_word(client.call("CLAIM", unknown, "alice", "u1")) == "NONAMESPACE"
    assert error_word(client.call("AVAILABLE", unknown, "alice")) == "NONAMESPACE"


def test_a_tenant_is_1_to_128_bytes(client, ns):
    assert client.call("CLAIM", "default/" + "t" * 128, ns, "u1").isdigit()
    for tenant in ("", "t" * 129):
        assert "tenant" in client.call("CLAIM", "default/" + tenant, ns, "u1").message


def test_an_owner_is_any_1_to_128_bytes(client, ns):
    for wrong in ("", "o" * 129):
        assert error_word(client.call("CLAIM", ns, "alice", wrong)) == "ERR"
    owner = b"\0\r\n\xff" * 32
    assert client.call("CLAIM", ns, "alice", owner).isdigit()
    assert client.call("OWNER", ns, "alice").encode(errors="surrogateescape") == owner


def test_of_many_connections_that_claim_a_name_at_once_one_wins(shared_daemon, ns):
    """P1"""
    spellings = ["straße-{}", "STRASSE-{}", "Strasse-{}", " ſtraſſe-{}"] * 2  # noqa: RUF001
    protocols = [RESP2, RESP3, BINARY]
    loads = [
        Load((("CLAIM", ns, form.format(n), owner) for n in range(3000)), protocols[owner % 3])
        for owner, form in enumerate(spellings)
    ]
    outcomes = zip(*run_all(shared_daemon, loads), strict=True)
    [records] = run_all(shared_daemon, [Load(("LOOKUP", ns, f"strasse-{n}") for n in range(3000))])
    for replies, record in zip(outcomes, map(as_map, records), strict=True):
        winners = [(str(owner), id_) for owner, id_ in enumerate(replies) if id_ is not None]
        assert winners == [(record["owner"], record["id"])]
