// tickgate: option pricing with the same bits on every run and machine. For C99 and C++11 onwards.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Errors   A call gives a tickgate_code, which is below zero for an error. Its last argument is
//          null, or a tickgate_error for the message.
// Pointers One may be null only where a comment says so, or for an empty array. Any other leads to
//          what its type and count say. The library keeps none but lent memory, and the settings'
//          callback and context.
// Structs  Clear one, and set its `struct_size` to its sizeof. Later releases add fields at the end.
//          Those that either side lacks count as zero; an input that sets one is refused.
// Memory   A pricer or an engine lies wholly in the memory that it is lent, which may have any
//          alignment and content. Do not touch or move that until the last call has returned. Then
//          just free it. After its set-up, neither allocates, locks or makes a system call.
// Threads  A pricer, an engine or a reader may go from thread to thread, but only one may use it at a
//          time, and the caller orders their turns. Handles share nothing: give each thread its own.
// Text     A symbol or an id is at most 32 bytes of UTF-8 and a zero byte, and is taken as written.
// Units    A name that ends in _ns is nanoseconds, and a time counts them from 1970 in UTC. A year
//          has 365 days. Prices are in the underlying's currency.
// Bits     They are the command's if the thread rounds to nearest and keeps subnormal numbers.
//          Linking with -ffast-math flushes those to zero.

#ifndef TICKGATE_H
#define TICKGATE_H

// cbindgen makes this file from tools/c/src.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The `place` of a result that answers a request.
#define TICKGATE_NO_PLACE 4294967295

// What a call came to. Errors are below zero, and later releases may add some.
enum tickgate_code
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It was done.
    TICKGATE_OK = 0,
    // There is no such contract.
    TICKGATE_NOT_FOUND = 1,
    // The service has no new result yet.
    TICKGATE_PENDING = 2,
    // The reader fell a whole ring behind, and goes on from the present.
    TICKGATE_OVERRUN = 3,
    // The service has stopped by itself, and has no more results.
    TICKGATE_ENDED = 4,
    // The service was killed or crashed, and has no more results.
    TICKGATE_KILLED = 5,
    // A pointer is null or misaligned, or a handle is of another kind.
    TICKGATE_ERROR_POINTER = -1,
    // A `struct_size` is wrong, or a struct sets a field that only a later release knows.
    TICKGATE_ERROR_STRUCT_SIZE = -2,
    // A number, a choice or a text is refused.
    TICKGATE_ERROR_VALUE = -3,
    // The lent memory or a buffer is too short.
    TICKGATE_ERROR_MEMORY = -4,
    // An event is stamped before an earlier one.
    TICKGATE_ERROR_LATE = -5,
    // There is no room for another symbol, contract or option's quote.
    TICKGATE_ERROR_FULL = -6,
    // A trade found no free pane. The engine lacks that trade, and so takes no more events.
    TICKGATE_ERROR_STOPPED = -7,
    // A saved state is damaged, or is of other settings or another release.
    TICKGATE_ERROR_STATE = -8,
    // A file cannot be opened, or is not a service's shared memory.
    TICKGATE_ERROR_FILE = -9,
    // The call came from within the handle's own callback.
    TICKGATE_ERROR_BUSY = -10,
    // The library has a bug, or its memory was overwritten. The handle takes no more calls.
    TICKGATE_ERROR_INTERNAL = -11,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tickgate_code tickgate_code;
#else
typedef int32_t tickgate_code;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Call or put. Zero is neither, so one must be chosen.
typedef enum {
    // The right to buy.
    TICKGATE_CALL = 1,
    // The right to sell.
    TICKGATE_PUT = 2,
} tickgate_right;

// When an option can be exercised.
typedef enum {
    // At expiry.
    TICKGATE_EUROPEAN = 0,
    // At any time.
    TICKGATE_AMERICAN = 1,
    // On `exercises_per_year` evenly spaced dates a year, counted back from expiry.
    TICKGATE_BERMUDAN = 2,
} tickgate_style;

// The bits of `has`, which say that a field is given, even as zero. A field without its bit must
// be zero.
typedef enum {
    // `vol` is given.
    TICKGATE_HAS_VOL = 1,
    // `market_price` is given.
    TICKGATE_HAS_MARKET_PRICE = 2,
    // `rate` is given.
    TICKGATE_HAS_RATE = 4,
} tickgate_has;

