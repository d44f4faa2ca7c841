// Chooses the release of a package that a new project starts on.
#pragma once

#include "os/progress.hpp"
#include "plan/plan.hpp"

namespace crosstorch {

// Returns the newest series that the request's target can run, as in 2.16. It asks pip's index and downloads nothing.
// Returns "latest" if only a build can tell. Returns an empty string if the request decides the release, leaves the
// package out or cannot be planned.
std::string newest_series(const std::string& package, const Request& request, const DataFolders& data,
                          Progress& progress);

}  // namespace crosstorch
