// SQLite takes the first bad frame of its write-ahead log for the end that a crash tore, and silently drops all after
// it. But each commit is synced before the next begins, so a crash cannot tear one that has another behind it.
// The layout is that of "The Write-Ahead Log" in SQLite's description of its file format.
#include "server/storage/sqlite_database.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LOG_MAGIC = 0x377f0682, MOST_PAGE = 65536 };

// Big-endian.
typedef struct {
    uint32_t magic, version, page_size, sequence, salt[2], checksum[2];
} log_header;

typedef struct {
    uint32_t page, size_after_commit, salt[2], checksum[2];
} frame_header;

static void add_words(uint32_t sum[2], const void *bytes, size_t size, bool big_endian) {
    for (size_t at = 0; at < size; at += 8) {
        uint32_t words[2];
        memcpy(words, (const char *)bytes + at, sizeof words);
        sum[0] += (big_endian ? be32toh(words[0]) : le32toh(words[0])) + sum[1];
        sum[1] += (big_endian ? be32toh(words[1]) : le32toh(words[1])) + sum[0];
    }
}

static bool matches(const uint32_t sum[2], const uint32_t stored[2]) {
    return sum[0] == be32toh(stored[0]) && sum[1] == be32toh(stored[1]);
}

static bool is_sound(int file) {
    log_header log;
    frame_header current;
    uint8_t page[MOST_PAGE];
    if (read(file, &log, sizeof log) != sizeof log)
        return true;
    bool big_endian = be32toh(log.magic) & 1;
    uint32_t sum[2] = {0}, page_size = be32toh(log.page_size);
    add_words(sum, &log, offsetof(log_header, checksum), big_endian);
    // The header is synced before any frame is written.
    if ((be32toh(log.magic) & ~1u) != LOG_MAGIC || !matches(sum, log.checksum) || page_size > MOST_PAGE)
        return read(file, &current, sizeof current) != sizeof current;

    bool broken = false, committed_since = false;
    while (read(file, &current, sizeof current) == sizeof current && read(file, page, page_size) == page_size) {
        add_words(sum, &current, offsetof(frame_header, salt), big_endian);
        add_words(sum, page, page_size, big_endian);
        // Another salt marks what is left of an earlier round through the log.
        bool ours = memcmp(current.salt, log.salt, sizeof log.salt) == 0, good = ours && matches(sum, current.checksum);
        if (good && committed_since && current.size_after_commit)
            return false;
        broken |= !good;
        committed_since |= broken && ours && current.size_after_commit;
        sum[0] = be32toh(current.checksum[0]);
        sum[1] = be32toh(current.checksum[1]);
    }
    return true;
}

bool sqlite_log_is_sound(int directory, const char *name) {
    int file = openat(directory, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true; // SQLite will say why.
    bool sound = is_sound(file);
    close(file);
    return sound;
}
