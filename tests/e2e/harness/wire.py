"""What the two protocols have in common, so that one test can run over either."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO, Any

Word = str | bytes | int
Request = Sequence[Word]
# As RESP3 gives it: None, str, int, list, dict or Error.
Reply = Any


@dataclass(frozen=True)
class Error:
    word: str
    message: str


@dataclass(frozen=True)
class Protocol:
    name: str
    greeting: bytes  # gets one reply, unless it is empty
    encode: Callable[..., bytes]
    read: Callable[[IO[bytes]], Reply]  # raises EOFError unless a whole reply is there
    # For a reply that cannot be put as RESP3 would without knowing its request.
    translate: Callable[[Request, Reply], Reply] = lambda _, reply: reply


def to_bytes(word: Word) -> bytes:
    return word if isinstance(word, bytes) else str(word).encode(errors="surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def read_exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError("the daemon closed the connection")
    return data


def error_word(reply: Reply) -> str | None:
    return reply.word if isinstance(reply, Error) else None


def refusal(reply: Reply) -> tuple[int, str]:
    """What WHY tells: which name, and the reason."""
    assert error_word(reply) == "TAKEN", reply
    index, reason = reply.message.split()[:2]
    return int(index), reason


def as_map(reply: Reply) -> dict[str, Reply]:
    """RESP2 has no maps, and sends keys and values in turn."""
    return reply if isinstance(reply, dict) else dict(zip(reply[::2], reply[1::2], strict=True))


def as_ids(reply: Reply) -> list[int]:
    assert isinstance(reply, str | list), f"not an id: {reply}"
    return [int(each) for each in ([reply] if isinstance(reply, str) else reply)]
