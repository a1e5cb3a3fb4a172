// The stationary slice that 1+log slicing reaches around a Schwarzschild hole of mass 1.
#pragma once

#include <cmath>

namespace demo {

// Where `rising` passes zero between `low` and `high`.
template <class Function> double bisect(double low, double high, Function rising) {
  for (int halving = 0; halving < 50; halving++) {
    const double middle = (low + high) / 2;
    (rising(middle) < 0 ? low : high) = middle;
  }
  return (low + high) / 2;
}

// The areal radius R at which the trumpet has a lapse α: α² = 1 − 2/R + C e^α / R⁴.
inline double trumpet_radius(double lapse) {
  // Two roots meet at this lapse, and C is the one value that lets the slice pass through there.
  const double critical_lapse = std::sqrt(10.0) - 3;
  const double c = std::pow(3 + std::sqrt(10.0), 3) / 128 * std::exp(-critical_lapse);
  const auto residual = [&](double r) {
    return 1 - 2 / r + c * std::exp(lapse) / std::pow(r, 4) - lapse * lapse;
  };
  // The residual is least between its roots. The slice takes the inner one, and then the outer.
  const double between = std::cbrt(2 * c * std::exp(lapse));
  if (lapse < critical_lapse) return bisect(1, between, [&](double r) { return -residual(r); });
  return bisect(between, 2 / (1 - lapse * lapse), residual);
}

inline double trumpet_lapse(double areal_radius) {
  return bisect(0, 1, [&](double lapse) { return trumpet_radius(lapse) - areal_radius; });
}

} // namespace demo
