#include "corpus.h"

// One element of x is 1.
kernel void divide_by_zero(global const int *x, global int *z) {
    int divisor = x[GID] - FAULT;
    z[GID] = x[GID] * divisor / divisor; // arithmetic: divide_by_zero
}
kernel void remainder_by_zero(global const int *x, global int *z) {
    z[GID] = x[GID] + 0u % (uint)(x[GID] - FAULT); // arithmetic: remainder_by_zero
}
kernel void divide_in_place(global const int *x, global int *z) {
    long value = (long)x[GID] * x[GID];
    value /= x[GID] - FAULT; // arithmetic: divide_in_place
    z[GID] = value;
}
kernel void one_lane_is_zero(global const int *x, global int *z) {
    z[GID] = ((int4)(x[GID]) / (int4)(1, 2, x[GID] - FAULT, 4)).x; // arithmetic: one_lane_is_zero
}
int share(int total, int parts) {
    return total / parts; // arithmetic: divide_in_helper
}
kernel void divide_in_helper(global const int *x, global int *z) {
    z[GID] = x[GID] + share(0, x[GID] - FAULT);
}
kernel void signed_mul24(global const int *x, global int *z) {
    int most = (1 << 23) - 1 + FAULT;
    z[GID] = mul24(x[GID], most) / most; // arithmetic: signed_mul24
}
kernel void unsigned_mad24(global const int *x, global int *z) {
    uint most = (1 << 24) - 1 + FAULT;
    z[GID] = mad24(most, (uint)x[GID], 1u << 30) - (1u << 30) - (most - 1) * x[GID]; // arithmetic: unsigned_mad24
}
kernel void negative_lane_of_mul24(global const int *x, global int *z) {
    z[GID] = mul24((int2)(x[GID]), (int2)(1, -(1 << 23) - FAULT)).x; // arithmetic: negative_lane_of_mul24
}
