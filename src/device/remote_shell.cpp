#include "device/remote_shell.hpp"

#include <re2/re2.h>

#include "os/machine.hpp"
#include "spec/platform.hpp"

namespace crosstorch {
namespace {

constexpr int kSshFailed = 255;

struct Address {
  std::string user;
  std::string host;
  std::string port;
};

Address parse_address(const std::string& where) {
  static const RE2 kAddress(R"(ssh://(?:(\w[\w.@-]*)@)?(\w[\w.-]*|\[[[:xdigit:]:][\w:.%]*\])(?::(\d{1,5}))?/?)");
  Address address;
  if (!RE2::FullMatch(where, kAddress, &address.user, &address.host, &address.port) ||
      (!address.port.empty() && (std::stoi(address.port) < 1 || std::stoi(address.port) > 65535))) {
    throw bad_input(fmt::format("'{}' is not an ssh address", where), "write it as ssh://[USER@]HOST[:PORT]");
  }
  address.host = split(address.host, "[]").front();
  return address;
}

// Uses TMPDIR only if it is short and plain, because a socket's path is limited and ssh expands some characters in it.
fs::path place_for_sockets() {
  std::string folder = environment_variable("TMPDIR").value_or("");
  return RE2::FullMatch(folder, R"(/[\w./-]{0,50})") && fs::is_directory(folder) ? folder : "/tmp";
}

// Adds the timeouts that the user has not set. By default ssh waits minutes for a board that is off, and hours for one
// that was unplugged.
Strings missing_timeouts(Strings client, const std::string& host) {
  append(client, {"-G", host});
  Strings settings = split(capture({client, caller_environment()}).output, "\n");
  Strings options;
  if (has(settings, "connecttimeout none")) append(options, {"-o", "ConnectTimeout=20"});
  if (has(settings, "serveraliveinterval 0")) append(options, {"-o", "ServerAliveInterval=15"});
  return options;
}

Strings ssh_client(const Address& address, const fs::path& socket) {
  auto ssh = find_program("ssh", environment_variable("PATH").value_or("/usr/bin:/bin"));
  if (!ssh) throw Error(Exit::kCannotRun, "ssh is not installed", "sudo apt-get install openssh-client");
  Strings client = {*ssh};
  if (!address.user.empty()) append(client, {"-l", address.user});
  if (!address.port.empty()) append(client, {"-p", address.port});
  append(client, missing_timeouts(client, address.host));
  append(client, {"-T", "-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes", "-o", "ControlPersist=no", "-o",
                  "ControlPath=" + socket.string()});
  return client;
}

// With -T, adb uses no terminal and passes bytes and the exit status through unchanged.
Strings adb_client(const std::string& where) {
  if (where == "adb:") throw bad_input("'adb:' names no device", "write adb, or adb:SERIAL as adb devices lists it");
  std::string folders = environment_variable("PATH").value_or("/usr/bin:/bin");
  if (auto home = environment_variable("ANDROID_HOME")) folders += ":" + *home + "/platform-tools";
  auto adb = find_program("adb", folders);
  if (!adb) throw Error(Exit::kCannotRun, "adb is not installed", "sudo apt-get install adb");
  Strings client = {*adb};
  if (where != "adb") append(client, {"-s", where.substr(where.find(':') + 1)});
  append(client, {"shell", "-T"});
  return client;
}

std::string last_line(const std::string& text) {
  Strings lines = split(text, "\r\n");
  return lines.empty() ? "" : ": " + lines.back();
}

}  // namespace

bool is_adb(const std::string& where) { return where == "adb" || where.starts_with("adb:"); }

bool is_board(const std::string& where) { return is_adb(where) || where == "ssh" || where.starts_with("ssh:"); }

// With ssh, all later sessions share this shell's connection, so the user logs in once. The client blocks SIGINT, so
// that the connection stays open while a program handles Ctrl-C.
RemoteShell::RemoteShell(std::string where, const DataFolders& data)
    : where_(std::move(where)), sockets_(place_for_sockets()) {
  Strings words = {"/bin/sh"};
  if (is_adb(where_)) {
    words = session_ = adb_client(where_);
    words.emplace_back("sh");
  } else if (where_ != "native") {
    Address address = parse_address(where_);
    words = session_ = ssh_client(address, sockets_.path() / "ssh");
    append(words, {"-o", "ControlMaster=yes", address.host, "sh"});
    append(session_, {"-o", "ControlMaster=no", address.host});
  }
  shell_ = std::make_unique<Coprocess>(words, true);
  shell_->write(read_file(data.require("device/board.sh")));
  ask({"true"});  // Discards what the login prints.
  connected_ = true;
}

std::string RemoteShell::os() {
  std::string kernel = is_adb(where_) ? "" : trim(ask({"uname", "-s"}).output);
  auto platform = std::ranges::find_if(all_platforms(), [&](const Platform& each) {
    return is_adb(where_) ? each.uses_adb : !kernel.empty() && each.uname == kernel;
  });
  return platform == all_platforms().end() ? kDefaultOs : platform->name;
}

ProcessResult RemoteShell::ask(const Strings& words) {
  static const RE2 kAnswer(R"((?s)(.*)\ncrosstorch-done (\d+)\n(.*))", RE2::Latin1);
  shell_->write(shell_line(words) + R"( </dev/null; printf '\ncrosstorch-done %s\n' $?)" + "\n");
  ProcessResult result;
  std::string rest;
  while (!RE2::FullMatch(shell_->output, kAnswer, &result.output, &result.status, &rest)) {
    if (shell_->read_more()) continue;
    throw_if_interrupted();
    if (connected_) throw connection_lost(shell_->output);
    throw Error(Exit::kCannotRun, fmt::format("cannot reach {}{}", where_, last_line(shell_->output)),
                is_adb(where_) ? "make sure that adb devices lists it" : "make sure that ssh alone can log in there");
  }
  shell_->output = rest;
  return result;
}

std::string RemoteShell::make_folder(std::uintmax_t kilobytes) {
  ProcessResult result = ask({"make_folder", std::to_string(kilobytes)});
  if (result.ok()) return trim(result.output);
  throw Error(Exit::kCannotRun,
              fmt::format("{} has no folder with {} MB free in which programs may run", where_, kilobytes / 1000),
              "make room in its /var/tmp, /tmp or home folder, or set TMPDIR there");
}

Command RemoteShell::job(const std::string& folder, const Strings& words) {
  if (ProcessResult result = ask({"prepare_job", shell_line(words)}); !result.ok()) {
    throw Error(Exit::kCannotRun, fmt::format("cannot write on {}: {}", where_, trim(result.output)), "");
  }
  return session({"sh", folder + "/job"});
}

void RemoteShell::confirm_job_status(int status) {
  if (trim(ask({"job_status"}).output) != std::to_string(status)) throw connection_lost("");
}

void RemoteShell::upload(const ArchiveEntries& entries, const std::string& folder) {
  // Without -o, the tar of Android 9 tries to give each file to root, and fails.
  Coprocess tar(session({"tar", "-xof", "-", "-C", folder}).arguments);
  bool whole = true;
  write_archive(entries, ArchiveFormat::kTar, [&](std::string_view bytes) { whole = whole && tar.write(bytes); });
  int status = tar.finish();
  if (status == 0 && whole) return;
  ask({"true"});
  if (status == kSshFailed || status < 0) throw connection_lost(tar.output);
  throw Error(Exit::kCannotRun, fmt::format("cannot unpack files on {}{}", where_, last_line(tar.output)), "");
}

Command RemoteShell::session(const Strings& words) const {
  Strings line = session_;
  line.push_back("exec " + shell_line(words));
  return {line, caller_environment()};
}

Error RemoteShell::connection_lost(const std::string& client_output) const {
  return {Exit::kCannotRun, fmt::format("the connection to {} was dropped{}", where_, last_line(client_output)),
          "the result is not known; the board removes the files when it notices, or at the next run"};
}

}  // namespace crosstorch
