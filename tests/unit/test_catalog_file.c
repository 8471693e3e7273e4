// The store's namespaces on disk.
#include "storage/catalog_file.h"
#include "storage/document.h"
#include "tests/unit/scratch.h"

#include <unistd.h>

static struct charter charter = {.store_id = 42};
static struct fault fault;
static struct catalog *written; // with every kind of namespace

static struct path file(const char *name)
{
    return path_of("%s/%s", scratch.text, name);
}

static void write_all(void)
{
    assert_ok(catalog_file_write(scratch.text, &charter, written, &fault));
}

static void assert_refused(const struct charter *reader, const char *name, const char *cause)
{
    struct catalog *catalog;
    assert_int_not_equal(catalog_file_read(scratch.text, reader, &catalog, &fault), STATUS_OK);
    assert_contains(fault.text, name);
    assert_contains(fault.text, cause);
}

// Changes a field, and keeps the checksum right.
static void rewrite(const char *name, const char *key, json_t *value)
{
    struct path path = file(name);
    json_t *document = json_load_file(path.text, 0, NULL);
    require(document && document_verify(document));
    json_object_set_new(document, key, value);
    assert_ok(document_write(path.text, document, &fault));
}

TEST(a_catalog_is_read_as_it_was_written)
{
    write_all();
    struct catalog *read;
    assert_ok(catalog_file_read(scratch.text, &charter, &read, &fault));
    json_t *before = catalog_to_json(written);
    json_t *after = catalog_to_json(read);
    assert_true(json_equal(before, after));
    for (enum skeleton_part part = 0; part < SKELETON_PARTS; part++)
        assert_text_equal(skeleton_part(catalog_skeletons(read), part),
                          skeleton_part(catalog_skeletons(written), part));
    const struct space *users = catalog_find(read, TEXT("users"));
    assert_int_equal(users->number, 1);
    assert_contains(policy_check_name(&users->policy, catalog_skeletons(read), TEXT("r00t")),
                    "reserved-words");
    json_decref(before);
    json_decref(after);
    catalog_free(read);
}

TEST(a_missing_or_damaged_file_is_refused_by_name)
{
    const char *names[] = {"namespaces.json", "skeletons.json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct path path = file(names[i]);
        for (size_t tenth = 0; tenth < 10; tenth++) {
            write_all();
            flip_byte(path.text, size_of_file(path.text) * tenth / 10);
            assert_refused(&charter, names[i], "damaged");
        }
        assert_int_equal(truncate(path.text, 0), 0);
        assert_refused(&charter, names[i], "damaged");
        assert_int_equal(unlink(path.text), 0);
        assert_refused(&charter, names[i], "missing");
    }
}

TEST(another_stores_or_a_newer_catalog_is_refused)
{
    static struct charter other;
    other = charter;
    other.store_id++;
    write_all();
    assert_refused(&other, "namespaces.json", "another store's");
    rewrite("namespaces.json", "format", json_integer(1000));
    assert_refused(&charter, "namespaces.json", "upgrade");
}

TEST(a_table_other_than_the_one_that_placed_the_names_is_refused) // P1
{
    write_all();
    rewrite("skeletons.json", "parts", json_pack("[sss]", "ab\n", "ab\n", "ab\n"));
    assert_refused(&charter, "skeletons.json", "damaged");
    rewrite("namespaces.json", "skeletons", json_null());
    assert_refused(&charter, "namespaces.json", "damaged");
}

TEST(a_new_guarded_namespace_uses_the_stored_table_and_not_icus)
{
    struct text lines = TEXT("ab\n");
    struct skeletons *own = skeleton_open((struct text[]){lines, lines, lines});
    json_t *json = catalog_to_json(written);
    struct catalog *old = catalog_from_json(json, own);
    require(old);
    assert_ok(catalog_file_write(scratch.text, &charter, old, &fault));
    struct catalog *read, *next;
    assert_ok(catalog_file_read(scratch.text, &charter, &read, &fault));
    assert_ok(catalog_with(read, &charter.folder, CATALOG_CREATE, TEXT("more"),
                           TEXT("{\"look-alike\":\"on\"}"), &next, &fault));
    assert_text_equal(skeleton_part(catalog_skeletons(next), SKELETON_COARSE), lines);
    catalog_free(next);
    catalog_free(read);
    catalog_free(old);
    json_decref(json);
    skeleton_release(own);
}

TEST(another_mapping_of_domains_is_refused_only_if_a_namespace_folds_them) // P1
{
    static struct charter upgraded;
    upgraded = charter;
    upgraded.folder.uts46 = charter.folder.casefold;
    write_all();
    assert_refused(&upgraded, "namespaces.json", "maps domains otherwise");

    struct catalog *plain = catalog_new();
    assert_ok(catalog_file_write(scratch.text, &charter, plain, &fault));
    catalog_free(plain);
    assert_ok(catalog_file_read(scratch.text, &upgraded, &plain, &fault));
    assert_null(catalog_skeletons(plain));
    catalog_free(plain);
}

static void add(const char *name, const char *settings)
{
    struct catalog *next;
    assert_ok(catalog_with(written, &charter.folder, CATALOG_CREATE, text_of(name),
                           text_of(settings), &next, &fault));
    catalog_free(written);
    written = next;
}

int main(void)
{
    assert_ok(fold_open(&charter.folder, "15.0", &fault));
    written = catalog_new();
    add("users", "{\"preset\":\"username\",\"reserve-words\":\"Żółć\",\"key-life\":\"1ms\"}");
    add("mail", "{\"preset\":\"email\",\"reserve-rate\":\"off\"}");
    add("links", "{\"preset\":\"short-link\",\"reserve-rate\":\"7/d\"}");
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_catalog_is_read_as_it_was_written),
        IN_SCRATCH(a_missing_or_damaged_file_is_refused_by_name),
        IN_SCRATCH(another_stores_or_a_newer_catalog_is_refused),
        IN_SCRATCH(a_table_other_than_the_one_that_placed_the_names_is_refused),
        IN_SCRATCH(a_new_guarded_namespace_uses_the_stored_table_and_not_icus),
        IN_SCRATCH(another_mapping_of_domains_is_refused_only_if_a_namespace_folds_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
