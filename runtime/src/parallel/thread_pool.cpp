#include "parallel/thread_pool.hpp"

#include <utility>

namespace crosstorch::runtime {

ThreadPool::ThreadPool(int size) : size_(size), ranges_(size) {
  const auto work = [this](int thread) {
    while (!is_stopping_) {
      const unsigned seen = jobs_;
      take_tasks(thread);
      idle_workers_.wait_until([&] { return jobs_ != seen || is_stopping_; });
    }
  };
  try {
    for (int thread = 1; thread < size; ++thread) workers_.emplace_back([=] { work(thread); });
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
  for (int range = 0; range < size_; ++range) ranges_[range].unclaimed = start_of(range + 1) - start_of(range);
  ++jobs_;
  idle_workers_.notify();
  take_tasks(0);
  caller_.wait_until([this] { return unfinished_ == 0; });
  if (has_failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

// A thread that is late by a whole job claims a task of the current job, since it reads the job only after the claim.
void ThreadPool::take_tasks(int thread) noexcept {
  int64_t finished = 0;
  for (int step = 0; step < size_; ++step) {
    const int range = (thread + step) % size_;
    std::atomic<int64_t>& unclaimed = ranges_[range].unclaimed;
    for (int64_t left = unclaimed; left > 0; left = unclaimed) {
      if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
      try {
        call_(task_, start_of(range + 1) - left);
      } catch (...) {
        if (!has_failed_.exchange(true)) failure_ = std::current_exception();
      }
      ++finished;
    }
  }
  if (finished > 0 && unfinished_.fetch_sub(finished) == finished) caller_.notify();
}

}  // namespace crosstorch::runtime
