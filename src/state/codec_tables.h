// What the codec registry shares with the rest of the layer, and with the built-in codecs.
#pragma once

#include <optional>
#include <string_view>

#include <mortise/state/codecs.h>

namespace MORTISE_NAMESPACE::detail {

// `registry` may be null. Says whether it had anything of a host's.
bool clear_codecs(const ref<object>& registry);

// builtin_codecs.cc. `name` is normalised.
std::optional<codec> builtin_codec(std::string_view name);
// error_handlers.cc. Null if there is none.
ref<codec_error_handler> builtin_error_handler(std::string_view name);

}  // namespace MORTISE_NAMESPACE::detail
