// Turns what a log reports as missing into the flags of `build` that add it to an SDK.
#pragma once

#include <list>

#include "explain/explain.hpp"
#include "explain/rules.hpp"
#include "os/progress.hpp"
#include "sdk/sdk.hpp"

namespace crosstorch {

// Adds diagnoses for the explanation's mentions. They point into the result. Unless `offline` is set, this may download
// Debian's indexes. If that fails, it prints a note and adds what the recipes alone can tell.
[[nodiscard]] std::list<Rule> explain_missing(Explanation& explanation, const std::optional<Sdk>& sdk,
                                              const DataFolders& data, bool offline, Progress& progress);

}  // namespace crosstorch
