// A Python on this machine that has a given torch release.
#pragma once

#include "deploy/settings.hpp"
#include "os/process.hpp"
#include "store/store.hpp"

namespace crosstorch {

struct Python {
  Command command(const Strings& arguments) const;

  fs::path program;
  StringMap environment;  // The variables that it needs beside the system's.
  StringMap versions;     // Of the packages that it was asked about and has.
};

// CROSSTORCH_PYTHON, or else `python3` from the caller's PATH, with the versions that it has of these packages. None if
// there is neither.
std::optional<Python> python_on_path(const Strings& packages);

// The command of a pip that can install into an environment made from this Python.
Strings pip_for(const Python& python);

// `wanted` maps each package, including torch, to a series such as 2.9. The result is the Python on PATH if that has
// them all, and otherwise an environment in the cache, which is made on first use. That one has stubs in place of
// NVIDIA's libraries, so it runs only on the CPU.
Python obtain_python(const StringMap& wanted, const DeploySettings& settings, const Store& store, bool offline,
                     Progress& progress);

}  // namespace crosstorch
