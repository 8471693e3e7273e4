"""Redis clients as they come, with their default settings."""

import json
from pathlib import Path

import pytest
import redis

from harness import resp
from harness.daemon import run
from harness.ids import rising
from harness.wire import as_ids, as_map

NODE = Path(__file__).with_name("node")


@pytest.fixture
def redis_cli(shared_daemon):
    def call(*words, **options):
        result = run("redis-cli", "-p", str(shared_daemon.port), *words, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    return call


@pytest.fixture
def redis_py(shared_daemon):
    with redis.Redis(port=shared_daemon.port) as client:
        yield client


@pytest.mark.parametrize("flags", [(), ("-3",)], ids=["resp2", "resp3"])
def test_redis_cli_runs_a_command(redis_cli, ns, flags):
    [granted] = redis_cli(*flags, "CLAIM", ns, "Zoë", "u1")
    assert redis_cli(*flags, "CLAIM", ns, "ZOË", "u2") == [""]
    record = " ".join(redis_cli(*flags, "LOOKUP", ns, "zoë")).split()
    assert as_map(record) == {"name": "Zoë", "owner": "u1", "id": granted, "state": "claimed"}


def test_redis_cli_runs_a_script(redis_cli, ns):
    output = redis_cli(input=f'CLAIM {ns} "Mary Ann" u1\nOWNER {ns} "mary  ann"\n')
    assert output[1:] == ["u1"]


def test_redis_cli_pipes_claims_in(redis_cli, ns):
    claims = b"".join(resp.encode("CLAIM", ns, n, "u1") for n in range(5000))
    assert redis_cli("--pipe", input=claims.decode())[-1] == "errors: 0, replies: 5000"
    assert redis_cli("OWNER", ns, "4999") == ["u1"]


def test_redis_py_runs_commands(redis_py, ns):
    assert redis_py.ping()
    assert redis_py.info()["loading"] == 0
    granted = redis_py.execute_command("CLAIM", ns, "Zoë", "u1")
    assert redis_py.execute_command("CLAIM", ns, "ZOË", "u2") is None
    assert as_map(redis_py.execute_command("LOOKUP", ns, "zoë"))[b"id"] == granted
    assert redis_py.execute_command("AVAILABLE", ns, "zoë", "bob") == [0, 1]
    with pytest.raises(redis.ResponseError, match=r"^BADNAME "):
        redis_py.execute_command("CLAIM", ns, "", "u1")


def test_redis_py_pipelines_only_without_a_transaction(redis_py, ns):
    with pytest.raises(redis.ResponseError):
        redis_py.pipeline().execute_command("CLAIM", ns, "alice", "u1").execute()
    pipeline = redis_py.pipeline(transaction=False)
    pipeline.execute_command("CLAIM", ns, "alice", "u2").execute_command("OWNER", ns, "alice")
    assert pipeline.execute()[1] == b"u2"


@pytest.mark.parametrize("package", ["ioredis-5", "ioredis-6", "redis-5", "redis-6"])
def test_node_clients_run_commands(shared_daemon, ns, package):
    assert (NODE / "node_modules").is_dir(), "run `tools/install-packages.sh test` first"
    version = run("node", "-p", "process.versions.node").stdout
    if package.endswith("-6") and int(version.split(".")[0]) < 20:
        pytest.skip(f"{package} needs Node.js 20")
    result = run("node", NODE / "clients.js", package, str(shared_daemon.port), ns)
    assert result.returncode == 0, result.stderr
    replies = json.loads(result.stdout)
    assert replies["claim"] == shared_daemon.call("CLAIM", ns, "zoë", "u1")
    assert replies["rival"] is None
    assert as_map(replies["lookup"])["name"] == "Zoë"
    assert replies["available"] == [0, 1]
    assert replies["error"].startswith("BADNAME ")
    assert rising(as_ids(replies["ids"]))
    assert replies["quit"] == "OK"
