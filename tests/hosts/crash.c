// A host with arrays of the library's, which really crashes. Usage: crash HOW [handler]
#include <signal.h>
#include <unistd.h>

#include "host.h"

static volatile sig_atomic_t is_due;

static void caught(int signal, siginfo_t* info, void* context) {
    const bool is_right = is_due && signal == SIGSEGV && info->si_signo == SIGSEGV && context;
    _exit(is_right && write(STDOUT_FILENO, "caught\n", 7) == 7 ? 0 : CHECK_FAILED);
}

static int descend(volatile char* above) {
    volatile char frame[4096];
    frame[0] = above[0];
    return frame[0] ? descend(frame) + frame[0] : 0;
}

int main(int count, char** words) {
    static char spare_stack[1 << 16];
    if (count > 2) {
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = caught, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    }
    volatile double *array = gridgraft_array_alloc(800), *volatile wild = NULL;
    CHECK(array[99] == 0);
    array[99] = 1;
    CHECK(array[99] == 1);

    const char* how = words[1];
    is_due = 1;
    if (!strcmp(how, "overflow")) return descend(words[1]);
    if (!strcmp(how, "sent")) return kill(getpid(), SIGSEGV), sleep(10), CHECK_FAILED;
    if (!strcmp(how, "jump")) ((void (*)(void))(uintptr_t)array)();
    if (!strcmp(how, "beyond")) wild = array + (1 << 20);
    if (!strcmp(how, "freed")) gridgraft_array_free((void*)(wild = array));
    *wild = 2;
    return CHECK_FAILED;
}
