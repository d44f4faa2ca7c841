#include "plan/keys.hpp"

#include "os/hash.hpp"

namespace crosstorch {
namespace {

// Increase one of these when a change to the code makes the same inputs give a different layer.
constexpr const char* kPrebuiltRules = "2";
constexpr const char* kSourceRules = "1";

// Each word is quoted and each line break is escaped, so that two different lists never give the same text.
class KeyText {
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

void list_content(const Step& step, KeyText& key_text) {
  for (const auto& [file, pool, from, only, into, when, snapshot] : step.recipe.archives) {
    key_text.add("archive", {pool, file.sha256, from.value_or("*"), into});
    key_text.add("only", only);
  }
  const ProviderRecipe& recipe = step.recipe;
  for (const auto& file : recipe.files) key_text.add("file", {file.to, sha256(file.content)});
  for (const auto& fix : recipe.fixes) {
    key_text.add(fix.optional ? "optional-fix" : "fix", {fix.id, fix.file, fix.find, fix.replace});
    if (fix.any_case) key_text.add("any-case", {fix.id});
  }
  key_text.add_pairs("take", recipe.wheel().take);
  key_text.add_pairs("take", recipe.toolkit().take);
  key_text.add_pairs("move", recipe.move);
  key_text.add_pairs("link", recipe.links);
  key_text.add("drop", recipe.drop);
  for (const auto& file : recipe.debian().compiled)
    key_text.add("compile", {file.to, sha256(file.source), shell_line(file.needed)});
  for (const auto& rename : recipe.debian().renames) {
    for (const auto& [from, to] : rename.names) key_text.add("rename", {rename.file, from, to});
  }
  for (const auto& weaken : {recipe.debian().weaken, recipe.wheel().weaken}) {
    for (const auto& [glob, symbols] : weaken) key_text.add("weaken", {glob, shell_line(symbols)});
  }
}

void list_wheel(const ProviderRecipe& recipe, KeyText& key_text) {
  key_text.add("licenses", recipe.licenses);
  key_text.add_pairs("load", recipe.wheel().load);
  key_text.add_pairs("needed", recipe.wheel().needed);
  for (const auto& [glob, symbols] : recipe.wheel().hide) key_text.add("hide", {glob, shell_line(symbols)});
}

void list_cpu_part(const CpuPartRules& rules, KeyText& key_text) {
  key_text.add("cpu-part", {rules.stub_library, shell_line(rules.skip), shell_line(rules.substitutes)});
  key_text.add_pairs("stub", rules.stub_results);
}

void list_pip_query(const PipQuery& query, KeyText& key_text) {
  key_text.add("project", {query.project, query.series, query.gpu});
  key_text.add("platforms", query.tags);
  key_text.add("avoid", query.avoid);
  key_text.add("beside", {query.paired_with, query.paired_version});
  if (query.latest) key_text.add("release", {"latest"});
  if (query.wants_gpu) key_text.add("for-gpu", {join(query.architectures, ",")});
  if (!query.cuda.empty()) key_text.add("cuda", {query.cuda});
  if (query.own) key_text.add("own", {query.own->wheel.file.name, query.own->wheel.file.sha256});
  if (query.required_by) key_text.add("required-by", {query.required_by->file.sha256});
}

void list_build(const ProviderRecipe& recipe, KeyText& key_text) {
  key_text.add("licenses", recipe.licenses);
  for (const auto& command : recipe.source().generate) key_text.add("generate", command);
  key_text.add("omit", recipe.source().omit);
  if (recipe.source().has_sections) key_text.add("sections", {"one for each function"});
  key_text.add("cmake-dir", {recipe.source().job.cmake_dir});
  key_text.add_pairs("option", recipe.source().job.options);
  key_text.add_pairs("environment", recipe.source().environment);
  key_text.add("targets", recipe.source().job.targets);
  key_text.add_pairs("install", recipe.source().job.install);
  for (const auto& group : recipe.source().groups) {
    key_text.add("group", {shell_line(group.files), shell_line(group.except), group.header, shell_line(group.flags)});
    if (group.batch > 1) key_text.add("batch", {std::to_string(group.batch), shell_line(group.harmless)});
  }
  for (const auto& [path, content] : recipe.source().headers) key_text.add("header", {path, sha256(content)});
}

void list_target(const Step& step, const Target& target, KeyText& key_text) {
  if (step.kind == StepKind::kHostTools) return;
  key_text.add("target", {target.arch, target.triple});
  if (step.is_prebuilt()) return;
  if (step.profile != kRelease) key_text.add("profile", {step.profile});
  if (step.is_static) key_text.add("linkage", {"static"});
  for (const auto& feature : step.features) key_text.add("feature", {feature.name});
  key_text.add("gpus", step.gpus);
  if (!target.os_version.empty()) key_text.add("os", {target.os, target.os_version});
  key_text.add("cpu-flags", target.cpu_flags);
  key_text.add("link-flags", target.link_flags);
  key_text.add("qemu-cpu", {target.qemu_cpu});
  if (has(step.recipe.source().needs, "fortran")) key_text.add("fortran-flags", target.gcc_flags);
}

}  // namespace

std::string list_inputs(const Step& step, const Target& target, const StringMap& found) {
  KeyText key_text;
  key_text.add("step", {step.name, step.version, step.provider(), step.is_prebuilt() ? kPrebuiltRules : kSourceRules});
  list_target(step, target, key_text);
  list_content(step, key_text);
  if (step.kind == StepKind::kWheel) list_wheel(step.recipe, key_text);
  if (step.is_gpu_wheel) list_cpu_part(step.recipe.wheel().cpu_part, key_text);
  if (!step.is_prebuilt()) list_build(step.recipe, key_text);
  // This is no part of a build tree's key, so that adding --slim compiles only what lacked sections.
  if (step.is_slim) key_text.add("keep", {"objects"});
  key_text.add_pairs("uses", found);
  return key_text.text();
}

std::string tree_name(const Step& step, const Plan& plan, const std::string& compiler) {
  KeyText key_text;
  key_text.add("tree", {step.name, step.version, compiler, step.kind == StepKind::kHostTools ? "" : plan.base.name});
  if (!step.local.source.empty() && !step.recipe.source().checkout.submodules.empty())
    key_text.add("depends", step.recipe.depends);
  list_target(step, plan.target, key_text);
  return fmt::format("{}-{}", replace_all(step.name, ":", "-"), short_hash(key_text.text()).substr(0, 12));
}

std::string lock_key(const Step& step, const Plan& plan) {
  if (!step.git.url.empty()) return "git/" + step.name;
  if (step.kind == StepKind::kWheel) return fmt::format("{}/{}/{}", kWheel, plan.target.triple, step.name);
  return fmt::format("{}/{}/{}", plan.base.source.suite, plan.target.debian_arch, step.name);
}

std::string query_hash(const Step& step, const Plan& plan) {
  KeyText key_text;
  if (!step.git.url.empty()) {
    key_text.add("of", {lock_key(step, plan), step.git.url, step.git.ref, step.git.series});
    return short_hash(key_text.text());
  }
  if (step.kind == StepKind::kWheel) {
    key_text.add("of", {lock_key(step, plan)});
    list_pip_query(step.pip, key_text);
    key_text.add("required", step.recipe.wheel().required);
    for (const auto& [project, more] : step.recipe.wheel().beside) key_text.add("with", {project, shell_line(more)});
    return short_hash(key_text.text());
  }
  key_text.add("of", {lock_key(step, plan), step.version});
  key_text.add("whole", step.apt.whole);
  key_text.add("load", step.apt.load);
  key_text.add("present", step.apt.present);
  for (size_t i = 1; i < step.apt.sources.size(); ++i)
    key_text.add("source", {step.apt.sources[i].suite, shell_line(step.apt.sources[i].components)});
  return short_hash(key_text.text());
}

}  // namespace crosstorch
