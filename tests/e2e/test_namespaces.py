"""Namespaces: how they are made and changed while serving, and their presets."""

import uuid
from contextlib import ExitStack

import pytest

from harness.client import Client
from harness.requests import HOUR_MS, create_namespace, document, set_policy, settings
from harness.wire import as_map, error_word

DAY_MS = 24 * HOUR_MS


@pytest.fixture
def unused():
    return uuid.uuid4().hex


def test_a_namespace_without_settings_has_the_defaults(client, unused):
    policy = document(client.call("NSCREATE", unused))
    defaults = {
        "name": unused,
        "fold": "casefold",
        "look_alike": False,
        "reserved_words": [],
        "longest_hold_ms": 7 * DAY_MS,
        "cool_down_ms": 0,
        "key_life_ms": DAY_MS,
        "reserve_rate": "60/min",
    }
    assert {key: policy[key] for key in defaults} == defaults
    assert document(client.call("NSLIST", unused)) == policy


def test_the_list_counts_reserved_words(client, new_namespace):
    ns = new_namespace(reserved_words=["root", "admin"], cool_down="30d")
    listed = {each["name"]: each for each in document(client.call("NSLIST"))["namespaces"]}
    assert "default" in listed
    assert (listed[ns]["reserved_word_count"], listed[ns]["cool_down_ms"]) == (2, 30 * DAY_MS)
    assert not {"reserved_words", "characters"} & listed[ns].keys()


def test_making_it_again_is_a_retry_only_with_the_same_policy(client, new_namespace):
    ns = new_namespace(cool_down="1d")
    id_ = client.call("CLAIM", ns, "alice", "u1")
    create_namespace(client, ns, cool_down="24h")
    assert error_word(client.call("NSCREATE", ns, settings(cool_down="2d"))) == "ERR"
    assert document(client.call("NSLIST", ns))["cool_down_ms"] == DAY_MS
    assert client.call("CLAIM", ns, "alice", "u1") == id_


def test_an_unknown_namespace_is_not_made_by_using_it(client, unused):
    for request in [
        ("NSSET", unused, settings(cool_down="1d")),
        ("RESERVE", unused, "alice", "u1", HOUR_MS),
        ("MCLAIM", "u1", 2, "default", unused, unused, "alice"),
        ("NSLIST", unused),
    ]:
        assert error_word(client.call(*request)) == "NONAMESPACE", request
    assert client.call("AVAILABLE", "default", unused) == [1]


def test_a_namespaces_name_is_short_plain_and_case_sensitive(client, unused):
    for wrong in ("", "n" * 65, "users/acme", "two words", "müller"):
        assert error_word(client.call("NSCREATE", wrong)) == "ERR", wrong
    longest = create_namespace(client, f"{unused}_-.".ljust(64, "N"))
    assert error_word(client.call("OWNER", longest.lower(), "alice")) == "NONAMESPACE"


def test_wrong_settings_make_and_change_nothing(client, new_namespace, unused):
    ns = new_namespace()
    policy = client.call("NSLIST", ns)
    for wrong in [
        "{",
        "[]",
        settings(cooldown="1d"),
        settings(preset="nickname"),
        settings(fold="upper"),
        settings(min_length=9, max_length=3),
        settings(min_length=-1),
        settings(characters="[a-"),
        settings(reserved_words=[["root"]]),
        settings(min_length=3, cool_down="soon"),
        settings(cool_down="9999d"),
        settings(reserve_rate="60/week"),
    ]:
        assert error_word(client.call("NSCREATE", unused, wrong)) == "ERR", wrong
        assert error_word(client.call("NSSET", ns, wrong)) == "ERR", wrong
    assert error_word(client.call("NSLIST", unused)) == "NONAMESPACE"
    assert client.call("NSLIST", ns) == policy


def test_what_decides_where_a_name_lives_is_fixed(client, new_namespace):
    ns = new_namespace()
    for fixed in (settings(fold="exact"), settings(look_alike="on"), settings(preset="slug")):
        assert error_word(client.call("NSSET", ns, fixed)) == "ERR", fixed


