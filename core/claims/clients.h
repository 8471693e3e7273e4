// Estimates of what the busiest clients have done with their reservations, in fixed memory. Each
// shard has its own, on its own thread. All zeroes is an empty one.
#pragma once

#include "core/limits.h"
#include "core/text.h"

enum client_event {
    CLIENT_RESERVED,
    CLIENT_CONFIRMED,
    CLIENT_EXPIRED,
    CLIENT_CANCELLED,
    CLIENT_EVENTS,
};

enum {
    CLIENT_SETS = 128,
    CLIENT_WAYS = 4,
    CLIENTS_REPORTED = 64,
};

struct client_row {
    uint64_t counts[CLIENT_EVENTS];
    uint32_t weight; // 0 if the row may be given to another client
    uint16_t space;
    uint8_t length; // 0 in an empty row
    char name[LIMIT_CLIENT];
};

struct clients {
    struct client_row rows[CLIENT_SETS * CLIENT_WAYS];
};

// An empty client is nobody, and is not counted.
void clients_note(struct clients *clients, uint16_t space, struct text client,
                  enum client_event event);

// Rows are reported with the most abandoned reservations first, and empty rows last.
void clients_report(const struct clients *clients, struct client_row rows[CLIENTS_REPORTED]);

// Adds a report to the first half of `rows`, and works in the second.
void clients_merge(struct client_row rows[2 * CLIENTS_REPORTED], const struct client_row *report);

static inline struct text client_name(const struct client_row *row)
{
    return (struct text){row->name, row->length};
}
