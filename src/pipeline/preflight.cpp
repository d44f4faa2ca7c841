#include "pipeline/preflight.hpp"

#include "fetch/pip.hpp"
#include "layers/source.hpp"
#include "os/machine.hpp"
#include "os/tree.hpp"
#include "spec/version.hpp"
#include "toolchain/fetched_tools.hpp"
#include "toolchain/host_programs.hpp"
#include "toolchain/missing_tools.hpp"

namespace crosstorch {
namespace {

// The space for one step's packages while they are downloaded and unpacked.
constexpr std::int64_t kPrebuiltStepMb = 150;
constexpr std::int64_t kToolkitStepMb = 2500;
constexpr std::int64_t kSlackMb = 20;
// An estimate of how many times larger debug information makes a build tree.
constexpr std::int64_t kDebugFactor = 6;

bool any_step_needs(const Plan& plan, std::string_view need) {
  return std::ranges::any_of(plan.steps, [&](const Step& step) { return has(step.recipe.source().needs, need); });
}

bool builds_from_source(const Plan& plan) { return !std::ranges::all_of(plan.steps, &Step::is_prebuilt); }

bool has_module(const HostTools& tools, const std::string& name) {
  return !tools.python.empty() && capture({{tools.python, "-c", "import " + name}}).ok();
}

std::int64_t megabytes(const fs::path& folder) { return static_cast<std::int64_t>(tree_bytes(folder) >> 20U); }

void require_room(const fs::path& folder, std::int64_t needed_mb, const std::string& help) {
  std::int64_t free_mb = free_disk_mb(folder);
  if (free_mb >= needed_mb) return;
  throw failure(
      fmt::format("too little disk space: {} needs about {} MB and has {} MB free", folder, needed_mb, free_mb), help);
}

ToolNeeds tools_needed(const Plan& plan, const Request& request) {
  return {.compiler = request.verify || std::ranges::any_of(plan.steps, &Step::runs_clang),
          .emulator = builds_from_source(plan) && emulates_builds(plan.target)};
}

// What can be fetched does not count as missing.
void require_host_tools(const Plan& plan, const HostTools& tools, const ToolNeeds& needs) {
  ToolNeeds fetchable = fetchable_tools(plan.target, DataFolders::standard());
  bool will_fetch_llvm = needs.compiler && fetchable.compiler && !tools.has_llvm();
  MissingTools missing;
  auto uses = [&](StepKind kind) { return std::ranges::find(plan.steps, kind, &Step::kind) != plan.steps.end(); };
  if (!is_among(plan.target.os, host_platform().host.builds_for))
    throw bad_input(fmt::format("a {} machine cannot build for {}", host_os(), plan.target.name),
                    fmt::format("use a {} machine or container", kDefaultOs));
  bool has_curl = !std::ranges::any_of(plan.steps, &Step::asks_apt) && find_host_program("curl");
  missing.need(fs::exists(kAptHelper) || has_curl, "apt", "apt");
  if (uses(StepKind::kBase) && plan.base.source.keyring != kDebianKeyring)
    missing.need(fs::exists(plan.base.source.keyring), plan.base.source.keyring, "debian-archive-keyring");
  if (uses(StepKind::kWheel)) missing.need(find_pip().has_value(), "pip", "python3-pip");
  if (needs.compiler) will_fetch_llvm ? missing.need_cmake(tools) : missing.need_compiler(tools);
  if (needs.emulator && !fetchable.emulator)
    missing.need(!tools.qemu.empty(), "qemu-" + plan.target.arch_names.qemu, "qemu-user");
  if (plan.profile != kRelease && plan.target.platform.format == BinaryFormat::kMachO) {
    missing.need_llvm(tools, will_fetch_llvm || !tools.dsymutil.empty(), "dsymutil", "llvm");
  } else if (plan.profile != kRelease) {
    missing.need_llvm(tools, will_fetch_llvm || !tools.objcopy.empty(), "llvm-objcopy", "llvm");
  }
  if (!plan.python.empty()) missing.need(find_host_program("patchelf").has_value(), "patchelf", "patchelf");
  if (any_step_needs(plan, "fortran")) {
    std::string package =
        plan.target.arch == host_arch() ? "gfortran" : "gfortran-" + replace_all(plan.target.triple, "_", "-");
    missing.need(!tools.gfortran.empty(), plan.target.triple + "-gfortran", package);
  }
  if (any_step_needs(plan, "nasm")) missing.need(find_host_program("nasm").has_value(), "nasm", "nasm");
  if (any_step_needs(plan, "python")) {
    missing.need(has_module(tools, "yaml"), "Python's yaml", "python3-yaml");
    missing.need(has_module(tools, "typing_extensions"), "Python's typing_extensions", "python3-typing-extensions");
  }
  missing.report();
}

// `tools` has no CMake if the machine has none that every step accepts.
void require_accepted_cmake(const Plan& plan, const HostTools& tools) {
  std::vector<HostProgram> installed =
      tools.cmake.empty() ? find_cmakes(program_folders()) : std::vector<HostProgram>{};
  for (const auto& step : plan.steps) {
    const std::string& range = step.recipe.source().accepts.cmake;
    if (installed.empty() || in_range(installed.front().version, range)) continue;
    throw failure(fmt::format("{} {} needs CMake {}, and the newest on this machine, {}, is {}", step.name,
                              step.version, range, installed.front().path, installed.front().version),
                  fmt::format("put such a CMake in PATH, as with: pipx install 'cmake{}'", range));
  }
}

// Upstream's build files fail if the path of their source has a blank or a quote.
void require_plain_path(const Plan& plan, const fs::path& cache) {
  if (!builds_from_source(plan) || is_plain(fs::weakly_canonical(fs::absolute(cache)).native(), "/._-")) return;
  throw bad_input(fmt::format("the path of the cache, {}, has a character that source builds cannot pass on", cache),
                  "set CROSSTORCH_CACHE to a path of ASCII letters, digits and ._- alone");
}

}  // namespace

fs::path output_of(const Request& request, const Plan& plan) {
  if (!request.output.empty()) return request.output;
  return "sdk-" + plan.target.name + (request.profile == kRelease ? "" : "-" + request.profile);
}

void require_machine(const Plan& plan, const HostTools& tools, const Request& request) {
  require_plain_path(plan, Store::default_folder());
  require_accepted_cmake(plan, tools);
  require_host_tools(plan, tools, tools_needed(plan, request));
}

void fetch_host_tools(const Plan& plan, const Request& request, const DataFolders& data, Progress& progress) {
  ToolNeeds needs = tools_needed(plan, request);
  needs.emulator |= request.verify && emulates_builds(plan.target);
  fetch_missing_tools(plan.target, needs, request.offline, data, progress);
}

void require_disk(const Plan& plan, const Layers& found, const HostTools& tools, const Store& store,
                  const fs::path& output) {
  std::int64_t cache_mb = 0;
  std::int64_t sdk_mb = kSlackMb;
  for (const auto& step : plan.steps) {
    if (found.contains(step.name)) {
      sdk_mb += megabytes(found.at(step.name).root());
    } else if (step.kind == StepKind::kToolkit) {
      cache_mb += kToolkitStepMb;
      sdk_mb += kToolkitStepMb;
    } else if (step.is_prebuilt()) {
      bool is_large = !step.apt.load.empty() || step.kind == StepKind::kWheel;
      cache_mb += (is_large ? 3 : 1) * kPrebuiltStepMb;
      sdk_mb += kPrebuiltStepMb;
    } else {
      fs::path tree = build_tree_of(step, plan, tools, store);
      std::int64_t disk_mb = step.recipe.source().disk_mb * (step.profile == kRelease ? 1 : kDebugFactor);
      cache_mb += std::max(disk_mb - megabytes(tree), kSlackMb);
      sdk_mb += disk_mb / 20;
    }
  }
  bool together = same_file_system(store.folder(), output);
  require_room(store.folder(), cache_mb + (together ? sdk_mb : 0),
               "free some with crosstorch cache prune, or set CROSSTORCH_CACHE to a larger disk");
  require_room(output, sdk_mb, "choose another place with -o");
}

}  // namespace crosstorch
