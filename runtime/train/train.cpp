#include "train.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "../infer/files.hpp"
#include "../infer/profile.hpp"
#include "progress.hpp"

namespace crosstorch::train {
namespace {

volatile std::sig_atomic_t stop_signal = 0;

// The step then ends and a checkpoint is written. A second signal ends the process at once.
void stop_on(int signal) {
  auto remember = [](int received) {
    stop_signal = received;
    std::signal(received, SIG_DFL);
  };
  if (std::signal(signal, remember) == SIG_IGN) std::signal(signal, SIG_IGN);
}

bool has_content(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (status.st_size > 0 || !S_ISREG(status.st_mode));
}

// This is checked before training, so that its result is not lost at the end.
void require_writable(const std::string& path) {
  constexpr std::size_t kLengthBytes = 8;
  constexpr std::string_view kOwnStart = R"({"__metadata__":{"crosstorch":)";
  const std::string advice = "; choose another file with -o";
  infer::create_folders(path);
  if (access((path.substr(0, path.rfind('/') + 1) + ".").c_str(), W_OK) != 0) {
    const char* reason = std::strerror(errno);
    throw infer::BadInput("cannot write " + path + ": " + reason);
  }
  if (!has_content(path)) return;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      !infer::read_file(path, kLengthBytes + kOwnStart.size()).ends_with(kOwnStart)) {
    throw infer::BadInput("the result would replace " + path + ", which train did not write" + advice);
  }
  if ((status.st_mode & 0222U) == 0) throw infer::BadInput("the result would replace the read-only " + path + advice);
}

const ct_training& training_of(const infer::Session& session) {
  if (session.training() == nullptr) throw infer::BadInput("this model cannot train\n  help: deploy it with --train");
  return *session.training();
}

class Run {
 public:
  Run(const Options& options, Progress& progress) : options_(options), progress_(progress) {
    require_writable(options.output);
    require_writable(options.checkpoint());
    plan_ = options.resumes && has_content(options.checkpoint()) ? resume() : start();
    if (plan_.left_out() == 0) return;
    note("each epoch leaves out its last " + std::to_string(plan_.left_out()) + " of " +
         std::to_string(plan_.examples) + " examples, because a batch of this model needs at least " +
         std::to_string(plan_.smallest_batch));
  }

