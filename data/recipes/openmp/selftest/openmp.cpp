#include "check.hpp"

namespace selftest {
namespace {

const Check kOpenmp("openmp.team", [] {
  double members = 0;
#pragma omp parallel num_threads(3) reduction(+ : members)
  members += 1;
  expect_close("threads in the team", {members}, {3}, 0);
});

}  // namespace
}  // namespace selftest
