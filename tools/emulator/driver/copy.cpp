// Copies and fills.
#include <algorithm>
#include <cstring>

#include "memory.hpp"

namespace {

enum class Side { host, device, either };

// Checks that `size` bytes at `address` lie on `side`, and within one allocation if in any.
void* checked(const std::string& role, Address address, size_t size, Side side) {
    const auto refuse = [&](const std::string& why) {
        throw Failure{Status::invalid_value, "the " + role + " " + why};
    };
    const Allocation* allocation = allocation_at(address);
    if (!address)
        refuse("is null");
    if (!allocation && side == Side::device)
        refuse("is in no allocation");
    if (allocation && allocation->kind == Allocation::Kind::device && side == Side::host)
        refuse("is device memory, not the host's");
    if (allocation && size > allocation->size - (address - allocation->start))
        refuse("of " + std::to_string(size) + " bytes at offset " +
               std::to_string(address - allocation->start) + " overruns an allocation of " +
               std::to_string(allocation->size));
    return reinterpret_cast<void*>(address);
}

Status copy(const char* name, Address to, Side to_side, Address from, Side from_side, size_t size,
            Handle stream = 0) {
    return call_in_context(name, [&] {
        check_stream(stream);
        if (size == 0)
            return;
        void* destination = checked("destination", to, size, to_side);
        const void* source = checked("source", from, size, from_side);
        require(to == from || std::max(to, from) - std::min(to, from) >= size,
                Status::invalid_value, "the source and the destination overlap");
        const DeviceAccess access;
        std::memmove(destination, source, size);
    });
}

template <class T>
Status fill(const char* name, Address to, T value, size_t count, Handle stream = 0) {
    return call_in_context(name, [&] {
        check_stream(stream);
        if (count == 0)
            return;
        require(to % sizeof(T) == 0, Status::invalid_value, "the destination is misaligned");
        require(count <= SIZE_MAX / sizeof(T), Status::invalid_value, "the count overflows");
        void* destination = checked("destination", to, count * sizeof(T), Side::device);
        const DeviceAccess access;
        std::fill_n(static_cast<T*>(destination), count, value);
    });
}

} // namespace

#define COPY(name, async_name, to_side, from_side)                                                 \
    API name(Address to, Address from, size_t size) {                                              \
        return copy(__func__, to, Side::to_side, from, Side::from_side, size);                     \
    }                                                                                              \
    API async_name(Address to, Address from, size_t size, Handle stream) {                         \
        return copy(__func__, to, Side::to_side, from, Side::from_side, size, stream);             \
    }
COPY(cuMemcpy, cuMemcpyAsync, either, either)
COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, device, host)
COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, host, device)
COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, device, device)

// A CUDA_MEMCPY2D, and each of its ends.
struct Rows {
    size_t x, y;
    unsigned kind;
    Address host, device, array;
    size_t pitch;
};
struct RowCopy {
    Rows from, to;
    size_t bytes, rows;
};

// Rows that span two allocations are refused without a word, since the caller cannot know of them.
API cuMemcpy2DAsync_v2(const RowCopy* job, Handle stream) {
    constexpr unsigned unified = 4;
    Status status = call_in_context(__func__, [&] {
        for (const Rows& end : {job->from, job->to}) {
            require(end.kind == unified && !end.x && !end.y, Status::not_supported,
                    "only unified addresses with no offset are emulated");
            require(end.pitch >= job->bytes, Status::invalid_value, "the rows overlap");
            const Address last = end.device + (job->rows - 1) * end.pitch;
            require(allocation_at(end.device) == allocation_at(last), Status::invalid_value);
        }
    });
    for (size_t row = 0; row < job->rows && status == Status::success; ++row)
        status = copy(__func__, job->to.device + row * job->to.pitch, Side::either,
                      job->from.device + row * job->from.pitch, Side::either, job->bytes, stream);
    return status;
}

#define FILL(name, async_name, T)                                                                  \
    API name(Address to, T value, size_t count) { return fill(__func__, to, value, count); }       \
    API async_name(Address to, T value, size_t count, Handle stream) {                             \
        return fill(__func__, to, value, count, stream);                                           \
    }
FILL(cuMemsetD8_v2, cuMemsetD8Async, std::uint8_t)
FILL(cuMemsetD32_v2, cuMemsetD32Async, std::uint32_t)
