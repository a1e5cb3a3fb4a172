// Streams and events. All work is done before its call returns, so they only check their handles.
#include <chrono>
#include <optional>

#include "driver.hpp"

namespace {

using Clock = std::chrono::steady_clock;

struct Stream : Resource {};

struct Event : Resource {
    bool timed = true;
    std::optional<Clock::time_point> recorded;
};

constexpr Handle last_default_stream = 2; // After null and CU_STREAM_LEGACY: CU_STREAM_PER_THREAD
constexpr unsigned event_disable_timing = 2;

template <class T> Status destroy(const char* name, Handle handle) {
    return call_in_context(name, [&] {
        lookup<T>(handle);
        driver().handles.erase(handle);
    });
}

Clock::time_point time_of(Handle handle) {
    const Event& event = lookup<Event>(handle);
    require(event.timed && event.recorded, Status::invalid_handle, "the event holds no time");
    return *event.recorded;
}

} // namespace

void check_stream(Handle stream) {
    if (stream > last_default_stream)
        lookup_in_context<Stream>(stream);
}

API cuStreamCreate(Handle* stream, unsigned /*flags*/) {
    return call_in_context(__func__, [&] { out(stream) = add_handle(std::make_unique<Stream>()); });
}

API cuStreamDestroy_v2(Handle stream) { return destroy<Stream>(__func__, stream); }

API cuStreamSynchronize(Handle stream) {
    return call_in_context(__func__, [&] { check_stream(stream); });
}

API cuStreamQuery(Handle stream) { return cuStreamSynchronize(stream); }

API cuStreamWaitEvent(Handle stream, Handle event, unsigned /*flags*/) {
    return call_in_context(__func__, [&] {
        check_stream(stream);
        lookup<Event>(event);
    });
}

API cuEventCreate(Handle* handle, unsigned flags) {
    return call_in_context(__func__, [&] {
        auto event = std::make_unique<Event>();
        event->timed = !(flags & event_disable_timing);
        out(handle) = add_handle(std::move(event));
    });
}

API cuEventDestroy_v2(Handle event) { return destroy<Event>(__func__, event); }

API cuEventRecord(Handle event, Handle stream) {
    return call_in_context(__func__, [&] {
        check_stream(stream);
        lookup_in_context<Event>(event).recorded = Clock::now();
    });
}

API cuEventSynchronize(Handle event) {
    return call_in_context(__func__, [&] { lookup<Event>(event); });
}

API cuEventQuery(Handle event) { return cuEventSynchronize(event); }

API cuEventElapsedTime(float* milliseconds, Handle start, Handle end) {
    return call_in_context(__func__, [&] {
        const std::chrono::duration<float, std::milli> elapsed = time_of(end) - time_of(start);
        out(milliseconds) = elapsed.count();
    });
}

API cuEventElapsedTime_v2(float* milliseconds, Handle start, Handle end) {
    return cuEventElapsedTime(milliseconds, start, end);
}
