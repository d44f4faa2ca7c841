#include "spec/version.hpp"

#include <re2/re2.h>

#include <cstdlib>

#include "os/text.hpp"

namespace crosstorch {
namespace {

std::uint64_t part(const Strings& parts, size_t index) {
  return index < parts.size() ? std::strtoull(parts[index].c_str(), nullptr, 10) : 0;
}

struct Bound {
  explicit Bound(const std::string& text)
      : relation(text.substr(0, text.find_first_not_of("<>="))), bound(trim(text.substr(relation.size()))) {}

  bool holds_for(std::string_view version) const {
    if (relation.empty() || relation == "==") return in_series(version, bound);
    auto order = compare_versions(version, bound);
    if (std::is_eq(order)) return relation.ends_with('=');
    return std::is_lt(order) == relation.starts_with('<');
  }

  std::string relation;
  std::string bound;
};

}  // namespace

std::strong_ordering compare_versions(std::string_view left, std::string_view right) {
  Strings lefts = split(left, ".");
  Strings rights = split(right, ".");
  for (size_t i = 0; i < std::max(lefts.size(), rights.size()); ++i) {
    if (part(lefts, i) != part(rights, i)) return part(lefts, i) <=> part(rights, i);
  }
  return std::strong_ordering::equal;
}

bool is_older(std::string_view left, std::string_view right) { return std::is_lt(compare_versions(left, right)); }

std::string series_of(std::string_view version) {
  Strings parts = split(version, ".");
  parts.resize(std::min<size_t>(parts.size(), 2));
  return join(parts, ".");
}

std::string version_in(const std::string& text) {
  static const RE2 kVersion(R"((\d+(?:\.\d+)+))");
  std::string version;
  RE2::PartialMatch(text, kVersion, &version);
  return version;
}

bool in_series(std::string_view version, std::string_view series) {
  Strings parts = split(version, ".");
  parts.resize(split(series, ".").size(), "0");
  return std::is_eq(compare_versions(join(parts, "."), series));
}

bool is_version(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos &&
         join(split(text, "."), ".") == text;
}

bool is_range(std::string_view range) {
  return std::ranges::all_of(split(range, ","), [](const std::string& text) {
    Bound limit(trim(text));
    return has({"", "==", "<", "<=", ">", ">="}, limit.relation) && is_version(limit.bound);
  });
}

bool in_range(std::string_view version, std::string_view range) {
  return std::ranges::all_of(split(range, ","),
                             [&](const std::string& text) { return Bound(trim(text)).holds_for(version); });
}

}  // namespace crosstorch
