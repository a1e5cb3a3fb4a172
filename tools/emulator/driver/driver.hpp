// The state of the emulated driver, and the boundary that its entry points share.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "../device/kernel.hpp"
#include "model.hpp"

#define API extern "C" __attribute__((visibility("default"))) Status

// The values of CUresult.
enum class Status {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    not_initialized = 3,
    no_device = 100,
    invalid_device = 101,
    invalid_image = 200,
    invalid_context = 201,
    no_binary_for_gpu = 209,
    invalid_handle = 400,
    not_found = 500,
    illegal_address = 700,
    context_is_destroyed = 709,
    launch_failed = 719,
    not_supported = 801,
};

// Ends a call. A misuse of the driver has a reason, which is printed. An ordinary outcome has none.
struct Failure {
    Status status;
    std::string reason = {};
};

inline void require(bool condition, Status status, const char* reason = "") {
    if (!condition)
        throw Failure{status, reason};
}

inline Failure unknown_attribute(int attribute) {
    return {Status::not_supported, "attribute " + std::to_string(attribute) + " is not emulated"};
}

// The place where a call stores a result.
template <class T> T& out(T* pointer) {
    require(pointer, Status::invalid_value, "the pointer for a result is null");
    return *pointer;
}

constexpr uint3 max_grid = {0x7fffffff, 65535, 65535};
constexpr unsigned max_block_depth = 64;
constexpr unsigned multiprocessor_blocks = 32;

// A device and its primary context, which is its only one. A CUcontext points to one of these.
struct Device {
    int ordinal;
    int protection_key; // -1 where the processor has none to give
    size_t memory_size;
    size_t memory_used = 0;
    int retain_count = 0;
};

// What a handle stands for: a stream, an event, a module or a function.
struct Resource {
    Device* device = nullptr;
    Resource() = default;
    Resource(const Resource&) = delete;
    virtual ~Resource() = default;
};

// Handles are never used twice, so a stale one is always caught.
using Handle = std::uintptr_t;
using Address = std::uintptr_t;

struct Driver {
    Model model;
    std::vector<Device> devices;
    std::map<Handle, std::unique_ptr<Resource>> handles;
};

// These need the driver's lock, which `call` takes.
Driver& driver();
Device& device_at(int ordinal);
Device& current_device();
Handle add_handle(std::unique_ptr<Resource> resource);
void check_stream(Handle stream);

template <class T> T& lookup(Handle handle) {
    const auto entry = driver().handles.find(handle);
    T* resource = entry == driver().handles.end() ? nullptr : dynamic_cast<T*>(entry->second.get());
    require(resource, Status::invalid_handle, "the handle is stale or of another kind");
    return *resource;
}

template <class T> T& lookup_in_context(Handle handle) {
    const Device& device = current_device();
    T& resource = lookup<T>(handle);
    require(resource.device == &device, Status::invalid_handle, "the handle is another context's");
    return resource;
}

// Runs the body of the entry point `name` alone, on an initialised driver.
Status call(const char* name, const std::function<void()>& body);
// Likewise, and the thread must have a current context.
Status call_in_context(const char* name, const std::function<void()>& body);
