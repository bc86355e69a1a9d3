// Stream capture, and the calls that it forbids. A captured graph is one chain, in the order of the calls.
#include "driver.hpp"

#include <algorithm>

namespace emulated {
namespace {

thread_local CaptureMode thread_mode = global;

unsigned status_of(const Stream &stream) {
  enum { none, active, invalidated };
  return !stream.capture ? none : stream.capture->invalidated ? invalidated : active;
}

}  // namespace

void spoil(Capture &capture, Status status) {
  capture.invalidated = true;
  throw status;
}

Shared<Capture> capture_behind(const Stream &stream) {
  if (find(driver.contexts, stream.context)->default_stream.get() != &stream) return nullptr;
  for (const auto &[handle, other] : driver.streams) {
    if (other->is_blocking && other->capture && other->context == stream.context) return other->capture;
  }
  return nullptr;
}

void require_no_strict_capture() {
  for (const auto &capture : driver.captures) {
    bool is_own = pthread_equal(capture->thread, pthread_self());
    bool forbids = is_own ? capture->mode != relaxed && thread_mode != relaxed
                          : capture->mode == global && thread_mode == global;
    if (forbids) spoil(*capture, capture_unsupported);
  }
}

EXPORT int cuThreadExchangeStreamCaptureMode(CaptureMode *mode) { DRIVER_CALL({ std::swap(*mode, thread_mode); }); }

EXPORT int cuStreamIsCapturing(Handle stream, unsigned *status) {
  DRIVER_CALL({
    require(!capture_behind(*stream_of(stream)), capture_implicit);
    *status = status_of(*stream_of(stream));
  });
}

EXPORT int cuStreamBeginCapture_v2(Handle handle, CaptureMode mode) {
  DRIVER_CALL({
    Shared<Stream> stream = find(driver.streams, handle);
    healthy(stream->context);
    require(!stream->capture, illegal_state);
    stream->capture = std::make_shared<Capture>(Capture{{}, stream->context, handle, mode, pthread_self()});
    driver.captures.push_back(stream->capture);
  });
}

EXPORT int cuStreamEndCapture(Handle handle, Handle *graph) {
  DRIVER_CALL({
    Shared<Capture> capture = find(driver.streams, handle)->capture;
    *graph = 0;
    require(capture && capture->origin == handle, illegal_state);
    for (const auto &entry : driver.streams) {
      if (entry.second->capture == capture) entry.second->capture = nullptr;
    }
    driver.captures.erase(std::find(driver.captures.begin(), driver.captures.end(), capture));
    capture->ended = true;
    require(!capture->invalidated, capture_invalidated);
    *graph = add(driver.graphs, std::make_shared<Graph>(std::move(capture->graph)));
  });
}

EXPORT int cuStreamGetCaptureInfo_v2(Handle handle, unsigned *status, uint64_t *id, Handle *graph, const Handle **last,
                                     size_t *count) {
  DRIVER_CALL({
    Shared<Stream> stream = stream_of(handle);
    *status = status_of(*stream);
    if (!stream->capture) return;
    const auto &nodes = stream->capture->graph.nodes;
    if (id) *id = Handle(stream->capture.get());
    // The stand-in has no conditional nodes, so nothing can be done with a graph before its capture ends.
    if (graph) *graph = 0;
    if (last) *last = nodes.empty() ? nullptr : &nodes.back().first;
    if (count) *count = nodes.empty() ? 0 : 1;
  });
}

}  // namespace emulated
