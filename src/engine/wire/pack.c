#include "engine/wire/pack.h"

void pack_vector(buffer *out, vec v, int dim) {
    pack_array(out, (size_t)dim);
    for (int i = 0; i < dim; i++)
        pack_number(out, v.axis[i]);
}

void pack_rotation(buffer *out, rotation r, int dim) {
    if (dim == 2) {
        pack_number(out, r.x);
        return;
    }
    pack_array(out, 4);
    pack_number(out, r.x);
    pack_number(out, r.y);
    pack_number(out, r.z);
    pack_number(out, r.w);
}

void pack_failure(buffer *out, const failure *f) {
    pack_map(out, 2u + (f->op >= 0) + (f->row >= 0) + (f->address[0] != '\0') + (f->code == ERROR_UNAVAILABLE));
    pack_string(out, "code");
    pack_string(out, error_name(f->code));
    pack_string(out, "message");
    pack_string(out, f->message);
    if (f->op >= 0) {
        pack_string(out, "op");
        pack_signed(out, f->op);
    }
    if (f->row >= 0) {
        pack_string(out, "row");
        pack_signed(out, f->row);
    }
    if (f->address[0]) {
        pack_string(out, "address");
        pack_string(out, f->address);
    }
    if (f->code == ERROR_UNAVAILABLE) {
        pack_string(out, "may_have_applied");
        pack_flag(out, f->may_have_applied);
    }
}
