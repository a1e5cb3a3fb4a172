// Allocations, and who may touch them.
#pragma once

#include "driver.hpp"

// Fills memory that nobody has written. As a float or a double, it is a NaN.
constexpr unsigned char poison = 0xff;

// While one lives, this thread may touch the plain memory of one device, or of all.
class DeviceAccess {
  public:
    explicit DeviceAccess(const Device* only = nullptr);
    DeviceAccess(const DeviceAccess&) = delete;
    ~DeviceAccess();
};

// Memory between two guard pages. It ends as near the second as its alignment allows.
class Allocation {
  public:
    enum class Kind { device, managed, pinned };

    Allocation(Device& owner, Kind kind, size_t size);
    Allocation(const Allocation&) = delete;
    ~Allocation();

    // Whether something wrote in the gaps that the guard pages leave. Poisons the gaps again.
    bool take_overrun();

    Device& device;
    const Kind kind;
    const size_t size;
    Address start;

  private:
    unsigned char* mapping;
    size_t mapping_size;
};

// The allocation that holds `address`, or null for the host's own memory.
const Allocation* allocation_at(Address address);
// Fails if the kernel that just ran wrote beside an allocation.
void check_overruns(const std::string& kernel);
void free_memory_of(const Device& device);
