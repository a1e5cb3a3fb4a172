#include "memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace {

using Kind = Allocation::Kind;

constexpr size_t alignment = 256;

size_t page_size() { return sysconf(_SC_PAGESIZE); }
size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// By start address. Never freed: hosts call the driver while they exit.
auto& allocations = *new std::map<Address, std::unique_ptr<Allocation>>;

void set_rights(const Device* only, unsigned rights) {
    for (const Device& device : driver().devices)
        if (device.protection_key >= 0 && (!only || only == &device))
            pkey_set(device.protection_key, rights);
}

bool restore_poison(unsigned char* begin, unsigned char* end) {
    // Bytes that equal their neighbours are all the same.
    if (begin == end || (*begin == poison && std::memcmp(begin, begin + 1, end - begin - 1) == 0))
        return false;
    std::fill(begin, end, poison);
    return true;
}

Status allocate(const char* name, Address* address, Kind kind, size_t size, Handle stream = 0) {
    return call_in_context(name, [&] {
        check_stream(stream);
        require(size > 0, Status::invalid_value, "the size is 0");
        auto allocation = std::make_unique<Allocation>(current_device(), kind, size);
        out(address) = allocation->start;
        allocations[*address] = std::move(allocation);
    });
}

Status release(const char* name, Address address, bool pinned, Handle stream = 0) {
    return call_in_context(name, [&] {
        check_stream(stream);
        if (!address)
            return;
        const auto entry = allocations.find(address);
        require(entry != allocations.end() && (entry->second->kind == Kind::pinned) == pinned,
                Status::invalid_value, "no allocation of this kind starts at the address");
        allocations.erase(entry);
    });
}

template <class T> void store(void* place, T value) { out(static_cast<T*>(place)) = value; }

void pointer_attribute(void* value, int attribute, Address address) {
    constexpr int no_type = 0, host_type = 1, device_type = 2, no_ordinal = -2;
    const Allocation* owner = allocation_at(address);
    const auto is = [&](Kind kind) { return owner && owner->kind == kind; };
    switch (attribute) {
    case 1: // CONTEXT
        return store(value, owner ? &owner->device : nullptr);
    case 2: // MEMORY_TYPE
        return store(value, !owner ? no_type : is(Kind::pinned) ? host_type : device_type);
    case 3: // DEVICE_POINTER
        return store<Address>(value, owner ? address : 0);
    case 4: // HOST_POINTER
        return store<Address>(value, is(Kind::pinned) || is(Kind::managed) ? address : 0);
    case 8: // IS_MANAGED
        return store<unsigned>(value, is(Kind::managed));
    case 9: // DEVICE_ORDINAL
        return store(value, owner ? owner->device.ordinal : no_ordinal);
    case 11: // RANGE_START_ADDR
        return store<Address>(value, owner ? owner->start : 0);
    case 12: // RANGE_SIZE
        return store<size_t>(value, owner ? owner->size : 0);
    }
    throw unknown_attribute(attribute);
}

} // namespace

DeviceAccess::DeviceAccess(const Device* only) { set_rights(only, 0); }
DeviceAccess::~DeviceAccess() { set_rights(nullptr, PKEY_DISABLE_ACCESS); }

Allocation::Allocation(Device& owner, Kind kind, size_t size)
    : device(owner), kind(kind), size(size) {
    const bool on_device = kind == Kind::device;
    require(size <= (on_device ? device.memory_size - device.memory_used : PTRDIFF_MAX),
            Status::out_of_memory);
    const size_t page = page_size(), usable = round_up(size, page);
    mapping_size = usable + 2 * page;
    void* pages = mmap(nullptr, mapping_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED, Status::out_of_memory);
    mapping = static_cast<unsigned char*>(pages);
    const int key = on_device ? device.protection_key : -1;
    if (pkey_mprotect(mapping + page, usable, PROT_READ | PROT_WRITE, key) != 0) {
        munmap(mapping, mapping_size);
        throw Failure{Status::out_of_memory};
    }
    const DeviceAccess access;
    std::memset(mapping + page, poison, usable);
    start = Address(mapping) + page + usable - round_up(size, alignment);
    device.memory_used += on_device ? size : 0;
}

Allocation::~Allocation() {
    device.memory_used -= kind == Kind::device ? size : 0;
    munmap(mapping, mapping_size);
}

bool Allocation::take_overrun() {
    unsigned char* data = mapping + (start - Address(mapping));
    const bool before = restore_poison(mapping + page_size(), data);
    const bool after = restore_poison(data + size, data + round_up(size, alignment));
    return before || after;
}

const Allocation* allocation_at(Address address) {
    const auto next = allocations.upper_bound(address);
    if (next == allocations.begin())
        return nullptr;
    const Allocation& allocation = *std::prev(next)->second;
    return address - allocation.start < allocation.size ? &allocation : nullptr;
}

void check_overruns(const std::string& kernel) {
    const DeviceAccess access;
    for (auto& [start, allocation] : allocations)
        if (allocation->take_overrun())
            throw Failure{Status::illegal_address, kernel + " wrote beside an allocation of " +
                                                       std::to_string(allocation->size) + " bytes"};
}

void free_memory_of(const Device& device) {
    for (auto entry = allocations.begin(); entry != allocations.end();)
        entry = &entry->second->device == &device ? allocations.erase(entry) : std::next(entry);
}

API cuMemAlloc_v2(Address* address, size_t size) {
    return allocate(__func__, address, Kind::device, size);
}

API cuMemAllocAsync(Address* address, size_t size, Handle stream) {
    return allocate(__func__, address, Kind::device, size, stream);
}

API cuMemAllocManaged(Address* address, size_t size, unsigned /*flags*/) {
    return allocate(__func__, address, Kind::managed, size);
}

API cuMemHostAlloc(Address* address, size_t size, unsigned /*flags*/) {
    return allocate(__func__, address, Kind::pinned, size);
}

API cuMemAllocHost_v2(Address* address, size_t size) {
    return allocate(__func__, address, Kind::pinned, size);
}

API cuMemFree_v2(Address address) { return release(__func__, address, false); }

API cuMemFreeAsync(Address address, Handle stream) {
    return release(__func__, address, false, stream);
}

API cuMemFreeHost(Address address) { return release(__func__, address, true); }

API cuMemGetInfo_v2(size_t* free, size_t* total) {
    return call_in_context(__func__, [&] {
        out(total) = current_device().memory_size;
        out(free) = *total - current_device().memory_used;
    });
}

API cuMemGetAddressRange_v2(Address* start, size_t* size, Address address) {
    return call_in_context(__func__, [&] {
        const Allocation* allocation = allocation_at(address);
        require(allocation, Status::not_found);
        if (start)
            *start = allocation->start;
        if (size)
            *size = allocation->size;
    });
}

API cuMemHostGetDevicePointer_v2(Address* device_address, Address address, unsigned /*flags*/) {
    return call_in_context(__func__, [&] {
        const Allocation* allocation = allocation_at(address);
        require(allocation && allocation->kind == Kind::pinned, Status::invalid_value);
        out(device_address) = address;
    });
}

API cuPointerGetAttribute(void* value, int attribute, Address address) {
    return call(__func__, [&] {
        require(allocation_at(address), Status::invalid_value);
        pointer_attribute(value, attribute, address);
    });
}

API cuPointerGetAttributes(unsigned count, const int* attributes, void** values, Address address) {
    return call(__func__, [&] {
        require(attributes && values, Status::invalid_value, "a list is null");
        for (unsigned i = 0; i < count; ++i)
            pointer_attribute(values[i], attributes[i], address);
    });
}
