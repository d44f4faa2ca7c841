// The forms of OpenMP that Inductor's kernels use, against the same loops on one thread.
#include <omp.h>

#include <atomic>
#include <numeric>

#include "aoti/backend.hpp"
#include "check.hpp"
#include "side.hpp"

namespace {

// Each step reads what other threads wrote in the step before, so it needs the barriers.
template <typename Index>
void run_steps(Side& side) {
  const auto count = static_cast<Index>(side.between(0, 40));
  Sizes squares(count);
  Sizes reversed(count);
  Sizes sums(omp_get_max_threads());
  int64_t singles = 0;
  const auto square = [&](Index index) { squares[index] += static_cast<int64_t>(index * index) + 1; };
  const auto reverse = [&](Index index) {
    reversed[index] = squares[count - 1 - index] + singles;
    sums[omp_get_thread_num()] += reversed[index];
  };
  int team = omp_get_max_threads();
  if (side.is_runtime) {
#pragma omp parallel
    {
#pragma omp for
      for (Index index = 0; index < count; ++index) square(index);
#pragma omp single
      {
        ++singles;
        team = omp_get_num_threads();
      }
#pragma omp for
      for (Index index = 0; index < count; ++index) reverse(index);
    }
  } else {
    for (Index index = 0; index < count; ++index) square(index);
    ++singles;
    for (Index index = 0; index < count; ++index) reverse(index);
  }
  side.record(reversed);
  side.record({singles, team, std::accumulate(sums.begin(), sums.end(), int64_t{0})});
}

// The team is as large as the clause says, up to the pool's size, and the clause holds for one region only.
void clauses() {
  crosstorch::runtime::Executor::create(3)->run([] {
    for (const int wanted : {1, 2, 8}) {
      const int64_t rows = wanted + 4;
      int team = 0;
      float sum = 0;
#pragma omp parallel num_threads(wanted)
      {
#pragma omp for collapse(2)
        for (int64_t row = 0; row < rows; ++row) {
          for (int64_t column = 0; column < 5; ++column) {
#pragma omp atomic
            sum += static_cast<float>(row * 5 + column);
          }
        }
#pragma omp single
        team = omp_get_num_threads();
      }
      EXPECT(team == std::min(wanted, 3) && 2 * static_cast<int64_t>(sum) == rows * 5 * (rows * 5 - 1));
      int members = 0;
#pragma omp parallel
      {
#pragma omp atomic
        ++members;
      }
      EXPECT(members == 3);
    }
  });
}

// A nested region, and one outside an executor, has one thread.
void regions_without_threads() {
  std::atomic<int> sum = 0;
  const auto add = [&] {
#pragma omp parallel for
    for (int index = 1; index <= 10; ++index) sum += index;
  };
  add();
  EXPECT(sum == 55);
  crosstorch::runtime::Executor::create(3)->run([&] {
#pragma omp parallel
    add();
  });
  EXPECT(sum == 4 * 55);
}

// Each variable that a region uses is an argument of its function.
template <size_t... Index>
int sum_in_region(std::index_sequence<Index...> /*indices*/, std::conditional_t<true, int, char[Index + 1]>... values) {
  int sum = 0;
#pragma omp parallel
#pragma omp single
  sum = (values + ...);
  return sum;
}

template <size_t... Index>
void many_variables(std::index_sequence<Index...> indices) {
  crosstorch::runtime::Executor::create(2)->run([&] { EXPECT(sum_in_region(indices, Index...) == (Index + ...)); });
}

}  // namespace

void test_openmp() {
  check("OpenMP's clauses", clauses);
  check("OpenMP without threads", regions_without_threads);
  check("OpenMP with many variables", [] { many_variables(std::make_index_sequence<100>()); });
  compare("OpenMP with signed indices", 20, run_steps<int64_t>);
  compare("OpenMP with unsigned indices", 20, run_steps<uint64_t>);
}
