"""What a namespace's policy refuses, whom it spares, and what FORCE skips."""

import pytest

from harness.clock import DAY, HOUR
from harness.ledger import Ledger
from harness.load import Load, run_all
from harness.requests import HOUR_MS, counted, create_namespace, document, set_policy
from harness.waiting import wait_until
from harness.wire import as_map, error_word, refusal

STRICT = {"min_length": 3, "max_length": 6, "characters": "[a-zé]", "reserved_words": ["Root"]}
BREACHES = {"éé": "min-length", "straße": "max-length", "r2d2": "characters", "ROOT": "reserved"}
FAKE = "p\u0430ypal"  # with a Cyrillic a


def test_a_refusal_names_the_rule_and_force_skips_it(client, new_namespace):
    ns = new_namespace(**STRICT)
    assert client.call("CLAIM", ns, "ÉÉÉÉÉÉ", "u1").isdigit(), "code points count, once folded"
    for name, rule in BREACHES.items():
        for request in [
            ("CLAIM", ns, name, "u1"),
            ("RESERVE", ns, name, "u1", HOUR_MS),
            ("MCLAIM", "u1", *counted(ns, ["alice", name, "bob"])),
            ("SWAP", ns, "éééééé", name, "u1"),
            ("CLAIMSUFFIX", ns, name, "u1"),
        ]:
            error = client.call(*request)
            assert error_word(error) == "BADNAME", request
            assert rule in error.message
        assert client.call("AVAILABLE", ns, name, "alice", "bob", "éééééé") == [0, 1, 1, 0]
        assert client.call("CLAIM", ns, name, "staff", "FORCE").isdigit()
        assert client.call("OWNER", ns, name) == "staff"


def test_a_tightened_policy_spares_the_names_that_are_held(client, new_namespace):
    ns = new_namespace()
    ids = client.call("MRESERVE", "u1", HOUR_MS, *counted(ns, BREACHES))
    set_policy(client, ns, longest_hold="1s", **STRICT)
    assert client.call("MRESERVE", "u1", HOUR_MS, *counted(ns, BREACHES)) == ids
    for name, id_ in zip(BREACHES, ids, strict=True):
        assert as_map(client.call("LOOKUP", ns, name))["expires-at"] > 0
        assert client.call("CONFIRM", ns, name, "u1") == id_
        assert client.call("CLAIM", ns, name, "u1") == id_
        assert client.call("TRANSFER", ns, name, "u1", "u2").isdigit()
        assert client.call("OWNER", ns, name) == "u2"
        assert client.call("RELEASE", ns, name, "u2") == 1
        assert error_word(client.call("CLAIM", ns, name, "u2")) == "BADNAME"


def test_reserved_words_are_replaced_added_and_removed(client, new_namespace):
    ns = new_namespace(reserved_words=["a", "b"])
    set_policy(client, ns, reserve_words=["C"], unreserve_words=["A"])
    assert client.call("AVAILABLE", ns, *"abcd") == [1, 0, 0, 1]
    set_policy(client, ns, reserved_words=["d"])
    assert client.call("AVAILABLE", ns, *"abcd") == [1, 1, 1, 0]
    assert document(client.call("NSLIST", ns))["reserved_words"] == ["d"]


def test_force_skips_neither_folding_nor_anothers_holding(client, ns):
    """P1"""
    client.pipeline([("CLAIM", ns, "alice", "u1"), ("RESERVE", ns, "bob", "u1", HOUR_MS)])
    assert refusal(client.call("CLAIM", ns, "ALICE", "u2", "FORCE", "WHY")) == (0, "claimed")
    assert refusal(client.call("CLAIM", ns, "bob", "u2", "FORCE", "WHY")) == (0, "reserved")
    assert client.call("RELEASE", ns, "alice", "u2", "FORCE") == 0
    assert client.call("TRANSFER", ns, "alice", "u2", "u3", "FORCE") is None
    assert error_word(client.call("CLAIM", ns, "a\u202eb", "u2", "FORCE")) == "BADNAME"


def test_force_is_logged(daemon):
    daemon.call("CLAIM", "default", "alice", "u1", "FORCE")
    wait_until(lambda: "FORCE" in daemon.log(), "a line in the log")
    assert "alice" in daemon.log()


def test_a_released_name_goes_only_to_its_last_holder(client, new_namespace):
    ns = new_namespace(cool_down="30d")
    old = client.call("CLAIM", ns, "alice", "u1")
    assert client.pipeline([("RELEASE", ns, "alice", "u1")] * 2) == [1, 0]
    reads = client.pipeline((read, ns, "alice") for read in ("OWNER", "LOOKUP", "AVAILABLE"))
    assert reads == [None, None, [0]]
    assert refusal(client.call("CLAIM", ns, "alice", "u2", "WHY")) == (0, "cooling")
    assert client.call("RESERVE", ns, "alice", "u2", HOUR_MS) is None
    assert client.call("CONFIRM", ns, "alice", "u1") is None
    assert client.call("TRANSFER", ns, "alice", "u1", "u2") is None
    assert int(client.call("CLAIM", ns, "alice", "u1")) > int(old)


def test_force_neither_starts_nor_heeds_a_cool_down(client, new_namespace):
    ns = new_namespace(cool_down="30d")
    client.call("MCLAIM", "u1", *counted(ns, ["alice", "bob"]))
    client.pipeline([("RELEASE", ns, "alice", "u1", "FORCE"), ("RELEASE", ns, "bob", "u1")])
    assert client.call("AVAILABLE", ns, "alice", "bob") == [1, 0]
    assert client.call("CLAIM", ns, "bob", "u2", "FORCE").isdigit()


