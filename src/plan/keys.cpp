#include "plan/keys.hpp"

#include "os/hash.hpp"

namespace crosstorch {
namespace {

// Raise one when the same inputs would give a different layer, because the code that makes layers has changed.
constexpr const char* kPrebuiltRules = "2";
constexpr const char* kSourceRules = "1";

// Each word is quoted and each line break escaped, so that no two different lists read the same.
class Listing {
 public:
  void add(std::string_view tag, const Strings& words) {
    if (words.empty()) return;
    text_ += fmt::format("{} {}\n", tag, replace_all(replace_all(shell_line(words), "\\", "\\\\"), "\n", "\\n"));
  }

  template <typename Pairs>
  void add_pairs(std::string_view tag, const Pairs& pairs) {
    for (const auto& [first, second] : pairs) add(tag, {first, second});
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

void list_content(const Step& step, Listing& listing) {
  for (const auto& [file, from, only, into, when] : step.method.archives) {
    listing.add("archive", {file.pool, file.sha256, from.value_or("*"), into});
    listing.add("only", only);
  }
  const Method& method = step.method;
  for (const auto& file : method.files) listing.add("file", {file.to, sha256(file.content)});
  for (const auto& fix : method.fixes) {
    listing.add(fix.optional ? "optional-fix" : "fix", {fix.id, fix.file, fix.find, fix.replace});
    if (fix.any_case) listing.add("any-case", {fix.id});
  }
  listing.add_pairs("take", method.take);
  listing.add_pairs("move", method.move);
  listing.add_pairs("link", method.links);
  listing.add("drop", method.drop);
  for (const auto& [glob, symbols] : method.weaken) listing.add("weaken", {glob, shell_line(symbols)});
}

void list_wheel(const Method& method, Listing& listing) {
  listing.add("licenses", method.licenses);
  listing.add_pairs("load", method.wheel.load);
  listing.add_pairs("needed", method.wheel.needed);
}

void list_pip_question(const WheelQuestion& question, Listing& listing) {
  listing.add("project", {question.project, question.series, question.gpu});
  listing.add("platforms", question.tags);
  listing.add("avoid", question.avoid);
  listing.add("beside", {question.leader, question.leader_version});
  if (question.wants_gpu) listing.add("for-gpu", {join(question.architectures, ",")});
  if (question.required_by) listing.add("required-by", {question.required_by->file.sha256});
}

void list_build(const Method& method, Listing& listing) {
  listing.add("licenses", method.licenses);
  for (const auto& command : method.generate) listing.add("generate", command);
  listing.add("omit", method.omit);
  listing.add("cmake-dir", {method.job.cmake_dir});
  listing.add_pairs("option", method.job.options);
  listing.add_pairs("environment", method.environment);
  listing.add("targets", method.job.targets);
  listing.add_pairs("install", method.job.install);
  for (const auto& group : method.groups) {
    listing.add("group", {shell_line(group.files), shell_line(group.except), group.header, shell_line(group.flags)});
    if (group.batch > 1) listing.add("batch", {std::to_string(group.batch), shell_line(group.harmless)});
  }
  for (const auto& [path, content] : method.headers) listing.add("header", {path, sha256(content)});
}

void list_target(const Step& step, const Target& target, Listing& listing) {
  if (step.work == Work::kHostTools) return;
  listing.add("target", {target.arch, target.triple});
  if (step.is_prebuilt()) return;
  if (step.profile != kRelease) listing.add("profile", {step.profile});
  if (step.is_static) listing.add("linkage", {"static"});
  for (const auto& feature : step.features) listing.add("feature", {feature.name});
  listing.add("gpus", step.gpus);
  if (!target.is_linux()) listing.add("os", {target.os, target.os_version});
  listing.add("cpu-flags", target.cpu_flags);
  listing.add("link-flags", target.link_flags);
  listing.add("qemu-cpu", {target.qemu_cpu});
  if (has(step.method.needs, "fortran")) listing.add("fortran-flags", target.gcc_flags);
}

}  // namespace

std::string list_inputs(const Step& step, const Target& target, const StringMap& found) {
  Listing listing;
  listing.add("step", {step.name, step.version, step.provider(), step.is_prebuilt() ? kPrebuiltRules : kSourceRules});
  list_target(step, target, listing);
  list_content(step, listing);
  if (step.work == Work::kWheel) list_wheel(step.method, listing);
  if (!step.is_prebuilt()) list_build(step.method, listing);
  listing.add_pairs("uses", found);
  return listing.text();
}

std::string tree_name(const Step& step, const Plan& plan, const std::string& compiler) {
  Listing listing;
  listing.add("tree", {step.name, step.version, compiler, step.work == Work::kHostTools ? "" : plan.base.name});
  if (!step.own.source.empty() && !step.method.own.bundled.empty()) listing.add("depends", step.method.depends);
  list_target(step, plan.target, listing);
  return fmt::format("{}-{}", replace_all(step.name, ":", "-"), short_hash(listing.text()).substr(0, 12));
}

std::string lock_key(const Step& step, const Plan& plan) {
  if (!step.git.url.empty()) return "git/" + step.name;
  if (step.work == Work::kWheel) return fmt::format("{}/{}/{}", kWheel, plan.target.triple, step.name);
  return fmt::format("{}/{}/{}", plan.base.suite, plan.target.debian_arch, step.name);
}

std::string question_key(const Step& step, const Plan& plan) {
  Listing listing;
  if (!step.git.url.empty()) {
    listing.add("of", {lock_key(step, plan), step.git.url, step.git.ref, step.git.series});
    return short_hash(listing.text());
  }
  if (step.work == Work::kWheel) {
    listing.add("of", {lock_key(step, plan)});
    list_pip_question(step.pip, listing);
    listing.add("required", step.method.wheel.required);
    for (const auto& [project, more] : step.method.wheel.beside) listing.add("with", {project, shell_line(more)});
    return short_hash(listing.text());
  }
  listing.add("of", {lock_key(step, plan), step.version});
  listing.add("whole", step.apt.whole);
  listing.add("load", step.apt.load);
  listing.add("present", step.apt.present);
  return short_hash(listing.text());
}

}  // namespace crosstorch
