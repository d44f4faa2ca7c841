// `probe`, `run` and `verify` against a real sshd, for which this machine is the board.
#include <unistd.h>

#include <csignal>
#include <future>

#include "os/machine.hpp"
#include "os/tree.hpp"
#include "spec/manifest.hpp"
#include "support/background.hpp"
#include "support/python.hpp"

namespace crosstorch {
namespace {

constexpr const char* kBoard = "ssh://board";

// Prints its arguments and its input, and exits with the first argument. With "wait" it writes its id to a file.
constexpr const char* kRemoteProgram = R"(
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static void save(int number) {
  puts("saved");
  exit(42);
}
int main(int argc, char** argv) {
  signal(SIGINT, save);
  if (strcmp(argv[1], "abort") == 0) abort();
  if (strcmp(argv[1], "wait") == 0) {
    FILE* file = fopen(argv[2], "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    return sleep(600);
  }
  for (int i = 2; i < argc; ++i) printf("<%s>\n", argv[i]);
  for (int letter; (letter = getchar()) != EOF;) putchar(letter);
  fputs("to stderr\n", stderr);
  return atoi(argv[1]);
})";

// In these, {0} is the test's folder and {1} the port.
constexpr const char* kServerSettings = R"(
ListenAddress 127.0.0.1:{1}
HostKey {0}/host
AuthorizedKeysFile {0}/user.pub
PidFile {0}/sshd.pid
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
SetEnv TMPDIR={0}/board-tmp HOME={0}
)";

constexpr const char* kClientSettings = R"(
HostName 127.0.0.1
Port {1}
HostKeyAlias board
UserKnownHostsFile {0}/known_hosts
IdentityFile {0}/user
BatchMode yes
KexAlgorithms curve25519-sha256
RequestTTY force
)";

// ssh finds its settings by the account and not by HOME, so the test's come through a wrapper.
constexpr const char* kClient = R"(#!/bin/sh
case "$*" in *ControlMaster=yes*) echo $$ >{0}/connection.pid; echo $PPID >{0}/tool.pid ;; esac
exec /usr/bin/ssh -F {0}/ssh_config "$@"
)";

int pid_in(const fs::path& file) {
  wait_until([&] { return read_file_or_empty(file).ends_with('\n'); });
  return std::stoi(read_file(file));
}

bool is_running(int pid) {
  ProcessResult status = capture({{"cat", fmt::format("/proc/{}/stat", pid)}});
  return status.ok() && !contains(status.output, ") Z ");
}

// The C and C++ runtimes alone, for what `probe` says of this machine.
fs::path native_sdk() {
  Tool tool;
  write_file(tool.path("here.toml"), tool({"probe", "native"}).out);
  ToolResult result = tool({"build", tool.path("here.toml"), "-o", shared_work() / "native", "--from", "source",
                            "--without", "torch,opencv", "--no-verify"});
  if (result.status != 0) throw failure(result.out + result.err);
  return shared_work() / "native";
}

