"""Fixtures. A daemon that dies, exits badly or logs a sanitizer's report fails its test."""

import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from harness.binary import BINARY
from harness.client import Client
from harness.clock import WallClock
from harness.daemon import SANITIZED, SMALLEST, Daemon
from harness.requests import create_namespace
from harness.resp import RESP2, RESP3
from harness.wire import Protocol

BUDGETS = [pytest.param(None, id="default-memory"), pytest.param(SMALLEST, id="least-memory")]


@contextmanager
def temporary_daemon(reactors: int | None = 2, memory: str | None = None) -> Iterator[Daemon]:
    # Not pytest's tmp_path, which would keep every test's journals until three runs later.
    with tempfile.TemporaryDirectory(prefix="dibs-test-") as folder:
        daemon = Daemon(Path(folder), reactors, memory)
        try:
            yield daemon
        finally:
            if daemon.log_path.exists():
                print(daemon.log())  # pytest shows it if the test fails
            daemon.close()


@pytest.fixture
def new_daemon() -> Iterator[Callable[..., Daemon]]:
    """Makes daemons, with Daemon's keywords. They have no store yet, and are not running."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(temporary_daemon(**settings))


@pytest.fixture
def idle_daemon(new_daemon: Callable[..., Daemon]) -> Daemon:
    """Has an empty store and the least memory, and is not running."""
    daemon = new_daemon(memory=SMALLEST)
    daemon.init()
    return daemon


@pytest.fixture
def daemon(idle_daemon: Daemon) -> Daemon:
    """Serves an empty store with two reactors, for this test alone."""
    idle_daemon.start()
    return idle_daemon


@pytest.fixture
def clock(idle_daemon: Daemon) -> WallClock:
    """The daemon's wall clock. Name it before `daemon`, which starts it."""
    return WallClock(idle_daemon)


@pytest.fixture(params=BUDGETS)
def memory(request: pytest.FixtureRequest) -> str | None:
    """Runs a test with each memory budget."""
    budget: str | None = request.param
    return budget


# The sanitizers double the time, and the least memory reaches more of the code.
@pytest.fixture(scope="session", params=BUDGETS[1:] if SANITIZED else BUDGETS)
def shared_daemon(request: pytest.FixtureRequest) -> Iterator[Daemon]:
    """Serves many tests with four reactors, once with each budget. Keep to `ns`."""
    with temporary_daemon(4, request.param) as daemon:
        daemon.init()
        daemon.start()
        yield daemon


@pytest.fixture
def ns() -> str:
    """A tenant that no other test uses."""
    return f"default/{uuid.uuid4().hex}"


@pytest.fixture(params=[RESP2, RESP3, BINARY], ids=lambda protocol: str(protocol.name))
def protocol(request: pytest.FixtureRequest) -> Protocol:
    """Runs a test over each protocol."""
    chosen: Protocol = request.param
    return chosen


@pytest.fixture(params=[RESP2, BINARY], ids=lambda protocol: str(protocol.name))
def codec(request: pytest.FixtureRequest) -> Protocol:
    """As `protocol`, but without RESP3, whose greeting would need a token of its own."""
    chosen: Protocol = request.param
    return chosen


@pytest.fixture
def client(shared_daemon: Daemon, protocol: Protocol) -> Iterator[Client]:
    with Client(shared_daemon.port, protocol) as connection:
        yield connection


@pytest.fixture
def new_namespace(client: Client) -> Callable[..., str]:
    """Makes namespaces on the shared daemon, with settings as keywords, and gives their names."""
    return lambda **settings: create_namespace(client, uuid.uuid4().hex, **settings)
