// Orders the rules that matched, and takes the certainty from those that compete for one message.
#pragma once

#include "explain/explain.hpp"
#include "explain/rules.hpp"

namespace crosstorch {

// A diagnosis with the signature that gave it.
struct RuleMatch {
  Diagnosis diagnosis;
  const Signature* signature = nullptr;
};

bool ranks_before(const RuleMatch& left, const RuleMatch& right);

// Returns the diagnoses, best first. Each is followed by the other causes that its signature also fits.
std::vector<Diagnosis> rank_matches(std::vector<RuleMatch> matches, const RuleSet& rule_set);

}  // namespace crosstorch