  // Returns the exit status.
  int train() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) stop_on(signal);
    if (options_.profile) profile_.emplace(session_);
    progress_.start_clock();
    while (plan_.steps < plan_.total_steps() && stop_signal == 0) train_epoch();
    save_checkpoint();
    if (plan_.steps < plan_.total_steps()) {
      const std::string message =
          "stopped after step " + std::to_string(plan_.steps) + "; --resume continues from there";
      note(message);
      progress_.print_failure(message);
      return 128 + stop_signal;
    }
    save_weights();
    if (profile_) std::fputs(profile_->report().c_str(), stderr);
    progress_.print_result(plan_, options_.output);
    return 0;
  }

 private:
  Plan start() {
    const Plan plan = Plan::start(options_, training_, data_);
    if (options_.weights) session_.load_weights(*options_.weights);
    infer::require_success(ct_train_seed(session_.instance(), plan.seed));
    if (options_.resumes) note(options_.checkpoint() + " does not exist, so training starts from the beginning");
    if (has_content(options_.checkpoint())) set_checkpoint_aside();
    return plan;
  }

  // Resuming this run must not continue the last one, and forgetting --resume must not lose that one.
  void set_checkpoint_aside() const {
    const std::string older = options_.checkpoint() + ".old";
    require_writable(older);
    if (std::rename(options_.checkpoint().c_str(), older.c_str()) != 0) {
      const char* reason = std::strerror(errno);
      throw std::runtime_error("cannot write " + older + ": " + reason);
    }
    note("without --resume this is a new run, so the last one's checkpoint is now " + older);
  }

  Plan resume() {
    const char* text = nullptr;
    const ct_status status = ct_load_checkpoint(session_.instance(), options_.checkpoint().c_str(), &text);
    if (status == CT_BAD_FILE || status == CT_UNSUPPORTED) throw infer::BadInput(ct_error_message());
    infer::require_success(status);
    const Plan plan = Plan::resume(text, options_, training_, data_);
    note("resuming after step " + std::to_string(plan.steps) + " of " + std::to_string(plan.total_steps()));
    return plan;
  }

  void train_epoch() {
    const std::vector<std::int64_t> order = plan_.order(plan_.steps / plan_.steps_per_epoch());
    auto rest = std::span(order).subspan(plan_.steps % plan_.steps_per_epoch() * plan_.batch_size);
    while (!rest.empty() && stop_signal == 0) {
      const auto count = static_cast<std::size_t>(std::min<std::int64_t>(std::ssize(rest), plan_.batch_size));
      step(rest.first(count));
      rest = rest.subspan(count);
      if (is_checkpoint_due()) save_checkpoint();
    }
  }

  void step(std::span<const std::int64_t> examples) {
    try {
      std::vector<infer::Array> batch = data_.batch(examples);
      if (profile_) profile_->start_run();
      const float loss = session_.step(batch, plan_.learning_rate);
      if (profile_) profile_->end_run();
      ++plan_.steps;
      has_unsaved_steps_ = true;
      progress_.add_step(plan_, loss);
    } catch (const std::exception& error) {
      const auto* refusal = dynamic_cast<const infer::ModelError*>(&error);
      if (plan_.steps == 0 && refusal != nullptr && refusal->status == CT_BAD_ARGUMENT) throw;
      throw std::runtime_error("step " + std::to_string(plan_.steps + 1) + " failed: " + error.what() +
                               keep_last_good());
    }
  }

  // A finished run's weights are worth more than those of a run that failed, so they are not replaced.
  std::string keep_last_good() {
    const char* help = "\n  help: look for bad values in the data, or lower --lr";
    if (plan_.steps == 0) return help;
    save_checkpoint();
    const bool has_older_result = has_content(options_.output);
    if (!has_older_result) save_weights();
    return "\n  the last good weights are in " +
           (has_older_result ? options_.checkpoint() + ", and " + options_.output + " is unchanged" : options_.output) +
           help;
  }

  bool is_checkpoint_due() const {
    constexpr std::chrono::seconds kInterval{30};
    if (options_.checkpoint_steps > 0) return plan_.steps % options_.checkpoint_steps == 0;
    return Clock::now() - last_checkpoint_ >= kInterval;
  }

  void save_checkpoint() {
    if (!has_unsaved_steps_) return;
    infer::require_success(
        ct_save_checkpoint(session_.instance(), options_.checkpoint().c_str(), plan_.note().c_str()));
    has_unsaved_steps_ = false;
    last_checkpoint_ = Clock::now();
  }

  void save_weights() { infer::require_success(ct_save_weights(session_.instance(), options_.output.c_str())); }

  const Options& options_;
  Progress& progress_;
  infer::Session session_{options_.threads};
  const ct_training& training_ = training_of(session_);
  DataSet data_{training_, options_.files};
  std::optional<infer::Profile> profile_;
  Plan plan_{};
  bool has_unsaved_steps_ = false;
  Clock::time_point last_checkpoint_ = Clock::now();
};

}  // namespace

bool is_own_name(std::string_view program) {
  program.remove_prefix(program.rfind('/') + 1);
  return program == "train" || program == "train.bin";
}

int run(const std::vector<std::string>& words) {
  const Options options = parse_options(words);
  if (options.help) {
    infer::print(kUsage);
    return 0;
  }
  Progress progress(options.json);
  try {
    return Run(options, progress).train();
  } catch (const std::exception& error) {
    progress.print_failure(error.what());
    throw;
  }
}

}  // namespace crosstorch::train
