// A matrix of 4-bit weights times a vector. Each block of 32 weights has a scale of type `half`.

// A sub-group shares a row. Without sub-groups, each work-item has its own.
#if defined(cl_intel_subgroups) || defined(__opencl_c_subgroups)
#define TEAM get_sub_group_id()
#define TEAMS get_num_sub_groups()
#define MEMBER get_sub_group_local_id()
#define MEMBERS get_sub_group_size()
#define TOTAL(part) sub_group_reduce_add(part)
#else
#define TEAM get_local_id(0)
#define TEAMS get_local_size(0)
#define MEMBER 0
#define MEMBERS 1
#define TOTAL(part) (part)
#endif

// Weight k is in the low half of byte k, and weight 16 + k in the high half. Each is 8 too large.
typedef struct { uchar pairs[16]; } Block;

kernel void multiply(uint rows, uint blocks, global const Block *weights, global const half *scales,
                     global const float *x, global float *y) {
    for (uint row = get_group_id(0) * TEAMS + TEAM; row < rows; row += get_num_groups(0) * TEAMS) {
        float sum = 0;
        for (uint block = MEMBER; block < blocks; block += MEMBERS) {
            global const uchar *pairs = weights[row * blocks + block].pairs;
            float part = 0;
            for (uint k = 0; k < 16; k++) {
                part += ((pairs[k] & 15) - 8) * x[32 * block + k] + ((pairs[k] >> 4) - 8) * x[32 * block + 16 + k];
            }
            sum += part * vload_half(row * blocks + block, scales);
        }
        sum = TOTAL(sum);
        if (MEMBER == 0) y[row] = sum;
    }
}
