#ifndef GROUP_SCAN_H
#define GROUP_SCAN_H

#define WHOLE_GROUP __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// The sum of `value` over the items before this one; `total` gets the sum over all of them.
// Every item of the work-group must call it. `scratch` holds GROUP values, and is free on return.
uint group_scan(uint value, uint *total, local uint *scratch)
{
    uint item = get_local_id(0);
    uint sum = value;
    // Each round doubles the run of items that `sum` covers.
    for (uint reach = 1; reach < GROUP; reach *= 2) {
        scratch[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= reach)
            sum += scratch[item - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    scratch[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    *total = scratch[GROUP - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum - value;
}

#endif
