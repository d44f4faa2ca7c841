// The threads of one instance, which the operators and the model's own kernels share.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <list>
#include <vector>

#include "parallel/waiters.hpp"
#include "platform/thread.hpp"

namespace crosstorch::runtime {

class ThreadPool {
 public:
  // The size counts the thread that calls run().
  explicit ThreadPool(int size);
  ~ThreadPool();

  int size() const { return size_; }

  // Calls task(index) for each index below `count`. Each thread starts on a range of indices of its own, so that one
  // layer after another finds its part of the data in that core's cache. It then helps with the other ranges, so the
  // caller waits only for tasks that have started. If tasks throw, it gets one of their exceptions. A task must not
  // call this function.
  template <typename Task>
  void run(int64_t count, const Task& task) {
    run(count, &task, [](const void* function, int64_t index) { (*static_cast<const Task*>(function))(index); });
  }

 private:
  using Call = void (*)(const void* task, int64_t index);

  // Each has a cache line of its own, and a neighbour that the CPU loads with that.
  struct alignas(128) Range {
    std::atomic<int64_t> unclaimed = 0;
  };

  void run(int64_t count, const void* task, Call call);
  int64_t start_of(int range) const { return (count_ * range + size_ - 1) / size_; }
  void take_tasks(int thread) noexcept;
  void stop() noexcept;

  int size_;
  // A thread may read these three only while it holds a task.
  const void* task_ = nullptr;
  Call call_ = nullptr;
  int64_t count_ = 0;

  std::vector<Range> ranges_;
  std::atomic<unsigned> jobs_ = 0;
  std::atomic<int64_t> unfinished_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  std::atomic<bool> is_stopping_ = false;
  Waiters idle_workers_;
  Waiters caller_;
  std::list<Thread> workers_;
};

}  // namespace crosstorch::runtime
