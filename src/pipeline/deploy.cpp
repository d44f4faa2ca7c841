#include "pipeline/deploy.hpp"

#include <chrono>

#include "bundle/bundle.hpp"
#include "deploy/product.hpp"
#include "deploy/sdk_request.hpp"
#include "os/hash.hpp"
#include "pipeline/build.hpp"
#include "toolchain/fetched_tools.hpp"
#include "toolchain/missing_tools.hpp"

namespace crosstorch {
namespace {

// The steps of one `deploy`. The connection to a board serves a second attempt too.
class Deployer {
 public:
  Deployer(const DeployRequest& request, const std::vector<EntryPoint>& entries, const DataFolders& data,
           Progress& progress)
      : request_(request), entries_(entries), data_(data), progress_(progress) {}

  // Throws MissingOperators if the runtime is the small one and cannot run the model.
  Deployment deploy(const std::string& runtime) {
    bool is_small = runtime == kSmallRuntime;
    Request wanted = is_small ? runtime_sdk_request(request_.sdk, settings_) : plannable_torch_request();
    Target target = preview_plan(wanted, data_).target;
    prepare_target(target);
    std::string name =
        "deploy-" + short_hash(describe_sdk_request(wanted) + data_.require("runtime").native()).substr(0, 12);
    FileLock lock = store_.lock(name);
    fs::path folder = store_.trees() / name;
    fs::create_directories(folder);
    touch(folder);
    // The small runtime's SDK is made only once the model is known to fit it. libtorch's decides the torch release.
    std::optional<Sdk> sdk;
    if (!is_small) sdk = obtain_sdk(wanted, folder / "sdk");
    StringMap releases = python_releases(entries_, request_.sdk, sdk ? sdk->manifest : Manifest{}, settings_, data_);
    if (quantization_.has_images()) releases["pillow"] = "";
    Python python = obtain_python(releases, settings_, store_, wanted.offline, progress_);
    progress_.begin("compiling the model for " + target.name);
    Strings compiler = sdk ? Strings{sdk->folder / "bin/crosstorch-c++"} : compiler_for(target);
    Stages stages({entries_, runtime, compiler, extensions_, folder / "compiled", runner_.has_value(),
                   request_.tolerance, log_, quantization_, request_.training},
                  python, data_, store_);
    CompileResult compiled = stages.compile();
    for (const auto& note : compiled.notes) progress_.note(note);
    compiled.takes_images = compiled.takes_images && !request_.is_library;
    if (compiled.takes_images) {
      sdk = obtain_sdk(with_image_decoders(wanted, target, settings_), folder / "sdk-with-images");
    } else if (!sdk) {
      sdk = obtain_sdk(wanted, folder / "sdk");
    }
    Deployment result{.entries = entries_,
                      .target = target.name,
                      .torch = releases.at(settings_.package),
                      .has_small_runtime = is_small,
                      .checked = compiled.checked,
                      .quantization = compiled.quantization,
                      .training = compiled.training};
    build_and_install(runtime, stages, compiled, *sdk, result);
    fs::remove(log_);
    return result;
  }

  // The compiler only simulates the bundle's noise, so it gets a second try if the bundle has a little more.
  Deployment deploy_small() {
    try {
      return deploy(kSmallRuntime);
    } catch (const BudgetMissed& missed) {
      if (quantization_.precision.empty()) throw;
      progress_.note("the bundle missed the error budget, so more layers get a higher precision");
      quantization_.margin += missed.shortfall + 1;
      return deploy(kSmallRuntime);
    }
  }

 private:
  // Takes the first release that has a build for the target. If none has, the error is that of the first.
  Request plannable_torch_request() const {
    std::optional<Error> first_error;
    for (const auto& release : candidate_releases(model_, request_.sdk, settings_)) {
      Request wanted = torch_sdk_request(request_.sdk, release, extensions_, settings_);
      try {
        preview_plan(wanted, data_);
        if (first_error) progress_.note(fmt::format("{}; using --torch {} instead", first_error->what(), release));
        return wanted;
      } catch (const Error& error) {
        if (!first_error) first_error = error;
      }
    }
    throw Error(first_error.value_or(failure("no torch release fits the model")));
  }

  void prepare_target(const Target& target) {
    ToolNeeds needs{.compiler = true, .emulator = emulates_builds(target) || request_.on.starts_with("qemu")};
    fetch_missing_tools(target, needs, request_.sdk.offline, data_, progress_);
    require_compiler(HostTools::find(target));
    if (request_.sdk.verify && !runner_ && !is_only_linked(request_.on, target))
      runner_.emplace(request_.on, target, data_);
  }

  static Strings compiler_for(const Target& target) {
    Strings words = {HostTools::find(target).clangxx, "--target=" + target.triple};
    append(words, target.cpu_flags);
    return words;
  }

  static fs::path build_folder_of(const fs::path& sdk) { return sdk.native() + "-build"; }

  // The SDK's self-test is skipped, because the bundle is run instead.
  Sdk obtain_sdk(Request wanted, const fs::path& output) {
    wanted.output = output;
    wanted.verify = false;
    try {
      BuiltSdk built = build_sdk(wanted, data_, request_.lock_file, progress_);
      if (!built.was_current) fs::remove_all(build_folder_of(output));
      return Sdk::open(built.folder);
    } catch (const Error& error) {
      std::string release = value_or(wanted.versions, settings_.package);
      bool is_about_release = error.exit == Exit::kBadInput && !release.empty() &&
                              contains(error.what(), fmt::format("{} {}", settings_.package, release));
      if (model_.torch_version.empty() || !is_about_release) throw;
      throw Error(
          error.exit, fmt::format("no SDK for a model that torch {} saved: {}", model_.torch_version, error.what()),
          "if that torch is newer than any that is served, export the model again with an older one. Otherwise " +
              error.help);
    }
  }

