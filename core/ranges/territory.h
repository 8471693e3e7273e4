// The ranges that a shard owns, by its own journal (P4), with their counts. On the shard's thread.
//
// Each is a plot, stored under KEY_PLOT and its start:
//
//   last:le64  names:le64  records:le64  reservations:le64  uncounted:le64
#pragma once

#include "core/ranges/map.h"
#include "core/ranges/meter.h"

// What a shard, or a part of it, has at present.
struct tally {
    uint64_t names;   // claimed
    uint64_t records; // of every facet
    uint64_t reservations;
};

// Counts wrap, so that one which is wrong for a while can still be put right.
static inline void tally_add(struct tally *tally, struct tally more, int sign)
{
    tally->names += (uint64_t)sign * more.names;
    tally->records += (uint64_t)sign * more.records;
    tally->reservations += (uint64_t)sign * more.reservations;
}

struct plot {
    struct interval interval;
    struct tally tally;
    bool uncounted; // since it was cut; its tally and its other half's are right only together
    bool dirty;     // the tally has changed since it was stored
    uint64_t grants;
    struct meter meter;
};

enum {
    PLOT_KEY_SIZE = KEY_FACET_AT,
    PLOT_VALUE_SIZE = 5 * sizeof(uint64_t),
};

// All zeroes is an empty one.
struct territory {
    size_t count;
    struct plot *plots; // rising
    uint64_t version;   // rises whenever a plot comes or goes
    struct meter past;  // all that the shard was asked, but for what is on the plots' meters
};

// The first plot that ends at or after the hash, which may be the one past the last.
static inline struct plot *territory_seek(const struct territory *territory, uint64_t hash)
{
    struct plot *plot = territory->plots;
    for (size_t count = territory->count; count > 0; count /= 2)
        if (plot[(count - 1) / 2].interval.last < hash)
            plot += (count + 1) / 2;
    return plot;
}

// NULL if the shard does not own the hash.
static inline struct plot *territory_find(const struct territory *territory, uint64_t hash)
{
    struct plot *plot = territory_seek(territory, hash);
    return plot != territory->plots + territory->count && plot->interval.start <= hash ? plot
                                                                                       : NULL;
}

bool territory_meets(const struct territory *territory, struct interval interval);
struct tally territory_tally(const struct territory *territory);

// All that the shard has been asked since the start. No count of it ever falls.
struct meter territory_meter(const struct territory *territory);
// Starts the plots' meters afresh.
void territory_close_window(struct territory *territory);

void plot_encode(const struct plot *plot, char key[PLOT_KEY_SIZE], char value[PLOT_VALUE_SIZE]);
void territory_restore(struct territory *territory, struct text key, struct text value);
void territory_clear(struct territory *territory);

// These write to the ledger, whose territory it is.
struct ledger;
void territory_add(struct ledger *ledger, struct plot plot);
void territory_remove(struct ledger *ledger, struct plot *plot);
void territory_store(struct ledger *ledger, struct plot *plot);
void territory_store_dirty(struct ledger *ledger);

// Makes one cut or join that brings the plots nearer to the map's ranges. False if none is needed.
bool territory_follow(struct ledger *ledger, const struct map *map);
