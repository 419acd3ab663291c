// The checks that rewritten code calls. Each tells whether the access may be carried out.

// Where a pointer's object is not known, as when it was loaded from memory, its address tells.
KJ_INLINE kj_object kj_find(kj_context kj, uint how, kj_object object, ulong address) {
#if KJ_OBJECTS
    if (object.flags & KJ_UNKNOWN && how & (KJ_GLOBAL | KJ_LOCAL)) {
        if (!(how & KJ_OTHER) && !(how & KJ_GLOBAL && KJ_GLOBAL_VARIABLES)) object.flags = 0;
        for (uint at = 0; at < KJ_OBJECTS; at++) {
            kj_object known = kj->objects[at];
            if (address - known.base < known.size && how & (known.local_cells ? KJ_LOCAL : KJ_GLOBAL)) object = known;
        }
        // Another parameter may point to the same memory, without `const`.
        object.flags &= ~KJ_NO_WRITE;
    }
#endif
    return object;
}

KJ_INLINE bool kj_may_access(kj_context kj, uint site, uint how, kj_object object, ulong address, ulong size, uint misalignment) {
    ulong offset = address - object.base;
    bool is_outside = !(object.flags & KJ_UNKNOWN) && (size > object.size || offset > object.size - size);
    uint forbidden = (how & (KJ_WRITE | KJ_ATOMIC) ? KJ_NO_WRITE : 0) | (how & (KJ_READ | KJ_PEEK) ? KJ_NO_READ : 0);
    if (__builtin_expect(!(is_outside | (misalignment != 0) | ((object.flags & forbidden) != 0)), 1)) return true;
    kj_report(kj, site, is_outside ? KJ_BOUNDS : misalignment ? KJ_ALIGNMENT : KJ_ACCESS, object.id, offset, object.size);
    return false;
}

// `value` is the hash of what is written.
KJ_INLINE bool kj_access(kj_context kj, uint site, uint how, kj_object object, ulong address, uint size, uint misalignment, uint value) {
    if (!kj_may_access(kj, site, how, object, address, size, misalignment)) return false;
    kj_follow(kj, site, how, object, address - object.base, size, value);
    return true;
}

// `count` elements that lie `stride` elements apart, of which this work-item takes every `step`th from `first`.
KJ_INLINE bool kj_access_many(kj_context kj, uint site, uint how, kj_object object, ulong address, uint size, ulong count, ulong stride, uint first, uint step, uint value) {
    if (count == 0) return true;
    if (!kj_may_access(kj, site, how, object, address, ((count - 1) * stride + 1) * size, address % size)) return false;
    for (ulong at = first; at < count; at += step) {
        kj_follow(kj, site, how, object, address - object.base + at * stride * size, size, value);
    }
    return true;
}

// One side of an asynchronous copy, which counts as a work-item of its own.
KJ_INLINE bool kj_copy(kj_context kj, uint site, uint how, kj_object object, ulong address, uint size, ulong count, ulong stride) {
    uint item = kj->item;
    kj->item = KJ_ITEM;
    bool may = kj_access_many(kj, site, how, object, address, size, count, stride, kj_local_id(), kj_local_size(), kj->group & 255);
    kj->item = item;
    return may;
}

// An index into a row, or into an array that is a member of a struct.
KJ_INLINE bool kj_index(kj_context kj, uint site, long index, ulong length) {
    if (__builtin_expect((ulong)index < length, 1)) return true;
    kj_report(kj, site, KJ_BOUNDS, 0, index, length);
    return false;
}

// `sampling` has the flags of the sampler.
KJ_INLINE bool kj_pixel(kj_context kj, uint site, kj_object image, uint sampling, float4 at, int4 size) {
    if (!(sampling & KJ_NO_ADDRESSING)) return true;
    int4 pixel = convert_int4_sat_rtn(sampling & KJ_NORMALISED ? at * convert_float4(size) : at);
    if (__builtin_expect(all(pixel >= 0 & pixel < size), 1)) return true;
    kj_report(kj, site, KJ_BOUNDS, image.id, as_ulong(pixel.xy), (uint)pixel.z);
    return false;
}

KJ_INLINE bool kj_arithmetic(kj_context kj, uint site, bool is_wrong) {
    if (__builtin_expect(is_wrong, 0)) kj_report(kj, site, KJ_ARITHMETIC, 0, 0, 0);
    return is_wrong;
}
