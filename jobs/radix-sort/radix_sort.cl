// One pass orders the keys by one digit and keeps equal digits in their order, so that passes from
// the lowest digit to the highest sort the keys.

#include "group_scan.h"

#define RADIX (1 << DIGIT_BITS)

uint digit_of(uint key, uint shift)
{
    return (key >> shift) % RADIX;
}

// Counts each digit in each block. `counts` is laid out digit by digit, so its prefix sums are
// where each block's keys with that digit belong.
WHOLE_GROUP
kernel void count_digits(uint n, uint shift, global const uint *keys, global uint *counts)
{
    local uint tally[RADIX];
    uint i = get_global_id(0), item = get_local_id(0);

    for (uint digit = item; digit < RADIX; digit += GROUP)
        tally[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        atomic_inc(&tally[digit_of(keys[i], shift)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = item; digit < RADIX; digit += GROUP)
        counts[digit * get_num_groups(0) + get_group_id(0)] = tally[digit];
}

// Orders a block by the digit in local memory, then writes each run of equal digits to its offset.
WHOLE_GROUP
kernel void scatter(uint n, uint shift, global const uint *keys, global const uint *offsets,
                    global uint *out)
{
    local uint scratch[GROUP], block[GROUP], run_start[RADIX];
    uint i = get_global_id(0), item = get_local_id(0);

    // Padding has the highest digit and comes last, so it stays behind the real keys.
    uint key = i < n ? keys[i] : UINT_MAX;
    for (uint bit = 0; bit < DIGIT_BITS; bit++) {
        uint is_one = (digit_of(key, shift) >> bit) & 1;
        uint ones;
        uint ones_before = group_scan(is_one, &ones, scratch);
        block[is_one ? GROUP - ones + ones_before : item - ones_before] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = block[item];
    }

    uint digit = digit_of(key, shift);
    if (item == 0 || digit != digit_of(block[item - 1], shift))
        run_start[digit] = item;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        out[offsets[digit * get_num_groups(0) + get_group_id(0)] + item - run_start[digit]] = key;
}
