// The library gives the bits of `tickgate price` and of `tickgate run`, by default and under each flag.

#include "harness.h"

static void print_given(FILE *file, bool is_given, double value) {
    fprintf(file, is_given ? ",%.17g" : ",", value);
}

// More than two of the library's batches.
static tickgate_option options[150];

static void write_options(void) {
    static const tickgate_dividend quarterly[] = {{-0.1, 1}, {0.1, 0.5}, {0.35, 0.5}, {0.6, 0.6}};
    // Those of three options fill a batch's room.
    static tickgate_dividend daily[500];
    for (size_t i = 0; i < COUNT(daily); i++) daily[i] = (tickgate_dividend){(i + 1) / 250.0, 0.005};

    FILE *file = fopen("options.csv", "w");
    fputs("type,style,exercises_per_year,spot,strike,years,rate,dividend_yield,vol,market_price,dividends\n", file);
    for (size_t i = 0; i < COUNT(options); i++) {
        tickgate_option *it = &options[i];
        *it = (tickgate_option){
            .struct_size = sizeof *it,
            .right = draw(2) ? TICKGATE_PUT : TICKGATE_CALL,
            .style = i % 29 == 3 ? TICKGATE_BERMUDAN : i % 5 == 0 ? TICKGATE_AMERICAN : TICKGATE_EUROPEAN,
            .exercises_per_year = i % 29 == 3 ? 12 : 0,
            .has = (i % 7 ? TICKGATE_HAS_VOL : 0) | (i % 7 < 2 ? TICKGATE_HAS_MARKET_PRICE : 0),
            .spot = i == 11 ? NAN : 100,
            .strike = i == 12 ? -5.0 : 80 + draw(40),
            .years = i == 13 ? -0.1 : (1 + draw(365)) / 365.0,
            .rate = draw(6) / 100.0,
            .dividend_yield = draw(3) / 100.0,
            .vol = i % 7 ? draw(50) / 100.0 : 0,
            .market_price = i % 7 < 2 ? draw(25) : 0,
        };
        if (i % 10 == 0 || i % 23 == 1) it->dividends = quarterly, it->dividend_count = COUNT(quarterly);
        if (i > 100 && i < 105) it->dividends = daily, it->dividend_count = COUNT(daily), it->years = 0.03;

        fprintf(file, "%s,%s", RIGHTS[it->right], STYLES[it->style]);
        print_given(file, it->exercises_per_year, it->exercises_per_year);
        fprintf(file, ",%.17g,%.17g,%.17g,%.17g,%.17g", it->spot, it->strike, it->years, it->rate, it->dividend_yield);
        print_given(file, it->has & TICKGATE_HAS_VOL, it->vol);
        print_given(file, it->has & TICKGATE_HAS_MARKET_PRICE, it->market_price);
        fputc(',', file);
        for (size_t nth = 0; nth < it->dividend_count; nth++)
            fprintf(file, "%.17g:%.17g;", it->dividends[nth].years, it->dividends[nth].amount);
        fputc('\n', file);
    }
    fclose(file);
}

static void price(const char *flags, const tickgate_method *method) {
    struct table *table = &(struct table){.file = command("tickgate price options.csv %s 2>price.log", flags)};
    tickgate_valuation valuations[COUNT(options)];
    valuations[0].struct_size = sizeof *valuations;
    must(tickgate_price(new_pricer(method), options, valuations, COUNT(options), &error));
    size_t priced = 0;
    for (const tickgate_valuation *it = valuations; it < valuations + COUNT(options); it++) {
        ASSERT(next_row(table) && it->struct_size == sizeof *it);
        SAME_VALUATION();
        priced += it->status == TICKGATE_STATUS_OK;
    }
    ASSERT(!next_row(table) && pclose(table->file) == 0 && priced > COUNT(options) / 2);
    printf("%4zu ok, as in price %s\n", priced, flags);
}

