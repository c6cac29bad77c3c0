// Reports what share of a library's inline functions and macros can be used, and why not the rest.
//
// Usage: header_sweep [HOW-MANY]. That many of each kind are tried, evenly spread over the header.
// Nothing is called. A function-like macro is tried with guessed argument types, so its share is a
// lower bound.
#include <mortise/ffi.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <regex>
#include <string>
#include <vector>

namespace {

using namespace mortise;

struct swept_library {
  const char* name;
  std::vector<std::string> headers;
  const char* own_files;  // a part of their paths
  std::vector<std::string> folders{};
};

struct tally {
  std::size_t total = 0;
  std::size_t tried = 0;
  std::size_t usable = 0;
};

// The macro's text in its header, from its name on.
std::string definition_of(const declaration& macro) {
  std::ifstream file{std::string{macro.file}};
  std::string text;
  std::string line;
  for (std::uint32_t number = 1; std::getline(file, line); ++number) {
    if (number < macro.line) continue;
    text += line;
    if (!text.ends_with('\\')) break;
    text.pop_back();
  }
  return text.substr(std::min(text.find(macro.name), text.size()));
}

// Pointers to the structs that have a member which the compiler has missed.
std::vector<type_ref> structs_for(const declarations& known, const std::string& complaint) {
  static const std::regex missing{R"(member (named )?'(\w+)')"};
  std::smatch found;
  std::vector<type_ref> pointers;
  if (!std::regex_search(complaint, found, missing)) return pointers;
  for (const declaration* const next : known.all()) {
    const bool is_type =
        next->kind == declaration_kind::tag || next->kind == declaration_kind::type_name;
    if (is_type && pointers.size() < 2 && next->type->field(found.str(2)) != nullptr)
      pointers.push_back(pointer_to(*next->type).value());
  }
  return pointers;
}

// Tries ints and `void *` in each order, and then a struct in place of the first pointer.
result<function> with_guessed_types(const declarations& known, const function& macro,
                                    const declaration& declared) {
  const std::string text = definition_of(declared).substr(declared.name.size());
  const std::string list = text.starts_with('(') ? text.substr(0, text.find(')')) : "";
  const bool has_none = list.find_first_not_of("( \t") == std::string::npos;
  const std::size_t count = has_none ? 0 : 1 + std::ranges::count(list, ',');
  const unsigned all_pointers = (1U << count) - 1;
  std::vector<unsigned> masks{0, all_pointers, 1, 2, 3, all_pointers - 1, 5, 4};
  result<function> made = error{errc::not_found, ""};
  std::vector<unsigned> tried;
  for (const unsigned mask : masks) {
    if (mask > all_pointers || std::ranges::count(tried, mask) != 0) continue;
    tried.push_back(mask);
    std::vector<type_ref> types;
    types.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
      types.emplace_back((mask >> index & 1) != 0 ? type_of<void*>() : type_of<int>());
    made = macro.with_extra(types);
    if (made || made.error().code() != errc::type_mismatch) return made;
    if (mask == 0) continue;
    for (const type_ref& pointer : structs_for(known, made.error().message())) {
      types[__builtin_ctz(mask)] = pointer;
      if (result<function> better = macro.with_extra(types)) return better;
    }
  }
  return made;
}

// Empty if the declaration can be used.
std::string why_unusable(const declarations& known, const library& from, const declaration& next) {
  result<function> made = from.function(next.name, *next.type);
  if (made && next.kind != declaration_kind::function)
    made = with_guessed_types(known, *made, next);
  if (made) return {};
  const std::string message = made.error().message();
  if (message.find("is an initialiser") != std::string::npos) return {};
  if (message.find("does not compile for") != std::string::npos)
    return "it compiles for none of the guessed types: it takes a type, a name, a variable to "
           "change or another pointer, or it declares something";
  if (message.find("does not compile") != std::string::npos) return "it does not compile by itself";
  if (message.find("has no symbol") != std::string::npos) return "the library lacks a symbol";
  static const std::regex names{R"(^(cannot \w+ )?'?\w+'?: |through '\w+' |calls \w+)"};
  return std::regex_replace(message.substr(0, message.find('\n')), names, "");
}

bool is_inline(const declaration& next, const library& from) {
  if (next.kind != declaration_kind::function || from.symbol(next.symbol)) return false;
  const result<function> made = from.function(next.name, *next.type);
  return made || !made.error().message().starts_with(from.path());
}

void sweep(const swept_library& swept, std::size_t most, std::map<std::string, int>& reasons) {
  declarations known;
  known.add_headers(swept.headers, {swept.folders, {"_GNU_SOURCE"}}).value();
  const library from = library::open(swept.name).value();
  std::printf("| %s |", swept.headers[0].c_str());
  for (const declaration_kind kind :
       {declaration_kind::function, declaration_kind::macro, declaration_kind::macro_value}) {
    std::vector<const declaration*> all = known.all();
    std::erase_if(all, [&](const declaration* next) {
      return next->kind != kind || next->file.find(swept.own_files) == std::string_view::npos ||
             (kind == declaration_kind::function && !is_inline(*next, from));
    });
    tally counted{all.size(), std::min(all.size(), most)};
    for (std::size_t index = 0; index < counted.tried; ++index) {
      const std::string reason =
          why_unusable(known, from, *all[index * all.size() / counted.tried]);
      reason.empty() ? ++counted.usable : ++reasons[reason];
    }
    counted.total == 0
        ? std::printf(" |")
        : std::printf(" %zu: %zu of %zu |", counted.total, counted.usable, counted.tried);
    std::fflush(stdout);
  }
  std::puts("");
}

}  // namespace

int main(int count, char** words) {
  const std::size_t most = count > 1 ? std::stoul(words[1]) : 50;
  const std::string triple{facts_of(target::native).triple};
  const swept_library libraries[] = {
      {"uring", {"liburing.h"}, "liburing"},
      {"git2", {"git2.h"}, "git2"},
      {"lua5.4", {"lua5.4/lua.h", "lua5.4/lauxlib.h"}, "lua5.4"},
      {"ssl", {"openssl/ssl.h"}, "openssl"},
      {"glib-2.0",
       {"glib.h"},
       "glib-2.0",
       {"/usr/include/glib-2.0", "/usr/lib/" + triple + "/glib-2.0/include"}},
      {"python3.11", {"python3.11/Python.h"}, "python3.11"}};
  std::puts(
      "| all: usable of tried | inline functions | macros that are called | macros that are read "
      "|\n|---|--:|--:|--:|");
  std::map<std::string, int> reasons;
  for (const swept_library& each : libraries) sweep(each, most, reasons);
  std::puts("\n| Why not | Count |\n|---|--:|");
  for (const auto& [reason, times] : reasons) std::printf("| %s | %d |\n", reason.c_str(), times);
}
