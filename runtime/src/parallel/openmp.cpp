// The part of LLVM's OpenMP interface that clang calls from Inductor's kernels, on the instance's pool of threads.
// A separate OpenMP library would bring a second pool, and the idle threads of each would spin on the other's cores.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdarg>
#include <utility>

#include "base/error.hpp"
#include "parallel/context.hpp"
#include "parallel/include/omp.h"

namespace crosstorch::runtime {

// The threads of one parallel region.
struct Team {
  int size = 1;
  std::atomic<int> arrived = 0;
  std::atomic<unsigned> barriers_passed = 0;
  Waiters waiters;
};

namespace {

// Inductor gives a kernel at most 500 arguments, and a parallel region also gets the kernel's local variables.
constexpr int kMostArguments = 1024;
constexpr int kFewArguments = 32;

Team* current_team() { return ThreadScope::current() == nullptr ? nullptr : ThreadScope::current()->team; }

template <size_t>
using Argument = void*;

// The calling conventions of all targets let the caller pass more pointers than the body takes.
template <size_t... Index>
[[clang::no_sanitize("function")]] void call_body(void* body, int32_t id, void* const* arguments,
                                                  std::index_sequence<Index...> /*indices*/) {
  reinterpret_cast<void (*)(int32_t*, int32_t*, Argument<Index>...)>(body)(&id, &id, arguments[Index]...);
}

template <size_t Capacity>
void run_region(void* body, int32_t count, va_list list) {
  std::array<void*, Capacity> arguments{};
  for (int index = 0; index < count; ++index) arguments[index] = va_arg(list, void*);
  Team team;
  const auto run_member = [&](int64_t member) {
    const ThreadScope scope(nullptr, &team, static_cast<int>(member));
    call_body(body, scope.member, arguments.data(), std::make_index_sequence<Capacity>());
  };
  Context* context = current_context();
  if (context == nullptr) {
    run_member(0);
    return;
  }
  const int wanted = std::exchange(ThreadScope::current()->next_team_size, 0);
  team.size = wanted > 0 ? std::min(wanted, context->threads.size()) : context->threads.size();
  // The pool has a thread for each member, so a member that waits at a barrier cannot keep another from starting.
  // Without a barrier, the caller runs the members that no other thread has started.
  context->threads.run(team.size, run_member);
}

// Narrows a loop's inclusive bounds to this member's share. The loop has at least one iteration.
template <typename Index>
void share_loop(int32_t* is_last, Index* first, Index* last, std::make_signed_t<Index>* stride) {
  const Index count = *last - *first + 1;
  const Index share = count / omp_get_num_threads();
  const Index rest = count % omp_get_num_threads();
  const Index member = omp_get_thread_num();
  const Index end = *last;
  *first += member * share + std::min(member, rest);
  *last = *first + share + (member < rest ? 1 : 0) - 1;
  *is_last = *first <= end && *last == end ? 1 : 0;
  *stride = static_cast<std::make_signed_t<Index>>(count);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage): clang emits calls
// of these names.
extern "C" {

int omp_get_max_threads() { return current_context() == nullptr ? 1 : current_context()->threads.size(); }
int omp_get_num_threads() { return current_team() == nullptr ? 1 : current_team()->size; }
int omp_get_thread_num() { return current_team() == nullptr ? 0 : ThreadScope::current()->member; }
int32_t __kmpc_global_thread_num(void* /*location*/) { return omp_get_thread_num(); }

void __kmpc_push_num_threads(void* /*location*/, int32_t /*id*/, int32_t size) {
  if (current_context() != nullptr) ThreadScope::current()->next_team_size = size;
}

void __kmpc_fork_call(void* /*location*/, int32_t count, void* body, ...) {
  require(count <= kMostArguments, "a parallel region has too many variables", Cause::kUnsupported);
  va_list list;
  va_start(list, body);
  if (count <= kFewArguments) {
    run_region<kFewArguments>(body, count, list);
  } else {
    run_region<kMostArguments>(body, count, list);
  }
  va_end(list);
}

void __kmpc_barrier(void* /*location*/, int32_t /*id*/) {
  if (omp_get_num_threads() == 1) return;
  Team& team = *current_team();
  const unsigned passed = team.barriers_passed;
  if (++team.arrived == team.size) {
    team.arrived = 0;
    ++team.barriers_passed;
    team.waiters.notify();
  }
  team.waiters.wait_until([&] { return team.barriers_passed != passed; });
}

// clang chooses the function by the type of the loop's counter.
#define CROSSTORCH_DEFINE_LOOP(suffix, Index)                                                                      \
  void __kmpc_for_static_init_##suffix(void* /*location*/, int32_t /*id*/, int32_t /*schedule*/, int32_t* is_last, \
                                       std::add_pointer_t<Index> first, std::add_pointer_t<Index> last,            \
                                       std::make_signed_t<Index>* stride, Index /*step*/, Index /*chunk*/) {       \
    share_loop(is_last, first, last, stride);                                                                      \
  }
CROSSTORCH_DEFINE_LOOP(4, int32_t)
CROSSTORCH_DEFINE_LOOP(4u, uint32_t)
CROSSTORCH_DEFINE_LOOP(8, int64_t)
CROSSTORCH_DEFINE_LOOP(8u, uint64_t)
#undef CROSSTORCH_DEFINE_LOOP

void __kmpc_for_static_fini(void* /*location*/, int32_t /*id*/) {}

int32_t __kmpc_single(void* /*location*/, int32_t /*id*/) { return omp_get_thread_num() == 0 ? 1 : 0; }
void __kmpc_end_single(void* /*location*/, int32_t /*id*/) {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
}  // namespace crosstorch::runtime
