// Tokens, and what they allow.
#pragma once

#include <pthread.h>

#include "engine/base/error.h"
#include "engine/base/text.h"

#define MOST_TOKEN 1024

typedef enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE } access_level;

// Padded with zeros, so that comparing takes the same time whatever the token.
typedef struct {
    size_t size;
    unsigned char bytes[MOST_TOKEN];
} secret;

typedef struct {
    pthread_mutex_t mutex;
    secret full, read_only;
} access_tokens;

// Reads the first line of each file; either may be NULL. After a failure, both tokens stay as they were.
bool access_load(access_tokens *tokens, const char *full_file, const char *read_only_file, failure *why);
// What a token allows, in constant time. An empty one stands for none. A server without a token allows everything.
access_level access_check(access_tokens *tokens, text token);
