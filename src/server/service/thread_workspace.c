#include "server/service/thread_workspace.h"

#include <pthread.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;

static void destroy(void *space) {
    workspace_destroy(space);
}

static void create_key(void) {
    pthread_key_create(&key, destroy);
}

workspace *thread_workspace(void) {
    pthread_once(&once, create_key);
    workspace *space = pthread_getspecific(key);
    if (space)
        return space;
    space = workspace_create();
    if (!space || pthread_setspecific(key, space) == 0)
        return space;
    workspace_destroy(space);
    return NULL;
}

void thread_workspace_release(void) {
    pthread_once(&once, create_key);
    workspace_destroy(pthread_getspecific(key));
    pthread_setspecific(key, NULL);
}
