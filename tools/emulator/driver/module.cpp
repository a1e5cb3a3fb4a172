// Modules, their functions, and launches.
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "../image.hpp"
#include "grid.hpp"
#include "memory.hpp"

namespace {

struct Module : Resource {
    void* library = nullptr;
    size_t shared_size = 0;
    std::map<std::string, Handle> functions;

    ~Module() override {
        if (library)
            dlclose(library);
    }

    // The library's thread-local block. The look-up of one of its variables makes it exist.
    void* shared_memory() const {
        void* block = dlsym(library, "emulator_shared_memory");
        dlinfo(library, RTLD_DI_TLS_DATA, &block);
        return block;
    }
};

struct Function : Resource {
    Function(const Module& module, const char* name, const emulator::Kernel& kernel)
        : module(module), name(name), kernel(kernel) {}

    const Module& module;
    const std::string name;
    const emulator::Kernel& kernel;
    unsigned dynamic_shared_limit = default_shared_size;
};

// The loader knows a library by its path, so each gets a new one.
void* open_library(const char* object, size_t length) {
    const char* directory = std::getenv("TMPDIR");
    std::string path = directory && *directory ? directory : "/tmp";
    path += "/gridgraft-module-XXXXXX";
    const int file = mkstemp(path.data());
    require(file >= 0, Status::out_of_memory, "cannot make a temporary file");
    const bool written = write(file, object, length) == ssize_t(length);
    close(file);
    void* library = written ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
    unlink(path.c_str());
    require(written, Status::out_of_memory, "cannot write a temporary file");
    if (!library)
        throw Failure{Status::invalid_image, dlerror()};
    return library;
}

size_t thread_local_size(const char* object) {
    ElfW(Ehdr) file;
    std::memcpy(&file, object, sizeof file);
    for (size_t i = 0; i < file.e_phnum; ++i) {
        ElfW(Phdr) segment;
        std::memcpy(&segment, object + file.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_TLS)
            return segment.p_memsz;
    }
    return 0;
}

std::unique_ptr<Module> load(const char* image) {
    require(image, Status::invalid_value, "the image is null");
    require(std::memcmp(image, &ImageHeader::expected_magic, sizeof ImageHeader::magic) == 0,
            Status::invalid_image, "the image is not from the emulator's NVRTC");
    ImageHeader header;
    std::memcpy(&header, image, sizeof header);
    require(header.architecture == driver().model.architecture, Status::no_binary_for_gpu,
            "the image is for another architecture");
    auto module = std::make_unique<Module>();
    module->library = open_library(image + sizeof header, header.length);
    module->shared_size = thread_local_size(image + sizeof header);
    return module;
}

Handle find_function(Module& module, const char* name) {
    require(name, Status::invalid_value, "the name is null");
    if (const auto known = module.functions.find(name); known != module.functions.end())
        return known->second;
    const auto* kernel = static_cast<const emulator::Kernel*>(
        dlsym(module.library, ("emulator_kernel_" + std::string(name)).c_str()));
    require(kernel, Status::not_found);
    require(dlsym(module.library, name), Status::not_found, "the kernel is not extern \"C\"");
    return module.functions[name] = add_handle(std::make_unique<Function>(module, name, *kernel));
}

std::string to_string(uint3 dim) {
    return std::to_string(dim.x) + "x" + std::to_string(dim.y) + "x" + std::to_string(dim.z);
}

void check_shape(const Function& function, uint3 grid, uint3 block) {
    const auto within = [](uint3 dim, uint3 most) {
        return dim.x && dim.y && dim.z && dim.x <= most.x && dim.y <= most.y && dim.z <= most.z;
    };
    const unsigned most = std::min(function.kernel.max_threads, emulator::max_block_threads);
    if (!within(grid, max_grid))
        throw Failure{Status::invalid_value,
                      function.name + " cannot have a grid of " + to_string(grid)};
    if (!within(block, {most, most, max_block_depth}) || block.x * block.y * block.z > most)
        throw Failure{Status::invalid_value, function.name + " cannot have blocks of " +
                                                 to_string(block) + "; its bound is " +
                                                 std::to_string(most) + " threads"};
}

int function_attribute(int attribute, const Function& function) {
    switch (attribute) {
    case 0: return function.kernel.max_threads; // MAX_THREADS_PER_BLOCK
    case 1:                                     // SHARED_SIZE_BYTES
    case 2:                                     // CONST_SIZE_BYTES
    case 3:                                     // LOCAL_SIZE_BYTES
    case 4: return 0;                           // NUM_REGS
    case 5:                                     // PTX_VERSION
    case 6: return driver().model.architecture; // BINARY_VERSION
    }
    throw unknown_attribute(attribute);
}

} // namespace

