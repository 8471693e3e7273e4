"""The command line's reservations, commands on several names, and reports on them."""

import pytest

from harness.cli import Cli
from harness.ids import now_ms

HOUR_MS = 3_600_000


@pytest.fixture
def dibs(shared_daemon, ns):
    return Cli(shared_daemon, ns)


@pytest.fixture
def bare(shared_daemon):
    """Has no -n."""
    return Cli(shared_daemon)


def test_a_reservation_is_confirmed_under_its_id_and_no_cancel_frees_it(dibs):
    id_ = dibs("reserve", "Alice", "one", "--ttl", "1h").stdout.strip()
    record = dibs.json("lookup", "alice")
    assert (record["id"], record["state"]) == (id_, "reserved")
    assert record["expires_at"] == pytest.approx(now_ms() + HOUR_MS, abs=HOUR_MS / 2)
    assert dibs.json("claim", "alice", "two", exits=1) == {"ok": False, "reason": "reserved"}
    assert "under that id" in dibs("confirm", "alice", "one", "--id", "5", exits=1).stderr
    assert dibs.json("confirm", "alice", "one", "--id", id_) == {"ok": True, "id": id_}
    assert "not reserved" in dibs("cancel", "alice", "one", exits=1).stderr
    assert "expires_at" not in dibs.json("lookup", "alice")


def test_a_name_is_swapped_and_transferred(dibs):
    dibs("claim", "al", "one")
    dibs("claim", "bo", "two")
    assert "'bo' is claimed" in dibs("swap", "al", "bo", "one", exits=1).stderr
    refusal = {"ok": False, "reason": "not-holder", "index": 0, "name": "al"}
    assert dibs.json("swap", "al", "cy", "two", exits=1) == refusal
    swapped = dibs("swap", "al", "cy", "one").stdout.strip()
    assert int(dibs("transfer", "cy", "one", "two", "--id", swapped).stdout) > int(swapped)
    assert dibs("owner", "cy").stdout == "two\n"
    dibs("available", "al")


def test_suffixes_are_given_until_none_is_left(dibs):
    answers = [dibs.json("claim-suffix", "al", f"o{i}", "--digits", "1") for i in range(10)]
    assert sorted(answer["name"] for answer in answers) == [f"al#{i}" for i in range(10)]
    again = dibs("claim-suffix", "al", "o0", "--digits", "1").stdout
    assert again == "{name}\t{id}\n".format(**answers[0])
    assert "no free number" in dibs("claim-suffix", "al", "late", "--digits", "1", exits=1).stderr


def test_a_key_makes_a_late_repeat_harmless(dibs):  # P3
    dibs("claim", "al", "one")
    dibs("release", "al", "one", "--key", "k")
    dibs("claim", "al", "one")
    dibs("release", "al", "one", "--key", "k")
    assert dibs("owner", "al").stdout == "one\n"
    assert dibs.json("release", "al", "two", "--key", "k", exits=2)["error"] == "KEYREUSED"


def test_names_in_two_namespaces_go_together(bare, ns):  # P6
    other = f"{ns}-2"
    pairs = [ns, "al", other, "al@b.de"]
    ids = bare("mreserve", "one", *pairs, "--ttl", "1h").stdout.split()
    rival = ["mclaim", "two", ns, "cy", other, "AL@b.de"]
    assert bare(*rival, exits=1).stderr.startswith(f"dibs: 'AL@b.de' in '{other}' is reserved")
    assert bare.json(*rival, exits=1)["index"] == 1
    bare("-n", ns, "available", "cy")
    asked = {"namespaces": [ns, other], "names": ["al", "al@b.de"]}
    assert bare.json("mconfirm", "one", *pairs) == {"ok": True, "ids": ids} | asked
    assert bare.json("mcancel", "one", *pairs, exits=1)["cancelled"] == [False, False]
    released = bare("mrelease", "one", ns, "al", ns, "cy", exits=1).stdout
    assert released == f"yes\t{ns}\tal\nno\t{ns}\tcy\n"
    assert bare.json("mrelease", "one", other, "al@b.de")["released"] == [True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mclaim", "one"], "usage: dibs mclaim OWNER (NS NAME)..."),
        (["mclaim", "one", "default", "al", "bo"], "usage: dibs mclaim"),
        (["mreserve", "one", "default", "al"], "--ttl TIME"),
        (["mclaim", "one", *["default", "al"] * 17], "at most 16"),
        (["mclaim", "one", "default", "al", "nowhere", "bo"], "namespace"),
    ],
)
def test_wrong_pairs_exit_2(bare, arguments, cause):
    assert cause in bare(*arguments, exits=2).stderr


def test_a_limited_client_is_told_the_wait_and_shows_in_the_reports(daemon):
    dibs = Cli(daemon)
    assert dibs("top", "clients").stdout == ""
    dibs("namespace", "set", "default", "--reserve-rate", "3/h")
    reserve = ["reserve", "--ttl", "1h", "--client", "evil\x1b[2J"]
    for name in ("al", "bo", "cy"):
        dibs(*reserve, name, "one")
    limited = dibs.json(*reserve, "di", "one", exits=3)
    assert limited["error"] == "RATELIMIT"
    assert 0 < limited["wait_ms"] <= HOUR_MS / 3
    assert f"try again in {limited['wait_ms']} ms" in limited["message"]
    dibs("confirm", "al", "one")
    dibs("cancel", "bo", "one")

    [client] = dibs.json("top", "clients")["clients"]
    assert (client["reserved"], client["confirmed"], client["cancelled"]) == (3, 1, 1)
    heading, row = dibs("top", "clients").stdout.splitlines()
    assert row.isprintable()
    assert heading.split() == list(client)
    assert row[heading.index("reserved") :].split()[0] == "3"
    status = [line.split() for line in dibs("status").stdout.splitlines()]
    for key in ("names", "reservations", "confirmed", "cancelled"):
        assert [key, "1"] in status
