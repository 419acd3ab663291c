int element(global const int *values, int i) {
    return values[i]; // bounds: read_in_header
}
