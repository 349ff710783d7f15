// Prices the book of book.csv on a file of trades, and then follows a service's shared memory.
//
//   cc desk.c $(pkg-config --cflags --libs tickgate) -o desk
//   tickgate generate --synthetic 2000 -o market.tg
//   tickgate dump market.tg --time ns > trades.csv
//   ./desk trades.csv [/dev/shm/tickgate]

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickgate.h>

static const struct {
    const char *id, *symbol;
    tickgate_right right;
    tickgate_style style;
    double strike, years;
} BOOK[] = {
    {"hedge", "ALFA", TICKGATE_PUT, TICKGATE_AMERICAN, 110, 0.5},
    {"upside", "BRAVO", TICKGATE_CALL, TICKGATE_EUROPEAN, 220, 0.25},
    {"any", "*", TICKGATE_CALL, TICKGATE_EUROPEAN, 100, 1},
};
#define CONTRACTS (sizeof BOOK / sizeof *BOOK)

static tickgate_error error;

static void fail(const char *message) {
    fprintf(stderr, "desk: %s\n", message);
    exit(1);
}

static tickgate_code check(tickgate_code code) {
    if (code < 0) fail(error.message);
    return code;
}

// A result lasts only until the callback returns, so this copies it.
static void keep(void *latest, const tickgate_result *result) {
    ((tickgate_result *)latest)[result->place] = *result;
}

static void push_trades(tickgate_engine *engine, const char *path) {
    FILE *file = fopen(path, "r");
    char line[256], symbol[33];
    if (!file || !fgets(line, sizeof line, file)) fail("cannot read the trades");
    while (fgets(line, sizeof line, file)) {
        int64_t time_ns;
        double price, size;
        int regular;
        const char *format = "%" SCNd64 ",%32[^,],%lf,%lf,%d";
        if (sscanf(line, format, &time_ns, symbol, &price, &size, &regular) != 5)
            fail("a trade is not ts,symbol,price,size,regular");
        check(tickgate_engine_trade(engine, time_ns, symbol, price, size, regular, &error));
    }
    fclose(file);
}

static void price_book(const char *trades) {
    tickgate_result latest[CONTRACTS] = {{0}};
    tickgate_method method = {
        .struct_size = sizeof method,
        .model = TICKGATE_MODEL_BLACK_SCHOLES,
        .greeks = true,
    };
    tickgate_settings settings = {
        .struct_size = sizeof settings,
        .digest = true,
        .max_symbols = 16,
        .max_contracts = CONTRACTS,
        .on_result = keep,
        .context = latest,
        .method = &method,
    };
    size_t bytes;
    check(tickgate_engine_bytes(&settings, &bytes, &error));
    void *memory = malloc(bytes);
    tickgate_engine *engine;
    check(tickgate_engine_init(&settings, memory, bytes, &engine, &error));

    tickgate_rate flat = {.years = 1, .rate = 0.04};
    check(tickgate_engine_set_rates(engine, 0, &flat, 1, &error));
    for (size_t i = 0; i < CONTRACTS; i++) {
        tickgate_contract contract = {
            .struct_size = sizeof contract,
            .right = BOOK[i].right,
            .style = BOOK[i].style,
            .strike = BOOK[i].strike,
            .years = BOOK[i].years,
        };
        check(tickgate_engine_add_contract(engine, BOOK[i].symbol, BOOK[i].id, &contract, NULL, &error));
    }
    push_trades(engine, trades);

    for (const tickgate_result *it = latest; it < latest + CONTRACTS; it++) {
        if (it->struct_size == 0) continue; // Its symbol never traded.
        printf("%s on %s is %.6f, delta %.3f (%s)\n", it->id, it->symbol, it->price, it->delta,
               tickgate_status_name(it->status));
    }
    tickgate_digest digest;
    check(tickgate_engine_digest(engine, &digest, &error));
    printf("digest %s\n", digest.text);
    free(memory);
}

static void show(void *context, const tickgate_result *result) {
    (void)context;
    printf("service: %s on %s is %.6f\n", result->id, result->symbol, result->price);
}

static void follow(const char *path) {
    tickgate_reader *reader;
    check(tickgate_reader_open(path, &reader, &error));
    check(tickgate_reader_all_latest(reader, show, NULL, &error));
    printf("following %s\n", path);

    tickgate_result result = {.struct_size = sizeof result};
    tickgate_code code;
    do {
        uint64_t lost;
        code = check(tickgate_reader_poll(reader, &result, &lost, &error));
        if (code == TICKGATE_OK) show(NULL, &result);
        if (code == TICKGATE_PENDING) fflush(stdout);
        if (code == TICKGATE_OVERRUN) {
            printf("lost %" PRIu64 " results\n", lost);
            check(tickgate_reader_all_latest(reader, show, NULL, &error));
        }
    } while (code != TICKGATE_ENDED && code != TICKGATE_KILLED);
    check(tickgate_reader_close(reader, &error));
    if (code == TICKGATE_KILLED) fail("the service was killed");
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3) fail("usage: desk TRADES [SHARED_MEMORY]");
    price_book(argv[1]);
    if (argc == 3) follow(argv[2]);
    return 0;
}
