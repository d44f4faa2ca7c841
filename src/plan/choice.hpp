// Which packages a request means, who provides each, in which release, and on which base. Pure.
#pragma once

#include <vector>

#include "plan/offers.hpp"

namespace crosstorch {

struct Choices {
  Base base;
  bool old_abi = false;          // Everything must be compiled with libstdc++'s old std::string.
  std::vector<Choice> packages;  // Each after its dependencies.
  Strings reasons;
  Circumstances circumstances;  // What holds for all of them.
};

// Refuses a mix whose glibc, ABI or paired versions disagree, and then names the commands that work.
// The result points into the catalog.
Choices choose(const Request& request, const Target& target, const Catalog& catalog, const Findings& findings);

}  // namespace crosstorch
