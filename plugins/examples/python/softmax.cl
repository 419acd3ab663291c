kernel void softmax(uint width, global const float *x, global float *y) {
    x += get_global_id(0) * width;
    y += get_global_id(0) * width;
    float top = -INFINITY, total = 0;
    for (uint i = 0; i < width; i++) top = fmax(top, x[i]);
    for (uint i = 0; i < width; i++) total += exp(x[i] - top);
    for (uint i = 0; i < width; i++) y[i] = exp(x[i] - top) / total;
}
