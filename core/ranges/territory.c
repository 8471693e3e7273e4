#include "core/ranges/territory.h"

#include "core/claims/ledger.h"
#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>

struct stored_plot {
    uint64_t last;
    struct tally tally;
    uint64_t uncounted;
};

bool territory_meets(const struct territory *territory, struct interval interval)
{
    const struct plot *plot = territory_seek(territory, interval.start);
    return plot != territory->plots + territory->count && plot->interval.start <= interval.last;
}

struct tally territory_tally(const struct territory *territory)
{
    struct tally tally = {0};
    for (size_t i = 0; i < territory->count; i++)
        tally_add(&tally, territory->plots[i].tally, 1);
    return tally;
}

struct meter territory_meter(const struct territory *territory)
{
    struct meter meter = territory->past;
    for (size_t i = 0; i < territory->count; i++)
        meter_add(&meter, &territory->plots[i].meter);
    return meter;
}

static void move_readings(struct meter *from, struct meter *to)
{
    meter_add(to, from);
    *from = (struct meter){0};
}

void territory_close_window(struct territory *territory)
{
    for (size_t i = 0; i < territory->count; i++)
        move_readings(&territory->plots[i].meter, &territory->past);
}

void plot_encode(const struct plot *plot, char key[PLOT_KEY_SIZE], char value[PLOT_VALUE_SIZE])
{
    key[0] = KEY_PLOT;
    store_be64(key + KEY_HASH_AT, plot->interval.start);
    struct stored_plot stored = {plot->interval.last, plot->tally, plot->uncounted};
    store_words(value, PLOT_VALUE_SIZE, &stored, sizeof stored);
}

static struct plot *insert(struct territory *territory, struct plot plot)
{
    assert(!territory_meets(territory, plot.interval)); // P1
    size_t at = (size_t)(territory_seek(territory, plot.interval.start) - territory->plots);
    territory->plots = reallocate(territory->plots, (territory->count + 1) * sizeof plot);
    memmove(territory->plots + at + 1, territory->plots + at,
            (territory->count++ - at) * sizeof plot);
    territory->plots[at] = plot;
    territory->version++;
    return &territory->plots[at];
}

void territory_restore(struct territory *territory, struct text key, struct text value)
{
    struct stored_plot stored;
    assert(value.length == PLOT_VALUE_SIZE);
    load_words(value.bytes, PLOT_VALUE_SIZE, &stored, sizeof stored);
    insert(territory, (struct plot){.interval = {key_hash(key), stored.last},
                                    .tally = stored.tally,
                                    .uncounted = stored.uncounted});
}

void territory_clear(struct territory *territory)
{
    territory_close_window(territory);
    free(territory->plots);
    *territory = (struct territory){.version = territory->version + 1, .past = territory->past};
}

static void write_plot(struct ledger *ledger, const struct plot *plot, size_t length)
{
    char key[PLOT_KEY_SIZE];
    char value[PLOT_VALUE_SIZE];
    plot_encode(plot, key, value);
    ledger->write(ledger, (struct text){key, sizeof key}, (struct text){value, length});
}

void territory_store(struct ledger *ledger, struct plot *plot)
{
    write_plot(ledger, plot, PLOT_VALUE_SIZE);
    plot->dirty = false;
}

void territory_store_dirty(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->territory.count; i++)
        if (ledger->territory.plots[i].dirty)
            territory_store(ledger, &ledger->territory.plots[i]);
}

void territory_add(struct ledger *ledger, struct plot plot)
{
    territory_store(ledger, insert(&ledger->territory, plot));
}

void territory_remove(struct ledger *ledger, struct plot *plot)
{
    struct territory *territory = &ledger->territory;
    write_plot(ledger, plot, 0);
    move_readings(&plot->meter, &territory->past);
    memmove(plot, plot + 1, (size_t)(territory->plots + --territory->count - plot) * sizeof *plot);
    territory->version++;
}

static void cut(struct ledger *ledger, struct plot *plot, uint64_t last)
{
    struct plot rest = {.interval = {last + 1, plot->interval.last}, .uncounted = true};
    plot->interval.last = last;
    plot->uncounted = true;
    territory_store(ledger, plot);
    territory_add(ledger, rest);
}

static void join(struct ledger *ledger, struct plot *plot)
{
    plot->interval.last = plot[1].interval.last;
    plot->uncounted |= plot[1].uncounted;
    tally_add(&plot->tally, plot[1].tally, 1);
    move_readings(&plot[1].meter, &plot->meter);
    territory_store(ledger, plot);
    territory_remove(ledger, plot + 1);
}

bool territory_follow(struct ledger *ledger, const struct map *map)
{
    struct territory *territory = &ledger->territory;
    for (size_t i = 0; i < territory->count; i++) {
        struct plot *plot = &territory->plots[i];
        uint64_t last = map_interval(map, map_index(map, plot->interval.start)).last;
        if (last < plot->interval.last)
            cut(ledger, plot, last);
        else if (last > plot->interval.last && i + 1 < territory->count &&
                 plot[1].interval.start == plot->interval.last + 1)
            join(ledger, plot);
        else
            continue;
        return true;
    }
    return false;
}
