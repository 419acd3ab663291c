#include "corpus.h"

kernel void int_read_from_bytes(global const int *x, global int *z, global const int *zeros) {
    global const char *bytes = (global const char *)zeros;
    z[GID] = x[GID] + *(global const int *)(bytes + 4 * LID + FAULT); // alignment: int_read_from_bytes
}
kernel void short_written_to_bytes(global const int *x, global int *z, global int *spare) {
    *(global short *)((global char *)spare + 4 * GID + FAULT) = 1; // alignment: short_written_to_bytes
    z[GID] = x[GID];
}
kernel void cast_in_place_of_vload(global const int *x, global int *z) {
    global const int *from = x + min(GID, N - 4);
#if FAULT
    int4 four = *(global const int4 *)from; // alignment: cast_in_place_of_vload
#else
    int4 four = vload4(0, from);
#endif
    z[GID] = GID <= N - 4 ? four.x : x[GID];
}
kernel void vector_in_local_memory(global const int *x, global int *z) {
    local int4 tile[GROUP + 1];
    local int4 *mine = (local int4 *)((local int *)tile + 4 * LID + 2 * FAULT);
    *mine = (int4)(x[GID]); // alignment: vector_in_local_memory
    z[GID] = mine->y; // alignment: vector_in_local_memory
}
kernel void long_in_private_memory(global const int *x, global int *z) {
    long room[2] = {0, 0};
    z[GID] = x[GID] + *(long *)((int *)room + (2 - FAULT) * (GID % 2)); // alignment: long_in_private_memory
}
kernel void atomic_between_words(global const int *x, global int *z, global int *zeros) {
    atomic_inc((global int *)((global short *)zeros + 2 - FAULT)); // alignment: atomic_between_words
    z[GID] = x[GID];
}
kernel void vload_between_words(global const int *x, global int *z, global const int *zeros) {
    z[GID] = x[GID] + vload2(LID / 2, (global const int *)((global const char *)zeros + 4 - FAULT)).x; // alignment: vload_between_words
}
kernel void aligned_half_load(global const int *x, global int *z, global const int *zeros) {
    z[GID] = x[GID] + (int)vloada_half4(LID / 2, (global const half *)zeros + 4 - FAULT).x; // alignment: aligned_half_load
}
