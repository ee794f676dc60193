#include "server/http/routes.h"

#include <microhttpd.h>

#include "server/viewer/files.h"

static const char *media_type(const char *name) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(strrchr(name, '.'), types[i][0]) == 0)
            return types[i][1];
    return TYPE_TEXT;
}

static void route_file(exchange *x) {
    const char *name = *x->name ? x->name : "index.html";
    const viewer_file *file = viewer_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name) {
        answer_error(x, MHD_HTTP_NOT_FOUND, ERROR_BAD_REQUEST, "the viewer has no file %s",
                     quote(text_of(name)).string);
        return;
    }
    x->type = media_type(name);
    buffer_append(&x->answer, file->bytes, file->size);
}

static void route_health(exchange *x) {
    answer_text(x, "ok\n");
}

static void route_readiness(exchange *x) {
    bool ready = service_is_ready(x->service);
    x->status = ready ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
    answer_text(x, "%s\n", ready ? "ready" : "not ready");
}

static const route routes[] = {
    {"/", route_file, .open = true},
    {"/viewer/", route_file, .open = true, .prefix = true},
    {"/healthz", route_health, .open = true},
    {"/readyz", route_readiness, .open = true},
    {"/metrics", route_metrics, .open = false},
    {"/v1/", route_gateway, .prefix = true, .post = true},
    {"/view/", route_view, .prefix = true, .post = true, .most_body = 4096},
};

const route *route_find(const char *path) {
    for (const route *r = routes; r < routes + sizeof routes / sizeof *routes; r++)
        if (strncmp(path, r->path, strlen(r->path) + !r->prefix) == 0)
            return r;
    return NULL;
}
