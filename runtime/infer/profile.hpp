// The time of each layer, for infer --profile.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "session.hpp"

namespace crosstorch::infer {

// Records the session's runs while it exists.
class Profile {
 public:
  // Throws BadInput if the model cannot report its layers.
  explicit Profile(Session& session);
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  // Each run lies between these two calls. One that fails is left out, because it is not ended.
  void start_run() { steps_.clear(); }
  void end_run();

  // A line for each layer in the order of the run, and then the totals of the operators.
  std::string report() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Step {
    const char* module;
    const char* operators;
    Clock::time_point start;
  };

  // All steps of one module with the same operators, such as the rounds of a loop.
  struct Layer {
    std::string module;
    std::string operators;
    std::vector<double> milliseconds;  // In each run.
  };

  Session& session_;
  std::vector<Step> steps_;
  std::vector<Layer> layers_;
  std::size_t runs_ = 0;
};

}  // namespace crosstorch::infer
