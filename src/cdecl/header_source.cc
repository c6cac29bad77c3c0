#include "src/cdecl/header_source.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/paths.h>

#include "src/cdecl/literals.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// From the line markers that say that the preprocessor entered a file: # 1 "name" 1
std::set<std::string> files_entered(std::string_view preprocessed) {
  constexpr std::string_view marker = "\n# 1 \"";
  std::set<std::string> files;
  for (std::size_t at = 0; (at = preprocessed.find(marker, at)) != std::string_view::npos;) {
    at += marker.size() - 1;
    const std::string_view line = first_line(preprocessed.substr(at));
    const std::size_t end = line.rfind('"') + 1;
    string_literal name;
    if (line.substr(end).starts_with(" 1") && !line.starts_with("\"<") &&
        append_literal(line.substr(0, end), name) == nullptr)
      files.insert(std::move(name.bytes));
  }
  return files;
}

// Whether a typedef's type cannot be made from a basic type or a tag by adding `*`.
bool needs_typedef(const ctype& type) {
  const ctype& inner = (type.kind() == type_kind::pointer ? type.element() : type).canonical();
  return inner.kind() == type_kind::function || type.kind() == type_kind::array ||
         (inner.is_record() && inner.declared_name().find(' ') == std::string_view::npos);
}

std::vector<spelled_type> spelled_types(const scope& names,
                                        std::span<const symbol* const> typedefs) {
  using enum scalar;
  std::vector<spelled_type> all{{"_Bool", &names.basic(boolean)}};
  for (const scalar id : {none,          plain_char,      signed_char,      unsigned_char,
                          signed_short,  unsigned_short,  signed_int,       unsigned_int,
                          signed_long,   unsigned_long,   signed_long_long, unsigned_long_long,
                          signed_int128, unsigned_int128, float32,          float64,
                          long_double,   complex_float32, complex_float64,  complex_long_double})
    all.push_back({names.basic(id).declared_name(), &names.basic(id)});
  for (const declaration* const next : names.all()) {
    if (next->kind == declaration_kind::tag && next->type->is_record())
      all.push_back({next->name, next->type});
  }
  for (const symbol* const name : typedefs) {
    const entry& named = *name->ordinary;
    if (named.kind == declaration_kind::type_name && needs_typedef(*named.type))
      all.push_back({name->name, named.type});
  }
  return all;
}

// A definition that uses a shared or stateful one becomes shared or stateful too.
void spread_to_users(std::span<definition* const> definitions) {
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (definition* const user : definitions) {
      for (const symbol* const name : user->uses) {
        const definition* const used = definition_in(*name->ordinary);
        if (used == nullptr || !used->is_shared) continue;
        has_spread |= !std::exchange(user->is_shared, true);
        if (!used->has_state) continue;
        has_spread |= !std::exchange(user->has_state, true);
        if (used->source != user->source || used->has_state_of_other_import)
          has_spread |= !std::exchange(user->has_state_of_other_import, true);
      }
    }
  }
}

}  // namespace

std::uint64_t stamp_of(const std::string& path) {
  std::error_code missing;
  const std::filesystem::path file = to_path(path);
  const auto changed =
      static_cast<std::int64_t>(last_write_time(file, missing).time_since_epoch().count());
  return missing ? 0 : std::hash<std::string>{}(concat(file_size(file, missing), ' ', changed));
}

source_builder::source_builder(scope& into, const c_compiler& compiler,
                               std::string_view include_lines, std::string_view preprocessed)
    : names{into}, source{into.keep(header_source{})} {
  arena& memory = *names.type_arena;
  std::vector<std::string_view> words;
  words.reserve(compiler.command().size());
  for (const std::string& word : compiler.command()) words.push_back(memory.copy(word));
  source.command = memory.copy(std::span<const std::string_view>{words});
  std::error_code was_removed;
  const std::filesystem::path directory = std::filesystem::current_path(was_removed);
  source.directory = memory.copy(text_of(directory));
  source.include_lines = memory.copy(include_lines);
  source.digest = std::hash<std::string_view>{}(preprocessed);
  source.is_optimised = preprocessed.find("\n#define __OPTIMIZE__ ") != std::string_view::npos;
  std::vector<stamped_file> files;
  for (const std::string& file : files_entered(preprocessed)) {
    const std::string path = text_of(directory / to_path(file));
    files.push_back({memory.copy(path), stamp_of(path)});
  }
  source.files = memory.copy(std::span<const stamped_file>{files});
}

void source_builder::finish() {
  source.types =
      names.type_arena->copy(std::span<const spelled_type>{spelled_types(names, typedefs)});
  spread_to_users(definitions);
  std::vector<const definition*> statics{names.statics.begin(), names.statics.end()};
  std::ranges::copy_if(definitions, std::back_inserter(statics), [](const definition* each) {
    return each->kind == header_item::form::static_object;
  });
  source.statics = names.type_arena->copy(std::span<const definition* const>{statics});
}

const definition* header_source::static_named(std::string_view name) const noexcept {
  const auto found = std::ranges::find(statics, name, &definition::name);
  return found != statics.end() ? *found : nullptr;
}

std::vector<const entry*> all_used_by(const definition& user) {
  std::vector<const entry*> used;
  std::set<const symbol*> seen;
  for (std::vector<const definition*> pending{&user}; !pending.empty();) {
    const std::span<const symbol* const> uses = pending.back()->uses;
    pending.pop_back();
    for (const symbol* const name : uses) {
      if (!seen.insert(name).second) continue;
      used.push_back(name->ordinary);
      if (const definition* const defined = definition_in(*used.back())) pending.push_back(defined);
    }
  }
  return used;
}

bool declares_intrinsics(std::string_view file) {
  const std::string_view name = file.substr(file.find_last_of("/\\") + 1);
  return (name.find("intrin") != std::string_view::npos || name.starts_with("arm_") ||
          name == "mm3dnow.h") &&
         (file.find("/gcc") != std::string_view::npos ||
          file.find("/clang/") != std::string_view::npos);
}

}  // namespace MORTISE_NAMESPACE::detail
