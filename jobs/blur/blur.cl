// Each pixel becomes the weighted sum of the square within `radius` of it.
kernel void blur(int width, int height, int radius, constant float *weights,
                 read_only image2d_t picture, sampler_t edges, write_only image2d_t blurred)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    if (pixel.x >= width || pixel.y >= height)
        return;

    // The sampler says what lies outside the picture, so reads need no bounds test.
    float4 sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += *weights++ * read_imagef(picture, edges, pixel + (int2)(dx, dy));
    write_imagef(blurred, pixel, sum);
}
