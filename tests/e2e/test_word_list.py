"""The main job, on real input: rival owners claim a whole dictionary, through a kill -9."""

import unicodedata
from pathlib import Path

from harness.binary import BINARY
from harness.ledger import REPLY_BYTES
from harness.load import Load, run_all, start_all, wait_for_bytes
from harness.resp import RESP2, RESP3

WORDS = Path("/usr/share/dict/american-english-insane")


def fold(word):
    """Python's own Unicode tables, not ICU's."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFD", word).casefold())


def test_every_word_ends_with_one_holder_and_its_first_id(new_daemon):
    """P1, P2, P3, P5"""
    words = WORDS.read_text(encoding="utf-8").splitlines()
    assert len(words) == 663_473
    names = [fold(word) for word in words]
    # Two owners race neck and neck, and the third meets them head on.
    owners = [("ann", RESP2, 1), ("bob", RESP3, 1), ("cy", BINARY, -1)]
    loads = [
        Load((("CLAIM", "default", word, owner) for word in words[::step]), protocol)
        for owner, protocol, step in owners
    ]
    daemon = new_daemon(memory="96M")
    daemon.init()
    daemon.start()

    start_all(daemon, loads)
    wait_for_bytes(loads, len(words) // 2 * REPLY_BYTES)
    daemon.kill()
    before = [load.replies() for load in loads]
    assert 0 < sum(map(len, before)) < 3 * len(words), "the kill must come part-way"
    daemon.start()
    after = run_all(daemon, loads)

    holders = {}
    for (owner, _, step), first, retried in zip(owners, before, after, strict=True):
        changed = sum(old != new for old, new in zip(first, retried, strict=False))
        assert changed == 0, f"{owner} was told something else before the kill"
        for name, id_ in zip(names[::step], retried, strict=True):
            if id_ is not None:
                assert holders.setdefault(name, (owner, int(id_))) == (owner, int(id_)), name
    assert len(holders) == len(set(names)) == daemon.status()["names"]
    assert len({id_ for _, id_ in holders.values()}) == len(holders)
    assert len({owner for owner, _ in holders.values()}) > 1
    assert all(daemon.counters("spills"))
    assert all(daemon.counters("cold_reads"))
    daemon.assert_within_budget()
