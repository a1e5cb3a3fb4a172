// Brill and Lindquist's initial data: black holes at rest.
#pragma once

#include <vector>

#include "block.hpp"

namespace demo {

struct Puncture {
  double mass;
  Point position;
};

// The metric is ψ⁴ times the flat one, with ψ = 1 + Σ m / 2r. The lapse starts as ψ⁻².
// The masses add up to the ADM mass.
inline auto brill_lindquist(std::vector<Puncture> punctures) {
  return [punctures](Point point) {
    double psi = 1;
    for (const auto &[mass, at] : punctures)
      psi += mass / (2 * length({point[0] - at[0], point[1] - at[1], point[2] - at[2]}));
    const double lapse = 1 / (psi * psi);
    Values values{};
    values[GRIDGRAFT_BSSN_CHI] = lapse * lapse - 1;
    values[GRIDGRAFT_BSSN_LAPSE] = lapse - 1;
    return values;
  };
}

} // namespace demo
