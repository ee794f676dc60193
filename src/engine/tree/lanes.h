// What the walk does with vectors, of any width. Part of tree/kernel.h.
//
// A step tests eight children. A register of type `wide` holds half of one walker's step, all of it, or the steps of
// two walkers. A `narrow` is one walker's share of a register.
#pragma once

#include "engine/tree/kernels.h"

#if WIDE < TREE_WIDTH
#define NARROW WIDE
#else
#define NARROW TREE_WIDTH
#endif
// The walkers that share a register, and the registers that a step fills.
#define JOINED (WIDE / NARROW)
#define PARTS (TREE_WIDTH / NARROW)

typedef float narrow __attribute__((vector_size(4 * NARROW)));
typedef int32_t narrow_int __attribute__((vector_size(4 * NARROW)));
typedef int32_t wide_int __attribute__((vector_size(4 * WIDE)));

// Whose children a register holds. Where it holds only one walker's, the two are the same.
typedef struct {
    const walker *first, *second;
    int part;
} lanes;

typedef struct {
    wide x, y, z;
} wide3;

KERNEL_INLINE narrow narrow_load(const void *step, int part) {
    narrow v;
    memcpy(&v, (const narrow *)step + part, sizeof v);
    return v;
}

// Eight numbers that are the same for every walker.
KERNEL_INLINE wide_int wide_of_table(const int32_t table[TREE_WIDTH], int part) {
    return (wide_int)wide_join(narrow_load(table, part), narrow_load(table, part));
}

// Eight numbers from the node, packet or tile that each walker has come to.
KERNEL_INLINE wide wide_load(lanes l, size_t offset) {
    return wide_join(narrow_load((const char *)l.first->at + offset, l.part),
                     narrow_load((const char *)l.second->at + offset, l.part));
}

// A member of each walker, in all of its lanes.
#define wide_spread(l, member) wide_broadcast((l).first, (l).second, offsetof(walker, member))
#define wide_spread_axis(l, member, axis)                                                                              \
    wide_broadcast((l).first, (l).second, offsetof(walker, member) + (size_t)(axis) * sizeof(float))
#define wide3_spread(l, member)                                                                                        \
    ((wide3){wide_spread_axis(l, member, 0), wide_spread_axis(l, member, 1), wide_spread_axis(l, member, 2)})

KERNEL_INLINE wide wide_abs(wide v) {
    return (wide)((wide_int)v & INT32_MAX);
}

// `v`, negated where `sign` is negative.
KERNEL_INLINE wide wide_flip(wide v, wide sign) {
    return (wide)((wide_int)v ^ ((wide_int)sign & INT32_MIN));
}

KERNEL_INLINE wide3 wide3_sub(wide3 a, wide3 b) {
    return (wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}

KERNEL_INLINE wide3 wide3_abs(wide3 a) {
    return (wide3){wide_abs(a.x), wide_abs(a.y), wide_abs(a.z)};
}

KERNEL_INLINE wide wide3_dot(wide3 a, wide3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

KERNEL_INLINE wide3 wide3_cross(wide3 a, wide3 b) {
    return (wide3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

KERNEL_INLINE wide wide3_sum(wide3 a) {
    return wide_abs(a.x) + wide_abs(a.y) + wide_abs(a.z);
}
