"""The binary protocol's own rules: its hello, frames and fields."""

import pytest

from harness import binary
from harness.binary import BINARY, Op, Tag, field, item
from harness.client import Client
from harness.wire import error_word


@pytest.fixture
def protocol():
    return BINARY


@pytest.fixture
def stranger(shared_daemon):
    """Has not said hello."""
    with Client(shared_daemon.port, BINARY, greet=False) as client:
        yield client


def test_requests_may_follow_the_hello_at_once(stranger, ns):
    stranger.send(b"\xdb\x04\x00\x00dib\x01" + binary.encode("CLAIM", ns, "alice", "u1"))
    assert stranger.read() == b"\xdb\x04\x00\x00dib\x01"
    assert stranger.read().isdigit()


@pytest.mark.parametrize(
    "hello", [binary.hello(2), item(0xDB, b"dob\x01"), item(0xDB)], ids=["newer", "alien", "empty"]
)
def test_another_hello_is_refused_and_nothing_behind_it_is_run(shared_daemon, stranger, ns, hello):
    stranger.send(hello + binary.encode("CLAIM", ns, "alice", "u1"))
    assert error_word(stranger.read()) == "ERR"
    assert stranger.is_closed_by_daemon()
    assert shared_daemon.call("OWNER", ns, "alice") is None


def test_fields_may_come_in_another_order(client, ns):
    client.send(
        item(Op.CLAIM, field(Tag.OWNER, "u1"), field(Tag.NAMESPACE, ns), field(Tag.NAME, "alice"))
    )
    assert client.read().isdigit()
    assert client.call("OWNER", ns, "alice") == "u1"


def test_a_namespace_applies_to_the_names_after_it(client, ns):
    client.call("CLAIM", ns, "alice", "u1")
    name = field(Tag.NAME, "alice")
    here, there = field(Tag.NAMESPACE, ns), field(Tag.NAMESPACE, ns + "2")
    client.send(item(Op.AVAILABLE, here, name, there, name, name, here, name))
    assert client.read() == [0, 1, 1, 0]


def test_a_refusal_always_tells_its_reason(client, ns):
    client.call("CLAIM", ns, "alice", "u1")
    for words, reason in [
        (("CLAIM", ns, "alice", "u2"), 1),
        (("RELEASE", ns, "alice", "u2"), 2),
        (("OWNER", ns, "bob"), 3),
        (("LOOKUP", ns, "bob"), 3),
    ]:
        client.send(binary.encode(*words))
        status, body = binary.read_item(client.stream)
        assert status == binary.NO
        assert binary.number(binary.split_fields(body)[Tag.REASON]) == reason


def test_a_wrong_frame_gets_an_error_and_the_connection_goes_on(client, ns):
    place, name, owner = field(Tag.NAMESPACE, ns), field(Tag.NAME, "alice"), field(Tag.OWNER, "u1")
    for fault, frame in {
        "opcode 0": item(0),
        "unknown opcode": item(99, place, name, owner),
        "second hello": binary.hello(),
        "no fields": item(Op.CLAIM),
        "no owner": item(Op.CLAIM, place, name),
        "no name": item(Op.CLAIM, place, owner),
        "name before namespace": item(Op.CLAIM, name, place, owner),
        "two names": item(Op.CLAIM, place, name, name, owner),
        "two owners": item(Op.CLAIM, place, name, owner, owner),
        "unknown field": item(Op.CLAIM, place, name, owner, item(99)),
        "a reply's field": item(Op.CLAIM, place, name, owner, item(Tag.MESSAGE)),
        "another command's field": item(Op.CLAIM, place, name, owner, field(Tag.COUNT, 1)),
        "short number": item(Op.NEXTID, item(Tag.COUNT, b"\x01")),
        "field longer than its frame": item(Op.CLAIM, place, name, owner[:-1]),
        "half a field's head": item(Op.CLAIM, place, name, owner, b"\x01\x00"),
    }.items():
        client.send(frame)
        assert error_word(client.read()) == "ERR", fault
    assert client.call("OWNER", ns, "alice") is None
