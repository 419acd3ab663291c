// The mean of the samples within `radius` of each one. The window shrinks at both ends.
kernel void moving_average(int n, int radius, global const float *signal, global float *smooth)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int first = max(i - radius, 0);
    int last = min(i + radius, n - 1);
    float sum = 0.0f;
    for (int j = first; j <= last; j++)
        sum += signal[j];
    smooth[i] = sum / (last - first + 1);
}
