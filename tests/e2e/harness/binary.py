"""The binary protocol of docs/protocol.md. It takes commands and gives replies as RESP3 would."""

import struct
from enum import IntEnum
from typing import IO

from harness.wire import Error, Protocol, Reply, Word, read_exactly, to_bytes, to_text

HELLO_KIND = 0xDB
OK, NO = 0, 1
ERROR_WORDS = {16: "ERR", 17: "BADNAME", 18: "NONAMESPACE", 32: "TRYAGAIN", 33: "UNAVAILABLE"}
REASON_NOT_HOLDER = 2
STATES = {1: "claimed"}


class Op(IntEnum):
    CLAIM = 1
    RELEASE = 2
    OWNER = 3
    LOOKUP = 4
    AVAILABLE = 5
    NEXTID = 6
    STATUS = 7
    ACCEPTCLOCK = 8


class Tag(IntEnum):
    NAMESPACE = 1
    NAME = 2
    OWNER = 3
    ID = 4
    COUNT = 5
    AFTER = 6
    MESSAGE = 128
    REASON = 129
    STATE = 130
    FLAGS = 131
    IDS = 132
    JSON = 133


def head(kind: int, length: int) -> bytes:
    return (kind | length << 8).to_bytes(4, "little")


def item(kind: int, *body: bytes) -> bytes:
    joined = b"".join(body)
    return head(kind, len(joined)) + joined


def field(tag: Tag, value: Word) -> bytes:
    if tag in (Tag.ID, Tag.COUNT, Tag.AFTER):
        return item(tag, int(value).to_bytes(8, "little"))
    return item(tag, to_bytes(value))


def hello(version: int = 1) -> bytes:
    return item(HELLO_KIND, b"dib", bytes([version]))


def encode(command: str, *words: Word) -> bytes:
    match command:
        case "CLAIM" | "RELEASE":
            tags = [Tag.NAMESPACE, Tag.NAME, Tag.OWNER]
        case "NEXTID":
            tags = [Tag.COUNT] * (len(words) % 2)
        case _:
            tags = [Tag.NAMESPACE] + [Tag.NAME] * (len(words) - 1)
    fields = list(map(field, tags, words))
    for at in range(len(tags), len(words), 2):
        fields.append(field(Tag[str(words[at])], words[at + 1]))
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


def read_success(fields: dict[int, bytes]) -> Reply:
    if Tag.NAME in fields:
        return {
            "name": to_text(fields[Tag.NAME]),
            "owner": to_text(fields[Tag.OWNER]),
            "id": str(number(fields[Tag.ID])),
            "state": STATES[number(fields[Tag.STATE])],
        }
    match list(fields.items()):
        case []:
            return 1
        case [(Tag.ID, value)]:
            return str(number(value))
        case [(Tag.IDS, value)]:
            return [str(each) for (each,) in struct.iter_unpack("<Q", value)]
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
        return 0 if number(fields[Tag.REASON]) == REASON_NOT_HOLDER else None
    return Error(ERROR_WORDS[kind], to_text(fields[Tag.MESSAGE]))


BINARY = Protocol("binary", hello(), encode, read)
