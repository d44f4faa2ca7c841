#include "spec/manifest.hpp"

#include <nlohmann/json.hpp>

#include "os/hash.hpp"
#include "spec/document.hpp"

namespace crosstorch {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FixReport, id, result)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepRecord, name, cpu_seconds, wall_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckRecord, name, result, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownDefect, package, check, why, avoid)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, arch, triple, cpu_flags, link_flags, qemu_cpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepReport, step, digest, fixes)

namespace {

using Json = nlohmann::json;

std::vector<PackageRecord> read_packages(const Json& list) {
  std::vector<PackageRecord> packages;
  for (const Json& each : list.get<std::vector<Json>>()) {
    packages.push_back({each.at("name"), each.at("version"), each.at("provider"), each.at("license"), each.at("fixes"),
                        each.value("features", Strings{})});
  }
  return packages;
}

Json packages_json(const std::vector<PackageRecord>& packages) {
  Json list = Json::array();
  for (const auto& [name, version, provider, license, fixes, features] : packages) {
    list.push_back({{"name", name},
                    {"version", version},
                    {"provider", provider},
                    {"license", license},
                    {"fixes", fixes},
                    {"features", features}});
  }
  return list;
}

constexpr int kManifestFormat = 1;
constexpr const char* kGenerator = "crosstorch";

std::string dump_json(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

// It leaves out the steps' timings, so that equal SDKs have equal checksums.
std::string checksum_of(Json json) {
  json.erase("checksum");
  json.erase("steps");
  return sha256(dump_json(json));
}

Manifest read_manifest(const Json& json, const fs::path& file) {
  if (int format = json.at("format"); format > kManifestFormat) {
    throw bad_input(
        fmt::format("{}: format {} is newer than this crosstorch, which reads up to {}", file, format, kManifestFormat),
        kUpgradeHelp);
  }
  Manifest manifest{.target = json.at("device"),
                    .base = json.at("base"),
                    .glibc = json.at("glibc"),
                    .runs_on = json.at("runs_on"),
                    .known_defects = json.at("limits"),
                    .packages = read_packages(json.at("packages")),
                    .steps = json.at("steps"),
                    .proof = {json.at("status"), json.at("ran_on"), json.at("checks")},
                    .is_static = json.value("static", false),
                    .is_slim = json.value("slim", false),
                    .profile = json.value("profile", kRelease),
                    .from_device = json.value("from_device", Strings{}),
                    .platform_sdk = json.value("kit", ""),
                    .distribution = json.value("os", ""),
                    .apt = json.value("apt", Strings{}),
                    .apt_packages = json.value("apt_packages", Strings{}),
                    .files_sha256 = json.value("files_sha256", ""),
                    .is_edited = json.contains("checksum") && json.at("checksum") != checksum_of(json)};
  manifest.target.name = json.at("target");
  manifest.target.cpu_features = json.at("device").value("cpu_features", Strings{});
  manifest.target.set_platform(json.at("device").value("os", kDefaultOs));
  manifest.target.os_version = json.at("device").value("os_version", "");
  return manifest;
}

}  // namespace

bool is_sdk(const fs::path& folder) {
  if (!fs::is_regular_file(folder / "sdk.json")) return false;
  Json json = Json::parse(read_json_file(folder / "sdk.json"), nullptr, false);
  return json.contains("generator") && json.at("generator") == kGenerator;
}

Manifest load_manifest(const fs::path& sdk) {
  fs::path file = sdk / "sdk.json";
  if (!fs::is_regular_file(file)) {
    throw bad_input(fmt::format("{} is not an SDK: it has no sdk.json", sdk), "make one with: crosstorch build TARGET");
  }
  try {
    return read_manifest(Json::parse(read_json_file(file)), file);
  } catch (const Json::exception& error) {
    throw bad_input(fmt::format("{} is damaged: {}", file, error.what()), "build the SDK again, into a new folder");
  }
}

std::string format_manifest(const Manifest& manifest) {
  Json json = {{"format", kManifestFormat},
               {"generator", kGenerator},
               {"target", manifest.target.name},
               {"device", manifest.target},
               {"base", manifest.base},
               {"glibc", manifest.glibc},
               {"runs_on", manifest.runs_on},
               {"limits", manifest.known_defects},
               {"packages", packages_json(manifest.packages)},
               {"steps", manifest.steps},
               {"status", manifest.proof.status},
               {"ran_on", manifest.proof.ran_on},
               {"checks", manifest.proof.checks},
               {"static", manifest.is_static},
               {"slim", manifest.is_slim},
               {"profile", manifest.profile},
               {"from_device", manifest.from_device},
               {"kit", manifest.platform_sdk},
               {"os", manifest.distribution},
               {"apt", manifest.apt},
               {"apt_packages", manifest.apt_packages},
               {"files_sha256", manifest.files_sha256}};
  json["device"]["cpu_features"] = manifest.target.cpu_features;
  json["device"]["os"] = manifest.target.os;
  json["device"]["os_version"] = manifest.target.os_version;
  json["checksum"] = manifest.is_edited ? "edited" : checksum_of(json);
  return dump_json(json) + "\n";
}

StepReport parse_step_report(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw failure(fmt::format("a step's report is damaged: {}", error.what()));
  }
}

std::string format_step_report(const StepReport& report) { return dump_json(report) + "\n"; }

}  // namespace crosstorch
