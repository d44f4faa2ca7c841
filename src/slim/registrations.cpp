#include "slim/registrations.hpp"

#include <re2/re2.h>

namespace crosstorch {
namespace {

constexpr std::string_view kRegistrationPrefix = ".data.registration.";
constexpr const char* kFallbackSpace = "_";

std::vector<OperatorName> operators_of_block(const ElfObject& elf, const ObjectSection& pointer,
                                             const std::string& space) {
  std::set<OperatorName> names;
  for (const auto& function : pointer.references) {
    for (const auto& reference : elf.sections[elf.symbols[function.symbol].section].references) {
      if (elf.sections[elf.symbols[reference.symbol].section].name.starts_with(kRegistrationPrefix)) return {};
      if (auto name = OperatorName::parse(elf.literal(reference), space)) names.insert(*name);
    }
  }
  return {names.begin(), names.end()};
}

Registration read_registration(const SectionGraph& graph, SectionId id) {
  static const RE2 kBlock(R"(block\.(\w+)\.(\w*)\.\d+)");
  static const RE2 kLine(R"((schema|kernel)\.(\w+)\.([\w.]+))");
  const SectionGraph::Object& object = graph.objects()[id.object];
  std::string name(graph.section(id).name.substr(kRegistrationPrefix.size()));
  Registration found{id};
  if (RE2::FullMatch(name, kBlock, &found.space, &found.key)) {
    found.is_block = true;
    found.declares = found.key.empty();
    if (found.space != kFallbackSpace) found.operators = operators_of_block(object.elf, graph.section(id), found.space);
    return found;
  }
  std::string kind;
  std::string rest;
  auto parsed =
      RE2::FullMatch(name, kLine, &kind, &found.space, &rest) ? OperatorName::parse(rest, found.space) : std::nullopt;
  if (!parsed) {
    throw failure(fmt::format("{} has the unknown section {}", object.kept.name, graph.section(id).name),
                  "build the SDK again with this release of crosstorch");
  }
  found.declares = kind == "schema";
  found.operators = {*parsed};
  return found;
}

}  // namespace

std::vector<Registration> find_registrations(const SectionGraph& graph) {
  std::vector<Registration> found;
  for (std::uint32_t object = 0; object < graph.objects().size(); ++object) {
    const auto& sections = graph.objects()[object].elf.sections;
    for (std::uint32_t section = 0; section < sections.size(); ++section) {
      if (sections[section].name.starts_with(kRegistrationPrefix))
        found.push_back(read_registration(graph, {object, section}));
    }
  }
  return found;
}

}  // namespace crosstorch
