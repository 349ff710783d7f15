// What no run shows: structs of other releases, bad input, callbacks, changes, saved states and a panic.

#include "harness.h"
#include <pthread.h>

// The first release's layout, which programs have compiled in.
#define ENDS_AT(type, last, offset) _Static_assert(offsetof(type, last) == offset, #type)
ENDS_AT(tickgate_method, seed, 24);
ENDS_AT(tickgate_option, dividends, 80);
ENDS_AT(tickgate_valuation, std_error, 64);
ENDS_AT(tickgate_result, std_error, 248);
ENDS_AT(tickgate_settings, max_quotes, 184);
ENDS_AT(tickgate_contract, market_price, 72);
ENDS_AT(tickgate_option_quote, ask, 40);
_Static_assert(sizeof(tickgate_error) == 256 && sizeof(tickgate_digest) == 33, "these cannot grow");
_Static_assert(sizeof(tickgate_rate) == 16 && sizeof(tickgate_dividend) == 16, "nor can these");

// Makes `it` a copy of `value` with one change, for one statement.
#define WITH(value, change) for (__typeof__(((void)0, value)) it = value, *once = (change, &it); once; once = NULL)
#define ASKEW(pointer) ((void *)((char *)(pointer) + 4))

static const tickgate_method CLOSED = {.struct_size = sizeof CLOSED, .model = TICKGATE_MODEL_BLACK_SCHOLES};
static const tickgate_option OPTION = {.struct_size = sizeof OPTION, .right = TICKGATE_CALL, .has = TICKGATE_HAS_VOL,
                                       .spot = 100, .strike = 100, .years = 1, .rate = 0.05, .vol = 0.2};
static const tickgate_contract CALL = CONTRACT(CALL, EUROPEAN, .has = TICKGATE_HAS_RATE, .strike = 100, .years = 1, .rate = 0.05);
static const tickgate_option_quote QUOTED = {.struct_size = sizeof QUOTED, .right = TICKGATE_PUT, .strike = 100,
                                             .expiry_ns = DAY_NS, .bid = 1, .ask = 2};
static const tickgate_settings SMALL = {.struct_size = sizeof SMALL, .digest = true, .max_symbols = 2,
                                        .max_contracts = 2, .on_result = keep, .method = &CLOSED,
                                        .estimator = TICKGATE_ESTIMATOR_FIXED, .fixed_vol = 0.2};

static bool is_call_price(double price) { return fabs(price - 10.450583572) < 1e-8; }

static void structs_of_other_releases(void) {
    tickgate_pricer *pricer = new_pricer(&CLOSED);
    struct { tickgate_option known; double later; } options[70];
    struct { tickgate_valuation known; double later[2]; } valuations[COUNT(options)];
    memset(valuations, 0xff, sizeof valuations);
    for (size_t i = 0; i < COUNT(options); i++)
        options[i].known = OPTION, options[i].known.struct_size = sizeof *options, options[i].later = 0;
    valuations->known.struct_size = sizeof *valuations;
#define PRICE_ALL tickgate_price(pricer, &options->known, &valuations->known, COUNT(options), &error)
    must(PRICE_ALL);
    for (size_t i = 0; i < COUNT(options); i++) {
        ASSERT(is_call_price(valuations[i].known.price) && valuations[i].later[1] == 0);
        ASSERT(valuations[i].known.struct_size == sizeof *valuations);
    }
    options[69].later = 1;
    REFUSED(STRUCT_SIZE, "options[69]: `options` sets a field that this release", PRICE_ALL);
    options[3].known.struct_size = sizeof OPTION;
    REFUSED(STRUCT_SIZE, "options[3]: `options` needs the same `struct_size`", PRICE_ALL);
    // No release is older than the first. src/growing.rs tests a struct that has grown.
    const uint32_t wrong[] = {0, sizeof &OPTION, sizeof OPTION - 8, sizeof OPTION + 4, 0xa5a5a5a8};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        options->known.struct_size = wrong[i];
        REFUSED(STRUCT_SIZE, "`options` needs its `struct_size` set", PRICE_ALL);
    }

    struct { tickgate_settings known; int64_t later; } settings = {SMALL, 0};
    size_t bytes, same_bytes;
    settings.known.struct_size = sizeof settings;
    must(tickgate_engine_bytes(&settings.known, &bytes, &error));
    must(tickgate_engine_bytes(&SMALL, &same_bytes, &error));
    ASSERT(bytes == same_bytes);
    settings.later = 1;
    REFUSED(STRUCT_SIZE, "`settings` sets a field", tickgate_engine_bytes(&settings.known, &bytes, &error));
}

static void bad_batches(void) {
    size_t bytes;
    must(tickgate_pricer_bytes(NULL, &bytes, NULL));
    tickgate_pricer *pricer = lend(8);
    REFUSED(MEMORY, "`memory` has 100 bytes", tickgate_pricer_init(NULL, lend(100), 100, &pricer, &error));
    ASSERT(pricer == NULL);
    REFUSED(POINTER, "`memory` is null", tickgate_pricer_init(NULL, NULL, bytes, &pricer, &error));
    REFUSED(POINTER, "`pricer` is null", tickgate_pricer_init(NULL, lend(bytes), bytes, NULL, &error));
    REFUSED(POINTER, "`bytes` is null", tickgate_pricer_bytes(NULL, NULL, &error));
    REFUSED(VALUE, "`model` is none", tickgate_pricer_bytes(METHOD(.model = 5), &bytes, &error));
    REFUSED(VALUE, "`steps` must", tickgate_pricer_bytes(METHOD(.steps = 100001), &bytes, &error));
    REFUSED(VALUE, "`paths` must",
            tickgate_pricer_bytes(METHOD(.model = TICKGATE_MODEL_MONTE_CARLO, .paths = 99), &bytes, &error));

    pricer = new_pricer(&CLOSED);
    tickgate_valuation out = {.struct_size = sizeof out};
    must(tickgate_price(pricer, NULL, NULL, 0, &error));
    ASSERT(tickgate_price(NULL, &OPTION, &out, 1, NULL) == TICKGATE_ERROR_POINTER);
    REFUSED(POINTER, "`options` is null", tickgate_price(pricer, NULL, &out, 1, &error));
    REFUSED(POINTER, "`options` is misaligned", tickgate_price(pricer, ASKEW(&OPTION), &out, 1, &error));
    REFUSED(POINTER, "`valuations` is misaligned", tickgate_price(pricer, &OPTION, ASKEW(&out), 1, &error));
    REFUSED(POINTER, "not that kind", tickgate_price((void *)new_engine(SMALL), &OPTION, &out, 1, &error));
    REFUSED(VALUE, "no memory holds", tickgate_price(pricer, &OPTION, &out, (size_t)-1, &error));
    REFUSED(STRUCT_SIZE, "`valuations`", tickgate_price(pricer, &OPTION, &(tickgate_valuation){0}, 1, &error));
#define PRICE tickgate_price(pricer, &it, &out, 1, &error)
    WITH(OPTION, it.right = 0) REFUSED(VALUE, "options[0]: `right` is none", PRICE);
    WITH(OPTION, it.style = 3) REFUSED(VALUE, "`style` is none", PRICE);
    WITH(OPTION, it.exercises_per_year = 1 << 16) REFUSED(VALUE, "`exercises_per_year`", PRICE);
    WITH(OPTION, it.has = 8) REFUSED(VALUE, "`has` has a bit", PRICE);
    WITH(OPTION, it.has = 0) REFUSED(VALUE, "needs TICKGATE_HAS_VOL", PRICE);
    WITH(OPTION, it.market_price = NAN) REFUSED(VALUE, "needs TICKGATE_HAS_MARKET_PRICE", PRICE);
    WITH(OPTION, it.dividend_count = 1) REFUSED(POINTER, "`dividends` is null", PRICE);
    WITH(OPTION, it.dividend_count = 1025) REFUSED(VALUE, "`dividend_count` is above", PRICE);
#define IS_INVALID (must(PRICE), ASSERT(out.status == TICKGATE_STATUS_INVALID && isnan(out.price)))
    static const tickgate_dividend unsorted[] = {{0.5, 1}, {0.25, 1}};
    WITH(OPTION, it.vol = NAN) IS_INVALID;
    WITH(OPTION, it.years = INFINITY) IS_INVALID;
    WITH(OPTION, (it.has = 0, it.vol = 0)) IS_INVALID;
    WITH(OPTION, it.style = TICKGATE_BERMUDAN) IS_INVALID;
    WITH(OPTION, (it.dividends = unsorted, it.dividend_count = 2)) IS_INVALID;
    ASSERT(strcmp(tickgate_status_name(12), "unknown") == 0);
}

static void bad_settings(void) {
    size_t bytes;
    tickgate_engine *engine;
    must(tickgate_engine_bytes(&SMALL, &bytes, &error));
    REFUSED(MEMORY, "and needs", tickgate_engine_init(&SMALL, lend(bytes), bytes - 1, &engine, &error));
    REFUSED(POINTER, "`settings` is null", tickgate_engine_init(NULL, lend(bytes), bytes, &engine, &error));
    ASSERT(engine == NULL);
#define BAD(change, words) WITH(SMALL, change) REFUSED(VALUE, words, tickgate_engine_bytes(&it, &bytes, &error))
    BAD(it.max_symbols = 0, "`max_symbols` must");
    BAD(it.max_contracts = SIZE_MAX, "`max_contracts`");
    BAD(it.panes = SIZE_MAX, "`panes` must");
    BAD(it.on_result = NULL, "`on_result` is null");
    BAD(it.spot = 3, "`spot` is none");
    BAD(it.reprice = 3, "`reprice` is none");
    BAD(it.reprice = TICKGATE_REPRICE_EVERY, "`reprice` needs a period");
    BAD(it.reprice_ns = 1, "`reprice_ns` is set");
    BAD(it.max_age_ns = -1, "`max_age_ns` is below");
    BAD(it.max_jump = NAN, "`max_jump` must");
    BAD(it.window_ns = -1, "`window_ns` is below");
    BAD(it.advance_ns = INT64_MIN, "`advance_ns` is below");
    BAD(it.lag = 1 << 16, "`lag` is above");
    BAD(it.fixed_vol = NAN, "finite volatility");
    BAD(it.estimator = TICKGATE_ESTIMATOR_EWMA, "`fixed_vol` is set");
    BAD((it.fixed_vol = 0, it.estimator = 4), "`estimator` is none");
    BAD((it.fixed_vol = 0, it.estimator = 0, it.sample_ns = -1), "`estimator` needs");
    BAD((it.fixed_vol = 0, it.estimator = 0, it.window_ns = INT64_MAX, it.advance_ns = 1), "`panes` must");
    BAD((it.fixed_vol = 0, it.estimator = TICKGATE_ESTIMATOR_SURFACE, it.max_quotes = SIZE_MAX), "`surface` needs");
    BAD((it.fixed_vol = 0, it.estimator = TICKGATE_ESTIMATOR_SURFACE, it.method = METHOD(.model = TICKGATE_MODEL_CRR)),
        "`surface` needs the model");
}

static void bad_events_change_nothing(void) {
    tickgate_engine *engine = new_engine(SMALL);
    tickgate_result out = RESULT;
    must(tickgate_engine_trade(engine, 10, "A", 100, 1, true, &error));
    // Each is later than the request at the end, which would be refused if one had counted.
    REFUSED(POINTER, "`engine` is null", tickgate_engine_trade(NULL, 99, "A", 1, 1, true, &error));
    REFUSED(POINTER, "`engine` is misaligned", tickgate_engine_trade(ASKEW(engine), 99, "A", 1, 1, true, &error));
    REFUSED(POINTER, "`symbol` is null", tickgate_engine_trade(engine, 99, NULL, 1, 1, true, &error));
    REFUSED(VALUE, "`symbol` is not UTF-8", tickgate_engine_trade(engine, 99, "A\xff", 1, 1, true, &error));
    REFUSED(VALUE, "longer than 32", tickgate_engine_trade(engine, 99, lend(33), 1, 1, true, &error));
    REFUSED(VALUE, "cannot be empty", tickgate_engine_trade(engine, 99, "", 1, 1, true, &error));
    REFUSED(VALUE, "only a contract's", tickgate_engine_trade(engine, 99, "*", 1, 1, true, &error));
    REFUSED(VALUE, "price and size", tickgate_engine_trade(engine, 99, "A", NAN, 1, true, &error));
    REFUSED(LATE, "has reached 10", tickgate_engine_trade(engine, 9, "A", 1, 1, true, &error));
    REFUSED(VALUE, "`bid` must", tickgate_engine_quote(engine, 99, "A", NAN, 1, &error));
    REFUSED(VALUE, "`ask` must", tickgate_engine_quote(engine, 99, "A", 1, -1, &error));
#define QUOTE_IT tickgate_engine_option_quote(engine, 99, "A", &it, &error)
    WITH(QUOTED, it.strike = NAN) REFUSED(VALUE, "`strike` must", QUOTE_IT);
    WITH(QUOTED, it.expiry_ns = 0) REFUSED(VALUE, "`expiry_ns`", QUOTE_IT);
    WITH(QUOTED, it.ask = INFINITY) REFUSED(VALUE, "`ask` must", QUOTE_IT);
#define ASK tickgate_engine_request(engine, 99, "A", NULL, &it, &out, &error)
    WITH(CALL, it.has = 0) REFUSED(VALUE, "needs TICKGATE_HAS_RATE", ASK);
    WITH(CALL, it.expiry_ns = DAY_NS) REFUSED(VALUE, "so is `expiry_ns`", ASK);
    WITH(CALL, it.reserved = 1) REFUSED(VALUE, "`reserved`", ASK);
    REFUSED(VALUE, "`id` is not UTF-8", tickgate_engine_request(engine, 99, "A", "\xc3", &CALL, &out, &error));
    REFUSED(POINTER, "`contract` is null", tickgate_engine_request(engine, 99, "A", "", NULL, &out, &error));
    REFUSED(POINTER, "`result` is null", tickgate_engine_request(engine, 99, "A", "", &CALL, NULL, &error));
    REFUSED(STRUCT_SIZE, "`result`", tickgate_engine_request(engine, 99, "A", "", &CALL, &(tickgate_result){0}, &error));
    REFUSED(POINTER, "`place`", tickgate_engine_add_contract(engine, "A", "", &CALL, (void *)(out.id + 1), &error));
    REFUSED(POINTER, "`curve` is null", tickgate_engine_set_rates(engine, 99, NULL, 1, &error));
    REFUSED(VALUE, "1 to 64", tickgate_engine_set_rates(engine, 99, NULL, 0, &error));
    tickgate_rate long_curve[100];
    for (size_t i = 0; i < COUNT(long_curve); i++) long_curve[i] = (tickgate_rate){i + 1.0, 0.04};
    REFUSED(VALUE, "1 to 64", tickgate_engine_set_rates(engine, 99, long_curve, COUNT(long_curve), &error));
    REFUSED(VALUE, "finite rates", tickgate_engine_set_rates(engine, 99, &(tickgate_rate){1, NAN}, 1, &error));
    REFUSED(VALUE, "`change` is none", tickgate_engine_change_vol(engine, 99, "A", 0, 0.3, &error));

    result_count = 0;
    must(tickgate_engine_snapshot(engine, 10, "A", &error));
    must(tickgate_engine_request(engine, 10, "A", NULL, &CALL, &out, &error));
    ASSERT(result_count == 0 && out.seq == 0 && is_call_price(out.price));
    WITH(CALL, it.strike = NAN) must(ASK), ASSERT(out.status == TICKGATE_STATUS_INVALID);
    REFUSED(VALUE, "a dividend must", tickgate_engine_set_dividend(engine, 99, "A", DAY_NS, NAN, &error));
    REFUSED(VALUE, "a volatility must", tickgate_engine_change_vol(engine, 99, "A", TICKGATE_VOL_SET, NAN, &error));
}

static void full_rooms(void) {
    tickgate_engine *engine = new_engine(SMALL);
    uint32_t place;
    must(tickgate_engine_add_contract(engine, "A", NULL, &CALL, NULL, &error));
    must(tickgate_engine_add_contract(engine, "B", NULL, &CALL, &place, &error));
    REFUSED(FULL, "raise `max_symbols`", tickgate_engine_trade(engine, 0, "C", 1, 1, true, &error));
    REFUSED(FULL, "raise `max_contracts`", tickgate_engine_add_contract(engine, "A", NULL, &CALL, NULL, &error));
    ASSERT(tickgate_engine_withdraw_contract(engine, "A", place, &error) == TICKGATE_NOT_FOUND);
    must(tickgate_engine_withdraw_contract(engine, "B", place, &error));
    must(tickgate_engine_add_contract(engine, "A", NULL, &CALL, &place, &error));
    ASSERT(place == 2);

    engine = new_engine(SETTINGS(.max_symbols = 1, .estimator = TICKGATE_ESTIMATOR_SURFACE, .max_quotes = 2));
    must(tickgate_engine_option_quote(engine, 0, "A", &QUOTED, &error));
    WITH(QUOTED, it.strike = 105) REFUSED(FULL, "raise `max_quotes`", QUOTE_IT);
    REFUSED(VALUE, "not set in the settings", tickgate_engine_digest(engine, &(tickgate_digest){0}, &error));

    engine = new_engine(SETTINGS(.max_symbols = 1, .panes = 4));
    tickgate_code code = TICKGATE_OK;
    for (int64_t minute = 0; minute < 1000 && code == TICKGATE_OK; minute++)
        code = tickgate_engine_trade(engine, minute * 60 * SECOND_NS, "A", 100.0 + minute % 2, 1, true, &error);
    ASSERT(code == TICKGATE_ERROR_STOPPED);
    REFUSED(STOPPED, "raise `panes`", tickgate_engine_snapshot(engine, DAY_NS, "A", &error));
}

static void changes_reprice_what_they_touch(void) {
    tickgate_engine *engine = new_engine(SMALL);
    WITH(CALL, (it.has = 0, it.rate = 0)) must(tickgate_engine_add_contract(engine, "*", "any", &it, NULL, &error));
    must(tickgate_engine_trade(engine, 1, "A", 90, 1, true, &error));
    must(tickgate_engine_trade(engine, 1, "B", 100, 1, true, &error));
    result_count = 0;
    must(tickgate_engine_set_rates(engine, 2, &(tickgate_rate){1, 0.05}, 1, &error));
    must(tickgate_engine_change_vol(engine, 3, "B", TICKGATE_VOL_SET, 0.5, &error));
    must(tickgate_engine_change_vol(engine, 4, "B", TICKGATE_VOL_SHIFT, 0.25, &error));
    must(tickgate_engine_change_vol(engine, 5, "B", TICKGATE_VOL_AUTO, 9, &error));
    must(tickgate_engine_set_dividend(engine, 6, "B", 6 + 73 * DAY_NS, 2, &error));
    ASSERT(result_count == 6 && strcmp(results[0].symbol, "A") == 0 && results[0].spot == 90);
    ASSERT(strcmp(results[1].symbol, "B") == 0 && is_call_price(results[1].price) && results[1].time_ns == 2);
    ASSERT(results[2].vol == 0.5 && results[3].vol == 0.75 && is_call_price(results[4].price));
    tickgate_valuation paying = {.struct_size = sizeof paying};
    static const tickgate_dividend paid = {0.2, 2};
    WITH(OPTION, (it.dividends = &paid, it.dividend_count = 1))
        must(tickgate_price(new_pricer(&CLOSED), &it, &paying, 1, &error));
    ASSERT(results[5].price == paying.price && paying.price < 10);
}

static tickgate_engine *calling, *other;
static char callers_symbol[] = "A";

static void meddle(void *context, const tickgate_result *result) {
    size_t bytes;
    tickgate_result out = RESULT;
    REFUSED(BUSY, "within its own callback", tickgate_engine_trade(calling, 99, "A", 1, 1, true, &error));
    REFUSED(BUSY, "", tickgate_engine_request(calling, 99, "A", NULL, &CALL, &out, &error));
    REFUSED(BUSY, "", tickgate_engine_withdraw_contract(calling, "A", 1, &error));
    REFUSED(BUSY, "", tickgate_engine_set_rates(calling, 99, CURVE, 1, &error));
    REFUSED(BUSY, "", tickgate_engine_save(calling, NULL, 0, &bytes, &error));
    must(tickgate_engine_request(other, 99, result->symbol, NULL, &CALL, &out, &error));
    callers_symbol[0] = 'Z';
    ASSERT(context == &calling);
    keep(NULL, result);
}

static void *trade_once_more(void *engine) {
    must(tickgate_engine_trade(engine, 2, "A", 100, 1, true, &error));
    return NULL;
}

static void a_callback_cannot_reach_its_engine_and_another_thread_can(void) {
    WITH(SMALL, (it.on_result = meddle, it.context = &calling)) calling = new_engine(it);
    other = new_engine(SMALL);
    for (int i = 0; i < 2; i++) must(tickgate_engine_add_contract(calling, "A", NULL, &CALL, NULL, &error));
    result_count = 0;
    must(tickgate_engine_trade(calling, 1, callers_symbol, 100, 1, true, &error));
    pthread_t thread;
    ASSERT(pthread_create(&thread, NULL, trade_once_more, calling) == 0 && pthread_join(thread, NULL) == 0);
    ASSERT(result_count == 4);
    for (size_t i = 0; i < result_count; i++)
        ASSERT(results[i].seq == i && is_call_price(results[i].price) && strcmp(results[i].symbol, "A") == 0);
}

static void a_restored_engine_goes_on_to_the_bit(void) {
    tickgate_settings settings = SETTINGS(.max_symbols = 3, .max_contracts = COUNT(BOOK), .on_result = keep,
                                          .method = METHOD(.steps = 8));
    tickgate_engine *engine = new_engine(settings), *restored;
    make_days(), set_terms(engine), add_book(engine);
    result_count = 0;
    push(engine, 0, 400, keep);

    size_t bytes, state_bytes;
    REFUSED(MEMORY, "`state` has 0 bytes", tickgate_engine_save(engine, NULL, 0, &state_bytes, &error));
    REFUSED(MEMORY, "and needs", tickgate_engine_save(engine, lend(state_bytes - 1), state_bytes - 1, &bytes, &error));
    REFUSED(POINTER, "`state` is null", tickgate_engine_save(engine, NULL, state_bytes, &bytes, &error));
    char *state = lend(state_bytes);
    must(tickgate_engine_save(engine, state, state_bytes, &bytes, &error));
    ASSERT(bytes == state_bytes);

    must(tickgate_engine_bytes(&settings, &bytes, &error));
    void *memory = lend(bytes);
#define RESTORE(settings, len) tickgate_engine_restore(settings, memory, bytes, state, len, &restored, &error)
    REFUSED(STATE, "cut or damaged", RESTORE(&settings, state_bytes - 1));
    WITH(settings, it.lag = 3) REFUSED(STATE, "another `estimator`", RESTORE(&it, state_bytes));
    ASSERT(restored == NULL);
    must(RESTORE(&settings, state_bytes));
    result_count = 0;
    push(engine, 400, 800, keep);
    size_t count = result_count;
    push(restored, 400, 800, keep);
    ASSERT(count > 100 && result_count == 2 * count && memcmp(results, results + count, count * sizeof *results) == 0);
}

// Only a bug or a stray write makes the engine panic. This one spoils the numbers of a new symbol.
static void a_panic_is_a_code(void) {
    size_t bytes;
    tickgate_engine *engine;
    must(tickgate_engine_bytes(&SMALL, &bytes, &error));
    uint32_t *memory = calloc(bytes, 1), *before = malloc(bytes);
    must(tickgate_engine_init(&SMALL, memory, bytes, &engine, &error));
    memcpy(before, memory, bytes);
    must(tickgate_engine_snapshot(engine, 0, "A", &error));
    for (size_t i = 0; i < bytes / sizeof *memory; i++)
        if (before[i] == 0 && memory[i] == 1) memory[i] = 1 << 30;
    puts("A panic follows, as it should:"), fflush(stdout);
    REFUSED(INTERNAL, "tickgate panicked: ", tickgate_engine_snapshot(engine, 0, "A", &error));
    REFUSED(INTERNAL, "takes no more calls", tickgate_engine_snapshot(engine, 0, "B", &error));
    free(memory), free(before);
}

int main(void) {
    ASSERT(pclose(command("test \"$(tickgate --version)\" = 'tickgate %s'", tickgate_version())) == 0);
    structs_of_other_releases();
    bad_batches();
    bad_settings();
    bad_events_change_nothing();
    full_rooms();
    changes_reprice_what_they_touch();
    a_callback_cannot_reach_its_engine_and_another_thread_can();
    a_restored_engine_goes_on_to_the_bit();
    a_panic_is_a_code();
}
