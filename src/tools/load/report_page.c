// The report as one HTML file, with inline SVG and no script.
#include "tools/load/report.h"

#include <inttypes.h>
#include <math.h>

enum { WIDTH = 900, HEIGHT = 300, LEFT = 64, RIGHT = WIDTH - 24, TOP = 14, BOTTOM = HEIGHT - 30 };

static const char STYLE[] =
    ":root{color-scheme:light dark;--ink:#1c2330;--faint:#5d687a;--line:#dfe3ea;--paper:#fff;--card:#f5f7fa;"
    "--p50:#0072b2;--p99:#c97a00;--max:#8a63b8;--bad:#c62f2f;--good:#1a7f4b}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6e9ef;--faint:#9aa4b5;--line:#2e3644;--paper:#12161d;"
    "--card:#1b212b;--p50:#56b4e9;--p99:#f0b040;--max:#b79ae0;--bad:#ff7b72;--good:#56d48c}}"
    "body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:900px;"
    "margin:32px auto;padding:0 16px;overflow-wrap:anywhere}"
    "h1{font-size:22px;margin:0}h2{font-size:16px;margin:28px 0 2px}p{margin:4px 0;color:var(--faint)}"
    "dl{display:flex;flex-wrap:wrap;white-space:nowrap;gap:8px;margin:16px 0}dl div{flex:auto}"
    "dl div,.note{background:var(--card);border-radius:6px;padding:8px 10px}"
    "dt{color:var(--faint);font-size:12px}dd{margin:0;font-size:19px;font-weight:600}"
    ".note{color:var(--ink);border-left:4px solid var(--good);margin:10px 0}.note.bad{border-color:var(--bad)}"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
    "td,th{text-align:right;padding:5px 8px;border-bottom:1px solid var(--line)}tr>:first-child{text-align:left}"
    "svg{width:100%;height:auto}text{font-size:12px;fill:var(--faint)}line{stroke:var(--line)}"
    "path{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round;stroke-linecap:round}"
    ".p50{color:var(--p50)}.p99{color:var(--p99)}.max{color:var(--max)}.budget{color:var(--bad)}"
    "path.max{stroke-width:1}path.budget{stroke-width:1;stroke-dasharray:5 4}text.budget{fill:var(--bad)}"
    "rect{fill:var(--bad);opacity:.18}";

// Latency runs up a logarithmic axis, between two powers of ten of nanoseconds.
typedef struct {
    FILE *out;
    double low, high;
} chart;

static void write_element(FILE *out, const char *opening, const char *content, const char *closing) {
    fputs(opening, out);
    for (const char *c = content; *c; c++) {
        if (strchr("<>&\"'", *c))
            fprintf(out, "&#%d;", *c);
        else
            fputc(*c, out);
    }
    fputs(closing, out);
}

static double y_of(const chart *c, int64_t nanoseconds) {
    return BOTTOM - (BOTTOM - TOP) * (fmax(log10((double)nanoseconds + 1), c->low) - c->low) / (c->high - c->low);
}

static double x_of(double share) {
    return LEFT + (RIGHT - LEFT) * share;
}

