"""The binary protocol of docs/protocol.md. It takes commands and gives replies as RESP3 would."""

import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import IO

from harness.wire import Error, Protocol, Reply, Request, Word, read_exactly, to_bytes, to_text

HELLO_KIND = 0xDB
OK, NO = 0, 1
ERROR_WORDS = {
    16: "ERR",
    17: "BADNAME",
    18: "NONAMESPACE",
    19: "KEYREUSED",
    20: "NOAUTH",
    21: "NOPERM",
    32: "TRYAGAIN",
    33: "UNAVAILABLE",
    34: "RATELIMIT",
}
REASONS = {
    1: "claimed",
    2: "not-holder",
    3: "not-claimed",
    4: "reserved",
    5: "cooling",
    6: "look-alike",
}
STATES = {1: "claimed", 2: "reserved"}


class Op(IntEnum):
    CLAIM = 1
    RELEASE = 2
    OWNER = 3
    LOOKUP = 4
    AVAILABLE = 5
    NEXTID = 6
    STATUS = 7
    ACCEPTCLOCK = 8
    RESERVE = 9
    CONFIRM = 10
    CANCEL = 11
    MCLAIM = 12
    MRESERVE = 13
    MCONFIRM = 14
    MCANCEL = 15
    MRELEASE = 16
    SWAP = 17
    TRANSFER = 18
    CLAIMSUFFIX = 19
    NSCREATE = 20
    NSSET = 21
    NSLIST = 22
    TOPCLIENTS = 23
    IMPORT = 42
    ERASE = 43
    CLOSE = 44
    OPEN = 45
    LOGIN = 49


class Tag(IntEnum):
    NAMESPACE = 1
    NAME = 2
    OWNER = 3
    ID = 4
    COUNT = 5
    AFTER = 6
    WHY = 7
    TTL = 8
    CLIENT = 9
    KEY = 10
    FORCE = 11
    TO = 12
    DIGITS = 13
    SETTINGS = 14
    DRYRUN = 18
    UNTIL = 21
    SECRET = 23
    MESSAGE = 128
    REASON = 129
    STATE = 130
    FLAGS = 131
    IDS = 132
    JSON = 133
    INDEX = 134
    EXPIRES_AT = 135
    WAIT = 136
    CHANGED = 137
    DIGEST = 138


@dataclass(frozen=True)
class Refusal:
    """A NO. RESP would say nil, 0 or TAKEN, depending on the request."""

    index: int
    reason: str


def head(kind: int, length: int) -> bytes:
    return (kind | length << 8).to_bytes(4, "little")


def item(kind: int, *body: bytes) -> bytes:
    joined = b"".join(body)
    return head(kind, len(joined)) + joined


def field(tag: Tag, value: Word) -> bytes:
    if tag in (Tag.ID, Tag.COUNT, Tag.AFTER, Tag.TTL, Tag.DIGITS, Tag.UNTIL):
        return item(tag, int(value).to_bytes(8, "little"))
    return item(tag, to_bytes(value))


def hello(version: int = 1) -> bytes:
    return item(HELLO_KIND, b"dib", bytes([version]))


def argument_tags(command: str, words: Request) -> list[Tag | None]:
    """Of the words before the options. RESP's count of names has none."""
    name = [Tag.NAMESPACE, Tag.NAME]
    match command:
        case "CLAIM" | "RELEASE" | "CONFIRM" | "CANCEL" | "CLAIMSUFFIX" | "IMPORT" | "ERASE":
            return [*name, Tag.OWNER]
        case "RESERVE":
            return [*name, Tag.OWNER, Tag.TTL]
        case "SWAP":
            return [*name, Tag.NAME, Tag.OWNER]
        case "TRANSFER":
            return [*name, Tag.OWNER, Tag.TO]
        case "MCLAIM" | "MCONFIRM" | "MCANCEL" | "MRELEASE":
            return [Tag.OWNER, None, *name * int(words[1])]
        case "MRESERVE":
            return [Tag.OWNER, Tag.TTL, None, *name * int(words[2])]
        case "NSCREATE" | "NSSET" | "NSLIST":
            return [Tag.NAMESPACE, Tag.SETTINGS]
        case "LOGIN":
            return [Tag.SECRET]
        case "NEXTID":
            return [Tag.COUNT] * (len(words) % 2)
    return [Tag.NAMESPACE, *[Tag.NAME] * (len(words) - 1)]


def encode(command: str, *words: Word) -> bytes:
    tags = argument_tags(command, words)
    fields = [field(tag, word) for tag, word in zip(tags, words, strict=False) if tag]
    options = iter(words[len(tags) :])
    for keyword in options:
        tag = Tag[str(keyword)]
        is_switch = tag in (Tag.WHY, Tag.FORCE, Tag.DRYRUN)
        fields.append(item(tag) if is_switch else field(tag, next(options)))
    return item(Op[command], *fields)


def read_item(stream: IO[bytes]) -> tuple[int, bytes]:
    first = int.from_bytes(read_exactly(stream, 4), "little")
    return first & 0xFF, read_exactly(stream, first >> 8)


def split_fields(body: bytes) -> dict[int, bytes]:
    fields = {}
    while body:
        end = 4 + int.from_bytes(body[1:4], "little")
        assert end <= len(body), "a field runs past its frame"
        fields[body[0]], body = body[4:end], body[end:]
    return fields


def number(value: bytes) -> int:
    return int(struct.unpack("<Q", value)[0])


def read_record(fields: dict[int, bytes]) -> Reply:
    record: dict[str, Reply] = {
        "name": to_text(fields[Tag.NAME]),
        "owner": to_text(fields[Tag.OWNER]),
        "id": str(number(fields[Tag.ID])),
        "state": STATES[number(fields[Tag.STATE])],
    }
    if Tag.EXPIRES_AT in fields:
        record["expires-at"] = number(fields[Tag.EXPIRES_AT])
    return record


def read_success(fields: dict[int, bytes]) -> Reply:
    if Tag.STATE in fields:
        return read_record(fields)
    match list(fields.items()):
        case []:
            return 1
        case [(Tag.ID, value)]:
            return str(number(value))
        case [(Tag.NAME, name), (Tag.ID, value)]:
            return [to_text(name), str(number(value))]
        case [(Tag.IDS, value)]:
            return [str(each) for (each,) in struct.iter_unpack("<Q", value)]
        case [(Tag.CHANGED, value), (Tag.DIGEST, _)]:
            return number(value)
        case [(Tag.FLAGS, value)]:
            return list(value)
        case [(Tag.OWNER | Tag.JSON, value)]:
            return to_text(value)
    raise AssertionError(f"no reply has these fields: {fields}")


def read(stream: IO[bytes]) -> Reply:
    kind, body = read_item(stream)
    if kind == HELLO_KIND:
        return item(kind, body)
    fields = split_fields(body)
    if kind == OK:
        return read_success(fields)
    if kind == NO:
        index = number(fields[Tag.INDEX]) if Tag.INDEX in fields else 0
        return Refusal(index, REASONS[number(fields[Tag.REASON])])
    error = Error(ERROR_WORDS[kind], to_text(fields[Tag.MESSAGE]))
    if error.word == "RATELIMIT":
        assert error.message.startswith(f"{number(fields[Tag.WAIT])} "), fields
    return error


def translate(request: Request, reply: Reply) -> Reply:
    if not isinstance(reply, Refusal):
        return reply
    if request[0] in ("RELEASE", "CANCEL", "ERASE"):
        return 0
    return Error("TAKEN", f"{reply.index} {reply.reason}") if "WHY" in request else None


BINARY = Protocol("binary", hello(), encode, read, translate)
