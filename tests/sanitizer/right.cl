#include "corpus.h"

kernel void same_value_stored(global const int *x, global int *z, global int *spare) {
    local int found;
    found = 1;
    spare[0] = 1;
    barrier(LOCAL);
    z[GID] = found * x[GID];
}
kernel void neighbouring_bytes(global const int *x, global int *z, global int *spare) {
    local uchar tile[GROUP];
    global uchar *bytes = (global uchar *)spare;
    tile[LID] = x[GID];
    barrier(LOCAL);
    bytes[FIRST + MIRROR] = tile[MIRROR];
    barrier(GLOBAL);
    z[GID] = bytes[GID];
}
typedef struct { char low; char high; short rest; } Word;
kernel void neighbouring_fields(global const int *x, global int *z) {
    local Word words[GROUP / 2];
    if (LID % 2) words[LID / 2].high = x[GID] - 1;
    else words[LID / 2].low = x[GID] - 1;
    z[GID] = 1 + (LID % 2 ? words[LID / 2].high : words[LID / 2].low);
}
kernel void slots_from_an_atomic(global const int *x, global int *z, global int *zeros, global int *spare) {
    int slot = atomic_inc(zeros);
    spare[slot] = x[GID];
    z[GID] = spare[slot];
}
kernel void mixed_atomics(global const int *x, global int *z, global int *zeros) {
    atomic_max(zeros, x[GID]);
    atomic_cmpxchg(zeros, 0, 1);
    atomic_xchg(zeros + 1, GID);
    z[GID] = x[GID];
}
kernel void pointer_outside_is_not_used(global const int *x, global int *z) {
    global const int *from_one = x - 1, *end = &x[N], *beyond = x + N + GID;
    z[GID] = beyond < end ? *beyond : from_one[GID + 1];
}
kernel void operand_is_not_evaluated(global const int *x, global int *z, global const int *zeros) {
    int size = sizeof x[N + GID], zero = zeros[GID];
    bool never = (GID >= N && x[GID + N]) || (zero && size / zero);
    z[GID] = never ? x[-1] : x[GID];
}
kernel void unset_value_is_dropped(global const int *x, global int *z, global int *spare) {
    local int tile[GROUP];
    int mine[2];
    mine[0] = x[GID];
    int unset = tile[LID] + spare[GID] + mine[GID % 2];
    z[GID] = select(unset, mine[0], x[GID] > 0);
}
kernel void unset_bits_are_masked(global const int *x, global int *z, global int *spare) {
    spare[GID] = (spare[GID] & ~255) | x[GID];
    z[GID] = spare[GID] & 255;
}
typedef struct { char tag; int value; int unused; } Padded;
kernel void struct_with_unset_parts_is_copied(global const int *x, global int *z) {
    local Padded tile[GROUP];
    Padded mine;
    mine.value = x[GID];
    tile[LID] = mine;
    z[GID] = tile[LID].value;
}
typedef struct __attribute__((packed)) { char tag; int value; } Packed;
kernel void field_of_packed_struct(global const int *x, global int *z) {
    local Packed tile[GROUP];
    tile[LID].value = x[GID];
    z[GID] = tile[LID].value;
}
kernel void vload3_ends_at_last_element(global const int *x, global int *z) {
    z[GID] = GID < 2 ? x[GID] : vload3(0, x + GID - 2).z;
}
kernel void rows_read_through_flat_pointer(global const int *x, global int *z) {
    local int tile[8][8];
    tile[LID / 8][LID % 8] = x[GID];
    z[GID] = ((local int *)tile)[LID];
}
kernel void index_has_side_effect(global const int *x, global int *z) {
    int i = GID, j = GID;
    z[i++] = 0;
    z[--i] += x[j++];
    z[i] += j - GID - 1;
}
kernel void whole_group_returns_early(global const int *x, global int *z) {
    z[GID] = x[GID];
    if (get_group_id(0) == 1) return;
    barrier(LOCAL);
}
kernel void float_divided_by_zero(global const int *x, global int *z, global const int *zeros) {
    z[GID] = fmin(x[GID], 1.0f / zeros[GID]);
}
kernel void pointer_declared_with_its_array(global const int *x, global int *z) {
    local int tile[GROUP], *own = tile + LID;
    *own = x[GID];
    __auto_type again = own;
    z[GID] = *again;
}
kernel void local_declared_after_a_return(global const int *x, global int *z) {
    const int size = GROUP, row = 0;
    z[GID] = x[GID];
    if (LID >= 8) return;
    local int tile[size][2];
    tile[row][LID] = x[GID];
    z[GID] = tile[row][LID];
}
typedef struct { const int value; } Fixed;
kernel void struct_with_const_field(global const int *x, global int *z) {
    Fixed copy = ((global const Fixed *)x)[GID];
    z[GID] = copy.value;
}
bool swapped(global int *sum, int old, int new) { return atomic_cmpxchg(sum, old, new) == old; }
kernel void swap_in_a_helper(global const int *x, global int *z, global int *zeros) {
    int old;
    do old = zeros[0]; while (!swapped(zeros, old, old + 1));
    z[GID] = x[GID];
}
kernel void peek_before_a_maximum(global const int *x, global int *z, global int *zeros) {
    int most = zeros[0];
    if (x[GID] > most) atomic_max(zeros, x[GID]);
    z[GID] = x[GID];
}
kernel void vector_quotient_is_dropped(global const int *x, global int *z, global int *zeros) {
    int2 divisor = (int2)(1, zeros[GID]);
    z[GID] = (divisor != 0 ? (int2)(x[GID]) / divisor : (int2)(0)).x;
}
void nothing(void) {}
void wait_unless(int value) { if (value > N) return nothing(); barrier(LOCAL); }
const int same_after_a_wait(int value) { if (value > N) return 0; wait_unless(value); return value; }
kernel void returns_before_barriers(global const int *x, global int *z) {
    z[GID] = same_after_a_wait(x[GID]);
}
constant int ones[2] = {1, 1};
kernel void local_hides_a_constant(global const int *x, global int *z) {
    int one = ones[LID % 2];
    local int ones[GROUP];
    ones[LID] = x[GID];
    z[GID] = one * ones[LID];
}
