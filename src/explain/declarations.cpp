#include "explain/declarations.hpp"

#include <re2/re2.h>

namespace crosstorch {
namespace {

bool is_identifier_token(const std::string& token) { return is_plain(token, "_") && token.front() > '9'; }

bool looks_like_macro(const std::string& token) {
  static const RE2 kMacro("[A-Z0-9]*_[A-Z0-9_]+");
  return RE2::FullMatch(token, kMacro);
}

// Returns the name that a statement declares, or an empty string. `end` is the `{` or `;` that follows the tokens.
std::string name_of_statement(const Strings& tokens, char end) {
  const Strings class_keys = {"class", "struct", "union", "enum"};
  std::string name;
  bool is_class = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    bool is_qualified = i > 0 && tokens[i - 1] == "::";
    if (token == "operator") return "";
    if (token == ":" || token == "=") break;
    if (token == "(" && i > 0 && !looks_like_macro(tokens[i - 1])) return name;
    if (has(class_keys, token)) {
      is_class = true;
      name.clear();
    } else if (is_identifier_token(token) && !looks_like_macro(token) && token != "final") {
      name = is_qualified ? "" : token;
    }
  }
  bool is_alias = has(tokens, "typedef") || (has(tokens, "using") && has(tokens, "="));
  return (is_class ? end == '{' : is_alias) ? name : "";
}

class HeaderScanner {
 public:
  explicit HeaderScanner(const std::string& text) : rest_(text) {}

  Strings run() {
    Strings statement;
    for (std::string token; next(token);) {
      if (token == "<" && !has(statement, "operator")) {
        skip_to_closing("<", ">");
      } else if (token == "(") {
        statement.push_back(token);
        skip_to_closing("(", ")");
      } else if (token == "{" || token == ";" || token == "}") {
        end_statement(std::exchange(statement, {}), token.front());
      } else {
        statement.push_back(token);
      }
    }
    return names_;
  }

 private:
  bool next(std::string& token) {
    static const RE2 kToken(R"((\w+|::|[{}()<>;:=,]))", RE2::Latin1);
    return RE2::FindAndConsume(&rest_, kToken, &token);
  }

  // A `<` may be an operator, so the search for its partner also ends with the statement.
  void skip_to_closing(const std::string& opening, const std::string& closing) {
    int depth = 1;
    for (std::string token; depth > 0 && next(token) && (opening != "<" || token != ";");)
      depth += (token == opening ? 1 : 0) - (token == closing ? 1 : 0);
  }

  void add(const std::string& name) {
    if (!name.empty()) names_.push_back(join(scopes_, "") + name);
  }

  void end_statement(const Strings& tokens, char end) {
    if (end == '}') {
      if (!scopes_.empty()) scopes_.pop_back();
    } else if (end == '{' && (has(tokens, "namespace") || tokens == Strings{"extern"})) {
      open_namespace(tokens);
    } else {
      add(name_of_statement(tokens, end));
      bool has_enumerators = has(tokens, "enum") && !has(tokens, "class") && !has(tokens, "struct");
      if (end == '{') has_enumerators ? read_enumerators() : skip_to_closing("{", "}");
    }
  }

  void open_namespace(const Strings& tokens) {
    auto keyword = std::ranges::find(tokens, "namespace");
    std::string name = keyword == tokens.end() || has(tokens, "inline") ? "" : join({keyword + 1, tokens.end()}, "");
    add(name);
    scopes_.push_back(name.empty() ? "" : name + "::");
  }

  void read_enumerators() {
    std::string previous = ",";
    for (std::string token; next(token) && token != "}"; previous = token) {
      if (previous == "," && is_identifier_token(token)) add(token);
    }
  }

  re2::StringPiece rest_;
  Strings scopes_;  // For each open brace, its namespace followed by `::`, or an empty string.
  Strings names_;
};

}  // namespace

Strings declared_names(std::string header) {
  static const RE2 kNoCode(R"((?s:/\*.*?\*/)|//.*|(?m:^[ \t]*#(?:.*\\\n)*.*)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')",
                           RE2::Latin1);
  RE2::GlobalReplace(&header, kNoCode, " ");
  return HeaderScanner(header).run();
}

}  // namespace crosstorch
