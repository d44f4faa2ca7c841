// Waiting for another thread without keeping a core from other programs.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace crosstorch::runtime {

class Waiters {
 public:
  // Spins briefly and then sleeps. The condition must read only atomics, with the default memory order.
  template <typename Condition>
  void wait_until(const Condition& holds) {
    if (holds()) return;
    const auto end = std::chrono::steady_clock::now() + kSpinTime;
    while (std::chrono::steady_clock::now() < end) {
      if (holds()) return;
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, holds);
    --sleepers_;
  }

  // Must follow each change that can make a condition true.
  void notify() {
    if (sleepers_ == 0) return;
    // A thread that has tested its condition holds the mutex until it sleeps.
    {
      const std::lock_guard lock(mutex_);
    }
    changed_.notify_all();
  }

 private:
  // About the time that waking a thread takes, and more than a model takes from one operator to the next.
  static constexpr std::chrono::microseconds kSpinTime{50};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> sleepers_ = 0;
};

}  // namespace crosstorch::runtime
