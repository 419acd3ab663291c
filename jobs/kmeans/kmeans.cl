// Labels each point with its nearest centre, the first of them in a tie, and adds the point to that
// cluster's sum and size. Integer atomics give the same totals in any order.
kernel void assign(int n, int k, global const int2 *points, constant int2 *centres,
                   global int *labels, global int *sums, global int *sizes, global int *changed)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int2 point = points[i];
    int nearest = 0, least = INT_MAX;
    for (int c = 0; c < k; c++) {
        int dx = point.x - centres[c].x, dy = point.y - centres[c].y;
        int squared = dx * dx + dy * dy;
        if (squared < least) {
            least = squared;
            nearest = c;
        }
    }

    if (labels[i] != nearest) {
        labels[i] = nearest;
        atomic_inc(changed);
    }
    atomic_add(&sums[2 * nearest], point.x);
    atomic_add(&sums[2 * nearest + 1], point.y);
    atomic_inc(&sizes[nearest]);
}
