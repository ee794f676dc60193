#include "tools/load/capacity.h"

#include "tools/load/trial.h"

#include <inttypes.h>
#include <stdio.h>

// The search ends once the gap is this small a part of the answer. Runs differ by more.
enum { PRECISION = 20 };

static capacity_step describe(int64_t matches, const tally *figures) {
    if (!figures)
        return (capacity_step){.matches = matches};
    return (capacity_step){matches, histogram_quantile(&figures->latency, 0.99), figures->errors,
                           tally_within_budget(figures), tally_blames_tester(figures)};
}

static void announce(const capacity_step *step, const char *refusal) {
    if (refusal)
        command_fail("load", "%" PRId64 " matches could not be set up: %s", step->matches, refusal);
    else
        fprintf(stderr, "%6" PRId64 " matches: p99 %s, %s\n", step->matches, duration_text(step->p99).text,
                capacity_step_verdict(step));
}

tally *capacity_find(const venue *v, load_plan *plan, int64_t most, capacity_search *search, collided_error *error) {
    const load_plan given = *plan;
    load_plan kept_plan = given;
    tally *kept = NULL;
    int64_t failed = 0, next = given.matches < most ? given.matches : most;
    while (search->count < CAPACITY_STEPS_MAX) {
        *plan = given;
        plan->matches = next;
        plan_complete(plan);
        tally *figures = trial_run(v, next > 1, error);
        if (load_interruption() && kept) {
            free(figures);
            break;
        }
        capacity_step *step = &search->steps[search->count++];
        *step = describe(next, figures);
        announce(step, figures ? NULL : error->message);
        *(step->passed ? &search->matches : &failed) = next;
        if (!step->passed)
            search->limit = !figures ? "set_up" : step->tester_behind ? "tester" : step->errors ? "errors" : "budget";
        bool wrong = figures && figures->wrong;
        if (step->passed || wrong || (figures && !search->matches)) {
            free(kept);
            kept = figures;
            kept_plan = *plan;
        } else {
            free(figures);
        }
        int64_t gap = failed - search->matches;
        if (wrong || load_interruption() || search->matches == most ||
            (failed && (gap <= 1 || gap <= search->matches / PRECISION)))
            break;
        next = failed ? search->matches + gap / 2 : 2 * next < most ? 2 * next : most;
    }
    if (load_interruption() || !failed)
        search->limit = load_interruption() ? "interrupted" : "max_matches";
    *plan = kept_plan;
    return kept;
}
