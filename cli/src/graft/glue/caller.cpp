// Calls Fortran routines on the arguments in a file, and writes them back there. `gridgraft link` builds it
// twice, with the host's objects and with gridgraft, and compares the files.
//
// Usage: caller ARGUMENTS PRINTED FOLDER. It first answers with the scheme that the host is built for. Then it reads
// a routine's name from each line of its input, calls that in a child, and answers whether it returned. The child
// works in FOLDER, and prints to the file PRINTED. ARGUMENTS has, for each argument, its size in 8 bytes and then
// its bytes. Each size is a multiple of 8.

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "on_trials.h"

// Written by `gridgraft link`: GRAFT_ROUTINES(X) is X(name) for each routine.
#include "routines.h"

// Every argument is a pointer, and a routine ignores those past its own. So one type serves all.
enum { MOST_ARGUMENTS = 140 };
#define TEN(X, n) X(n##0), X(n##1), X(n##2), X(n##3), X(n##4), X(n##5), X(n##6), X(n##7), X(n##8), X(n##9)
#define ALL(X) \
  TEN(X, ), TEN(X, 1), TEN(X, 2), TEN(X, 3), TEN(X, 4), TEN(X, 5), TEN(X, 6), TEN(X, 7), TEN(X, 8), TEN(X, 9), \
      TEN(X, 10), TEN(X, 11), TEN(X, 12), TEN(X, 13)
#define POINTER(n) void *
#define ARGUMENT(n) arguments[n]
#define DECLARE(name) extern "C" void name(ALL(POINTER));
GRAFT_ROUTINES(DECLARE)

namespace {

// Calls a routine on the arguments in a file, and says whether its results are there now.
bool call(const char *routine, const char *path) {
  FILE *file = fopen(path, "r+b");
  if (!file) return false;
  std::vector<std::vector<uint64_t> > buffers(MOST_ARGUMENTS);
  void *arguments[MOST_ARGUMENTS] = {0};
  int given = 0;
  for (uint64_t bytes; given < MOST_ARGUMENTS && fread(&bytes, 8, 1, file) == 1; ++given) {
    buffers[given].resize(bytes / 8);
    arguments[given] = &buffers[given][0];
    if (fread(arguments[given], bytes, 1, file) != 1) return false;
  }

#define CALL(name) \
  if (strcmp(routine, #name) == 0) name(ALL(ARGUMENT));
  GRAFT_ROUTINES(CALL)

  rewind(file);
  for (int i = 0; i < given; ++i) {
    if (fseek(file, 8, SEEK_CUR) != 0 || fwrite(arguments[i], 8 * buffers[i].size(), 1, file) != 1) return false;
  }
  return fclose(file) == 0;
}

// It stays false if the routine ends the program, as Fortran's `stop` does with status 0.
bool has_returned = false;

// Ends a child after the handlers that its routine has added, such as one that flushes Fortran's output. Those of
// the libraries that were loaded earlier do not run: what they print is not the routine's.
void leave() {
  fflush(0);
  _exit(has_returned ? 0 : 1);
}

void run_child(const char *routine, char **paths) {
  atexit(leave);
  // An edited routine may never return.
  alarm(60);
  const int printed = open(paths[1], O_WRONLY | O_CREAT | O_TRUNC, 0666);
  const bool is_apart = dup2(printed, 1) == 1 && dup2(printed, 2) == 2 && dup2(open("/dev/null", O_RDONLY), 0) == 0;
  has_returned = is_apart && chdir(paths[2]) == 0 && call(routine, paths[0]);
  exit(0);
}

}  // namespace

int main(int count, char **words) {
  if (count != 4) return 1;
  // An edited routine may crash, or may keep its temporaries on the stack.
  rlimit stack, no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = stack.rlim_max;
  setrlimit(RLIMIT_STACK, &stack);

  printf("\ncaller: ");
  graft_print_scheme();
  printf("\n");
  char routine[64];
  while (fflush(0), scanf("%63s", routine) == 1) {
    const pid_t child = fork();
    if (child == 0) run_child(routine, words + 1);
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child) return perror("cannot run a trial"), 1;
    printf("\ncaller: %s\n", status == 0 ? "returned" : "stopped");
  }
}
