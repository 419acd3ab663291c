#include "corpus.h"

kernel void read_after_write(global const int *x, global int *z) {
    local int tile[GROUP];
    tile[MIRROR] = x[FIRST + MIRROR]; // race: read_after_write
    if (!FAULT) barrier(LOCAL);
    z[GID] = tile[LID]; // race: read_after_write
}
// A device that runs work-items in rising order gives the right result for the next two.
kernel void hidden_read_after_write(global const int *x, global int *z) {
    local int tile[GROUP];
    tile[LID] = x[GID]; // race: hidden_read_after_write
    if (!FAULT) barrier(LOCAL);
    z[GID] = LID == 0 ? x[GID] : x[GID] + tile[LID - 1] - x[GID - 1]; // race: hidden_read_after_write
}
kernel void hidden_write_after_read(global const int *x, global int *z) {
    local int tile[GROUP + 1];
    tile[LID + 1] = x[GID];
    barrier(LOCAL);
    z[GID] = tile[LID + 1]; // race: hidden_write_after_read
    if (!FAULT) barrier(LOCAL);
    tile[LID] = -1; // race: hidden_write_after_read
}
kernel void write_after_many_reads(global const int *x, global int *z) {
    local int shared;
    if (LID == 0) shared = 0;
    barrier(LOCAL);
    z[GID] = x[GID] + shared; // race: write_after_many_reads
    if (!FAULT) barrier(LOCAL);
    if (LID == GROUP - 1) shared = 1; // race: write_after_many_reads
}
kernel void different_values_stored(global const int *x, global int *z) {
    local int winner;
    winner = FAULT ? LID : 7; // race: different_values_stored
    barrier(LOCAL);
    z[GID] = x[GID] + (winner < 0);
}
kernel void tile_reused_in_loop(global const int *x, global int *z) {
    local int tile[GROUP];
    int sum = 0;
    for (int round = 0; round < 2; round++) {
        tile[MIRROR] = round * x[FIRST + MIRROR]; // race: tile_reused_in_loop
        barrier(LOCAL);
        sum += tile[LID]; // race: tile_reused_in_loop
        if (!FAULT) barrier(LOCAL);
    }
    z[GID] = sum;
}
kernel void reduction_trusts_a_warp(global const int *x, global int *z) {
    local int sums[GROUP];
    sums[LID] = 1;
    barrier(LOCAL);
    for (int active = GROUP / 2; active > 0; active /= 2) {
        if (LID < active) sums[LID] += sums[LID + active]; // race: reduction_trusts_a_warp
        if (!FAULT || active > 8) barrier(LOCAL);
    }
    barrier(LOCAL);
    z[GID] = x[GID] + sums[0] - GROUP;
}
kernel void global_fence_for_local_memory(global const int *x, global int *z) {
    local int tile[GROUP];
    tile[MIRROR] = x[FIRST + MIRROR]; // race: global_fence_for_local_memory
    barrier(FAULT ? GLOBAL : LOCAL);
    z[GID] = tile[LID]; // race: global_fence_for_local_memory
}
kernel void local_fence_for_global_memory(global const int *x, global int *z, global int *zeros) {
    zeros[FIRST + MIRROR] = x[FIRST + MIRROR]; // race: local_fence_for_global_memory
    barrier(FAULT ? LOCAL : GLOBAL);
    z[GID] = zeros[GID]; // race: local_fence_for_global_memory
}
kernel void barrier_between_groups(global const int *x, global int *z, global int *zeros) {
    int other = FAULT ? N - 1 - GID : FIRST + MIRROR;
    zeros[other] = x[other]; // race: barrier_between_groups
    barrier(LOCAL | GLOBAL);
    z[GID] = zeros[GID]; // race: barrier_between_groups
}
kernel void groups_write_one_element(global const int *x, global int *z, global int *spare) {
    if (LID == 0) spare[FAULT ? 0 : GID] = x[GID]; // race: groups_write_one_element
    z[GID] = x[GID];
}
kernel void stencil_in_place(global const int *x, global int *z, global int *zeros, global int *spare) {
    int right = zeros[min(GID + 1, N - 1)]; // race: stencil_in_place
    (FAULT ? zeros : spare)[GID] = x[GID]; // race: stencil_in_place
    z[GID] = x[GID] + right;
}
kernel void count_without_atomic(global const int *x, global int *z, global int *zeros) {
#if FAULT
    zeros[x[GID] % 4]++; // race: count_without_atomic
#else
    atomic_inc(&zeros[x[GID] % 4]);
#endif
    z[GID] = x[GID];
}
kernel void plain_read_of_atomic_count(global const int *x, global int *z) {
    local int count;
    if (LID == 0) count = 0;
    barrier(LOCAL);
    atomic_inc(&count); // race: plain_read_of_atomic_count
    if (!FAULT) barrier(LOCAL);
    z[GID] = x[GID] + count - GROUP; // race: plain_read_of_atomic_count
}
kernel void plain_write_before_atomics(global const int *x, global int *z) {
    local int count;
    if (LID == 0) count = 0; // race: plain_write_before_atomics
    if (!FAULT) barrier(LOCAL);
    atomic_inc(&count); // race: plain_write_before_atomics
    z[GID] = x[GID];
}
kernel void two_items_write_one_byte(global const int *x, global int *z, global int *spare) {
    ((global uchar *)spare)[GID >> FAULT] = x[GID]; // race: two_items_write_one_byte
    z[GID] = x[GID];
}
kernel void word_read_while_bytes_are_written(global const int *x, global int *z) {
    local uint words[GROUP / 4];
    ((local uchar *)words)[LID] = x[GID]; // race: word_read_while_bytes_are_written
    if (!FAULT) barrier(LOCAL);
    uint word = words[LID / 4]; // race: word_read_while_bytes_are_written
    z[GID] = word >> 8 * (LID % 4) & 255;
}
kernel void bits_of_one_byte(global const int *x, global int *z, global int *zeros) {
    ((global uchar *)zeros)[FAULT ? GID / 8 : GID] |= 1 << GID % 8; // race: bits_of_one_byte
    z[GID] = x[GID];
}
kernel void overlapping_vstores(global const int *x, global int *z, global int *spare) {
    if (GID < N / 4) vstore4((int4)(GID), 0, spare + (4 - FAULT) * GID); // race: overlapping_vstores
    z[GID] = x[GID];
}

