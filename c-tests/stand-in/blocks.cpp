// Runs a kernel block by block. Each thread is a fiber that runs until it ends or meets a barrier.
#include "driver.hpp"

#include <sys/mman.h>
#include <thread>

// Saves the callee-saved registers and the stack pointer in *from, and resumes the stack `to`. swapcontext would make
// two system calls for each GPU thread.
extern "C" void stand_in_switch_stack(void **from, void *to);
asm(R"(
  .pushsection .text
  .type stand_in_switch_stack, @function
stand_in_switch_stack:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  pop %\saved
  .endr
  ret
  .popsection
)");

namespace emulated {
namespace {

// Valgrind takes a jump of over 2 MB for a change of stack. The odd part spreads the stacks over the cache.
constexpr size_t stack_bytes = (2 << 20) + 4096 + 256, max_threads = 1024, saved_registers = 6;

struct Waiting {
  Triple thread;
  void *stack;
};

class Block {
public:
  ~Block() { munmap(stacks, stack_bytes * max_threads); }

  void prepare(const Entry &kernel, const Launch &launch, const char *values) {
    entry = &kernel;
    arguments = values;
    shared.assign(launch.shared_bytes / sizeof(shared[0]) + 1, -1);
    position = {{}, {}, launch.threads, launch.blocks, shared.data(), barrier, warp_barrier, clock};
    waiting.clear();
    waiting_in_warp.clear();
  }

  void run(Triple index) {
    position.block = index;
    for_each(position.threads, [&](Triple thread) {
      // Every other block runs backwards, so that a missing barrier shows whichever thread should have waited.
      if (index.x % 2) thread.x = position.threads.x - 1 - thread.x;
      resume({thread, fresh_stack(waiting.size() + waiting_in_warp.size())});
    });
    while (!waiting.empty() || !waiting_in_warp.empty()) {
      // A warp's lanes meet the same barriers, so they keep in step. The block's barrier opens once no warp is behind.
      std::vector<Waiting> &next = waiting_in_warp.empty() ? waiting : waiting_in_warp;
      released.swap(next);
      next.clear();
      for (Waiting thread : released) resume(thread);
    }
  }

  template <class Visit> static void for_each(Triple size, Visit visit) {
    for (unsigned z = 0; z < size.z; z++) {
      for (unsigned y = 0; y < size.y; y++) {
        for (unsigned x = 0; x < size.x; x++) visit(Triple{x, y, z});
      }
    }
  }

  static inline thread_local Block *running;

private:
  // A thread that ends before any barrier leaves its stack to the next.
  void *fresh_stack(size_t slot) {
    void **top = (void **)(stacks + (slot + 1) * stack_bytes) - 2;
    *top = (void *)start;
    return top - saved_registers;
  }

  void resume(Waiting thread) {
    position.thread = thread.thread;
    stand_in_switch_stack(&scheduler, thread.stack);
  }

  static void start() {
    Block &block = *running;
    block.entry->run(&block.position, block.arguments);
    void *ended;
    stand_in_switch_stack(&ended, block.scheduler);
  }

  void wait_in(std::vector<Waiting> &queue) {
    stand_in_switch_stack(&queue.emplace_back(Waiting{position.thread, nullptr}).stack, scheduler);
  }

  static void barrier() { running->wait_in(running->waiting); }
  static void warp_barrier() { running->wait_in(running->waiting_in_warp); }

  // A kernel that reads the clock is spinning, and should leave the core to the host.
  static long long clock() {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
  }

  char *stacks = (char *)mmap(nullptr, stack_bytes * max_threads, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  const Entry *entry;
  const char *arguments;
  Position position;
  void *scheduler;
  std::vector<Waiting> waiting, waiting_in_warp, released;
  std::vector<__int128> shared;
};

}  // namespace

Status run_kernel(const Entry &entry, const Launch &launch, const char *arguments) {
  thread_local Block block;
  Block::running = &block;
  block.prepare(entry, launch, arguments);
  return run_catching_traps([&] { Block::for_each(launch.blocks, [&](Triple index) { block.run(index); }); });
}

}  // namespace emulated
