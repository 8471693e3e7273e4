"""Lua for what Redis and Valkey cannot do in one command.

A name's value is its owner, and a reservation is a key that can expire. ARGV[1] is the owner.
"""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Script:
    source: str

    @property
    def sha(self) -> str:
        return hashlib.sha1(self.source.encode()).hexdigest()


CONFIRM = Script("""
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return false end
redis.call('PERSIST', KEYS[1])
return 1
""")

# All after the first line is for a retry, or a refusal.
CLAIM_TWO = Script("""
if redis.call('MSETNX', KEYS[1], ARGV[1], KEYS[2], ARGV[1]) == 1 then return 1 end
for _, holder in ipairs(redis.call('MGET', KEYS[1], KEYS[2])) do
    if holder and holder ~= ARGV[1] then return false end
end
redis.call('MSET', KEYS[1], ARGV[1], KEYS[2], ARGV[1])
return 1
""")
