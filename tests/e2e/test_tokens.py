"""Who may do what, once a store has tokens."""

import hashlib
import json
import signal
import uuid

import pytest
import redis

from conftest import temporary_daemon
from harness.access import create_token, log_in
from harness.daemon import SMALLEST
from harness.requests import create_namespace, document
from harness.resp import RESP2
from harness.upkeep import export
from harness.waiting import wait_until
from harness.wire import as_ids, as_map, error_word

WRONG = "dibs_" + "0" * 64


@pytest.fixture(scope="module")
def guarded():
    """A daemon with tokens and two namespaces, and an admin's connection."""
    with temporary_daemon(2, SMALLEST) as daemon:
        daemon.init()
        daemon.start()
        create_namespace(daemon, "users")
        create_namespace(daemon, "users2")
        token = create_token(daemon, "root", "admin")
        yield daemon, log_in(daemon.connect(), token)


@pytest.fixture
def bearer(guarded):
    """Makes a token, and gives a connection that has logged in with it."""
    daemon, admin = guarded

    def connect(role, *scopes, protocol=RESP2):
        token = create_token(admin, uuid.uuid4().hex, role, *scopes)
        return log_in(daemon.connect(protocol), token)

    return connect


def is_forbidden(client, *words):
    word = error_word(client.call(*words))
    assert word != "NOAUTH"
    return word == "NOPERM"


def test_the_first_token_shuts_out_those_without_one_also_after_a_crash(daemon, codec, ns):
    """P2"""
    earlier = daemon.connect(codec)
    assert as_ids(earlier.call("CLAIM", ns, "al", "u1"))
    token = create_token(daemon, "root", "admin")
    assert error_word(earlier.call("OWNER", ns, "al")) == "NOAUTH"

    daemon.restart()
    client = daemon.connect(codec)
    assert error_word(client.call("OWNER", ns, "al")) == "NOAUTH"
    assert document(client.call("LOGIN", token)) == {"label": "root", "role": "admin"}
    assert client.call("OWNER", ns, "al") == "u1"


def test_a_secret_is_shown_once_and_stored_only_as_a_digest(daemon):
    made = document(daemon.call("TOKENCREATE", "root", '{"role":"admin"}'))
    token = made.pop("token")
    assert made == {"label": "root", "role": "admin", "scopes": []}
    admin = log_in(daemon.connect(), token)
    assert document(admin.call("TOKENLIST")) == {"tokens": [made]}
    assert error_word(daemon.call("AUTH", token[:-1])) == "NOAUTH"
    daemon.stop()

    assert hashlib.sha256(token.encode()).hexdigest() in (daemon.data / "tokens.json").read_text()
    assert "TOKENCREATE root" in daemon.log()
    for path in (daemon.log_path, *daemon.data.rglob("*")):
        assert path.is_dir() or token[5:-1].encode() not in path.read_bytes()


def test_somebody_can_always_manage_the_tokens(daemon):
    for settings in ({"role": "claim"}, {"role": "admin", "scopes": ["default"]}):
        assert "manage" in daemon.call("TOKENCREATE", "app", json.dumps(settings)).message
    admin = log_in(daemon.connect(), create_token(daemon, "root", "admin"))
    assert document(admin.call("TOKENCREATE", "app"))["role"] == "read"
    assert "manage" in admin.call("TOKENREVOKE", "root").message
    assert document(admin.call("TOKENREVOKE", "app")) == {"revoked": True}
    assert document(admin.call("TOKENREVOKE", "app")) == {"revoked": False}

    assert document(admin.call("TOKENREVOKE", "root")) == {"revoked": True}
    assert "revoked" in admin.call("PING").message
    assert daemon.call("PING") == "PONG"


@pytest.mark.parametrize(
    ("label", "settings", "cause"),
    [
        ("root", "{}", "has that label"),
        ("", "{}", "label"),
        ("a b", "{}", "label"),
        ("a\0b", "{}", "label"),
        ("x" * 65, "{}", "label"),
        ("t", "[]", "JSON object"),
        ("t", "{", "JSON object"),
        ("t", '{"scope":["users"]}', "JSON object"),
        ("t", '{"scopes":"users"}', "JSON object"),
        ("t", '{"label":"other"}', "JSON object"),
        ("t", json.dumps({"sha256": "0" * 64}), "JSON object"),
        ("t", '{"role":"none"}', "role"),
        ("t", '{"scopes":[1]}', "scope"),
        ("t", '{"scopes":[""]}', "scope"),
        ("t", '{"scopes":["users/"]}', "scope"),
        ("t", '{"scopes":["*"]}', "scope"),
        ("t", json.dumps({"scopes": ["users"] * 17}), "16 scopes"),
    ],
)
def test_a_malformed_token_is_not_made(guarded, label, settings, cause):
    _, admin = guarded
    before = admin.call("TOKENLIST")
    refusal = admin.call("TOKENCREATE", label, settings)
    assert refusal.word == "ERR"
    assert cause in refusal.message
    assert admin.call("TOKENLIST") == before


