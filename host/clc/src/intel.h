// Intel's sub-group functions, which Clang declares only in a header that is slow to read.
#define KERNJOB_BUILT_IN __attribute__((overloadable))
#define KERNJOB_BLOCK(T, E, suffix) \
    KERNJOB_BUILT_IN T intel_sub_group_block_read##suffix(const __global E *); \
    KERNJOB_BUILT_IN T intel_sub_group_block_read##suffix(const __local E *); \
    KERNJOB_BUILT_IN T intel_sub_group_block_read##suffix(__read_only image2d_t, int2); \
    KERNJOB_BUILT_IN void intel_sub_group_block_write##suffix(__global E *, T); \
    KERNJOB_BUILT_IN void intel_sub_group_block_write##suffix(__local E *, T); \
    KERNJOB_BUILT_IN void intel_sub_group_block_write##suffix(__write_only image2d_t, int2, T);
#define KERNJOB_BLOCKS(E, kind) \
    KERNJOB_BLOCK(E, E, kind) KERNJOB_BLOCK(E##2, E, kind##2) KERNJOB_BLOCK(E##4, E, kind##4) \
    KERNJOB_BLOCK(E##8, E, kind##8) KERNJOB_BLOCK(E##16, E, kind##16)
KERNJOB_BLOCKS(uint, ) KERNJOB_BLOCKS(uint, _ui) KERNJOB_BLOCKS(ushort, _us)
KERNJOB_BLOCKS(uchar, _uc) KERNJOB_BLOCKS(ulong, _ul)

#define KERNJOB_SHUFFLE(T) \
    KERNJOB_BUILT_IN T intel_sub_group_shuffle(T, uint); \
    KERNJOB_BUILT_IN T intel_sub_group_shuffle_xor(T, uint); \
    KERNJOB_BUILT_IN T intel_sub_group_shuffle_down(T, T, uint); \
    KERNJOB_BUILT_IN T intel_sub_group_shuffle_up(T, T, uint);
#define KERNJOB_SHUFFLES(T) \
    KERNJOB_SHUFFLE(T) KERNJOB_SHUFFLE(T##2) KERNJOB_SHUFFLE(T##3) KERNJOB_SHUFFLE(T##4) \
    KERNJOB_SHUFFLE(T##8) KERNJOB_SHUFFLE(T##16)
KERNJOB_SHUFFLES(float) KERNJOB_SHUFFLES(int) KERNJOB_SHUFFLES(uint) KERNJOB_SHUFFLES(short)
KERNJOB_SHUFFLES(ushort) KERNJOB_SHUFFLES(char) KERNJOB_SHUFFLES(uchar)
KERNJOB_SHUFFLE(long) KERNJOB_SHUFFLE(ulong)
#ifdef cl_khr_fp64
KERNJOB_SHUFFLE(double)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
KERNJOB_SHUFFLE(half)
#endif
