// Pins each step's files. It uses the project's lock first, then the answers cached in the store, and then asks apt,
// pip or git.
#pragma once

#include <optional>

#include "fetch/apt.hpp"
#include "plan/follow_lock.hpp"
#include "spec/request.hpp"

namespace crosstorch {

// What the project's lock pins. If it pins nothing and the build is offline, the answers in the cache take its place.
Pins read_pins(const fs::path& lock_file, bool offline);

class Resolver {
 public:
  // `lock_file` is empty where there is no project.
  Resolver(const Store& store, const Mirrors& mirrors, const Request& request, fs::path lock_file, Progress& progress);

  // Pins the wheel of one step. The rest of the plan depends on the wheel, so call this before resolve().
  WheelFile pin_wheel(const Step& step, const Plan& plan);
  // The wheels that pin_wheel() would most likely pin, without downloading any.
  std::vector<WheelFile> preview_wheels(const Step& step, const Plan& plan) const;
  // Pins the commit of a step that is cloned. Call this before resolve() too.
  std::string pin_commit(const Step& step, const Plan& plan);
  // Pins the Debian packages. With `ignore_cache`, apt is asked again.
  Lock resolve(const Plan& plan, bool ignore_cache);
  // Updates the project's lock, if there is a project and --locked is not given.
  void save(const Lock& lock, const RecordedChoices::value_type& choices) const;
  // Whether an answer came from the cache, and so may name files that the mirrors have since replaced.
  bool may_be_stale() const { return used_cache_; }

  const Mirrors& mirrors() const { return mirrors_; }

 private:
  WheelFile pin_own_wheel(const Step& step, const Plan& plan);
  std::pair<fs::path, std::string> validity_stamp(const Step& step, const Plan& plan) const;
  std::optional<Resolution> known_wheels(const Step& step, const Plan& plan) const;
  bool is_in_lock(const Step& step, const Plan& plan) const;
  // Like is_in_lock(), but throws instead of returning false if --locked is given.
  bool is_pinned(const Step& step, const Plan& plan) const;
  std::optional<Resolution> load_cached(const std::string& key, const std::string& query) const;
  void require_online(const Step& step) const;
  Resolution cache_answer(const Step& step, const Plan& plan, Resolution answer) const;
  Resolution ask(const Step& step, const Plan& plan, std::optional<Apt>& apt) const;

  const Store& store_;
  const Mirrors& mirrors_;
  const Request& request_;
  fs::path lock_file_;
  Progress& progress_;
  Lock project_;  // The project's lock, with the wheels and commits that have been pinned since it was read.
  bool used_cache_ = false;
};

}  // namespace crosstorch
