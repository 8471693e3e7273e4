// From answered requests to a connection's bytes, in each dialect.
#include "net/codec/codec.h"
#include "net/codec/frame.h"
#include "tests/unit/keys.h"

static struct charter charter = {.ids = {ID_DEFAULT_EPOCH_MS, 41, 10, 12}};
static const struct node node = {.charter = &charter};

// For the name "42", held by "ann".
static struct request *answered(enum op op, enum status status, uint64_t id)
{
    char key[KEY_MOST];
    struct request *request = new_request(op, numbered_key(key, 1, 42), "ann");
    request->status = status;
    request->id = id;
    request->state = NAME_CLAIMED;
    request->reason = REASON_CLAIMED;
    request->message = "why";
    request->parts = 1;
    return request;
}

// Into a new buffer, so that ASan sees a write past the room that was asked for.
static struct buffer encode(struct request *request, enum dialect dialect)
{
    struct buffer out = {0};
    for (struct request *part = request; part != NULL; part = part->next_reply)
        part->dialect = dialect;
    codec_encode(&node, request, &out);
    return out;
}

static void assert_encodes(struct request *request, enum dialect dialect, struct text expected)
{
    struct buffer out = encode(request, dialect);
    assert_text_equal(buffer_text(&out), expected);
    buffer_free(&out);
}

static void free_parts(struct request *request)
{
    for (struct request *next; request != NULL; request = next) {
        next = request->next_reply;
        free(request);
    }
}

// Frees the request.
static void assert_replies(struct request *request, const char *resp2, const char *resp3,
                           struct text binary)
{
    assert_encodes(request, DIALECT_RESP2, text_of(resp2));
    assert_encodes(request, DIALECT_RESP3, text_of(resp3 ? resp3 : resp2));
    assert_encodes(request, DIALECT_BINARY, binary);
    free_parts(request);
}

#define BINARY_REFUSAL TEXT("\1\14\0\0\201\10\0\0\1\0\0\0\0\0\0\0")
#define BINARY_DOUBT TEXT("\41\7\0\0\200\3\0\0why")

TEST(a_claim_gives_an_id_and_a_refusal_is_not_an_error)
{
    assert_replies(answered(OP_CLAIM, STATUS_OK, 258), "$3\r\n258\r\n", NULL,
                   TEXT("\0\14\0\0\4\10\0\0\2\1\0\0\0\0\0\0"));
    assert_replies(answered(OP_CLAIM, STATUS_NO, 0), "$-1\r\n", "_\r\n", BINARY_REFUSAL);
    struct request *why = answered(OP_CLAIM, STATUS_NO, 0);
    why->given = FIELD_BIT(FIELD_WHY);
    assert_replies(why, "-TAKEN 0 claimed\r\n", NULL, BINARY_REFUSAL);
}

TEST(a_release_gives_one_or_zero)
{
    assert_replies(answered(OP_RELEASE, STATUS_OK, 0), ":1\r\n", NULL, TEXT("\0\0\0\0"));
    assert_replies(answered(OP_RELEASE, STATUS_NO, 0), ":0\r\n", NULL, BINARY_REFUSAL);
}

TEST(reads_show_the_holder)
{
#define PAIRS                                                                                      \
    "$4\r\nname\r\n$2\r\n42\r\n$5\r\nowner\r\n$3\r\nann\r\n$2\r\nid\r\n$1\r\n7\r\n"                \
    "$5\r\nstate\r\n$7\r\nclaimed\r\n"
    assert_replies(answered(OP_OWNER, STATUS_OK, 7), "$3\r\nann\r\n", NULL,
                   TEXT("\0\7\0\0\3\3\0\0ann"));
    assert_replies(answered(OP_LOOKUP, STATUS_OK, 7), "*8\r\n" PAIRS, "%4\r\n" PAIRS,
                   TEXT("\0\45\0\0\2\2\0\00042\3\3\0\0ann\4\10\0\0\7\0\0\0\0\0\0\0"
                        "\202\10\0\0\1\0\0\0\0\0\0\0"));
}

