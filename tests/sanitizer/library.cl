int fetch(global const int *values, int i) {
    return values[i]; // bounds: read_in_library
}
void store(local int *to, int value) {
    *to = value; // race: race_with_library
}
