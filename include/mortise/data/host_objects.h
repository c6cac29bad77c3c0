// Copies C data into a host's own objects: into a list or an object with fields, or byte for byte
// into the host's memory. docs/hosts.md describes the optional operations that this needs.
#pragma once

#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include <mortise/data/access.h>

namespace MORTISE_NAMESPACE::detail {

template <class Host>
concept embeds_data = requires(typename Host::context in, const ctype& type, std::size_t size,
                               void*& bytes) { Host::make_embedded(in, type, size, bytes); };

template <embeds_data Host>
bool fits_in_host(const ctype& type, std::size_t size) noexcept {
  return (type.is_record() || type.kind() == type_kind::array) && type.is_native() &&
         size <= Host::largest_embedded && type.alignment() <= 16;
}

// Only for data that holds no pins, and whose address nothing has seen.
template <embeds_data Host>
result<typename Host::value> copy_into_host(typename Host::context in, const ctype& type,
                                            const void* from) {
  void* bytes = nullptr;
  result<typename Host::value> made = Host::make_embedded(in, type, type.size(), bytes);
  if (made) std::memcpy(bytes, from, type.size());
  return made;
}

template <host Host>
result<typename Host::value> to_host_object(const slot& from, typename Host::context in);

// Sets the fields or elements of `items` from the struct, union or array in `from`. If `before` has
// the earlier bytes of `from`, the items that are still right stay as they are, and nested lists
// and objects are updated in place.
template <host Host>
result<void> copy_to_items(const slot& from, const typename Host::value& items,
                           const unsigned char* before, typename Host::context in) {
  const result<std::vector<given_part>> given =
      before != nullptr ? given_parts(from, before, host_adapter<Host>::erase(in, &items))
                        : std::vector<given_part>{};
  if (!given) return given.error();
  const auto copy = [&](const slot& part, std::size_t index, const selector& name) -> result<void> {
    if (before != nullptr && (*given)[index].is_current) return {};
    const region* const nested = before != nullptr ? (*given)[index].nested.get() : nullptr;
    const result<typename Host::value> item = nested != nullptr
                                                  ? host_adapter<Host>::pinned_value(in, *nested)
                                                  : to_host_object<Host>(part, in);
    result<void> done =
        !item ? item.error()
        : nested != nullptr
            ? copy_to_items<Host>(part, *item, before + (part.address - from.address), in)
            : Host::set_item(in, items, name, *item);
    return done ? std::move(done) : located(std::move(done).error(), name);
  };
  result<void> done;
  for (std::size_t index = 0; done && index < element_count(from); ++index)
    done = copy(element_slot(from, index), index, index);
  const std::span<const field_info> fields = from.type->fields();
  for (std::size_t index = 0; done && index < fields.size(); ++index)
    done = copy(member_slot(from, fields[index]), index, fields[index].name);
  return done;
}

// A deep copy. An array of `char` becomes bytes, without the NULs at its end.
template <host Host>
result<typename Host::value> to_host_object(const slot& from, typename Host::context in) {
  const ctype& type = *from.type;
  if (!type.is_record() && !type.has_elements()) return load_slot<Host>(from, in);
  if (type.has_elements() && type.element().scalar() == scalar::plain_char) {
    const std::string_view all{reinterpret_cast<const char*>(from.address), element_count(from)};
    return Host::make(in, value::bytes(all.substr(0, all.find_last_not_of('\0') + 1)).inspect());
  }
  result<typename Host::value> made = Host::make_items(
      in, type.is_record(), type.is_record() ? type.fields().size() : element_count(from));
  if (!made) return made;
  if (result<void> done = copy_to_items<Host>(from, *made, nullptr, in); !done)
    return std::move(done).error();
  return made;
}

template <host Host>
struct copy_back : call_finisher {
  copy_back(typename Host::context stored, typename Host::pin pinned, data_object& written)
      : call_finisher{table},
        in{stored},
        items{std::move(pinned)},
        data{written},
        before{written.address, written.address + written.size} {
    finish = [](call_finisher& finisher) -> result<void> {
      auto& self = static_cast<copy_back&>(finisher);
      const result<typename Host::value> target = Host::pinned_value(self.in, self.items);
      return target ? copy_to_items<Host>(whole(self.data), *target, self.before.data(), self.in)
                    : target.error();
    };
  }

  static constexpr object_operations table{"copy back", &delete_object<copy_back>, nullptr,
                                           nullptr};
  typename Host::context in;
  typename Host::pin items;
  data_object& data;  // The call keeps it alive.
  std::vector<unsigned char> before;
};

template <host Host>
result<ref<call_finisher>> make_copy_back(typename Host::context in,
                                          const typename Host::value& items, typed_region& data) {
  result<typename Host::pin> pin = Host::make_pin(in, items);
  if (!pin) return std::move(pin).error();
  return ref<call_finisher>::adopt(
      new copy_back<Host>{in, *std::move(pin), static_cast<data_object&>(data)});
}

}  // namespace MORTISE_NAMESPACE::detail