static chart open_chart(FILE *out, const tally *t, const char *label) {
    double least = fmin((double)histogram_quantile(&t->latency, 0), (double)t->budget);
    chart c = {out, floor(log10(fmax(least, 1000))),
               ceil(log10(1.2 * fmax((double)t->latency.max, (double)t->budget)))};
    c.high = fmax(c.high, c.low + 1);
    fprintf(out, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>", WIDTH, HEIGHT, label);
    for (int power = (int)c.low; power <= (int)c.high; power++) {
        int64_t value = llround(pow(10, power));
        double y = y_of(&c, value);
        fprintf(out, "<line x1='%d' x2='%d' y1='%.1f' y2='%.1f'/><text x='%d' y='%.1f' text-anchor='end'>%s</text>",
                LEFT, RIGHT, y, y, LEFT - 8, y + 4, duration_text(value).text);
    }
    return c;
}

static void close_chart(const chart *c, int64_t budget) {
    double y = y_of(c, budget);
    fprintf(c->out,
            "<path class='budget' d='M%d %.1fH%d'/><text class='budget' x='%d' y='%.1f'>budget %s</text></svg>\n", LEFT,
            y, RIGHT, LEFT + 6, y - 5, duration_text(budget).text);
}

static void mark_x(const chart *c, double share, const char *label) {
    double x = x_of(share);
    fprintf(c->out, "<line x1='%.1f' x2='%.1f' y1='%d' y2='%d'/><text x='%.1f' y='%d' text-anchor='middle'>%s</text>",
            x, x, TOP, BOTTOM, x, BOTTOM + 18, label);
}

// The line breaks where no tick was answered.
static void draw_series(const chart *c, const tally *t, const char *name, double share) {
    fprintf(c->out, "<path class='%s' d='", name);
    for (size_t i = 0; i < t->interval_count; i++) {
        const histogram *h = &t->intervals[i].latency;
        if (h->count)
            fprintf(c->out, "%s%.1f %.1fh0", i && t->intervals[i - 1].latency.count ? "L" : "M",
                    x_of(((double)i + 0.5) / (double)t->interval_count), y_of(c, histogram_quantile(h, share)));
    }
    fputs("'/>", c->out);
}

static void draw_over_time(FILE *out, const tally *t) {
    fprintf(out,
            "<h2>Latency over time</h2><p><b class='p50'>p50</b>, <b class='p99'>p99</b> and <b class='max'>max</b> of "
            "what was due in each %s.%s</p>",
            duration_text(t->interval_length).text, t->errors ? " Shaded stretches had errors." : "");
    chart c = open_chart(out, t, "Latency over time");
    double count = fmax((double)t->interval_count, 1), span = seconds_of(t->interval_length) * count;
    double step = pow(10, floor(log10(span / 2)));
    step *= span / step > 10 ? 2 : 1;
    for (int i = 0; i * step <= span * 1.001; i++) {
        char label[32];
        snprintf(label, sizeof label, "%g s", i * step);
        mark_x(&c, i * step / span, label);
    }
    for (size_t i = 0; i < t->interval_count; i++)
        if (t->intervals[i].errors)
            fprintf(out, "<rect x='%.2f' y='%d' width='%.2f' height='%d'><title>%s errors</title></rect>",
                    x_of((double)i / count), TOP, (RIGHT - LEFT) / count, BOTTOM - TOP,
                    count_text(t->intervals[i].errors).text);
    draw_series(&c, t, "max", 1);
    draw_series(&c, t, "p99", 0.99);
    draw_series(&c, t, "p50", 0.5);
    close_chart(&c, t->budget);
}

// Each further nine takes the same width.
static void draw_by_percentile(FILE *out, const tally *t) {
    enum { POINTS = 300 };
    static const char *const labels[] = {"0%", "90%", "99%", "99.9%", "99.99%", "99.999%", "99.9999%"};
    fputs("<h2>Latency by percentile</h2>", out);
    chart c = open_chart(out, t, "Latency by percentile");
    int nines = (int)fmin(fmax(ceil(log10((double)t->latency.count + 1)), 2), 6);
    for (int i = 0; i <= nines; i++)
        mark_x(&c, (double)i / nines, labels[i]);
    fputs("<path class='p50' d='", out);
    for (int i = 0; t->latency.count && i <= POINTS; i++) {
        double along = (double)i / POINTS;
        fprintf(out, "%s%.1f %.1f", i ? "L" : "M", x_of(along),
                y_of(&c, histogram_quantile(&t->latency, 1 - pow(10, -along * nines))));
    }
    fputs("'/>", out);
    close_chart(&c, t->budget);
}

static void write_percentiles(FILE *out, const tally *t) {
    fputs("<table><tr><th>", out);
    for (size_t i = 0; i < REPORT_PERCENTILES; i++)
        fprintf(out, "<th>%s", report_percentiles[i].label);
    for (int row = 0; row < 2; row++) {
        fputs(row ? "<tr><td>the tester's part" : "<tr><td>latency", out);
        for (size_t i = 0; i < REPORT_PERCENTILES; i++)
            fprintf(out, "<td>%s",
                    duration_text(histogram_quantile(row ? &t->lag : &t->latency, report_percentiles[i].share)).text);
    }
    fputs("</table>\n", out);
}

static void write_search(FILE *out, const capacity_search *search) {
    fputs("<h2>The search</h2><table><tr><th>matches<th>p99<th>outcome", out);
    for (const capacity_step *step = search->steps; step < search->steps + search->count; step++)
        fprintf(out, "<tr><td>%" PRId64 "<td>%s<td>%s", step->matches, duration_text(step->p99).text,
                capacity_step_verdict(step));
    fputs("</table>\n", out);
}

void report_write_page(const load_report *r, const report_summary *summary, FILE *out) {
    fprintf(out,
            "<!doctype html>\n<html lang='en'><meta charset='utf-8'>"
            "<meta name='viewport' content='width=device-width,initial-scale=1'><link rel='icon' href='data:,'>"
            "<style>%s</style>\n",
            STYLE);
    write_element(out, "<title>", r->title, "</title>\n");
    write_element(out, "<h1>", r->title, "</h1>\n");
    write_element(out, "<p>", r->setting, "</p>\n");
    for (size_t i = 0; i < summary->note_count; i++)
        write_element(out, summary->notes[i].bad ? "<p class='note bad'>" : "<p class='note'>", summary->notes[i].text,
                      "</p>\n");
    fputs("<dl>", out);
    for (size_t i = 0; i < summary->row_count; i++)
        fprintf(out, "<div><dt>%s<dd>%s</div>", summary->rows[i].label, summary->rows[i].value.text);
    fputs("</dl>\n", out);
    write_percentiles(out, r->figures);
    draw_over_time(out, r->figures);
    draw_by_percentile(out, r->figures);
    if (r->capacity)
        write_search(out, r->capacity);
    fputs(
        "<p>Latency runs from when a request was due until its reply was decoded. Written by collided " COLLIDED_VERSION
        ".</p></html>\n",
        out);
}
