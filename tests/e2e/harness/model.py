"""A reference model of the commands on names: dicts, one call at a time, and no shards."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Self

from harness.wire import Reply

Name = tuple[str, str]  # a namespace or tenant, and a name
NOT_HOLDER = "not-holder"
ERRORS = ("ERR", "BADNAME")


@dataclass(frozen=True)
class Policy:
    """Times are in milliseconds."""

    longest_hold: int
    key_life: int
    cool_down: int = 0
    exact: bool = False
    look_alike: bool = False
    reserved_words: tuple[str, ...] = ()

    def reserves(self, word: str) -> bool:
        if self.look_alike:
            return skeleton(word) in map(skeleton, self.reserved_words)
        return word in self.reserved_words


@dataclass(frozen=True)
class Call:
    command: str
    names: tuple[Name, ...]
    owner: str = ""
    to: str = ""
    ttl: int = 0
    id: str | None = None
    key: str | None = None
    force: bool = False


@dataclass(frozen=True)
class Unknown:
    """A value that the daemon picks, an id or a suffixed name, by the step that made it."""

    call: int
    step: int


@dataclass(frozen=True)
class Record:
    spelling: str
    owner: str
    id: Unknown
    since: int
    deadline: int | None  # None for a claim


@dataclass(frozen=True)
class Refusals:
    """Any one may be told: an error's word, or WHY's index and reason."""

    causes: frozenset[str | tuple[int, str]]


class RefusedError(Exception):
    """One step cannot be taken, for the reasons in its arguments."""


def skeleton(name: str) -> str:
    """The one likeness among the names that the tests use."""
    return name.lower().replace("rn", "m")


@dataclass
class Model:
    policies: dict[str, Policy]
    now: int = 0
    calls: int = field(default=0, compare=False)
    records: dict[Name, Record] = field(default_factory=dict)
    cooling: dict[Name, tuple[str, int]] = field(default_factory=dict)  # last holder, end
    keys: dict[str, tuple[Call, Reply, int]] = field(default_factory=dict)  # call, reply, end
    suffixes: dict[tuple[Name, str], Reply] = field(default_factory=dict)  # by stem and owner
    abandoned: set[Unknown] = field(default_factory=set)  # reservations that ended unconfirmed
    seen: dict[Unknown, str] = field(default_factory=dict)

    def clone(self) -> Self:
        return type(self)(**{name: copy(value) for name, value in vars(self).items()})

    def policy(self, name: Name) -> Policy:
        return self.policies[name[0].partition("/")[0]]

    def fold(self, name: Name) -> Name:
        return name if self.policy(name).exact else (name[0], name[1].lower())

    def counts(self) -> dict[str, int]:
        reservations = sum(record.deadline is not None for record in self.records.values())
        names = len(self.records) - reservations + len(self.suffixes)
        return {"names": names, "reservations": reservations}

    def pass_time(self, ms: int) -> None:
        self.now += ms
        for name, record in list(self.records.items()):
            if record.deadline is not None and record.deadline <= self.now:
                self.drop(name)
        self.cooling = {name: rest for name, rest in self.cooling.items() if rest[1] > self.now}
        self.keys = {key: kept for key, kept in self.keys.items() if kept[2] > self.now}

    def run(self, call: Call) -> Reply:
        self.calls += 1
        if call.command in ("OWNER", "LOOKUP", "AVAILABLE"):
            return self.read(call)
        if call.key in self.keys:
            return self.recall(call, *self.keys[call.key][:2])
        before = self.clone()
        reply = self.change(call)
        if isinstance(reply, Refusals):
            vars(self).update(vars(before))  # P6
        elif call.key and (any(reply) if isinstance(reply, list) else reply):
            self.keys[call.key] = (call, reply, self.now + self.policy(call.names[0]).key_life)
        return reply

    def read(self, call: Call) -> Reply:
        if call.command == "AVAILABLE":
            return [int(not any(self.obstacles(call, self.fold(name)))) for name in call.names]
        record = self.records.get(self.fold(call.names[0]))
        if record is None:
            return None
        if call.command == "OWNER":
            return None if record.deadline else record.owner
        shown = {"name": record.spelling, "owner": record.owner, "id": record.id}
        if record.deadline:
            return shown | {"state": "reserved", "expires-at": record.deadline}
        return shown | {"state": "claimed"}

    def recall(self, call: Call, first: Call, reply: Reply) -> Reply:
        if call != first:
            return Refusals(frozenset(["KEYREUSED"]))
        if not call.command.endswith("RESERVE"):
            return reply
        ids = reply if isinstance(reply, list) else [reply]
        ended = frozenset((at, NOT_HOLDER) for at, id_ in enumerate(ids) if id_ in self.abandoned)
        return Refusals(ended) if ended else reply

    def change(self, call: Call) -> Reply:
        if call.command == "CLAIMSUFFIX":
            fresh = [Unknown(self.calls, 0), Unknown(self.calls, 1)]
            return self.suffixes.setdefault((call.names[0], call.owner), fresh)
        replies = []
        causes: set[str | tuple[int, str]] = set()
        for index, verb in enumerate(self.verbs(call)):
            try:
                replies.append(self.step(verb, call, index))
            except RefusedError as refused:
                causes |= {why if why in ERRORS else (index, why) for why in refused.args}
        if causes:
            return Refusals(frozenset(causes))
        return replies if call.command.startswith("M") else replies[-1]

    def verbs(self, call: Call) -> list[str]:
        """What a call does to each of its names."""
        if call.command != "SWAP":
            return [call.command.removeprefix("M")] * len(call.names)
        old, new = map(self.fold, call.names)
        if old == new:
            return ["RESPELL"]
        stands = (record := self.held(call, new)) and not record.deadline
        return ["RELEASE" if stands or self.held(call, old) else "REFUSE", "CLAIM"]

    def held(self, call: Call, name: Name) -> Record | None:
        record = self.records.get(name)
        if record and record.owner == call.owner and call.id in (None, self.seen.get(record.id)):
            return record
        return None

    def step(self, verb: str, call: Call, index: int) -> Reply:
        place, spelling = call.names[1 if verb == "RESPELL" else index]
        name = self.fold((place, spelling))
        fresh = Record(spelling, call.owner, Unknown(self.calls, index), self.now, None)
        if verb == "TRANSFER" and name in self.records and self.records[name].owner == call.to:
            return self.records[name].id
        if record := self.held(call, name):
            return self.holders_step(verb, call, name, record, fresh)
        if verb in ("CLAIM", "RESERVE"):
            return self.grant(call, name, fresh)
        if verb in ("RELEASE", "CANCEL"):
            return 0
        raise RefusedError(NOT_HOLDER)

    def holders_step(self, verb: str, call: Call, name: Name, old: Record, fresh: Record) -> Reply:
        match verb:
            case "CLAIM" | "CONFIRM":
                return self.put(name, replace(old, deadline=None))
            case "RESERVE":
                return self.extend(call, name, old)
            case "CANCEL" if old.deadline is None:
                return 0
            case "CANCEL" | "RELEASE":
                return self.give_up(call, name)
            case "TRANSFER":
                self.guard(call, name, call.to)
                self.drop(name)
                if name in self.cooling:
                    self.cooling[name] = (call.to, self.cooling[name][1])
                return self.put(name, replace(old, owner=call.to, id=fresh.id))
            case "RESPELL" if fresh.spelling != old.spelling:
                self.guard(call, name, call.owner)
                return self.put(name, replace(old, spelling=fresh.spelling))
        return old.id

    def obstacles(self, call: Call, name: Name) -> Iterator[str]:
        """What stands in the way of a new grant."""
        if record := self.records.get(name):
            yield "reserved" if record.deadline else "claimed"
        if call.force:
            return
        if not record and name in self.cooling and self.cooling[name][0] != call.owner:
            yield "cooling"
        if self.resembles_anothers(name, call.owner):
            yield "look-alike"
        if self.policy(name).reserves(name[1]):
            yield "BADNAME"
        if call.ttl > self.policy(name).longest_hold:
            yield "ERR"

    def resembles_anothers(self, name: Name, owner: str) -> bool:
        holders = {other: last for other, (last, _) in self.cooling.items()}
        holders |= {other: record.owner for other, record in self.records.items()}
        return self.policy(name).look_alike and any(
            other != name and other[0] == name[0] and skeleton(other[1]) == skeleton(name[1])
            for other, holder in holders.items()
            if holder != owner
        )

    def guard(self, call: Call, name: Name, owner: str) -> None:
        if not call.force and self.resembles_anothers(name, owner):
            raise RefusedError("look-alike")

    def grant(self, call: Call, name: Name, record: Record) -> Unknown:
        if obstacles := list(self.obstacles(call, name)):
            raise RefusedError(*obstacles)
        if name in self.cooling and self.cooling[name][0] != call.owner:
            del self.cooling[name]
        return self.put(name, replace(record, deadline=self.now + call.ttl if call.ttl else None))

    def extend(self, call: Call, name: Name, record: Record) -> Unknown:
        if record.deadline is None:
            return record.id
        wanted = self.now + call.ttl
        if not call.force:
            wanted = min(wanted, record.since + self.policy(name).longest_hold)
        return self.put(name, replace(record, deadline=max(record.deadline, wanted)))

    def put(self, name: Name, record: Record) -> Unknown:
        self.records[name] = record
        if record.deadline is None:
            self.cooling.pop(name, None)
        return record.id

    def drop(self, name: Name) -> Record:
        record = self.records.pop(name)
        if record.deadline:
            self.abandoned.add(record.id)
        return record

    def give_up(self, call: Call, name: Name) -> int:
        record, cool_down = self.drop(name), self.policy(name).cool_down
        if call.force:
            self.cooling.pop(name, None)
        elif cool_down and record.deadline is None:
            self.cooling[name] = (call.owner, self.now + cool_down)
        return 1

    def agrees(self, expected: Reply, reply: Reply) -> bool:
        """Learns each Unknown at first sight. No two of them may be equal (P5)."""
        match expected, reply:
            case Refusals(), Refusals():
                return bool(reply.causes <= expected.causes)
            case Unknown(), str():
                if expected not in self.seen and reply not in self.seen.values():
                    self.seen[expected] = reply
                return bool(self.seen.get(expected) == reply)
            case list(), list():
                return len(expected) == len(reply) and all(map(self.agrees, expected, reply))
            case dict(), dict():
                return expected.keys() == reply.keys() and all(
                    self.agrees(value, reply[key]) for key, value in expected.items()
                )
        return bool(expected == reply)
