"""An account's life with redis-py. docs/guide.md explains it."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import redis  # type: ignore[import]

USAGE = """\
usage: signup.py HOST:PORT signup ACCOUNT USERNAME EMAIL VISITOR
       signup.py HOST:PORT rename ACCOUNT OLD NEW REQUEST
       signup.py HOST:PORT delete ACCOUNT USERNAME EMAIL REQUEST"""

HOLD_MS = 15 * 60 * 1000
DONE, REFUSED, WRONG, TRY_LATER = range(4)

Call = Callable[..., Any]


def charge(account: str) -> bool:
    """Stands in for a payment provider."""
    print(f"charge {account}? [y/n]", flush=True)
    return sys.stdin.readline().startswith("y")


def refund(account: str) -> None:
    print(f"refunded {account}")


def explain(error: redis.RedisError, names: list[str]) -> int:
    word, *rest = str(error).split()
    if word == "TAKEN":
        print(f"{names[int(rest[0])]}: {rest[1]}")
        return REFUSED
    if word == "RATELIMIT":
        print(f"too many signups; wait {rest[0]} ms")
        return TRY_LATER
    print(error)
    answered = isinstance(error, redis.ResponseError)
    return WRONG if answered and word not in ("TRYAGAIN", "UNAVAILABLE") else TRY_LATER


def sign_up(dibs: Call, account: str, username: str, email: str, visitor: str) -> int:
    names = (2, "users", username, "emails", email)
    dibs("MRESERVE", account, HOLD_MS, *names, "CLIENT", visitor, "WHY")

    if not charge(account):
        with suppress(redis.RedisError):
            dibs("MCANCEL", account, *names)
        print("not paid")
        return REFUSED

    ids = dibs("MCONFIRM", account, *names)
    if ids is None:
        refund(account)
        with suppress(redis.RedisError):
            dibs("MCANCEL", account, *names)
        return REFUSED
    print(f"welcome, with id {ids[0]}")
    return DONE


def rename(dibs: Call, account: str, old: str, new: str, request: str) -> int:
    new_id = dibs("SWAP", "users", old, new, account, "KEY", request, "WHY")
    print(f"renamed, with id {new_id}")
    return DONE


def delete(dibs: Call, account: str, username: str, email: str, request: str) -> int:
    flags = dibs("MRELEASE", account, 2, "users", username, "emails", email, "KEY", request)
    print(f"released {sum(flags)} of 2")
    return DONE


def main() -> int:
    actions: dict[str, Callable[..., int]] = {"signup": sign_up, "rename": rename, "delete": delete}
    if len(sys.argv) != 7 or sys.argv[2] not in actions:
        print(USAGE, file=sys.stderr)
        return WRONG
    server, action, *words = sys.argv[1:]
    with redis.from_url(f"redis://{server}", decode_responses=True, socket_timeout=5) as client:
        try:
            return actions[action](client.execute_command, *words)
        except redis.RedisError as error:
            return explain(error, words[1:3])


if __name__ == "__main__":
    sys.exit(main())
