"""Seeded random histories of every command on names, amid moves, against the model (P1-P6).

Time leaps by whole hours and every duration ends on a half hour, so the seconds that a test takes
decide nothing. A call that a kill leaves unanswered may or may not have happened, so each possible
model is kept until a reply rules it out.
"""

import random
from collections import Counter, deque
from dataclasses import replace

import pytest

from harness.binary import BINARY
from harness.clock import HOUR
from harness.daemon import SMALLEST
from harness.ids import now_ms
from harness.ledger import Ledger
from harness.load import Load, wait_for_bytes
from harness.model import Call, Model, Policy, Refusals
from harness.ranges import assert_sound, random_move, report, wait_for_rest
from harness.requests import HOUR_MS, create_namespace, set_policy
from harness.resp import RESP2, RESP3
from harness.waiting import wait_until
from harness.wire import Error, as_map, refusal

HALF_HOUR_MS = HOUR_MS // 2
PLAIN = Policy(longest_hold=5 * HALF_HOUR_MS, key_life=7 * HALF_HOUR_MS)
POLICIES = {
    "plain": PLAIN,
    "guarded": replace(PLAIN, look_alike=True, cool_down=3 * HALF_HOUR_MS),
    "exact": replace(PLAIN, exact=True, cool_down=HALF_HOUR_MS),
}
PLACES = [*POLICIES, "guarded/acme"]
WORDS = ["corn", "com", "ann"]
OWNERS = ["u1", "u2", "u3"]
SEVERAL = ["MCLAIM", "MRESERVE", "MCONFIRM", "MCANCEL", "MRELEASE"]
TAKE_ID = ["CONFIRM", "CANCEL", "RELEASE", "TRANSFER"]
READS = ["OWNER", "LOOKUP", "AVAILABLE"]
COMMANDS = [*SEVERAL, *TAKE_ID, *READS, "CLAIM", "RESERVE", "SWAP", "CLAIMSUFFIX"]
# Without these, nearly every name would soon be claimed for good.
FAVOURED = ["RELEASE", "MRELEASE", "MRELEASE", "RESERVE"]


def words_of(call):
    ttl = [call.ttl] if call.ttl else []
    if call.command in SEVERAL:
        names = [word for name in call.names for word in name]
        arguments = [call.owner, *ttl, len(call.names), *names]
    else:
        names = [spelling for _, spelling in call.names]
        arguments = [call.names[0][0], *names, *filter(None, [call.owner, call.to]), *ttl]
    options = [
        *(["ID", call.id] if call.id else []),
        *(["KEY", call.key] if call.key else []),
        *(["FORCE"] if call.force else []),
        *([] if call.command in READS else ["WHY"]),
    ]
    return [call.command, *arguments, *options]


class Author:
    """Makes up calls. It looks at a model, so that many of them are by a name's holder."""

    def __init__(self, rng):
        self.rng = rng
        self.keyed = deque(maxlen=30)

    def names(self, command):
        rng, place = self.rng, self.rng.choice(PLACES)
        if command == "CLAIMSUFFIX":
            return ((place, f"stem-{PLACES.index(place)}"),)
        count = rng.randint(1, 4) if command in [*SEVERAL, "AVAILABLE"] else 1 + (command == "SWAP")
        places = rng.choices(PLACES, k=count) if command in SEVERAL else [place] * count
        return tuple((at, rng.choice([str.lower, str.title])(rng.choice(WORDS))) for at in places)

    def call(self, model):
        rng = self.rng
        if self.keyed and rng.random() < 0.15:
            call = rng.choice(self.keyed)
            return replace(call, owner=rng.choice(OWNERS)) if rng.random() < 0.2 else call
        command = rng.choice(COMMANDS + FAVOURED)
        call = Call(command, self.names(command))
        return call if command in READS else self.with_options(call, model)

    def with_options(self, call, model):
        rng, record = self.rng, model.records.get(model.fold(call.names[0]))
        ids = [record and model.seen.get(record.id), "1", None, None]
        call = replace(
            call,
            owner=record.owner if record and rng.random() < 0.7 else rng.choice(OWNERS),
            to=rng.choice(OWNERS) if call.command == "TRANSFER" else "",
            ttl=rng.choice([1, 1, 3, 5, 7]) * HALF_HOUR_MS * call.command.endswith("RESERVE"),
            id=rng.choice(ids) if call.command in TAKE_ID else None,
            key=f"{rng.getrandbits(64):x}" if rng.random() < 0.3 else None,
            force=rng.random() < 0.05,
        )
        if call.key:
            self.keyed.append(call)
        return call


