#include "corpus.h"

int load(const int *from, int i) {
    return from[i]; // bounds: generic_to_global, generic_to_local, generic_to_private
}
kernel void generic_to_global(global const int *x, global int *z) {
    z[GID] = load(x, GID + FAULT);
}
kernel void generic_to_local(global const int *x, global int *z) {
    local int tile[GROUP];
    tile[LID] = x[GID];
    barrier(LOCAL);
    z[GID] = load(tile, LID + FAULT);
}
kernel void generic_to_private(global const int *x, global int *z) {
    int pair[2] = {0, x[GID]};
    z[GID] = load(pair, 1 + FAULT);
}
kernel void race_through_generic(global const int *x, global int *z, global int *zeros) {
    local int tile[GROUP];
    int *shared = get_group_id(0) ? (int *)tile : (int *)zeros;
    shared[MIRROR] = x[FIRST + MIRROR]; // race: race_through_generic
    work_group_barrier(FAULT ? GLOBAL : LOCAL | GLOBAL);
    z[GID] = shared[LID]; // race: race_through_generic
}
kernel void atomic_fetch_past_end(global const int *x, global int *z, global int *zeros) {
    global atomic_int *counts = (global atomic_int *)zeros;
    atomic_fetch_add_explicit(counts + GID + FAULT, 1, memory_order_relaxed); // bounds: atomic_fetch_past_end
    z[GID] = x[GID];
}
