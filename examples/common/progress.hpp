// A stopwatch, and a progress line with the time left.
#pragma once

#include <chrono>
#include <cstdio>

#include <unistd.h>

namespace demo {

class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Rewrites one line on a terminal. A log gets a line for each tenth of the run.
class Progress {
public:
  explicit Progress(int steps) : steps_(steps) {}

  // Call this after each step, counting from 1. The first may compile kernels, so sets no pace.
  void show(int step, double time) {
    if (step == 1) since_first_ = {};
    const bool terminal = isatty(STDERR_FILENO);
    if (!terminal && 10 * step / steps_ == 10 * (step - 1) / steps_) return;
    std::fprintf(stderr, "%3d%%  t = %5.1f M", 100 * step / steps_, time);
    if (step > 1) {
      const long left = since_first_.seconds() / (step - 1) * (steps_ - step) + 0.5;
      std::fprintf(stderr, "  %3ld:%02ld left", left / 60, left % 60);
    }
    std::fputc(terminal && step < steps_ ? '\r' : '\n', stderr);
  }

private:
  int steps_;
  Stopwatch since_first_;
};

} // namespace demo
