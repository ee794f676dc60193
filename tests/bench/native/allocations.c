// For LD_PRELOAD: counts a program's calls to glibc's allocator, its libraries' too, in the first 8 bytes of the file
// that $ALLOCATIONS_FILE names.
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static _Atomic uint64_t before_main, *calls = &before_main;

__attribute__((constructor)) static void share_count(void) {
    const char *path = getenv("ALLOCATIONS_FILE");
    int file = path ? open(path, O_RDWR) : -1;
    void *shared = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED)
        abort();
    close(file);
    calls = shared;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
void *malloc(size_t size) {
    ++*calls;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    ++*calls;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    ++*calls;
    return __libc_realloc(block, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    ++*calls;
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = aligned_alloc(alignment, size);
    return *block ? 0 : ENOMEM;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
