// The server's codecs, on the claims that dibs-bench sends.
#include "bench/micro/suites.h"

#include "bench/load/wire.h"
#include "net/codec/codec.h"

#include <assert.h>

#define SOME_ID UINT64_C(133456789012345678)

struct protocol {
    const struct wire *wire;
    enum dialect dialect;
};

static void decode_claims(struct micro *micro, const void *argument)
{
    const struct protocol *protocol = argument;
    static char bytes[BATCH * WIRE_MESSAGE_SIZE];
    static struct call call;
    const struct query claim = {OP_CLAIM, TEXT("user:000123456789"), TEXT("owner-000123456789"), 0};
    char *end = bytes;
    for (size_t i = 0; i < BATCH; i++)
        end = protocol->wire->put(end, TEXT("default"), &claim);

    struct codec codec = {.dialect = protocol->dialect};
    struct buffer reply = {0};
    while (micro_next(micro, BATCH))
        for (struct text input = {bytes, (size_t)(end - bytes)}; input.length > 0;) {
            enum decoded decoded = codec_decode(&codec, &input, &call, &reply);
            assert(decoded == DECODED_CALL);
        }
    assert(text_equal(call.names[0].spelling, claim.name));
    buffer_free(&reply);
}

// Times are for each ID.
static void encode(struct micro *micro, const struct protocol *protocol, struct query query)
{
    static struct charter charter;
    charter.ids = ID_DEFAULT_LAYOUT;
    const struct node node = {.charter = &charter};
    struct request answer = {
        .op = (uint8_t)query.op,
        .dialect = (uint8_t)protocol->dialect,
        .parts = 1,
        .given = query.count > 1 ? FIELD_BIT(FIELD_COUNT) : 0,
        .count = (uint32_t)query.count,
    };
    struct buffer out = {0};
    while (micro_next(micro, BATCH * query.count)) {
        out.length = 0;
        for (answer.id = SOME_ID; answer.id < SOME_ID + BATCH; answer.id++)
            codec_encode(&node, &answer, &out);
    }
    struct text input = buffer_text(&out);
    struct reply reply = {0};
    enum parse parse = protocol->wire->take(&input, &query, &reply);
    assert(parse == PARSE_DONE && reply.first_id == SOME_ID && reply.ids == query.count);
    buffer_free(&out);
}

static void encode_claims(struct micro *micro, const void *argument)
{
    encode(micro, argument, (struct query){.op = OP_CLAIM, .count = 1});
}

static void encode_ids(struct micro *micro, const void *argument)
{
    encode(micro, argument, (struct query){.op = OP_NEXTID, .count = 100});
}

void suite_add_codecs(void)
{
    static const struct protocol binary = {&wire_binary, DIALECT_BINARY};
    static const struct protocol resp = {&wire_resp, DIALECT_RESP2};
    micro_add("codec/binary/decode_claim", decode_claims, &binary);
    micro_add("codec/binary/encode_claim", encode_claims, &binary);
    micro_add("codec/binary/encode_ids", encode_ids, &binary);
    micro_add("codec/resp/decode_claim", decode_claims, &resp);
    micro_add("codec/resp/encode_claim", encode_claims, &resp);
    micro_add("codec/resp/encode_ids", encode_ids, &resp);
}
