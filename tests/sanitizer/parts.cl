#include "corpus.h"

kernel void write_past_sub_buffer(global const int *x, global int *z, global int *part, local int *tile) {
    part[GID + FAULT] = 1; // bounds: write_past_sub_buffer
    z[GID] = x[GID];
}
kernel void read_before_sub_buffer(global const int *x, global int *z, global int *part, local int *tile) {
    z[GID] = x[GID] + part[GID - FAULT]; // bounds: read_before_sub_buffer
}
kernel void local_argument_too_small(global const int *x, global int *z, global int *part, local int *tile) {
    tile[LID << FAULT] = x[GID]; // bounds: local_argument_too_small
    z[GID] = FAULT ? 0 : tile[LID];
}
kernel void race_on_local_argument(global const int *x, global int *z, global int *part, local int *tile) {
    tile[MIRROR] = x[FIRST + MIRROR]; // race: race_on_local_argument
    if (!FAULT) barrier(LOCAL);
    z[GID] = tile[LID]; // race: race_on_local_argument
}
kernel void unset_local_argument(global const int *x, global int *z, global int *part, local int *tile) {
    if (LID >= FAULT) tile[LID] = x[GID];
    z[GID] = tile[LID]; // unset: unset_local_argument
}
