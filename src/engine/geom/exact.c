// Floating-point expansions (Dekker, Shewchuk): sums of doubles whose bits do not overlap.
#include "engine/geom/exact.h"

#include <float.h>

// A volume has 6 products of three differences, each of two doubles, and each product of three doubles takes four.
enum { EXPANSION_TERMS = 6 * 8 * 4 };

typedef struct {
    int count;
    double term[EXPANSION_TERMS]; // Rising in magnitude, none of them 0.
} expansion;

static wide exact_sum(double a, double b) {
    double sum = a + b, b_part = sum - a;
    return (wide){sum, (a - (sum - b_part)) + (b - b_part)};
}

static wide halves(double a) {
    double spread = a * (0x1p27 + 1), high = spread - (spread - a);
    return (wide){high, a - high};
}

wide exact_product(double a, double b) {
    wide x = halves(a), y = halves(b);
    double product = a * b;
    return (wide){product, x.low * y.low - (product - x.high * y.high - x.low * y.high - x.high * y.low)};
}

static void add(expansion *e, double value) {
    if (value == 0)
        return;
    int kept = 0;
    for (int i = 0; i < e->count; i++) {
        wide sum = exact_sum(value, e->term[i]);
        value = sum.high;
        if (sum.low != 0)
            e->term[kept++] = sum.low;
    }
    if (value != 0)
        e->term[kept++] = value;
    e->count = kept;
}

static void add_product(expansion *e, double a, wide b) {
    if (a == 0)
        return;
    wide high = exact_product(a, b.high);
    add(e, high.low);
    add(e, high.high);
    if (b.low != 0) {
        wide low = exact_product(a, b.low);
        add(e, low.low);
        add(e, low.high);
    }
}

// From the top down, where sums are exact for as long as they cancel.
static double rounded(const expansion *e) {
    double sum = 0;
    for (int i = e->count; i-- > 0;)
        sum += e->term[i];
    return sum;
}

static void expand_area(expansion *e, vec a, vec b, vec c, int axis) {
    int u = (axis + 1) % 3, v = (axis + 2) % 3;
    wide bu = exact_sum(b.axis[u], -a.axis[u]), cv = exact_sum(c.axis[v], -a.axis[v]);
    wide bv = exact_sum(b.axis[v], -a.axis[v]), cu = exact_sum(c.axis[u], -a.axis[u]);
    e->count = 0;
    add_product(e, bu.high, cv);
    add_product(e, bu.low, cv);
    add_product(e, -bv.high, cu);
    add_product(e, -bv.low, cu);
}

double exact_area(vec a, vec b, vec c, int axis) {
    expansion area;
    expand_area(&area, a, b, c, axis);
    return rounded(&area);
}

vec exact_normal(vec a, vec b, vec c) {
    return vec_of(exact_area(a, b, c, 0), exact_area(a, b, c, 1), exact_area(a, b, c, 2));
}

double exact_volume(vec a, vec b, vec c, vec p) {
    expansion volume, area;
    volume.count = 0;
    for (int axis = 0; axis < 3; axis++) {
        wide height = exact_sum(p.axis[axis], -a.axis[axis]);
        if (height.high == 0)
            continue;
        expand_area(&area, a, b, c, axis);
        for (int i = 0; i < area.count; i++)
            add_product(&volume, area.term[i], height);
    }
    return rounded(&volume);
}

double signed_area(vec a, vec b, vec c, int axis) {
    int u = (axis + 1) % 3, v = (axis + 2) % 3;
    double left = (b.axis[u] - a.axis[u]) * (c.axis[v] - a.axis[v]);
    double right = (b.axis[v] - a.axis[v]) * (c.axis[u] - a.axis[u]);
    if (fabs(left - right) >= 4 * DBL_EPSILON * (fabs(left) + fabs(right)))
        return left - right;
    return exact_area(a, b, c, axis);
}

double signed_volume(vec a, vec b, vec c, vec p) {
    vec u = vec_sub(b, a), v = vec_sub(c, a), w = vec_sub(p, a);
    double volume = vec_dot(vec_cross(u, v), w);
    u = vec_abs(u);
    v = vec_abs(v);
    vec terms = vec_of(u.y * v.z + u.z * v.y, u.z * v.x + u.x * v.z, u.x * v.y + u.y * v.x);
    if (fabs(volume) >= 8 * DBL_EPSILON * vec_dot(terms, vec_abs(w)))
        return volume;
    return exact_volume(a, b, c, p);
}
