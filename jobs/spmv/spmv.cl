// y = A * x, for A in compressed sparse row form.

// One item for each row. Simple, but on a GPU neighbouring items read far apart.
kernel void spmv_by_item(uint n, global const uint *row_start, global const uint *columns,
                         global const float *values, global const float *x, global float *y)
{
    uint row = get_global_id(0);
    if (row >= n)
        return;

    float sum = 0.0f;
    for (uint e = row_start[row]; e < row_start[row + 1]; e++)
        sum += values[e] * x[columns[e]];
    y[row] = sum;
}

// `team` items share a row and read it side by side. `team` is a power of two that divides GROUP.
kernel void spmv_by_team(uint n, uint team, global const uint *row_start,
                         global const uint *columns, global const float *values,
                         global const float *x, global float *y)
{
    local float sums[GROUP];
    uint item = get_local_id(0), member = item % team;
    uint row = get_global_id(0) / team;

    float sum = 0.0f;
    if (row < n)
        for (uint e = row_start[row] + member; e < row_start[row + 1]; e += team)
            sum += values[e] * x[columns[e]];
    sums[item] = sum;

    for (uint active = team / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < active)
            sums[item] += sums[item + active];
    }
    if (row < n && member == 0)
        y[row] = sums[item];
}
