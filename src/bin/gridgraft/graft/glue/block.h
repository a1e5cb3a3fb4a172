// Forced on the host's Block.C, so that a block's arrays come from gridgraft. arrays.cpp has the other end.
//
// The references are weak. In a program that is linked without them, the object uses the C library as before.

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include <cstdlib>
#include <cstring>

extern "C" {
__attribute__((weak)) void *gridgraft_block_alloc(size_t bytes, const char *caller);
__attribute__((weak)) bool gridgraft_block_is_fresh(const void *array, const char *caller);
__attribute__((weak)) bool gridgraft_block_free(void *array);
}

static inline void *graft_malloc(size_t bytes, const char *caller) {
  return gridgraft_block_alloc ? gridgraft_block_alloc(bytes, caller) : malloc(bytes);
}

static inline void *graft_calloc(size_t count, size_t size, const char *caller) {
  size_t bytes;
  const bool ours = gridgraft_block_alloc && !__builtin_mul_overflow(count, size, &bytes);
  return ours ? gridgraft_block_alloc(bytes, caller) : calloc(count, size);
}

// A fresh array is zero already, and takes no memory until it is written.
static inline void *graft_memset(void *array, int value, size_t bytes, const char *caller) {
  const bool is_fresh = gridgraft_block_is_fresh && gridgraft_block_is_fresh(array, caller);
  return is_fresh && value == 0 ? array : memset(array, value, bytes);
}

static inline void graft_free(void *array) {
  if (!gridgraft_block_free || !gridgraft_block_free(array)) free(array);
}

namespace std {
using ::graft_calloc;
using ::graft_free;
using ::graft_malloc;
using ::graft_memset;
}  // namespace std

#define malloc(bytes) graft_malloc(bytes, __FUNCTION__)
#define calloc(count, size) graft_calloc(count, size, __FUNCTION__)
#define memset(array, value, bytes) graft_memset(array, value, bytes, __FUNCTION__)
#define free(array) graft_free(array)