typedef struct { int key; int value; } Pair;
kernel void struct_copied_while_field_is_written(global const int *x, global int *z) {
    local Pair pairs[GROUP];
    pairs[LID].key = LID;
    pairs[MIRROR].value = x[FIRST + MIRROR]; // race: struct_copied_while_field_is_written
    if (!FAULT) barrier(LOCAL);
    Pair pair = pairs[LID]; // race: struct_copied_while_field_is_written
    z[FIRST + pair.key] = pair.value;
}
int exchange(local int *tile, int value) {
    tile[LID] = value; // race: helper_called_twice
    barrier(LOCAL);
    return tile[MIRROR]; // race: helper_called_twice
}
kernel void helper_called_twice(global const int *x, global int *z) {
    local int tile[GROUP];
    int mirrored = exchange(tile, x[GID]);
    if (!FAULT) barrier(LOCAL);
    z[GID] = exchange(tile, mirrored);
}
kernel void read_before_async_copy_ends(global const int *x, global int *z) {
    local int tile[GROUP];
    event_t copied = async_work_group_copy(tile, x + FIRST, GROUP, 0); // race: read_before_async_copy_ends
    if (!FAULT) wait_group_events(1, &copied);
    z[GID] = tile[LID]; // race: read_before_async_copy_ends
    if (FAULT) wait_group_events(1, &copied);
}
