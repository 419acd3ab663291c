// Adds a hash of each word and its position, so any changed or moved word changes the sum.
kernel void digest(global const uint *words, global uint *sum) {
    uint position = get_global_id(0);
    uint hash = words[position] ^ position * 0x9e3779b9u;
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    atomic_add(sum, hash ^ hash >> 16);
}
