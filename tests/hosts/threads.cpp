// Calls on different blocks from several threads at once, each with a stack of 256 KB.
#include <pthread.h>

#include <array>

#include "host.h"

namespace {

struct Caller {
    std::array<int, 3> ex;
    uint64_t digest = 0;
    pthread_t thread = {};
};

std::array<Caller, 4> callers = {{{{13, 9, 11}}, {{13, 9, 11}}, {{8, 17, 10}}, {{9, 10, 19}}}};
pthread_barrier_t start;

void* call(void* argument) {
    Caller& caller = *static_cast<Caller*>(argument);
    pthread_barrier_wait(&start);
    caller.digest = workout(caller.ex.data(), ON_HEAP);
    return nullptr;
}

} // namespace

int main() {
    pthread_attr_t small_stack;
    CHECK(pthread_attr_init(&small_stack) == 0 && pthread_attr_setstacksize(&small_stack, 256 << 10) == 0);
    pthread_barrier_init(&start, nullptr, callers.size());

    // The threads also race to make the very first call.
    for (Caller& caller : callers)
        CHECK(pthread_create(&caller.thread, &small_stack, call, &caller) == 0);
    for (Caller& caller : callers)
        pthread_join(caller.thread, nullptr);
    for (const Caller& caller : callers)
        CHECK(caller.digest == workout(caller.ex.data(), ON_HEAP));
}
