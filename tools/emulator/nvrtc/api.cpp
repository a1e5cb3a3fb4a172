// The entry points of libnvrtc.
#include <cstring>

#include "compiler.hpp"

#define API extern "C" __attribute__((visibility("default")))

namespace {

template <class Action> Result read(const Program* program, const void* out, Action action) {
    if (!program)
        return Result::invalid_program;
    if (!out)
        return Result::invalid_input;
    action();
    return Result::success;
}

} // namespace

API Result nvrtcVersion(int* major, int* minor) {
    if (!major || !minor)
        return Result::invalid_input;
    *major = 13;
    *minor = 0;
    return Result::success;
}

API Result nvrtcCreateProgram(Program** program, const char* source, const char* name,
                              int header_count, const char* const* headers,
                              const char* const* header_names) {
    if (!program)
        return Result::invalid_program;
    if (!source || header_count < 0 || (header_count > 0 && !(headers && header_names)))
        return Result::invalid_input;
    *program = new Program{name ? name : "default_program", source, {}, {}, {}};
    for (int i = 0; i < header_count; ++i)
        (*program)->headers[header_names[i]] = headers[i];
    return Result::success;
}

API Result nvrtcDestroyProgram(Program** program) {
    if (!program || !*program)
        return Result::invalid_program;
    delete *program;
    *program = nullptr;
    return Result::success;
}

API Result nvrtcCompileProgram(Program* program, int count, const char* const* options) {
    if (!program)
        return Result::invalid_program;
    if (count < 0 || (count > 0 && !options))
        return Result::invalid_input;
    return compile(*program, {options, options + count});
}

API Result nvrtcGetProgramLogSize(const Program* program, size_t* size) {
    return read(program, size, [&] { *size = program->log.size() + 1; });
}

API Result nvrtcGetProgramLog(const Program* program, char* log) {
    return read(program, log, [&] { std::strcpy(log, program->log.c_str()); });
}

API Result nvrtcGetCUBINSize(const Program* program, size_t* size) {
    return read(program, size, [&] { *size = program->cubin.size(); });
}

API Result nvrtcGetCUBIN(const Program* program, char* cubin) {
    return read(program, cubin, [&] { program->cubin.copy(cubin, program->cubin.size()); });
}

API const char* nvrtcGetErrorString(Result result) {
    switch (result) {
    case Result::success: return "NVRTC_SUCCESS";
    case Result::invalid_input: return "NVRTC_ERROR_INVALID_INPUT";
    case Result::invalid_program: return "NVRTC_ERROR_INVALID_PROGRAM";
    case Result::invalid_option: return "NVRTC_ERROR_INVALID_OPTION";
    case Result::compilation: return "NVRTC_ERROR_COMPILATION";
    case Result::internal: return "NVRTC_ERROR_INTERNAL_ERROR";
    }
    return "NVRTC_ERROR unknown";
}
