#include "server/storage/content.h"

#include <nettle/sha2.h>
#include <pthread.h>

#include "engine/base/memory.h"
#include "engine/base/random.h"

typedef struct entry {
    attachment attachment;
    blob_hash hash;
    content object;
    struct entry *next;
} entry;

// Chained, because objects that were made apart may have the same hash.
static struct {
    pthread_mutex_t mutex;
    entry **buckets;
    size_t count, capacity;
} table = {.mutex = PTHREAD_MUTEX_INITIALIZER};

blob_hash blob_hash_of(const void *data, size_t size) {
    struct sha256_ctx state;
    blob_hash hash;
    sha256_init(&state);
    sha256_update(&state, size, data);
    sha256_digest(&state, sizeof hash.bytes, hash.bytes);
    return hash;
}

content content_retain(content c) {
    return (content){shape_retain(c.shape), tier_retain(c.tier)};
}

void content_release(content c) {
    shape_release(c.shape);
    tier_release(c.tier);
}

// The array's address, which clients cannot know, keeps them from aiming their shapes at one bucket.
static entry **bucket_of(entry **buckets, size_t capacity, const blob_hash *hash) {
    uint64_t bits;
    memcpy(&bits, hash->bytes, sizeof bits);
    return buckets + (mix64(bits ^ (uintptr_t)buckets) & (capacity - 1));
}

static void link_entry(entry **buckets, size_t capacity, entry *e) {
    entry **bucket = bucket_of(buckets, capacity, &e->hash);
    e->next = *bucket;
    *bucket = e;
}

// If memory runs out, the chains only get longer.
static void resize(size_t capacity) {
    entry **buckets = capacity ? memory_zeroed(capacity, sizeof *buckets) : NULL;
    if (capacity && !buckets)
        return;
    for (size_t i = 0; capacity && i < table.capacity; i++) {
        for (entry *e = table.buckets[i], *next; e; e = next) {
            next = e->next;
            link_entry(buckets, capacity, e);
        }
    }
    memory_free(table.buckets);
    table.buckets = buckets;
    table.capacity = capacity;
}

static void leave(attachment *self) {
    entry *e = (entry *)self;
    pthread_mutex_lock(&table.mutex);
    entry **link = bucket_of(table.buckets, table.capacity, &e->hash);
    while (*link != e)
        link = &(*link)->next;
    *link = e->next;
    if (--table.count <= table.capacity / 8)
        resize(table.count ? table.capacity / 2 : 0);
    pthread_mutex_unlock(&table.mutex);
    memory_free(e);
}

static const attachment_slot *slot_of(content c) {
    return c.shape ? &c.shape->attachment : tier_attachment(c.tier);
}

const blob_hash *content_hash(content c) {
    const entry *e = (const entry *)attachment_get(slot_of(c));
    return e ? &e->hash : NULL;
}

const blob_hash *content_enter(content c, const blob_hash *hash) {
    entry *e = memory_alloc(sizeof *e);
    if (!e)
        return NULL;
    *e = (entry){{leave}, *hash, c, NULL};
    pthread_mutex_lock(&table.mutex);
    if (table.count >= table.capacity)
        resize(table.capacity ? 2 * table.capacity : 4);
    bool linked = table.capacity > 0;
    if (linked) {
        link_entry(table.buckets, table.capacity, e);
        table.count++;
    }
    pthread_mutex_unlock(&table.mutex);
    if (linked)
        return &((const entry *)attachment_offer(slot_of(c), &e->attachment))->hash;
    memory_free(e);
    return NULL;
}

content content_find(const blob_hash *hash) {
    content found = {0};
    pthread_mutex_lock(&table.mutex);
    for (const entry *e = table.capacity ? *bucket_of(table.buckets, table.capacity, hash) : NULL; e; e = e->next) {
        content c = e->object;
        if (blob_hash_equal(&e->hash, hash) &&
            (c.shape ? retain_if_alive(&c.shape->references) : tier_retain_if_alive(c.tier))) {
            found = c;
            break;
        }
    }
    pthread_mutex_unlock(&table.mutex);
    return found;
}

content content_share(content c, const blob_hash *hash) {
    content earlier = content_find(hash);
    if (!earlier.shape && !earlier.tier && content_enter(c, hash))
        return c;
    content_release(c);
    return earlier;
}
