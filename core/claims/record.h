// What is stored about a name's holder. Any thread.
//
//   form:u8  [deadline:le64]  id:le64  owner-length:u8  owner  [reservation]  spelling
//   reservation:  since:le64  cool-until:le64  client-length:u8  client
//
// The form is the state and the flags below. The spelling is left out where it is the folded name
// itself. A free name has no record. The value of every other facet starts with a form too.
#pragma once

#include "core/bytes.h"
#include "core/command.h"
#include "core/limits.h"

enum {
    FORM_STATE = 0x03,
    FORM_GUARDED = 0x20, // it is in a group of look-alikes
    FORM_KEYED = 0x40,   // a retry record depends on how the reservation under this id ends
    FORM_TIMED = 0x80,   // a deadline follows, at which the value ends
    FORM_TIMED_SIZE = 9,
};

// Times are Unix milliseconds.
struct record {
    enum name_state state;
    bool guarded;
    bool keyed;
    uint64_t id;
    uint64_t deadline_ms;   // 0 for a claim
    uint64_t since_ms;      // when it was reserved
    uint64_t cool_until_ms; // the end of a cool-down that the reservation has interrupted
    struct text owner;
    struct text client;
    struct text spelling;
};

enum {
    RECORD_MOST = 35 + LIMIT_OWNER + LIMIT_CLIENT + LIMIT_SPELLING
};

#define RECORD_FREE ((struct record){.owner = TEXT(""), .client = TEXT(""), .spelling = TEXT("")})

struct text record_encode(const struct record *record, char value[RECORD_MOST]);

// The record's texts point into the value. False if the value is no record.
MUST_CHECK bool record_decode(struct text value, struct record *record);

// Of any facet. 0 if it has none.
static inline uint64_t value_deadline(struct text value)
{
    bool timed = value.length >= FORM_TIMED_SIZE && value.bytes[0] & FORM_TIMED;
    return timed ? load_le64(value.bytes + 1) : 0;
}

// Starts a value that is not a holder's, and returns where the rest goes.
static inline char *value_put_deadline(char *value, uint64_t deadline_ms)
{
    *value = (char)FORM_TIMED;
    return store_le64(value + 1, deadline_ms);
}
