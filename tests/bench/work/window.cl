// The sum of `width` neighbours, so that the time is in proportion to `width`.
kernel void window(uint width, global const uint *x, global uint *z)
{
    size_t i = get_global_id(0);
    uint sum = 0;
    for (uint p = 0; p < width; p++)
        sum += x[i + p];
    z[i] = sum;
}
