#include "server/service/witness.h"

static _Thread_local request *attended;

void witness_attend(request *r) {
    attended = r;
}

void witness_attended_effect(void) {
    if (attended)
        witness_effect(attended);
}
