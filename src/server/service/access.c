#include "server/service/access.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

static text first_line(const char *bytes, size_t size) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *end = memchr(bytes, '\n', size);
    if (!end)
        end = bytes + size;
    if (end - bytes >= 3 && memcmp(bytes, byte_order_mark, 3) == 0)
        bytes += 3;
    while (bytes < end && isspace((unsigned char)*bytes))
        bytes++;
    while (bytes < end && isspace((unsigned char)end[-1]))
        end--;
    return (text){bytes, (size_t)(end - bytes)};
}

static bool read_secret(const char *path, secret *out, failure *why) {
    *out = (secret){0};
    if (!path)
        return true;
    char bytes[2 * MOST_TOKEN] = "";
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    const char *problem = !file || ferror(file) ? strerror(errno) : NULL;
    if (file)
        fclose(file);
    text token = first_line(bytes, size);
    if (!problem && !token.size)
        problem = "its first line is empty";
    if (!problem && token.size > MOST_TOKEN)
        problem = "its first line is longer than 1024 bytes";
    if (!problem && (!text_is_utf8(token) || memchr(token.data, '\0', token.size)))
        problem = "it is not UTF-8 text";
    if (problem)
        return fail(why, ERROR_BAD_REQUEST, "cannot use the token file %s: %s", quote(text_of(path)).string, problem);
    out->size = token.size;
    memcpy(out->bytes, token.data, token.size);
    return true;
}

static bool same_secret(const secret *a, const secret *b) {
    volatile unsigned char difference = a->size != b->size;
    for (size_t i = 0; i < MOST_TOKEN; i++)
        difference |= a->bytes[i] ^ b->bytes[i];
    return !difference;
}

bool access_load(access_tokens *tokens, const char *full_file, const char *read_only_file, failure *why) {
    secret full, read_only;
    if (!read_secret(full_file, &full, why) || !read_secret(read_only_file, &read_only, why))
        return false;
    if (full.size && same_secret(&full, &read_only))
        return fail(why, ERROR_BAD_REQUEST, "the read-only token is the same as the full one");
    pthread_mutex_lock(&tokens->mutex);
    tokens->full = full;
    tokens->read_only = read_only;
    pthread_mutex_unlock(&tokens->mutex);
    return true;
}

access_level access_check(access_tokens *tokens, text token) {
    secret given = {.size = token.size};
    if (token.size && token.size <= MOST_TOKEN)
        memcpy(given.bytes, token.data, token.size);
    pthread_mutex_lock(&tokens->mutex);
    bool open = !tokens->full.size;
    bool full = token.size && same_secret(&given, &tokens->full);
    bool read_only = token.size && same_secret(&given, &tokens->read_only);
    pthread_mutex_unlock(&tokens->mutex);
    return open || full ? ACCESS_WRITE : read_only ? ACCESS_READ : ACCESS_NONE;
}
