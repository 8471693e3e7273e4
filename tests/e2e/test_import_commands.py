"""IMPORT, ERASE, CLOSE and OPEN, over each protocol."""

import time

import pytest

from harness.binary import BINARY, Tag, read_item, split_fields
from harness.requests import HOUR_MS, counted, create_namespace, document
from harness.resp import RESP3
from harness.wire import Error


def in_an_hour():
    return int(time.time() * 1000) + HOUR_MS


def lookup(daemon, ns, name):
    with_map = daemon.connect(RESP3)
    return with_map.call("LOOKUP", ns, name)


def test_an_import_enters_a_name_once_and_never_overwrites(client, ns):
    assert client.call("IMPORT", ns, "Bob", "u1") == 1
    held = client.call("LOOKUP", ns, "bob")
    assert client.call("IMPORT", ns, "bob", "u1", "ID", 77) == 0
    assert client.call("IMPORT", ns, "BOB", "u2", "FORCE") is None
    assert client.call("IMPORT", ns, "BOB", "u2", "WHY") == Error("TAKEN", "0 claimed")
    assert client.call("LOOKUP", ns, "bob") == held
    assert client.call("IMPORT", ns, "a\u202eb", "u1", "FORCE").word == "BADNAME"


def test_a_dry_run_answers_and_changes_nothing(client, ns):
    reserved = client.call("RESERVE", ns, "bob", "u1", HOUR_MS)
    assert client.call("IMPORT", ns, "alice", "u1", "DRYRUN") == 1
    assert client.call("IMPORT", ns, "bob", "u1", "DRYRUN") == 1
    assert client.call("IMPORT", ns, "bob", "u2", "DRYRUN") is None
    assert client.call("LOOKUP", ns, "alice") is None
    assert client.call("OWNER", ns, "bob") is None
    assert client.call("IMPORT", ns, "bob", "u1") == 1
    assert client.call("CLAIM", ns, "bob", "u1") == reserved


def test_an_id_and_a_deadline_are_kept(shared_daemon, client, ns):
    until = in_an_hour()
    assert client.call("IMPORT", ns, "Bob", "u1", "ID", 77, "UNTIL", until) == 1
    assert client.call("IMPORT", ns, "Bob", "u1", "UNTIL", until + 1) == 0
    record = {"name": "Bob", "owner": "u1", "id": "77", "state": "reserved", "expires-at": until}
    assert lookup(shared_daemon, ns, "bob") == record
    assert client.call("CONFIRM", ns, "bob", "u1") == "77"


@pytest.mark.parametrize("rehearsal", [[], ["DRYRUN"]], ids=["real", "dry"])
@pytest.mark.parametrize(
    "option", [("ID", 2**62), ("ID", 2**64 - 1), ("ID", 0), ("UNTIL", 1), ("UNTIL", 2**62)]
)
def test_an_impossible_id_or_deadline_is_refused(client, ns, option, rehearsal):
    assert client.call("IMPORT", ns, "bob", "u1", *option, *rehearsal).word == "ERR"
    assert client.call("LOOKUP", ns, "bob") is None


def test_the_next_holder_has_a_greater_id_than_an_imported_one_after_a_crash(daemon):
    ahead = int(daemon.call("NEXTID")) + (9000 << 22)
    assert daemon.call("IMPORT", "default", "bob", "u1", "ID", ahead) == 1
    daemon.restart()
    assert int(daemon.call("TRANSFER", "default", "bob", "u1", "u2")) > ahead


def test_force_keeps_a_name_that_policy_refuses(client, new_namespace):
    ns = new_namespace(preset="username")
    assert client.call("IMPORT", ns, "x y!", "u1").word == "BADNAME"
    assert client.call("IMPORT", ns, "modern", "u1") == 1
    assert client.call("IMPORT", ns, "rnodern", "u2", "WHY") == Error("TAKEN", "0 look-alike")
    for name, owner in (("x y!", "u1"), ("rnodern", "u2")):
        assert client.call("IMPORT", ns, name, owner, "FORCE") == 1
        assert client.call("IMPORT", ns, name, owner) == 0