API cuModuleLoadData(Handle* module, const char* image) {
    return call_in_context(__func__, [&] { out(module) = add_handle(load(image)); });
}

API cuModuleUnload(Handle module) {
    return call_in_context(__func__, [&] {
        for (const auto& [name, function] : lookup_in_context<Module>(module).functions)
            driver().handles.erase(function);
        driver().handles.erase(module);
    });
}

API cuModuleGetFunction(Handle* function, Handle module, const char* name) {
    return call_in_context(__func__, [&] {
        out(function) = find_function(lookup_in_context<Module>(module), name);
    });
}

API cuFuncGetAttribute(int* value, int attribute, Handle function) {
    return call_in_context(__func__, [&] {
        out(value) = function_attribute(attribute, lookup<Function>(function));
    });
}

API cuFuncSetAttribute(Handle function, int attribute, int value) {
    return call_in_context(__func__, [&] {
        constexpr int max_dynamic_shared_size = 8, preferred_carveout = 9;
        Function& changed = lookup<Function>(function);
        if (attribute == max_dynamic_shared_size) {
            require(unsigned(value) <= driver().model.shared_kib << 10, Status::invalid_value,
                    "more dynamic shared memory than this GPU has");
            changed.dynamic_shared_limit = value;
        } else if (attribute != preferred_carveout)
            throw unknown_attribute(attribute);
    });
}

API cuFuncSetCacheConfig(Handle function, int /*config*/) {
    return call_in_context(__func__, [&] { lookup<Function>(function); });
}

API cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle function, int block_size,
                                                size_t /*dynamic_shared_size*/) {
    return call_in_context(__func__, [&] {
        check_shape(lookup<Function>(function), {1, 1, 1}, {unsigned(block_size), 1, 1});
        out(blocks) = std::min(driver().model.resident_threads / block_size, multiprocessor_blocks);
    });
}

API cuLaunchKernel(Handle handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z,
                   unsigned dynamic_shared_size, Handle stream, void** params, void** extra) {
    return call_in_context(__func__, [&] {
        const Function& function = lookup_in_context<Function>(handle);
        const uint3 grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
        check_stream(stream);
        check_shape(function, grid, block);
        require(!extra, Status::not_supported, "`extra` is not emulated");
        require(dynamic_shared_size <= function.dynamic_shared_limit, Status::invalid_value,
                "more dynamic shared memory than cuFuncSetAttribute has allowed");
        // Its arrays stand in for the dynamic memory, and the slack is for their padding.
        require(!dynamic_shared_size || function.module.shared_size <= dynamic_shared_size + 64,
                Status::invalid_value, "the shared arrays are larger than the launch has asked for");
        require(params && params[0], Status::invalid_value, "the kernel's parameter is missing");

        // The caller's copy need not be aligned.
        alignas(256) static char args[emulator::max_args_size];
        std::memcpy(args, params[0], function.kernel.args_size);
        run_grid({function.name.c_str(), function.kernel, grid, block, args,
                  function.module.shared_memory(), function.module.shared_size});
        check_overruns(function.name);
    });
}

// The attributes only allow overlaps, and the emulator has none.
struct LaunchConfig {
    uint3 grid, block;
    unsigned dynamic_shared_size;
    Handle stream;
};

API cuLaunchKernelEx(const LaunchConfig* config, Handle handle, void** params, void** extra) {
    const auto& [grid, block, shared_size, stream] = *config;
    const Status status = call(__func__, [] {
        require(driver().model.architecture >= 90, Status::not_supported, "kernels overlap only from sm_90 on");
    });
    if (status != Status::success)
        return status;
    return cuLaunchKernel(handle, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_size, stream,
                          params, extra);
}
