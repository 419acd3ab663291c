#define BINS 256

// Adds the number of bytes with each value to `counts`.
//
// A work-group counts in local memory, where atomics are cheap and only its own items contend, and
// touches each global counter once.
kernel void histogram(uint n, global const uchar *bytes, global uint *counts)
{
    local uint tally[BINS];
    uint item = get_local_id(0), items = get_local_size(0);

    for (uint bin = item; bin < BINS; bin += items)
        tally[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&tally[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint bin = item; bin < BINS; bin += items)
        if (tally[bin] > 0)
            atomic_add(&counts[bin], tally[bin]);
}
