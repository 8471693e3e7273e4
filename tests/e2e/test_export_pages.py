"""EXPORT gives every name that is held throughout exactly once."""

import json
from collections import Counter

import pytest

from harness.daemon import Daemon
from harness.load import ask
from harness.requests import HOUR_MS, create_namespace, document
from harness.resp import RESP3
from harness.upkeep import await_job, export, pages
from harness.waiting import wait_until
from harness.wire import Error


def test_records_show_what_lookup_does_and_only_what_is_held(daemon: Daemon) -> None:
    create_namespace(daemon, "users", cool_down="1h", look_alike="on")
    assert export(daemon) == []
    claim = daemon.call("CLAIM", "users/acme", "Alice", "u1", "KEY", "k")
    reservation = daemon.call("RESERVE", "default", "bob", "u2", HOUR_MS)
    daemon.call("CLAIM", "users", "cooling", "u3")
    assert daemon.call("RELEASE", "users", "cooling", "u3") == 1
    daemon.call("RESERVE", "default", "brief", "u4", 1)
    wait_until(lambda: daemon.call("LOOKUP", "default", "brief") is None, "it to run out")

    alice, bob = sorted(export(daemon), key=lambda record: record["owner"])
    assert alice == {
        "namespace": "users/acme",
        "name": "Alice",
        "owner": "u1",
        "id": claim,
        "state": "claimed",
    }
    assert (bob["id"], bob["state"]) == (reservation, "reserved")
    assert bob["expires_at"] == daemon.connect(RESP3).call("LOOKUP", "default", "bob")["expires-at"]


def test_filters_and_bytes_that_are_not_text(daemon: Daemon) -> None:
    create_namespace(daemon, "users")
    daemon.call("CLAIM", "default", "a", "u1")
    daemon.call("CLAIM", "users", "b", "u1")
    daemon.call("CLAIM", "users/acme", "c", "u2")
    daemon.call("CLAIM", b"users/\xfe", "d", b"\xff\x00")

    def names(**filters: str) -> str:
        return "".join(sorted(record["name"] for record in export(daemon, **filters)))

    assert names(owner="u1") == "ab"
    assert names(namespace="users") == "bcd"
    assert names(namespace="users/acme") == "c"
    assert names(namespace="users", owner="u1") == "b"
    [odd] = export(daemon, owner_hex="FF00")
    assert (odd["owner_hex"], odd["namespace_hex"]) == ("ff00", b"users/\xfe".hex())
    assert "owner" not in odd


def test_wrong_settings_and_quarantines_are_errors(daemon: Daemon) -> None:
    def refusal(settings: object) -> str:
        reply = daemon.call("EXPORT", json.dumps(settings))
        assert isinstance(reply, Error), reply
        return reply.word

    wrong = [[], {"cursor": "12"}, {"owner": 1}, {"owner": ""}, {"owner_hex": "abc"}, {"x": "y"}]
    assert {refusal(settings) for settings in wrong} == {"ERR"}
    assert refusal({"namespace": "nowhere"}) == "NONAMESPACE"
    document(daemon.call("QUARANTINE", "default", "alice"))
    with pytest.raises(AssertionError, match="UNAVAILABLE"):
        export(daemon)


def test_each_name_appears_once_while_ranges_move(daemon: Daemon) -> None:
    names = [f"name-{number}" for number in range(5_000)]
    ask(daemon, (("CLAIM", "default", name, "o" * 100) for name in names))
    starts = [each["start"] for each in document(daemon.call("RANGES"))["ranges"]]
    for turn in range(2):
        jobs = [
            document(daemon.call("MOVE", start, (shard + turn + 1) % 2))
            for shard, start in enumerate(starts)
        ]
        while document(daemon.call("JOBS", jobs[-1]["job"]))["state"] in ("queued", "running"):
            names.append(f"late-{len(names)}")
            assert daemon.call("CLAIM", "default", names[-1], "o")
            seen = Counter(record["name"] for page in pages(daemon) for record in page)
            assert seen == Counter(names)
        assert [await_job(daemon, job)["state"] for job in jobs] == ["done", "done"]
