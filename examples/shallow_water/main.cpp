// Two mounds collapse in a lake of two layers, while the shift vector stirs it. The picture shows the
// top layer at four times: its depth above, and below a chequerboard of dye that it carries.
#include <cmath>
#include <cstdio>
#include <vector>

#include "../common/guard.hpp"
#include "../common/image.hpp"
#include "../common/progress.hpp"
#include "gridgraft/api.h"

namespace {

constexpr int layers = 2, ghosts = 2, panels = 4, gap = 6;
constexpr float side = 10, duration = 6, lapse = 0.9f, friction = 0.05f;
constexpr float depths[layers] = {0.3f, 0.4f}, densities[layers] = {1, 2};

struct Cell {
  float d, sx, sy, zeta;
};

struct Film {
  int n, interval;
  demo::Image image{panels * (n + gap) - gap, 2 * n + gap};
};

void draw(void *user, int step, const float *state) {
  static const std::vector<demo::Colour> water{{0.02, 0.19, 0.38}, {0.97, 0.97, 0.97}, {0.7, 0.09, 0.17}};
  static const std::vector<demo::Colour> dye{{1, 0.97, 0.88}, {0, 0.42, 0.35}};
  Film &film = *static_cast<Film *>(user);
  const int n = film.n, left = step / film.interval * (n + gap);
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      const Cell &top = reinterpret_cast<const Cell *>(state)[(y * n + x) * layers];
      film.image.set(left + x, n - 1 - y, demo::ramp(water, 0.5 + 8 * (top.d - depths[0])));
      film.image.set(left + x, 2 * n + gap - 1 - y, demo::ramp(dye, top.zeta / top.d));
    }
}

void simulate(int argc, char **argv) {
  int n = 320;
  std::string output = "shallow-water.png";
  demo::Options options("Evolves waves and dye in a stirred lake of two layers.");
  options.number("--cells", n, 16, 4096, "cells along each side");
  options.path("--output", output, "the picture");
  options.parse(argc, argv);

  const float h = side / n, gamma_up[] = {1, 0, 0, 1};
  std::vector<Cell> state;
  std::vector<float> beta, heating(n * n * layers);
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      const float x = (i + 0.5f) * h - side / 2, y = (j + 0.5f) * h - side / 2;
      const auto mound = [&](float x0, float y0) {
        return std::exp(-std::pow(std::hypot(x - x0, y - y0) / 0.7f, 4.f));
      };
      const float d = depths[0] + 0.25f * (mound(-1.8f, -1) + mound(1.8f, 1));
      const float dye = std::sin(4 * M_PI * x / 5) * std::sin(4 * M_PI * y / 5) > 0;
      state.push_back({d, 0, 0, d * dye});
      state.push_back({depths[1], 0, 0, 0});
      const float spin = 0.35f * std::exp(-(x * x + y * y) / 6);
      beta.insert(beta.end(), {spin * y, -spin * x});
    }

  // A quarter of a cell in a step, at the speed of light.
  Film film{n, int(std::ceil(duration / (panels - 1) / (h / 4)))};
  const int steps = (panels - 1) * film.interval;
  const demo::Stopwatch stopwatch;
  if (gridgraft_shallow_water_run(&state[0].d, beta.data(), gamma_up, densities, heating.data(), n, n, layers,
                                  ghosts, steps, h, h, duration / steps, lapse, friction, false,
                                  film.interval, draw, &film) != 0)
    throw std::runtime_error("no picture");
  std::printf("%d steps of %d by %d by %d cells in %.2f s on %s\n", steps, n, n, layers, stopwatch.seconds(),
              gridgraft_backend());
  film.image.save_png(output);
  std::printf("Wrote %s\n", output.c_str());
}

} // namespace

int main(int argc, char **argv) { return demo::guard(argc, argv, simulate); }
