// A firmware without a C library, for QEMU's `virt` board. Built for Linux, it must print the same.

#include "days.h"

#if __STDC_HOSTED__
#include <stdio.h>
#include <stdlib.h>

static void print(const char *text) { fputs(text, stdout); }
#else
// QEMU has cleared the memory. The MMU stays off, which code with aligned accesses allows.
__asm__(".pushsection .bss; .balign 16; stack: .skip 128 << 10; stack_top: .popsection\n"
        ".pushsection .text; .global _start; _start:\n"
        "mov x0, 3 << 20; msr cpacr_el1, x0; isb\n" // Floating point on,
        "msr fpcr, xzr\n"                           // rounding to nearest and keeping subnormals.
        "ldr x0, =stack_top; mov sp, x0; bl main; b exit\n"
        ".popsection");

static void semihost(long operation, const void *argument) {
    register long x0 __asm__("x0") = operation;
    register const void *x1 __asm__("x1") = argument;
    __asm__ volatile("hlt 0xf000" : "+r"(x0) : "r"(x1) : "memory");
}

static void print(const char *text) { semihost(0x04, text); }

void exit(int status) { semihost(0x18, (long[]){0x20026, status}); }

void tickgate_on_panic(const char *message) { print(message), exit(2); }
#endif

static void must(tickgate_code code) {
    if (code != TICKGATE_OK) print(error.message), exit(1);
}

static size_t priced;

static void count(void *context, const tickgate_result *result) {
    (void)context;
    priced += result->status == TICKGATE_STATUS_OK;
}

static void run(const tickgate_settings *settings) {
    static char memory[16 << 20];
    tickgate_engine *engine;
    tickgate_digest digest;
    priced = 0;
    must(tickgate_engine_init(settings, memory, sizeof memory, &engine, &error));
    set_terms(engine), add_book(engine), push(engine, 0, 300, count);
    must(tickgate_engine_digest(engine, &digest, &error));
    print(digest.text), print("\n");
    if (priced < 10) exit(1);
    if (tickgate_engine_snapshot(engine, 0, "INDEX", &error) != TICKGATE_ERROR_LATE) exit(1);
    print(error.message), print("\n");
}

int main(void) {
    static tickgate_method method = {.struct_size = sizeof method, .greeks = true, .steps = 32};
    static tickgate_settings settings = {
        .struct_size = sizeof settings, .digest = true, .max_symbols = 3, .max_contracts = COUNT(BOOK),
        .on_result = count, .method = &method, .reprice = TICKGATE_REPRICE_EVERY, .reprice_ns = 120 * SECOND_NS,
        .max_slices = 16, .max_quotes = 1024,
    };
    // The options' quotes come from the batch pricer, so the second digest covers that too.
    make_days();
    print(tickgate_version()), print("\n");
    run(&settings);
    settings.estimator = TICKGATE_ESTIMATOR_SURFACE;
    run(&settings);
    return 0;
}
