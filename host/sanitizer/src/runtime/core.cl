// What every check needs: the objects that pointers point into, and the report.
// `launch.rs` and `report.rs` are the host's side of these layouts.

#define KJ_INLINE static inline __attribute__((always_inline))
// For what is long. On a CPU a call costs little, and inlining would make builds many times slower.
#if KJ_IS_CPU
#define KJ_APART static __attribute__((noinline))
#else
#define KJ_APART KJ_INLINE
#endif
#define KJ_TYPE(lvalue) __typeof__(((void)0, lvalue))
#define KJ_ZERO(value) (((struct { KJ_TYPE(value) zero; }){}).zero)
#define KJ_BYTES(variable) ((__private uchar *)&(variable))

// Kinds of access. A peek is a plain read that is meant to see what atomics write.
#define KJ_READ 1u
#define KJ_WRITE 2u
#define KJ_ATOMIC 4u
#define KJ_PEEK 8u
#define KJ_KINDS 15u
// The spaces that an address may be in.
#define KJ_GLOBAL 16u
#define KJ_LOCAL 32u
#define KJ_OTHER 64u

// The flags of an object. Their second byte is its poison.
#define KJ_NO_WRITE 1u
#define KJ_NO_READ 2u
#define KJ_MAY_BE_UNSET 4u
#define KJ_UNKNOWN 8u
#define KJ_NO_ADDRESSING 16u
#define KJ_NORMALISED 32u

enum { KJ_BOUNDS, KJ_ALIGNMENT, KJ_RACE, KJ_BARRIER, KJ_UNSET, KJ_ACCESS, KJ_ARITHMETIC, KJ_CLASSES };

// A buffer, a variable, an image or a sampler. One travels beside each pointer.
typedef struct {
    ulong base, size;
    __global ulong *cells;
    __local ulong *local_cells;
    uint first_cell, flags;
    // Its number, and above that the size of its elements.
    uint id;
} kj_object;

// What one work-item knows.
typedef struct {
    __global uint *report;
    // The group's own words: a vote, whether one was split, and whether it has synchronised.
    __local uint *shared;
    uint launch, phase, poison, item, group;
    // How many barriers have ordered each space, and how many sub-group barriers since.
    uint global_epoch, local_epoch, global_sub_epoch, local_sub_epoch;
    // After a split vote the group no longer does what the kernel says.
    bool is_muted;
    // Whether one byte of poison in a value is worth a note.
    bool watches_bytes;
    bool has_synchronised;
    kj_object returned;
#if KJ_OBJECTS
    kj_object objects[KJ_OBJECTS];
#endif
} kj_state;
typedef __private kj_state *kj_context;

KJ_INLINE kj_object kj_new(ulong base, ulong size, uint id, uint flags) {
    kj_object object = {base, size, 0, 0, 0, flags, id};
    return object;
}

KJ_INLINE uint kj_id(uint number, ulong element_size) {
    return number | (element_size < 0x10000 ? (uint)element_size : 1u) << 16;
}

// The same object, as a pointer into another address space sees it.
KJ_INLINE kj_object kj_moved(kj_object object, ulong from, ulong to) {
    object.base += to - from;
    return object;
}

KJ_INLINE uint kj_local_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

KJ_INLINE uint kj_local_size(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

// Counts a finding, and describes it if it is the first of its site and class.
KJ_APART void kj_record(__global uint *report, uint position, uint launch, uint x, uint y, uint z, uint object, ulong first, ulong second) {
    volatile __global uint *record = report + 2 + 12 * position;
    if (atomic_inc(record) != 0) return;
    report[0] = 1;
    record[1] = launch;
    record[2] = x, record[3] = y, record[4] = z;
    record[5] = object;
    record[6] = first, record[7] = first >> 32;
    record[8] = second, record[9] = second >> 32;
}

KJ_INLINE void kj_report(kj_context kj, uint site, uint class, uint object, ulong first, ulong second) {
    if (kj->is_muted) return;
    kj_record(kj->report, site * KJ_CLASSES + class, kj->launch, get_global_id(0), get_global_id(1), get_global_id(2), object, first, second);
}

KJ_INLINE void kj_fill(__private uchar *bytes, uint size, uint poison) {
    for (uint at = 0; at < size; at++) bytes[at] = poison;
}

typedef uint __attribute__((may_alias, aligned(1))) kj_word;

// Equal values give equal bytes, and values that differ in one byte never do.
KJ_INLINE uint kj_hash(const __private uchar *bytes, uint size) {
    uint hash = 0;
    for (uint at = 0; at < size / 4; at++) hash = hash * 5 + ((const __private kj_word *)bytes)[at];
    for (uint at = size / 4 * 4; at < size; at++) hash = hash * 5 + bytes[at];
    return ((hash >> 24) * 83 + (hash >> 16 & 255) * 29 + (hash >> 8 & 255) * 11 + hash) & 255;
}

// Notes a value that looks like poison. The host finds out whether results depend on it.
KJ_INLINE void kj_watch(kj_context kj, uint site, kj_object object, ulong address, const __private uchar *bytes, uint size) {
    uint poison = object.flags >> 8 & 255;
    bool is_poison = false;
    if (size % 4 == 0) {
        for (uint at = 0; at < size / 4; at++) is_poison |= ((const __private kj_word *)bytes)[at] == poison * 0x01010101u;
    } else {
        is_poison = bytes[0] == poison && bytes[size - 1] == poison;
    }
    if (KJ_NARROW_WRITES && kj->watches_bytes) {
        for (uint at = 0; at < size; at++) is_poison |= bytes[at] == poison;
    }
    if (__builtin_expect(is_poison && object.flags & KJ_MAY_BE_UNSET, 0)) {
        kj_report(kj, site, KJ_UNSET, object.id, address - object.base, object.size);
    }
}
