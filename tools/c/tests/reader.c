// The reader of shared memory, against a real service.

#include "harness.h"
#include <signal.h>
#include <time.h>
#include <unistd.h>

// Waits up to a minute.
#define AWAIT(truth) for (int tries = 0; !(truth); tries++, usleep(10000)) ASSERT(tries < 6000)

struct service {
    FILE *input;
    pid_t pid;
    tickgate_reader *reader;
};

// It dies with a test that fails.
static struct service serve(void) {
    remove("reader.shm");
    struct service it = {.input = popen(
        "echo $$ >service.pid; exec setpriv --pdeathsig KILL tickgate serve --stdin --shm reader.shm"
        " --warmup warmup.csv --contracts held.csv --vol 0.2 --model black-scholes --greeks --time ns"
        " --max-symbols 4 --max-contracts 4 >told.csv 2>told.log",
        "w")};
    AWAIT(tickgate_reader_open("reader.shm", &it.reader, &error) == TICKGATE_OK);
    FILE *file = fopen("service.pid", "r");
    ASSERT(fscanf(file, "%d", &it.pid) == 1 && fclose(file) == 0);
    return it;
}

// Sends `lines`, and waits for an answer that has `pattern`.
static void tell(struct service it, const char *lines, const char *pattern) {
    fputs(lines, it.input), fflush(it.input);
    AWAIT(pclose(command("grep -q '%s' told.csv", pattern)) == 0);
}

static tickgate_code next(tickgate_reader *reader, tickgate_result *result, uint64_t *lost) {
    tickgate_code code;
    AWAIT((code = tickgate_reader_poll(reader, result, lost, &error)) != TICKGATE_PENDING);
    return code;
}

static void meddle(void *reader, const tickgate_result *result) {
    REFUSED(BUSY, "within its own callback", tickgate_reader_close(reader, &error));
    REFUSED(BUSY, "", tickgate_reader_poll(reader, &RESULT, NULL, &error));
    keep(NULL, result);
}

static void bad_calls(void) {
    tickgate_reader *reader = lend(8);
    REFUSED(FILE, "cannot read nowhere: No such file", tickgate_reader_open("nowhere", &reader, &error));
    ASSERT(reader == NULL);
    REFUSED(FILE, "held.csv", tickgate_reader_open("held.csv", &reader, &error));
    REFUSED(POINTER, "`path` is null", tickgate_reader_open(NULL, &reader, &error));
    REFUSED(POINTER, "`reader` is null", tickgate_reader_poll(NULL, &RESULT, NULL, &error));
    REFUSED(POINTER, "not that kind", tickgate_reader_close((void *)new_pricer(NULL), &error));
    must(tickgate_reader_close(NULL, &error));
}

static void a_service_that_ends(void) {
    struct service it = serve();
    tickgate_result got[3] = {RESULT, RESULT, RESULT}, out = RESULT;
    ASSERT(tickgate_reader_poll(it.reader, &out, NULL, &error) == TICKGATE_PENDING);
    ASSERT(tickgate_reader_latest(it.reader, NULL, "held", &out, &error) == TICKGATE_NOT_FOUND);
    tell(it, "!snapshot\n", "^#ok");
    tell(it, "id,symbol,type,strike,years,rate\nasked,A,put,100,1,0.04\n", ",asked,");
    // A refused call takes no result away.
    REFUSED(POINTER, "`result` is null", tickgate_reader_poll(it.reader, NULL, NULL, &error));
    for (size_t i = 0; i < COUNT(got); i++) must(next(it.reader, &got[i], NULL));
    ASSERT(got[0].place == 0 && got[2].place == TICKGATE_NO_PLACE);

    AWAIT(tickgate_reader_latest(it.reader, got[1].symbol, "held", &out, &error) == TICKGATE_OK);
    ASSERT(memcmp(&out, &got[1], sizeof out) == 0);
    must(tickgate_reader_latest(it.reader, NULL, "held", &out, &error));
    REFUSED(POINTER, "`on_result` is null", tickgate_reader_all_latest(it.reader, NULL, NULL, &error));
    must(tickgate_reader_all_latest(it.reader, meddle, it.reader, &error));
    ASSERT(result_count == 2 && results[0].price + results[1].price == got[0].price + got[1].price);
    int64_t heartbeat_ns;
    uint64_t unlisted = 9;
    AWAIT(tickgate_reader_health(it.reader, &heartbeat_ns, &unlisted, &error) == TICKGATE_OK && heartbeat_ns);
    ASSERT(unlisted == 0 && llabs(heartbeat_ns / SECOND_NS - time(NULL)) < 600);

    ASSERT(kill(it.pid, SIGTERM) == 0 && pclose(it.input) == 0);
    ASSERT(next(it.reader, &out, NULL) == TICKGATE_ENDED);
    must(tickgate_reader_close(it.reader, &error));
    struct table table = {.file = command("grep -v '^#' told.csv")};
    for (size_t i = 0; i < COUNT(got); i++) ASSERT(next_row(&table)), same_result(&table, &got[i]);
    pclose(table.file);
}

static void a_service_that_runs_away_and_is_killed(void) {
    struct service it = serve();
    // More than its ring holds.
    fputs("id,symbol,type,strike,years,rate\n", it.input);
    for (int i = 0; i < 17000; i++) fprintf(it.input, "r%d,A,put,100,1,0.04\n", i);
    tell(it, "last,A,put,100,1,0.04\n", ",last,");
    uint64_t lost = 0;
    ASSERT(next(it.reader, &RESULT, &lost) == TICKGATE_OVERRUN && lost >= 16384 && lost <= 17001);
    ASSERT(kill(it.pid, SIGKILL) == 0 && pclose(it.input) != 0);
    tickgate_code code;
    while ((code = next(it.reader, &RESULT, NULL)) == TICKGATE_OK) continue;
    ASSERT(code == TICKGATE_KILLED);
    must(tickgate_reader_close(it.reader, &error));
}

int main(void) {
    write_file("warmup.csv", "ts,symbol,price,size\n2025-06-02T14:00:00Z,A,100,1\n2025-06-02T14:00:01Z,B,90,1\n");
    write_file("held.csv", "id,symbol,type,strike,years,rate\nheld,*,call,100,1,0.04\n");
    bad_calls();
    a_service_that_ends();
    a_service_that_runs_away_and_is_killed();
}
