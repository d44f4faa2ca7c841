// Sets a build tree up for the compiler launcher.
//
// A recipe's accelerate.toml sorts the source files into groups, each of which gets up to three techniques. A
// precompiled header is built on first use for each distinct set of flags, with its templates instantiated.
//
// Small files of one folder are compiled as one translation unit, so the templates that they share are instantiated
// once. Files that define the same name, or a macro that could change the meaning of a header, go into different
// batches. A file that still conflicts with the others is removed from its batch.
//
// A lower optimisation level applies only to code that an operator call does not execute: tracing, the TorchScript
// compiler and lazy tensors. Kernels, the dispatcher and autograd keep upstream's optimisation level.
//
// LLVM's OpenMP optimisation pass is turned off. It is meant for offloading to GPUs, and with it the largest generated
// files take several times as long to compile.
//
// The compiler also runs with glibc's allocator set to use huge pages and long free lists. That does not change any
// object file.
//
// With a vendor's GCC the same groups apply, with `-Os` in place of `-Oz`. GCC cannot instantiate templates in a
// precompiled header, so it gains less.
#pragma once

#include "compile/launch_rules.hpp"
#include "os/progress.hpp"
#include "plan/plan.hpp"

namespace crosstorch {

// Copies the launcher into the tree, and returns its command prefix for CMake.
Strings install_launcher(const fs::path& tree);

// Call it between configuring and building. It forms the batches, and removes each object that was compiled under
// other rules, which Ninja cannot know. Returns how many compilers can run at once, here and on the workers.
int prepare_accelerator(const fs::path& tree, const Step& step, bool is_gcc, const Strings& workers, int local_jobs);

// Notes each file that had to be compiled plainly, and how many went to workers.
void report_acceleration(const fs::path& tree, const Strings& workers, Progress& progress);

}  // namespace crosstorch
