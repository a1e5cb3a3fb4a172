// The arguments of the host's routines for the waves' scalars. Each is a pointer. They are the grid, the input
// fields, the result's real and imaginary parts, and then integers.

#ifndef GRAFT_WAVE_CALL_H
#define GRAFT_WAVE_CALL_H

#include <math.h>
#include <stddef.h>

#include <algorithm>
#include <list>
#include <vector>

namespace graft {

typedef std::vector<double> Values;

// How a routine is told its points. The value is the number of arguments that this takes.
enum Grid {
  ONE_POINT = 3,  // x, y, z
  ON_BLOCK = 4,   // the extents, and three axes
  ON_SHELL = 34   // those, x, y and z as fields, and 9 first and 18 second derivatives of the axes by them
};

// One call. It owns the arrays that it puts in the place of the caller's. For one point it takes nothing from the heap.
class WaveCall {
 public:
  WaveCall(Grid grid, void *const *arguments, size_t count) : grid_(grid) {
    std::copy(arguments, arguments + count, arguments_);
  }

  void *const *arguments() const { return arguments_; }

  size_t points() const {
    const int *extents = static_cast<const int *>(arguments_[0]);
    return grid_ == ONE_POINT ? 1 : size_t(extents[0]) * extents[1] * extents[2];
  }

  // An input field, by its number among the fields.
  const double *input(int field) const { return static_cast<const double *>(arguments_[grid_ + field]); }

  // Gives the routine a copy of an input field, and returns that copy to be changed.
  double *replace(int field) {
    double *copy = &lone_copies_[field];
    if (grid_ != ONE_POINT) {
      copies_.push_back(Values(points()));
      copy = &copies_.back()[0];
    }
    std::copy(input(field), input(field) + points(), copy);
    arguments_[grid_ + field] = copy;
    return copy;
  }

 private:
  enum { MOST_ARGUMENTS = 77 };

  Grid grid_;
  void *arguments_[MOST_ARGUMENTS];
  double lone_copies_[MOST_ARGUMENTS];
  std::list<Values> copies_;
};

// A small block with no mirror, and fields in which no two values are alike.
class WaveTrial {
 public:
  // Enough for the widest stencil.
  enum { SIDE = 11, POINTS = SIDE * SIDE * SIDE };

  explicit WaveTrial(int field_count)
      : fields(field_count, Values(POINTS)), result(2 * POINTS), zeros_(POINTS), ones_(POINTS, 1), zero_(0) {
    const double corner[] = {1.1, -4.3, -1.2};
    for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= SIDE) {
      extents_[axis] = SIDE;
      for (int i = 0; i < SIDE; ++i) axes_[axis].push_back(corner[axis] + 0.25 * i);
      for (int at = 0; at < POINTS; ++at) positions_[axis].push_back(axes_[axis][at / stride % SIDE]);
    }
    for (int field = 0; field < field_count; ++field) {
      for (int at = 0; at < POINTS; ++at) fields[field][at] = 0.1 * sin((1.0 + field) * (2.0 + at) + field);
    }
  }

  // The arguments for the whole block, or for the one point `at`. A shell's axes are x, y and z themselves.
  std::vector<void *> arguments(Grid grid, int at = 0) {
    std::vector<void *> list;
    if (grid != ONE_POINT) list.push_back(extents_);
    for (int axis = 0; axis < 3 && grid != ONE_POINT; ++axis) list.push_back(&axes_[axis][0]);
    for (int axis = 0; axis < 3 && grid != ON_BLOCK; ++axis) list.push_back(&positions_[axis][at]);
    for (int n = 0; n < 9 + 18 && grid == ON_SHELL; ++n) list.push_back(n < 9 && n % 4 == 0 ? &ones_[0] : &zeros_[0]);
    for (size_t field = 0; field < fields.size(); ++field) list.push_back(&fields[field][at]);
    list.push_back(&result[at]);
    list.push_back(&result[POINTS + at]);
    // The symmetry, and the shell's patch.
    if (grid != ONE_POINT) list.push_back(&zero_);
    if (grid == ON_SHELL) list.push_back(&zero_);
    return list;
  }

  std::vector<Values> fields;
  // The real part, and then the imaginary one.
  Values result;

 private:
  int extents_[3];
  Values axes_[3], positions_[3], zeros_, ones_;
  int zero_;
};

}  // namespace graft

// FIRST_n(X) is X(0), ..., X(n - 1), for each length that the routines' lists of arguments have.
#define TEN(X, n) X(n##0), X(n##1), X(n##2), X(n##3), X(n##4), X(n##5), X(n##6), X(n##7), X(n##8), X(n##9)
#define FIRST_18(X) TEN(X, ), X(10), X(11), X(12), X(13), X(14), X(15), X(16), X(17)
#define FIRST_20(X) TEN(X, ), TEN(X, 1)
#define FIRST_28(X) FIRST_20(X), X(20), X(21), X(22), X(23), X(24), X(25), X(26), X(27)
#define FIRST_29(X) FIRST_28(X), X(28)
#define FIRST_50(X) FIRST_20(X), TEN(X, 2), TEN(X, 3), TEN(X, 4)
#define FIRST_51(X) FIRST_50(X), X(50)
#define FIRST_59(X) FIRST_51(X), X(51), X(52), X(53), X(54), X(55), X(56), X(57), X(58)
#define FIRST_60(X) FIRST_50(X), TEN(X, 5)
#define FIRST_76(X) FIRST_60(X), TEN(X, 6), X(70), X(71), X(72), X(73), X(74), X(75)
#define FIRST_77(X) FIRST_76(X), X(76)

#endif
