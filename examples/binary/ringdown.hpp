// Fits a damped oscillation to a waveform by least squares.
#pragma once

#include <cmath>

#include "../common/plot.hpp"

namespace demo {

// e^(−damping s) (a cos(frequency s) + b sin(frequency s)), where s = t − start.
struct Ringdown {
  double start, frequency, damping, a, b;

  double operator()(double time) const {
    const double s = time - start;
    return std::exp(-damping * s) * (a * std::cos(frequency * s) + b * std::sin(frequency * s));
  }
};

// The best amplitudes for a frequency and a damping, from the normal equations.
inline Ringdown fit_amplitudes(const Curve &wave, double frequency, double damping) {
  const double start = wave.front().x;
  const Ringdown cosine{start, frequency, damping, 1, 0}, sine{start, frequency, damping, 0, 1};
  double cc = 0, cs = 0, ss = 0, cy = 0, sy = 0;
  for (auto [time, y] : wave) {
    const double c = cosine(time), s = sine(time);
    cc += c * c, cs += c * s, ss += s * s, cy += c * y, sy += s * y;
  }
  const double det = cc * ss - cs * cs;
  return {start, frequency, damping, (cy * ss - sy * cs) / det, (sy * cc - cy * cs) / det};
}

// Searches frequencies and dampings from 0 to 1 on a lattice, and then on finer ones near the best.
inline Ringdown fit_ringdown(const Curve &wave) {
  Ringdown best{0, 0.5, 0.5, 0, 0};
  double least = INFINITY;
  for (double step = 0.02; step > 1e-8; step /= 10) {
    const Ringdown centre = best;
    for (int i = -24; i <= 24; i++)
      for (int j = -24; j <= 24; j++) {
        const Ringdown trial =
            fit_amplitudes(wave, centre.frequency + i * step, centre.damping + j * step);
        double misfit = 0;
        for (auto [time, y] : wave) misfit += std::pow(trial(time) - y, 2);
        if (misfit < least) least = misfit, best = trial;
      }
  }
  return best;
}

} // namespace demo
