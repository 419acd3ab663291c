#include "corpus.h"

// A sub-group has an even size, and a work-group has several.
kernel void sub_group_barrier_left_out(global const int *x, global int *z) {
    local int tile[GROUP];
    tile[LID ^ 1] = x[GID ^ 1]; // race: sub_group_barrier_left_out
    if (!FAULT) sub_group_barrier(LOCAL);
    z[GID] = tile[LID]; // race: sub_group_barrier_left_out
}
kernel void sub_group_barrier_for_whole_group(global const int *x, global int *z) {
    local int tile[GROUP];
    tile[MIRROR] = x[FIRST + MIRROR]; // race: sub_group_barrier_for_whole_group
    if (FAULT) sub_group_barrier(LOCAL);
    else work_group_barrier(LOCAL);
    z[GID] = tile[LID]; // race: sub_group_barrier_for_whole_group
}
kernel void sub_group_barrier_in_branch(global const int *x, global int *z) {
    if ((FAULT ? get_sub_group_local_id() : get_sub_group_id()) == 0) sub_group_barrier(LOCAL); // barrier: sub_group_barrier_in_branch
    z[GID] = x[GID];
}
kernel void block_read_past_end(global const int *x, global int *z) {
    int start = GID - get_sub_group_local_id();
    z[GID] = intel_sub_group_block_read((global const uint *)x + start + 4 * FAULT); // bounds: block_read_past_end
}
kernel void block_write_past_end(global const int *x, global int *z) {
    int start = GID - get_sub_group_local_id();
    intel_sub_group_block_write((global uint *)z + start + 4 * FAULT, x[GID]); // bounds: block_write_past_end
}
kernel void unset_value_in_reduction(global const int *x, global int *z) {
    local int extra[GROUP];
    if (LID >= FAULT) extra[LID] = 0;
    z[GID] = x[GID] + sub_group_reduce_add(extra[LID]); // unset: unset_value_in_reduction
}
