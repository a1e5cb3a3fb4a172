// A library that takes SIGUSR1 for itself as it is loaded, and passes the signal on to the handler that it found.

#include <signal.h>
#include <unistd.h>

static struct sigaction found;

static void note(int number) {
  static const char line[] = "the library has seen the signal\n";
  if (write(STDERR_FILENO, line, sizeof line - 1) < 0) _exit(1);
  if (found.sa_handler == SIG_DFL) return;
  sigaction(number, &found, 0);
  raise(number);
}

__attribute__((constructor)) static void take_signal(void) {
  const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
  sigaction(SIGUSR1, &action, &found);
}
