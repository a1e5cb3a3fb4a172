// Turns CUDA C++ into an image, with the host's compiler.
#pragma once

#include <map>
#include <string>
#include <vector>

struct Program {
    std::string name, source;
    std::map<std::string, std::string> headers;
    std::string log, cubin;
};

// The values of nvrtcResult.
enum class Result {
    success = 0,
    invalid_input = 3,
    invalid_program = 4,
    invalid_option = 5,
    compilation = 6,
    internal = 11,
};

// Fills the program's log and, on success, its CUBIN.
Result compile(Program& program, const std::vector<std::string>& options);
