#include "profile.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

namespace crosstorch::infer {
namespace {

double median_of(std::vector<double> times, std::size_t runs) {
  times.resize(runs);
  std::sort(times.begin(), times.end());
  return (times[(runs - 1) / 2] + times[runs / 2]) / 2;
}

std::string profile_line(double milliseconds, double total, const std::string& text) {
  char numbers[100];
  std::snprintf(numbers, sizeof numbers, "%9.3f %5.1f%%  ", milliseconds, total > 0 ? 100 * milliseconds / total : 0);
  return numbers + text + "\n";
}

}  // namespace

Profile::Profile(Session& session) : session_(session) {
  const auto record = [](void* steps, const char* module, const char* operators) {
    static_cast<std::vector<Step>*>(steps)->push_back({module, operators, Clock::now()});
  };
  if (ct_instance_observe(session.instance(), record, &steps_) != CT_OK) throw BadInput(ct_error_message());
}

Profile::~Profile() { ct_instance_observe(session_.instance(), nullptr, nullptr); }

void Profile::end_run() {
  steps_.push_back({nullptr, nullptr, Clock::now()});
  ++runs_;
  for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
    const std::string module = *steps_[i].module == '\0' ? "(model)" : steps_[i].module;
    auto layer = std::find_if(layers_.begin(), layers_.end(), [&](const Layer& each) {
      return each.module == module && each.operators == steps_[i].operators;
    });
    if (layer == layers_.end()) layer = layers_.insert(layer, {module, steps_[i].operators, {}});
    layer->milliseconds.resize(runs_);
    layer->milliseconds.back() +=
        std::chrono::duration<double, std::milli>(steps_[i + 1].start - steps_[i].start).count();
  }
}

std::string Profile::report() const {
  std::map<std::string, double> sums;
  std::size_t width = std::string("module").size();
  double total = 0;
  for (const Layer& layer : layers_) {
    sums[layer.operators] += median_of(layer.milliseconds, runs_);
    total += median_of(layer.milliseconds, runs_);
    width = std::max(width, layer.module.size());
  }
  const auto padded = [&](const std::string& name) { return name + std::string(width + 2 - name.size(), ' '); };
  std::string text = "       ms  share  " + padded("module") + "operators\n";
  for (const Layer& layer : layers_) {
    text += profile_line(median_of(layer.milliseconds, runs_), total, padded(layer.module) + layer.operators);
  }
  std::multimap<double, std::string, std::greater<>> slowest_first;
  for (const auto& [operators, sum] : sums) slowest_first.emplace(sum, operators);
  text += "\n       ms  share  operators\n";
  for (const auto& [sum, operators] : slowest_first) text += profile_line(sum, total, operators);
  return text + "\n";
}

}  // namespace crosstorch::infer
