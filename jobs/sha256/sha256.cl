// SHA-256 as in FIPS 180-4. A hash is serial, so each item takes a message of its own.

#include "constants.h"

uint rotate_right(uint x, uint bits)
{
    return rotate(x, 32 - bits);
}

// Mixes one block into `state`. `w` holds the block's 16 words, and is then reused as a ring for
// the other 48, since a round looks back no further than 16.
void compress(uint *state, uint *w)
{
    uint a = state[0], b = state[1], c = state[2], d = state[3];
    uint e = state[4], f = state[5], g = state[6], h = state[7];
    for (uint t = 0; t < 64; t++) {
        if (t >= 16) {
            uint far = w[(t - 15) % 16], near = w[(t - 2) % 16];
            w[t % 16] += (rotate_right(far, 7) ^ rotate_right(far, 18) ^ (far >> 3))
                       + (rotate_right(near, 17) ^ rotate_right(near, 19) ^ (near >> 10))
                       + w[(t - 7) % 16];
        }
        uint choice = bitselect(g, f, e), majority = bitselect(a, b, a ^ c);
        uint t1 = (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25))
                + choice + h + ROUND_CONSTANTS[t] + w[t % 16];
        uint t2 = (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + majority;
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

// The big-endian word at byte `start` of the message, which is followed by a one bit and zeros.
uint padded_word(global const uchar *text, uint length, uint start)
{
    uint word = 0;
    for (uint i = start; i < start + 4; i++)
        word = word << 8 | (i < length ? text[i] : i == length ? 0x80 : 0);
    return word;
}

// Digest i is that of the first lengths[i] bytes of `text`.
kernel void sha256(uint count, global const uchar *text, global const uint *lengths,
                   global uchar *digests)
{
    uint message = get_global_id(0);
    if (message >= count)
        return;

    uint state[8];
    for (uint i = 0; i < 8; i++)
        state[i] = INITIAL_STATE[i];

    // The padding needs one byte for its marker, and eight for the length in bits.
    uint length = lengths[message];
    uint blocks = (length + 8) / 64 + 1;
    for (uint block = 0; block < blocks; block++) {
        uint w[16];
        for (uint i = 0; i < 16; i++)
            w[i] = padded_word(text, length, 64 * block + 4 * i);
        if (block == blocks - 1) {
            w[14] = length >> 29;
            w[15] = length << 3;
        }
        compress(state, w);
    }

    for (uint i = 0; i < 32; i++)
        digests[32 * message + i] = state[i / 4] >> (24 - 8 * (i % 4));
}
