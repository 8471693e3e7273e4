"""`dibs audit` and `dibs quarantine`."""

import pytest

from harness.cli import Cli

FINDINGS = ["duplicates", "misplaced", "damaged", "miscounted", "gaps", "overlaps"]


@pytest.fixture
def dibs(daemon):
    cli = Cli(daemon)
    cli("claim", "alice", "one")
    cli("claim", "bob", "two")
    return cli


def assert_set_aside(dibs, name):
    assert "quarantined" in dibs("--timeout", "1s", "owner", name, exits=3).stderr  # P4


def test_a_clean_audit_exits_0_with_its_counts(dibs):
    dibs("reserve", "cy", "three", "--ttl", "1h")
    verdict = dibs.json("audit")
    expected = {"names": 2, "reservations": 1, "partial": False} | dict.fromkeys(FINDINGS, 0)
    assert verdict.items() >= expected.items()
    assert dibs.json("jobs")["audit"] == verdict
    result = dibs("audit")
    assert ["names", "2"] in map(str.split, result.stdout.splitlines())
    assert result.stderr == ""
    assert dibs("jobs").stdout.endswith(f"The last audit:\n{result.stdout}")
    assert dibs.json("audit", "--no-wait")["kind"] == "audit"


def test_an_audit_that_finds_damage_exits_1_though_it_is_partial(daemon, dibs):
    dibs("claim", "--file", "-", "one", input="".join(f"name-{i}\n" for i in range(20_000)))
    dibs("audit")  # which spills
    daemon.stop()
    largest = max(daemon.data.glob("rocksdb/*.sst"), key=lambda path: path.stat().st_size)
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 0x20
    largest.write_bytes(content)
    daemon.start(daemon.port)
    assert "found faults" in dibs("audit", exits=1).stderr
    verdict = dibs.json("audit", exits=1)
    assert (verdict["damaged"], verdict["partial"]) == (1, True)


def test_a_name_is_set_aside_listed_and_lifted(dibs):
    assert dibs("quarantine").stdout == "Nothing is quarantined.\n"
    hash_ = dibs.json("where", "alice")["hash"]
    listing = {"quarantines": [{"start": hash_, "end": hash_, "cause": "operator"}]}
    assert dibs.json("quarantine", "ALICE") == dibs.json("quarantine") == listing
    table = dibs("quarantine").stdout
    assert table.split() == ["start", "end", "cause", hash_, hash_, "operator"]
    assert dibs("ranges").stdout.endswith(f"Quarantined:\n{table}")
    assert_set_aside(dibs, "alice")
    assert dibs("owner", "bob").stdout == "two\n"  # P7
    assert dibs.json("quarantine", "alice", "--lift") == {"quarantines": []}
    assert dibs("owner", "alice").stdout == "one\n"


def test_choosing_the_holder_lifts_the_quarantine(dibs):
    first_id = dibs.json("lookup", "alice")["id"]
    dibs("quarantine", "alice", "--choose", "heir", exits=2)
    dibs("quarantine", "alice")
    report = dibs.json("quarantine", "alice", "--inspect")
    [copy] = report["copies"]
    assert (report["quarantined"], copy["owner"], copy["id"]) == (True, "one", first_id)
    report = dibs.json("quarantine", "alice", "--choose", "heir")
    [copy] = report["copies"]
    assert (report["quarantined"], copy["owner"]) == (False, "heir")
    assert dibs.json("lookup", "alice")["id"] == copy["id"]
    assert int(copy["id"]) > int(first_id)


def test_a_choice_in_a_tenant_lifts_that_tenants_name(daemon, dibs):
    tenant = Cli(daemon, "default/acme")
    dibs("quarantine", "alice")
    tenant("quarantine", "alice")
    tenant("quarantine", "alice", "--choose", "heir")
    assert tenant("owner", "alice").stdout == "heir\n"
    assert dibs.json("quarantine", "alice", "--inspect")["quarantined"]


@pytest.mark.parametrize("by_name_too", [False, True])
def test_a_choice_inside_a_quarantined_range_leaves_it_set_aside(dibs, by_name_too):
    start = dibs.json("where", "alice")["start"]
    if by_name_too:
        dibs("quarantine", "alice")
    dibs("quarantine", "--range", start)
    result = dibs("quarantine", "alice", "--choose", "heir", exits=1)
    assert "the holder is chosen, but" in result.stderr
    assert ["quarantined", "true"] in map(str.split, result.stdout.splitlines())
    assert_set_aside(dibs, "alice")
    dibs("quarantine", "alice", "--lift", exits=2)
    dibs("quarantine", "--range", start, "--lift")
    assert dibs("owner", "alice").stdout == "heir\n"


def test_what_misses_a_shard_says_so(daemon, dibs):  # P4, P7
    other = 1 - dibs.json("where", "alice")["shard"]
    daemon.stop()
    (daemon.data / f"journal/shard-{other}.a").unlink()
    daemon.start(daemon.port)
    assert dibs.json("audit", exits=3)["partial"]
    result = dibs("ranges")
    assert "unavailable" in result.stdout
    assert "partial" in result.stderr
    assert "partial" in dibs("top").stdout
    dibs("quarantine", "alice")
    assert "may have a copy" in dibs("quarantine", "alice", "--choose", "heir", exits=3).stderr
    assert_set_aside(dibs, "alice")


def test_a_copy_shows_its_owner_as_lookup_does(dibs):
    owner = b"\x1b[2J\n\xff\\x41\xe2\x80\xae\xc3\xa9"
    dibs("claim", "cy", owner)
    assert dibs("quarantine", "cy", "--inspect").stdout.endswith(dibs("owner", "cy").stdout)
    [copy] = dibs.json("quarantine", "cy", "--inspect")["copies"]
    assert copy["owner_hex"] == owner.hex()


def test_a_wrong_request_exits_2_and_sets_nothing_aside(dibs):
    for arguments, cause in [
        (["--lift"], "usage: dibs quarantine NAME --lift"),
        (["--inspect"], "usage: dibs quarantine NAME --inspect"),
        (["alice", "bob"], "usage: dibs quarantine NAME"),
        (["alice", "--range", "0"], "usage: dibs quarantine --range START"),
        (["alice", "--inspect", "--lift"], "--inspect does not go"),
        (["--range", "0", "--choose", "one"], "--choose does not go"),
        (["--range", "123"], "range"),
        (["--range", ""], "hex"),
    ]:
        assert cause in dibs.json("quarantine", *arguments, exits=2)["message"], arguments
    assert dibs.json("quarantine") == {"quarantines": []}
