// Checks for what is known to fail, before any work starts.
#pragma once

#include "layers/provider.hpp"
#include "spec/request.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {

// The folder of the SDK: that of -o, or else sdk-TARGET or sdk-TARGET-PROFILE.
fs::path output_of(const Request& request, const Plan& plan);

// Throws if the machine lacks a program that the build needs, or if the path of the cache cannot be used for it.
void require_machine(const Plan& plan, const HostTools& tools, const Request& request);

// Fetches a clang and a QEMU into the cache if the build needs them and the machine lacks them.
void fetch_host_tools(const Plan& plan, const Request& request, const DataFolders& data, Progress& progress);

// Throws if the cache or the output's disk is too full. `found` are the layers that need not be made.
void require_disk(const Plan& plan, const Layers& found, const HostTools& tools, const Store& store,
                  const fs::path& output);

}  // namespace crosstorch
