#include "server/service/methods.h"

#include "common/system/log.h"
#include "server/service/record_hook.h"
#include "server/service/status.h"
#include "server/service/worlds.h"

enum { SHORT_PAGE = 2000, MOST_CLUSTER_PAGE = 10000 };

bool request_may_write(request *r) {
    return r->session->access == ACCESS_WRITE || fail(&r->failure, ERROR_UNAUTHORIZED, "this token is read-only");
}

step_outcome request_missing_world(request *r, text name, step_outcome (*again)(request *r)) {
    placement *p = r->service->placement;
    if (!p) {
        fail_no_world(&r->failure, "world", name);
        return STEP_DONE;
    }
    if (r->lane == LANE_WAITERS && !p->locate(p, name, &r->failure))
        return STEP_DONE;
    return request_then(r, again, LANE_WAITERS);
}

static bool sign_in(request *r) {
    text token = read_text(&r->params, KEY_TOKEN);
    if (!decoder_ok(&r->decoder))
        return false;
    if (!r->params.present[KEY_TOKEN])
        return r->session->access != ACCESS_NONE ||
               fail(&r->failure, ERROR_UNAUTHORIZED, "token: required, but missing");
    access_level access = access_check(&r->service->tokens, token);
    if (access == ACCESS_NONE) {
        log_warning("refused a hello: wrong token");
        return fail(&r->failure, ERROR_UNAUTHORIZED, "token: not accepted");
    }
    r->session->access = access;
    return true;
}

static step_outcome hello(request *r) {
    if (!sign_in(r))
        return STEP_DONE;
    pack_hello(&r->reply, &r->service->settings.limits, r->service->settings.simd, r->session->access == ACCESS_READ);
    return STEP_DONE;
}

static step_outcome create(request *r) {
    create_params params;
    world_info info;
    bool created;
    bool done = read_create(&r->params, &r->service->settings.limits, &params) &&
                worlds_create(r->service, r, &params, &info, &created, &r->failure);
    if (done)
        pack_created(&r->reply, &info, created);
    return STEP_DONE;
}

static step_outcome info(request *r) {
    text name = read_name(&r->params, KEY_WORLD);
    world_entry *entry = decoder_ok(&r->decoder) ? registry_find(r->service->worlds, name) : NULL;
    if (entry) {
        world_info now = entry_info(entry);
        if (placement_admits(r->service->placement, entry, true, &r->failure))
            pack_info(&r->reply, &now, 0);
        service_release(r->service, entry);
    } else if (decoder_ok(&r->decoder)) {
        return request_missing_world(r, name, info);
    }
    return STEP_DONE;
}

typedef struct {
    world_info *worlds;
    size_t count, room;
    bool more;
} page;

static bool add_to_page(void *context, world_entry *entry) {
    page *p = context;
    p->more = p->count == p->room;
    if (!p->more)
        p->worlds[p->count++] = entry_info(entry);
    return !p->more;
}

static bool fill_from_cluster(placement *cluster, text after, page *p, failure *why) {
    p->count = p->room + 1;
    if (!cluster->list(cluster, after, p->worlds, &p->count, why))
        return false;
    p->more = p->count > p->room;
    p->count -= p->more;
    return true;
}

static step_outcome list(request *r) {
    service *s = r->service;
    list_request asked = read_list_request(&r->params, &s->settings.limits);
    page p = {.room = asked.room};
    placement *cluster = s->placement;
    if (cluster && r->lane != LANE_WAITERS)
        return request_then(r, list, LANE_WAITERS);
    size_t all = cluster ? MOST_CLUSTER_PAGE : registry_count(s->worlds) + 1;
    p.room = p.room < all ? p.room : all;
    if (p.room > SHORT_PAGE && r->lane == LANE_CALLER)
        return request_then(r, list, LANE_WORKERS);
    p.worlds = decoder_alloc(&r->decoder, p.room + 1, sizeof *p.worlds);
    if (!decoder_ok(&r->decoder))
        return STEP_DONE;
    if (!cluster)
        registry_visit(s->worlds, asked.after, add_to_page, &p);
    else if (!fill_from_cluster(cluster, asked.after, &p, &r->failure))
        return STEP_DONE;
    pack_world_page(&r->reply, p.worlds, p.count, p.more);
    return STEP_DONE;
}

static step_outcome drop(request *r) {
    text name = read_name(&r->params, KEY_WORLD);
    if (decoder_ok(&r->decoder) && worlds_drop(r->service, r, name, false, &r->failure))
        pack_map(&r->reply, 0);
    return STEP_DONE;
}

static step_outcome status(request *r) {
    pack_service_status(&r->reply, r->service);
    return STEP_DONE;
}

static const struct {
    step_outcome (*start)(request *r);
    lane lane;
    access_level access;
} methods[METHOD_OTHER] = {
    [METHOD_BATCH] = {batch_start, LANE_CALLER, ACCESS_READ}, [METHOD_HELLO] = {hello, LANE_CALLER, ACCESS_NONE},
    [METHOD_CREATE] = {create, LANE_WAITERS, ACCESS_WRITE},   [METHOD_INFO] = {info, LANE_CALLER, ACCESS_READ},
    [METHOD_LIST] = {list, LANE_CALLER, ACCESS_READ},         [METHOD_DROP] = {drop, LANE_WAITERS, ACCESS_WRITE},
    [METHOD_STATUS] = {status, LANE_WORKERS, ACCESS_READ},
};

static bool may_call(request *r) {
    access_level needed = methods[r->method].access;
    if (r->session->access == ACCESS_NONE && needed != ACCESS_NONE)
        return fail(&r->failure, ERROR_UNAUTHORIZED, "this server has a token: send it with hello first");
    return needed != ACCESS_WRITE || request_may_write(r);
}

step_outcome method_start(request *r) {
    r->method = method_find(&r->call, &r->failure);
    if (r->method == METHOD_OTHER || !may_call(r) || !method_read_params(r->method, &r->call, &r->decoder, &r->params))
        return STEP_DONE;
    return request_then(r, methods[r->method].start, methods[r->method].lane);
}
