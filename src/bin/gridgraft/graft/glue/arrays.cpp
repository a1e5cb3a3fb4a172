// Allocates the blocks' arrays, and keeps the list of them.

#include "arrays.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include <map>

#include "gridgraft/amss_arrays.h"

// The host's.
#include "macrodef.h"

#ifndef ABEtype
#define ABEtype 0
#endif

namespace {

// From each array's end to its start, so that `upper_bound` finds the array around an address.
typedef std::map<uintptr_t, uintptr_t> Arrays;

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
void lock() { pthread_mutex_lock(&mutex); }
void unlock() { pthread_mutex_unlock(&mutex); }

// Never destroyed: the host may still write files and free blocks as it exits.
Arrays *arrays;

// The lowest and highest address of any array so far. Other memory is told apart without the lock, which
// keeps `write` safe in a signal handler.
uintptr_t lowest = UINTPTR_MAX, highest = 0;

// This thread's newest array, and the function that asked for it, until the next call from Block.C.
__thread const void *fresh;
__thread const char *fresh_in;

// Finds the first array that ends after `from` and starts before `to`.
bool find(uintptr_t from, uintptr_t to, uintptr_t &start, uintptr_t &end) {
  if (from >= to || to <= __atomic_load_n(&lowest, __ATOMIC_RELAXED) ||
      from >= __atomic_load_n(&highest, __ATOMIC_RELAXED)) {
    return false;
  }
  lock();
  const Arrays::const_iterator next = arrays->upper_bound(from);
  const bool found = next != arrays->end() && next->second < to;
  if (found) start = next->second, end = next->first;
  unlock();
  return found;
}

}  // namespace

bool graft::is_in_array(const void *address, size_t bytes) {
  uintptr_t from = reinterpret_cast<uintptr_t>(address), start, end;
  return find(from, from + bytes, start, end);
}

void graft::expose(const void *address, size_t bytes, Access access) {
  uintptr_t from = reinterpret_cast<uintptr_t>(address), to = from + bytes, start, end;
  for (; find(from, to, start, end); from = end) {
    // The library has printed the cause. To go on would write a short file or send a wrong message.
    if (gridgraft_array_expose(reinterpret_cast<void *>(start), end - start, access == WRITES) != 0) exit(1);
  }
}

extern "C" void *gridgraft_block_alloc(size_t bytes, const char *caller) {
  if (bytes == 0) return malloc(bytes);
  void *array = gridgraft_array_alloc(bytes);
  if (!array) return 0;
  const uintptr_t start = reinterpret_cast<uintptr_t>(array), end = start + bytes;
  lock();
  if (!arrays) {
    arrays = new Arrays;
    pthread_atfork(lock, unlock, unlock);
#ifndef GRAFT_KEPT_RATES
    gridgraft_amss_prepare(ABEtype);
#endif
  }
  (*arrays)[end] = start;
  if (start < lowest) __atomic_store_n(&lowest, start, __ATOMIC_RELAXED);
  if (end > highest) __atomic_store_n(&highest, end, __ATOMIC_RELAXED);
  unlock();
  fresh = array;
  fresh_in = caller;
  return array;
}

extern "C" bool gridgraft_block_is_fresh(const void *array, const char *caller) {
  const bool is_fresh = array == fresh && caller == fresh_in;
  fresh = 0;
  return is_fresh;
}

// Returns false for memory that came from elsewhere.
extern "C" bool gridgraft_block_free(void *array) {
  uintptr_t from = reinterpret_cast<uintptr_t>(array), start, end;
  fresh = 0;
  if (!find(from, from + 1, start, end)) return false;
  lock();
  arrays->erase(end);
  unlock();
  gridgraft_array_free(array);
  return true;
}
