// Nested levels around the origin, evolved with Berger and Oliger's subcycling in time.
// Each level has half the spacing and half the width of the one before. Level 0 is the coarsest.
#pragma once

#include <cmath>
#include <deque>
#include <optional>
#include <string>

#include "options.hpp"
#include "transfer.hpp"

namespace demo {

// A level's interior must hold the next finer level, and the prolongation's stencil around that.
constexpr int smallest_reach = 2 * (buffer_width + ghost_width);

struct Layout {
  int levels;
  Int3 reach; // Cells from the origin to a face, on each level.
  double finest_spacing;
  int symmetry;
  double longest_step; // Coarser levels do not subcycle. The shift's damping needs less than 1.39.
  double end_time;
};

struct Level {
  Level(int index, const Grid &grid, Level *coarser)
      : index(index), block(grid, grid.held(ranks::me)), ghosts(block) {
    if (!coarser) return;
    prolongation.emplace(coarser->block, block, shell(grid.box(), grid.interior()));
    restriction.emplace(block, coarser->block, std::vector{grid.covered()});
  }

  // One Runge-Kutta step. The stages take turns in the two states that are no longer needed.
  void step(double dt) {
    const State states[] = {now, scratch, earlier, scratch, earlier};
    for (int stage = 0; stage < 4; stage++) {
      block.substep(index, stage, dt, states[stage], states[stage + 1]);
      ghosts.run(states[stage + 1]);
    }
    block.rotate();
    steps_taken++;
  }

  bool owns(Point point) const {
    return block.grid.owned(ranks::me).contains(block.grid.cell_at(point));
  }

  const int index;
  Block block;
  GhostExchange ghosts;
  std::optional<Interpolation> prolongation, restriction; // From and to the coarser level.
  bool subcycles = false; // Whether it takes two steps for each of the coarser level's.
  long steps_taken = 0;
};

class Mesh {
public:
  // `data` gives the initial Values at a Point.
  template <class Data> Mesh(const Layout &layout, Data data) : end_time_(layout.end_time) {
    // With a spacing of few bits every coordinate is exact, so all blocks see the same spacing.
    const double finest_spacing = std::round(layout.finest_spacing * 0x1p24) * 0x1p-24;
    Grid grid{layout.reach, 0, layout.symmetry, {}};
    grid.blocks = split(grid.box(), ranks::count);
    for (int axis : {0, 1, 2})
      if (grid.box().size()[axis] < grid.blocks[axis] * ghost_width)
        throw BadUsage(std::to_string(ranks::count) + " ranks would leave blocks thinner than " +
                       "their ghosts. Use fewer ranks, or a higher --resolution.");

    for (int index = 0; index < layout.levels; index++) {
      grid.spacing = std::ldexp(finest_spacing, layout.levels - 1 - index);
      levels_.emplace_back(index, grid, index > 0 ? &levels_.back() : nullptr).block.fill(data);
    }

    const double courant = 0.5, rounding = 1 + 1e-5;
    double dt = courant * finest_spacing;
    for (int index = layout.levels - 1; index > 0; index--)
      if (2 * dt <= layout.longest_step * rounding) {
        levels_[index].subcycles = true;
        dt *= 2;
      }
    steps_ = std::ceil(end_time_ / (dt * rounding));
  }

  // The steps of level 0 that reach the end time.
  int steps() const { return steps_; }
  double time() const { return end_time_ * levels_[0].steps_taken / steps_; }

  // Takes one step of level 0. A GPU may still be at work on return: see `wait`.
  void step() { advance(0, end_time_ / steps_); }

  // Returns when the library's work is done, since reading one cell has to wait for it.
  void wait() {
    Block &block = levels_[0].block;
    const auto [i, j, k] = block.box.lo;
    Values values;
    block.pack_to_host(now, {{i, j, k}, {i + 1, j + 1, k + 1}}, values.data());
  }

  // Cells times Runge-Kutta stages so far, on all ranks. Ghosts do not count.
  double point_substeps() const {
    double total = 0;
    for (const Level &level : levels_)
      total += 4.0 * level.steps_taken * level.block.grid.box().cells();
    return total;
  }

  Level &finest() { return levels_.back(); }

  // The finest level that has a point in its interior.
  Level &level_at(Point point) {
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level)
      if (const Grid &grid = level->block.grid; grid.interior().contains(grid.cell_at(point)))
        return *level;
    throw std::runtime_error("a point to measure lies outside the mesh");
  }

  // Three fields at a point. All ranks call this together, and all get the answer.
  std::array<double, 3> sample(Int3 which, Point point) {
    Level &level = level_at(point);
    std::array<double, 3> values{};
    if (level.owns(point)) values = level.block.sample(which, point);
    ranks::merge(values.data(), values.size());
    return values;
  }

private:
  // Steps a level, and then brings the finer ones to the same time.
  void advance(size_t index, double dt) {
    Level &level = levels_[index];
    level.step(dt);
    if (index + 1 == levels_.size()) return;

    Level &finer = levels_[index + 1];
    if (finer.subcycles) {
      dt /= 2;
      advance(index + 1, dt);
      level.block.interpolate_in_time(level.steps_taken == 1 ? 2 : 3);
      finer.prolongation->run(scratch);
    }
    advance(index + 1, dt);
    finer.restriction->run(now);
    finer.prolongation->run(now);
  }

  std::deque<Level> levels_; // A deque never moves its items, so the blocks keep their tags.
  double end_time_;
  int steps_;
};

} // namespace demo
