// Streams, each with a thread that runs its work, and events.
#include "driver.hpp"

#include <algorithm>
#include <thread>

namespace emulated {
namespace {

constexpr Handle legacy_stream = 1;
constexpr std::chrono::seconds gate_patience{10};
// A stream that is left idle this long gives up its thread.
constexpr std::chrono::milliseconds worker_patience{200};

void pass(Marker &marker) {
  auto is_reached = [&] { return marker.reached; };
  if (!marker.is_gate) return driver.progress.wait(driver.lock, is_reached);
  if (!driver.progress.wait_for(driver.lock, gate_patience, is_reached)) driver.gate_gave_way = true;
}

void perform(const Work &work, Context &context) {
  static const std::chrono::microseconds delay{number_from_environment("STAND_IN_DELAY_US", 0)};
  if (work.awaits) pass(*work.awaits);
  if (work.run && context.fault == success) {
    driver.lock.unlock();
    std::this_thread::sleep_for(delay);
    Status status = work.run();
    driver.lock.lock();
    if (context.fault == success) context.fault = status;
  }
  if (work.notifies) work.notifies();
  if (work.reaches) {
    *work.reaches = {true, Clock::now()};
    driver.progress.notify_all();
  }
}

void serve(Shared<Stream> stream, Shared<Context> context) {
  std::lock_guard guard(driver.lock);
  auto has_news = [&] { return !stream->queue.empty() || stream->destroyed; };
  while (stream->wake.wait_for(driver.lock, worker_patience, has_news) && !stream->queue.empty()) {
    perform(stream->queue.front(), *context);
    stream->queue.pop_front();
  }
  stream->has_worker = false;
  driver.working.erase(std::find(driver.working.begin(), driver.working.end(), stream));
}

// For the calls that ask about work, of which a captured stream has none.
Shared<Stream> running_stream(Handle handle) {
  Shared<Stream> stream = stream_of(handle);
  healthy(stream->context);
  if (stream->capture) spoil(*stream->capture, capture_unsupported);
  if (auto capture = capture_behind(*stream)) spoil(*capture, capture_implicit);
  require_no_strict_capture();
  return stream;
}

Shared<Event> running_event(Handle handle) {
  Shared<Event> event = find(driver.events, handle);
  healthy(event->context);
  if (event->capture) spoil(*event->capture, captured_event);
  require_no_strict_capture();
  return event;
}

}  // namespace

Shared<Stream> stream_of(Handle stream) {
  return stream <= legacy_stream ? healthy(current_context()).default_stream : find(driver.streams, stream);
}

void submit(const Shared<Stream> &stream, Work work) {
  if (stream->capture) {
    require(!stream->capture->invalidated, capture_invalidated);
    stream->capture->graph.nodes.emplace_back(new_handle(), std::move(work));
    return;
  }
  stream->queue.push_back(std::move(work));
  stream->wake.notify_one();
  if (stream->has_worker) return;
  stream->has_worker = true;
  driver.working.push_back(stream);
  std::thread(serve, stream, find(driver.contexts, stream->context)).detach();
}

Shared<Marker> mark(const Shared<Stream> &stream) {
  auto marker = std::make_shared<Marker>(Marker{stream->queue.empty(), Clock::now()});
  if (!marker->reached) stream->queue.emplace_back().reaches = marker;
  return marker;
}

void await_marker(const Shared<Stream> &stream, Shared<Marker> marker) {
  if (!marker || marker->reached) return;
  Work work;
  work.awaits = std::move(marker);
  submit(stream, std::move(work));
}

void wait_for(const Shared<Marker> &marker, Handle context) {
  driver.host_waits++;
  if (marker) pass(*marker);
  healthy(context);
}

void wait_for_context(Handle context) {
  std::vector<Shared<Marker>> ends;
  for (const auto &stream : driver.working) {
    if (stream->context == context) ends.push_back(mark(stream));
  }
  for (const auto &end : ends) pass(*end);
  wait_for(nullptr, context);
}

bool any_queued(const std::function<bool(const Work &)> &test) {
  return std::any_of(driver.working.begin(), driver.working.end(), [&](const Shared<Stream> &stream) {
    return std::any_of(stream->queue.begin(), stream->queue.end(), test);
  });
}

EXPORT int cuStreamCreate(Handle *handle, unsigned flags) {
  constexpr unsigned non_blocking = 1;
  DRIVER_CALL({
    auto stream = std::make_shared<Stream>();
    stream->context = current_context();
    stream->is_blocking = !(flags & non_blocking);
    *handle = driver.last_stream = add(driver.streams, stream);
  });
}

EXPORT int cuStreamDestroy_v2(Handle handle) {
  DRIVER_CALL({
    Shared<Stream> stream = take(driver.streams, handle);
    stream->destroyed = true;
    stream->wake.notify_one();
    if (stream->capture && stream->capture->origin == handle) {
      driver.captures.erase(std::find(driver.captures.begin(), driver.captures.end(), stream->capture));
    }
  });
}

EXPORT int cuStreamGetCtx(Handle stream, Handle *context) { DRIVER_CALL({ *context = stream_of(stream)->context; }); }
EXPORT int cuStreamAddCallback(Handle stream, void (*callback)(Handle, int, void *), void *data, unsigned) {
  DRIVER_CALL({
    Work work;
    work.notifies = [=] { callback(stream, success, data); };
    submit(running_stream(stream), std::move(work));
  });
}

EXPORT int cuStreamQuery(Handle stream) { DRIVER_CALL({ require(running_stream(stream)->queue.empty(), not_ready); }); }

EXPORT int cuStreamSynchronize(Handle handle) {
  DRIVER_CALL({
    Shared<Stream> stream = running_stream(handle);
    wait_for(mark(stream), stream->context);
  });
}

EXPORT int cuStreamWaitEvent(Handle stream_handle, Handle event_handle, unsigned) {
  DRIVER_CALL({
    Shared<Stream> stream = stream_of(stream_handle);
    Shared<Event> event = find(driver.events, event_handle);
    require_current(stream->context);
    if (event->capture) {
      require(!event->capture->ended, invalid_value);
      stream->capture = event->capture;
    } else if (stream->capture) {
      if (event->marker) spoil(*stream->capture, capture_isolation);
    } else {
      await_marker(stream, event->marker);
    }
  });
}

EXPORT int cuLaunchHostFunc(Handle stream, void (*function)(void *), void *data) {
  DRIVER_CALL({
    Work work;
    work.run = [function, data] { return function(data), success; };
    submit(stream_of(stream), std::move(work));
  });
}

EXPORT int cuEventCreate(Handle *event, unsigned flags) {
  constexpr unsigned disable_timing = 2;
  DRIVER_CALL({
    *event = add(driver.events, std::make_shared<Event>(Event{current_context(), !(flags & disable_timing), {}, {}}));
  });
}

EXPORT int cuEventDestroy_v2(Handle event) { DRIVER_CALL({ take(driver.events, event); }); }

EXPORT int cuEventRecord(Handle event_handle, Handle stream_handle) {
  DRIVER_CALL({
    Shared<Stream> stream = stream_of(stream_handle);
    Shared<Event> event = find(driver.events, event_handle);
    require_current(stream->context);
    require_current(event->context);
    if (auto capture = capture_behind(*stream)) spoil(*capture, capture_implicit);
    event->capture = stream->capture;
    event->marker = stream->capture ? nullptr : mark(stream);
  });
}

EXPORT int cuEventQuery(Handle event) {
  DRIVER_CALL({
    Shared<Marker> marker = running_event(event)->marker;
    require(!marker || marker->reached, not_ready);
  });
}

EXPORT int cuEventSynchronize(Handle handle) {
  DRIVER_CALL({
    Event event = *running_event(handle);
    wait_for(event.marker, event.context);
  });
}

EXPORT int cuEventElapsedTime(float *milliseconds, Handle start_handle, Handle end_handle) {
  DRIVER_CALL({
    Shared<Event> start = find(driver.events, start_handle), end = find(driver.events, end_handle);
    bool comparable = start->timed && end->timed && start->marker && end->marker && start->context == end->context;
    require_proper_use(comparable, invalid_handle, "the events are not timed, recorded and of one context");
    require(start->marker->reached && end->marker->reached, not_ready);
    *milliseconds = std::chrono::duration<float, std::milli>(end->marker->time - start->marker->time).count();
  });
}

}  // namespace emulated
