// The job defines COMBINE as add, min or max, and IDENTITY as the value that changes nothing.

long add(long a, long b)
{
    return a + b;
}

// Folds `in` to one value for each work-group, whose size must be a power of two.
kernel void reduce(uint n, global const long *in, global long *out, local long *scratch)
{
    uint item = get_local_id(0);

    // Striding by the whole launch keeps neighbouring items on neighbouring addresses.
    long value = IDENTITY;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        value = COMBINE(value, in[i]);
    scratch[item] = value;

    // Each round folds the upper half of the values onto the lower.
    for (uint active = get_local_size(0) / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < active)
            scratch[item] = COMBINE(scratch[item], scratch[item + active]);
    }
    if (item == 0)
        out[get_group_id(0)] = scratch[0];
}
