#include "tools/cli/commands.h"
#include "tools/load/report.h"
#include "tools/replay/player.h"

#include <inttypes.h>

static const char details[] =
    "Worlds get new names, and are removed at the end. Each world's requests keep their order. Replies must match the "
    "recorded ones bit for bit, except that `any` is compared by hit or miss. A recording that was cut short is played "
    "up to the cut. It exits with 1 after a difference, an error, a lost connection or a missed --budget.";

static void describe(const char *path, const script *s, const replay_plan *plan, load_report *r) {
    char pace[64] = "full speed";
    if (plan->speed > 0)
        snprintf(pace, sizeof pace, plan->speed == 1 ? "its own pace" : "%g times its pace", plan->speed);
    snprintf(r->title, sizeof r->title, "%s: %" PRId64 " %s at %s", path, plan->copies,
             plan->copies == 1 ? "copy" : "copies", pace);
    snprintf(r->setting, sizeof r->setting, "%s requests to %s world%s in %.1f s, played to %s",
             count_text(s->count - s->opening_count).text, count_text(s->world_count).text,
             s->world_count == 1 ? "" : "s", seconds_of(s->end - s->start), target_words(&plan->target));
    snprintf(r->remarks[0], sizeof r->remarks[0], "%s", s->ending);
    if (s->skipped)
        snprintf(r->remarks[1], sizeof r->remarks[1],
                 "%s requests were left out: their worlds came from another node of a cluster.",
                 count_text(s->skipped).text);
    open_map map = pack_open_map(&r->settings);
    pack_text(pack_key(&map, "recording"), path);
    pack_int(pack_key(&map, "copies"), plan->copies);
    pack_number(pack_key(&map, "speed"), plan->speed);
    pack_bool(pack_key(&map, "cut_short"), s->ending[0]);
    pack_uint(pack_key(&map, "left_out"), s->skipped);
}

static int run_replay(const char *path, const script *s, const replay_plan *plan, report_outputs *outputs) {
    collided_error error;
    tally *figures = replay_run(s, plan, &error);
    if (!figures)
        return remote_fail("replay", &error);
    load_report report = {
        .command = "replay", .figures = figures, .replayed = true, .checked = true, .budgeted = plan->budget_ms > 0};
    describe(path, s, plan, &report);
    int status = report_deliver(&report, outputs);
    pack_free(&report.settings);
    free(figures);
    return status;
}

int replay_main(int argc, char **argv) {
    const char *path = NULL;
    replay_plan plan = {
        .target = {.command = "replay", .remote.timeout = TARGET_DEFAULT_TIMEOUT}, .copies = 1, .speed = 1};
    report_outputs outputs = {0};
    const flag flags[] = {
        {NULL, "FILE", "A file from serve --record.", .text = &path, .required = true},
        {"speed", "FACTOR", "How many times faster than it was recorded; 0 is as fast as the server answers.",
         .number = &plan.speed, .max = 1e6},
        {"copies", "N", "How many copies to play at once.", .integer = &plan.copies, .min = 1, .max = 1e4},
        {"budget", "MS", "Fail unless 99% of requests are answered within this time. Without it, late means 16.7 ms.",
         .number = &plan.budget_ms, .min = 1e-6, .max = 1e7},
        REPORT_FLAGS(outputs),
        TARGET_FLAGS(plan.target),
        {0},
    };
    flags_parse(&(command_line){.name = "replay",
                                .summary = "Play recorded traffic against a server, and compare the replies.",
                                .details = details,
                                .flags = flags},
                argc, argv);
    script s;
    collided_error error;
    bool ready = script_open(&s, path, &error) && report_prepare(&outputs, &error);
    plan.target.durable = s.durable;
    ready = ready && target_open(&plan.target, &error);
    int status = ready ? run_replay(path, &s, &plan, &outputs) : remote_fail("replay", &error);
    script_close(&s);
    return target_close(&plan.target, status);
}
