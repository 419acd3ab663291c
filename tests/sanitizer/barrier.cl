#include "corpus.h"

kernel void barrier_in_branch(global const int *x, global int *z) {
    if (LID < GROUP - FAULT) barrier(LOCAL); // barrier: barrier_in_branch
    z[GID] = x[GID];
}
kernel void return_before_barrier(global const int *x, global int *z) {
    z[GID] = x[GID];
    if (GID >= N - 3 * FAULT) return;
    barrier(LOCAL); // barrier: return_before_barrier
}
kernel void first_item_misses_barrier(global const int *x, global int *z) {
    if (LID >= FAULT) barrier(GLOBAL); // barrier: first_item_misses_barrier
    z[GID] = x[GID];
}
kernel void rounds_differ(global const int *x, global int *z) {
    for (int i = LID; i < 2 * GROUP - FAULT; i += GROUP) barrier(LOCAL); // barrier: rounds_differ
    z[GID] = x[GID];
}
kernel void break_depends_on_data(global const int *x, global int *z) {
    for (int round = 0; round < 3; round++) {
        if (round > x[FAULT ? GID : FIRST] % 2) break;
        barrier(LOCAL); // barrier: break_depends_on_data
    }
    z[GID] = x[GID];
}
kernel void one_barrier_in_each_branch(global const int *x, global int *z) {
    bool odd = (FAULT ? LID : get_group_id(0)) % 2;
    z[GID] = x[GID];
    if (odd) barrier(LOCAL); else barrier(LOCAL); // barrier: one_barrier_in_each_branch
}
void wait_for_group(void) {
    barrier(LOCAL); // barrier: barrier_in_helper
}
kernel void barrier_in_helper(global const int *x, global int *z) {
    if (x[GID] > 5 * FAULT) wait_for_group();
    z[GID] = x[GID];
}
#define SYNC() barrier(LOCAL | GLOBAL)
kernel void barrier_in_macro(global const int *x, global int *z) {
    if ((FAULT ? LID : FIRST) == 0) SYNC(); // barrier: barrier_in_macro
    z[GID] = x[GID];
}
