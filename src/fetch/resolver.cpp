#include "fetch/resolver.hpp"

#include "fetch/fetch_errors.hpp"
#include "fetch/git.hpp"
#include "fetch/own_wheel.hpp"
#include "fetch/pip.hpp"
#include "fetch/wheel_choice.hpp"
#include "os/hash.hpp"
#include "os/output.hpp"
#include "plan/keys.hpp"
#include "spec/document.hpp"

namespace crosstorch {
namespace {

Lock read_cached_answers(const fs::path& file) {
  try {
    return parse_lock(read_json_file(file), file);
  } catch (const Error&) {
    return {};  // The file is missing or damaged, so the registry is asked again.
  }
}

}  // namespace

Pins read_pins(const fs::path& lock_file, bool offline) {
  Pins pins;
  if (fs::exists(lock_file)) {
    std::string text = read_json_file(lock_file);
    pins.answers.merge(parse_lock(text, lock_file));
    pins.choices = parse_choices(text, lock_file);
  }
  if (!offline || !pins.answers.empty()) return pins;
  pins.is_cache = true;
  fs::path folder = Store::resolutions_in(Store::default_folder());
  for (const auto& name : list_folder(folder)) {
    if (name.ends_with(".json")) pins.answers.merge(read_cached_answers(folder / name));
  }
  return pins;
}

Resolver::Resolver(const Store& store, const Mirrors& mirrors, const Request& request, fs::path lock_file,
                   Progress& progress)
    : store_(store), mirrors_(mirrors), request_(request), lock_file_(std::move(lock_file)), progress_(progress) {
  if (fs::exists(lock_file_)) {
    project_ = parse_lock(read_json_file(lock_file_), lock_file_);
  } else if (request.locked) {
    throw bad_input("--locked needs a crosstorch.lock in the current folder, and there is none",
                    "write a crosstorch.toml, even an empty one, and build once without --locked");
  }
}

bool Resolver::is_in_lock(const Step& step, const Plan& plan) const {
  auto entry = project_.find(lock_key(step, plan));
  return entry != project_.end() && entry->second.query == query_hash(step, plan) &&
         entry->second.wheel.has_value() == (step.kind == StepKind::kWheel) &&
         entry->second.commit.empty() == step.git.url.empty();
}

bool Resolver::is_pinned(const Step& step, const Plan& plan) const {
  bool holds = is_in_lock(step, plan);
  if (holds || !request_.locked) return holds;
  throw bad_input(fmt::format("{} does not pin {} as this build needs it", lock_file_, lock_key(step, plan)),
                  "build once without --locked to bring it up to date");
}

// A cached answer is valid only for the index that gave it. An answer to "the newest" is valid for one day.
std::pair<fs::path, std::string> Resolver::validity_stamp(const Step& step, const Plan& plan) const {
  bool wants_newest = step.pip.series.empty() && !step.pip.required_by;
  return {store_.resolutions() / (query_hash(step, plan) + ".asked"),
          sha256(index_settings() + (wants_newest ? snapshot_time().substr(0, 8) : ""))};
}

std::optional<Resolution> Resolver::known_wheels(const Step& step, const Plan& plan) const {
  if (is_pinned(step, plan)) return project_.at(lock_key(step, plan));
  auto [stamp, validity] = validity_stamp(step, plan);
  auto cached = load_cached(lock_key(step, plan), query_hash(step, plan));
  if (!cached || !cached->wheel || (!request_.offline && read_file_or_empty(stamp) != validity)) return std::nullopt;
  touch(stamp);
  return cached;
}

WheelFile Resolver::pin_own_wheel(const Step& step, const Plan& plan) {
  if (!is_pinned(step, plan))
    project_[lock_key(step, plan)] = cache_answer(step, plan, {.wheel = inspect_own_wheel(step, store_)});
  store_own_wheel(*step.pip.own, store_);
  return *project_.at(lock_key(step, plan)).wheel;
}

WheelFile Resolver::pin_wheel(const Step& step, const Plan& plan) {
  if (step.pip.own) return pin_own_wheel(step, plan);
  auto known = known_wheels(step, plan);
  if (!known) {
    require_online(step);
    known = cache_answer(step, plan, choose_wheels(step, store_, progress_));
    auto [stamp, validity] = validity_stamp(step, plan);
    write_file(stamp, validity);
  }
  project_[lock_key(step, plan)] = *known;
  return *known->wheel;
}

std::vector<WheelFile> Resolver::preview_wheels(const Step& step, const Plan& plan) const {
  if (auto known = known_wheels(step, plan)) return known->wheels();
  if (step.pip.own) return {inspect_own_wheel(step, store_)};
  require_online(step);
  if (!step.pip.required_by) return {guess_wheel(step, store_, progress_)};
  throw RegistryUnavailable(
      fmt::format("which wheels {} consists of is known only after downloading {}", step.name, step.pip.paired_with),
      "");
}

std::string Resolver::pin_commit(const Step& step, const Plan& plan) {
  std::string key = lock_key(step, plan);
  if (is_pinned(step, plan)) return project_.at(key).commit;
  // A branch moves, so the cached commit is used only with --offline.
  auto known = request_.offline ? load_cached(key, query_hash(step, plan)) : std::nullopt;
  if (!known || known->commit.empty()) {
    require_online(step);
    known = cache_answer(step, plan, {.commit = find_commit(step.git)});
  }
  project_[key] = *known;
  return known->commit;
}

Lock Resolver::resolve(const Plan& plan, bool ignore_cache) {
  Lock lock = project_;
  std::optional<Apt> apt;
  used_cache_ = false;
  for (const auto& step : plan.steps) {
    if (!step.asks_apt() || is_pinned(step, plan)) continue;
    std::string key = lock_key(step, plan);
    auto known = ignore_cache ? std::nullopt : load_cached(key, query_hash(step, plan));
    used_cache_ |= known.has_value();
    lock[key] = known ? *known : ask(step, plan, apt);
  }
  return lock;
}

void Resolver::save(const Lock& lock, const RecordedChoices::value_type& choices) const {
  if (lock_file_.empty() || request_.locked) return;
  RecordedChoices all;
  if (fs::exists(lock_file_)) {
    std::string text = read_json_file(lock_file_);
    all = parse_choices(text, lock_file_);
    // A lock that an earlier release wrote stays as it is until a build needs another file.
    if (all.empty() && format_lock(parse_lock(text, lock_file_)) == format_lock(lock)) return;
  }
  all.insert_or_assign(choices.first, choices.second);
  install_file(lock_file_, format_lock(lock, all));
}

std::optional<Resolution> Resolver::load_cached(const std::string& key, const std::string& query) const {
  fs::path file = store_.resolutions() / (query + ".json");
  Lock lock = read_cached_answers(file);
  if (!lock.contains(key)) return std::nullopt;
  touch(file);
  return lock.at(key);
}

void Resolver::require_online(const Step& step) const {
  if (!request_.offline) return;
  throw RegistryUnavailable(
      fmt::format("the packages of {} were never resolved, and --offline forbids asking", step.name),
      "run once without --offline, or bring them with crosstorch cache import");
}

Resolution Resolver::cache_answer(const Step& step, const Plan& plan, Resolution answer) const {
  answer.query = query_hash(step, plan);
  answer.time = snapshot_time();
  write_file(store_.resolutions() / (answer.query + ".json"), format_lock({{lock_key(step, plan), answer}}));
  return answer;
}

Resolution Resolver::ask(const Step& step, const Plan& plan, std::optional<Apt>& apt) const {
  require_online(step);
  // A step with further repositories needs other indexes than the steps before it.
  if (!apt || step.apt.sources.size() > 1) {
    progress_.begin(fmt::format("resolving Debian {} for {}", plan.base.source.suite, plan.target.debian_arch));
    apt.emplace(store_, mirrors_, step.apt.sources, plan.target.debian_arch);
  }
  return cache_answer(step, plan, {.files = apt->resolve(step.apt)});
}

}  // namespace crosstorch
