// A host that blocks a signal in order to wait for it. A thread of ours that took it would end the process.
#include <signal.h>
#include <unistd.h>

#include "host.h"

int main(void) {
    CHECK(digest_of_a_step((int[]){20, 20, 20}) != 0);

    sigset_t checkpoint, before;
    sigemptyset(&checkpoint);
    sigaddset(&checkpoint, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &checkpoint, &before);
    CHECK(!sigismember(&before, SIGUSR1) && !sigismember(&before, SIGINT));
    kill(getpid(), SIGUSR1);
    usleep(50000);
    CHECK(sigwaitinfo(&checkpoint, NULL) == SIGUSR1);
}
