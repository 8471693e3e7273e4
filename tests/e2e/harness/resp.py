"""RESP2 and RESP3."""

from typing import IO

from harness.wire import Error, Protocol, Reply, Word, read_exactly, to_bytes, to_text


def encode(*words: Word) -> bytes:
    parts = [b"$%d\r\n%b\r\n" % (len(word), word) for word in map(to_bytes, words)]
    return b"*%d\r\n%b" % (len(parts), b"".join(parts))


def read_line(stream: IO[bytes]) -> tuple[bytes, bytes]:
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError("the daemon closed the connection")
    assert line.endswith(b"\r\n"), line
    return line[:1], line[1:-2]


def read(stream: IO[bytes]) -> Reply:
    match read_line(stream):
        case (b"$" | b"*", b"-1") | (b"_", b""):
            return None
        case b"$", size:
            return to_text(read_exactly(stream, int(size) + 2)[:-2])
        case b"=", size:
            return to_text(read_exactly(stream, int(size) + 2)[len("txt:") : -2])
        case b":", number:
            return int(number)
        case b"+", text:
            return to_text(text)
        case b"-", text:
            word, _, message = to_text(text).partition(" ")
            return Error(word, message)
        case b"*" | b"~", count:
            return [read(stream) for _ in range(int(count))]
        case b"%", count:
            pairs = [(read(stream), read(stream)) for _ in range(int(count))]
            return dict(pairs)
        case line:
            raise AssertionError(f"not RESP: {line}")


RESP2 = Protocol("resp2", b"", encode, read)
RESP3 = Protocol("resp3", encode("HELLO", 3), encode, read)
