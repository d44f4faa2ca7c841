#include "slim/operator_names.hpp"

#include <re2/re2.h>

#include "os/bytes.hpp"

namespace crosstorch {

std::optional<OperatorName> OperatorName::parse(std::string_view text, std::string_view space) {
  static const RE2 kName(R"((?s)(?:(\w+)::)?(\w+)(?:\.(\w+))?(?:\(.*)?)");
  std::string own_space;
  OperatorName name;
  if (!RE2::FullMatch({text.data(), text.size()}, kName, &own_space, &name.base, &name.overload)) return std::nullopt;
  if (own_space.empty() && space.empty()) return std::nullopt;
  name.base = (own_space.empty() ? std::string(space) : own_space) + "::" + name.base;
  return name;
}

std::set<std::string> operator_strings(std::string_view bytes) {
  std::set<std::string> names;
  for (size_t at = 0; (at = find_bytes(bytes, "::", at)) != std::string_view::npos; at += 2) {
    size_t start = name_start(bytes, at);
    size_t end = name_end(bytes, at + 2);
    if (start < at && end > at + 2) names.emplace(bytes.substr(start, end - start));
  }
  return names;
}

std::set<std::string> script_calls(std::string_view bytes) {
  static const RE2 kCall(R"((?:ops\.(\w+)\.)?(\w+)\()");
  std::set<std::string> names;
  for (size_t at = 0; (at = find_bytes(bytes, "def ", at)) != std::string_view::npos;) {
    std::string_view script = bytes.substr(at, bytes.find('\0', at) - at);
    at += script.size();
    re2::StringPiece rest(script.data(), script.size());
    for (std::string space, name; RE2::FindAndConsume(&rest, kCall, &space, &name);)
      names.insert(fmt::format("{}::{}", space.empty() ? "aten" : space, name));
  }
  return names;
}

}  // namespace crosstorch
