"""`dibs namespace`, and the policy as the other commands meet it."""

import uuid

import pytest

from harness.cli import Cli

DAY_MS = 86_400_000
WORDS = ["admin", "help desk", "zoë"]


@pytest.fixture
def dibs(shared_daemon):
    return Cli(shared_daemon)


@pytest.fixture
def fresh():
    """The name of a namespace that does not exist."""
    return uuid.uuid4().hex


def test_every_setting_has_an_option(dibs, fresh):
    options = (
        "--fold exact --look-alike on --min-length 2 --max-length 9 --characters [a-z] "
        "--reserved-words root,,www --longest-hold 2d --cool-down 30d --key-life 3d "
        "--reserve-rate 5/s"
    )
    policy = dibs.json("namespace", "create", fresh, *options.split())
    expected = {
        "name": fresh,
        "fold": "exact",
        "look_alike": True,
        "min_length": 2,
        "max_length": 9,
        "characters": "[a-z]",
        "reserved_words": ["root", "www"],
        "longest_hold_ms": 2 * DAY_MS,
        "cool_down_ms": 30 * DAY_MS,
        "key_life_ms": 3 * DAY_MS,
        "reserve_rate": "5/s",
    }
    assert policy.items() >= expected.items()
    assert dibs.json("namespace", "list", fresh) == policy
    shown = dibs("namespace", "list", fresh).stdout.splitlines()
    assert ["reserved_words", "root,www"] in map(str.split, shown)
    heading, *rows = map(str.split, dibs("namespace", "list").stdout.splitlines())
    [row] = (dict(zip(heading, row, strict=True)) for row in rows if row[0] == fresh)
    assert row["reserved_word_count"] == "2"


def test_words_are_added_removed_and_cleared(dibs, fresh):
    def words_after(*options, **more):
        return dibs.json("namespace", "set", fresh, *options, **more)["reserved_words"]

    dibs("namespace", "create", fresh)
    assert words_after("--reserve-words", "a, b", "--reserve-words-file", "-", input="c\n") == [
        "a",
        "b",
        "c",
    ]
    assert words_after("--unreserve-words", "a", "--unreserve-words-file", "-", input="b") == ["c"]
    assert words_after("--reserved-words", "") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_words_is_read_as_people_save_it(dibs, fresh, tmp_path, encoding):
    path = tmp_path / "words.txt"
    path.write_bytes(" \r\n\r\n\t".join(WORDS).encode(encoding))
    policy = dibs.json("namespace", "create", fresh, "--fold=exact", "--reserved-words-file", path)
    assert policy["reserved_words"] == WORDS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(
            b"admin\n\nRen\xe9e\n", "words.txt:3: the line is not valid UTF-8", id="latin-1"
        ),
        pytest.param(b"word\n" * 100_000, "over 512 KiB", id="too-large"),
        pytest.param(b" \r\n", "has no words", id="empty"),
    ],
)
def test_a_bad_file_of_words_makes_no_namespace(dibs, fresh, tmp_path, content, cause):
    path = tmp_path / "words.txt"
    path.write_bytes(content)
    assert (
        cause in dibs("namespace", "create", fresh, "--reserved-words-file", path, exits=2).stderr
    )
    assert dibs.json("namespace", "list", fresh, exits=2)["error"] == "NONAMESPACE"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["create"], "usage: dibs namespace create NS"),
        (["create", "x", "{}"], "usage: dibs namespace create NS"),
        (["create", "x", "--preset", "nickname"], "preset"),
        (["create", "x", "--characters", b"\xff"], "--characters must be UTF-8"),
        (["create", "x", "--reserved-words-file", "/nonexistent/words"], "No such file"),
        (["create", "x", "--reserve-words-file=-", "--unreserve-words-file=-"], "only one list"),
        (["set", "default"], "usage: dibs namespace set NS --SETTING"),
        (["set", "default", "--fold", "exact"], "--fold does not go"),
        (["set", "default", "--cool-down", "soon"], "cool-down"),
        (["list", "-n", "default"], "--namespace does not go"),
    ],
)
def test_a_wrong_request_exits_2_with_its_cause(dibs, arguments, cause):
    assert cause in dibs("namespace", *arguments, exits=2, input="a").stderr


def test_policy_refuses_with_its_reason_and_force_skips_it(shared_daemon, dibs, fresh):
    dibs("namespace", "create", fresh, "--look-alike=on", "--cool-down=1d", "--reserved-words=root")
    dibs = Cli(shared_daemon, fresh)
    dibs("claim", "modem", "one")
    dibs("claim", "gone", "one")
    dibs("release", "gone", "one")
    assert "looks like" in dibs("claim", "rnodem", "two", exits=1).stderr
    assert "last holder" in dibs("claim", "gone", "two", exits=1).stderr
    assert dibs.json("claim", "root", "two", exits=2)["error"] == "BADNAME"
    dibs("claim", "root", "two", "--force")
    dibs("claim", "--file", "-", "two", "--force", input="rnodem\ngone\n")
