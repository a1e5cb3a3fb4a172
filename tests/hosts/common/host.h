// What the test hosts share: checks, arrays between guard pages, a BSSN block and device memory.
#ifndef HOST_H
#define HOST_H

#include <gridgraft.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

// A failed check has a status of its own, as the library ends a process with 1.
enum { CHECK_FAILED = 3 };
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_ERROR(words) CHECK(strstr(gridgraft_last_error(), words))
__attribute__((noreturn)) void check_failed(const char* file, int line, const char* condition);

// Arrays that are freed together.

typedef enum { ON_HEAP, AFTER_GUARD_PAGE, BEFORE_GUARD_PAGE } Placement;

typedef struct {
    Placement placement;
    uint32_t seed;
    struct Allocation* latest;
} Arena;

void* arena_zeros(Arena* arena, size_t bytes);
// Values within 1/128 of zero. They are exact, so they do not depend on the floating-point mode.
double* arena_noise(Arena* arena, size_t count);
// Frees every array, and returns a digest of what they held.
uint64_t arena_free(Arena* arena);

// A block of the BSSN symbols, in the corner of an octant. Its address is its tag.

enum { FIELDS = GRIDGRAFT_BSSN_FIELDS, OCTANT = 2 };
typedef enum { VACUUM, MATTER, SCALAR, MAXWELL } Model;

typedef struct {
    int ex[3];
    size_t points;
    double* axes[3];
    double box[6];
    // The state, and the two keys that the stages go through.
    double* keys[3][GRIDGRAFT_BSSN_MAX_FIELDS];
    double* sources[10];
    Model model;
    int fields;
} Block;

void block_init(Block* block, Arena* arena, const int ex[3], Model model);
// These return the library's status.
int block_stage(Block* block, int stage, int level);
int block_step(Block* block, int level);
int block_upload(Block* block);
int block_download(Block* block, int key);
// Calls compute_rhs_bssn_ on the state's host arrays, and points `slopes` at the results.
int block_slopes(Block* block, Arena* arena, double* slopes[FIELDS]);
// Makes a block, takes a step and frees it. Returns the digest of the result, or 0 if a call failed.
uint64_t digest_of_a_step(const int ex[3]);
// Prints the digest of `block_slopes` on a cube. A failed call ends the process with status 1.
void print_digest_of_slopes(int extent);

// cuwh's curk4, under a name that C can call.
void step_rays(int, int, int, float*, float, float, float, float) __asm__("_Z5curk4iiiP5Stateffff");

// Calls symbols of every family on a block of these extents. Returns the digest of all arrays.
uint64_t workout(const int ex[3], Placement placement);

// Memory of GPU 0, straight from the driver.

bool runs_on_gpu(void);
double* device_copy(const double* values, size_t count);
// Copies the values back, and frees the device memory.
void device_return(double* values, double* copy, size_t count);

// The controls and the flags of the floating-point unit.
uint64_t float_state(void);

#ifdef __cplusplus
}
#endif

#endif
