// A thread that does not take the signals that are sent to the process.
#pragma once

#include <pthread.h>

#include <functional>

namespace crosstorch::runtime {

class Thread {
 public:
  // Throws an Error if the system has no thread left. `body` must not throw.
  explicit Thread(std::function<void()> body);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  // Waits until the body has returned.
  ~Thread();

 private:
  std::function<void()> body_;
  pthread_t thread_{};
};

}  // namespace crosstorch::runtime
