kernel void count(global uint *a) {
    a[get_global_id(0)] += 1;
}

kernel void accumulate(global const uint *a, global uint *b, uint t) {
    size_t i = get_global_id(0);
    b[i] = a[i] + t;
}