class Ssh : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* key : {"host", "user"})
      ASSERT_TRUE(capture({{"ssh-keygen", "-qN", "", "-t", "ed25519", "-f", tool.path(key)}}).ok());
    fs::create_directories(tool.path("board-tmp"));
    fs::create_directories(tool.path("own-tmp"));
    if (geteuid() == 0) fs::create_directories("/run/sshd");  // As root, sshd confines itself to it.
    configure();
    Command sshd{{"/usr/sbin/sshd", "-D", "-f", tool.path("sshd_config"), "-E", tool.path("sshd.log")}};
    server = std::async(std::launch::async, capture, sshd);
    server_pid = pid_in(tool.path("sshd.pid"));
  }

  void TearDown() override {
    if (server_pid > 0) kill(server_pid, SIGTERM);
  }

  void configure() {
    write_file(tool.path("sshd_config"), fmt::format(kServerSettings, tool.folder.path(), port));
    write_file(tool.path("ssh_config"), fmt::format(kClientSettings, tool.folder.path(), port));
    write_file(tool.path("known_hosts"), "board " + read_file(tool.path("host.pub")));
    write_file(tool.path("bin/ssh"), fmt::format(kClient, tool.folder.path()));
    fs::permissions(tool.path("bin/ssh"), fs::perms::owner_all);
    tool.environment["PATH"] = tool.path("bin").string() + ":/usr/bin:/bin";
    tool.environment["TMPDIR"] = tool.path("own-tmp");
  }

  Command run_command(const Strings& arguments) {
    if (sdk.empty()) {
      sdk = native_sdk();
      write_file(tool.path("main.c"), kRemoteProgram);
      compile_for_sdk(sdk, tool.path("main.c"), tool.path("it's a $program"));
    }
    Strings words = {"run", "--sdk", sdk, "--on", kBoard, "--", tool.path("it's a $program")};
    append(words, arguments);
    return tool.command(words);
  }

  // Kills the process that the file names while a program runs, and waits until the board has cleaned up.
  ToolResult interrupt(const std::string& pid_file) {
    auto result = std::async(std::launch::async, run_apart, run_command({"wait", tool.path("program.pid")}));
    int program = pid_in(tool.path("program.pid"));
    EXPECT_THAT(left_on_board(), Not(IsEmpty()));
    kill(pid_in(tool.path(pid_file)), SIGKILL);
    wait_until([&] { return !is_running(program) && left_on_board().empty(); });
    return result.get();
  }

  Strings left_on_board() const { return list_folder(tool.path("board-tmp")); }

  Tool tool;
  int port = free_port();
  int server_pid = 0;
  std::future<ProcessResult> server;
  fs::path sdk;
};

TEST_F(Ssh, ProbeSeesWhatThisMachineSees) {
  std::string user = trim(capture({{"id", "-un"}}).output);
  ToolResult result = tool({"probe", fmt::format("ssh://{}@127.0.0.1:{}", user, port)});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("arch = \"" + host_arch() + "\"\n"));
  EXPECT_THAT(result.out, HasSubstr("glibc = \"2."));
  EXPECT_EQ(result.out, tool({"probe", "native"}).out);
}

TEST_F(Ssh, RunPassesOnArgumentsInputOutputAndStatusWithOneLogin) {
  Strings arguments = {"7", "two words", "it's", "\"q\"", "", "$HOME `id`; *", "a\\b\nc", "é", "--on"};
  Command command = run_command(arguments);
  command.arguments.insert(command.arguments.begin(), {"sh", "-c", R"(printf 'in\n~.\n' | "$@")", "sh"});
  ToolResult result = run_apart(command);
  EXPECT_EQ(result.out, "<two words>\n<it's>\n<\"q\">\n<>\n<$HOME `id`; *>\n<a\\b\nc>\n<é>\n<--on>\nin\n~.\n");
  EXPECT_EQ(result.err, "to stderr\n");
  EXPECT_EQ(result.status, 7);
  EXPECT_THAT(left_on_board(), IsEmpty());
  EXPECT_THAT(list_folder(tool.path("own-tmp")), IsEmpty());
  Strings log = split(read_file(tool.path("sshd.log")), "\n");
  EXPECT_EQ(std::ranges::count_if(log, [](const std::string& line) { return line.starts_with("Accepted "); }), 1);
}

TEST_F(Ssh, StatusesThatSshHasTooAreTheProgramsOwn) {
  ToolResult result = run_apart(run_command({"255"}));
  EXPECT_EQ(result.status, 255);
  EXPECT_EQ(result.err, "to stderr\n");
  EXPECT_EQ(run_apart(run_command({"abort"})).status, 128 + SIGABRT);
}

TEST_F(Ssh, ADroppedConnectionIsAnErrorOfItsOwnAndTheBoardCleansUp) {
  ToolResult result = interrupt("connection.pid");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("the connection to ssh://board was dropped"));
}

TEST_F(Ssh, TheBoardCleansUpAfterTheToolIsKilled) { EXPECT_EQ(interrupt("tool.pid").status, 128 + SIGKILL); }

TEST_F(Ssh, CtrlCReachesTheProgramOnTheBoardAndItsStatusComesBack) {
  Background running(run_command({"wait", tool.path("program.pid")}));
  pid_in(tool.path("program.pid"));
  kill(-running.pid(), SIGINT);
  EXPECT_EQ(running.wait(), 42) << running.output();
  EXPECT_THAT(running.output(), HasSubstr("saved"));
  EXPECT_THAT(left_on_board(), IsEmpty());
}

