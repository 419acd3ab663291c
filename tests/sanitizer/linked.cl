#include "corpus.h"

int fetch(global const int *values, int i);
void store(local int *to, int value);

kernel void read_in_library(global const int *x, global int *z) {
    z[GID] = fetch(x, GID + FAULT);
}
kernel void race_with_library(global const int *x, global int *z) {
    local int tile[GROUP];
    store(tile + MIRROR, x[FIRST + MIRROR]);
    if (!FAULT) barrier(LOCAL);
    z[GID] = tile[LID]; // race: race_with_library
}
