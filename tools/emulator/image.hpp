// The emulator's CUBIN: this header, then a shared object.
#pragma once

#include <cstdint>

struct ImageHeader {
    static constexpr std::uint32_t expected_magic = 0x554d4547; // "GEMU"

    std::uint32_t magic;
    std::uint32_t architecture; // 90 for sm_90
    std::uint64_t length;       // of the shared object
};
