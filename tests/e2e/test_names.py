"""Which spellings the daemon takes for one name. The unit tests try folding in depth."""

from harness.wire import error_word

ONE_NAME = [
    ("\u00e9", "e\u0301"),
    ("\ufb01", "fi"),
    ("\uff21", "a"),
    ("\u00df", "ss"),
    ("\u03c2", "\u03c3"),
    ("\u1d2e", "b"),
    ("a\u200db", "ab"),
    ("\u03b1\u0345\u0301", "\u03b1\u0301\u0345"),
    ("  Mary \u00a0Ann\u3000", "mary ann"),
    ("N" * 255, "n" * 255),
]
TWO_NAMES = [("\u00e9", "e"), ("\u0130", "i"), ("\u0430", "a"), ("rn", "m"), ("a b", "ab")]
IMPOSSIBLE = [
    *("a\u202eb", "a\u2065b", "\u200b", "\u3164", "\ua7cb", "\ufdfa" * 8),
    *("", " ", "a\0b", "a\r\nb", "\x1b[2J", "n" * 256, "n" + " " * 1024),
    *(b"\xff", b"\xc0\xaf", b"\xed\xa0\x80"),
]


def test_spellings_that_fold_alike_are_one_name(client, ns):
    for first, second in ONE_NAME:
        assert client.call("CLAIM", ns, first, "u1").isdigit()
        assert client.call("CLAIM", ns, second, "u2") is None, ascii(second)


def test_spellings_that_only_look_alike_are_two_names(client, ns):
    for pair in TWO_NAMES:
        for owner, name in enumerate(pair):
            assert client.call("CLAIM", ns, name, owner) is not None, ascii(name)


def test_a_claim_of_an_impossible_name_is_refused_in_plain_text(client, ns):
    for name in IMPOSSIBLE:
        reply = client.call("CLAIM", ns, name, "u1")
        assert error_word(reply) == "BADNAME", ascii(name)
        assert reply.message
        assert reply.message.isprintable()


def test_a_read_of_an_impossible_name_is_a_plain_no(client, ns):
    for name in IMPOSSIBLE:
        assert client.call("OWNER", ns, name) is None, ascii(name)
        assert client.call("LOOKUP", ns, name) is None, ascii(name)
    assert client.call("AVAILABLE", ns, *IMPOSSIBLE, "free") == [0] * len(IMPOSSIBLE) + [1]
