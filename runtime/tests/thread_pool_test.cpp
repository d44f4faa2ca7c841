#include "parallel/thread_pool.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>
#include <vector>

#include "check.hpp"

namespace {

using crosstorch::runtime::ThreadPool;

// Calls `action` on the other thread of a pool of two.
void on_the_worker(ThreadPool& pool, const std::function<void()>& action) {
  const pthread_t caller = pthread_self();
  std::atomic<int> started = 0;
  pool.run(2, [&](int64_t /*index*/) {
    for (++started; started < 2;) std::this_thread::yield();
    if (pthread_self() != caller) action();
  });
}

void each_task_once() {
  ThreadPool pool(4);
  for (int round = 0; round < 3000; ++round) {
    std::vector<int> calls(round % 11);
    pool.run(std::ssize(calls), [&](int64_t index) { ++calls[index]; });
    EXPECT(std::ranges::count(calls, 1) == std::ssize(calls));
  }
}

void passes_on_exceptions() {
  ThreadPool pool(2);
  EXPECT(message_of([&] { on_the_worker(pool, [] { throw std::runtime_error("in a worker"); }); }) == "in a worker");
  EXPECT(message_of([&] { on_the_worker(pool, [] {}); }).empty());
}

// Waits until the pool's other thread sleeps, and returns it. The test does not end if the thread keeps spinning.
pthread_t sleeping_worker(ThreadPool& pool) {
  pthread_t worker{};
  pid_t id = 0;
  on_the_worker(pool, [&] {
    worker = pthread_self();
    id = gettid();
  });
  for (std::string state; state != "S"; usleep(1000)) {
    std::ifstream("/proc/self/task/" + std::to_string(id) + "/stat") >> state >> state >> state;
  }
  return worker;
}

std::atomic<bool> is_held = false;

// A signal handler holds the worker, as another program on its core would.
void does_not_wait_for_a_worker() {
  ThreadPool pool(2);
  const pthread_t worker = sleeping_worker(pool);
  const auto previous = std::signal(SIGPROF, [](int /*signal*/) {
    for (is_held = true; is_held;) sleep(0);
  });
  pthread_kill(worker, SIGPROF);
  while (!is_held) std::this_thread::yield();
  std::atomic<int> calls = 0;
  pool.run(8, [&](int64_t /*index*/) { ++calls; });
  is_held = false;
  std::signal(SIGPROF, previous);
  EXPECT(calls == 8);
}

void workers_block_signals() {
  ThreadPool pool(2);
  sigset_t mask;
  on_the_worker(pool, [&] { pthread_sigmask(SIG_BLOCK, nullptr, &mask); });
  EXPECT(sigismember(&mask, SIGINT) == 1 && sigismember(&mask, SIGSEGV) == 0);
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  EXPECT(sigismember(&mask, SIGINT) == 0);
}

}  // namespace

void test_thread_pool() {
  check("each task runs once", each_task_once);
  check("a task's exception reaches the caller", passes_on_exceptions);
  check("an idle worker sleeps, and a call does not wait for it", does_not_wait_for_a_worker);
  check("workers block the process's signals", workers_block_signals);
}
