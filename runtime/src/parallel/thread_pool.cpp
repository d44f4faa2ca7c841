#include "parallel/thread_pool.hpp"

#include <utility>

namespace crosstorch::runtime {

ThreadPool::ThreadPool(int size) : size_(size) {
  const auto work = [this] {
    while (!is_stopping_) {
      take_tasks();
      idle_workers_.wait_until([this] { return unclaimed_ > 0 || is_stopping_; });
    }
  };
  try {
    for (int index = 1; index < size; ++index) workers_.emplace_back(work);
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() noexcept {
  is_stopping_ = true;
  idle_workers_.notify();
  workers_.clear();
}

void ThreadPool::run(int64_t count, const void* task, Call call) {
  if (size_ == 1 || count <= 1) {
    for (int64_t index = 0; index < count; ++index) call(task, index);
    return;
  }
  task_ = task;
  call_ = call;
  count_ = count;
  unfinished_ = count;
  unclaimed_ = count;
  idle_workers_.notify();
  take_tasks();
  caller_.wait_until([this] { return unfinished_ == 0; });
  if (has_failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

// A thread that is late by a whole job claims a task of the current job, since it reads the job only after the claim.
void ThreadPool::take_tasks() noexcept {
  for (int64_t left = unclaimed_; left > 0; left = unclaimed_) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    try {
      call_(task_, count_ - left);
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
    if (--unfinished_ == 0) caller_.notify();
  }
}

}  // namespace crosstorch::runtime
