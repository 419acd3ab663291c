// One round of Jacobi's method for a CSR matrix whose rows start with their diagonal.
kernel void jacobi(global const uint *starts, global const uint *columns, global const float *values,
                   global const float *b, global const float *x, global float *next) {
    size_t row = get_global_id(0);
    float rest = b[row];
    for (uint entry = starts[row] + 1; entry < starts[row + 1]; entry++)
        rest -= values[entry] * x[columns[entry]];
    next[row] = rest / values[starts[row]];
}
