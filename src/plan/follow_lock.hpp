// Makes a lock decide the base, the providers and the versions, whatever the defaults are. Pure.
#pragma once

#include "plan/plan.hpp"

namespace crosstorch {

// What earlier builds have pinned.
struct Pins {
  std::multimap<std::string, Resolution> answers;  // By the keys of a Lock.
  RecordedChoices choices;
  bool is_cache = false;  // The answers belong to no project, so they count only if they pin a whole plan.
};

// The choices to put into Request::from_lock. None if they equal the defaults, or if the settings contradict them.
std::optional<LockedChoices> choices_to_follow(const Pins& pins, const Request& request, const Catalog& catalog,
                                               const PlanFacts& facts);

// The entry of RecordedChoices for a finished plan.
RecordedChoices::value_type record_choices(const Plan& plan, const Request& request, const Catalog& catalog);

}  // namespace crosstorch