TEST_F(Ssh, OnlyWhatADeadShellLeftIsSweptAway) {
  auto folder = [&](const std::string& pid) {
    return fmt::format("crosstorch.{}.{}.abcdef", trim(capture({{"uname", "-n"}}).output), pid);
  };
  std::string alive = folder(std::to_string(getpid()));
  for (const auto& name : {alive, folder("99999999")}) write_file(tool.path("board-tmp") / name / "can-run", "");
  EXPECT_EQ(run_apart(run_command({"0"})).status, 0);
  EXPECT_THAT(left_on_board(), ElementsAre(alive));
}

TEST_F(Ssh, VerifyProvesAnSdkOnTheBoard) {
  copy_tree(native_sdk(), tool.path("sdk"));
  ToolResult result = tool({"verify", "sdk", "--on", kBoard});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("pass runtime.threads\n"));
  Proof proof = load_manifest(tool.path("sdk")).proof;
  EXPECT_EQ(proof.status, kProven);
  EXPECT_EQ(proof.ran_on, "the real " + host_arch() + " CPU of ssh://board");
  EXPECT_THAT(left_on_board(), IsEmpty());
}

TEST_F(Ssh, ABoardOfAnotherArchitectureCannotRunIt) {
  Manifest manifest{.target = {.name = "other", .arch = "riscv64"}};
  write_file(tool.path("sdk/sdk.json"), format_manifest(manifest));
  ToolResult result = tool({"verify", "sdk", "--on", kBoard});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("ssh://board is " + host_arch() + ", and other is riscv64"));
}

TEST_F(Ssh, ABoardThatIsOffOrRefusesIsUnreachable) {
  write_file(tool.path("user.pub"), "");
  ToolResult refused = tool({"probe", kBoard});
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.err, HasSubstr("Permission denied"));
  Command command = run_command({"0"});
  kill(std::exchange(server_pid, 0), SIGTERM);
  server.wait();
  ToolResult off = run_apart(command);
  EXPECT_EQ(off.status, 3);
  EXPECT_THAT(off.err, testing::AllOf(HasSubstr("cannot reach ssh://board"), HasSubstr("Connection refused")));
}

// The JNI example is tested here too, because a deploy takes most of the time.
TEST_F(Ssh, PythonDeploysALibraryThatIsCheckedAndTimedOnTheBoardAndThatJavaCalls) {
  if (!has(host_cpu_features(), "avx2")) GTEST_SKIP() << "the library is for x86-64-v3";
  tool.environment["PATH"] += ":" + program_path().parent_path().string();
  tool.environment["PYTHONPATH"] = checkout_path() / "python";
  ToolResult result =
      tool.script(R"("$1" -B "$2/tests/device/deploy_on_board.py")", {test_python().program, checkout_path()});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, testing::ContainsRegex("a call takes [0-9.]+ ms, with a peak of [0-9.]+ MB"));
  wait_until([&] { return list_folder(tool.path("board-tmp")).empty(); });

  result = tool.script(R"(set -e; mv "it's a folder" ship
      jdk=$(realpath /usr/bin/javac); jdk=${jdk%/bin/javac}
      cmake -G Ninja -S "$1/examples/android" -B jni -Dmodel_DIR="$PWD/ship" \
        -DCMAKE_C_FLAGS="-I$jdk/include -I$jdk/include/linux" >&2
      cmake --build jni >&2
      javac -d . "$1/examples/android/Model.java" "$1/tests/device/UseModel.java"
      java -Xcheck:jni -Djava.library.path=jni UseModel ship/model.weights)",
                       {checkout_path()});
  EXPECT_EQ(result.out, "[6.5, 15.5]\n[6.5, 15.5]\n[6.5, 15.5]\n[6.5, 15.5]\nrefused\n") << result.err;
}

TEST_F(Ssh, BadAddressesNeverReachTheClient) {
  for (const char* address :
       {"ssh://", "ssh://-V", "ssh://a b", "ssh://board:0", "ssh://board:65536", "ssh://board/x", "board"}) {
    EXPECT_EQ(tool({"probe", address}).status, 2) << address;
  }
  EXPECT_FALSE(present(tool.path("connection.pid")));
}

}  // namespace
}  // namespace crosstorch
