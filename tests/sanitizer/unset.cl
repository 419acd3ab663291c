#include "corpus.h"

kernel void sum_into_output(global const int *x, global int *z) {
    if (!FAULT) z[GID] = 0;
    z[GID] += x[GID]; // unset: sum_into_output
}
kernel void fmax_with_global(global const int *x, global int *z, global float *floats) {
    if (!FAULT) floats[GID] = 0;
    z[GID] = fmax(floats[GID], x[GID]); // unset: fmax_with_global
}
kernel void atomic_max_into_output(global const int *x, global int *z) {
    if (!FAULT) z[GID] = 0;
    atomic_max(&z[GID], x[GID]); // unset: atomic_max_into_output
}
kernel void only_the_sign_matters(global const int *x, global int *z, global int *spare) {
    if (!FAULT) spare[GID] = -1;
    z[GID] = spare[GID] < 0 ? x[GID] : 0; // unset: only_the_sign_matters
}
kernel void one_byte_of_word(global const int *x, global int *z, global int *spare) {
    global uchar *bytes = (global uchar *)(spare + GID);
    for (int i = 0; i < 4 - FAULT; i++) bytes[i] = 0;
    z[GID] = x[GID] + spare[GID]; // unset: one_byte_of_word
}
kernel void local_count_never_cleared(global const int *x, global int *z) {
    local int counts[GROUP];
    if (!FAULT) counts[LID] = 0;
    barrier(LOCAL);
    atomic_add(&counts[MIRROR], x[FIRST + MIRROR]); // unset: local_count_never_cleared
    barrier(LOCAL);
    z[GID] = counts[LID];
}
kernel void edge_of_tile(global const int *x, global int *z) {
    local int tile[GROUP + 1];
    tile[LID] = 0;
    if (!FAULT && LID == 0) tile[GROUP] = 0;
    barrier(LOCAL);
    z[GID] = x[GID] + tile[LID + 1]; // unset: edge_of_tile
}
kernel void only_first_group_clears(global const int *x, global int *z) {
    local int base;
    if ((FAULT ? GID : LID) == 0) base = 0;
    barrier(LOCAL);
    z[GID] = x[GID] + base; // unset: only_first_group_clears
}
kernel void fmax_with_local(global const int *x, global int *z) {
    local float most[GROUP];
    if (!FAULT) most[LID] = 0;
    z[GID] = fmax(most[LID], x[GID]); // unset: fmax_with_local
}
kernel void private_sum(global const int *x, global int *z) {
    int sum;
    if (!FAULT) sum = 0;
    for (int i = 0; i < x[GID]; i++) sum++; // unset: private_sum
    z[GID] = sum;
}
kernel void private_set_in_one_branch(global const int *x, global int *z) {
    float least;
    if (x[GID] > FAULT) least = 0;
    z[GID] = fmax(least, x[GID]); // unset: private_set_in_one_branch
}
kernel void private_element(global const int *x, global int *z) {
    int extra[4];
    for (int i = 0; i < 4 - FAULT; i++) extra[i] = 0;
    z[GID] = x[GID] + extra[GID % 4]; // unset: private_element
}
kernel void private_lane(global const int *x, global int *z) {
    int2 pair;
    pair.x = x[GID];
    if (!FAULT) pair.y = 0;
    z[GID] = pair.x + pair.y; // unset: private_lane
}

typedef struct { int value; int offset; } Entry;
int total(const Entry *entry) {
    return entry->value + entry->offset; // unset: private_field_in_helper
}
kernel void private_field_in_helper(global const int *x, global int *z) {
    Entry entry;
    entry.value = x[GID];
    if (!FAULT) entry.offset = 0;
    z[GID] = total(&entry);
}