static struct request *available(enum status first, enum status second)
{
    struct request *request = answered(OP_AVAILABLE, first, 0);
    request->next_reply = answered(OP_AVAILABLE, second, 0);
    request->parts = 2;
    return request;
}

TEST(available_gives_a_flag_for_each_name)
{
    assert_replies(available(STATUS_NO, STATUS_OK), "*2\r\n:0\r\n:1\r\n", NULL,
                   TEXT("\0\6\0\0\203\2\0\0\0\1"));
}

TEST(doubt_about_any_name_is_an_error_and_never_a_no) // P4
{
    assert_replies(available(STATUS_OK, STATUS_UNAVAILABLE), "-UNAVAILABLE why\r\n", NULL,
                   BINARY_DOUBT);
    for (enum op op = OP_CLAIM; op <= OP_NEXTID; op++)
        assert_replies(answered(op, STATUS_UNAVAILABLE, 0), "-UNAVAILABLE why\r\n", NULL,
                       BINARY_DOUBT);
}

TEST(a_run_of_ids_carries_past_the_worker_bits) // P5
{
    struct request *request = answered(OP_NEXTID, STATUS_OK, 1 << 12 | 4095);
    request->given = FIELD_BIT(FIELD_COUNT);
    request->count = 2;
    assert_replies(request, "*2\r\n$4\r\n8191\r\n$7\r\n4198400\r\n", NULL,
                   TEXT("\0\24\0\0\204\20\0\0\377\37\0\0\0\0\0\0\0\20\100\0\0\0\0\0"));
}

static void assert_id_is_printed(struct request *request, uint64_t id)
{
    char expected[64];
    request->id = id;
    int length = sprintf(expected, "$%d\r\n%lu\r\n", snprintf(NULL, 0, "%lu", id), id);
    assert_encodes(request, DIALECT_RESP2, (struct text){expected, length});
}

TEST(ids_of_every_length_are_written_as_printf_would)
{
    struct request *request = answered(OP_NEXTID, STATUS_OK, 0);
    uint64_t power = 1;
    for (int digits = 0; digits < 20; digits++, power *= 10) {
        assert_id_is_printed(request, power - 1);
        assert_id_is_printed(request, power);
    }
    assert_id_is_printed(request, UINT64_MAX);
    uint64_t random = 1;
    for (uint64_t round = 0; round < 50000; round++) {
        assert_id_is_printed(request, round % 10000 * 10001);
        assert_id_is_printed(request, random_next(&random) >> round % 64);
    }
    free(request);
}

TEST(the_largest_replies_are_whole_frames)
{
    static const char filler[LIMIT_SPELLING];
    struct request *ids = answered(OP_NEXTID, STATUS_OK, 1);
    ids->count = LIMIT_IDS;
    struct request *lookup = answered(OP_LOOKUP, STATUS_OK, 1);
    request_set_holder(lookup, (struct text){filler, LIMIT_OWNER},
                       (struct text){filler, LIMIT_SPELLING});
    struct request *requests[] = {ids, lookup};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct buffer out = encode(requests[i], DIALECT_BINARY);
        assert_true(out.length > LIMIT_SPELLING + LIMIT_OWNER);
        assert_int_equal(frame_size(out.bytes), out.length);
        buffer_free(&out);
        free(requests[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_claim_gives_an_id_and_a_refusal_is_not_an_error),
        cmocka_unit_test(a_release_gives_one_or_zero),
        cmocka_unit_test(reads_show_the_holder),
        cmocka_unit_test(available_gives_a_flag_for_each_name),
        cmocka_unit_test(doubt_about_any_name_is_an_error_and_never_a_no),
        cmocka_unit_test(a_run_of_ids_carries_past_the_worker_bits),
        cmocka_unit_test(ids_of_every_length_are_written_as_printf_would),
        cmocka_unit_test(the_largest_replies_are_whole_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
