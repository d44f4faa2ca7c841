#include "explain/ranking.hpp"

#include <tuple>

namespace crosstorch {
namespace {

// Two rules that are each certain of one line cannot both be right.
void doubt_rivals(std::vector<RuleMatch>& matches) {
  std::map<std::uint64_t, int> certain_rules;
  for (const auto& [diagnosis, signature] : matches) certain_rules[diagnosis.line.number] += diagnosis.certain ? 1 : 0;
  for (auto& [diagnosis, signature] : matches) diagnosis.certain &= certain_rules[diagnosis.line.number] == 1;
}

}  // namespace

bool ranks_before(const RuleMatch& left, const RuleMatch& right) {
  auto rank = [](const RuleMatch& each) {
    const Diagnosis& diagnosis = each.diagnosis;
    return std::tuple(!diagnosis.certain, diagnosis.line.number, !each.signature->certain,
                      each.signature->also_fits.empty(), diagnosis.rule);
  };
  return rank(left) < rank(right);
}

std::vector<Diagnosis> rank_matches(std::vector<RuleMatch> matches, const RuleSet& rule_set) {
  doubt_rivals(matches);
  std::ranges::sort(matches, ranks_before);
  std::vector<Diagnosis> diagnoses;
  auto add = [&](const Diagnosis& diagnosis) {
    if (std::ranges::find(diagnoses, diagnosis.rule, &Diagnosis::rule) == diagnoses.end())
      diagnoses.push_back(diagnosis);
  };
  for (const auto& [diagnosis, signature] : matches) {
    add(diagnosis);
    for (const auto& id : signature->also_fits) add({rule_set.find(id), diagnosis.line, false});
  }
  return diagnoses;
}

}  // namespace crosstorch