// What became of an option. Later releases may add some, so ask isnan() whether it has a price.
typedef enum {
    // No price: a NaN, a spot or strike of zero or less, a negative volatility, or no rate.
    TICKGATE_STATUS_INVALID = 0,
    // No price: it has expired.
    TICKGATE_STATUS_EXPIRED = 1,
    // No price: a service has had no room for the symbol.
    TICKGATE_STATUS_OVERLOADED = 2,
    // No price: the symbol has not traded yet.
    TICKGATE_STATUS_NO_TRADE = 3,
    // No price: the estimator or the surface has too little data.
    TICKGATE_STATUS_NO_VOLATILITY = 4,
    // No price: a service has no pricers.
    TICKGATE_STATUS_UNPRICED = 5,
    // The market price is below what any volatility gives.
    TICKGATE_STATUS_BELOW_BOUND = 6,
    // The market price is above what any volatility gives.
    TICKGATE_STATUS_ABOVE_BOUND = 7,
    // Priced, while trading in the symbol is halted.
    TICKGATE_STATUS_HALTED = 8,
    // Priced, from an old spot or an old surface.
    TICKGATE_STATUS_STALE = 9,
    // Priced, at a volatility that has little data to go on.
    TICKGATE_STATUS_WARMING = 10,
    // Priced.
    TICKGATE_STATUS_OK = 11,
} tickgate_status;

// How the underlying is taken to move: the command's `--model`.
typedef enum {
    // The tree; or for an engine with a surface, Black-Scholes.
    TICKGATE_MODEL_DEFAULT = 0,
    // The Cox-Ross-Rubinstein binomial tree.
    TICKGATE_MODEL_CRR = 1,
    // The continuous-time price, of any style.
    TICKGATE_MODEL_BLACK_SCHOLES = 2,
    // The same within 2e-5 of spot or strike, from a table of 8 MiB: for a book that is American
    // or has cash dividends.
    TICKGATE_MODEL_TABULATED = 3,
    // Simulation with a standard error, for European options.
    TICKGATE_MODEL_MONTE_CARLO = 4,
} tickgate_model;

// Where volatility comes from: the command's `--vol`. A contract's own wins.
typedef enum {
    // Two-scale realized volatility.
    TICKGATE_ESTIMATOR_REALIZED = 0,
    // The same, decayed.
    TICKGATE_ESTIMATOR_EWMA = 1,
    // `fixed_vol`, whatever trades.
    TICKGATE_ESTIMATOR_FIXED = 2,
    // A surface that is fitted to options' quotes. It needs Black-Scholes or the tabulated model.
    TICKGATE_ESTIMATOR_SURFACE = 3,
} tickgate_estimator;

// What sets the spot, feeds the volatility and reprices the book: `--spot` and `--trades`.
typedef enum {
    // Regular trades.
    TICKGATE_SPOT_REGULAR_TRADE = 0,
    // All trades.
    TICKGATE_SPOT_ANY_TRADE = 1,
    // The middle of each quote that has both sides and is not crossed.
    TICKGATE_SPOT_MID = 2,
} tickgate_spot;

// Which of those ticks reprice the book: `--reprice`.
typedef enum {
    // Each one.
    TICKGATE_REPRICE_TRADE = 0,
    // Each that changes the price.
    TICKGATE_REPRICE_CHANGE = 1,
    // The first in each period of `reprice_ns`.
    TICKGATE_REPRICE_EVERY = 2,
} tickgate_reprice;

// What tickgate_engine_change_vol() does with its `vol`.
typedef enum {
    // It takes the place of the estimator's or the surface's.
    TICKGATE_VOL_SET = 1,
    // It is added to what the symbol has now.
    TICKGATE_VOL_SHIFT = 2,
    // It is ignored, and the symbol has the estimator's or the surface's again.
    TICKGATE_VOL_AUTO = 3,
} tickgate_vol_change;

// The engine of `tickgate run`, on the calling thread and in memory that the caller lends.
//
// Events count in the order of their calls, and their times must not fall. At equal times a run
// takes the market before the requests: do so too, to get its results. The engine goes on after
// any error but TICKGATE_ERROR_STOPPED and TICKGATE_ERROR_INTERNAL. A refused event changes no
// price, though its time and its symbol may count as seen.
typedef struct tickgate_engine tickgate_engine;

// Values options by one method, in memory that the caller lends.
typedef struct tickgate_pricer tickgate_pricer;

// Reads what `tickgate serve --shm` publishes. Bare metal has none.
//
// Once it is open it neither allocates nor waits, and makes no system call while the service runs.
// It stays with one service: after a restart, open another.
typedef struct tickgate_reader tickgate_reader;

