// An example plugin: CRC-32 as a reference, and a verifier for collisions.
#include <stdlib.h>

#include "kernjob.h"

static const char *describe_crc32(const kj_value *arguments, kj_layout *output) {
    kj_array messages = arguments[0].array;
    if (messages.scalar != KJ_UCHAR || messages.shape.rank != 2) return "`messages` must be rows of uchar";
    *output = (kj_layout){true, KJ_UINT, true, {messages.shape.sizes, 1}};
    return NULL;
}

static void crc32(const kj_value *arguments, kj_array output, uint64_t seed) {
    (void)seed;
    kj_array messages = arguments[0].array;
    uint32_t polynomial = arguments[1].integer;
    uint64_t len = messages.shape.sizes[1];
    for (uint64_t row = 0; row < kj_count(output); row++) {
        uint8_t *bytes = kj_read(messages, row * len, len, KJ_UCHAR);
        uint32_t crc = ~0u;
        for (uint64_t bit = 0; bit < 8 * len; bit++)
            crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? polynomial : 0);
        crc = ~crc;
        kj_write(row, 1, KJ_UINT, &crc);
        free(bytes);
    }
}

static void distinct(const kj_value *arguments, kj_array actual, uint64_t seed) {
    (void)arguments, (void)seed;
    size_t count = kj_count(actual), size = 2 * count + 1, different = 0;
    const int64_t *values = kj_read(actual, 0, count, KJ_LONG);
    const int64_t **seen = calloc(size, sizeof(*seen));
    for (size_t index = 0; index < count; index++) {
        size_t slot = (uint64_t)values[index] % size;
        while (seen[slot] && *seen[slot] != values[index]) slot = (slot + 1) % size;
        if (seen[slot])
            kj_blame(index, "%lld is also element %td", values[index], seen[slot] - values);
        else
            seen[slot] = &values[index], different++;
    }
    kj_figure("different", different);
}

static const kj_value zlib_polynomial = {KJ_IS_SIGNED, .integer = 0xedb88320};

const kj_function kj_functions[] = {
    {
        .name = "crc32",
        .help = "The CRC-32 of each row of `messages`.",
        .role = KJ_REFERENCE,
        .parameters = {{"messages", KJ_ARRAY, NULL}, {"polynomial", KJ_INTEGER, &zlib_polynomial}},
        .describe = describe_crc32,
        .run = crc32,
    },
    {.name = "distinct", .help = "Passes if no integer occurs twice.", .role = KJ_VERIFIER, .run = distinct},
    {0},
};
