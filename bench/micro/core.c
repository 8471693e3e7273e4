// Folding, hashing and IDs.
#include "bench/micro/suites.h"

#include "core/hash.h"
#include "core/ids.h"
#include "core/names/fold.h"

#include <assert.h>

static void fold(struct micro *micro, const void *argument)
{
    static struct folder folder;
    if (!folder.nfd) {
        char unicode[U_MAX_VERSION_STRING_LENGTH];
        struct fault fault;
        fold_unicode_version(unicode);
        enum status status = fold_open(&folder, unicode, &fault);
        assert(status == STATUS_OK);
    }
    struct text spelling = text_of(argument);
    while (micro_next(micro, BATCH))
        for (size_t i = 0; i < BATCH; i++) {
            char name[LIMIT_NAME];
            size_t length = 0;
            const char *refusal = fold_name(&folder, FOLD_CASEFOLD, spelling, name, &length);
            assert(!refusal && length > 0);
            MICRO_KEEP(name);
        }
}

static void hash(struct micro *micro, const void *argument)
{
    static char bytes[64 * KIB];
    size_t length = *(const size_t *)argument;
    memset(bytes, 'x', length);
    while (micro_next(micro, BATCH))
        for (uint64_t seed = 1; seed <= BATCH; seed++)
            MICRO_KEEP(hash_bytes(bytes, length, seed));
}

// A new millisecond for each batch, as under a steady load.
static void issue_ids(struct micro *micro, const void *argument)
{
    (void)argument;
    struct id_worker worker;
    uint64_t last = 0;
    id_worker_start(&worker, &ID_DEFAULT_LAYOUT, 1, 0, 1);
    for (uint64_t now_ms = ID_DEFAULT_EPOCH_MS + 1; micro_next(micro, BATCH); now_ms++)
        for (size_t i = 0; i < BATCH; i++) {
            uint64_t id = 0;
            bool issued = id_worker_issue(&worker, now_ms, 1, &id);
            assert(issued && id > last);
            last = id;
        }
}

void suite_add_core(void)
{
    static const size_t key_size = 21;
    static const size_t batch_size = 64 * KIB;
    micro_add("fold/ascii", fold, "user:000123456789");
    micro_add("fold/ascii_email", fold, "Firstname.Lastname+news@Example.com");
    micro_add("fold/ascii_spaces", fold, "  Ada   Lovelace ");
    micro_add("fold/latin", fold, "Zażółć_Gęślą");
    micro_add("fold/cyrillic", fold, "Користувачка");
    micro_add("fold/combining", fold, "Rene\u0301e_Stra\u00dfe");
    micro_add("hash/key", hash, &key_size);
    micro_add("hash/64KiB", hash, &batch_size);
    micro_add("ids/issue", issue_ids, NULL);
}
