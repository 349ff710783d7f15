// After set-up, the pricer and the engine neither allocate nor call the kernel.
//
// A child works under a filter that kills it at any system call but its exit, with an allocator
// that exits. Two more children show that each trap springs.

#include "harness.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ALLOCATED = 77 };
static bool is_sealed;

// These take the place of glibc's, for the library too.
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static void allocating(void) {
    if (is_sealed) _exit(ALLOCATED);
}

void *malloc(size_t bytes) { return allocating(), __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) { return allocating(), __libc_calloc(count, bytes); }
void *realloc(void *old, size_t bytes) { return allocating(), __libc_realloc(old, bytes); }
int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    return allocating(), !(*memory = __libc_memalign(alignment, bytes));
}

// Gives the status of a child that does `work` sealed.
static int sealed(void (*work)(void)) {
    pid_t child = fork();
    if (child == 0) {
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        };
        ASSERT(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
        ASSERT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}) == 0);
        is_sealed = true;
        work();
        _exit(0);
    }
    int status;
    ASSERT(waitpid(child, &status, 0) == child);
    return status;
}

static tickgate_engine *engines[2];
static tickgate_pricer *pricers[4];

static void everything(void) {
    make_days();
    for (size_t i = 0; i < COUNT(engines); i++) {
        tickgate_engine *engine = engines[i];
        int64_t end_ns = IN_DAYS(10);
        static char state[1 << 20];
        size_t bytes;
        result_count = 0;
        set_terms(engine), add_book(engine), push(engine, 0, event_count, keep);
        must(tickgate_engine_set_rates(engine, end_ns, CURVE, 1, &error));
        must(tickgate_engine_change_vol(engine, end_ns, "SHARE", TICKGATE_VOL_SHIFT, 0.01, &error));
        must(tickgate_engine_snapshot(engine, end_ns, "INDEX", &error));
        must(tickgate_engine_withdraw_contract(engine, "INDEX", 0, &error));
        must(tickgate_engine_save(engine, state, sizeof state, &bytes, &error));
        must(tickgate_engine_digest(engine, &(tickgate_digest){0}, &error));
        REFUSED(LATE, "has reached", tickgate_engine_trade(engine, 0, "SHARE", 1, 1, true, &error));
        ASSERT(result_count > 200);
    }
    for (size_t i = 0; i < COUNT(pricers); i++) {
        static const tickgate_dividend dividend = {0.5, 1};
        tickgate_option option = {.struct_size = sizeof option, .right = TICKGATE_PUT, .spot = 100, .strike = 100,
                                  .years = 1, .rate = 0.04, .has = TICKGATE_HAS_MARKET_PRICE, .market_price = 9};
        if (TICKGATE_MODEL_CRR + i != TICKGATE_MODEL_MONTE_CARLO)
            option.style = TICKGATE_AMERICAN, option.dividends = &dividend, option.dividend_count = 1;
        tickgate_valuation valuation = {.struct_size = sizeof valuation};
        must(tickgate_price(pricers[i], &option, &valuation, 1, &error));
        ASSERT(valuation.status == TICKGATE_STATUS_OK);
    }
}

static void call_the_kernel(void) { syscall(SYS_getpid); }

// Within the library, which copies a long path before it opens it.
static void allocate(void) {
    static char path[2000];
    tickgate_reader_open(memset(path, 'x', sizeof path - 1), &(tickgate_reader *){NULL}, &error);
}

int main(void) {
    tickgate_settings settings = SETTINGS(.digest = true, .max_symbols = 3, .max_contracts = COUNT(BOOK),
                                          .on_result = keep, .method = METHOD(.steps = 16, .greeks = true));
    engines[0] = new_engine(settings);
    settings.estimator = TICKGATE_ESTIMATOR_SURFACE, settings.max_slices = 16, settings.max_quotes = 1024;
    settings.reprice = TICKGATE_REPRICE_EVERY, settings.reprice_ns = 600 * SECOND_NS;
    settings.method = METHOD(.model = TICKGATE_MODEL_TABULATED, .greeks = true);
    engines[1] = new_engine(settings);
    for (uint32_t i = 0; i < COUNT(pricers); i++)
        pricers[i] = new_pricer(METHOD(.model = TICKGATE_MODEL_CRR + i, .greeks = true, .steps = 64, .paths = 1000));

    int status = sealed(everything);
    if (status != 0) fail("the sealed child allocated, called the kernel or failed an assertion: status %#x", status);
    status = sealed(call_the_kernel);
    ASSERT(WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS);
    status = sealed(allocate);
    ASSERT(WIFEXITED(status) && WEXITSTATUS(status) == ALLOCATED);
}