// How options are valued. A null pointer to one stands for all its defaults.
typedef struct {
    // sizeof(tickgate_method).
    uint32_t struct_size;
    // A tickgate_model.
    uint32_t model;
    // Not zero to get delta, gamma, vega, theta and rho.
    uint64_t greeks;
    // The levels of the tree, up to 100,000. The default is 2,048.
    uint32_t steps;
    // The paths of a simulation, from 100. The default is 100,000.
    uint32_t paths;
    // Picks a simulation's random numbers, with an option's index in its array or a result's `seq`.
    uint64_t seed;
} tickgate_method;

// Why a call failed. Only an error writes to it.
typedef struct {
    // One line of UTF-8 for people to read, ended by a zero byte. Its wording may change.
    char message[256];
} tickgate_error;

// A cash dividend of a tickgate_option.
typedef struct {
    // Years from now to the ex-date.
    double years;
    // Cash per share.
    double amount;
} tickgate_dividend;

// An option and its market: a row of `tickgate price`. It needs `vol`, `market_price` or both.
typedef struct {
    // sizeof(tickgate_option), in each of an array.
    uint32_t struct_size;
    // A tickgate_right.
    uint32_t right;
    // A tickgate_style.
    uint32_t style;
    // For a Bermudan option, from 1 to 65,535.
    uint32_t exercises_per_year;
    // Bits of tickgate_has. `rate` counts with its bit or without.
    uint32_t has;
    // The length of `dividends`, up to 1,024.
    uint32_t dividend_count;
    // The underlying's price.
    double spot;
    // The strike price.
    double strike;
    // Years to expiry.
    double years;
    // The continuous interest rate per year: 0.04 is 4%.
    double rate;
    // The continuous dividend yield per year.
    double dividend_yield;
    // The annual volatility: 0.2 is 20%. Without one, it is valued at its implied volatility.
    double vol;
    // A price to imply a volatility from.
    double market_price;
    // Earliest first, or the option is invalid. Those not after now, or after expiry, are ignored.
    const tickgate_dividend *dividends;
} tickgate_option;

// The answer to a tickgate_option. A number that is not known, or was not asked for, is NaN.
typedef struct {
    // sizeof(tickgate_valuation). The caller sets it in the first of an array.
    uint32_t struct_size;
    // A tickgate_status.
    uint32_t status;
    // The option's value per share.
    double price;
    // Change in price per unit of spot.
    double delta;
    // Change in delta per unit of spot.
    double gamma;
    // Change in price per 1.00 of volatility.
    double vega;
    // Change in price per year.
    double theta;
    // Change in price per 1.00 of rate.
    double rho;
    // The annual volatility at which the model gives `market_price`.
    double implied_vol;
    // The standard error of a simulated price.
    double std_error;
} tickgate_valuation;

// A row of `tickgate run`. A number that is not known, or was not asked for, is NaN.
typedef struct {
    // sizeof(tickgate_result). The caller sets it in a result that a call is to fill.
    uint32_t struct_size;
    // A tickgate_status.
    uint32_t status;
    // Its number among all results, from zero.
    uint64_t seq;
    // The time of the request, or of the event that repriced the book.
    int64_t time_ns;
    // The underlying, ended by a zero byte.
    char symbol[40];
    // The request's or the contract's label, ended by a zero byte.
    char id[40];
    // The contract's place in the book, or TICKGATE_NO_PLACE.
    uint32_t place;
    // A tickgate_right.
    uint32_t right;
    // A tickgate_style.
    uint32_t style;
    // Zero unless it is Bermudan.
    uint32_t exercises_per_year;
    // The strike price.
    double strike;
    // Years to expiry.
    double years;
    // The continuous interest rate per year.
    double rate;
    // The continuous dividend yield per year.
    double dividend_yield;
    // The symbol's last price.
    double spot;
    // When `spot` was set, or zero without one.
    int64_t spot_time_ns;
    // The annual volatility: the contract's own, the estimator's or the surface's.
    double vol;
    // The option's value per share.
    double price;
    // Change in price per unit of spot.
    double delta;
    // Change in delta per unit of spot.
    double gamma;
    // Change in price per 1.00 of volatility.
    double vega;
    // Change in price per year.
    double theta;
    // Change in price per 1.00 of rate.
    double rho;
    // The delta when the smile moves with the forward. It differs only under a surface.
    double smile_delta;
    // The contract's own.
    double market_price;
    // The annual volatility at which the model gives `market_price`.
    double implied_vol;
    // The standard error of a simulated price.
    double std_error;
} tickgate_result;

