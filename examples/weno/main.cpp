// Shu and Osher's problem: a Mach 3 shock runs into a density wave. As in HyPar, the flux and the
// state are each interpolated to both sides of a face with their own weights.

#include <gridgraft/api.h>

#include <array>
#include <iostream>

#include "../common/guard.hpp"
#include "../common/plot.hpp"

namespace {

constexpr int variables = 3, ghosts = 3, interleaved = 0;
constexpr double left_end = -5, length = 10, end_time = 1.8, gas_gamma = 1.4, eps = 1e-6;
// The fastest signal, which is sound behind the shock, is a little slower than this.
constexpr double top_speed = 5, courant = 0.6;
enum Scheme { jiang_shu, mapped, z, yamaleev_carpenter };

using Array = std::vector<double>;

// Density, momentum and energy in each cell of a tube.
class Tube {
public:
  Tube(int cells, Scheme scheme)
      : cells_(cells), scheme_(scheme), dx_(length / cells), size_(variables * (cells + 1)),
        u_(variables * (cells + 2 * ghosts)), f_(u_.size()) {
    for (Array &weights : weights_) weights.resize(4 * size_);
    for (int i = -ghosts; i < cells + ghosts; i++) {
      const bool shocked = centre(i) < -4;
      const double density = shocked ? 3.857143 : 1 + 0.2 * std::sin(5 * centre(i));
      const double speed = shocked ? 2.629369 : 0, pressure = shocked ? 10.33333 : 1;
      u_[at(i, 0)] = density;
      u_[at(i, 1)] = density * speed;
      u_[at(i, 2)] = pressure / (gas_gamma - 1) + density * speed * speed / 2;
    }
  }

  // Third-order Runge-Kutta. No wave reaches an end in time to matter, so the ghosts stay as they
  // are.
  void run() {
    const int steps = std::ceil(end_time * top_speed / (courant * dx_));
    for (int step = 0; step < steps; step++) {
      const Array start = u_;
      for (const double kept : {0.0, 3.0 / 4, 1.0 / 3}) {
        const Array flux = face_fluxes();
        for (int i = 0; i < variables * cells_; i++) {
          const double change = (flux[i] - flux[i + variables]) * end_time / (steps * dx_);
          const int cell = i + variables * ghosts;
          u_[cell] = kept * start[cell] + (1 - kept) * (u_[cell] + change);
        }
      }
    }
  }

  demo::Curve density(double from, double to) const {
    return sample(from, to, 0.5, [&](int cell) { return u_[at(cell, 0)]; });
  }

  // The weight of one candidate stencil for the density, on the left of each face.
  demo::Curve weight(int stencil, double from, double to) const {
    return sample(from, to, 0,
                  [&](int face) { return weights_[stencil][size_ + variables * face]; });
  }

private:
  static int at(int cell, int variable) { return variables * (cell + ghosts) + variable; }
  double centre(int cell) const { return left_end + (cell + 0.5) * dx_; }

  template <class Value>
  demo::Curve sample(double from, double to, double shift, Value value) const {
    demo::Curve curve;
    for (int i = 0; i < cells_; i++) {
      const double x = left_end + (i + shift) * dx_;
      if (!std::isfinite(value(i))) throw std::runtime_error("the run is unstable");
      if (from <= x && x <= to) curve.push_back({x, value(i)});
    }
    return curve;
  }

  // Rusanov's flux through every face.
  Array face_fluxes() {
    Array signal(cells_ + 2 * ghosts), flux(size_);
    for (int i = -ghosts; i < cells_ + ghosts; i++) {
      const double density = u_[at(i, 0)], momentum = u_[at(i, 1)], energy = u_[at(i, 2)];
      const double speed = momentum / density,
                   pressure = (gas_gamma - 1) * (energy - momentum * speed / 2);
      f_[at(i, 0)] = momentum;
      f_[at(i, 1)] = momentum * speed + pressure;
      f_[at(i, 2)] = (energy + pressure) * speed;
      signal[i + ghosts] = std::abs(speed) + std::sqrt(gas_gamma * pressure / density);
    }
    if (gridgraft_weno5_weights(1, &cells_, ghosts, variables, 0, interleaved, scheme_, eps, 0, 1,
                                1, f_.data(), u_.data(), weights_[0].data(), weights_[1].data(),
                                weights_[2].data(), 0, size_) != 0)
      throw std::runtime_error("the weights were refused");
    for (int face = 0; face <= cells_; face++) {
      const double fastest = std::max(signal[face + ghosts - 1], signal[face + ghosts]);
      for (int variable = 0; variable < variables; variable++) {
        const auto side = [&](int run) { return interpolate(run, face, variable); };
        flux[variables * face + variable] = (side(0) + side(2) - fastest * (side(3) - side(1))) / 2;
      }
    }
    return flux;
  }

  // The four runs of weights are for the left of f, the left of u, the right of f and the right of
  // u.
  double interpolate(int run, int face, int variable) const {
    const double *upwind = &(run % 2 ? u_ : f_)[at(run < 2 ? face - 3 : face + 2, variable)];
    const int step = run < 2 ? variables : -variables,
              i = run * size_ + variables * face + variable;
    const double a = upwind[0], b = upwind[step], c = upwind[2 * step], d = upwind[3 * step],
                 e = upwind[4 * step];
    return (weights_[0][i] * (2 * a - 7 * b + 11 * c) + weights_[1][i] * (5 * c + 2 * d - b) +
            weights_[2][i] * (2 * c + 5 * d - e)) /
           6;
  }

  int cells_;
  Scheme scheme_;
  double dx_;
  int size_;
  Array u_, f_;
  std::array<Array, 3> weights_;
};

void draw(int cells, const std::string &path) {
  const int fine_cells = std::max(2000, 2 * cells);
  Tube fine(fine_cells, mapped);
  fine.run();
  demo::Plot whole("A shock meets a density wave", "x", "density");
  demo::Plot close("The waves behind the shock", "x", "density");
  demo::Plot weights("Z weights across the shock", "x", "weight");
  whole.add(std::to_string(fine_cells) + " cells", fine.density(-5, 5));
  close.add("fine", fine.density(0.5, 2.3), demo::Style::dashes);

  for (const auto &[scheme, name] :
       {std::pair{z, "Z"}, {jiang_shu, "JS"}, {mapped, "mapped"}, {yamaleev_carpenter, "YC"}}) {
    Tube tube(cells, scheme);
    tube.run();
    close.add(name, tube.density(0.5, 2.3));
    if (scheme != z) continue;
    whole.add(std::to_string(cells) + " cells, Z", tube.density(-5, 5), demo::Style::dots);
    weights.add("upwind", tube.weight(0, 2, 3)).add("central", tube.weight(1, 2, 3));
    weights.add("downwind", tube.weight(2, 2, 3));
  }
  demo::save_svg(path, {whole, close, weights});
  std::cout << "The picture is " << path << '\n';
}

void simulate(int argc, char **argv) {
  int cells = 300;
  std::string path = "weno.svg";
  demo::Options options("Runs Shu and Osher's shock problem with each of the four WENO5 schemes.");
  options.number("--cells", cells, 50, 4000, "cells along the tube");
  options.path("--picture", path, "the SVG file to write");
  options.parse(argc, argv);
  draw(cells, path);
}

} // namespace

int main(int argc, char **argv) { return demo::guard(argc, argv, simulate); }