def test_a_revocation_reaches_the_open_connections_of_every_core(guarded, codec, ns):
    daemon, admin = guarded
    label = uuid.uuid4().hex
    token = create_token(admin, label, "claim")
    clients = [log_in(daemon.connect(codec), token) for _ in range(4)]
    admin.call("TOKENREVOKE", label)
    create_token(admin, label, "claim")
    for client in clients:
        assert "revoked" in client.call("CLAIM", ns, "al", "u1").message
    assert error_word(daemon.call("LOGIN", token)) == "NOAUTH"
    assert admin.call("OWNER", ns, "al") is None


def test_nothing_runs_behind_a_failed_login(bearer, codec, ns):
    client = bearer("claim", protocol=codec)
    replies = client.pipeline([("LOGIN", WRONG), ("CLAIM", ns, "al", "u1")])
    assert list(map(error_word, replies)) == ["NOAUTH", "NOAUTH"]


def test_a_stranger_may_only_log_in(guarded):
    daemon, admin = guarded
    stranger = daemon.connect()
    for words in ("PING", "INFO", "COMMAND", "HELLO 3", "STATUS", "TOKENLIST", "OWNER nowhere al"):
        assert error_word(stranger.call(*words.split())) == "NOAUTH", words
    assert error_word(stranger.call("HELLO", 2, "AUTH", "default", WRONG)) == "NOAUTH"
    token = create_token(admin, uuid.uuid4().hex, "read")
    assert as_map(stranger.call("HELLO", 3, "AUTH", "anybody", token))["server"] == "dibs"
    assert stranger.call("PING") == "PONG"


def test_a_stranger_cannot_send_a_large_request_but_can_send_one_behind_its_login(guarded, ns):
    """P8"""
    daemon, admin = guarded
    stranger = daemon.connect()
    stranger.send(b"*2\r\n$4\r\nAUTH\r\n$1000000\r\n")
    assert error_word(stranger.read()) == "NOAUTH"
    assert stranger.is_closed_by_daemon()

    login = ("AUTH", create_token(admin, uuid.uuid4().hex, "read"))
    large = ("AVAILABLE", ns, *(f"{i:0200}" for i in range(1000)))
    assert daemon.connect().pipeline([login, large]) == ["OK", [1] * 1000]


def test_strangers_that_never_read_hold_little_memory(guarded):
    """P8"""
    daemon, admin = guarded
    for _ in range(100):
        daemon.connect().send(b"a\n" * 16000)
    assert as_ids(admin.call("NEXTID", 65536))
    daemon.assert_within_budget()


def test_redis_py_gives_a_token_as_its_password(guarded, ns):
    daemon, admin = guarded
    token = create_token(admin, uuid.uuid4().hex, "claim")
    for user in (None, "default"):
        with redis.Redis(port=daemon.port, username=user, password=token) as client:
            assert int(client.execute_command("CLAIM", ns, "al", "u1")) > 0
    for password in (None, WRONG):
        client = redis.Redis(port=daemon.port, password=password)
        with client, pytest.raises(redis.AuthenticationError):
            client.ping()


def sample_call(admin, command, ns):
    """A well-formed call, from the usage that a malformed one is told."""
    usage = admin.call(command, *["?"] * 9).message.partition("usage: ")[2]
    values = {"ns": ns, "n": 1, "ttl-ms": 1000, "shard": 0}
    return [values.get(word, word) for word in usage.partition("[")[0].split()]


READ = "OWNER LOOKUP AVAILABLE INSPECT WHERE STATUS RANGES TOP TOPCLIENTS NSLIST JOBS"
CLAIM = (
    "CLAIM RESERVE CONFIRM CANCEL RELEASE MCLAIM MRESERVE MCONFIRM MCANCEL MRELEASE SWAP TRANSFER "
    "CLAIMSUFFIX NEXTID"
)


@pytest.mark.parametrize(("role", "allowed"), [("read", READ), ("claim", f"{READ} {CLAIM}")])
def test_a_role_has_these_commands_and_no_others(guarded, bearer, ns, role, allowed):
    _, admin = guarded
    client = bearer(role)
    commands = {info[0].upper() for info in admin.call("COMMAND")} - {"LOGIN", "AVAILABLE"}
    calls = [("AVAILABLE", ns, "al"), *(sample_call(admin, each, ns) for each in commands)]
    assert {call[0] for call in calls if not is_forbidden(client, *call)} == set(allowed.split())


