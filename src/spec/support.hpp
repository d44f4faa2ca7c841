// The table of the routes that were run, with their results. bench/matrix.py writes it.
#pragma once

#include <string>
#include <vector>

#include "os/error.hpp"

namespace crosstorch {

struct Route {
  std::string target;
  std::string flags;
  std::string status;
  std::string ran_on;
  Strings not_run;   // The checks that needed a device which the machine lacked.
  std::string note;  // What else a reader must know to judge the status.
};

std::vector<Route> load_support(const fs::path& file);

}  // namespace crosstorch
