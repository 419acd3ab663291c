// Work-groups cannot wait for one another, so a long scan takes three launches: scan each block,
// scan the blocks' totals, and add those back.

#include "group_scan.h"

WHOLE_GROUP
kernel void scan_blocks(uint n, global const uint *x, global uint *sums, global uint *totals)
{
    local uint scratch[GROUP];
    uint i = get_global_id(0);

    uint total;
    uint before = group_scan(i < n ? x[i] : 0, &total, scratch);
    if (i < n)
        sums[i] = before;
    if (get_local_id(0) == 0)
        totals[get_group_id(0)] = total;
}

// For one work-group, which walks along the array and carries the sum so far.
WHOLE_GROUP
kernel void scan_in_place(uint n, global uint *values)
{
    local uint scratch[GROUP];

    uint carry = 0;
    for (uint start = 0; start < n; start += GROUP) {
        uint i = start + get_local_id(0);
        uint total;
        uint before = group_scan(i < n ? values[i] : 0, &total, scratch);
        if (i < n)
            values[i] = carry + before;
        carry += total;
    }
}

WHOLE_GROUP
kernel void add_offsets(uint n, global const uint *offsets, global uint *sums)
{
    uint i = get_global_id(0);
    if (i < n)
        sums[i] += offsets[get_group_id(0)];
}
