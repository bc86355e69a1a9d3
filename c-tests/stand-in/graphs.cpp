// Graphs and their instances. Nodes run in the order in which they were added.
#include "driver.hpp"

#include <algorithm>

namespace emulated {

// The start of CUDA_KERNEL_NODE_PARAMS.
struct KernelNode {
  Handle function;
  Launch launch;
  void **each, **packed;

  Work work() const { return kernel_work(function, launch, each, packed); }
};

EXPORT int cuGraphCreate(Handle *graph, unsigned) {
  DRIVER_CALL({ *graph = add(driver.graphs, std::make_shared<Graph>()); });
}

EXPORT int cuGraphDestroy(Handle graph) { DRIVER_CALL({ take(driver.graphs, graph); }); }
EXPORT int cuGraphExecDestroy(Handle instance) { DRIVER_CALL({ take(driver.instances, instance); }); }

EXPORT int cuGraphAddKernelNode_v2(Handle *node, Handle graph, const Handle *, size_t, const KernelNode *kernel) {
  DRIVER_CALL({ *node = find(driver.graphs, graph)->nodes.emplace_back(new_handle(), kernel->work()).first; });
}

EXPORT int cuGraphInstantiateWithFlags(Handle *instance, Handle graph, uint64_t) {
  DRIVER_CALL({
    current_context();
    *instance = add(driver.instances, std::make_shared<Instance>(Instance{*find(driver.graphs, graph), {}}));
  });
}

EXPORT int cuGraphExecKernelNodeSetParams_v2(Handle instance, Handle node, const KernelNode *kernel) {
  DRIVER_CALL({
    auto &nodes = find(driver.instances, instance)->graph.nodes;
    auto found = std::find_if(nodes.begin(), nodes.end(), [&](const auto &entry) { return entry.first == node; });
    require_proper_use(found != nodes.end() && found->second.module, invalid_value, "no such kernel node");
    found->second = kernel->work();
  });
}

EXPORT int cuGraphLaunch(Handle instance_handle, Handle stream_handle) {
  DRIVER_CALL({
    Shared<Instance> instance = find(driver.instances, instance_handle);
    Shared<Stream> stream = stream_of(stream_handle);
    require_current(stream->context);
    if (stream->capture) spoil(*stream->capture, capture_unsupported);
    for (const auto &[node, work] : instance->graph.nodes) {
      require_proper_use(!work.module || !work.module->unloaded, invalid_handle, "a node's module is unloaded");
      if (work.module) require_current(work.module->context);
    }
    // Launches of one instance take turns.
    await_marker(stream, instance->last_launch);
    for (const auto &[node, work] : instance->graph.nodes) submit(stream, work);
    instance->last_launch = mark(stream);
  });
}

}  // namespace emulated