#define CONTRACT_COLUMNS "id,type,style,exercises_per_year,strike,years,expiry,rate,dividend_yield,vol,market_price\n"

static void print_contract(FILE *file, const struct entry *entry) {
    const tickgate_contract *it = &entry->contract;
    fprintf(file, ",%s,%s,%s", entry->id, RIGHTS[it->right], STYLES[it->style]);
    print_given(file, it->exercises_per_year, it->exercises_per_year);
    print_given(file, true, it->strike);
    print_given(file, !it->expiry_ns, it->years);
    fprintf(file, it->expiry_ns ? ",%" PRId64 : ",", it->expiry_ns);
    print_given(file, it->has & TICKGATE_HAS_RATE, it->rate);
    print_given(file, true, it->dividend_yield);
    print_given(file, it->has & TICKGATE_HAS_VOL, it->vol);
    print_given(file, it->has & TICKGATE_HAS_MARKET_PRICE, it->market_price);
    fputc('\n', file);
}

static void write_days(void) {
    FILE *files[] = {fopen("trades.csv", "w"), fopen("quotes.csv", "w"), fopen("chain.csv", "w"),
                     fopen("requests.csv", "w"), fopen("book.csv", "w")};
    FILE *book = files[4];
    fputs("ts,symbol,price,size,regular\n", files[TRADE]);
    fputs("ts,symbol,bid,ask,bid_size,ask_size\n", files[QUOTE]);
    fputs("ts,symbol,bid,ask,type,style,strike,expiry\n", files[OPTION_QUOTE]);
    fputs("ts,symbol," CONTRACT_COLUMNS, files[REQUEST]);
    fputs("symbol," CONTRACT_COLUMNS, book);
    for (const struct event *it = events; it < events + event_count; it++) {
        FILE *file = files[it->kind];
        const tickgate_option_quote *quote = &it->quote;
        fprintf(file, "%" PRId64 ",%s", it->time_ns, it->symbol);
        if (it->kind == QUOTE || it->kind == OPTION_QUOTE)
            print_given(file, quote->bid > 0, quote->bid), print_given(file, true, quote->ask);
        if (it->kind == TRADE) fprintf(file, ",%.17g,%g,%d\n", it->price, it->size, it->is_regular);
        if (it->kind == QUOTE) fprintf(file, ",%g,%g\n", it->size, it->size);
        if (it->kind == OPTION_QUOTE)
            fprintf(file, ",%s,%s,%g,%" PRId64 "\n", RIGHTS[quote->right], STYLES[quote->style], quote->strike,
                    quote->expiry_ns);
        if (it->kind == REQUEST) print_contract(file, it->asked);
    }
    for (const struct entry *it = BOOK; it < BOOK + COUNT(BOOK); it++)
        fputs(it->symbol, book), print_contract(book, it);
    for (size_t i = 0; i < COUNT(files); i++) fclose(files[i]);
    write_file("rates.csv", "years,rate\n0.1,0.041\n1,0.039\n");
    write_file("dividends.csv", "symbol,ex_date,amount\nSHARE,2025-06-05,0.4\nSHARE,2025-09-15,0.45\n");
}

