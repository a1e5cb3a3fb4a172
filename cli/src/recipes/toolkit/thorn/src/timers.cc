// Makes Cactus's timers cheap. Each start and stop asks the system for the process's times, which is a fifth of what the
// toolkit itself does in a step on a GPU, and more with many threads.

#include <sys/resource.h>

#include <chrono>

#include "coverage.h"
#include "wrap.h"

// While the steps are resident, a reading serves for a millisecond. A timer is then charged in whole intervals, each
// with a chance in proportion to how long it ran. So its total stays right on average.
WRAPPER(int, getrusage, (int who, rusage *usage)) {
  typedef std::chrono::steady_clock Clock;
  static thread_local rusage latest;
  static thread_local Clock::time_point expiry;

  if (who != RUSAGE_SELF || !usage || !Gridgraft::steps_are_resident()) return __real_getrusage(who, usage);
  const Clock::time_point now = Clock::now();
  if (now >= expiry) {
    if (const int status = __real_getrusage(who, &latest)) return status;
    expiry = now + std::chrono::milliseconds(1);
  }
  *usage = latest;
  return 0;
}
