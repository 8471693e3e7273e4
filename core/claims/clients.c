#include "core/claims/clients.h"

#include "core/hash.h"

#include <stdlib.h>

static bool is_of(const struct client_row *row, uint16_t space, struct text client)
{
    return row->space == space && text_equal(client_name(row), client);
}

// As in Misra and Gries's summary, a stranger wears down the weights of a full set. So a client
// with more than a fifth of its set's events keeps a row.
static struct client_row *find_row(struct clients *clients, uint16_t space, struct text client)
{
    size_t set = hash_bytes(client.bytes, client.length, space) % CLIENT_SETS;
    struct client_row *rows = &clients->rows[set * CLIENT_WAYS];
    struct client_row *lightest = rows;
    for (struct client_row *row = rows; row < rows + CLIENT_WAYS; row++) {
        if (is_of(row, space, client))
            return row;
        if (row->weight < lightest->weight)
            lightest = row;
    }
    if (lightest->weight > 0) {
        for (struct client_row *row = rows; row < rows + CLIENT_WAYS; row++)
            row->weight--;
        return NULL;
    }
    *lightest = (struct client_row){.space = space, .length = (uint8_t)client.length};
    text_copy(lightest->name, client);
    return lightest;
}

void clients_note(struct clients *clients, uint16_t space, struct text client,
                  enum client_event event)
{
    struct client_row *row = client.length == 0 ? NULL : find_row(clients, space, client);
    if (row == NULL)
        return;
    row->counts[event]++;
    row->weight += row->weight < UINT32_MAX;
}

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int compare_rows(const void *left, const void *right)
{
    const struct client_row *a = left;
    const struct client_row *b = right;
    int order = descending(a->counts[CLIENT_EXPIRED] + a->counts[CLIENT_CANCELLED],
                           b->counts[CLIENT_EXPIRED] + b->counts[CLIENT_CANCELLED]);
    if (order == 0)
        order = descending(a->counts[CLIENT_RESERVED], b->counts[CLIENT_RESERVED]);
    return order != 0 ? order : descending(a->length, b->length);
}

static void rank(struct client_row *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, compare_rows);
}

void clients_report(const struct clients *clients, struct client_row rows[CLIENTS_REPORTED])
{
    struct clients ranked = *clients;
    rank(ranked.rows, COUNT_OF(ranked.rows));
    memcpy(rows, ranked.rows, CLIENTS_REPORTED * sizeof *rows);
}

void clients_merge(struct client_row rows[2 * CLIENTS_REPORTED], const struct client_row *report)
{
    size_t count = CLIENTS_REPORTED;
    for (const struct client_row *more = report; more < report + CLIENTS_REPORTED; more++) {
        size_t at = 0;
        while (at < CLIENTS_REPORTED && !is_of(&rows[at], more->space, client_name(more)))
            at++;
        if (at == CLIENTS_REPORTED)
            rows[count++] = *more;
        else
            for (size_t event = 0; event < CLIENT_EVENTS; event++)
                rows[at].counts[event] += more->counts[event];
    }
    rank(rows, count);
}
