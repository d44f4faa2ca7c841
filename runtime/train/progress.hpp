// What train prints: its progress on standard error, and its result on standard output.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "plan.hpp"

namespace crosstorch::train {

using Clock = std::chrono::steady_clock;

void note(const std::string& text);

class Progress {
 public:
  explicit Progress(bool is_json) : is_json_(is_json) {}

  void start_clock() { start_ = last_line_ = Clock::now(); }
  // The plan has counted the step. It prints a line for each epoch, and more while an epoch takes long.
  void add_step(const Plan& plan, float loss);
  void print_result(const Plan& plan, const std::string& output) const;
  // With --json, a failure also gives the losses so far.
  void print_failure(const std::string& message) const;

 private:
  std::string losses_as_json() const;

  bool is_json_;
  std::vector<float> losses_;  // Only for --json.
  std::int64_t steps_ = 0;     // Of this process.
  double epoch_sum_ = 0;
  std::int64_t epoch_steps_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_line_ = start_;
};

}  // namespace crosstorch::train
