// Threads run on fibers. A fiber runs one thread after another until a thread has to wait, so a
// kernel that never synchronises takes one fiber for its whole block.
//
// They switch by `_longjmp`, which makes no system call, but keeps to one stack when fortified.
#undef _FORTIFY_SOURCE
#include "grid.hpp"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cstdio>
#include <cstring>

#include "memory.hpp"

namespace {

using emulator::Exchange;
using emulator::max_block_threads;
using emulator::warp_size;

// A GPU thread may have 512 KiB of local memory.
constexpr size_t stack_size = 640 << 10, stack_guard = 64 << 10;

enum class State { ready, at_block_meeting, at_warp_meeting, done };

struct Thread {
    State state;
    unsigned mask;
    unsigned long long value;
    Exchange exchange;
    jmp_buf place;
};

jmp_buf idle_fibers[max_block_threads];
unsigned fiber_count;

// The block in progress.
const Launch* launch;
emulator::Machine machine;
Thread threads[max_block_threads];
unsigned thread_count, started, running;
int block_votes;
jmp_buf scheduler;
thread_local bool in_kernel;

[[gnu::noinline]] void switch_fiber(jmp_buf from, jmp_buf to) {
    if (!_setjmp(from))
        _longjmp(to, 1);
}

void select(unsigned index) {
    const uint3 dim = launch->block;
    running = index;
    machine.thread = {index % dim.x, index / dim.x % dim.y, index / (dim.x * dim.y)};
}

const Thread& wait(State state, unsigned mask, unsigned long long value) {
    Thread& thread = threads[running];
    thread.state = state;
    thread.mask = mask;
    thread.value = value;
    switch_fiber(thread.place, scheduler);
    return thread;
}

int meet_block(bool vote) {
    wait(State::at_block_meeting, 0, vote);
    return block_votes;
}

Exchange meet_warp(unsigned mask, unsigned long long value) {
    return wait(State::at_warp_meeting, mask, value).exchange;
}

// A fiber's life: rest at `idle`, run the threads that have not started, and rest again.
void serve() {
    jmp_buf& idle = idle_fibers[fiber_count++];
    while (true) {
        // Saved in this frame, the place stays good even if a block that hangs is abandoned.
        if (!_setjmp(idle))
            _longjmp(scheduler, 1);
        while (started < thread_count) {
            select(started++);
            launch->kernel.run_thread(&machine, launch->args);
            threads[running].state = State::done;
        }
    }
}

void add_fiber() {
    void* stack = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    require(stack != MAP_FAILED, Status::out_of_memory);
    mprotect(stack, stack_guard, PROT_NONE);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stack, 0, stack_size};
    context.uc_link = nullptr;
    makecontext(&context, serve, 0);
    if (!_setjmp(scheduler))
        setcontext(&context);
}

// Ends the warp meeting where thread `index` waits, if every live lane of its mask has come.
bool release_warp(unsigned index) {
    const unsigned first = index - index % warp_size, mask = threads[index].mask;
    if (!(mask >> index % warp_size & 1))
        return false;
    Exchange exchange;
    std::memset(&exchange, poison, sizeof exchange);
    Thread* members[warp_size];
    unsigned member_count = 0;
    for (unsigned lane = 0; lane < std::min(warp_size, thread_count - first); ++lane) {
        Thread& thread = threads[first + lane];
        if (!(mask >> lane & 1) || thread.state == State::done)
            continue;
        if (thread.state != State::at_warp_meeting || thread.mask != mask)
            return false;
        exchange.values[lane] = thread.value;
        members[member_count++] = &thread;
    }
    for (unsigned i = 0; i < member_count; ++i) {
        members[i]->state = State::ready;
        members[i]->exchange = exchange;
    }
    return true;
}

// Ends the meetings that are complete. Returns false once every thread is done.
bool release_threads() {
    bool warp_waits = false, released = false;
    for (unsigned index = 0; index < thread_count; ++index) {
        if (threads[index].state == State::at_warp_meeting) {
            warp_waits = true;
            released |= release_warp(index);
        }
    }
    if (warp_waits && !released)
        throw Failure{Status::launch_failed,
                      std::string(launch->name) + " hangs: a mask does not match its warp's lanes"};
    if (warp_waits)
        return true;

    block_votes = 0;
    for (unsigned index = 0; index < thread_count; ++index) {
        if (threads[index].state == State::at_block_meeting) {
            threads[index].state = State::ready;
            block_votes += threads[index].value;
            released = true;
        }
    }
    return released;
}

void run_block() {
    std::memset(launch->shared_memory, poison, launch->shared_size);
    started = 0;
    for (unsigned fiber = 0; started < thread_count; ++fiber) {
        if (fiber == fiber_count)
            add_fiber();
        switch_fiber(scheduler, idle_fibers[fiber]);
    }
    while (release_threads()) {
        for (unsigned index = 0; index < thread_count; ++index) {
            if (threads[index].state == State::ready) {
                select(index);
                switch_fiber(scheduler, threads[index].place);
            }
        }
    }
}

// Says where a kernel faulted. The fault then repeats, and ends the process.
// Another thread's fault is the host's business, and repeats until the host's handler is back.
void report_fault(int signal, siginfo_t* info, void*) {
    if (!in_kernel) {
        usleep(100);
        return;
    }
    ::signal(signal, SIG_DFL);
    char cause[64] = "a trap or a misaligned access";
    if (signal == SIGSEGV)
        std::snprintf(cause, sizeof cause, "an illegal access at %p", info->si_addr);
    const uint3 block = machine.block, thread = machine.thread;
    dprintf(STDERR_FILENO, "emulator: %s, block (%u, %u, %u), thread (%u, %u, %u): %s\n",
            launch->name, block.x, block.y, block.z, thread.x, thread.y, thread.z, cause);
}

// While one lives, faults are reported, and the host's traps and rounding mode do not apply.
class KernelMode {
  public:
    KernelMode() {
        struct sigaction action = {};
        action.sa_sigaction = report_fault;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        sigaction(SIGSEGV, &action, &host_segv);
        sigaction(SIGILL, &action, &host_ill);
        std::fegetenv(&host_mode);
        std::fesetenv(FE_DFL_ENV);
        in_kernel = true;
    }
    KernelMode(const KernelMode&) = delete;
    ~KernelMode() {
        in_kernel = false;
        std::fesetenv(&host_mode);
        sigaction(SIGILL, &host_ill, nullptr);
        sigaction(SIGSEGV, &host_segv, nullptr);
    }

  private:
    struct sigaction host_segv, host_ill;
    std::fenv_t host_mode;
};

} // namespace

void run_grid(const Launch& request) {
    const KernelMode mode;
    const DeviceAccess access(&current_device());
    launch = &request;
    machine = {{}, {}, request.block, request.grid, meet_block, meet_warp};
    thread_count = request.block.x * request.block.y * request.block.z;
    uint3& block = machine.block;
    for (block.z = 0; block.z < request.grid.z; ++block.z)
        for (block.y = 0; block.y < request.grid.y; ++block.y)
            for (block.x = 0; block.x < request.grid.x; ++block.x)
                run_block();
}
