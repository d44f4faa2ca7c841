#include "progress.hpp"

#include <cinttypes>
#include <cstdio>

#include "../infer/files.hpp"

namespace crosstorch::train {

void note(const std::string& text) { std::fprintf(stderr, "note: %s\n", text.c_str()); }

void Progress::add_step(const Plan& plan, float loss) {
  constexpr std::chrono::seconds kLongestSilence{5};
  if (is_json_) losses_.push_back(loss);
  ++steps_;
  ++epoch_steps_;
  epoch_sum_ += loss;
  const std::int64_t per_epoch = plan.steps_per_epoch();
  const bool ends_epoch = plan.steps % per_epoch == 0;
  if (!ends_epoch && Clock::now() - last_line_ < kLongestSilence) return;
  last_line_ = Clock::now();
  const double seconds = std::chrono::duration<double>(last_line_ - start_).count() / static_cast<double>(steps_);
  std::fprintf(stderr,
               "epoch %" PRId64 "/%" PRId64 ", step %" PRId64 "/%" PRId64
               ": mean loss %.5g, %.1f ms a step, %.0f s left\n",
               ((plan.steps - 1) / per_epoch) + 1, plan.epochs, ((plan.steps - 1) % per_epoch) + 1, per_epoch,
               epoch_sum_ / static_cast<double>(epoch_steps_), seconds * 1000,
               seconds * static_cast<double>(plan.total_steps() - plan.steps));
  if (!ends_epoch) return;
  epoch_sum_ = 0;
  epoch_steps_ = 0;
}

std::string Progress::losses_as_json() const {
  std::string list;
  for (const float loss : losses_) {
    char number[32];
    std::snprintf(number, sizeof number, "%s%.9g", list.empty() ? "" : ", ", loss);
    list += number;
  }
  return "\"losses\": [" + list + "]";
}

void Progress::print_result(const Plan& plan, const std::string& output) const {
  infer::print(is_json_ ? "{" + losses_as_json() + "}\n"
                        : output + ": the weights after " + std::to_string(plan.steps) + " steps\n");
}

void Progress::print_failure(const std::string& message) const {
  if (!is_json_) return;
  std::string escaped;
  for (const unsigned char each : message) {
    char text[8];
    std::snprintf(text, sizeof text, each >= ' ' && each != '"' && each != '\\' ? "%c" : "\\u%04x", each);
    escaped += text;
  }
  infer::print("{" + losses_as_json() + R"(, "error": {"message": ")" + escaped + "\"}}\n");
}

}  // namespace crosstorch::train