def test_namespaces_and_tenants_have_their_own_names_and_tenants_share_policy(
    client, new_namespace
):
    ns, other = new_namespace(min_length=3), new_namespace()
    for owner, place in enumerate([ns, f"{ns}/acme", other, f"{other}/acme"]):
        assert client.call("CLAIM", place, "alice", owner).isdigit()
    assert error_word(client.call("CLAIM", f"{ns}/acme", "al", "u1")) == "BADNAME"
    assert client.call("CLAIM", f"{other}/acme", "al", "u1").isdigit()


def test_every_reactor_knows_of_a_change_once_it_is_answered(shared_daemon, client, unused):
    with ExitStack() as stack:
        others = [
            stack.enter_context(Client(shared_daemon.port, client.protocol)) for _ in range(8)
        ]
        create_namespace(client, unused)
        assert all(other.call("CLAIM", unused, n, "u1").isdigit() for n, other in enumerate(others))
        for word in (f"word-{n}" for n in range(5)):
            set_policy(client, unused, reserve_words=[word])
            words = {error_word(other.call("CLAIM", unused, word, "u1")) for other in others}
            assert words == {"BADNAME"}


def test_namespaces_and_their_policies_survive_a_kill(daemon):
    create_namespace(daemon, "links", fold="exact")
    create_namespace(daemon, "users", preset="username")
    set_policy(daemon, "users", reserve_words=["acme"], cool_down="500ms", reserve_rate="5/s")
    set_policy(daemon, "default", characters="[a-z]")
    ids = [daemon.call("CLAIM", "links", name, name) for name in ("Ab", "ab")]
    daemon.call("CLAIM", "users", "paypal", "u1")
    listings = [("NSLIST",), ("NSLIST", "users"), ("NSLIST", "default")]
    before = daemon.connect().pipeline(listings)
    daemon.restart()
    assert daemon.connect().pipeline(listings) == before
    assert [as_map(daemon.call("LOOKUP", "links", name))["id"] for name in ("Ab", "ab")] == ids
    assert daemon.call("AVAILABLE", "users", "acme", "paypa1", "alice") == [0, 0, 1]
    assert daemon.call("AVAILABLE", "default", "r2d2", "alice") == [0, 1]
    create_namespace(daemon, "later", fold="exact")
    assert daemon.call("AVAILABLE", "later", "Ab", "ab") == [1, 1]


PRESETS = {
    "username": {
        "one": [("Alice_1", "alice_1")],
        "two": [("bobby", "bobbie")],
        "refused": ["two words", "me@example.com", "Admin", "x" * 100],
    },
    "email": {
        "one": [("Ann@Example.COM", "ann@example.com"), ("a@bücher.de", "a@xn--bcher-kva.de")],
        "two": [
            ("a@straße.de", "a@strasse.de"),
            ("b.ob@example.com", "bob@example.com"),
            ("eve+shop@example.com", "eve@example.com"),
        ],
        "refused": ["ann", "@example.com", "ann@", "ann@exa mple.com"],
    },
    "slug": {
        "one": [("My-Post", "my-post")],
        "two": [("post-1", "post-l")],
        "refused": ["my post", "a/b", "what?"],
    },
    "subdomain": {
        "one": [("Shop", "shop"), ("bücher", "xn--bcher-kva")],
        "two": [("straße", "strasse")],
        "refused": ["www", "-shop", "my shop", "a.b", "x" * 64],
    },
    "short-link": {"one": [], "two": [("aB3x", "ab3x")], "refused": ["a b", "a/b"]},
}


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_tells_names_apart_as_their_kind_does(client, new_namespace, preset):
    ns, cases = new_namespace(preset=preset), PRESETS[preset]
    assert document(client.call("NSLIST", ns))["preset"] == preset
    for first, second in cases["one"]:
        assert client.call("CLAIM", ns, first, "u1") == client.call("CLAIM", ns, second, "u1")
        assert client.call("OWNER", ns, second) == "u1"
    for pair in cases["two"]:
        client.pipeline(("CLAIM", ns, name, owner) for owner, name in enumerate(pair))
        assert client.pipeline(("OWNER", ns, name) for name in pair) == ["0", "1"]
    for name in cases["refused"]:
        assert error_word(client.call("CLAIM", ns, name, "u1")) == "BADNAME", name


def test_a_setting_overrides_its_preset(client, new_namespace):
    ns = new_namespace(preset="username", max_length="5", unreserve_words=["admin"])
    assert client.call("AVAILABLE", ns, "admin", "alice", "alice2", "a b c") == [1, 1, 0, 0]
