// Exits with 0 if `hello` gets a reply without an error.
#include <collided_engine.h>
#include <string.h>

// The engine has a private function of this name, which must not clash with a program's.
int fail(void);
int fail(void) {
    return 1;
}

int main(void) {
    static const char hello[] = "\x94\x00\x07\xa5hello\x90";
    collided_engine *engine = collided_engine_new();
    size_t size = 0;
    const void *reply = collided_engine_call(engine, hello, sizeof hello - 1, &size);
    int answered = size > 4 && memcmp(reply, "\x94\x01\x07\xc0", 4) == 0;
    collided_engine_free(engine);
    return answered ? 0 : fail();
}
