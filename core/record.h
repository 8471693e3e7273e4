// What is stored about a name's holder. Any thread.
//
//   state:u8  id:le64  owner-length:u8  owner  spelling
//
// The spelling is left out where it is the folded name itself. A free name has no record.
#pragma once

#include "core/command.h"
#include "core/limits.h"

struct record {
    enum name_state state;
    uint64_t id;
    struct text owner;
    struct text spelling;
};

enum {
    RECORD_HEAD_SIZE = 10,
    RECORD_MOST = RECORD_HEAD_SIZE + LIMIT_OWNER + LIMIT_SPELLING,
};

size_t record_size(const struct record *record);
void record_encode(const struct record *record, char *to);

// The record's texts point into the value. False if the value is no record.
MUST_CHECK bool record_decode(struct text value, struct record *record);
