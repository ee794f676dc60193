// As engine.mjs, for the Windows build of the library.
#include <collided_engine.h>
#include <fcntl.h>
#include <io.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    collided_engine *engine = collided_engine_new();
    for (uint32_t size; engine && fread(&size, sizeof size, 1, stdin) == 1;) {
        char *request = malloc(size);
        if (!request || fread(request, 1, size, stdin) != size)
            abort();
        size_t reply_size;
        const void *reply = collided_engine_call(engine, request, size, &reply_size);
        fwrite(&(uint32_t){(uint32_t)reply_size}, sizeof size, 1, stdout);
        fwrite(reply, 1, reply_size, stdout);
        free(request);
    }
    collided_engine_free(engine);
    return !engine;
}
