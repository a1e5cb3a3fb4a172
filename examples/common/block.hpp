// One block of cells, resident in the library. Each call of a legacy symbol is in this file.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "grid.hpp"
#include "gridgraft.h"

namespace demo {

constexpr int fields = GRIDGRAFT_BSSN_FIELDS;

// The fields at one cell. chi, the metric's diagonal and the lapse are stored minus one.
using Values = std::array<double, fields>;

// The library has printed the cause by the time that this throws.
inline void check(int status, const char *action) {
  if (status != 0) throw std::runtime_error(std::string("the library could not ") + action);
}

// Memory that the library reads and writes. It may be on a GPU, so the host never touches it.
using DeviceBuffer = std::unique_ptr<double, void (*)(double *)>;

inline DeviceBuffer device_buffer(size_t length) {
  DeviceBuffer buffer(gridgraft_buffer_alloc(length), gridgraft_buffer_free);
  check(!buffer, "allocate a device buffer");
  return buffer;
}

// A box of cells, and where its values start in a device buffer.
struct Segment {
  Box box;
  int offset;
};

// A block's states: its three latest times, and room for a stage or a time between them.
enum State { now, previous, earlier, scratch };

// The library keeps each state in a bank. The block's address is its tag, and a state's host
// arrays are the bank's key. After the first upload those arrays are only a name: the bank is
// the truth.
class Block {
public:
  Block(const Grid &grid, const Box &box) : grid(grid), box(box), extent_(box.size()) {
    // Left uninitialised, so that the pages which are never used take no memory.
    arrays_.reset(new double[keys_.size() * fields * box.cells()]);
    for (size_t state = 0; state < keys_.size(); state++)
      for (int field = 0; field < fields; field++)
        keys_[state][field] = &arrays_[(state * fields + field) * box.cells()];
    for (int axis : {0, 1, 2}) {
      for (int i = box.lo[axis]; i < box.hi[axis]; i++)
        coordinates_[axis].push_back((i + 0.5) * grid.spacing);
      faces_[axis] = grid.box().lo[axis] * grid.spacing;
      faces_[axis + 3] = grid.box().hi[axis] * grid.spacing;
    }
  }
  Block(const Block &) = delete;
  ~Block() { bssn_cuda_release_step_ctx(this); }

  const Grid grid;
  const Box box;

  // The arguments that name this block and its states.
  double **key(State state) { return keys_[state].data(); }
  int *extent() { return extent_.data(); }
  double *coordinates(int axis) { return coordinates_[axis].data(); }

  // Sets the state from a function that gives the Values at a Point.
  template <class Data> void fill(Data data) {
    box.for_each([&](Int3 cell) {
      const Values values = data(grid.centre(cell));
      for (int field = 0; field < fields; field++) key(now)[field][box.index(cell)] = values[field];
    });
    check(bssn_cuda_upload_resident_state_count(this, extent(), key(now), fields), "upload");
  }

  // One Runge-Kutta stage in vacuum. Level 0 has the radiative boundary, and the others keep their
  // outermost layer frozen.
  void substep(int level, int stage, double dt, State in, State out, bool constraints = false) {
    double time = 0, dissipation = 0.1, chi_floor = 1e-5 - 1;
    int radiative = level == 0, symmetry = grid.symmetry, skip_constraints = !constraints;
    int zero_matter = 1, keep_resident = 1, enforce_algebraic = !constraints;
    check(bssn_cuda_rk4_substep(this, extent(), coordinates(0), coordinates(1), coordinates(2),
                                key(in), key(out), nullptr, GRIDGRAFT_BSSN_SPEED,
                                GRIDGRAFT_BSSN_PARITY, faces_.data(), &dt, &time, &stage,
                                &radiative, &symmetry, &level, &dissipation, &skip_constraints,
                                &zero_matter, &keep_resident, &enforce_algebraic, &chi_floor),
          "take a substep");
  }

  // Makes `earlier`, where a step leaves its result, the newest state. No data moves.
  void rotate() { std::rotate(&keys_[now], &keys_[earlier], &keys_[scratch]); }

  // Puts the state halfway between `previous` and `now` in `scratch`, from 2 or 3 times.
  void interpolate_in_time(int sources) {
    check(bssn_cuda_prepare_inter_time_level(this, extent(), fields, key(now), key(previous),
                                             key(earlier), key(scratch), sources, 0),
          "interpolate in time");
  }

