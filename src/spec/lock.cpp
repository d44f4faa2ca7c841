#include "spec/lock.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "os/files.hpp"

namespace crosstorch {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kLockFormat = 1;

DebFile read_deb(const OrderedJson& json, const fs::path& name) {
  DebFile deb{
      json.at("name"), json.at("version"), {json.at("pool"), json.at("size"), json.at("sha256")}, json.at("whole")};
  if (!is_hex_hash(deb.file.sha256) || !stays_inside(deb.file.name) || contains(deb.name, "/") ||
      deb.name.starts_with('.')) {
    throw bad_input(fmt::format("{}: the name, pool path or SHA-256 of '{}' is malformed", name, deb.name));
  }
  return deb;
}

WheelFile read_wheel(const OrderedJson& json, const fs::path& name) {
  WheelFile wheel{json.at("project"), json.at("version"), {json.at("file"), json.at("size"), json.at("sha256")},
                  json.at("python"),  json.at("old_abi"), json.value("cpu_part", false)};
  if (is_well_formed(wheel)) return wheel;
  throw bad_input(
      fmt::format("{}: the version, file name or SHA-256 of the wheel '{}' is malformed", name, wheel.project));
}

OrderedJson wheel_json(const WheelFile& wheel) {
  const auto& [project, version, file, python, old_abi, cpu_part] = wheel;
  OrderedJson json = {{"project", project},    {"version", version}, {"file", file.name}, {"size", file.size},
                      {"sha256", file.sha256}, {"python", python},   {"old_abi", old_abi}};
  if (cpu_part) json["cpu_part"] = true;
  return json;
}

OrderedJson wheels_json(const Resolution& resolution) {
  OrderedJson json = {{"question", resolution.query}, {"time", resolution.time}};
  json.update(wheel_json(*resolution.wheel));
  for (const auto& wheel : resolution.more_wheels) json["more"].push_back(wheel_json(wheel));
  return json;
}

OrderedJson debian_json(const Resolution& resolution) {
  OrderedJson files = OrderedJson::array();
  for (const auto& [name, version, file, whole] : resolution.files) {
    files.push_back({{"name", name},
                     {"version", version},
                     {"pool", file.name},
                     {"size", file.size},
                     {"sha256", file.sha256},
                     {"whole", whole}});
  }
  return {{"question", resolution.query}, {"time", resolution.time}, {"files", files}};
}

Lock read_lock(const OrderedJson& json, const fs::path& name) {
  if (int format = json.at("format"); format > kLockFormat) {
    throw bad_input(
        fmt::format("{}: format {} is newer than this crosstorch, which reads up to {}", name, format, kLockFormat),
        "upgrade crosstorch");
  }
  Lock lock;
  for (const auto& [key, value] : json.at("debian").items()) {
    Resolution& resolution = lock[key] = {value.at("question"), value.at("time"), {}};
    for (const auto& file : value.at("files")) resolution.files.push_back(read_deb(file, name));
  }
  const OrderedJson wheels = json.value("wheels", OrderedJson::object());
  for (const auto& [key, value] : wheels.items()) {
    lock[key] = {value.at("question"), value.at("time"), {}, read_wheel(value, name)};
    for (const auto& more : value.value("more", OrderedJson::array()))
      lock[key].more_wheels.push_back(read_wheel(more, name));
  }
  const OrderedJson commits = json.value("git", OrderedJson::object());
  for (const auto& [key, value] : commits.items()) {
    lock[key] = {.query = value.at("question"), .time = value.at("time"), .commit = value.at("commit")};
    if (!is_commit(lock[key].commit)) throw bad_input(fmt::format("{}: the commit of '{}' is malformed", name, key));
  }
  return lock;
}

OrderedJson choices_json(const LockedChoices& choices) {
  OrderedJson packages = OrderedJson::object();
  for (const auto& [name, package] : choices.packages)
    packages[name] = {{"provider", package.provider}, {"version", package.version}};
  return {
      {"selection", choices.selection}, {"base", choices.base}, {"os", choices.distribution}, {"packages", packages}};
}

RecordedChoices read_choices(const OrderedJson& json, const fs::path& /*name*/) {
  RecordedChoices all;
  const OrderedJson recorded = json.value("choices", OrderedJson::object());
  for (const auto& [settings, value] : recorded.items()) {
    LockedChoices& choices = all[settings] = {value.at("base"), value.at("os"), {}, value.at("selection")};
    for (const auto& [name, package] : value.at("packages").items())
      choices.packages[name] = {package.at("provider"), package.at("version")};
  }
  return all;
}

template <typename Part>
Part parse_lock_part(const std::string& text, const fs::path& name, Part (*read)(const OrderedJson&, const fs::path&)) {
  try {
    return read(OrderedJson::parse(text), name);
  } catch (const OrderedJson::exception& error) {
    throw bad_input(fmt::format("{} is not a lock file: {}", name, error.what()),
                    "restore it, or delete it to resolve anew");
  }
}

}  // namespace

std::vector<WheelFile> Resolution::wheels() const {
  std::vector<WheelFile> all = more_wheels;
  if (wheel) all.insert(all.begin(), *wheel);
  return all;
}

bool is_well_formed(const WheelFile& wheel) {
  static const RE2 kName(R"((\w+)-(\d[\w.+]*)(?:-\w[\w.]*){3,4}\.whl)");
  static const RE2 kPython(R"(\d+\.\d+)");
  std::string project;
  std::string version;
  return RE2::FullMatch(wheel.file.name, kName, &project, &version) && version == wheel.version &&
         lower(project) == lower(replace_all(wheel.project, "-", "_")) && !wheel.project.starts_with('-') &&
         RE2::FullMatch(wheel.python, kPython) && is_hex_hash(wheel.file.sha256);
}

bool is_commit(const std::string& text) { return is_hex_hash(text, 40) || is_hex_hash(text); }

Lock parse_lock(const std::string& text, const fs::path& name) { return parse_lock_part(text, name, read_lock); }

RecordedChoices parse_choices(const std::string& text, const fs::path& name) {
  return parse_lock_part(text, name, read_choices);
}

std::string format_lock(const Lock& lock, const RecordedChoices& choices) {
  OrderedJson json = {{"format", kLockFormat}};
  for (const auto& [settings, each] : choices) json["choices"][settings] = choices_json(each);
  json["debian"] = OrderedJson::object();
  for (const auto& [key, resolution] : lock) {
    if (resolution.wheel) {
      json["wheels"][key] = wheels_json(resolution);
    } else if (resolution.commit.empty()) {
      json["debian"][key] = debian_json(resolution);
    } else {
      json["git"][key] = {{"question", resolution.query}, {"time", resolution.time}, {"commit", resolution.commit}};
    }
  }
  return json.dump(2) + "\n";
}

}  // namespace crosstorch
