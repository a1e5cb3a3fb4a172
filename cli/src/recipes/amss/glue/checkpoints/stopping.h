// How a run ends before its time: on a signal from the queue, or on a cause that rank 0 has found.
// This is a part of checkpoints.cpp.

namespace graft {

// The statuses of a run that stops. A job script tests them.
enum Status { REFUSED = 1, CANNOT_WRITE = EX_IOERR, RESUMABLE = EX_TEMPFAIL };

bool is_first_rank() {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

// All ranks call this, and get the answer of rank 0.
bool as_first_rank_says(bool answer) {
  int shared = answer;
  MPI_Bcast(&shared, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return shared != 0;
}

std::string as_text(double number, int digits = 8) {
  char text[32];
  snprintf(text, sizeof text, "%.*g", digits, number);
  return text;
}

void say(const std::string &line) {
  if (is_first_rank()) fprintf(stderr, "gridgraft: %s\n", line.c_str());
}

// All ranks call this.
void stop(Status status, const std::string &line) {
  say(line);
  // A launcher ends the whole job as soon as one rank has ended with a status.
  fflush(0);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  exit(status);
}

// All ranks call this. They stop if rank 0 has a cause.
void stop_for(const std::string &cause, Status status) {
  if (as_first_rank_says(!cause.empty())) stop(status, cause);
}

volatile sig_atomic_t was_signalled = 0;

const int STOP_SIGNALS[] = {SIGTERM, SIGUSR1};

// For each signal, the action of a shared library that ours has displaced.
struct sigaction displaced[NSIG];

bool is_handler(const struct sigaction &action) { return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN; }

// The linker puts these around the program's own code.
extern "C" char __executable_start, etext;

bool is_in_program(const struct sigaction &action) {
  const char *const code = reinterpret_cast<const char *>(action.sa_handler);
  return &__executable_start <= code && code < &etext;
}

extern "C" void graft_note_signal(int number, siginfo_t *info, void *context) {
  was_signalled = 1;
  const struct sigaction action = displaced[number];
  // A library's handler runs only once, since it may pass the signal back to this one.
  displaced[number].sa_handler = SIG_DFL;
  if (!is_handler(action)) return;
  if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
}

// Takes each signal for which the program has no handler. Libraries under MPI or a GPU's driver may have taken one
// unasked, and a job script that must outlive the signals may have left them ignored or blocked.
// It first runs before `main`, so that a signal during the set-up counts too.
__attribute__((constructor)) void catch_signals() {
  for (int at = 0; at < 2; ++at) {
    const int number = STOP_SIGNALS[at];
    struct sigaction action;
    sigaction(number, 0, &action);
    if (is_in_program(action)) continue;
    displaced[number] = action;
    action.sa_sigaction = graft_note_signal;
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, 0);

    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, 0);
  }
}

// All ranks call this. A signal may reach them in different steps, or reach only one.
bool any_rank_was_signalled() {
  int own = was_signalled, any;
  MPI_Allreduce(&own, &any, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
  return any != 0;
}

}  // namespace graft
