#include "tools/load/report.h"

#include "tools/load/target.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

const struct report_percentile report_percentiles[REPORT_PERCENTILES] = {
    {"p50", "p50", 0.5}, {"p90", "p90", 0.9}, {"p99", "p99", 0.99}, {"p99.9", "p999", 0.999}, {"max", "max", 1}};

short_text duration_text(int64_t nanoseconds) {
    short_text out;
    double value = (double)nanoseconds / 1000;
    const char *unit = value < 999.5 ? "µs" : value < 999500 ? "ms" : "s";
    value /= value < 999.5 ? 1 : value < 999500 ? 1e3 : 1e6;
    snprintf(out.text, sizeof out.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value, unit);
    return out;
}

short_text count_text(uint64_t count) {
    short_text out = {0};
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0, used = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            out.text[used++] = ',';
        out.text[used++] = digits[i];
    }
    return out;
}

const char *capacity_step_verdict(const capacity_step *step) {
    if (step->passed)
        return "within the budget";
    if (step->tester_behind)
        return "over the budget, with the tester behind";
    return step->errors ? "errors" : step->p99 ? "over the budget" : "could not be set up";
}

static void add_row(report_summary *s, const char *label, uint64_t count) {
    s->rows[s->row_count].label = label;
    s->rows[s->row_count++].value = count_text(count);
}

__attribute__((format(printf, 3, 4))) static void add_note(report_summary *s, bool bad, const char *format, ...) {
    char *note = s->notes[s->note_count].text;
    s->notes[s->note_count++].bad = bad;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof s->notes->text, format, arguments);
    va_end(arguments);
    // Notes quote the server and recordings, and go to terminals.
    for (char *c = note; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
}

static void note_capacity(const capacity_search *search, const tally *t, report_summary *s) {
    static const char *const limits[][2] = {
        {"tester", " With more, the tester fell behind, so the server may hold more."},
        {"errors", " With more, ticks failed."},
        {"set_up", " More could not be set up."},
        {"max_matches", " The search stopped at --max-matches."}};
    const char *remark = "";
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        remark = strcmp(search->limit, limits[i][0]) == 0 ? limits[i][1] : remark;
    add_note(s, !search->matches, "Capacity: %" PRId64 " %s with p99 within %s.%s", search->matches,
             search->matches == 1 ? "match" : "matches", duration_text(t->budget).text, remark);
}

static void note_budget(const load_report *r, report_summary *s) {
    const tally *t = r->figures;
    const char *unit = r->replayed ? "requests" : "ticks";
    const char *origin = r->budgeted ? "" : r->replayed ? " (the default)" : " (one tick)";
    bool within = tally_within_budget(t), failed = t->errors || t->lost_connections || t->wrong;
    add_note(s, !within, "The budget of %s%s %s: %s of %s %s were late, and up to 1%% may be.%s%s",
             duration_text(t->budget).text, origin, within ? "held" : "did not hold", count_text(t->late_ticks).text,
             count_text(t->ticks).text, unit, !within && failed ? " Nothing may fail, and something did." : "",
             within || r->budgeted ? "" : " Only a --budget sets the exit code.");
}

void report_summarize(const load_report *r, report_summary *out) {
    const tally *t = r->figures;
    out->row_count = out->note_count = 0;
    add_row(out, "queries a second", (uint64_t)queries_per_second(t));
    add_row(out, r->replayed ? "requests" : "ticks", t->ticks);
    add_row(out, "late", t->late_ticks);
    add_row(out, "errors", t->errors);
    add_row(out, "lost connections", t->lost_connections);
    if (t->redirections)
        add_row(out, "redirections", t->redirections);
    if (r->checked) {
        add_row(out, r->replayed ? "replies compared" : "answers verified", t->checked);
        add_row(out, r->replayed ? "differences" : "wrong answers", t->wrong);
    }
    for (const error_kind *kind = t->error_kinds; kind < t->error_kinds + t->error_kind_count; kind++)
        add_note(out, true, "%s x %s, the first: %s", count_text(kind->count).text, kind->first.code,
                 kind->first.message);
    if (t->wrong)
        add_note(out, true, "First %s: %s", r->replayed ? "difference" : "wrong answer", t->first_wrong);
    if (tally_blames_tester(t))
        add_note(
            out, true,
            "The tester was the bottleneck: it was %.0f%% busy, and sent %s late at p99. The server is faster than "
            "these figures say. Give the tester more cores, or a machine of its own.",
            100 * t->busy, duration_text(histogram_quantile(&t->lag, 0.99)).text);
    for (size_t i = 0; i < sizeof r->remarks / sizeof *r->remarks; i++)
        if (r->remarks[i][0])
            add_note(out, true, "%s", r->remarks[i]);
    if (load_interruption())
        add_note(out, true, "Interrupted: these are the figures so far.");
    if (r->capacity)
        note_capacity(r->capacity, t, out);
    else
        note_budget(r, out);
}

