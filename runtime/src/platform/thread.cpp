#include "platform/thread.hpp"

#include <csignal>

#include "base/error.hpp"

namespace crosstorch::runtime {

Thread::Thread(std::function<void()> body) : body_(std::move(body)) {
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  // A new thread inherits the mask. Faults and a profiler's timer must still reach the program's handlers.
  sigset_t blocked;
  sigset_t original;
  sigfillset(&blocked);
  for (const int signal : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGPROF}) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &original);
  const int status = pthread_create(&thread_, nullptr, start, &body_);
  pthread_sigmask(SIG_SETMASK, &original, nullptr);
  require(status == 0, "the system cannot start another thread", Cause::kOutOfMemory);
}

Thread::~Thread() { pthread_join(thread_, nullptr); }

}  // namespace crosstorch::runtime