class History:
    def __init__(self, daemon, clock, seed, protocol):
        self.daemon, self.clock, self.protocol = daemon, clock, protocol
        self.rng = random.Random(seed)
        self.author = Author(self.rng)
        self.models = [Model(dict(POLICIES))]
        self.ballast = Ledger()
        self.start_ms = now_ms()
        self.successes = Counter()
        self.client = daemon.connect(protocol)
        for name, policy in POLICIES.items():
            create_namespace(
                self.client,
                name,
                fold="exact" if policy.exact else "casefold",
                look_alike="on" if policy.look_alike else "off",
                longest_hold=f"{policy.longest_hold}ms",
                key_life=f"{policy.key_life}ms",
                cool_down=f"{policy.cool_down}ms" if policy.cool_down else 0,
            )

    def in_models_terms(self, call, reply):
        if isinstance(reply, Error):
            return Refusals(frozenset([refusal(reply) if reply.word == "TAKEN" else reply.word]))
        if call.command == "LOOKUP" and reply:
            reply = as_map(reply)
            if "expires-at" in reply:
                since_start = reply["expires-at"] - self.start_ms
                reply["expires-at"] = round(since_start / HALF_HOUR_MS) * HALF_HOUR_MS
        return reply

    def hear(self, call, reply):
        print(*words_of(call), "->", reply)  # pytest shows the history if the test fails
        reply = self.in_models_terms(call, reply)
        expected = [model.run(call) for model in self.models]
        pairs = zip(self.models, expected, strict=True)
        self.models = [model for model, answer in pairs if model.agrees(answer, reply)]
        assert self.models, f"{call} got {reply}, and not one of {expected}"
        self.successes[call.command] += bool(reply) and not isinstance(reply, Refusals)

    def ask(self, calls):
        for call, reply in zip(calls, self.client.pipeline(map(words_of, calls)), strict=True):
            self.hear(call, reply)

    def make_up(self, count):
        return [self.author.call(self.models[0]) for _ in range(count)]

    def converse(self):
        self.ask(self.make_up(self.rng.choice([1, 1, 1, 5, 20])))

    def audit(self):
        names = [(at, word) for at in PLACES for word in WORDS + [word.title() for word in WORDS]]
        self.ask([Call(read, (name,)) for name in names for read in ("LOOKUP", "AVAILABLE")])

        def counts_agree():
            status = self.daemon.status()
            status["names"] -= len(self.ballast.ids)
            return any(model.counts().items() <= status.items() for model in self.models)

        wait_until(counts_agree, f"counts such as {self.models[0].counts()}")

    def leap(self):
        print("an hour passes")
        self.clock.advance(HOUR)
        for model in self.models:
            model.pass_time(HOUR_MS)

    def amend(self):
        name = self.rng.choice(list(POLICIES))
        words = self.rng.sample(WORDS, self.rng.randrange(2))
        print(name, "reserves", words)
        set_policy(self.client, name, reserved_words=words)
        for model in self.models:
            model.policies[name] = replace(POLICIES[name], reserved_words=tuple(words))

    def spill(self):
        print("a spill")
        self.ballast.claim_until_spilled(self.daemon)

    def move(self):
        """Does not wait for it, so that whatever comes next meets it under way."""
        wait_for_rest(self.daemon)
        words = random_move(self.daemon, self.rng)
        if self.rng.random() < 0.3:
            report(self.daemon, "SPLIT", words[1])
        print(*words)
        report(self.daemon, *words)

    def doubt(self, call):
        print(*words_of(call), "-> no reply")
        for model in list(self.models):
            happened = model.clone()
            happened.run(call)
            model.calls += 1
            if happened not in self.models:
                self.models.append(happened)

    def crash(self):
        calls = self.make_up(8)
        load = Load(map(words_of, calls), self.protocol)
        load.start(self.daemon)
        wait_for_bytes([load], self.rng.randrange(3))
        self.daemon.kill()
        replies = load.replies()
        for call, reply in zip(calls, replies, strict=False):
            self.hear(call, reply)
        for call in calls[len(replies) :]:
            self.doubt(call)
        self.daemon.start()
        self.daemon.wait_for_sagas()
        self.client = self.daemon.connect(self.protocol)
        self.audit()


@pytest.fixture
def idle_daemon(new_daemon):
    daemon = new_daemon(reactors=3, memory=SMALLEST)
    daemon.init()
    return daemon


@pytest.mark.parametrize(("seed", "wire"), list(enumerate([RESP2, RESP3, BINARY])), ids=range(3))
def test_a_random_history_agrees_with_the_model(clock, daemon, seed, wire):
    history = History(daemon, clock, seed, wire)
    events = [history.converse] * 500 + [history.leap] * 30 + [history.amend] * 8
    events += [history.crash] * 8 + [history.spill] * 2 + [history.move] * 12
    history.rng.shuffle(events)
    for event in events:
        event()
    history.audit()
    assert_sound(daemon)
    assert all(history.successes[command] for command in COMMANDS), history.successes