// With `--contracts` among the flags it prices the book, and otherwise the requests.
static void run(const char *flags, tickgate_settings settings) {
    struct table *table = &(struct table){.file = command(
        "exec 2>run.log; tickgate run --market trades.csv quotes.csv chain.csv --rates rates.csv"
        " --dividends dividends.csv %s -o days.tg --force && tickgate dump days.tg --time ns", flags)};
    bool has_book = strstr(flags, "--contracts");
    settings.digest = true, settings.max_symbols = COUNT(SYMBOLS);
    if (has_book) settings.max_contracts = COUNT(BOOK), settings.on_result = keep;
    tickgate_engine *engine = new_engine(settings);
    set_terms(engine);
    if (has_book) add_book(engine);
    result_count = 0;
    push(engine, 0, event_count, has_book ? NULL : keep);

    size_t priced = 0;
    for (const tickgate_result *it = results; it < results + result_count; it++) {
        ASSERT(next_row(table));
        same_result(table, it);
        ASSERT(has_book ? strcmp(BOOK[it->place].id, it->id) == 0 : it->place == TICKGATE_NO_PLACE);
        priced += !isnan(it->price);
    }
    ASSERT(!next_row(table) && pclose(table->file) == 0 && priced > 50);

    tickgate_digest digest;
    must(tickgate_engine_digest(engine, &digest, &error));
    ASSERT(strlen(digest.text) == 32);
    ASSERT(pclose(command("tickgate analyze days.tg days.tg | grep %s >/dev/null", digest.text)) == 0);
    printf("%4zu priced, as in run %s\n", priced, flags);
}

#define MODEL(name) .model = TICKGATE_MODEL_##name

int main(void) {
    write_options();
    price("", NULL);
    price("--model crr --steps 100 --greeks", METHOD(MODEL(CRR), .steps = 100, .greeks = true));
    price("--model black-scholes --greeks", METHOD(MODEL(BLACK_SCHOLES), .greeks = true));
    price("--model tabulated --greeks", METHOD(MODEL(TABULATED), .greeks = true));
    price("--model monte-carlo", METHOD(MODEL(MONTE_CARLO)));
    price("--model monte-carlo --paths 500 --seed 7", METHOD(MODEL(MONTE_CARLO), .paths = 500, .seed = 7));

    make_days();
    write_days();
    const tickgate_method *quick = METHOD(.steps = 16, .greeks = true);
    run("--requests requests.csv", SETTINGS(.method = NULL));
    run("--requests requests.csv --vol ewma --steps 16 --greeks",
        SETTINGS(.estimator = TICKGATE_ESTIMATOR_EWMA, .method = quick));
    run("--requests requests.csv --vol surface", SETTINGS(.estimator = TICKGATE_ESTIMATOR_SURFACE));
    run("--contracts book.csv --steps 16 --greeks --trades all --max-jump 0.02 --window 2d --advance 1h",
        SETTINGS(.method = quick, .spot = TICKGATE_SPOT_ANY_TRADE, .max_jump = 0.02, .window_ns = 2 * DAY_NS,
                 .advance_ns = 3600 * SECOND_NS));
    run("--contracts book.csv --steps 16 --greeks --spot mid --reprice change --vol 0.3",
        SETTINGS(.method = quick, .spot = TICKGATE_SPOT_MID, .reprice = TICKGATE_REPRICE_CHANGE,
                 .estimator = TICKGATE_ESTIMATOR_FIXED, .fixed_vol = 0.3));
    run("--requests requests.csv --steps 16 --greeks --vol ewma --half-life 1h --sample 2s --lag 3 --max-gap 40s"
        " --year 365d --max-age 10s",
        SETTINGS(.method = quick, .estimator = TICKGATE_ESTIMATOR_EWMA, .half_life_ns = 3600 * SECOND_NS,
                 .sample_ns = 2 * SECOND_NS, .lag = 3, .max_gap_ns = 40 * SECOND_NS, .year_ns = 365 * DAY_NS,
                 .max_age_ns = 10 * SECOND_NS));
    run("--contracts book.csv --vol surface --refit 1m --quote-age 2d --reprice 5m --model tabulated --greeks",
        SETTINGS(.method = METHOD(MODEL(TABULATED), .greeks = true), .estimator = TICKGATE_ESTIMATOR_SURFACE,
                 .refit_ns = 60 * SECOND_NS, .quote_age_ns = 2 * DAY_NS, .max_underlyings = 2, .max_slices = 6,
                 .max_quotes = 108, .reprice = TICKGATE_REPRICE_EVERY, .reprice_ns = 300 * SECOND_NS));
}
