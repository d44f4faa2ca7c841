// What an instance lends to the code that it runs.
#pragma once

#include <exception>
#include <memory>

#include "parallel/thread_pool.hpp"
#include "tensor/buffer.hpp"

namespace crosstorch::runtime {

struct Context {
  explicit Context(int thread_count) : threads(thread_count) {}

  BufferPool* pool() const { return buffers.get(); }

  ThreadPool threads;
  std::shared_ptr<BufferPool> buffers = std::make_shared<BufferPool>();
  std::exception_ptr failure;  // Why the last aoti_torch_* function failed.
};

struct Team;

// Generated code has no argument for a context, so it finds the innermost of these objects on its thread.
class ThreadScope {
 public:
  explicit ThreadScope(Context* context, Team* team = nullptr, int member = 0);
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope();

  // Null if the thread has none.
  static ThreadScope* current();

  Context* const context;  // Null inside an OpenMP region, whose threads are all in use.
  Team* const team;        // Null outside an OpenMP region.
  const int member;
  int next_team_size = 0;  // From a num_threads clause, or 0.

 private:
  ThreadScope* outer_;
};

// Null if the thread has none.
Context* current_context();

}  // namespace crosstorch::runtime
