// The program of a deployed model. docs/deploy.md describes it. Started under the name `train`, it trains.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>

#include "../train/steps.hpp"
#include "../train/train.hpp"
#include "calls.hpp"
#include "files.hpp"
#include "options.hpp"
#include "process.hpp"
#include "profile.hpp"

namespace crosstorch::infer {
namespace {

void write_outputs(std::span<const ct_tensor> outputs, const Options& options) {
  OutputFiles files(options.folder, options.inputs);
  std::string lines;
  for (std::size_t i = 0; i < outputs.size(); ++i) lines += files.add_tensor(std::to_string(i) + ".npy", outputs[i]);
  files.commit();
  print(lines);
}

// The model may change its inputs, so their first values are restored before the clock starts.
double time_run(Session& session, const ct_entry& entry, std::vector<Array>& inputs,
                const std::vector<Array>& originals, Profile* profile) {
  inputs = originals;
  if (profile != nullptr) profile->start_run();
  const auto start = std::chrono::steady_clock::now();
  session.run(entry, inputs);
  const auto end = std::chrono::steady_clock::now();
  if (profile != nullptr) profile->end_run();
  return std::chrono::duration<double, std::milli>(end - start).count();
}

void print_median_time(Session& session, const ct_entry& entry, std::vector<Array>& inputs,
                       const std::vector<Array>& originals, int runs, Profile* profile) {
  std::vector<double> times;
  for (int i = 0; i < runs; ++i) {
    try {
      times.push_back(time_run(session, entry, inputs, originals, profile));
    } catch (const ModelError& error) {
      // The first call succeeded with these inputs, so the state is the cause, as when a cache is full.
      if (error.status != CT_MODEL_FAILED) throw;
      session.reset();
      times.push_back(time_run(session, entry, inputs, originals, profile));
    }
  }
  if (profile != nullptr) print(profile->report());
  std::sort(times.begin(), times.end());
  char line[100];
  std::snprintf(line, sizeof line, "peak memory %.1f MB\nmedian %.3f ms over %d runs\n", peak_megabytes(),
                (times[(runs - 1) / 2] + times[runs / 2]) / 2, runs);
  print(line);
}

void run_once(Session& session, const Options& options) {
  const ct_entry& entry = session.entry(options.entry ? options.entry->c_str() : nullptr);
  std::vector<Array> inputs = read_inputs(entry, options.inputs);
  const std::vector<Array> originals = options.repeat > 0 ? inputs : std::vector<Array>();
  const auto profile = options.profile ? std::make_unique<Profile>(session) : nullptr;
  write_outputs(session.run(entry, inputs), options);
  if (options.repeat > 0) print_median_time(session, entry, inputs, originals, options.repeat, profile.get());
}

void run_program(const Options& options) {
  if (options.help) {
    print(kUsage);
    return;
  }
  Session session(options.threads);
  if (options.weights) session.load_weights(*options.weights);
  if (options.calls) {
    make_calls(session, *options.calls, options.folder);
    if (session.training() != nullptr) train::make_steps(session, *options.calls, options.folder);
  } else {
    run_once(session, options);
  }
}

int fail(const char* message, int status) {
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

}  // namespace
}  // namespace crosstorch::infer

int main(int argc, char** argv) {
  namespace infer = crosstorch::infer;
  // A closed pipe and a limit on the size of files then make a write fail, so that infer reports it and cleans up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (crosstorch::train::is_own_name(argv[0])) return crosstorch::train::run({argv + 1, argv + argc});
    infer::run_program(infer::parse_options({argv + 1, argv + argc}));
    return 0;
  } catch (const infer::BadInput& error) {
    return infer::fail(error.what(), 2);
  } catch (const infer::ModelError& error) {
    return infer::fail(error.what(), error.status == CT_BAD_ARGUMENT ? 2 : 1);
  } catch (const std::bad_alloc&) {
    return infer::fail("out of memory", 1);
  } catch (const std::exception& error) {
    return infer::fail(error.what(), 1);
  }
}
