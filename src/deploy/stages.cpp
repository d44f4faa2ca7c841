#include "deploy/stages.hpp"

#include <re2/re2.h>
#include <toml++/toml.h>

#include <nlohmann/json.hpp>
#include <sstream>

namespace crosstorch {
namespace {

using Json = nlohmann::json;

constexpr size_t kMostMismatchesShown = 8;

// Python reads TOML only from release 3.11, and torch 2.9 also runs on 3.10.
Json operator_table(const DataFolders& data) {
  std::ostringstream text;
  text << toml::json_formatter(toml::parse_file(data.require("runtime/operators.toml").native()));
  return Json::parse(text.str());
}

// JSON holds only UTF-8, so Python gets a link to a file whose name is in another encoding.
Json entry_request(const EntryPoint& entry, const fs::path& links) {
  auto name_for = [&, count = 0](const fs::path& file) mutable {
    if (RE2::FullMatch(file.native(), "(?s).*")) return file.native();
    fs::path link = links / fmt::format("link-{}-{}", entry.name, count++);
    make_link(link, fs::absolute(file));
    return link.native();
  };
  Json inputs = Json::array();
  for (const auto& input : entry.inputs) inputs.push_back(name_for(input));
  return {{"name", entry.name}, {"file", name_for(entry.file)}, {"inputs", inputs}};
}

Json run_stage(const Command& command, const fs::path& folder, const fs::path& log, const std::string& what) {
  run_logged(command, log, what);
  Json result = Json::parse(read_file(folder / "result.json"));
  if (result.at("status") == "unsupported") throw MissingOperators(result.at("message"), result.at("missing"));
  if (result.at("status") == "bad_input") {
    throw Error(Exit::kBadInput, result.at("message"), result.at("help"), result.at("has_details") ? log : "");
  }
  return result;
}

void require_success(const ProcessResult& result, const BundleRunner& runner, const fs::path& log) {
  if (result.ok()) return;
  append_file(log, result.output);
  if (result.timed_out) {
    throw Error(Exit::kFailed, "the bundle did not finish on " + runner.description(), "allow more time with --timeout",
                log);
  }
  throw Error(Exit::kFailed, fmt::format("the bundle failed with status {} on {}", result.status, runner.description()),
              "", log);
}

void require_match(Strings mismatches) {
  if (mismatches.empty()) return;
  if (size_t count = mismatches.size(); count > kMostMismatchesShown) {
    mismatches.resize(kMostMismatchesShown);
    mismatches.push_back(fmt::format("and {} more", count - kMostMismatchesShown));
  }
  throw failure("the bundle's outputs do not match Python's, so it was not installed\n  " + join(mismatches, "\n  "),
                "if rounding explains the difference, allow it with --tolerance");
}

}  // namespace

Stages::Stages(const StageRequest& request, Python python, const DataFolders& data, const Store& store)
    : python_(std::move(python)),
      scripts_(data.require("python/compile_model.py").parent_path()),
      log_(request.log),
      folder_(store.scratch()) {
  Json fields = {{"runtime", request.runtime},
                 {"compiler", request.compiler},
                 {"imports", request.extensions},
                 {"folder", request.compiled.native()}};
  for (const auto& entry : request.entries) fields["entries"].push_back(entry_request(entry, folder_.path()));
  if (request.runtime == kSmallRuntime) fields["operators"] = operator_table(data);
  if (request.training.is_wanted) fields["training"] = training_request(request.training);
  if (request.checks) fields["check"] = folder_.path().native();
  if (!request.tolerance.empty()) fields["tolerance"] = std::stod(request.tolerance);
  fields["quantization"] = quantization_request(request.quantization, folder_.path());
  write_file(folder_.path() / "request.json", fields.dump());
}

CompileResult Stages::compile() const {
  Command command = python_.command({scripts_ / "compile_model.py", folder_.path() / "request.json"});
  Json result = run_stage(command, folder_.path(), log_, "compiling the model in Python");
  Strings notices = result.value("notices", Strings{});
  return {result.value("notes", Strings{}), result.value("images", false),    {notices.begin(), notices.end()},
          result.value("checked", ""),      read_quantization_report(result), read_training_summary(result)};
}

CheckResult Stages::check(const fs::path& bundle, const Sdk& sdk, BundleRunner& runner, double timeout_seconds) const {
  make_empty_folder(folder_.path() / "actual");
  require_success(runner.run({bundle, folder_.path() / "calls", folder_.path() / "actual", timeout_seconds}, sdk),
                  runner, log_);
  Command command = python_.command({scripts_ / "check_bundle.py", folder_.path() / "request.json"});
  Json result = run_stage(command, folder_.path(), log_, "comparing the outputs");
  require_budget(result);
  require_match(result.at("mismatches"));
  CheckResult check{.largest_difference = result.at("largest_difference")};
  for (const Json& each : result.at("outputs")) {
    check.outputs.push_back(
        {each.at("entry"), each.at("type"), each.at("shape"), each.at("difference"), each.at("allowed")});
    if (each.contains("snr_db")) check.outputs.back().decibels = each.at("snr_db");
  }
  return check;
}

}  // namespace crosstorch
