"""RESP itself: its types, and the commands that Redis clients send unasked."""

import re

import pytest

from harness import resp
from harness.client import Client
from harness.resp import RESP2, RESP3
from harness.wire import Error, as_map, error_word


@pytest.fixture(params=[RESP2, RESP3], ids=lambda protocol: protocol.name)
def protocol(request):
    return request.param


def first_line(client, *words):
    client.send(resp.encode(*words))
    return client.stream.readline()


def test_an_id_is_a_string_so_that_javascript_keeps_it_whole(client, ns):
    assert isinstance(client.call("CLAIM", ns, "alice", "u1"), str)
    assert isinstance(client.call("NEXTID"), str)
    assert [type(id_) for id_ in client.call("NEXTID", 1)] == [str]


def test_nil_and_maps_follow_the_version(client, protocol, ns):
    client.call("CLAIM", ns, "alice", "u1")
    nil, record = (b"_\r\n", b"%4\r\n") if protocol is RESP3 else (b"$-1\r\n", b"*8\r\n")
    assert first_line(client, "CLAIM", ns, "alice", "u2") == nil
    assert first_line(client, "LOOKUP", ns, "alice") == record


def test_hello_changes_the_version_only_for_the_requests_behind_it(client, ns):
    client.call("HELLO", 2)
    client.call("CLAIM", ns, "alice", "u1")
    lookup = ("LOOKUP", ns, "alice")
    replies = client.pipeline([lookup, ("HELLO", 3), lookup, ("HELLO", 2), lookup])
    assert [type(reply) for reply in replies] == [list, dict, dict, list, list]
    assert (replies[1]["proto"], as_map(replies[3])["proto"]) == (3, 2)
    assert error_word(client.call("HELLO", 4)) == "NOPROTO"


def test_why_turns_nil_into_the_reason(client, ns):
    assert client.call("CLAIM", ns, "alice", "u1", "WHY").isdigit()
    assert client.call("claim", ns, "alice", "u2", "why") == Error("TAKEN", "0 claimed")


def test_what_clients_send_on_connecting_gets_the_answer_they_expect(client):
    assert client.call("PING") == "PONG"
    assert client.call("PING", "a\r\nb") == "a\r\nb"
    assert client.call("ECHO", "e" * 100) == "e" * 100
    assert client.call("SELECT", 0) == "OK"
    assert error_word(client.call("SELECT", 1)) == "ERR"
    assert client.call("CLIENT", "SETNAME", "signup") == "OK"
    assert client.call("CLIENT", "SETINFO", "LIB-NAME", "test") == "OK"
    assert "loading:0" in client.call("INFO").split("\r\n")
    assert as_map(client.call("CONFIG", "GET", "no-such-setting")) == {}
    assert "claim" in [command[0].lower() for command in client.call("COMMAND")]


def test_quit_answers_what_came_before_it_and_runs_nothing_after(shared_daemon, client, ns):
    requests = [("CLAIM", ns, "alice", "u1"), ("QUIT",), ("CLAIM", ns, "bob", "u1")]
    client.send(b"".join(resp.encode(*words) for words in requests))
    assert client.read().isdigit()
    assert client.read() == "OK"
    assert client.is_closed_by_daemon()
    assert shared_daemon.call("OWNER", ns, "bob") is None


def test_inline_commands_work(client, ns):
    client.send(f"\r\nCLAIM {ns} alice u1\r\nowner  {ns}  ALICE\n".encode())
    assert client.read().isdigit()
    assert client.read() == "u1"


def test_a_wrong_command_gets_an_error_and_the_connection_goes_on(client, ns):
    for words in [
        ("SET", "alice", "u1"),
        ("",),
        ("CLAIM\r\n+OK\x1b[2J",),
        ("CLAIM", ns, "alice"),
        ("CLAIM", ns, "alice", "u1", "u2"),
        ("CLAIM", ns, "alice", "u1", "ID", 1),
        ("RELEASE", ns, "alice", "u1", "ID"),
        ("RELEASE", ns, "alice", "u1", "ID", "-1"),
        ("RELEASE", ns, "alice", "u1", "ID", 2**64),
        ("OWNER", ns, "alice", "bob"),
        ("AVAILABLE", ns),
        ("NEXTID", "many"),
        ("NEXTID", "AFTER", 1, "AFTER", 2),
        ("ECHO",),
    ]:
        reply = client.call(*words)
        assert error_word(reply) == "ERR", words
        assert reply.message.isprintable()
    assert client.call("OWNER", ns, "alice") is None


@pytest.mark.parametrize("end", ["EXEC", "DISCARD"])
def test_nothing_between_multi_and_its_end_is_run(client, ns, end):
    replies = client.pipeline([("MULTI",), ("CLAIM", ns, "alice", "u1"), ("NEXTID",), (end,)])
    assert all(isinstance(reply, Error) for reply in replies[:3])
    assert end == "DISCARD" or isinstance(replies[3], Error)
    assert client.call("OWNER", ns, "alice") is None
    assert client.call("CLAIM", ns, "alice", "u2").isdigit()


@pytest.mark.parametrize("method", ["POST", "GET", "PUT", "OPTIONS"])
def test_a_web_page_cannot_send_commands(shared_daemon, ns, method):
    body = f"CLAIM {ns} alice u1\r\n"
    head = f"{method} / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    with Client(shared_daemon.port, RESP2) as browser:
        browser.send((head + body).encode())
        assert browser.is_closed_by_daemon()
    assert shared_daemon.call("OWNER", ns, "alice") is None


def test_the_reference_describes_every_command(client, pytestconfig):
    page = (pytestconfig.rootpath / "docs/commands.md").read_text()
    described = set(re.findall(r"`([A-Z]+)\b", page))
    assert {command[0].upper() for command in client.call("COMMAND")} <= described
