// The estimates behind TOPCLIENTS.
#include "core/claims/clients.h"
#include "tests/unit/unit.h"

static struct clients clients;
static struct client_row rows[CLIENTS_REPORTED];

static void note(uint16_t space, unsigned client, enum client_event event, unsigned times)
{
    char name[16];
    (void)sprintf(name, "%u", client);
    while (times-- > 0)
        clients_note(&clients, space, text_of(name), event);
}

// Leaves the clients empty.
static void take_report(void)
{
    clients_report(&clients, rows);
    memset(&clients, 0, sizeof clients);
}

TEST(few_clients_are_counted_exactly_and_ranked_by_what_they_abandon)
{
    note(0, 1, CLIENT_RESERVED, 9);
    note(0, 1, CLIENT_CONFIRMED, 9);
    note(0, 2, CLIENT_EXPIRED, 3);
    note(1, 2, CLIENT_EXPIRED, 2);
    note(1, 2, CLIENT_CANCELLED, 2);
    clients_note(&clients, 0, TEXT(""), CLIENT_EXPIRED);
    take_report();
    const uint64_t counts[][CLIENT_EVENTS] = {{0, 0, 2, 2}, {0, 0, 3, 0}, {9, 9, 0, 0}, {0}};
    const char *names[] = {"2", "2", "1", ""};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_text_equal(client_name(&rows[i]), text_of(names[i]));
        assert_int_equal(rows[i].space, i == 0);
        assert_memory_equal(rows[i].counts, counts[i], sizeof counts[i]);
    }
}

TEST(the_busiest_stand_out_from_a_crowd_and_are_never_overstated) // P8
{
    enum {
        BUSY = 8,
        ROUNDS = 2000
    };
    uint64_t random = chosen_seed();
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (unsigned i = 0; i < 100; i++)
            note(0, BUSY + random_below(&random, 1000000), CLIENT_EXPIRED, 1);
        for (unsigned client = 0; client < BUSY; client++)
            note(0, client, CLIENT_EXPIRED, 1);
    }
    take_report();
    for (size_t i = 0; i < BUSY; i++) {
        assert_int_equal(rows[i].length, 1);
        assert_in_range(rows[i].counts[CLIENT_EXPIRED], ROUNDS * 9 / 10, ROUNDS);
    }
}

TEST(full_reports_merge_into_the_top_of_their_sums)
{
    struct client_row merged[2 * CLIENTS_REPORTED] = {0};
    for (uint16_t shard = 0; shard < 3; shard++) {
        note(0, 7, CLIENT_CANCELLED, 5);
        note(1, shard, CLIENT_CANCELLED, 10 + shard);
        for (unsigned client = 0; client < CLIENTS_REPORTED; client++)
            note(2 + shard, client, CLIENT_EXPIRED, 1);
        take_report();
        clients_merge(merged, rows);
    }
    const uint64_t cancelled[] = {15, 12, 11, 10, 0};
    for (size_t i = 0; i < COUNT_OF(cancelled); i++)
        assert_int_equal(merged[i].counts[CLIENT_CANCELLED], cancelled[i]);
    assert_int_equal(merged[CLIENTS_REPORTED - 1].counts[CLIENT_EXPIRED], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_clients_are_counted_exactly_and_ranked_by_what_they_abandon),
        cmocka_unit_test(the_busiest_stand_out_from_a_crowd_and_are_never_overstated),
        cmocka_unit_test(full_reports_merge_into_the_top_of_their_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
