// What the tests on Linux share: assertions, handles on the heap, and the command's tables.

#define _GNU_SOURCE
#include "days.h"
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ASSERT(truth) ((truth) ? (void)0 : fail("%s:%d: %s", __FILE__, __LINE__, #truth))
// The call must give this error, and a message with these words.
#define REFUSED(code, words, call) (error.message[0] = 0, refused(__LINE__, TICKGATE_ERROR_##code, words, call))
#define METHOD(...) (&(tickgate_method){.struct_size = sizeof(tickgate_method), __VA_ARGS__})
#define SETTINGS(...) ((tickgate_settings){.struct_size = sizeof(tickgate_settings), __VA_ARGS__})
#define RESULT ((tickgate_result){.struct_size = sizeof(tickgate_result)})

__attribute__((format(printf, 1, 2))) static inline _Noreturn void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    _Exit(1);
}

static void must(tickgate_code code) {
    if (code != TICKGATE_OK) fail("code %d: %s", code, error.message);
}

static inline void refused(int line, tickgate_code wanted, const char *words, tickgate_code code) {
    if (code != wanted || !strstr(error.message, words))
        fail("line %d: code %d and \"%s\", not %d and \"%s\"", line, code, error.message, wanted, words);
}

// Exactly so much memory, unaligned and dirty. It stays reachable, and so is no leak.
static inline void *lend(size_t bytes) {
    static char *lent[256];
    static size_t count;
    ASSERT(count < COUNT(lent));
    return memset((lent[count++] = malloc(bytes + 1)) + 1, 0xa5, bytes);
}

static inline tickgate_pricer *new_pricer(const tickgate_method *method) {
    size_t bytes;
    tickgate_pricer *pricer;
    must(tickgate_pricer_bytes(method, &bytes, &error));
    must(tickgate_pricer_init(method, lend(bytes), bytes, &pricer, &error));
    return pricer;
}

static inline tickgate_engine *new_engine(tickgate_settings settings) {
    size_t bytes;
    tickgate_engine *engine;
    must(tickgate_engine_bytes(&settings, &bytes, &error));
    must(tickgate_engine_init(&settings, lend(bytes), bytes, &engine, &error));
    return engine;
}

static tickgate_result results[1 << 13];
static size_t result_count;

static inline void keep(void *context, const tickgate_result *result) {
    (void)context;
    ASSERT(result_count < COUNT(results));
    results[result_count++] = *result;
}

static inline void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    ASSERT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

// Starts a line of the shell, whose output is then read.
__attribute__((format(printf, 1, 2))) static inline FILE *command(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return popen(line, "r");
}

// CSV without quotes, a row at a time.
struct table {
    FILE *file;
    size_t rows;
    char header[1024], row[1 << 15];
};

static inline bool next_row(struct table *table) {
    if (table->rows++ == 0) ASSERT(fgets(table->header, sizeof table->header, table->file));
    return fgets(table->row, sizeof table->row, table->file);
}

// A column that the table lacks is empty.
static inline const char *cell(const struct table *table, const char *column) {
    static char text[64];
    for (const char *name = table->header, *value = table->row; *name;) {
        size_t name_len = strcspn(name, ",\n"), len = strcspn(value, ",\n");
        if (name_len == strlen(column) && memcmp(name, column, name_len) == 0)
            return snprintf(text, sizeof text, "%.*s", (int)len, value), text;
        name += name_len + 1, value += len + 1;
    }
    return "";
}

static inline void same_text(const struct table *table, const char *column, const char *text) {
    if (strcmp(cell(table, column), text) != 0)
        fail("row %zu: %s is %s, and the command has\n%s%s", table->rows, column, text, table->header, table->row);
}

static inline void same_integer(const struct table *table, const char *column, int64_t value) {
    if (strtoll(cell(table, column), NULL, 10) != value)
        fail("row %zu: %s is %" PRId64 ", and the command has\n%s", table->rows, column, value, table->row);
}

static inline void same_bits(const struct table *table, const char *column, double value) {
    const char *text = cell(table, column);
    double wanted = strtod(text, NULL);
    if (*text ? memcmp(&wanted, &value, sizeof value) != 0 : !isnan(value))
        fail("row %zu: %s is %.17g, and the command has \"%s\"", table->rows, column, value, text);
}

static const char *const RIGHTS[] = {[TICKGATE_CALL] = "call", [TICKGATE_PUT] = "put"};
static const char *const STYLES[] = {"european", "american", "bermudan"};

#define SAME_BITS(field) same_bits(table, #field, it->field)
#define SAME_VALUATION()                                                                \
    (same_text(table, "status", tickgate_status_name(it->status)), SAME_BITS(price),    \
     SAME_BITS(delta), SAME_BITS(gamma), SAME_BITS(vega), SAME_BITS(theta), SAME_BITS(rho), \
     SAME_BITS(implied_vol), SAME_BITS(std_error))

// The row has its times in nanoseconds.
static inline void same_result(const struct table *table, const tickgate_result *it) {
    ASSERT(it->struct_size == sizeof *it);
    same_integer(table, "seq", (int64_t)it->seq), same_integer(table, "ts", it->time_ns);
    same_text(table, "symbol", it->symbol), same_text(table, "id", it->id);
    same_text(table, "type", RIGHTS[it->right]), same_text(table, "style", STYLES[it->style]);
    same_integer(table, "exercises_per_year", it->exercises_per_year);
    same_integer(table, "spot_ts", it->spot_time_ns);
    SAME_BITS(strike), SAME_BITS(years), SAME_BITS(rate), SAME_BITS(dividend_yield);
    SAME_BITS(spot), SAME_BITS(vol), SAME_BITS(market_price), SAME_VALUATION();
    same_bits(table, strstr(table->header, "smile_delta") ? "smile_delta" : "delta", it->smile_delta);
}
