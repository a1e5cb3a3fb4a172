// Curves as CSV, with every digit, so that two runs can be compared.
#pragma once

#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "plot.hpp"

namespace demo {

// The curves share their x, which is the first column. `header` names all the columns.
inline void save_csv(const std::string &path, const std::string &header,
                     const std::vector<Curve> &curves) {
  std::ofstream csv(path);
  csv.precision(17);
  csv << header << '\n';
  for (size_t row = 0; row < curves[0].size(); row++) {
    csv << curves[0][row].x;
    for (const Curve &curve : curves) csv << ',' << curve.at(row).y;
    csv << '\n';
  }
  if (!csv.flush()) throw std::runtime_error("cannot write " + path);
}

} // namespace demo
