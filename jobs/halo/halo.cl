// One time step of the heat equation on a strip of rows. The first and last row are only read:
// each is an edge of the plate, or a halo that holds a row of the neighbouring strip.
//
// Fused multiply-add is off, so that devices of different vendors give the same bits.
#pragma OPENCL FP_CONTRACT OFF

kernel void relax(uint width, float rate, global const float *strip, global float *next)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= width - 1)
        return;

    uint i = y * width + x;
    float around = strip[i - width] + strip[i + width] + strip[i - 1] + strip[i + 1];
    next[i] = strip[i] + rate * (around - 4.0f * strip[i]);
}
