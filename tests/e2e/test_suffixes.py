"""CLAIMSUFFIX."""

import re

from harness.ledger import Ledger
from harness.load import Load, ask, run_all
from harness.requests import HOUR_MS
from harness.wire import as_map, error_word, refusal


def test_it_claims_the_stem_with_four_digits_and_a_retry_gets_the_same(client, ns):
    name, id_ = client.call("CLAIMSUFFIX", ns, "Alice", "u1")
    assert re.fullmatch(r"Alice#\d{4}", name)
    record = as_map(client.call("LOOKUP", ns, name))
    assert record == {"name": name, "owner": "u1", "id": id_, "state": "claimed"}
    assert client.call("CLAIMSUFFIX", ns, "Alice", "u1") == [name, id_]
    again, same_id = client.call("CLAIMSUFFIX", ns, "ALICE", "u1")
    assert (again.casefold(), same_id) == (name.casefold(), id_)
    assert client.call("AVAILABLE", ns, "alice", name) == [1, 0]


def test_it_takes_one_to_six_digits(client, ns):
    for digits in range(1, 7):
        name, _ = client.call("CLAIMSUFFIX", ns, digits, "u1", "DIGITS", digits)
        assert re.fullmatch(rf"{digits}#\d{{{digits}}}", name)
    for wrong in (0, 7):
        assert error_word(client.call("CLAIMSUFFIX", ns, "a", "u1", "DIGITS", wrong)) == "ERR"


def test_the_stem_must_leave_room_for_its_suffix(client, ns):
    assert len(client.call("CLAIMSUFFIX", ns, "s" * 250, "u1")[0]) == 255
    assert error_word(client.call("CLAIMSUFFIX", ns, "s" * 251, "u1")) == "BADNAME"


def test_policy_is_checked_on_the_stem_alone(client, new_namespace):
    ns = new_namespace(characters="[a-z]", max_length=5)
    name, _ = client.call("CLAIMSUFFIX", ns, "alice", "u1")
    assert client.call("OWNER", ns, name) == "u1"
    assert client.call("RELEASE", ns, name, "u1") == 1


def test_it_passes_over_what_is_claimed_reserved_or_cooling(client, new_namespace):
    ns = new_namespace(cool_down="30d")
    client.pipeline(("CLAIM", ns, f"a#{n}", "u0") for n in range(6))
    client.pipeline(("RELEASE", ns, f"a#{n}", "u0") for n in range(3))
    client.pipeline(("RESERVE", ns, f"a#{n}", "u0", HOUR_MS) for n in range(7, 10))
    assert client.call("CLAIMSUFFIX", ns, "a", "u1", "DIGITS", 1)[0] == "a#6"
    assert refusal(client.call("CLAIMSUFFIX", ns, "a", "u2", "DIGITS", 1, "WHY")) == (0, "claimed")


def test_rivals_share_out_every_suffix_before_any_is_refused(shared_daemon, protocol, ns):
    plans = [
        [("CLAIMSUFFIX", ns, "a", f"{side}-{n}", "DIGITS", 2) for n in range(40)]
        for side in range(3)
    ]
    replies = run_all(shared_daemon, [Load(plan, protocol) for plan in plans])
    names = [reply[0] for each in replies for reply in each if reply is not None]
    assert sorted(names) == [f"a#{n:02}" for n in range(100)]
    assert run_all(shared_daemon, [Load(plan, protocol) for plan in plans]) == replies

    holder = shared_daemon.call("OWNER", ns, "a#42")
    assert shared_daemon.call("RELEASE", ns, "a#42", holder) == 1
    assert shared_daemon.call("CLAIMSUFFIX", ns, "a", "late", "DIGITS", 2)[0] == "a#42"
    assert shared_daemon.call("CLAIMSUFFIX", ns, "a", holder, "DIGITS", 2) is None


def test_a_retry_gets_the_same_though_others_have_come_free_since(daemon):
    """P3"""
    claims = [("CLAIMSUFFIX", "default", "a", owner, "DIGITS", 2) for owner in range(100)]
    first = ask(daemon, claims)
    releases = [("RELEASE", "default", name, owner) for owner, (name, _) in enumerate(first)]
    assert ask(daemon, releases[:80]) == [1] * 80
    assert ask(daemon, claims[80:]) == first[80:]
    Ledger().claim_until_spilled(daemon)
    daemon.restart()
    assert ask(daemon, claims[80:]) == first[80:]


def test_white_space_after_the_stem_is_trimmed_as_from_any_name(client, new_namespace):
    ns = new_namespace(characters="[a-z]")
    for owner, stem in enumerate(["Bob ", "bob\u3000", "bob \u200b"]):
        name, id_ = client.call("CLAIMSUFFIX", ns, stem, owner)
        assert re.fullmatch(r"bob#\d{4}", name)
        assert client.call("CLAIMSUFFIX", ns, "bob", owner) == [name, id_]
