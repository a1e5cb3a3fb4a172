// The latest error, the handler, and the end of a process that has none.
#include <pthread.h>

#include "host.h"

static int handled;

static void fail_with_no_status(void) { lowerboundset_((int[]){4, -1, 4}, &(double){0}, &(double){0}); }

static void handler(const char* message) {
    CHECK(strcmp(message, gridgraft_last_error()) == 0);
    // No lock is held, so a handler can save the run.
    CHECK(digest_of_a_step((int[]){6, 6, 6}) != 0);
    ++handled;
}

static void* has_no_error(void* unused) {
    CHECK(*gridgraft_last_error() == '\0');
    return unused;
}

int main(void) {
    int major, minor, patch;
    CHECK(sscanf(gridgraft_version(), "%d.%d.%d", &major, &minor, &patch) == 3);
    has_no_error(NULL);

    gridgraft_set_error_handler(handler);
    CHECK(bssn_cuda_download_resident_state(&handled, NULL, NULL) != 0 && handled == 0);
    CHECK_ERROR("bssn_cuda_download_resident_state: ex is null");
    fail_with_no_status();
    CHECK(handled == 1);
    CHECK_ERROR("lowerboundset_: ");
    CHECK_ERROR("-1");

    pthread_t other;
    CHECK(pthread_create(&other, NULL, has_no_error, NULL) == 0 && pthread_join(other, NULL) == 0);

    // The process now ends with status 1, though its exit handler fails too.
    gridgraft_set_error_handler(NULL);
    atexit(fail_with_no_status);
    fail_with_no_status();
    CHECK(!"reached");
}
