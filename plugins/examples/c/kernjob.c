// The plugin's side of plugin.wit, in the component model's canonical ABI.
#include "kernjob.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IMPORT(name) __attribute__((import_module("kernjob:plugin/host@1.0.0"), import_name(name)))
#define EXPORT(name) __attribute__((export_name("kernjob:plugin/guest@1.0.0#" name)))
#define LENGTH(array) (sizeof(array) / sizeof(*(array)))

typedef struct { void *items; size_t len; } list;
typedef struct { kj_text name; uint8_t kind; _Alignas(8) bool has_default; kj_value fallback; } parameter;
typedef struct { kj_text name, help; uint8_t role; list parameters; } function;
typedef struct { kj_text name; double value; uint8_t merge; } figure;

static uint64_t indices[16];
static figure figures[64];
static struct {
    bool is_error;
    _Alignas(8) bool passed;
    kj_text message;
    list indices;
    uint64_t offenders;
    list figures;
} verdict = {.passed = true, .indices = {indices, 0}, .figures = {figures, 0}};

IMPORT("read") void host_read(uint32_t array, uint64_t start, uint64_t count, uint32_t scalar, list *bytes);
IMPORT("write") void host_write(uint64_t start, uint32_t scalar, const void *bytes, size_t len);

__attribute__((export_name("cabi_realloc")))
void *cabi_realloc(void *old, size_t old_size, size_t align, size_t size) {
    (void)old_size, (void)align;
    void *memory = realloc(old, size ? size : 1);
    if (!memory) abort();
    return memory;
}

static kj_text text(const char *chars) { return (kj_text){chars, chars ? strlen(chars) : 0}; }

double kj_number(kj_value number) {
    if (number.is == KJ_IS_REAL) return number.real;
    return number.is == KJ_IS_SIGNED ? (double)number.integer : (double)number.natural;
}

uint64_t kj_count(kj_array array) {
    uint64_t count = 1;
    for (size_t axis = 0; axis < array.shape.rank; axis++) count *= array.shape.sizes[axis];
    return count;
}

void *kj_read(kj_array array, uint64_t start, uint64_t count, kj_scalar scalar) {
    list bytes;
    host_read(array.id, start, count, scalar, &bytes);
    return bytes.items;
}

void kj_write(uint64_t start, uint64_t count, kj_scalar scalar, const void *elements) {
    static const size_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
    host_write(start, scalar, elements, count * sizes[scalar]);
}

void kj_blame(uint64_t index, const char *format, ...) {
    static char message[1024];
    if (verdict.offenders++ == 0) {
        va_list values;
        va_start(values, format);
        vsnprintf(message, sizeof(message), format, values);
        va_end(values);
        verdict.passed = false;
        verdict.message = text(message);
    }
    if (verdict.indices.len < LENGTH(indices)) indices[verdict.indices.len++] = index;
}

void kj_figure(const char *name, double value) {
    if (verdict.figures.len < LENGTH(figures)) figures[verdict.figures.len++] = (figure){text(strdup(name)), value, 0};
}

static list list_parameters(const kj_function *owner) {
    parameter *items = calloc(LENGTH(owner->parameters), sizeof(parameter));
    size_t len = 0;
    for (; len < LENGTH(owner->parameters) && owner->parameters[len].name; len++) {
        kj_parameter own = owner->parameters[len];
        items[len] = (parameter){text(own.name), own.kind, own.fallback, own.fallback ? *own.fallback : (kj_value){0}};
    }
    return (list){items, len};
}

EXPORT("functions") list *guest_functions(void) {
    static list all;
    while (kj_functions[all.len].name) all.len++;
    function *items = all.items = calloc(all.len, sizeof(function));
    for (size_t i = 0; i < all.len; i++) {
        const kj_function *own = &kj_functions[i];
        items[i] = (function){text(own->name), text(own->help), own->role, list_parameters(own)};
    }
    return &all;
}

// Records arrive as their fields, not all of which matter here.
#pragma clang diagnostic ignored "-Wunused-parameter"
#define CALL uint32_t function, const kj_value *arguments, size_t argument_count, uint64_t seed
#define ARRAY uint32_t id, uint32_t scalar, const uint64_t *sizes, size_t rank

EXPORT("describe")
void *guest_describe(CALL, bool has_scalar, uint32_t scalar, bool has_shape, const uint64_t *sizes, size_t rank) {
    static struct {
        bool is_error;
        union { struct { kj_layout layout; uint64_t piece; }; kj_text error; };
    } result;
    const kj_function *own = &kj_functions[function];
    result.layout = (kj_layout){has_scalar, scalar, has_shape, {sizes, rank}};
    const char *refusal = own->describe ? own->describe(arguments, &result.layout) : NULL;
    if (refusal) result.is_error = true, result.error = text(refusal);
    return &result;
}

EXPORT("produce") void *guest_produce(CALL, ARRAY, uint64_t start, uint64_t count) {
    static struct { bool is_error; kj_text error; } result;
    kj_functions[function].run(arguments, (kj_array){id, scalar, {sizes, rank}}, seed);
    fflush(stdout);
    return &result;
}

EXPORT("verify") void *guest_verify(CALL, ARRAY, uint64_t start, uint64_t count) {
    guest_produce(function, arguments, argument_count, seed, id, scalar, sizes, rank, start, count);
    return &verdict;
}

// It is called only for functions that split, which these never do.
EXPORT("conclude")
void *guest_conclude(CALL, ARRAY, bool passed, const char *message, size_t message_len, const uint64_t *blamed,
                     size_t blamed_count, uint64_t offenders, const figure *merged, size_t merged_count) {
    abort();
}
