#include "explain/missing.hpp"

#include "explain/suppliers.hpp"

namespace crosstorch {
namespace {

// A log with more missing pieces than this gets answers for the first ones only.
constexpr size_t kMostLookups = 100;

std::string subject_of(const Mention& mention) {
  switch (mention.kind) {
    case Mention::Kind::kHeader:
      return "the header " + mention.name;
    case Mention::Kind::kCmakePackage:
      return "what CMake needs of the package " + mention.name;
    case Mention::Kind::kPkgConfigModule:
      return "the pkg-config module " + mention.name;
    case Mention::Kind::kLibrary:
      return "the library " + mention.name;
    default:
      return mention.qualified_name();
  }
}

// Returns the suppliers as arguments of `build`, as in "--apt a,b --with c".
std::string flags_of(const std::vector<Supplier>& suppliers) {
  std::map<std::string, Strings> names;
  for (const auto& each : suppliers) {
    if (!has(names[each.flag], each.name)) names[each.flag].push_back(each.name);
  }
  Strings flags;
  for (const auto& [flag, list] : names) flags.push_back(flag + " " + join(list, ","));
  return join(flags, " ");
}

std::string describe_supplier(const Supplier& supplier, const std::string& suite) {
  if (supplier.flag == kWithFlag) return fmt::format("It is in {}.", supplier.name);
  std::string text = fmt::format("Debian {} has it in {}", suite, supplier.name);
  if (!supplier.alternatives.empty()) text += fmt::format(" (other candidates: {})", join(supplier.alternatives, ", "));
  return text + ".";
}

Rule lacking_rule(const Mention& mention, const std::vector<Supplier>& suppliers, const std::optional<Sdk>& sdk,
                  const std::string& suite) {
  std::string flags = flags_of(suppliers);
  Rule rule{
      .id = "package-missing",
      .title = "The SDK needs " + flags,
      .cause = fmt::format("{} lacks {}.", sdk ? "The SDK " + sdk->folder.string() : "The build", subject_of(mention)),
      .fix = fmt::format("Add {} to the SDK's options, on the command line or in crosstorch.toml, and build it again.",
                         flags),
      .command = "crosstorch build TARGET " + flags};
  for (const auto& supplier : suppliers) rule.cause += " " + describe_supplier(supplier, suite);
  if (!suppliers.front().include.empty())
    rule.fix += fmt::format(" The include path must have the sysroot's {}.", suppliers.front().include);
  if (sdk) return rule;
  rule.title = "A package is missing: " + flags;
  rule.fix +=
      " No SDK was found for this log; name it with --sdk. Without crosstorch, install that development package.";
  return rule;
}

// Returns none if the file that the SDK has does not explain the message.
std::optional<Rule> unused_rule(const Mention& mention, const Supplier& supplier) {
  Rule rule{.id = "package-not-used",
            .title = fmt::format("The SDK has {}, and the project does not use it", supplier.name),
            .cause = fmt::format("The SDK has {} in sysroot/{}.", subject_of(mention), supplier.path)};
  if (!supplier.include.empty()) {
    rule.fix =
        fmt::format("Link the package's CMake target, or add the sysroot's {} to the include path.", supplier.include);
  } else if (supplier.flag != kWithFlag || supplier.path.empty()) {
    return std::nullopt;
  } else if (mention.kind == Mention::Kind::kSymbol) {
    rule.fix =
        "Add that module to the COMPONENTS of find_package, and link its library after the objects that need it.";
  } else {
    rule.fix = "Include that header.";
  }
  return rule;
}

class MissingPieces {
 public:
  MissingPieces(const std::optional<Sdk>& sdk, const DataFolders& data, bool offline, Progress& progress)
      : sdk_(sdk), finder_(sdk, data, offline, progress) {}

  void explain(const Mention& mention) {
    std::vector<Supplier> suppliers = finder_.find(mention);
    if (suppliers.empty()) return;
    Supplier first = suppliers.front();
    std::erase_if(suppliers, [&](const Supplier& each) { return each.is_in_sdk || is_part_of_every_sdk(each); });
    if (suppliers.empty())
      return add(first.is_in_sdk ? unused_rule(mention, first) : std::nullopt, mention, first.certain);
    add(lacking_rule(mention, suppliers, sdk_, finder_.suite()), mention,
        std::ranges::all_of(suppliers, &Supplier::certain));
  }

  std::list<Rule> rules;
  std::vector<Diagnosis> diagnoses;

 private:
  // Without an SDK, nothing shows that a default package was left out.
  bool is_part_of_every_sdk(const Supplier& supplier) const { return !sdk_ && supplier.is_default; }

  void add(const std::optional<Rule>& rule, const Mention& mention, bool certain) {
    if (!rule || std::ranges::find(rules, rule->title, &Rule::title) != rules.end()) return;
    diagnoses.push_back({&rules.emplace_back(*rule), mention.line, certain});
  }

  const std::optional<Sdk>& sdk_;
  SupplierFinder finder_;
};

bool has_certain_diagnosis(const std::vector<Diagnosis>& diagnoses, const LogLine& line) {
  return std::ranges::any_of(diagnoses,
                             [&](const Diagnosis& each) { return each.certain && each.line.number == line.number; });
}

}  // namespace

std::list<Rule> explain_missing(Explanation& explanation, const std::optional<Sdk>& sdk, const DataFolders& data,
                                bool offline, Progress& progress) {
  std::vector<Mention> mentions = explanation.mentions;
  // A log that is not from an SDK needs no download if a rule is certain of its cause.
  bool is_explained = !sdk && std::ranges::any_of(explanation.diagnoses, &Diagnosis::certain);
  std::erase_if(mentions, [](const Mention& each) { return each.kind == Mention::Kind::kSdk; });
  if (mentions.empty() || is_explained) return {};
  mentions.resize(std::min(mentions.size(), kMostLookups));
  MissingPieces pieces(sdk, data, offline, progress);
  for (const auto& mention : mentions) pieces.explain(mention);

  std::vector<Diagnosis>& all = explanation.diagnoses;
  std::erase_if(
      all, [&](const Diagnosis& each) { return !each.certain && has_certain_diagnosis(pieces.diagnoses, each.line); });
  for (const auto& diagnosis : pieces.diagnoses) {
    auto rank = [](const Diagnosis& each) { return std::pair(!each.certain, each.line.number); };
    all.insert(std::ranges::find_if(all, [&](const Diagnosis& each) { return rank(each) >= rank(diagnosis); }),
               diagnosis);
  }
  return std::move(pieces.rules);
}

}  // namespace crosstorch
