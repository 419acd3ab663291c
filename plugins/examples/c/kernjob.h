// Write kernjob plugins in C. Copy this file and kernjob.c, and define kj_functions.
// Every call has a fresh instance, so nothing needs to be freed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// These types lie in memory as the component model lays out those of plugin.wit.

typedef enum __attribute__((packed)) {
    KJ_CHAR, KJ_UCHAR, KJ_SHORT, KJ_USHORT, KJ_INT, KJ_UINT, KJ_LONG, KJ_ULONG, KJ_HALF, KJ_FLOAT, KJ_DOUBLE
} kj_scalar;

typedef struct { const char *chars; size_t len; } kj_text; // Not ended by a NUL.
typedef struct { const uint64_t *sizes; size_t rank; } kj_shape;
typedef struct { uint32_t id; kj_scalar scalar; kj_shape shape; } kj_array;
typedef struct { bool has_scalar; kj_scalar scalar; _Alignas(4) bool has_shape; kj_shape shape; } kj_layout;

typedef struct {
    enum __attribute__((packed)) { KJ_IS_BOOLEAN, KJ_IS_SIGNED, KJ_IS_UNSIGNED, KJ_IS_REAL, KJ_IS_TEXT, KJ_IS_ARRAY } is;
    union { bool boolean; int64_t integer; uint64_t natural; double real; kj_text text; kj_array array; };
} kj_value;

typedef struct {
    const char *name;
    enum { KJ_BOOLEAN, KJ_INTEGER, KJ_NUMBER, KJ_TEXT, KJ_ARRAY } kind;
    const kj_value *fallback; // The default, if there is one.
} kj_parameter;

typedef struct {
    const char *name, *help;
    enum { KJ_GENERATOR, KJ_REFERENCE, KJ_VERIFIER } role;
    kj_parameter parameters[16];
    // Optional, and before any array can be read. `layout` is what the job says of the output, which
    // the function may correct, or of the array under test. Returns NULL, or why it refuses the call.
    const char *(*describe)(const kj_value *arguments, kj_layout *layout);
    // A generator or a reference writes all of `array`. A verifier passes it unless it blames some.
    void (*run)(const kj_value *arguments, kj_array array, uint64_t seed);
} kj_function;

// The plugin defines this, and ends it with {0}.
extern const kj_function kj_functions[];

double kj_number(kj_value number);
uint64_t kj_count(kj_array array);

// `count` elements from the flat index `start` on, converted to `scalar`, in memory from malloc.
void *kj_read(kj_array array, uint64_t start, uint64_t count, kj_scalar scalar);
// Sets elements of the output, converted from `scalar`.
void kj_write(uint64_t start, uint64_t count, kj_scalar scalar, const void *elements);

// Fails the array under test for one element. The first call gives the message.
void kj_blame(uint64_t index, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Adds a measurement to the verdict.
void kj_figure(const char *name, double value);
