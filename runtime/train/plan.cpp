#include "plan.hpp"

#include <cinttypes>
#include <cstdio>
#include <numeric>

namespace crosstorch::train {
namespace {

// SplitMix64. The standard library's shuffle differs between systems.
std::uint64_t next_random(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

void require_usable(const Plan& plan, const ct_training& training) {
  const ct_dimension sizes = training.inputs[0].shape[0];
  if (plan.batch_size < sizes.min || plan.batch_size > sizes.max) {
    throw infer::BadInput("the model takes batches of " + std::to_string(sizes.min) +
                          (sizes.max == INT64_MAX ? " or more" : " to " + std::to_string(sizes.max)) +
                          " examples, and not " + std::to_string(plan.batch_size) +
                          "\n  help: export it with that batch size, or with a dynamic one");
  }
  if (plan.examples < sizes.min) {
    throw infer::BadInput("the files have " + std::to_string(plan.examples) + " examples, and a batch needs at least " +
                          std::to_string(sizes.min));
  }
}

}  // namespace

Plan Plan::start(const Options& options, const ct_training& training, const DataSet& data) {
  constexpr double kDefaultRate = 1e-3;
  const Plan plan{.steps = 0,
                  .epochs = options.epochs.value_or(1),
                  .learning_rate = options.learning_rate.value_or(kDefaultRate),
                  .seed = options.seed.value_or(0),
                  .shuffles = options.shuffles.value_or(true),
                  .batch_size = options.batch_size.value_or(training.batch_size),
                  .smallest_batch = training.inputs[0].shape[0].min,
                  .examples = data.count(),
                  .fingerprint = data.fingerprint()};
  require_usable(plan, training);
  return plan;
}

Plan Plan::resume(const std::string& note, const Options& options, const ct_training& training, const DataSet& data) {
  auto require_that = [&](bool holds, const std::string& otherwise) {
    if (holds) return;
    throw infer::BadInput("cannot resume from " + options.checkpoint() + ": " + otherwise +
                          "\n  help: to start a new run from its weights, name it with --weights instead of --resume");
  };
  Plan plan{};
  int shuffles = 0;
  // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the values are checked below.
  const int fields =
      std::sscanf(note.c_str(),
                  "steps=%18" SCNd64 " epochs=%10" SCNd64 " lr=%lg seed=%" SCNu64 " shuffle=%1d batch=%" SCNd64
                  " smallest=%" SCNd64 " examples=%" SCNd64 " data=%" SCNx64,
                  &plan.steps, &plan.epochs, &plan.learning_rate, &plan.seed, &shuffles, &plan.batch_size,
                  &plan.smallest_batch, &plan.examples, &plan.fingerprint);
  // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
  plan.shuffles = shuffles != 0;
  require_that(fields == 9 && plan.steps >= 0 && plan.smallest_batch <= plan.examples, "train did not write it");
  require_that(plan.examples == data.count() && plan.fingerprint == data.fingerprint(), "it was made with other data");
  require_that(options.seed.value_or(plan.seed) == plan.seed, "it was made with --seed " + std::to_string(plan.seed));
  require_that(options.shuffles.value_or(plan.shuffles) == plan.shuffles, "it was made without --no-shuffle");
  require_that(options.batch_size.value_or(plan.batch_size) == plan.batch_size,
               "it was made with --batch-size " + std::to_string(plan.batch_size));
  require_usable(plan, training);
  if (options.epochs) plan.epochs = *options.epochs;
  plan.learning_rate = options.learning_rate.value_or(plan.learning_rate);
  require_that(plan.steps <= plan.total_steps(), "it is already past epoch " + std::to_string(plan.epochs));
  return plan;
}

std::string Plan::note() const {
  char text[256];
  std::snprintf(text, sizeof text,
                "steps=%" PRId64 " epochs=%" PRId64 " lr=%.17g seed=%" PRIu64 " shuffle=%d batch=%" PRId64
                " smallest=%" PRId64 " examples=%" PRId64 " data=%" PRIx64,
                steps, epochs, learning_rate, seed, shuffles ? 1 : 0, batch_size, smallest_batch, examples,
                fingerprint);
  return text;
}

std::vector<std::int64_t> Plan::order(std::int64_t epoch) const {
  std::vector<std::int64_t> result(examples);
  std::iota(result.begin(), result.end(), 0);
  std::uint64_t state = seed;
  state = next_random(state) + epoch;
  state = next_random(state);
  for (std::size_t count = result.size(); shuffles && count > 1; --count) {
    std::swap(result[count - 1], result[next_random(state) % count]);
  }
  result.resize(examples - left_out());
  return result;
}

}  // namespace crosstorch::train
