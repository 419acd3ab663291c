// The sizes that copy.toml gives.
#define N 128
#define GROUP 64

#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))
#define FIRST (GID - LID)
#define MIRROR (GROUP - 1 - LID)
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE
