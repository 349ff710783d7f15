// Ten made-up days of a small market, with a book and its terms. It needs no C library.

#include <tickgate.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SECOND_NS INT64_C(1000000000)
#define DAY_NS (86400 * SECOND_NS)
// The open of 2025-06-02.
#define START_NS (1748871000 * SECOND_NS)
#define IN_DAYS(days) (START_NS + (days) * DAY_NS)

static const char *const SYMBOLS[] = {"INDEX", "SHARE", "Société"};
static const tickgate_rate CURVE[] = {{0.1, 0.041}, {1, 0.039}};
// SHARE's, at the midnights in New York of 2025-06-05 and 2025-09-15.
static const struct {
    int64_t ex_ns;
    double amount;
} DIVIDENDS[] = {{1749096000 * SECOND_NS, 0.4}, {1757908800 * SECOND_NS, 0.45}};

#define CONTRACT(right_, style_, ...) \
    {.struct_size = sizeof(tickgate_contract), .right = TICKGATE_##right_, .style = TICKGATE_##style_, __VA_ARGS__}

static const struct entry {
    const char *symbol, *id;
    tickgate_contract contract;
} BOOK[] = {
    {"INDEX", "plain", CONTRACT(CALL, EUROPEAN, .strike = 103, .expiry_ns = IN_DAYS(40))},
    {"INDEX", "expiring", CONTRACT(PUT, EUROPEAN, .strike = 99, .expiry_ns = IN_DAYS(5))},
    {"SHARE", "early", CONTRACT(PUT, AMERICAN, .strike = 96, .expiry_ns = IN_DAYS(160))},
    {"SHARE", "dated", CONTRACT(PUT, BERMUDAN, .exercises_per_year = 12, .strike = 101, .years = 0.2)},
    {"INDEX", "an id of all of thirty-two bytes",
     CONTRACT(CALL, EUROPEAN, .has = TICKGATE_HAS_MARKET_PRICE, .strike = 100, .years = 0.5, .market_price = 9)},
    {"*", "own",
     CONTRACT(PUT, EUROPEAN, .has = TICKGATE_HAS_VOL | TICKGATE_HAS_RATE, .strike = 90, .years = 1,
              .rate = 0, .dividend_yield = 0.01, .vol = 0.3)},
};

static struct event {
    enum { TRADE, QUOTE, OPTION_QUOTE, REQUEST } kind;
    int64_t time_ns;
    const char *symbol;
    double price, size;
    bool is_regular;
    // A symbol's own quote has only its sides.
    tickgate_option_quote quote;
    const struct entry *asked;
} events[3000];
static size_t event_count;

// The includer's: it goes on only from TICKGATE_OK.
static void must(tickgate_code code);
static tickgate_error error;

static inline uint32_t draw(uint32_t below) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % below;
}

static inline double cents(double price) { return (double)(int64_t)(price * 100 + 0.5) / 100; }

// Quotes a smile on three expiries. INDEX is European, and SHARE American.
static inline void quote_chain(tickgate_pricer *pricer, int64_t *time_ns, size_t symbol, double spot) {
    for (int days = 20; days < 400; days *= 4) {
        for (int step = 0; step < 18; step++) {
            double strike = 88 + step / 2 * 3, out = strike / spot - 1;
            static tickgate_option option = {.struct_size = sizeof option, .has = TICKGATE_HAS_VOL, .rate = 0.04};
            option.right = step % 2 ? TICKGATE_PUT : TICKGATE_CALL;
            option.style = symbol ? TICKGATE_AMERICAN : TICKGATE_EUROPEAN;
            option.spot = spot, option.strike = strike, option.vol = 0.25 - 0.2 * out + 0.3 * out * out;
            option.years = (double)(IN_DAYS(days) - *time_ns) / (double)(365 * DAY_NS);
            static tickgate_valuation fair = {.struct_size = sizeof fair};
            must(tickgate_price(pricer, &option, &fair, 1, &error));

            struct event *it = &events[event_count++];
            it->kind = OPTION_QUOTE, it->time_ns = *time_ns += 1000, it->symbol = SYMBOLS[symbol];
            it->quote.struct_size = sizeof it->quote;
            it->quote.right = option.right, it->quote.style = option.style;
            it->quote.strike = strike, it->quote.expiry_ns = IN_DAYS(days);
            it->quote.bid = fair.price > 0.05 ? cents(fair.price - 0.03) : 0;
            it->quote.ask = cents(fair.price + 0.03);
        }
    }
}

// Fills `events`. It has nights, odd lots, wild prints and quotes with one side.
static inline void make_days(void) {
    static char memory[1 << 20];
    static const tickgate_method method = {.struct_size = sizeof method, .model = TICKGATE_MODEL_BLACK_SCHOLES};
    tickgate_pricer *pricer;
    must(tickgate_pricer_init(&method, memory, sizeof memory, &pricer, &error));
    static double spots[] = {100, 100, 100};
    for (int day = 0; day < 10; day++) {
        int64_t time_ns = IN_DAYS(day);
        for (int nth = 0; nth < 200; nth++) {
            for (size_t symbol = 0; symbol < 2 && nth == 20 && day % 6 == 0; symbol++)
                quote_chain(pricer, &time_ns, symbol, spots[symbol]);
            size_t symbol = draw(COUNT(SYMBOLS));
            double spot = spots[symbol] = cents(spots[symbol] + (draw(5) - 2.0) * 0.02);
            struct event *it = &events[event_count++];
            it->kind = nth % 10 == 9 ? REQUEST : nth % 3 == 2 ? QUOTE : TRADE;
            it->time_ns = time_ns += 1 + draw(8000) * (SECOND_NS / 1000);
            it->symbol = SYMBOLS[symbol];
            it->price = draw(100) ? spot : cents(spot * 1.05), it->size = 1 + draw(500);
            it->is_regular = draw(8) > 0;
            it->quote.bid = draw(20) ? cents(spot - 0.01) : 0, it->quote.ask = cents(spot + 0.02);
            it->asked = &BOOK[draw(COUNT(BOOK))];
        }
    }
}

static inline void set_terms(tickgate_engine *engine) {
    must(tickgate_engine_set_rates(engine, 0, CURVE, COUNT(CURVE), &error));
    for (size_t i = 0; i < COUNT(DIVIDENDS); i++)
        must(tickgate_engine_set_dividend(engine, 0, "SHARE", DIVIDENDS[i].ex_ns, DIVIDENDS[i].amount, &error));
}

static inline void add_book(tickgate_engine *engine) {
    for (const struct entry *it = BOOK; it < BOOK + COUNT(BOOK); it++)
        must(tickgate_engine_add_contract(engine, it->symbol, it->id, &it->contract, NULL, &error));
}

// Pushes some of `events`. Without `on_answer`, it leaves the requests out.
static inline void push(tickgate_engine *engine, size_t first, size_t end, tickgate_on_result on_answer) {
    static tickgate_result answer = {.struct_size = sizeof answer};
    for (const struct event *it = events + first; it < events + end; it++) {
        int64_t time_ns = it->time_ns;
        if (it->kind == TRADE)
            must(tickgate_engine_trade(engine, time_ns, it->symbol, it->price, it->size, it->is_regular, &error));
        if (it->kind == QUOTE)
            must(tickgate_engine_quote(engine, time_ns, it->symbol, it->quote.bid, it->quote.ask, &error));
        if (it->kind == OPTION_QUOTE)
            must(tickgate_engine_option_quote(engine, time_ns, it->symbol, &it->quote, &error));
        if (it->kind == REQUEST && on_answer) {
            must(tickgate_engine_request(engine, time_ns, it->symbol, it->asked->id, &it->asked->contract,
                                         &answer, &error));
            on_answer(NULL, &answer);
        }
    }
}