  // Interpolates to cells of the next finer level.
  void prolong(State state, const std::vector<Segment> &segments, double *device) {
    std::vector<int> table;
    for (const auto &[fine, offset] : segments) {
      const auto [i, j, k] = box.refined().relative(fine.lo);
      const auto [nx, ny, nz] = fine.size();
      table.insert(table.end(), {nx, ny, nz, nx * ny * nz, offset, i + 1, j + 1, k + 1, 1, 1, 1});
    }
    check(bssn_cuda_prolong_state_segments_to_device_buffer_for_host_views(
              this, key(state), fields, device, extent(), segments.size(), table.data(),
              GRIDGRAFT_BSSN_PARITY),
          "prolong");
  }

  // Interpolates to cells of the next coarser level.
  void restrict(State state, const std::vector<Segment> &segments, double *device) {
    std::vector<int> table;
    for (const auto &[coarse, offset] : segments) {
      const auto [i, j, k] = box.relative(coarse.refined().lo);
      const auto [nx, ny, nz] = coarse.size();
      table.insert(table.end(), {nx, ny, nz, nx * ny * nz, offset, i, j, k});
    }
    check(bssn_cuda_restrict_state_segments_to_device_buffer_for_host_views(
              this, key(state), fields, device, extent(), segments.size(), table.data(),
              GRIDGRAFT_BSSN_PARITY),
          "restrict");
  }

  void unpack_from_device(State state, const std::vector<Segment> &segments, double *device) {
    std::vector<int> table;
    for (const auto &[region, offset] : segments) {
      const auto [i, j, k] = box.relative(region.lo);
      const auto [nx, ny, nz] = region.size();
      table.insert(table.end(), {i, j, k, nx, ny, nz, nx * ny * nz, offset});
    }
    check(bssn_cuda_unpack_state_segments_from_device_buffer_for_host_views(
              this, key(state), fields, device, extent(), segments.size(), table.data()),
          "unpack from a device buffer");
  }

  void pack_to_host(State state, const Box &region, double *host) {
    const auto [i, j, k] = box.relative(region.lo);
    const auto [nx, ny, nz] = region.size();
    check(bssn_cuda_pack_state_batch_to_host_buffer_for_host_views(this, key(state), fields, host,
                                                                   extent(), i, j, k, nx, ny, nz),
          "pack to a host buffer");
  }

  void unpack_from_host(State state, const Box &region, double *host) {
    const auto [i, j, k] = box.relative(region.lo);
    const auto [nx, ny, nz] = region.size();
    check(bssn_cuda_unpack_state_batch_from_host_buffer_for_host_views(
              this, key(state), fields, host, extent(), i, j, k, nx, ny, nz),
          "unpack from a host buffer");
  }

  // Three fields at a point, from six cells on each axis. The key names just those three.
  std::array<double, 3> sample(Int3 which, Point point) {
    double *arrays[] = {key(now)[which[0]], key(now)[which[1]], key(now)[which[2]]};
    std::array<double, 9> parity;
    for (int i = 0; i < 9; i++) parity[i] = GRIDGRAFT_BSSN_PARITY[3 * which[i / 3] + i % 3];
    const auto [x, y, z] = grid.centre(box.lo);
    // On a lattice of a millionth of a cell, the point's place in any block is exact.
    const double h = grid.spacing, lattice = h * 0x1p-20;
    for (double &coordinate : point) coordinate = std::round(coordinate / lattice) * lattice;
    std::array<double, 3> values;
    check(bssn_cuda_interp_state_point3(this, extent(), which[0], which[1], which[2], x, y, z, h, h,
                                        h, point[0], point[1], point[2], 2 * ghost_width,
                                        grid.symmetry, arrays, parity.data(), values.data()),
          "interpolate to a point");
    return values;
  }

  // The Hamiltonian constraint at each cell. It comes from a substep, whose result is dropped.
  std::vector<double> hamiltonian(int level) {
    substep(level, 0, grid.spacing, now, scratch, true);
    std::array<double *, 7> constraints; // Hamiltonian, three of momentum, three of Gamma.
    std::vector<double> values(constraints.size() * box.cells());
    for (size_t i = 0; i < constraints.size(); i++) constraints[i] = &values[i * box.cells()];
    check(bssn_cuda_download_constraint_outputs(extent(), constraints.data()),
          "download the constraints");
    values.resize(box.cells());
    return values;
  }

private:
  Int3 extent_;
  std::array<std::vector<double>, 3> coordinates_;
  std::array<double, 6> faces_; // Of the whole level, so that faces between blocks are not special.
  std::unique_ptr<double[]> arrays_;
  std::array<std::array<double *, fields>, 4> keys_;
};

} // namespace demo
