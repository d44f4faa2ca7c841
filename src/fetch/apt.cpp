#include "fetch/apt.hpp"

#include "fetch/download.hpp"
#include "fetch/fetch_errors.hpp"
#include "os/tree.hpp"
#include "os/unpack.hpp"

namespace crosstorch {
namespace {

std::string apt_errors(const std::string& output) {
  std::string problems;
  for (const auto& line : split(output, "\n")) {
    bool matters = line.starts_with("E: ") || line.starts_with("W: ") || contains(line, "Depends: ") ||
                   contains(line, "Conflicts: ") || contains(line, "Breaks: ") ||
                   contains(line, "virtual package provided by") || line.starts_with("  lib");
    if (matters) problems += "\n    " + trim(line);
  }
  return problems;
}

// Each attempt uses the next URL of each source, or its last URL if it has no more.
std::string sources_list(const std::vector<AptSource>& sources, const std::vector<Strings>& urls, size_t attempt) {
  std::string lines;
  for (size_t i = 0; i < sources.size(); ++i) {
    lines += fmt::format("deb {} {} {}\n", urls[i].at(std::min(attempt, urls[i].size() - 1)), sources[i].suite,
                         join(sources[i].components, " "));
  }
  return lines;
}

// A machine without Debian's keys gets them from the package whose hash the data has.
std::string read_keyring(const AptSource& source, const Store& store, const Mirrors& mirrors) {
  if (source.keyring != kDebianKeyring || fs::exists(source.keyring)) return read_file(source.keyring);
  Table pin = Table::load(DataFolders::standard().require("tools.toml")).table("keyring");
  Download file = mirrors.locate({pin.text("pool"), pin.number("size"), pin.text("sha256")}, {AptSource{}}, "");
  Downloader downloader(store, mirrors, false);
  Progress silent;
  downloader.fetch({file}, silent);
  TemporaryFolder folder(store.scratch());
  unpack_deb(downloader.path(file), file.name, [](const std::string&) { return true; }, folder.path());
  return read_file(folder.path() / fs::path(source.keyring).relative_path());
}

Strings simulation(const Strings& names) {
  Strings arguments = {"install", "--simulate", "-o", "APT::Cmd::Pattern-Only=true", "--"};
  append(arguments, names);
  return arguments;
}

}  // namespace

Apt::Apt(const Store& store, const Mirrors& mirrors, const std::vector<AptSource>& sources, std::string architecture)
    : settings_(mirrors.apt_settings()),
      suite_(sources.at(0).suite),
      architecture_(std::move(architecture)),
      folder_(store.indexes() / (suite_ + "-" + architecture_)),
      keyring_(folder_ / "keys" / fs::path(sources[0].keyring).filename()),
      guard_(store.lock(folder_.filename())) {
  guard_.share_with_children();
  fs::create_directories(folder_ / "lists/partial");
  fs::create_directories(folder_ / "cache/archives/partial");
  write_file(folder_ / "status", "");
  std::string keys;
  std::vector<Strings> urls;
  for (const auto& source : sources) {
    keys += read_keyring(source, store, mirrors);
    urls.push_back(mirrors.of_source(source, snapshot_time()));
  }
  write_file(keyring_, keys);
  std::string tries;
  for (size_t attempt = 0; attempt < std::ranges::max(urls, {}, &Strings::size).size(); ++attempt) {
    write_file(folder_ / "sources.list", sources_list(sources, urls, attempt));
    ProcessResult result = capture(command("apt-get", {"update", "-o", "Dir::Etc::trusted=" + keyring_.string()}));
    if (result.ok()) return;
    blame_full_disk(result.output, folder_);
    tries += apt_errors(result.output);
  }
  throw RegistryUnavailable(
      fmt::format("no mirror serves a signed index of Debian {} for {}{}", suite_, architecture_, tries),
      "check the network and CROSSTORCH_MIRRORS; for a missing key, upgrade debian-archive-keyring");
}

Command Apt::command(const std::string& program, const Strings& arguments) const {
  Command result{{program, "-c", settings_}, network_environment()};
  StringMap options = {{"Dir::State", folder_},
                       {"Dir::State::Lists", folder_ / "lists"},
                       {"Dir::State::status", folder_ / "status"},
                       {"Dir::Cache", folder_ / "cache"},
                       {"Dir::Log", folder_},
                       {"Dir::Etc::sourcelist", folder_ / "sources.list"},
                       {"APT::Architecture", architecture_},
                       {"APT::Architectures", architecture_}};
  for (const auto& [name, value] : options) append(result.arguments, {"-o", fmt::format("{}={}", name, value)});
  append(result.arguments, arguments);
  return result;
}

std::string Apt::ask(const std::string& program, const Strings& arguments) const {
  ProcessResult process = capture(command(program, arguments));
  if (process.ok()) return process.output;
  blame_full_disk(process.output, folder_);
  throw failure(fmt::format("apt cannot resolve packages of {}{}", suite_, apt_errors(process.output)));
}

std::vector<StringMap> Apt::show(const Strings& names) const {
  std::vector<StringMap> stanzas;
  if (names.empty()) return stanzas;
  Strings arguments = {"show", "--no-all-versions", "-o", "APT::Cmd::Pattern-Only=true", "--"};
  append(arguments, names);
  for (const auto& line : split(capture(command("apt-cache", arguments)).output, "\n")) {
    size_t colon = line.find(": ");
    if (line.starts_with("Package: ")) stanzas.emplace_back();
    if (colon != std::string::npos && !stanzas.empty())
      stanzas.back().emplace(line.substr(0, colon), line.substr(colon + 2));
  }
  return stanzas;
}

// Writes the packages into dpkg's status file with their versions and what they provide, but without their
// dependencies.
void Apt::mark_installed(const Strings& names) const {
  std::map<std::string, StringMap> stanzas;
  for (const auto& name : names) stanzas[name] = {{"Version", "0"}, {"Architecture", "all"}};
  for (const auto& stanza : show(names)) stanzas[stanza.at("Package")] = stanza;
  std::string status;
  for (const auto& [name, stanza] : stanzas) {
    status += fmt::format("Package: {}\nStatus: install ok installed\n", name);
    for (const char* field : {"Version", "Architecture", "Multi-Arch", "Provides"}) {
      if (stanza.contains(field)) status += fmt::format("{}: {}\n", field, stanza.at(field));
    }
    status += "\n";
  }
  write_file(folder_ / "status", status);
}

// A virtual package counts as known: apt then takes its provider, or lists the providers if there are several.
void Apt::require_known(const Strings& names) const {
  Strings known = split(ask("apt-cache", {"pkgnames", "--all-names"}), "\n");
  for (const auto& name : names) {
    if (has(known, name)) continue;
    std::string help = "apt-cache search on the board lists its packages; a library's headers are in libNAME-dev";
    for (const auto& guess : {"lib" + name + "-dev", name + "-dev"}) {
      if (has(known, guess)) help = fmt::format("did you mean '{}'?", guess);
    }
    if (std::string near = suggest(name, known); !help.starts_with("did") && near.starts_with("did")) help = near;
    throw bad_input(fmt::format("Debian {} has no package {} for {}", suite_, name, architecture_), help);
  }
}

// apt may report only a dependency of the packages that conflict, so they are found by leaving out one at a time.
void Apt::require_no_conflict(Strings names) const {
  auto install = [&](const Strings& some) { return capture(command("apt-get", simulation(some))); };
  for (const auto& name : Strings(names)) {
    Strings others = names;
    std::erase(others, name);
    if (!others.empty() && !install(others).ok()) names = others;
  }
  if (names.size() < 2) return;
  throw bad_input(fmt::format("the packages {} of --apt conflict with each other in Debian {}{}", join(names, " and "),
                              suite_, apt_errors(install(names).output)),
                  "drop one of them from --apt");
}

Strings Apt::closure(const AptQuery& query) const {
  Strings names;
  if (query.load.empty()) return names;
  mark_installed(query.present);
  std::string answer;
  try {
    answer = ask("apt-get", simulation(query.load));
  } catch (const Error&) {
    if (query.takes_dependencies) require_no_conflict(query.load);
    throw;
  }
  for (const auto& line : split(answer, "\n")) {
    if (line.starts_with("Inst ")) names.push_back(split(line, " ").at(1));
  }
  write_file(folder_ / "status", "");
  std::erase_if(names, [&](const std::string& name) { return has(query.present, name); });
  return names;
}

Strings Apt::package_names() const { return split(ask("apt-cache", {"pkgnames"}), "\n"); }

void Apt::read_contents(const LineSink& on_line) const {
  Strings arguments = {"update", "-o", "Dir::Etc::trusted=" + keyring_.string()};
  for (const char* option : {"MetaKey=$(COMPONENT)/Contents-$(ARCHITECTURE)", "ShortDescription=Contents",
                             "Description=$(RELEASE)/$(COMPONENT) $(ARCHITECTURE) Contents", "KeepCompressed=true"})
    append(arguments, {"-o", fmt::format("Acquire::IndexTargets::deb::Files::{}", option)});
  ProcessResult update = capture(command("apt-get", arguments));
  blame_full_disk(update.output, folder_);
  Strings files = glob_tree(folder_ / "lists", {"*_Contents-*"});
  if (!update.ok() || files.empty()) {
    throw RegistryUnavailable(fmt::format("the mirror serves no valid Contents index of Debian {} for {}{}", suite_,
                                          architecture_, apt_errors(update.output)),
                              "check the network and CROSSTORCH_MIRRORS");
  }
  for (const auto& name : files) {
    if (!run({{kAptHelper, "cat-file", folder_ / "lists" / name}}, on_line).ok())
      throw failure(fmt::format("apt cannot read the index {}", name));
    fs::remove(folder_ / "lists" / name);
  }
}

std::vector<DebFile> Apt::resolve(const AptQuery& query) const {
  if (query.takes_dependencies) require_known(query.load);
  Strings names = closure(query);
  append(names, query.whole);
  std::map<std::string, DebFile> found;
  for (auto& stanza : show(names)) {
    const std::string& name = stanza.at("Package");
    if (stanza["Filename"].empty() || stanza["SHA256"].empty()) continue;
    found[name] = {name,
                   stanza["Version"],
                   {stanza["Filename"], std::stoll(stanza["Size"]), stanza["SHA256"]},
                   query.takes_dependencies || has(query.whole, name)};
  }
  for (const auto& name : names) {
    if (!found.contains(name))
      throw failure(fmt::format("Debian {} has no package {} for {}", suite_, name, architecture_));
  }
  std::vector<DebFile> files;
  files.reserve(found.size());
  for (const auto& [name, file] : found) files.push_back(file);
  return files;
}

}  // namespace crosstorch
