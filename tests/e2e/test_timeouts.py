"""The limits of 10 and 30 seconds. One test waits for them all, since they cannot be shortened."""

import select
from contextlib import suppress

from harness.access import create_token, log_in
from harness.binary import BINARY
from harness.resp import RESP2
from harness.waiting import PATIENCE_S
from harness.wire import error_word


def test_stalled_clients_are_closed_and_idle_ones_are_not(daemon):
    """P8"""
    token = create_token(daemon, "root", "admin")
    idle, deaf = (log_in(daemon.connect(), token) for _ in range(2))
    silent, mistaken = daemon.connect(), daemon.connect()
    assert error_word(mistaken.call("AUTH", "wrong")) == "NOAUTH"
    assert idle.call("PING") == "PONG"
    deaf.send(RESP2.encode("NEXTID", 65536) * 100)
    halting = [log_in(daemon.connect(protocol), token) for protocol in (RESP2, BINARY)]
    for client in halting:
        client.send(client.protocol.encode("CLAIM", "default", "alice", "u1")[:-1])

    for client in (silent, mistaken):
        assert "10 seconds" in client.read().message
        assert client.is_closed_by_daemon()
    for client in halting:
        assert error_word(client.read()) == "ERR"
        assert client.is_closed_by_daemon()
    # The end of the stream would wait behind the unread replies. A reset does not.
    with suppress(ConnectionError):
        deaf.send(RESP2.encode("PING"))
    hangup = select.poll()
    hangup.register(deaf.socket, select.POLLRDHUP)
    assert hangup.poll(PATIENCE_S * 1000)
    assert idle.call("OWNER", "default", "alice") is None