def test_force_needs_an_admin(bearer, codec, ns):
    assert is_forbidden(bearer("claim", protocol=codec), "CLAIM", ns, "al", "u1", "FORCE")
    assert as_ids(bearer("admin", ns, protocol=codec).call("CLAIM", ns, "al", "u1", "FORCE"))


def test_scopes_bind_every_name_of_a_call(guarded, bearer, codec):
    _, admin = guarded
    name = uuid.uuid4().hex
    client = bearer("claim", "users", "default/acme", protocol=codec)
    for ns in ("users", "users/any", "default/acme"):
        assert as_ids(client.call("CLAIM", ns, name, "u1"))
    for ns in ("users2", "user", "Users", "default", "default/acme2", "default/acme/x", "nowhere"):
        assert is_forbidden(client, "OWNER", ns, name), ns
    assert is_forbidden(client, "MRELEASE", "u1", 2, "users", name, "users2", name)
    assert admin.call("OWNER", "users", name) == "u1"


def test_an_admin_with_scopes_has_no_say_beyond_them(bearer):
    client = bearer("admin", "users2", "users/acme")
    allowed = [
        ("IMPORT", "users/acme", "al", "u1"),
        ("ERASE", "users/acme", "al", "u1"),
        ("NSSET", "users2", "{}"),
        ("OPEN", "users2"),
        ("NSLIST", "users"),
        ("EXPORT", '{"namespace":"users/acme"}'),
    ]
    forbidden = [
        ("IMPORT", "users/other", "al", "u1"),
        ("INSPECT", "users/other", "al"),
        ("NSSET", "users", "{}"),
        ("NSCREATE", "users/acme"),
        ("NSLIST", "default"),
        ("CLOSE",),
        ("CLOSE", "users"),
        ("EXPORT",),
        ("EXPORT", '{"namespace":"users"}'),
        ("EXPORT", '{"namespace":"users/acme\\u0000x"}'),
        ("EXPORT", '{"namespace":"users/acme","namespace":"users"}'),
        ("QUARANTINE", "users/acme", "al"),
        ("TOKENCREATE", "more", '{"role":"admin"}'),
        ("TOKENLIST",),
        ("JOBS",),
        ("PURGE",),
    ]
    assert [words for words in allowed if error_word(client.call(*words))] == []
    assert [words for words in forbidden if not is_forbidden(client, *words)] == []


def test_reports_show_a_token_with_scopes_nothing_of_others(guarded, bearer):
    _, admin = guarded
    tenant = bearer("admin", "users/mine")
    admin.call("RESERVE", "users2/other", "hidden", "u1", 60000, "CLIENT", "10.1.2.3")
    admin.call("CLAIM", "users/mine", "shown", "u2")
    admin.call("CLOSE", "users2")

    def hot_for_the_admin_alone():
        admin.pipeline([("OWNER", "users2/other", "hidden")] * 200)
        before, between, after = (each.call("TOP") for each in (admin, tenant, admin))
        assert "hidden" not in between
        return "hidden" in before and "hidden" in after

    wait_until(hot_for_the_admin_alone, "a hot name")
    for command in ("TOPCLIENTS", "NSLIST", "STATUS"):
        assert "users2" in admin.call(command)
        assert "users2" not in tenant.call(command)
        assert document(tenant.call(command))["totals_only"]
    assert document(tenant.call("STATUS"))["names"] > 0
    assert [record["name"] for record in export(tenant, namespace="users/mine")] == ["shown"]
    admin.call("OPEN", "users2")


def test_a_damaged_file_of_tokens_opens_nothing_and_a_deleted_one_starts_afresh(daemon):
    admin = log_in(daemon.connect(), create_token(daemon, "root", "admin"))
    path = daemon.data / "tokens.json"
    sound = path.read_text()
    path.write_text(sound.replace("root", "toor"))
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "tokens stay as they were" in daemon.log(), "the reload to fail")
    assert (admin.call("PING"), error_word(daemon.call("PING"))) == ("PONG", "NOAUTH")
    daemon.stop()
    for damaged in (path.read_text(), ""):
        path.write_text(damaged)
        assert "tokens.json is damaged" in daemon.refusal()

    path.write_text(sound)
    daemon.start()
    assert error_word(daemon.call("PING")) == "NOAUTH"
    path.unlink()
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.call("PING") == "PONG", "the reload")
    assert create_token(daemon, "root", "admin")


def test_a_token_that_cannot_be_stored_is_not_made(daemon):
    (daemon.data / "tokens.json.new").mkdir()
    assert error_word(daemon.call("TOKENCREATE", "root", '{"role":"admin"}')) == "UNAVAILABLE"
    assert document(daemon.call("TOKENLIST")) == {"tokens": []}
