// On an illegal instruction the self-test prints "ILLEGAL bytes offset function file" before it dies.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

namespace {

#ifdef __x86_64__
constexpr int kLongestInstruction = 15;
#else
constexpr int kLongestInstruction = 4;
#endif

// Returning runs the instruction again, which now ends the program.
void report_illegal(int number, siginfo_t* signal, void* /*context*/) {
  if (signal->si_code <= 0) {  // It was sent, and no instruction is to blame.
    raise(number);
    return;
  }
  const auto* code = static_cast<const unsigned char*>(signal->si_addr);
  char bytes[2 * kLongestInstruction + 1];
  for (size_t i = 0; i < kLongestInstruction; ++i) snprintf(bytes + 2 * i, 3, "%02x", code[i]);
  Dl_info place{};
  dladdr(code, &place);
  dprintf(STDOUT_FILENO, "\nILLEGAL %s %tx %s %s\n", bytes, code - static_cast<const unsigned char*>(place.dli_fbase),
          place.dli_sname != nullptr ? place.dli_sname : "-", place.dli_fname != nullptr ? place.dli_fname : "-");
}

void watch_for_illegal() {
  struct sigaction action{};
  action.sa_sigaction = report_illegal;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGILL, &action, nullptr);
}

#ifdef __APPLE__
const bool kWatchesForIllegal = (watch_for_illegal(), true);
#else
// This runs before any library's constructor, which is where such crashes often are.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kWatchForIllegal)() = watch_for_illegal;
#endif

}  // namespace
