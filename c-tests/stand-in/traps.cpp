// Turns the signals that a kernel raises into what a GPU would do.
#undef _FORTIFY_SOURCE  // it refuses a jump from a fiber's stack
#include "driver.hpp"

#include <csetjmp>
#include <csignal>

namespace emulated {
namespace {

thread_local sigjmp_buf *way_out __attribute__((tls_model("initial-exec")));
struct sigaction earlier[NSIG];

// The length of the x86-64 div or idiv instruction at `code`.
size_t division_length(const unsigned char *code) {
  size_t length = 0;
  while (code[length] != 0xf6 && code[length] != 0xf7) length++;
  unsigned mode = code[length + 1] >> 6, base = code[length + 1] & 7;
  length += 2;
  if (mode == 3) return length;
  if (base == 4) base = code[length++] & 7;
  return length + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

void on_signal(int number, siginfo_t *info, void *context) {
  greg_t &instruction = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  if (!way_out && earlier[number].sa_flags & SA_SIGINFO) {
    earlier[number].sa_sigaction(number, info, context);
  } else if (!way_out) {
    sigaction(number, &earlier[number], nullptr);
    raise(number);
  } else if (number == SIGFPE) {
    // A GPU gives some value and goes on.
    instruction += division_length((const unsigned char *)instruction);
  } else {
    // The alignment checks trap as __trap() does.
    siglongjmp(*way_out, number == SIGILL ? misaligned_address : illegal_address);
  }
}

bool install_handlers() {
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigaction(number, &action, &earlier[number]);
  return true;
}

}  // namespace

Status run_catching_traps(const std::function<void()> &body) {
  [[maybe_unused]] static const bool installed = install_handlers();
  sigjmp_buf here;
  int status = sigsetjmp(here, 0);
  if (status == success) {
    way_out = &here;
    body();
  }
  way_out = nullptr;
  return Status(status);
}

}  // namespace emulated
