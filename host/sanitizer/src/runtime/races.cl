// Finds races, whatever order the work-items run in.
//
// A cell of 64 bits stands for a few bytes, and follows one of them: the one at `phase`. It sums up
// who has touched that byte in which ways. Two accesses are ordered if one work-item makes both, or
// if one owner does with a barrier between. An owner is a work-group for global memory, and a
// sub-group for local memory, where a work-group's barrier makes every cell stale.

// The low half: the kinds of access since the owner's last barrier, and the kinds ever.
#define KJ_EVER 4
#define KJ_MANY_ITEMS 0x100u
#define KJ_MANY_OWNERS 0x200u
#define KJ_VALUE 0x0003fc00u
#define KJ_SITE 0x0ffc0000u
#define KJ_STAMP 0xf0000000u
// The high half.
#define KJ_ITEM 0x000003ffu
#define KJ_EPOCH 0x0007fc00u
#define KJ_GROUP 0xfff80000u

#define KJ_LAST_EPOCH 511u
#define KJ_LAST_LOCAL_EPOCH (15u * 8192 - 1)

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define KJ_EXCHANGE(cell, old, new) atom_cmpxchg(cell, old, new)
#else
// Two work-items that come at the same moment may then miss each other.
#define KJ_EXCHANGE(cell, old, new) (*(cell) = (new), (old))
#endif

KJ_INLINE bool kj_same_sub_group(uint item, uint other) {
#if KJ_SUB_GROUPS
    return (item & KJ_ITEM) / get_max_sub_group_size() == (other & KJ_ITEM) / get_max_sub_group_size();
#else
    return true;
#endif
}

// The cell after an access that alone would leave `mine`. `*clash` becomes 1 for a race with a
// work-item of the same group, and 2 for one with another group.
KJ_INLINE uint2 kj_step(uint2 old, uint2 mine, bool is_local, bool had_sub_barrier, __private uint *clash) {
    uint kinds = mine.x & KJ_KINDS;
    uint2 change = old ^ mine;
    if (change.x & KJ_STAMP || (is_local && change.y & KJ_GROUP)) return mine;
    bool is_owner = is_local ? kj_same_sub_group(old.y, mine.y) : !(change.y & KJ_GROUP);
    bool has_strangers = !is_owner || old.x & KJ_MANY_OWNERS;
    bool is_current = is_owner && !(change.y & KJ_EPOCH) && (mine.y & KJ_EPOCH) != KJ_EPOCH;
    bool has_neighbours = is_current && (change.y & KJ_ITEM || old.x & KJ_MANY_ITEMS);

    uint rivals = (kinds & KJ_WRITE ? KJ_KINDS : KJ_WRITE) | (kinds & KJ_READ ? KJ_ATOMIC : 0) | (kinds & KJ_ATOMIC ? KJ_READ : 0);
    uint met = rivals & (has_strangers ? old.x >> KJ_EVER : has_neighbours ? old.x : 0);
    bool is_same_value = kinds == KJ_WRITE && met == KJ_WRITE && !(change.x & KJ_VALUE);
    bool is_after_sub_barrier = KJ_SUB_GROUPS && !is_local && !has_strangers && had_sub_barrier && kj_same_sub_group(old.y, mine.y);
    if (met && !is_same_value && !is_after_sub_barrier) *clash = has_strangers && !is_local ? 2 : 1;

    uint2 next = old;
    next.x |= kinds | kinds << KJ_EVER | (has_strangers ? KJ_MANY_OWNERS : 0) | (has_neighbours ? KJ_MANY_ITEMS : 0);
    if (!has_strangers && !is_current) {
        next = (uint2)((next.x & ~(KJ_KINDS | KJ_MANY_ITEMS | KJ_SITE)) | (mine.x & (KJ_KINDS | KJ_SITE)), mine.y);
    } else if (kinds & (KJ_WRITE | KJ_ATOMIC) & ~old.x && !(old.x & KJ_WRITE)) {
        // The site that is kept is the one that most others clash with.
        next = (uint2)(next.x ^ (change.x & KJ_SITE), old.y ^ (change.y & KJ_ITEM));
    }
    if (kinds & KJ_WRITE) {
        // Two values were written, so no other write is harmless. A read is the kind that says so.
        uint written = old.x & (KJ_WRITE << KJ_EVER | (is_current ? KJ_WRITE : 0));
        next.x = (next.x ^ (change.x & KJ_VALUE)) | (change.x & KJ_VALUE ? written >> 1 : 0);
    }
    return next;
}

// Gives 0, or else the other work-item, and below that its site and the kind of clash.
// The report's second word gathers the sizes of accesses that cover only a part of a cell. The host
// then runs the steps again with the other phases.
#define KJ_FOLLOW(name, space, is_local, shift) \
    KJ_APART ulong name(__global uint *report, uint phase, volatile space ulong *cells, ulong offset, uint size, ulong mine, bool had_sub_barrier) { \
        const uint mask = (1u << (shift)) - 1; \
        uint part = ((uint)offset | size) & mask; \
        if (part && (report[1] & part) != part) atomic_or(report + 1, part); \
        ulong start = offset + mask - (phase & mask), rival = 0; \
        cells += start >> (shift); \
        uint count = size & mask ? (((uint)start & mask) + size) >> (shift) : size >> (shift); \
        for (uint at = 0; at < count; at++) { \
            for (ulong old = cells[at], seen;; old = seen) { \
                uint clash = 0; \
                ulong next = as_ulong(kj_step(as_uint2(old), as_uint2(mine), is_local, had_sub_barrier, &clash)); \
                if (clash) rival = upsample(as_uint2(old).y & KJ_ITEM, (as_uint2(old).x & KJ_SITE) >> 16 | clash); \
                if (next == old || (seen = KJ_EXCHANGE(cells + at, old, next)) == old) break; \
            } \
        } \
        return rival; \
    }
KJ_FOLLOW(kj_follow_global, __global, false, 2)
KJ_FOLLOW(kj_follow_local, __local, true, KJ_LOCAL_SHIFT)

KJ_INLINE void kj_follow(kj_context kj, uint site, uint how, kj_object object, ulong offset, uint size, uint value) {
    uint kinds = how & KJ_KINDS, low = kinds | kinds << KJ_EVER | value << 10 | (site << 18 & KJ_SITE);
    ulong rival = 0;
    if (how & KJ_GLOBAL && object.cells) {
        uint2 mine = (uint2)(low | (kj->launch % 15 + 1) << 28, kj->item | kj->global_epoch << 10 | kj->group << 19);
        rival = kj_follow_global(kj->report, kj->phase, object.cells + object.first_cell, offset, size, as_ulong(mine), kj->global_sub_epoch);
    } else if (how & KJ_LOCAL && object.local_cells && kj->local_epoch < KJ_LAST_LOCAL_EPOCH) {
        uint2 mine = (uint2)(low | (kj->local_epoch / 8192 + 1) << 28, kj->item | kj->local_sub_epoch << 10 | kj->local_epoch << 19);
        rival = kj_follow_local(kj->report, kj->phase, object.local_cells, offset, size, as_ulong(mine), false);
    }
    if (__builtin_expect(rival && !kj->has_synchronised, 0)) {
        bool is_known = kj_local_size() <= KJ_ITEM + 1 && !KJ_SUB_GROUPS && rival >> 32 != kj->item;
        kj_report(kj, site, KJ_RACE, object.id, offset, is_known ? rival : rival | ~0ul << 32);
    }
}
