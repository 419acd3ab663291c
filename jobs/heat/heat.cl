// One explicit time step of the heat equation, with the five-point stencil.
//
// It writes to a second buffer, because in place an item could read a neighbour that has already
// moved on. The launch starts at (1, 1), so only the far edges need a test.
kernel void diffuse(uint width, uint height, float rate, global const float *plate,
                    global float *next)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= width - 1 || y >= height - 1)
        return;

    uint i = y * width + x;
    float around = plate[i - width] + plate[i + width] + plate[i - 1] + plate[i + 1];
    next[i] = plate[i] + rate * (around - 4.0f * plate[i]);
}