// Takes one result, which lasts until it returns. It runs on the calling thread, within the call.
//
// It may use other handles, but its own gives TICKGATE_ERROR_BUSY. It must return: an exception
// that leaves it ends the process, and longjmp() is not allowed.
typedef void (*tickgate_on_result)(void *context, const tickgate_result *result);

// An engine's settings. Most are named after a flag of `tickgate run`, and zero is its default.
typedef struct {
    // sizeof(tickgate_settings).
    uint32_t struct_size;
    // Not zero to hash every result, for tickgate_engine_digest().
    uint32_t digest;
    // Room for this many symbols, from 1 to 1,048,576. It has no default.
    size_t max_symbols;
    // Room for this many contracts in the book.
    size_t max_contracts;
    // Gets the book's results, in the order of `seq`. It may be null only without a book.
    tickgate_on_result on_result;
    // Whatever `on_result` is to be given.
    void *context;
    // How options are valued. It may be null.
    const tickgate_method *method;
    // A tickgate_spot.
    uint32_t spot;
    // A tickgate_reprice.
    uint32_t reprice;
    // The period of TICKGATE_REPRICE_EVERY.
    int64_t reprice_ns;
    // A result whose spot is older than this is stale. By default none is.
    int64_t max_age_ns;
    // A price that moves by more than this share, such as 0.02, waits for another to confirm it.
    // By default none waits.
    double max_jump;
    // A tickgate_estimator.
    uint32_t estimator;
    // The samples that a slow return spans, up to 65,535. The default is 12.
    uint32_t lag;
    // The annual volatility of TICKGATE_ESTIMATOR_FIXED: 0.2 is 20%.
    double fixed_vol;
    // The length of the estimator's window. The default is 7 days.
    int64_t window_ns;
    // How far the window moves at a time. The default is a minute.
    int64_t advance_ns;
    // A sample is a symbol's first trade in each period of this length. The default is 5 s.
    int64_t sample_ns;
    // No return is taken across a longer pause. The default is an hour.
    int64_t max_gap_ns;
    // The trading time in a year. The default is 1,638 hours.
    int64_t year_ns;
    // The age at which TICKGATE_ESTIMATOR_EWMA halves a return's weight. The default is a day.
    int64_t half_life_ns;
    // Room for this many panes of all windows. By default each symbol has one for every advance.
    size_t panes;
    // A surface is fitted at each multiple of this. The default is a second.
    int64_t refit_ns;
    // How long an option's quote stands. The default is an hour.
    int64_t quote_age_ns;
    // Room for the surfaces of this many symbols. The default is 1,024.
    size_t max_underlyings;
    // Room for this many expiries of them all. The default is 16,384.
    size_t max_slices;
    // Room for this many quoted contracts, two for each strike. The default is 1,048,576.
    size_t max_quotes;
} tickgate_settings;

// A fingerprint of results.
typedef struct {
    // 32 hexadecimal digits, and a zero byte.
    char text[33];
} tickgate_digest;

// The best bid and ask for one listed option.
typedef struct {
    // sizeof(tickgate_option_quote).
    uint32_t struct_size;
    // A tickgate_right.
    uint32_t right;
    // A tickgate_style.
    uint32_t style;
    // Not zero if each expiry settles on a future of its own, as VIX's do.
    uint32_t is_on_future;
    // The strike price.
    double strike;
    // When it expires.
    int64_t expiry_ns;
    // Per share, or zero for none.
    double bid;
    // Per share, or zero for none.
    double ask;
} tickgate_option_quote;

// An option for the engine to price. A number that cannot be priced is no error: the status of its
// results says so.
typedef struct {
    // sizeof(tickgate_contract).
    uint32_t struct_size;
    // A tickgate_right.
    uint32_t right;
    // A tickgate_style.
    uint32_t style;
    // For a Bermudan option, from 1 to 65,535.
    uint32_t exercises_per_year;
    // Bits of tickgate_has.
    uint32_t has;
    // Zero.
    uint32_t reserved;
    // The strike price.
    double strike;
    // When it expires, or zero if `years` says.
    int64_t expiry_ns;
    // Years to expiry from whenever it is priced, or zero if `expiry_ns` says.
    double years;
    // The continuous interest rate per year: 0.04 is 4%. Without one, the surface or the curve of
    // tickgate_engine_set_rates() gives it.
    double rate;
    // The continuous dividend yield per year.
    double dividend_yield;
    // An annual volatility that wins over the estimator's: 0.2 is 20%.
    double vol;
    // A price to imply a volatility from.
    double market_price;
} tickgate_contract;

