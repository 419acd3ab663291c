kernel void crc32(uint len, global const uchar *messages, global uint *sums) {
    size_t row = get_global_id(0);
    uint crc = ~0u;
    for (uint i = 0; i < len; i++) {
        crc ^= messages[row * len + i];
        for (int bit = 0; bit < 8; bit++)
            crc = (crc >> 1) ^ (0xedb88320u & -(crc & 1));
    }
    sums[row] = ~crc;
}
