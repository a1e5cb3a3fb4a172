// Start-up, settings, handles and errors.
#include "driver.hpp"

#include <pthread.h>
#include <strings.h>
#include <sys/mman.h>

#include <cstdio>
#include <mutex>
#include <sstream>

namespace {

std::mutex lock;
Driver* state; // Never freed: hosts call the driver while they exit.
bool forked;   // As on a GPU, the child of an initialised process has no driver.

Status report(const char* name, const std::function<void()>& body) {
    try {
        body();
        return Status::success;
    } catch (const Failure& failure) {
        if (!failure.reason.empty())
            std::fprintf(stderr, "emulator: %s: %s\n", name, failure.reason.c_str());
        return failure.status;
    }
}

long setting(const std::string& name, long fallback, long most) {
    const char* text = std::getenv(name.c_str());
    std::istringstream stream(text ? text : "");
    if ((stream >> std::ws).eof())
        return fallback;
    long value;
    std::string rest;
    if (!(stream >> value) || stream >> rest || value < 0 || value > most)
        throw Failure{Status::invalid_value, name + " is '" + text + "', not a number from 0 to " +
                                                 std::to_string(most)};
    return value;
}

Model chosen_model() {
    const char* name = std::getenv("GRIDGRAFT_EMULATOR_GPU");
    std::string known;
    for (const Model& model : models) {
        if (!name || !*name || strcasecmp(name, model.name) == 0)
            return model;
        known += std::string(" ") + model.name;
    }
    throw Failure{Status::invalid_value,
                  std::string("GRIDGRAFT_EMULATOR_GPU is '") + name + "', not one of:" + known};
}

void initialise() {
    const Model model = chosen_model();
    const int count = setting("GRIDGRAFT_EMULATOR_DEVICES", 1, 8);
    const size_t memory_size = setting("GRIDGRAFT_EMULATOR_MEMORY_MIB", 8192, 1 << 20) << 20;
    require(count > 0, Status::no_device);
    state = new Driver{model, {}, {}};
    for (int ordinal = 0; ordinal < count; ++ordinal)
        state->devices.push_back({ordinal, pkey_alloc(0, PKEY_DISABLE_ACCESS), memory_size});
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

struct Description {
    const char *name, *text;
};

Description describe(Status status) {
    using S = Status;
    switch (status) {
    case S::success: return {"CUDA_SUCCESS", "no error"};
    case S::invalid_value: return {"CUDA_ERROR_INVALID_VALUE", "invalid argument"};
    case S::out_of_memory: return {"CUDA_ERROR_OUT_OF_MEMORY", "out of memory"};
    case S::not_initialized: return {"CUDA_ERROR_NOT_INITIALIZED", "initialization error"};
    case S::no_device: return {"CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"};
    case S::invalid_device: return {"CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"};
    case S::invalid_image: return {"CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"};
    case S::invalid_context: return {"CUDA_ERROR_INVALID_CONTEXT", "invalid device context"};
    case S::no_binary_for_gpu: return {"CUDA_ERROR_NO_BINARY_FOR_GPU", "no image for the device"};
    case S::invalid_handle: return {"CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"};
    case S::not_found: return {"CUDA_ERROR_NOT_FOUND", "named symbol not found"};
    case S::illegal_address: return {"CUDA_ERROR_ILLEGAL_ADDRESS", "illegal memory access"};
    case S::context_is_destroyed: return {"CUDA_ERROR_CONTEXT_IS_DESTROYED", "context destroyed"};
    case S::launch_failed: return {"CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"};
    case S::not_supported: return {"CUDA_ERROR_NOT_SUPPORTED", "operation not supported"};
    }
    throw Failure{S::invalid_value};
}

} // namespace

Driver& driver() { return *state; }

Handle add_handle(std::unique_ptr<Resource> resource) {
    static Handle next = 0x1000; // Clear of the default streams.
    resource->device = &current_device();
    state->handles[next] = std::move(resource);
    return next++;
}

Status call(const char* name, const std::function<void()>& body) {
    if (forked)
        return Status::not_initialized;
    const std::lock_guard guard(lock);
    return state ? report(name, body) : Status::not_initialized;
}

Status call_in_context(const char* name, const std::function<void()>& body) {
    return call(name, [&] {
        current_device();
        body();
    });
}

API cuInit(unsigned flags) {
    if (forked)
        return Status::not_initialized;
    const std::lock_guard guard(lock);
    return report(__func__, [&] {
        require(flags == 0, Status::invalid_value, "the flags are not 0");
        if (!state)
            initialise();
    });
}

API cuDriverGetVersion(int* version) {
    return report(__func__, [&] {
        out(version) = setting("GRIDGRAFT_EMULATOR_DRIVER_VERSION", 13000, 99999);
    });
}

// A real NVRTC asks for the driver's cache of kernels, and does without.
API cuGetExportTable(const void** /*table*/, const void* /*name*/) { return Status::not_supported; }

API cuGetErrorName(Status status, const char** name) {
    return report(__func__, [&] { out(name) = describe(status).name; });
}

API cuGetErrorString(Status status, const char** text) {
    return report(__func__, [&] { out(text) = describe(status).text; });
}
