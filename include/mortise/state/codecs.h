// An interpreter's codecs: search functions, a cache of the codecs found, and error handlers.
//
// Text is UTF-8, in which a lone surrogate may appear as three bytes. Positions are byte offsets.
// The codecs UTF-8, ASCII and Latin-1 are built in, and so are the error handlers strict, ignore,
// replace, backslashreplace, xmlcharrefreplace and surrogateescape.
//
// Every operation fails unless the calling thread is attached to the registry's interpreter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <mortise/state/host_values.h>

namespace MORTISE_NAMESPACE {

// A range of the input that a codec cannot convert.
struct codec_fault {
  std::string_view encoding;
  bool is_encoding;
  std::string_view input;
  std::size_t start;
  std::size_t end;
  std::string_view reason;

  // The error that the `strict` handler returns: errc::invalid_text, with `start` as its number.
  error to_error() const;
};

// An error handler's answer to a fault: what to output instead, and where to continue in the input.
struct codec_repair {
  std::string replacement;  // text, or if `is_bytes`, bytes that the encoder copies unchanged
  std::size_t resume_at;
  bool is_bytes = false;
};

using codec_error_handler = detail::callable<codec_repair, const codec_fault&>;

class codec {
 public:
  // `encode` and `decode` each take (std::string_view input, codec_error_handler&) and return a
  // result<std::string>.
  template <class Encode, class Decode>
  codec(std::string name, Encode encode, Decode decode)
      : name_{std::move(name)},
        encode_{converter::of(std::move(encode))},
        decode_{converter::of(std::move(decode))} {}

  const std::string& name() const noexcept { return name_; }
  result<std::string> encode(std::string_view text, codec_error_handler& on_fault) const {
    return (*encode_)(text, on_fault);
  }
  result<std::string> decode(std::string_view bytes, codec_error_handler& on_fault) const {
    return (*decode_)(bytes, on_fault);
  }

 private:
  using converter = detail::callable<std::string, std::string_view, codec_error_handler&>;

  std::string name_;
  ref<converter> encode_;
  ref<converter> decode_;
};

// Copies share one registry.
class codec_registry {
 public:
  using search_id = std::uint64_t;
  using searcher = detail::callable<std::optional<codec>, std::string_view>;

  explicit codec_registry(ref<object> registry) noexcept : registry_{std::move(registry)} {}

  result<std::string> encode(std::string_view text, std::string_view encoding,
                             std::string_view errors = "strict") const;
  result<std::string> decode(std::string_view bytes, std::string_view encoding,
                             std::string_view errors = "strict") const;

  // Tries the built-in codecs, then each search function in turn. Only successful lookups are
  // cached.
  result<codec> lookup(std::string_view encoding) const;
  // `search` takes a normalised name (`my_enc_x` for "My Enc-X") and returns a
  // std::optional<codec>.
  template <class Search>
  result<search_id> add_search(Search search) const {
    return add_searcher(searcher::of(std::move(search)));
  }
  // Also empties the cache.
  result<void> remove_search(search_id added) const;

  // `handler` takes a codec_fault and returns a codec_repair or an error.
  template <class Handler>
  result<void> set_error_handler(std::string_view name, Handler handler) const {
    return set_handler(name, codec_error_handler::of(std::move(handler)));
  }
  result<ref<codec_error_handler>> error_handler(std::string_view name) const;

 private:
  result<search_id> add_searcher(ref<searcher> search) const;
  result<void> set_handler(std::string_view name, ref<codec_error_handler> handler) const;

  ref<object> registry_;
};

}  // namespace MORTISE_NAMESPACE
