// The level of a vertex is its distance from the root.
#define UNREACHED UINT_MAX

// One round of a bottom-up search: each unreached vertex looks for an edge from the frontier.
// An item writes only its own vertex, and the next frontier is a buffer of its own, so only the
// count needs an atomic.
kernel void advance(uint n, uint depth, global const uint *row_start, global const uint *columns,
                    global const uchar *frontier, global uchar *next_frontier,
                    global uint *level, global uint *found)
{
    uint v = get_global_id(0);
    if (v >= n)
        return;

    bool reached = false;
    if (level[v] == UNREACHED)
        for (uint e = row_start[v]; e < row_start[v + 1] && !reached; e++)
            reached = frontier[columns[e]];

    next_frontier[v] = reached;
    if (reached) {
        level[v] = depth;
        atomic_inc(found);
    }
}
