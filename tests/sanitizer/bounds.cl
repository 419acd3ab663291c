#include "corpus.h"
#include "bounds.h"

kernel void write_past_end(global const int *x, global int *z) {
    z[GID + FAULT] = x[GID]; // bounds: write_past_end
}
kernel void write_before_start(global const int *x, global int *z) {
    *(z + GID - FAULT) = x[GID]; // bounds: write_before_start
}
kernel void write_far_away(global const int *x, global int *z) {
    z[GID + FAULT * (1L << 36)] = x[GID]; // bounds: write_far_away
}
kernel void index_wraps_at_32_bits(global const int *x, global int *z) {
    z[GID] = x[GID + FAULT * (1L << 32)]; // bounds: index_wraps_at_32_bits
}
kernel void read_that_is_dropped(global const int *x, global int *z) {
    int next = x[min(GID + 1, N - 1 + FAULT)]; // bounds: read_that_is_dropped
    z[GID] = x[GID] + (GID == N - 1 ? 0 : next - x[GID + 1]);
}
kernel void unsigned_index_below_zero(global const int *x, global int *z) {
    uint i = GID;
    z[i] = x[i - FAULT]; // bounds: unsigned_index_below_zero
}
kernel void index_from_data(global const int *x, global int *z) {
    int value = x[GID];
    z[GID] = min(value, value + x[value - 1 + FAULT]); // bounds: index_from_data
}
kernel void update_past_end(global const int *x, global int *z, global int *zeros) {
    zeros[GID + FAULT] += x[GID]; // bounds: update_past_end
    z[GID] = FAULT ? 0 : zeros[GID];
}
kernel void walking_pointer(global const int *x, global int *z) {
    global const int *p = x;
    for (int i = 0; i < N + FAULT; i++) {
        int value = *p++; // bounds: walking_pointer
        if (i == GID) z[i] = value;
    }
}
kernel void chosen_pointer(global const int *x, global int *z, global int *zeros) {
    global const int *from = GID % 2 ? x : zeros;
    int value = from[GID + FAULT]; // bounds: chosen_pointer
    z[GID] = GID % 2 ? value : value + x[GID];
}

constant int NOTHING[4] = {0, 0, 0, 0};
kernel void constant_table(global const int *x, global int *z) {
    z[GID] = x[GID] + NOTHING[GID % (4 + FAULT)]; // bounds: constant_table
}
kernel void constant_argument(global const int *x, global int *z, constant int *zeros) {
    z[GID] = x[GID] + zeros[GID + FAULT]; // bounds: constant_argument
}
kernel void local_array(global const int *x, global int *z) {
    local int tile[GROUP - FAULT];
    tile[LID] = x[GID]; // bounds: local_array
    z[GID] = tile[LID]; // bounds: local_array
}
kernel void local_row_runs_into_next(global const int *x, global int *z) {
    local int tile[9][8];
    tile[LID / 8][LID % 8 + FAULT] = x[GID]; // bounds: local_row_runs_into_next
    z[GID] = FAULT ? 0 : tile[LID / 8][LID % 8];
}
kernel void private_array(global const int *x, global int *z) {
    int copies[4];
    for (int i = 0; i < 4 + FAULT; i++) copies[i] = x[GID]; // bounds: private_array
    z[GID] = copies[GID % 4];
}

typedef struct { int items[3]; int count; } List;
kernel void array_in_private_struct(global const int *x, global int *z) {
    List list = {{x[GID], x[GID], x[GID]}, 0};
    z[GID] = list.items[GID % (3 + FAULT)]; // bounds: array_in_private_struct
}
kernel void array_in_global_struct(global const int *x, global int *z) {
    global const List *list = (global const List *)x + GID / 4;
    z[GID] = GID % 4 < 3 + FAULT ? list->items[GID % 4] : list->count; // bounds: array_in_global_struct
}
kernel void field_of_struct_past_end(global const int *x, global int *z) {
    global const List *lists = (global const List *)x;
    int count = lists[GID / 4 + FAULT].count; // bounds: field_of_struct_past_end
    z[GID] = GID % 4 == 3 ? count : x[GID];
}