def test_a_cool_down_lasts_to_its_first_end_whatever_comes_between(clock, daemon):
    ns = create_namespace(daemon, "users", cool_down="2d")
    names = ["left", "cancelled", "expired"]
    daemon.call("MCLAIM", "u1", *counted(ns, names))
    daemon.call("MRELEASE", "u1", *counted(ns, names))
    clock.advance(DAY)
    assert daemon.call("MRESERVE", "u1", HOUR_MS, *counted(ns, names[1:]))
    assert daemon.call("CANCEL", ns, "cancelled", "u1") == 1
    Ledger().claim_until_spilled(daemon)
    daemon.restart()
    clock.advance(DAY - HOUR)
    daemon.wait_for_status(expired=1)
    for name in names:
        assert refusal(daemon.call("CLAIM", ns, name, "u2", "WHY")) == (0, "cooling")
    clock.advance(HOUR)
    assert daemon.call("AVAILABLE", ns, *names) == [1, 1, 1]


def test_the_guard_refuses_a_look_alike_of_anothers_name(client, new_namespace):
    guarded, open_ = new_namespace(look_alike="on"), new_namespace()
    pairs = [("paypal", FAKE), ("\u0430", "a"), ("rn", "m"), ("1", "l"), ("0", "O"), ("I", "l")]
    for tenant, pair in enumerate(pairs + [pair[::-1] for pair in pairs]):
        ns, (first, second) = f"{guarded}/{tenant}", pair
        assert client.call("CLAIM", ns, first, "u1").isdigit()
        assert refusal(client.call("CLAIM", ns, second, "u2", "WHY")) == (0, "look-alike"), pair
        assert client.call("AVAILABLE", ns, second) == [0]
        assert client.call("OWNER", ns, second) is None
        assert all(client.pipeline(("CLAIM", f"{open_}/{tenant}", name, name) for name in pair))


def test_the_guard_covers_reserved_words(client, new_namespace):
    ns = new_namespace(look_alike="on", reserved_words=["paypal"])
    assert error_word(client.call("CLAIM", ns, FAKE, "u1")) == "BADNAME"


def test_the_guard_lets_names_that_merely_meet_on_a_shard_be(client, new_namespace):
    ns = new_namespace(look_alike="on")
    assert all(client.pipeline(("CLAIM", ns, name, name) for name in ("mail", "mall")))
    assert client.pipeline(("OWNER", ns, name) for name in ("MAIL", "mall")) == ["mail", "mall"]


def test_reserved_and_cooling_names_are_guarded_and_free_ones_are_not(client, new_namespace):
    ns = new_namespace(look_alike="on", cool_down="30d")
    for step, available in [
        (("RESERVE", ns, "paypal", "u1", HOUR_MS), 0),
        (("CANCEL", ns, "paypal", "u1"), 1),
        (("CLAIM", ns, "paypal", "u1"), 0),
        (("RELEASE", ns, "paypal", "u1"), 0),
        (("CLAIM", ns, "paypal", "u1"), 0),
        (("RELEASE", ns, "paypal", "u1", "FORCE"), 1),
    ]:
        assert client.call(*step)
        assert client.call("AVAILABLE", ns, FAKE) == [available], step


def test_one_owner_may_hold_look_alikes_but_not_part_them(client, new_namespace):
    ns = new_namespace(look_alike="on")
    ids = client.call("MCLAIM", "u1", *counted(ns, ["paypal", FAKE]))
    assert refusal(client.call("TRANSFER", ns, FAKE, "u1", "u2", "WHY")) == (0, "look-alike")
    assert client.call("TRANSFER", ns, FAKE, "u1", "u2", "FORCE").isdigit()
    assert client.call("CLAIM", ns, "paypal", "u1") == ids[0], "a retry is never refused"
    assert client.call("CLAIM", ns, "paypa1", "u3", "FORCE").isdigit()


def test_a_change_of_spelling_cannot_make_a_look_alike(client, new_namespace):
    ns = new_namespace(look_alike="on")
    assert all(client.pipeline(("CLAIM", ns, name, name) for name in ("ian", "lan")))
    assert refusal(client.call("SWAP", ns, "ian", "Ian", "ian", "WHY"))[1] == "look-alike"
    assert as_map(client.call("LOOKUP", ns, "ian"))["name"] == "ian"


def test_an_owner_holds_at_most_32_names_that_look_alike(client, new_namespace):
    ns = new_namespace(look_alike="on")
    names = [f"{n:06b}".replace("0", "l") for n in range(33)]
    *held, extra = client.pipeline(("CLAIM", ns, name, "u1") for name in names)
    assert all(id_.isdigit() for id_ in held)
    assert not isinstance(extra, str)
    assert client.call("RELEASE", ns, names[0], "u1") == 1
    assert client.call("CLAIM", ns, names[32], "u1").isdigit()


@pytest.mark.parametrize("cold", [False, True], ids=["fresh", "spilled"])
def test_of_look_alikes_that_are_claimed_at_once_one_wins(daemon, cold):
    ns = create_namespace(daemon, "users", look_alike="on")
    forms = ["paypal-{}", FAKE + "-{}", "paypa1-{}", "paypaI-{}"]
    numbers = range(500)
    if cold:
        run_all(daemon, [Load(("CLAIM", ns, f"paypal-{n}", 0) for n in numbers)])
        Ledger().claim_until_spilled(daemon)
        daemon.restart()
    loads = [
        Load(("CLAIM", ns, form.format(n), owner) for n in numbers)
        for owner, form in enumerate(forms)
    ]
    for replies in zip(*run_all(daemon, loads), strict=True):
        assert [reply.isdigit() for reply in replies if reply is not None] == [True]
        assert replies[0] or not cold
