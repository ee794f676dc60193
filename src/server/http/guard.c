#include "server/http/guard.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <strings.h>

// True for a name that no other site can have: an address, localhost, or the one that the server listens on. Beyond
// loopback, so is a name without a dot, such as a container's.
static bool is_own_host(const guard_settings *settings, const char *host) {
    char name[256];
    struct in6_addr address;
    bool bracketed = host[0] == '[';
    size_t length = strcspn(host + bracketed, bracketed ? "]" : ":");
    if (length >= sizeof name)
        return false;
    memcpy(name, host + bracketed, length);
    name[length] = '\0';
    return inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1 || strcasecmp(name, "localhost") == 0 ||
           strcasecmp(name, settings->host) == 0 || (!settings->loopback && !strchr(name, '.'));
}

static bool is_same_origin(const credentials *given) {
    // A browser sets this itself, and it stays true behind a proxy that rewrites Host. "none" is the address bar.
    if (given->fetch_site)
        return strcmp(given->fetch_site, "same-origin") == 0 || strcmp(given->fetch_site, "none") == 0;
    if (!given->origin)
        return true;
    const char *authority = strstr(given->origin, "://");
    return authority && given->host && strcasecmp(authority + 3, given->host) == 0;
}

static bool is_json(const char *type) {
    size_t length = type ? strcspn(type, "; \t") : 0;
    return length == strlen(TYPE_JSON) && strncasecmp(type, TYPE_JSON, length) == 0;
}

static text bearer_token(const char *authorization) {
    if (!authorization || strncasecmp(authorization, "Bearer ", 7) != 0)
        return text_of("");
    return text_of(authorization + 7 + strspn(authorization + 7, " "));
}

bool guard_admit(const guard_settings *settings, const credentials *given, bool has_body, exchange *x) {
    access_tokens *tokens = &x->service->tokens;
    if (!is_same_origin(given))
        return answer_error(x, MHD_HTTP_FORBIDDEN, ERROR_UNAUTHORIZED, "Origin: another site's page may not ask");
    // Another site has no token to send, so with one, any name will do.
    bool open = access_check(tokens, text_of("")) != ACCESS_NONE;
    if (open && given->host && !is_own_host(settings, given->host))
        return answer_error(x, MHD_HTTP_FORBIDDEN, ERROR_UNAUTHORIZED,
                            "Host: %s is not this server's name; use its address, or give the server a token",
                            quote(text_of(given->host)).string);
    x->client = (session){.access = access_check(tokens, bearer_token(given->authorization))};
    if (x->client.access == ACCESS_NONE)
        return answer_error(x, MHD_HTTP_UNAUTHORIZED, ERROR_UNAUTHORIZED,
                            "Authorization: expected Bearer and the server's token");
    if (has_body && !is_json(given->content_type))
        return answer_error(x, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, ERROR_BAD_REQUEST, "Content-Type: expected " TYPE_JSON);
    return true;
}
