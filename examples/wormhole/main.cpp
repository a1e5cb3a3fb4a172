// Looks into a wormhole. The near sky is blue and the far sky orange, each with a chequerboard of
// latitude and longitude.
#include <cmath>
#include <cstdio>
#include <vector>

#include "../common/guard.hpp"
#include "../common/image.hpp"
#include "../common/progress.hpp"
#include "gridgraft/api.h"
#include "gridgraft/wormhole.hpp"

namespace {

// Half the throat's length, its radius, and how fast it flares.
constexpr float a = 0.02f, rho = 4, mass = 0.2f / 1.42953f;

double sphere_radius(double r) {
  const double x = 2 * std::max(std::abs(r) - a, 0.0) / (M_PI * mass);
  return rho + mass * (x * std::atan(x) - std::log1p(x * x) / 2);
}

// The ray of unit speed from a camera on the equator, through a point of a screen one unit away.
State launch(double distance, double right, double down) {
  const double forward = 1 / std::hypot(1.0, right, down), radius = sphere_radius(distance);
  const float ptheta = radius * down * forward, b = radius * right * forward;
  return {float(-distance), float(M_PI / 2), 0, float(forward), ptheta, b, ptheta * ptheta + b * b};
}

demo::Colour sky(const State &ray) {
  const double latitude = std::asin(std::cos(ray.theta));
  const double longitude = ray.phi + (std::sin(ray.theta) < 0 ? M_PI : 0);
  const demo::Colour colour = ray.r < 0 ? demo::Colour{0.05, 0.3, 0.6} : demo::Colour{0.85, 0.37, 0};
  const double squares = std::sin(12 * latitude) * std::sin(12 * longitude);
  return demo::blend(colour, {1, 1, 1}, 0.3 + 0.3 * std::tanh(20 * squares));
}

void render(int argc, char **argv) {
  int width = 480;
  double distance = 8;
  std::string output = "wormhole.png";
  demo::Options options("Traces one ray for each pixel through a wormhole.");
  options.number("--width", width, 16, 8192, "pixels in a row");
  options.number("--distance", distance, 0, 20, "from the camera to the throat");
  options.path("--output", output, "the picture");
  options.parse(argc, argv);

  const int height = width * 9 / 16;
  // No pixel is centred on the screen's axes, so no ray aims straight at a pole.
  const auto screen = [&](int pixel, int pixels) { return (pixel + 0.5 - pixels / 2) * 2.0 / width; };
  std::vector<State> rays;
  for (int i = 0; i < width; i++)
    for (int j = 0; j < height; j++) rays.push_back(launch(distance, screen(i, width), screen(j, height)));

  const demo::Stopwatch stopwatch;
  if (compute_wh(0, rays.data(), width, height, a, rho, mass) != 0) throw std::runtime_error("no picture");
  std::printf("%d by %d rays in %.2f s on %s\n", width, height, stopwatch.seconds(), gridgraft_backend());

  demo::Image image(width, height);
  for (int i = 0; i < width; i++)
    for (int j = 0; j < height; j++) image.set(i, j, sky(rays[i * height + j]));
  image.save_png(output);
  std::printf("Wrote %s\n", output.c_str());
}

} // namespace

int main(int argc, char **argv) { return demo::guard(argc, argv, render); }
