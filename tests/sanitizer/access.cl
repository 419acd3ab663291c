#include "corpus.h"

kernel void const_cast_away(global const int *x, global int *z, global const int *zeros, global int *spare) {
    (FAULT ? (global int *)zeros : spare)[GID] = 1; // access: const_cast_away
    z[GID] = x[GID];
}
kernel void write_to_read_only(global const int *x, global int *z, global int *input) {
    if (FAULT) input[GID] = 1; // access: write_to_read_only
    z[GID] = x[GID] + input[GID];
}
kernel void write_that_changes_nothing(global const int *x, global int *z, global int *input) {
    if (FAULT) input[GID] = 0; // access: write_that_changes_nothing
    z[GID] = x[GID] + input[GID];
}
kernel void atomic_on_read_only(global const int *x, global int *z, global int *input, global int *zeros) {
    atomic_inc(FAULT ? input : zeros); // access: atomic_on_read_only
    z[GID] = x[GID];
}
kernel void read_back_write_only(global const int *x, global int *z, global int *output) {
    output[GID] = x[GID];
    z[GID] = FAULT ? output[GID] : x[GID]; // access: read_back_write_only
}
kernel void update_write_only(global const int *x, global int *z, global int *output) {
    output[GID] = 0;
    if (FAULT) output[GID] += x[GID]; // access: update_write_only
    z[GID] = x[GID];
}
kernel void vload_from_write_only(global const int *x, global int *z, global int *output) {
    z[GID] = x[GID] + 0 * vload2(GID / 2, FAULT ? output : x).x; // access: vload_from_write_only
}
