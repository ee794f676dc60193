#include "common/json/base64.h"

#include <ctype.h>
#include <errno.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

char *base64_decode(const char *text, size_t length, size_t *size) {
    // b64_pton takes only the standard alphabet, padded.
    size_t room = length / 4 * 3 + 3;
    char *standard = malloc(length + sizeof "==="), *bytes = malloc(room);
    int decoded = -1, cause = ENOMEM;
    if (standard && bytes) {
        size_t used = 0;
        for (size_t i = 0; i < length; i++)
            if (!isspace((unsigned char)text[i]))
                standard[used++] = text[i] == '-' ? '+' : text[i] == '_' ? '/' : text[i];
        while (used % 4 != 0)
            standard[used++] = '=';
        standard[used] = '\0';
        decoded = strlen(standard) == used ? b64_pton(standard, (unsigned char *)bytes, room) : -1;
        cause = EINVAL;
    }
    free(standard);
    if (decoded < 0) {
        free(bytes);
        errno = cause;
        return NULL;
    }
    *size = (size_t)decoded;
    return bytes;
}
