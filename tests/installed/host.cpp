// A C++ host that declares the legacy symbols itself, with references, and defines no callback.

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include <gridgraft/api.h>

extern "C" {
void lowerboundset_(int *ex, double *f, double &lowest);
int bssn_escalar_cuda_compute_constraints(int *ex, double *x, double *y, double *z, double **state,
                                          double **constraints, int &symmetry, int &level, double &eps);
}

namespace {

void check(bool holds, const std::string &what) {
  if (!holds) throw std::runtime_error(what);
}

void check_floor() {
  int extents[3] = {3, 1, 1};
  std::array<double, 3> f = {-2, 0.25, 2};
  double lowest = 0.5;
  lowerboundset_(extents, f.data(), lowest);
  check(f == std::array<double, 3>{0.5, 0.5, 2}, "lowerboundset_ gave other values");
}

void check_missing_callback() {
  int extents[3] = {2, 2, 2}, symmetry = 0, level = 0;
  double axis[2] = {1, 2}, eps = 0;
  std::vector<std::array<double, 8>> fields(GRIDGRAFT_BSSN_SCALAR_FIELDS + 8);
  std::vector<double *> arrays;
  for (auto &field : fields) arrays.push_back(field.data());
  const int status = bssn_escalar_cuda_compute_constraints(
      extents, axis, axis, axis, &arrays[0], &arrays[GRIDGRAFT_BSSN_SCALAR_FIELDS], symmetry, level, eps);
  const std::string error = gridgraft_last_error();
  check(status != 0 && error.find("set_escalar_parameter_") != std::string::npos,
        "the missing callback gave: " + error);
}

}  // namespace

int main() try {
  check_floor();
  check_missing_callback();
} catch (const std::exception &error) {
  std::fprintf(stderr, "host.cpp: %s\n", error.what());
  return 1;
}