void put(global int *to, int value) {
    *to = value; // bounds: write_in_helper
}
kernel void write_in_helper(global const int *x, global int *z) {
    put(&z[GID + FAULT], x[GID]);
}
int last_of(const int *values, int count) {
    return values[count - 1 + FAULT]; // bounds: private_array_in_helper
}
kernel void private_array_in_helper(global const int *x, global int *z) {
    int pair[2] = {0, x[GID]};
    z[GID] = last_of(pair, 2);
}
kernel void read_in_header(global const int *x, global int *z) {
    z[GID] = element(x, GID + FAULT);
}
#define AT(matrix, row, column) matrix[(row) * 16 + (column)]
kernel void read_in_macro(global const int *x, global int *z) {
    z[GID] = AT(x, GID / 16 + FAULT, GID % 16); // bounds: read_in_macro
}

kernel void vector_past_end(global const int *x, global int *z) {
    if (GID < N / 4 + FAULT) ((global int4 *)z)[GID] = ((global const int4 *)x)[GID % (N / 4)]; // bounds: vector_past_end
}
kernel void lane_past_end(global const int *x, global int *z) {
    int last = ((global const int4 *)x)[GID / 4 + FAULT].w; // bounds: lane_past_end
    z[GID] = GID % 4 == 3 ? last : x[GID];
}
kernel void vload_straddles_end(global const int *x, global int *z) {
    int4 four = vload4(0, x + min(GID, N - 4 + FAULT)); // bounds: vload_straddles_end
    z[GID] = GID <= N - 4 ? four.x : x[GID];
}
kernel void vstore_straddles_end(global const int *x, global int *z) {
    if (GID < N / 3 + FAULT) vstore3(vload3(min(GID, N / 3 - 1), x), GID, z); // bounds: vstore_straddles_end
    if (!FAULT && GID >= N / 3 * 3) z[GID] = x[GID];
}
kernel void vload_half_past_end(global const int *x, global int *z, global const int *zeros) {
    z[GID] = x[GID] + (int)vload_half(2 * GID + 1 + FAULT, (global const half *)zeros); // bounds: vload_half_past_end
}
kernel void output_of_builtin(global const int *x, global int *z, global int *spare) {
    frexp(1.0f, spare + GID + FAULT); // bounds: output_of_builtin
    z[GID] = x[GID];
}
kernel void global_atomic(global const int *x, global int *z, global int *zeros) {
    atomic_inc(&zeros[x[GID] - 1 + FAULT]); // bounds: global_atomic
    z[GID] = x[GID];
}
kernel void local_atomic(global const int *x, global int *z) {
    local int bins[GROUP];
    bins[LID] = 0;
    barrier(LOCAL);
    atomic_add(bins + LID + FAULT, x[GID]); // bounds: local_atomic
    barrier(LOCAL);
    z[GID] = bins[LID];
}
kernel void async_copy_reads_past_end(global const int *x, global int *z) {
    local int tile[GROUP];
    event_t copied = async_work_group_copy(tile, x + FIRST + FAULT, GROUP, 0); // bounds: async_copy_reads_past_end
    wait_group_events(1, &copied);
    z[GID] = tile[LID];
}
kernel void async_copy_overfills_tile(global const int *x, global int *z) {
    local int tile[GROUP - FAULT];
    event_t copied = async_work_group_copy(tile, x + FIRST, GROUP, 0); // bounds: async_copy_overfills_tile
    wait_group_events(1, &copied);
    z[GID] = FAULT ? 0 : tile[LID];
}
kernel void strided_copy_writes_past_end(global const int *x, global int *z) {
    local int tile[GROUP];
    int group = get_group_id(0);
    tile[LID] = x[2 * LID + group];
    barrier(LOCAL);
    event_t copied = async_work_group_strided_copy(z + group + FAULT, tile, GROUP, 2, 0); // bounds: strided_copy_writes_past_end
    wait_group_events(1, &copied);
}
