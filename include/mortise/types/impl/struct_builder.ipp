// The parts of builder.h that define a struct, union or enum.
#pragma once

#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/types/builder.h>
#include <mortise/types/impl/factory.h>

namespace MORTISE_NAMESPACE {

result<type_ref> enum_type(std::string_view tag, const ctype& underlying,
                           std::span<const enumerator> enumerators) {
  const detail::arena::handle type_arena = detail::arena::create();
  ctype& made = declare_tagged(*type_arena, type_kind::enumeration, tag, underlying.target());
  MORTISE_TRY(detail::define_enum(made, underlying, enumerators));
  return type_ref{made};
}

struct struct_builder::draft {
  draft(std::string_view tag, const layout_options& layout)
      : options{layout},
        record{declare_tagged(*type_arena,
                              layout.is_union ? type_kind::union_type : type_kind::struct_type, tag,
                              layout.target)} {
    type_arena->set_open(true);
  }
  draft(const draft&) = delete;
  ~draft() { type_arena->set_open(false); }

  void add(member_spec member) {
    member.name = type_arena->copy(member.name);
    types.emplace_back(*member.type);
    members.push_back(member);
  }

  detail::arena::handle type_arena = detail::arena::create();
  const std::uint64_t epoch = detail::completion_epoch();
  layout_options options;
  ctype& record;
  std::vector<type_ref> types;  // of the members
  std::vector<member_spec> members;
  bool has_base = false;
  bool has_bad_base = false;
};

struct_builder::struct_builder(std::string_view tag, const layout_options& options)
    : draft_{new draft{tag, options}} {}

struct_builder::~struct_builder() { delete draft_; }

const ctype& struct_builder::type() const noexcept { return draft_->record; }

struct_builder& struct_builder::extend(const ctype& base) {
  draft_->has_bad_base |=
      !draft_->members.empty() || draft_->options.is_union || base.kind() != type_kind::struct_type;
  draft_->has_base = true;
  return add({}, base);
}

struct_builder& struct_builder::add(std::string_view name, const ctype& type,
                                    member_options options) {
  draft_->add({.name = name, .type = &type, .options = options});
  return *this;
}

struct_builder& struct_builder::add_bits(std::string_view name, const ctype& type,
                                         std::size_t width, member_options options) {
  draft_->add({name, &type, true, width, options});
  return *this;
}

result<type_ref> struct_builder::finish() {
  if (type().is_complete()) {
    return detail::fail(errc::invalid_type, type().name(), " is already finished");
  }
  if (draft_->has_bad_base) {
    return detail::fail(errc::invalid_type, type().name(),
                        ": a struct can extend one other struct, before it has any member");
  }
  const bool may_be_on_cycle = draft_->type_arena->is_shared();
  const bool is_only_change = draft_->epoch == detail::completion_epoch();
  MORTISE_TRY(
      detail::define_record(draft_->record, draft_->options, draft_->members, draft_->has_base));
  draft_->type_arena->set_open(false);
  if (may_be_on_cycle) draft_->type_arena->merge_cycles(is_only_change);
  return type_ref{type()};
}

}  // namespace MORTISE_NAMESPACE
