// The start of a kernel, and what its work-group does together.

// `run` has the launch's number, the phase, the poison for local and private memory, and whether bytes are watched.
KJ_INLINE void kj_start(kj_context kj, __global uint *report, __local uint *shared, uint4 run) {
    kj->report = report, kj->shared = shared;
    kj->launch = run.x, kj->phase = run.y, kj->poison = run.z, kj->watches_bytes = run.w;
#if KJ_SUB_GROUPS
    kj->item = (get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id()) & KJ_ITEM;
#else
    kj->item = kj_local_id() & KJ_ITEM;
#endif
    uint group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    // A cell has 13 bits for it. Groups that are a power of two apart must not look alike.
    kj->group = group + (group >> 13) * 2897;
    kj->global_epoch = kj->local_epoch = kj->global_sub_epoch = kj->local_sub_epoch = 0;
    kj->is_muted = kj->has_synchronised = false;
#if KJ_OBJECTS
    for (uint at = 0; at < KJ_OBJECTS; at++) kj->objects[at].size = 0;
#endif
    if (shared && kj_local_id() == 0) shared[1] = shared[2] = 0;
}

// `facts` has an argument's size, and then its flags and its first cell.
KJ_INLINE kj_object kj_argument(ulong base, ulong2 facts, __global ulong *cells, uint id) {
    kj_object object = kj_new(base, facts.x, id, facts.y);
    object.cells = cells, object.first_cell = facts.y >> 32;
    return object;
}

// Poisons local memory and clears its cells. A barrier must follow.
KJ_INLINE kj_object kj_local(kj_context kj, __local uchar *bytes, ulong size, __local ulong *cells, uint id) {
    // Through words where it can, for speed.
    uint words = (ulong)bytes % 4 ? 0 : size / 4;
    for (uint at = kj_local_id(); at < words; at += kj_local_size()) {
        ((__local uint __attribute__((may_alias)) *)bytes)[at] = kj->poison * 0x01010101u;
    }
    for (uint at = 4 * words + kj_local_id(); at < size; at += kj_local_size()) bytes[at] = kj->poison;
    for (uint at = kj_local_id(); at <= size >> KJ_LOCAL_SHIFT; at += kj_local_size()) cells[at] = 0;
    kj_object object = kj_new((ulong)bytes, size, id, KJ_MAY_BE_UNSET | kj->poison << 8);
    object.local_cells = cells;
    return object;
}

KJ_INLINE void kj_wait(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
}

// With fences, a work-item that uses an atomic's result may have waited for another. It and then its
// group are trusted from there on.
KJ_INLINE void kj_before_barrier(kj_context kj) {
    if (KJ_FENCES && kj->has_synchronised) kj->shared[2] = 1;
}

KJ_INLINE void kj_after_barrier(kj_context kj, uint fences) {
    if (fences & CLK_LOCAL_MEM_FENCE) kj->local_epoch++, kj->local_sub_epoch = 0;
    if (fences & CLK_GLOBAL_MEM_FENCE) kj->global_epoch = min(kj->global_epoch + 1, KJ_LAST_EPOCH), kj->global_sub_epoch = 0;
    if (KJ_FENCES) kj->has_synchronised |= kj->shared[2];
}

#if KJ_SUB_GROUPS
// A sub-group runs in step, so those that are here can be counted.
KJ_INLINE bool kj_is_whole_sub_group(kj_context kj, uint site) {
    bool is_whole = sub_group_reduce_add(1u) == get_sub_group_size();
    if (!is_whole) kj_report(kj, site, KJ_BARRIER, 0, 0, 0);
    return is_whole;
}
#endif

KJ_INLINE void kj_after_sub_barrier(kj_context kj, uint fences) {
    if (fences & CLK_LOCAL_MEM_FENCE) kj->local_sub_epoch = min(kj->local_sub_epoch + 1, KJ_LAST_EPOCH);
    if (fences & CLK_GLOBAL_MEM_FENCE) kj->global_sub_epoch = 1;
}

KJ_INLINE void kj_after_copies(kj_context kj) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kj_after_barrier(kj, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// Decides whether a barrier is reached. If the group does not agree, that is a finding, and all of it
// takes the way `out`: a barrier that only some reach could hang the device.
KJ_INLINE uint kj_vote(kj_context kj, uint site, uint choice, uint out) {
    if (kj_local_id() == 0) kj->shared[0] = choice;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (kj->shared[0] != choice) {
        kj->shared[1] = 1;
        kj_report(kj, site, KJ_BARRIER, 0, 0, 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    kj->is_muted = kj->shared[1];
    return kj->is_muted ? out : choice;
}
