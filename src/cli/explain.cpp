#include <nlohmann/json.hpp>

#include "cli/build_options.hpp"
#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "explain/missing.hpp"
#include "explain/rules.hpp"
#include "os/files.hpp"

namespace crosstorch {
namespace {

using Json = nlohmann::ordered_json;

struct ExplainFlags {
  std::string log;
  std::string sdk;
  bool offline = false;
  bool json = false;
};

Json to_json(const Diagnosis& diagnosis) {
  const Rule& rule = *diagnosis.rule;
  return {{"id", rule.id},
          {"cause", rule.cause},
          {"fix", rule.fix},
          {"line", diagnosis.line.text},
          {"line_number", diagnosis.line.number},
          {"command", rule.command.empty() ? Json() : Json(rule.command)},
          {"certain", diagnosis.certain}};
}

void print_explanation_json(const Explanation& explanation) {
  Json json = {{"diagnoses", Json::array()}, {"first_error", nullptr}};
  for (const auto& diagnosis : explanation.diagnoses) json["diagnoses"].push_back(to_json(diagnosis));
  const LogLine& error = explanation.first_error;
  if (error.number != 0) json["first_error"] = {{"line", error.text}, {"line_number", error.number}};
  print_json(json);
}

void print_diagnoses(const Explanation& explanation) {
  Strings parts;
  for (const auto& diagnosis : explanation.diagnoses) parts.push_back(format_diagnosis(diagnosis, ""));
  std::string error = format_first_error(explanation, "");
  if (parts.empty()) {
    parts.push_back(error.empty() ? "no error found\n" : "no known cause\n" + error);
  } else if (!error.empty() && explanation.context.back().number < explanation.diagnoses[0].line.number) {
    // An error in an earlier message may be the real cause.
    parts.push_back(error);
  }
  fmt::print("{}", join(parts, "\n"));
}

bool is_readable_sdk(const fs::path& folder) {
  try {
    load_manifest(folder);
    return !folder.empty();
  } catch (const std::exception&) {
    return false;
  }
}

// The folders that may be the log's SDK: those that it names, the project's, and the only SDK in the current folder.
std::vector<fs::path> possible_sdks(const Explanation& explanation, Progress& progress) {
  std::vector<fs::path> folders;
  for (const auto& mention : explanation.mentions) {
    if (mention.kind == Mention::Kind::kSdk) folders.emplace_back(mention.name);
  }
  try {
    if (present(kSettingsFile)) folders.push_back(load_request(kSettingsFile).output);
    Strings here = list_folder(".");
    std::erase_if(here, [](const std::string& name) { return !is_readable_sdk(name); });
    if (here.size() == 1) folders.emplace_back(here.front());
  } catch (const std::exception& error) {
    progress.note(fmt::format("cannot look for an SDK in the current folder: {}", error.what()));
  }
  return folders;
}

std::optional<Sdk> find_sdk_of_log(const Explanation& explanation, Progress& progress) {
  if (std::ranges::all_of(explanation.mentions, [](const Mention& each) { return each.kind == Mention::Kind::kSdk; }))
    return std::nullopt;
  std::vector<fs::path> folders = possible_sdks(explanation, progress);
  auto found = std::ranges::find_if(folders, is_readable_sdk);
  return found == folders.end() ? std::nullopt : std::optional(Sdk::open(*found));
}

int explain_log(const ExplainFlags& flags) {
  DataFolders data = DataFolders::standard();
  RuleSet rule_set(data);
  std::optional<Sdk> sdk = flags.sdk.empty() ? std::nullopt : std::optional(Sdk::open(flags.sdk));
  Explanation explanation = explain_file(rule_set, flags.log);
  Terminal terminal;
  if (!sdk) sdk = find_sdk_of_log(explanation, terminal);
  std::list<Rule> derived_rules = explain_missing(explanation, sdk, data, flags.offline, terminal);
  terminal.clear();
  (flags.json ? print_explanation_json : print_diagnoses)(explanation);
  return static_cast<int>(explanation.diagnoses.empty() ? Exit::kFailed : Exit::kDone);
}

}  // namespace

void add_explain(Arguments& program) {
  auto flags = std::make_shared<ExplainFlags>();
  program.command("explain", "Find the cause of a failure in a configure, build, link or run log")
      .required("log", "", flags->log, "A file, or - for the standard input")
      .optional("--sdk", "SDK", flags->sdk, "The SDK that was used (default: the log's, or the current folder's)")
      .flag("--offline", flags->offline, "Use only what the cache has to find the package of a missing file")
      .flag("--json", flags->json, "Print JSON")
      .action([flags] { return explain_log(*flags); });
}

}  // namespace crosstorch
