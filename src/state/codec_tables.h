// What the codec registry shares with the rest of the layer, and with the built-in codecs.
#pragma once

#include <optional>
#include <string_view>

#include <mortise/state/codecs.h>

namespace MORTISE_NAMESPACE::detail {

// Empties `registry`, which may be null. Returns whether it held any search function, cached codec
// or error handler.
bool clear_codecs(const ref<object>& registry);

// builtin_codecs.cc. `name` must be normalised.
std::optional<codec> builtin_codec(std::string_view name);
// error_handlers.cc. Returns null if no built-in handler has that name.
ref<codec_error_handler> builtin_error_handler(std::string_view name);

}  // namespace MORTISE_NAMESPACE::detail
