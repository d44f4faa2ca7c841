// The threads of one instance, which the operators and the model's own kernels share.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <list>

#include "parallel/waiters.hpp"
#include "platform/thread.hpp"

namespace crosstorch::runtime {

class ThreadPool {
 public:
  // The size counts the thread that calls run().
  explicit ThreadPool(int size);
  ~ThreadPool();

  int size() const { return size_; }

  // Calls task(index) for each index below `count`. Each free thread takes the next index, so the caller waits only for
  // tasks that have started. If tasks throw, it gets one of their exceptions. A task must not call this function.
  template <typename Task>
  void run(int64_t count, const Task& task) {
    run(count, &task, [](const void* function, int64_t index) { (*static_cast<const Task*>(function))(index); });
  }

 private:
  using Call = void (*)(const void* task, int64_t index);

  void run(int64_t count, const void* task, Call call);
  void take_tasks() noexcept;
  void stop() noexcept;

  int size_;
  // A thread may read these three only while it holds a task.
  const void* task_ = nullptr;
  Call call_ = nullptr;
  int64_t count_ = 0;

  std::atomic<int64_t> unclaimed_ = 0;
  std::atomic<int64_t> unfinished_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  std::atomic<bool> is_stopping_ = false;
  Waiters idle_workers_;
  Waiters caller_;
  std::list<Thread> workers_;
};

}  // namespace crosstorch::runtime
