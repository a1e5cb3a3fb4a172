// The `main` of a demo that runs as one process.
#pragma once

#include <cstdio>
#include <exception>

#include "options.hpp"

namespace demo {

// Calls `program`, prints its help or its error, and returns the exit status.
inline int guard(int argc, char **argv, void (*program)(int, char **)) {
  try {
    program(argc, argv);
  } catch (const Help &help) {
    std::fputs(help.text.c_str(), stdout);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return dynamic_cast<const BadUsage *>(&error) ? 2 : 1;
  }
  return 0;
}

} // namespace demo
