// The codec registry: looking up codecs and error handlers by name.
#include <mortise/state/codecs.h>

#include <algorithm>
#include <map>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/memory.h>

#include "src/state/codec_tables.h"
#include "src/state/core.h"

namespace MORTISE_NAMESPACE {
namespace {

using detail::fail;

struct registry_object : object {
  explicit registry_object(std::uint64_t owner) : object{table}, interpreter_id{owner} {}

  static constexpr object_operations table{"codecs", &detail::delete_object<registry_object>,
                                           nullptr, nullptr};
  const std::uint64_t interpreter_id;
  codec_registry::search_id next_id = 1;
  std::map<codec_registry::search_id, ref<codec_registry::searcher>> searchers;
  std::map<std::string, codec, std::less<>> cache;
  std::map<std::string, ref<codec_error_handler>, std::less<>> handlers;
};

result<registry_object&> tables_of(const ref<object>& registry) {
  auto& tables = static_cast<registry_object&>(*registry);
  MORTISE_TRY(detail::attached_to(tables.interpreter_id));
  return tables;
}

// Converts to lower case. Each run of characters other than letters, digits and dots becomes one
// underscore, or is dropped if it is at either end.
std::string normalised(std::string_view name) {
  std::string plain;
  bool needs_separator = false;
  for (char letter : name) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    const bool is_kept =
        (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '.';
    if (is_kept && needs_separator) plain += '_';
    if (is_kept) plain += letter;
    needs_separator = !is_kept && !plain.empty();
  }
  return plain;
}

}  // namespace

bool detail::clear_codecs(const ref<object>& registry) {
  if (!registry) return false;
  auto& tables = static_cast<registry_object&>(*registry);
  const auto searchers = std::exchange(tables.searchers, {});
  const auto cache = std::exchange(tables.cache, {});
  const auto handlers = std::exchange(tables.handlers, {});
  return !searchers.empty() || !cache.empty() || !handlers.empty();
}

result<codec_registry> detail::interpreter_handle::codecs() const {
  MORTISE_TRY(attached_to(core_->id));
  if (!core_->codecs) core_->codecs = ref<object>::adopt(new registry_object{core_->id});
  return codec_registry{core_->codecs};
}

result<codec> codec_registry::lookup(std::string_view encoding) const {
  MORTISE_TRY_LET(tables, tables_of(registry_));
  constexpr std::size_t longest_name = 4096;
  if (encoding.size() > longest_name)
    return detail::fail(errc::limit_exceeded, "an encoding's name cannot have ", encoding.size(),
                        " bytes");
  const std::string name = normalised(encoding);
  if (const auto cached = tables.cache.find(name); cached != tables.cache.end())
    return cached->second;
  std::optional<codec> found = detail::builtin_codec(name);
  // Iterates by id, because a search function may add or remove search functions, including itself.
  search_id asked = 0;
  for (auto next = tables.searchers.begin(); !found && next != tables.searchers.end();
       next = tables.searchers.upper_bound(asked)) {
    asked = next->first;
    const ref<searcher> search = next->second;
    MORTISE_TRY_LET(answer, (*search)(name));
    found = std::move(answer);
  }
  if (!found) return fail(errc::not_found, "there is no encoding '", encoding, "'");
  if (asked == 0 || tables.searchers.contains(asked)) tables.cache.emplace(name, *found);
  return *std::move(found);
}

result<codec_registry::search_id> codec_registry::add_searcher(ref<searcher> search) const {
  MORTISE_TRY_LET(tables, tables_of(registry_));
  tables.searchers.emplace(tables.next_id, std::move(search));
  return tables.next_id++;
}

result<void> codec_registry::remove_search(search_id added) const {
  MORTISE_TRY_LET(tables, tables_of(registry_));
  const auto removed = tables.searchers.extract(added);
  if (!removed) return fail(errc::not_found, "there is no search function ", added);
  std::exchange(tables.cache, {});
  return {};
}

result<void> codec_registry::set_handler(std::string_view name,
                                         ref<codec_error_handler> handler) const {
  MORTISE_TRY_LET(tables, tables_of(registry_));
  std::swap(tables.handlers[std::string{name}], handler);
  return {};
}

result<ref<codec_error_handler>> codec_registry::error_handler(std::string_view name) const {
  MORTISE_TRY_LET(tables, tables_of(registry_));
  if (const auto found = tables.handlers.find(name); found != tables.handlers.end())
    return found->second;
  if (ref<codec_error_handler> ready = detail::builtin_error_handler(name))
    return tables.handlers[std::string{name}] = std::move(ready);
  return fail(errc::not_found, "there is no error handler '", name, "'");
}

result<std::string> codec_registry::encode(std::string_view text, std::string_view encoding,
                                           std::string_view errors) const {
  MORTISE_TRY_LET(found, lookup(encoding));
  MORTISE_TRY_LET(on_fault, error_handler(errors));
  return found.encode(text, *on_fault);
}

result<std::string> codec_registry::decode(std::string_view bytes, std::string_view encoding,
                                           std::string_view errors) const {
  MORTISE_TRY_LET(found, lookup(encoding));
  MORTISE_TRY_LET(on_fault, error_handler(errors));
  return found.decode(bytes, *on_fault);
}

}  // namespace MORTISE_NAMESPACE