// One point of a zero curve.
typedef struct {
    // The maturity, above zero.
    double years;
    // The continuous rate per year up to it: 0.04 is 4%.
    double rate;
} tickgate_rate;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's release, such as "0.1.0".
const char *tickgate_version(void);

// The word that the command's tables have for a tickgate_status, such as "no_trade"; or "unknown".
const char *tickgate_status_name(uint32_t status);

// Sets `bytes` to the memory that a pricer needs for `method`, which may be null.
tickgate_code tickgate_pricer_bytes(const tickgate_method *method,
                                    size_t *bytes,
                                    tickgate_error *error);

// Makes a pricer in the `bytes` at `memory`, and sets `pricer` to it, or on an error to null.
tickgate_code tickgate_pricer_init(const tickgate_method *method,
                                   void *memory,
                                   size_t bytes,
                                   tickgate_pricer **pricer,
                                   tickgate_error *error);

// Answers each of `count` options in the valuation of the same index.
//
// A number that cannot be priced is no error: that valuation's status says so. An error names the
// option's index, and may leave earlier valuations written.
tickgate_code tickgate_price(tickgate_pricer *pricer,
                             const tickgate_option *options,
                             tickgate_valuation *valuations,
                             size_t count,
                             tickgate_error *error);

// Sets `bytes` to the memory that an engine with `settings` needs.
tickgate_code tickgate_engine_bytes(const tickgate_settings *settings,
                                    size_t *bytes,
                                    tickgate_error *error);

// Makes an engine in the `bytes` at `memory`, and sets `engine` to it, or on an error to null.
tickgate_code tickgate_engine_init(const tickgate_settings *settings,
                                   void *memory,
                                   size_t bytes,
                                   tickgate_engine **engine,
                                   tickgate_error *error);

// As tickgate_engine_init(), for an engine that goes on from a saved `state`, to the bit.
//
// The method, `max_age_ns`, `panes`, `max_contracts`, the callback and `digest` may differ from the
// saved engine's settings. `state` lies outside `memory`. Another release may refuse it.
tickgate_code tickgate_engine_restore(const tickgate_settings *settings,
                                      void *memory,
                                      size_t bytes,
                                      const void *state,
                                      size_t state_bytes,
                                      tickgate_engine **engine,
                                      tickgate_error *error);

// Writes the symbols, windows, surfaces, book, changes, time and `seq` to the `capacity` bytes at
// `state`, and sets `state_bytes` to their length.
//
// TICKGATE_ERROR_MEMORY sets the length too, so a null `state` with no capacity asks for it.
tickgate_code tickgate_engine_save(tickgate_engine *engine,
                                   void *state,
                                   size_t capacity,
                                   size_t *state_bytes,
                                   tickgate_error *error);

// Sets `digest` to that of all results since the engine was made or restored. `tickgate analyze`
// prints the same for a run with the same results. It needs `digest` in the settings.
tickgate_code tickgate_engine_digest(tickgate_engine *engine,
                                     tickgate_digest *digest,
                                     tickgate_error *error);

// Takes a trade, and gives `on_result` the contracts that it reprices, in the book's order. An odd
// lot, a late report or a trade outside hours is not regular.
tickgate_code tickgate_engine_trade(tickgate_engine *engine,
                                    int64_t time_ns,
                                    const char *symbol,
                                    double price,
                                    double size,
                                    bool is_regular,
                                    tickgate_error *error);

// As tickgate_engine_trade(), for a quote, which counts only under TICKGATE_SPOT_MID. A side that
// is absent is zero.
tickgate_code tickgate_engine_quote(tickgate_engine *engine,
                                    int64_t time_ns,
                                    const char *symbol,
                                    double bid,
                                    double ask,
                                    tickgate_error *error);

// Takes the quote of an option on `symbol`. It counts only under TICKGATE_ESTIMATOR_SURFACE, from
// the next multiple of `refit_ns` on. The symbol's first call after that does the fit.
tickgate_code tickgate_engine_option_quote(tickgate_engine *engine,
                                           int64_t time_ns,
                                           const char *symbol,
                                           const tickgate_option_quote *quote,
                                           tickgate_error *error);

// Prices `contract` once, into `result` and not through `on_result`. `id` may be null.
tickgate_code tickgate_engine_request(tickgate_engine *engine,
                                      int64_t time_ns,
                                      const char *symbol,
                                      const char *id,
                                      const tickgate_contract *contract,
                                      tickgate_result *result,
                                      tickgate_error *error);

