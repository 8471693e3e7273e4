"""Requests that are tiresome to spell out."""

import json
from collections.abc import Sequence

from harness.client import Client
from harness.daemon import Daemon
from harness.wire import Reply, Word

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS


def counted(ns: str, names: Sequence[Word]) -> list[Word]:
    """Names of one namespace, as MCLAIM and its kin take them."""
    return [len(names), *(word for name in names for word in (ns, name))]


def settings(**values: object) -> str:
    return json.dumps({key.replace("_", "-"): value for key, value in values.items()})


def document(reply: Reply) -> Reply:
    assert isinstance(reply, str), reply
    return json.loads(reply)


def create_namespace(server: Client | Daemon, name: str, **values: object) -> str:
    assert document(server.call("NSCREATE", name, settings(**values)))["name"] == name
    return name


def set_policy(server: Client | Daemon, name: str, **values: object) -> Reply:
    return document(server.call("NSSET", name, settings(**values)))
