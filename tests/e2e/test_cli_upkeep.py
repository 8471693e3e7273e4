"""The commands for closing, erasure, backup and access."""

import os

from harness.access import make_certificate
from harness.cli import Cli
from harness.daemon import program, run
from harness.requests import create_namespace


def stored_bytes(daemon):
    return b"".join(path.read_bytes() for path in daemon.data.rglob("*") if path.is_file())


def test_status_says_what_is_closed(daemon):
    dibs = Cli(daemon)
    create_namespace(daemon, "users")
    assert "'users' is closed" in dibs("close", "-n", "users").stdout
    assert "'users' is closed" in dibs("status").stderr
    assert "closed" in dibs("owner", "-n", "users", "bob", "--timeout", "50ms", exits=3).stderr
    dibs("owner", "bob", exits=1)
    assert dibs.json("close")["closed"]
    assert "every namespace is closed" in dibs("status").stderr
    assert dibs("open").stdout == "every namespace is open\n"
    assert dibs("status").stderr == ""


def test_an_owner_is_erased_from_every_file(daemon):
    dibs = Cli(daemon)
    for name in ("zyxwv-1", "zyxwv-2", "zyxwv-3"):
        dibs("claim", name, "qponm")
    dibs("claim", "stays", "other")
    dibs("erase", "zyxwv-1", "other", exits=1)
    dibs("erase", "zyxwv-1", "qponm")
    theirs = dibs("export", "--owner", "qponm").stdout
    assert dibs.json("erase", "--file", "-", input=theirs * 2) == {
        "erased": 2,
        "absent": 2,
        "refused": 0,
    }
    assert b"zyxwv" in stored_bytes(daemon)
    assert dibs.json("purge")["state"] == "done"
    stored = stored_bytes(daemon)
    assert b"zyxwv" not in stored
    assert b"qponm" not in stored
    assert dibs("owner", "stays").stdout == "other\n"


def test_a_backup_goes_to_a_folder_beside_the_caller(daemon, tmp_path):
    dibs = Cli(daemon)
    dibs("claim", "bob", "u1")
    assert dibs.json("backup", "saved", cwd=tmp_path)["backup"]["files"] > 0
    checked = daemon.run("check", "--backup", tmp_path / "saved")
    assert checked.returncode == 0, checked


def test_tokens_are_made_presented_and_revoked(daemon, tmp_path):
    dibs = Cli(daemon)
    admin = tmp_path / "admin"
    admin.write_text(dibs("token", "create", "boss", "--role", "admin").stdout)
    assert dibs.json("status", exits=2)["error"] == "NOAUTH"
    as_admin = ("--token-file", admin)
    made = dibs.json(*as_admin, "token", "create", "app", "--role=claim", "--scopes=default/acme")
    as_app = {"env": os.environ | {"DIBS_TOKEN": made["token"]}}
    dibs("claim", "-n", "default/acme", "bob", "u1", **as_app)
    assert dibs.json("claim", "bob", "u1", exits=2, **as_app)["error"] == "NOPERM"
    denied = dibs.json("import", "-", input="name,owner\nal,1\n", exits=2, **as_app)
    assert denied["error"] == "NOPERM"

    listed = dibs(*as_admin, "token", "list", **as_app).stdout
    assert "default/acme" in listed
    assert made["token"] not in listed
    dibs(*as_admin, "token", "revoke", "app")
    dibs(*as_admin, "token", "revoke", "app", exits=1)
    assert dibs.json("id", exits=2, **as_app)["error"] == "NOAUTH"
    admin.write_text("two words")
    assert "one token" in dibs(*as_admin, "status", exits=2).stderr


def test_tls_is_verified_and_a_unix_socket_serves(idle_daemon, tmp_path):
    idle_daemon.memory = None  # TLS needs more than the least
    certificate = make_certificate(tmp_path)
    socket = idle_daemon.data.parent / "socket"
    idle_daemon.launch(*certificate.flags, "--unix", str(socket))
    idle_daemon.wait_until_ready()
    dibs = Cli(idle_daemon)
    trusting = ("--tls-ca", certificate.path)
    dibs(*trusting, "import", "-", input="name,owner\nbob,u1\n")
    for flags in (["--tls"], [*trusting, "--tls-name", "elsewhere"]):
        assert "certificate" in dibs(*flags, "status", exits=3).stderr
    assert run(program("dibs"), "--server", f"unix:{socket}", "owner", "bob").stdout == "u1\n"
