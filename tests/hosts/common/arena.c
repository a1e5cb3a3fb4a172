#include <sys/mman.h>
#include <unistd.h>

#include "host.h"

void check_failed(const char* file, int line, const char* condition) {
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
    _exit(CHECK_FAILED);
}

// An array, in room that is as large or larger.
struct Allocation {
    unsigned char *array, *room;
    size_t bytes, room_bytes;
    struct Allocation* earlier;
};

// Fills the rest of an array's pages. Eight of these are a NaN.
enum { FILLER = 0xff };

static size_t page(void) { return sysconf(_SC_PAGESIZE); }

void* arena_zeros(Arena* arena, size_t bytes) {
    struct Allocation* new = malloc(sizeof *new);
    *new = (struct Allocation){.bytes = bytes, .room_bytes = bytes, .earlier = arena->latest};
    if (arena->placement == ON_HEAP) {
        new->room = malloc(bytes);
    } else {
        new->room_bytes = (bytes + page() - 1) / page() * page();
        unsigned char* pages =
            mmap(NULL, new->room_bytes + 2 * page(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(pages != MAP_FAILED);
        new->room = pages + page();
        CHECK(mprotect(new->room, new->room_bytes, PROT_READ | PROT_WRITE) == 0);
        memset(new->room, FILLER, new->room_bytes);
    }
    new->array = new->room + (arena->placement == BEFORE_GUARD_PAGE ? new->room_bytes - bytes : 0);
    arena->latest = new;
    return memset(new->array, 0, bytes);
}

double* arena_noise(Arena* arena, size_t count) {
    double* values = arena_zeros(arena, count * sizeof *values);
    for (size_t i = 0; i < count; ++i) {
        arena->seed = arena->seed * 1664525 + 1013904223;
        values[i] = ((int)(arena->seed >> 16) - 0x8000) * 0x1p-22;
    }
    return values;
}

uint64_t arena_free(Arena* arena) {
    uint64_t digest = 1;
    for (struct Allocation* old; (old = arena->latest); free(old)) {
        arena->latest = old->earlier;
        for (size_t at = 0; at < old->bytes; at += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, old->array + at, sizeof word);
            digest = (digest ^ word) * 0x100000001b3;
        }
        if (arena->placement == ON_HEAP) {
            free(old->room);
            continue;
        }
        const unsigned char* gap = old->array == old->room ? old->room + old->bytes : old->room;
        for (size_t at = 0; at < old->room_bytes - old->bytes; ++at)
            CHECK(gap[at] == FILLER);
        munmap(old->room - page(), old->room_bytes + 2 * page());
    }
    return digest;
}
