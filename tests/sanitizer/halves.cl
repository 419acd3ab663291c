#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#include "corpus.h"

kernel void half_past_end(global const int *x, global int *z, global half *halves) {
    halves[GID + FAULT] = x[GID]; // bounds: half_past_end
    z[GID] = FAULT ? 0 : halves[GID];
}
kernel void half_vector_not_aligned(global const int *x, global int *z, global half *halves) {
    if (GID == 0) *(global half4 *)(halves + 4 - FAULT) = (half4)(1.0h); // alignment: half_vector_not_aligned
    z[GID] = x[GID];
}
kernel void race_on_halves(global const int *x, global int *z) {
    local half tile[GROUP];
    tile[LID ^ 1] = x[GID ^ 1]; // race: race_on_halves
    if (!FAULT) barrier(LOCAL);
    z[GID] = tile[LID]; // race: race_on_halves
}
kernel void fmax_with_unset_half(global const int *x, global int *z, global half *halves) {
    if (!FAULT) halves[GID] = 0;
    z[GID] = fmax(halves[GID], (half)x[GID]); // unset: fmax_with_unset_half
}
