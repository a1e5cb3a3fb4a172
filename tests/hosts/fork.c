// A call, a fork, and a call in the child. The child finishes, or fails with a message.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static const int ex[3] = {12, 10, 14};
static uint64_t expected;
static atomic_bool stop;

enum { FINISHED = 0, REFUSED = 1 };

static int step_in_a_child(void) {
    const pid_t child = fork();
    if (child == 0) {
        const uint64_t digest = digest_of_a_step(ex);
        CHECK(digest == 0 ? strstr(gridgraft_last_error(), "fork") != NULL : digest == expected);
        exit(digest == 0 ? REFUSED : FINISHED);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) <= REFUSED);
    return WEXITSTATUS(status);
}

static void* keep_stepping(void* unused) {
    while (!stop)
        CHECK(digest_of_a_step(ex) == expected);
    return unused;
}

int main(void) {
    expected = digest_of_a_step(ex);
    CHECK(expected != 0);
    CHECK(step_in_a_child() == (runs_on_gpu() ? REFUSED : FINISHED));

    // These forks come while another thread is inside a call, and holds whatever locks that takes.
    pthread_t other;
    CHECK(pthread_create(&other, NULL, keep_stepping, NULL) == 0);
    for (int round = 0; round < 10; ++round) {
        usleep(300 * round);
        step_in_a_child();
    }
    stop = true;
    pthread_join(other, NULL);
    CHECK(step_in_a_child() == (runs_on_gpu() ? REFUSED : FINISHED));
}
