"""Lua with which Redis and Valkey answer as dibs does.

A name's value is "ID:OWNER", and a reservation is a key that can expire. The last of KEYS is the
counter of ids, in the scripts that grant names. Each tries the case of fresh names first.
"""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Script:
    source: str

    @property
    def sha(self) -> str:
        return hashlib.sha1(self.source.encode()).hexdigest()


# ARGV: owner, ttl in ms.
RESERVE = Script("""
local id = redis.call('INCR', KEYS[2])
local held = redis.call('SET', KEYS[1], id .. ':' .. ARGV[1], 'NX', 'GET', 'PX', ARGV[2])
if not held then return id end
local first, owner = string.match(held, '(%d+):(.*)')
if owner ~= ARGV[1] then return false end
redis.call('PEXPIRE', KEYS[1], ARGV[2], 'GT')
return tonumber(first)
""")

# ARGV: owner.
CONFIRM = Script("""
local id, owner = string.match(redis.call('GET', KEYS[1]) or '', '(%d+):(.*)')
if owner ~= ARGV[1] then return false end
redis.call('PERSIST', KEYS[1])
return tonumber(id)
""")

# ARGV: owner.
CLAIM_TWO = Script("""
local last = redis.call('INCRBY', KEYS[3], '2')
local ids, tail = {last - 1, last}, ':' .. ARGV[1]
if redis.call('MSETNX', KEYS[1], ids[1] .. tail, KEYS[2], last .. tail) == 1 then return ids end
for i, held in ipairs(redis.call('MGET', KEYS[1], KEYS[2])) do
    if held then
        local id, owner = string.match(held, '(%d+):(.*)')
        if owner ~= ARGV[1] then return false end
        ids[i] = tonumber(id)
    end
end
redis.call('MSET', KEYS[1], ids[1] .. tail, KEYS[2], ids[2] .. tail)
return ids
""")