  void build_and_install(const std::string& runtime, const Stages& stages, const CompileResult& compiled,
                         const Sdk& sdk, Deployment& result) {
    bool is_compiled = runtime != kTorchScriptRuntime;
    fs::path model = is_compiled ? sdk.folder.parent_path() / "compiled" : entries_.front().file;
    progress_.begin(request_.is_library ? "building the library" : "building infer");
    Program program = build_program({runtime, model, request_.name, request_.is_library, compiled.takes_images,
                                     extensions_, build_folder_of(sdk.folder) / runtime, log_, request_.sdk.jobs},
                                    sdk, data_, progress_);
    ProductRequest product{program, request_.output, request_.sdk.glibc};
    product.links_statically = runtime == kSmallRuntime || compiled.takes_images;
    if (request_.training.is_wanted) product.other_names = {"train"};
    if (is_compiled) product.files[request_.name + ".weights"] = model / "model.weights";
    for (const auto& notice : compiled.notices) product.files["licenses/torch-headers" / notice.filename()] = notice;
    if (runner_) {
      product.check = [&](const fs::path& bundle) {
        result.ran_on = runner_->description();
        progress_.begin("running the bundle on " + result.ran_on);
        result.check = stages.check(bundle, sdk, *runner_, request_.timeout_seconds);
        result.timing = runner_->time_on_board();
      };
    }
    progress_.begin("bundling");
    Product installed = install_product(product, sdk, progress_);
    result.status = runner_ ? kProven : request_.sdk.verify ? kLinked : kUnverified;
    result.output = installed.output;
    result.bytes = installed.bytes;
    result.weight_bytes = fs::file_size(is_compiled ? model / "model.weights" : model);
  }

  const DeployRequest& request_;
  const std::vector<EntryPoint>& entries_;
  const DataFolders& data_;
  Progress& progress_;
  Quantization quantization_ = request_.quantization;
  Model model_ = combined_model(entries_);
  DeploySettings settings_ = DeploySettings::load(data_);
  Strings extensions_ = settings_.extensions_for(model_);
  Store store_{Store::default_folder(), progress_};
  // The log stays only if the deploy fails, and no later deploy replaces it.
  fs::path log_ =
      store_.logs() / fmt::format("deploy-{}.log", std::chrono::system_clock::now().time_since_epoch().count());
  std::optional<BundleRunner> runner_;
};

// Throws MissingOperators for what rules out the small runtime before anything is compiled.
void require_fit_for_small_runtime(const Model& model, const Request& options, const DeploySettings& settings,
                                   const DataFolders& data) {
  Strings gaps;
  if (model.format != Model::Format::kExported) gaps = {"a TorchScript interpreter"};
  if (!options.toolchain.empty()) gaps = {"support for a vendor's GCC"};
  try {
    if (gaps.empty()) preview_plan(runtime_sdk_request(options, settings), data);
  } catch (const Error& error) {
    // An error that libtorch would meet too, such as an unknown target, is reported as it is.
    preview_plan(torch_sdk_request(options, candidate_releases(model, options, settings).front(), {}, settings), data);
    gaps = {fmt::format("a build with these options ({})", error.what())};
  }
  if (!gaps.empty()) throw MissingOperators(join(gaps, ", "), gaps);
}

}  // namespace

Deployment deploy_model(const DeployRequest& request, const DataFolders& data, Progress& progress) {
  std::vector<EntryPoint> entries = read_entry_points(request.models, request.inputs, data);
  DeploySettings settings = DeploySettings::load(data);
  for (const auto& entry : entries) require_new_enough(entry.model, entry.file, request.sdk, settings);
  require_bundle_output(request.output, false);
  Deployer deployer(request, entries, data, progress);
  Model model = combined_model(entries);
  if (request.runtime == RuntimeChoice::kLibtorch) require_libtorch_bundles(request.sdk, "", data);
  Strings missing;
  try {
    if (request.runtime != RuntimeChoice::kLibtorch) {
      require_fit_for_small_runtime(model, request.sdk, settings, data);
      return deployer.deploy_small();
    }
  } catch (const MissingOperators& lacking) {
    if (request.quantization.is_asked_for) {
      throw bad_input(fmt::format("a quantised model has the slim runtime, which lacks {}", lacking.what()),
                      "export the model with torch.export, and do any part that is missing outside it");
    }
    if (request.training.is_wanted) throw cannot_train(lacking.what());
    if (request.is_library) {
      throw bad_input(fmt::format("a library has the slim runtime, which lacks {}", lacking.what()),
                      "do that part outside the model, or link the model with libtorch by crosstorch_add_model");
    }
    require_libtorch_bundles(request.sdk, lacking.what(), data);
    if (request.runtime == RuntimeChoice::kSmall) {
      throw bad_input(fmt::format("the slim runtime lacks {}", lacking.what()), "drop --slim to ship libtorch instead");
    }
    progress.note(fmt::format("the slim runtime lacks {}, so the bundle gets libtorch", lacking.what()));
    missing = lacking.names;
  }
  Deployment result =
      deployer.deploy(model.format == Model::Format::kExported ? kLibtorchRuntime : kTorchScriptRuntime);
  result.missing = missing;
  return result;
}

}  // namespace crosstorch