def test_spellings_of_one_name_have_one_digest(shared_daemon, ns):
    client = shared_daemon.connect(BINARY)

    def digest(*words):
        client.send(BINARY.encode("IMPORT", *words))
        return split_fields(read_item(client.stream)[1])[Tag.DIGEST]

    first = digest(ns, "Straße", "u1")
    assert first == digest(ns, "STRASSE", "u2")
    assert first not in (digest(ns, "strase", "u1"), digest(f"{ns}2", "Straße", "u1"))


def test_erasing_frees_a_claim_a_reservation_and_a_cool_down(client, new_namespace):
    ns = new_namespace(cool_down="1h", look_alike="on")
    client.call("CLAIM", ns, "claimed", "u1")
    client.call("RESERVE", ns, "reserved", "u1", HOUR_MS)
    client.call("CLAIM", ns, "cooling", "u1")
    assert client.call("RELEASE", ns, "cooling", "u1") == 1
    look_alikes = {"claimed": "c1aimed", "reserved": "r\u0435served", "cooling": "c00ling"}
    for name, look_alike in look_alikes.items():
        assert client.call("ERASE", ns, name, "u2") == 0
        assert client.call("AVAILABLE", ns, name, look_alike) == [0, 0]
        assert client.call("ERASE", ns, name, "u1") == 1
        assert client.call("ERASE", ns, name, "u1") == 0
        assert client.call("AVAILABLE", ns, name, look_alike) == [1, 1]


def test_a_keyed_repeat_of_an_erasure_spares_a_newer_claim(client, ns):
    client.call("CLAIM", ns, "bob", "u1")
    assert client.call("ERASE", ns, "bob", "u1", "KEY", "k") == 1
    client.call("CLAIM", ns, "bob", "u1")
    assert client.call("ERASE", ns, "bob", "u1", "KEY", "k") == 1
    assert client.call("OWNER", ns, "bob") == "u1"


def test_a_closed_namespace_calls_no_name_free(client, new_namespace, ns):
    closed = new_namespace()
    held = client.call("CLAIM", closed, "bob", "u1")
    assert closed in document(client.call("CLOSE", closed))["closed_namespaces"]
    for request in [
        ("CLAIM", closed, "alice", "u1"),
        ("CLAIM", f"{closed}/acme", "bob", "u1"),
        ("RESERVE", closed, "alice", "u1", HOUR_MS),
        ("OWNER", closed, "alice"),
        ("LOOKUP", closed, "alice"),
        ("AVAILABLE", closed, "bob", "alice"),
        ("RELEASE", closed, "alice", "u1"),
        ("SWAP", closed, "bob", "alice", "u1"),
        ("CLAIMSUFFIX", closed, "alice", "u1"),
        ("MCLAIM", "u1", 2, ns, "carol", closed, "alice"),
        ("MRELEASE", "u1", *counted(closed, ["bob", "alice"])),
    ]:
        reply = client.call(*request)
        assert isinstance(reply, Error), (request, reply)
        assert reply.word == "TRYAGAIN", request
    assert client.call("CLAIM", ns, "carol", "u2").isdigit()
    assert client.call("CLAIM", closed, "bob", "u1") == held
    assert client.call("CLAIM", closed, "bob", "u2") is None
    assert client.call("IMPORT", closed, "dave", "u3") == 1
    assert [client.call("ERASE", closed, "dave", "u3") for _ in range(2)] == [1, 0]
    assert closed not in document(client.call("OPEN", closed))["closed_namespaces"]
    assert client.call("CLAIM", closed, "alice", "u2").isdigit()


def test_closing_everything_outlives_a_crash_and_covers_new_namespaces(daemon):
    assert daemon.call("CLOSE", "nowhere").word == "NONAMESPACE"
    assert document(daemon.call("CLOSE"))["closed"]
    daemon.restart()
    create_namespace(daemon, "users")
    assert daemon.status()["closed"]
    assert daemon.call("OWNER", "users", "bob").word == "TRYAGAIN"
    assert document(daemon.call("OPEN", "users")) == {
        "closed": False,
        "closed_namespaces": ["default"],
    }
    daemon.restart()
    assert daemon.call("OWNER", "users", "bob") is None
    assert daemon.call("OWNER", "default", "bob").word == "TRYAGAIN"
    assert document(daemon.call("OPEN")) == {"closed": False, "closed_namespaces": []}
