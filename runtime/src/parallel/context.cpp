#include "parallel/context.hpp"

#include <utility>

namespace crosstorch::runtime {
namespace {

thread_local ThreadScope* innermost_scope = nullptr;

}  // namespace

ThreadScope::ThreadScope(Context* context, Team* team, int member)
    : context(context), team(team), member(member), outer_(std::exchange(innermost_scope, this)) {}

ThreadScope::~ThreadScope() { innermost_scope = outer_; }

ThreadScope* ThreadScope::current() { return innermost_scope; }

Context* current_context() { return innermost_scope == nullptr ? nullptr : innermost_scope->context; }

}  // namespace crosstorch::runtime
