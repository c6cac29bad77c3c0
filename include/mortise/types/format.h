// Writes a type as a PEP 3118 buffer format. Reached through ctype::format().
//
// A format always has its type's size and offsets. Whatever PEP 3118 cannot express is written as
// raw bytes: a union as an array of bytes, and bit-fields and overlapping members as padding.
//
// These functions are templates only so that they can be defined before ctype. They are in a header
// because ctype must work without the compiled library.
#pragma once

#include <string>

#include <mortise/types/kind.h>

namespace MORTISE_NAMESPACE::detail {

// The structs and pointers that enclose the type being written. A struct's fields are written out
// behind at most one pointer, and never inside the same struct, which keeps the formats of linked
// structs finite and short.
struct format_context {
  const void* record = nullptr;
  const format_context* outer = nullptr;
  int pointers = 0;
  bool has_plain_pointers = false;  // write pointers as integers
};

template <class Type>
void write_format(const Type& type, const format_context& context, std::string& out);

inline void write_opaque_bytes(std::size_t count, std::string& out) {
  out.append("(").append(std::to_string(count)).append(")<B");
}

inline void write_padding(std::size_t count, std::string& out) {
  if (count > 1) out += std::to_string(count);
  if (count > 0) out += 'x';
}

template <class Type>
void write_number_format(const Type& type, std::string& out) {
  const scalar id = type.scalar();
  const bool is_complex = type.kind() == type_kind::complex;
  const std::size_t size = is_complex ? type.size() / 2 : type.size();
  const bool is_long_double =
      size > 8 && (id == scalar::long_double || id == scalar::complex_long_double);
  if (size > 8 && !(is_long_double && type.is_native()))
    return write_opaque_bytes(type.size(), out);

  // `long double` has no standard size, so it is written as native and unaligned.
  out += is_long_double ? '^' : type.is_big_endian() ? '>' : '<';
  if (is_complex) out += 'Z';
  const int size_rank = __builtin_ctzll(size);
  if (is_long_double) {
    out += 'g';
  } else if (is_complex || type.kind() == type_kind::real) {
    out += " efd"[size_rank];
  } else if (id == scalar::boolean) {
    out += '?';
  } else if (id == scalar::plain_char) {
    out += 'c';
  } else if (id == scalar::wchar && size == 4) {
    out += 'w';
  } else {
    out += (type.is_signed() ? "bhiq" : "BHIQ")[size_rank];
  }
}

template <class Type>
void write_pointer_format(const Type& type, format_context context, std::string& out) {
  const Type& pointee = type.element();
  if (!type.is_native() || context.has_plain_pointers) {
    out += type.size() == 4 ? "<I" : "<Q";
  } else if (pointee.kind() == type_kind::function) {
    out += "X{}";
  } else if (pointee.kind() == type_kind::void_type) {
    out += "<P";
  } else if (pointee.scalar() == scalar::plain_char) {
    out += "<z";
  } else if (pointee.scalar() == scalar::wchar) {
    out += "<Z";
  } else {
    out += '&';
    ++context.pointers;
    write_format(pointee, context, out);
  }
}

// The first field at or after byte `position` that PEP 3118 can express, or null.
template <class Fields>
const field_info* next_formattable(const Fields& fields, std::size_t position) {
  const field_info* first = nullptr;
  for (const field_info& field : fields) {
    if (field.is_bit_field || field.bit_width == 0 || field.offset() < position) continue;
    if (first == nullptr || field.bit_offset < first->bit_offset) first = &field;
  }
  return first;
}

template <class Type>
void write_record_format(const Type& type, const format_context& context, std::string& out) {
  bool spelt_out = type.is_complete() && context.pointers <= 1;
  for (const format_context* open = &context; open != nullptr; open = open->outer) {
    spelt_out = spelt_out && open->record != &type.canonical();
  }
  if (!spelt_out) return out.push_back('B');
  if (type.kind() == type_kind::union_type) return write_opaque_bytes(type.size(), out);

  const format_context inside{&type.canonical(), &context, context.pointers,
                              context.has_plain_pointers};
  auto fields = type.fields();
  std::size_t position = 0;
  out += "T{";
  while (!fields.empty()) {
    // Fields are in offset order, except in a partial type, which needs a search for the next.
    const bool in_order = !type.is_partial();
    const field_info* field = next_formattable(in_order ? fields.first(1) : fields, position);
    if (in_order) fields = fields.subspan(1);
    if (field == nullptr && in_order) continue;
    if (field == nullptr) break;
    write_padding(field->offset() - position, out);
    write_format(*field->type, inside, out);
    out.append(":").append(field->name).append(":");
    position = field->bit_end() / 8;
  }
  write_padding(type.size() - position, out);
  out += '}';
}

template <class Type>
void write_format(const Type& type, const format_context& context, std::string& out) {
  switch (type.kind()) {
    case type_kind::void_type: return out.push_back('B');
    case type_kind::function: out += "X{}"; return;
    case type_kind::host_object: out += context.has_plain_pointers ? "<Q" : "<O"; return;
    case type_kind::pointer: return write_pointer_format(type, context, out);
    case type_kind::struct_type:
    case type_kind::union_type: return write_record_format(type, context, out);
    case type_kind::array:
    case type_kind::vector: {
      const Type* item = &type;
      std::string shape;
      for (; item->has_elements(); item = &item->element()) {
        shape.append(shape.empty() ? "(" : ",").append(std::to_string(item->length()));
      }
      const std::size_t start = out.size();
      write_format(*item, context, out);
      // An item written as raw bytes has its own shape, which is merged into the array's shape.
      const bool has_shape = out[start] == '(';
      out.replace(start, has_shape ? 1 : 0, shape + (has_shape ? "," : ")"));
      return;
    }
    default: return type.is_complete() ? write_number_format(type, out) : out.push_back('B');
  }
}

}  // namespace MORTISE_NAMESPACE::detail