// Adds `contract` to the book, for `symbol`'s later ticks to reprice; or with "*", every symbol's.
// Sets `place` to the number that its results will carry. `id` and `place` may be null.
tickgate_code tickgate_engine_add_contract(tickgate_engine *engine,
                                           const char *symbol,
                                           const char *id,
                                           const tickgate_contract *contract,
                                           uint32_t *place,
                                           tickgate_error *error);

// Takes the contract at `place` out of `symbol`'s book, or gives TICKGATE_NOT_FOUND. Its room is
// used again, and its place is not.
tickgate_code tickgate_engine_withdraw_contract(tickgate_engine *engine,
                                                const char *symbol,
                                                uint32_t place,
                                                tickgate_error *error);

// Gives `on_result` the contracts of `symbol` at its last price. It has none before its first tick.
tickgate_code tickgate_engine_snapshot(tickgate_engine *engine,
                                       int64_t time_ns,
                                       const char *symbol,
                                       tickgate_error *error);

// Replaces the curve with `count` points, from 1 to 64 and by rising maturity, and gives each
// symbol's snapshot. Before the first tick, with a time of zero, it is the command's `--rates`.
tickgate_code tickgate_engine_set_rates(tickgate_engine *engine,
                                        int64_t time_ns,
                                        const tickgate_rate *curve,
                                        size_t count,
                                        tickgate_error *error);

// Sets the cash `amount` per share without which `symbol` trades from `ex_ns` on, and gives its
// snapshot. Zero removes it. Before the first tick, with a time of zero, it is a row of
// `--dividends`, whose ex-date is a midnight in New York.
//
// There is room for 128 and 8 for each of `max_symbols`, up to 16,384. Each paying symbol takes one.
tickgate_code tickgate_engine_set_dividend(tickgate_engine *engine,
                                           int64_t time_ns,
                                           const char *symbol,
                                           int64_t ex_ns,
                                           double amount,
                                           tickgate_error *error);

// Changes the annual volatility of `symbol` by a tickgate_vol_change, and gives its snapshot.
tickgate_code tickgate_engine_change_vol(tickgate_engine *engine,
                                         int64_t time_ns,
                                         const char *symbol,
                                         uint32_t change,
                                         double vol,
                                         tickgate_error *error);

// Maps the file at `path`, and sets `reader` to a new one, or on an error to null. Its first result
// will be the next that the service publishes.
tickgate_code tickgate_reader_open(const char *path,
                                   tickgate_reader **reader,
                                   tickgate_error *error);

// Unmaps the file and frees `reader`, which may be null.
tickgate_code tickgate_reader_close(tickgate_reader *reader, tickgate_error *error);

// Fills `result` with the next in the order of `seq`, or gives TICKGATE_PENDING, TICKGATE_OVERRUN,
// TICKGATE_ENDED or TICKGATE_KILLED. The last two come after every result.
//
// `lost` may be null. An overrun sets it to how many results the reader will never get.
tickgate_code tickgate_reader_poll(tickgate_reader *reader,
                                   tickgate_result *result,
                                   uint64_t *lost,
                                   tickgate_error *error);

// Fills `result` with the latest value of the book's contract `id`, or gives TICKGATE_NOT_FOUND.
// `symbol` may be null: only a contract on "*" has a value for each.
tickgate_code tickgate_reader_latest(tickgate_reader *reader,
                                     const char *symbol,
                                     const char *id,
                                     tickgate_result *result,
                                     tickgate_error *error);

// Gives `on_result` every contract's latest value, in no order. To mirror the book, call it after
// opening and after each overrun, and keep whichever value of a contract has the higher `seq`.
tickgate_code tickgate_reader_all_latest(tickgate_reader *reader,
                                         tickgate_on_result on_result,
                                         void *context,
                                         tickgate_error *error);

// Sets `heartbeat_ns` to when the service last ran, about every 10 ms: only this shows a paused one.
// Sets `unlisted` to how many results found no room among the latest values. Either may be null.
tickgate_code tickgate_reader_health(tickgate_reader *reader,
                                     int64_t *heartbeat_ns,
                                     uint64_t *unlisted,
                                     tickgate_error *error);

// On bare metal alone, the firmware defines this. The library calls it in place of giving
// TICKGATE_ERROR_INTERNAL, and spins if it returns.
extern void tickgate_on_panic(const char *message);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TICKGATE_H */