// One bar for each step of 1, 2, 5, 10 that holds something.
static void print_histogram(const histogram *h, FILE *out) {
    enum { WIDTH = 40 };
    uint64_t before = 0;
    for (int64_t edge = 1000, step = 0; before < h->count; edge = step++ % 3 == 1 ? edge / 2 * 5 : edge * 2) {
        uint64_t within = histogram_count_within(h, edge), count = within - before;
        before = within;
        if (!within)
            continue;
        short_text label = duration_text(edge);
        fprintf(out, "  up to %*s %11s %6.2f%%%s%.*s\n", strstr(label.text, "µ") ? 7 : 6, label.text,
                count_text(count).text, 100 * (double)count / (double)h->count, count ? "  " : "",
                (int)((count * WIDTH + h->count - 1) / h->count), "########################################");
    }
}

static void print_percentiles(const char *label, const histogram *h, FILE *out) {
    fprintf(out, "  %-18s", label);
    for (size_t i = 0; i < REPORT_PERCENTILES; i++) {
        short_text value = h ? duration_text(histogram_quantile(h, report_percentiles[i].share)) : (short_text){""};
        fprintf(out, "%*s", strstr(value.text, "µ") ? 12 : 11, h ? value.text : report_percentiles[i].label);
    }
    fputc('\n', out);
}

static void print_text(const load_report *r, const report_summary *s, FILE *out) {
    fprintf(out, "%s\n%s\n\n", r->title, r->setting);
    for (size_t i = 0; i < s->row_count; i++)
        fprintf(out, "  %-18s%11s\n", s->rows[i].label, s->rows[i].value.text);
    fputc('\n', out);
    print_percentiles("", NULL, out);
    print_percentiles("latency", &r->figures->latency, out);
    print_percentiles("the tester's part", &r->figures->lag, out);
    fputc('\n', out);
    print_histogram(&r->figures->latency, out);
    for (size_t i = 0; i < s->note_count; i++)
        fprintf(out, "%s%s\n", i ? "" : "\n", s->notes[i].text);
}

bool report_prepare(const report_outputs *outputs, collided_error *error) {
    const char *path = outputs->page_path;
    if (!path)
        return true;
    // An older page stays until there is a new one.
    bool is_new = access(path, F_OK) != 0;
    FILE *page = fopen(path, is_new ? "wxe" : "ae");
    if (!page)
        return remote_error(error, "", "cannot write %s: %s", path, strerror(errno));
    fclose(page);
    if (is_new)
        remove(path);
    return true;
}

static bool save_page(const load_report *r, const report_summary *summary, const char *path) {
    FILE *page = fopen(path, "we");
    if (!page)
        return false;
    report_write_page(r, summary, page);
    bool written = !ferror(page);
    return fclose(page) == 0 && written;
}

int report_deliver(const load_report *r, const report_outputs *outputs) {
    const tally *t = r->figures;
    report_summary summary;
    report_summarize(r, &summary);
    if (!outputs->json)
        print_text(r, &summary, stdout);
    else if (!report_write_json(r, stdout))
        return command_fail(r->command, "cannot write the figures");
    for (size_t i = 0; outputs->json && i < summary.note_count; i++)
        if (summary.notes[i].bad)
            command_fail(r->command, "%s", summary.notes[i].text);
    if (outputs->page_path && !save_page(r, &summary, outputs->page_path))
        return command_fail(r->command, "cannot write %s: %s", outputs->page_path, strerror(errno));
    bool sound = !t->errors && !t->lost_connections && !t->wrong;
    return sound && (tally_within_budget(t) || !(r->budgeted || r->capacity)) ? EXIT_SUCCESS : EXIT_FAILURE;
}
