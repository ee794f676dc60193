#include "tools/cli/commands.h"
#include "tools/load/capacity.h"
#include "tools/load/trial.h"

#include <inttypes.h>

static const char details[] =
    "  shooter     3D: hitboxes move, commit, rewound shots, lines of sight, grenades\n"
    "  platformer  2D: characters move on tiles\n"
    "  mmo         one large world that all matches share: overlaps and nearest\n"
    "  rays        closest rays alone\n"
    "  sweeps      capsule sweeps alone\n"
    "Ticks are sent on schedule, whether or not the last was answered, and timed from when they were due. The run's "
    "worlds are removed at the end, and no others are touched. It exits with 1 after an error, a lost connection, a "
    "wrong answer or a missed --budget.";

typedef struct {
    load_plan plan;
    report_outputs outputs;
    bool find_capacity;
    int64_t max_matches;
} load_options;

static void apply_defaults(const command_line *command, load_plan *plan) {
    const scenario *game = plan->scenario;
    if (plan->players && !game->players)
        flags_reject(command, "--players: %s has none; give --queries", game->name);
    if (plan->queries && !game->queries)
        flags_reject(command, "--queries is for rays and sweeps; give --players");
    if (plan->bodies && plan->level)
        flags_reject(command, "--bodies is for a generated level, not for --level");
    plan->matches = plan->matches                       ? plan->matches
                    : plan->connections > game->matches ? plan->connections
                                                        : game->matches;
    plan->players = plan->players ? plan->players : game->players;
    plan->queries = plan->queries ? plan->queries : game->queries;
    plan->bodies = plan->bodies ? plan->bodies : game->bodies;
    plan->rate = plan->rate > 0 ? plan->rate : game->rate;
}

static void read_options(int argc, char **argv, load_options *o) {
    *o = (load_options){
        .plan = {.target = {.command = "load", .remote.timeout = TARGET_DEFAULT_TIMEOUT}, .seconds = 10, .seed = 1},
        .max_matches = 10000};
    load_plan *plan = &o->plan;
    const char *name = NULL;
    const flag flags[] = {
        {NULL, "SCENARIO", "What to play.", .text = &name, .required = true,
         .choices = "shooter|platformer|mmo|rays|sweeps"},
        {"matches", "N", "Matches at once. Default: the scenario's.", .integer = &plan->matches, .min = 1, .max = 1e5},
        {"players", "N", "Players in a match. Default: the scenario's.", .integer = &plan->players, .min = 1,
         .max = 5e4},
        {"queries", "N", "Rays or sweeps in a tick. Default: the scenario's.", .integer = &plan->queries, .min = 1,
         .max = 1e6},
        {"tick-rate", "HZ", "Ticks a second. Default: the scenario's.", .number = &plan->rate, .min = 0.1, .max = 1e5},
        {"seconds", "N", "How long a run lasts.", .number = &plan->seconds, .min = 0.01, .max = 1e7},
        {"seed", "N", "Decides the level, the players and their queries.", .integer = &plan->seed},
        {"level", "LEVEL", "Any file that import reads. Default: a generated level.", .text = &plan->level},
        {"bodies", "N", "The size of the generated level. Default: the scenario's.", .integer = &plan->bodies, .min = 1,
         .max = 5e5},
        {"durable", NULL, "Play in durable worlds.", .on = &plan->target.durable},
        {"connections", "N", "Connections that the matches share. Default: one each, up to 256.",
         .integer = &plan->connections, .min = 1, .max = 1e5},
        {"threads", "N", "The tester's threads. Default: one per core, or half that if the server is on this machine.",
         .integer = &plan->threads, .min = 1, .max = 1024},
        {"budget", "MS", "Fail unless 99% of ticks are answered within this time. Without it, late means a whole tick.",
         .number = &plan->budget_ms, .min = 1e-6, .max = 1e7},
        {"find-capacity", NULL, "Search for the most matches that stay within the budget, from --matches on.",
         .on = &o->find_capacity},
        {"max-matches", "N", "Where that search stops.", .integer = &o->max_matches, .min = 1, .max = 1e5},
        {"verify", NULL, "Check a sample of the answers against brute force.", .on = &plan->verify},
        REPORT_FLAGS(o->outputs),
        TARGET_FLAGS(plan->target),
        {0},
    };
    const command_line command = {.name = "load",
                                  .summary = "Play matches against a server, and measure how long their ticks take.",
                                  .details = details,
                                  .flags = flags};
    flags_parse(&command, argc, argv);
    plan->scenario = scenario_named(name);
    apply_defaults(&command, plan);
    if (plan->connections > plan->matches && !o->find_capacity)
        flags_reject(&command, "--connections: a match uses one, so expected at most %" PRId64, plan->matches);
}

static void describe(const load_plan *plan, load_report *r) {
    snprintf(r->title, sizeof r->title, "%s: %" PRId64 " %s of %" PRId64 " %s at %g Hz for %g s", plan->scenario->name,
             plan->matches, plan->matches == 1 ? "match" : "matches", plan->players + plan->queries,
             plan->players ? "players" : "queries", plan->rate, plan->seconds);
    snprintf(r->setting, sizeof r->setting, "%s%s, %" PRId64 " connection%s to %s, seed %" PRId64,
             plan->level ? plan->level : "A generated level", plan->target.durable ? ", durable" : "",
             plan->connections, plan->connections == 1 ? "" : "s", target_words(&plan->target), plan->seed);
    open_map map = pack_open_map(&r->settings);
    pack_text(pack_key(&map, "scenario"), plan->scenario->name);
    pack_int(pack_key(&map, "matches"), plan->matches);
    pack_int(pack_key(&map, plan->players ? "players" : "queries"), plan->players + plan->queries);
    pack_number(pack_key(&map, "tick_rate"), plan->rate);
    pack_number(pack_key(&map, "seconds"), plan->seconds);
    pack_int(pack_key(&map, "connections"), plan->connections);
    pack_int(pack_key(&map, "threads"), plan->threads);
    pack_int(pack_key(&map, "seed"), plan->seed);
    pack_bool(pack_key(&map, "durable"), plan->target.durable);
    if (plan->level)
        pack_text(pack_key(&map, "level"), plan->level);
    else
        pack_int(pack_key(&map, "bodies"), plan->bodies);
}

static int run_load(load_options *o) {
    load_plan *plan = &o->plan;
    collided_error error;
    capacity_search search = {0};
    tally *figures = NULL;
    venue level;
    if (!o->find_capacity)
        plan_complete(plan);
    if (venue_open(&level, plan, &error))
        figures = o->find_capacity ? capacity_find(&level, plan, o->max_matches, &search, &error)
                                   : trial_run(&level, false, &error);
    venue_close(&level);
    if (!figures)
        return remote_fail("load", &error);
    load_report report = {.command = "load",
                          .figures = figures,
                          .checked = plan->verify,
                          .budgeted = plan->budget_ms > 0,
                          .capacity = o->find_capacity ? &search : NULL};
    describe(plan, &report);
    int status = report_deliver(&report, &o->outputs);
    pack_free(&report.settings);
    free(figures);
    return status;
}

int load_main(int argc, char **argv) {
    load_options o;
    collided_error error;
    read_options(argc, argv, &o);
    bool ready = report_prepare(&o.outputs, &error) && target_open(&o.plan.target, &error);
    return target_close(&o.plan.target, ready ? run_load(&o) : remote_fail("load", &error));
}
