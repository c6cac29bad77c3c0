#include "src/script/compiler/resolver.h"

#include <algorithm>
#include <set>
#include <span>

namespace MORTISE_NAMESPACE::script {
namespace {

// The locals that surely have values at one point.
struct assigned {
  bool has(const variable& asked) const {
    const auto place = static_cast<std::size_t>(asked.place);
    return !is_reachable || (place < places.size() && places[place]);
  }
  void add(const variable& given) {
    const auto place = static_cast<std::size_t>(given.place);
    places.resize(std::max(places.size(), place + 1));
    places[place] = true;
  }
  // For the point where this way and the other meet.
  void meet(const assigned& other) {
    if (!is_reachable) *this = other;
    if (!other.is_reachable) return;
    places.resize(std::min(places.size(), other.places.size()));
    for (std::size_t place = 0; place < places.size(); ++place)
      places[place] = places[place] && other.places[place];
  }

  std::vector<bool> places;
  bool is_reachable = true;
};

class resolver {
 public:
  resolver(source& of, std::deque<scope>& scopes) : source_{of}, scopes_{scopes} {}

  void visit_frame(node& body, std::span<node* const> parameters, scope*& opened);

 private:
  scope& open(bool is_frame);
  variable* local(std::string_view name);
  variable* find(std::string_view name, const scope* from) const;
  void declare(const node* at, std::set<std::string_view>& seen);
  void declare_outer(const node& statement, const std::set<std::string_view>& seen);
  void declare_targets(const node& target);

  void visit(node* at);
  void visit_all(std::span<node* const> parts) {
    for (node* const part : parts) visit(part);
  }
  // Gives the state at their end, and leaves the present one as it was.
  assigned branch(std::initializer_list<node*> parts);
  void use(node& name, bool reads);
  void visit_comprehension(node& at);
  void visit_if(const node& at);
  void visit_try(const node& at);

  source& source_;
  std::deque<scope>& scopes_;
  scope* scope_ = nullptr;
  assigned now_;
};

scope& resolver::open(bool is_frame) {
  scope& made = scopes_.emplace_back(scope{scope_, nullptr});
  made.frame = is_frame ? &made : scope_->frame;
  return *(scope_ = &made);
}

variable* resolver::local(std::string_view name) {
  const auto [entry, is_new] = scope_->names.try_emplace(name, nullptr);
  if (is_new && scope_->outer != nullptr) {
    std::deque<variable>& all = scope_->frame->variables;
    entry->second =
        &all.emplace_back(variable{scope_->frame, static_cast<std::int32_t>(all.size())});
  }
  return entry->second;
}

variable* resolver::find(std::string_view name, const scope* from) const {
  for (; from != nullptr; from = from->outer) {
    if (const auto entry = from->names.find(name); entry != from->names.end()) return entry->second;
  }
  return nullptr;
}

// A name that is bound anywhere in a function is local to all of it.
void resolver::declare(const node* at, std::set<std::string_view>& seen) {
  if (at == nullptr || !source_.can_nest(at->where)) return;
  std::span<node* const> parts = at->parts;
  switch (at->kind) {
    case node_kind::name:
      seen.insert(at->text);
      if (variable* const bound = at->op != loads ? local(at->text) : nullptr)
        bound->is_deleted |= at->op == deletes;
      return;
    case node_kind::handler:
      if (variable* const bound = parts[1] != nullptr ? local(parts[1]->text) : nullptr)
        bound->is_deleted = true;
      break;
    case node_kind::assign:
    case node_kind::annotation:
      if ((at->op != 0 || parts.size() == 1) && parts.back()->kind == node_kind::name &&
          scope_->outer != nullptr) {
        if (const variable* const bound = local(parts.back()->text);
            bound == nullptr || bound->frame != scope_)
          source_.report(at->where, "an annotated name can't be global or nonlocal");
      }
      break;
    case node_kind::global:
    case node_kind::nonlocal: return declare_outer(*at, seen);
    case node_kind::try_:  // In the order of the source.
      declare(parts[0], seen);
      for (const node* handler : parts.subspan(2)) declare(handler, seen);
      return declare(parts[1], seen);
    case node_kind::function: parts = parts.subspan(1); break;
    case node_kind::comprehension: return declare((*at)[0].parts[0], seen);
    default: break;
  }
  for (const node* part : parts) declare(part, seen);
}

void resolver::declare_outer(const node& statement, const std::set<std::string_view>& seen) {
  const bool is_global = statement.kind == node_kind::global;
  const char* const word = is_global ? "global" : "nonlocal";
  for (const node* name : statement.parts) {
    variable* const meant = is_global ? nullptr : find(name->text, scope_->outer);
    if (seen.contains(name->text)) {
      source_.report(name->where,
                     concat("name '", name->text, "' is used before its ", word, " declaration"));
    } else if (!is_global && meant == nullptr) {
      source_.report(name->where, concat("no binding for nonlocal '", name->text, "' found"));
    } else if (scope_->names.try_emplace(name->text, meant).first->second != meant) {
      source_.report(name->where, concat("name '", name->text, "' is nonlocal and global"));
    }
  }
}

void resolver::declare_targets(const node& target) {
  if (target.kind == node_kind::name) local(target.text);
  if (target.kind == node_kind::attribute || target.kind == node_kind::subscript) return;
  for (const node* part : target.parts) declare_targets(*part);
}

void resolver::visit_frame(node& body, std::span<node* const> parameters, scope*& opened) {
  assigned outer = std::exchange(now_, {});
  opened = &open(true);
  std::set<std::string_view> seen;
  for (const node* parameter : parameters) {
    now_.add(*local(parameter->text));
    seen.insert(parameter->text);
  }
  declare(&body, seen);
  if (std::cmp_greater(scope_->variables.size(), max_registers))
    source_.report(body.where, concat("a function can have at most ", max_registers, " variables"));
  visit(&body);
  scope_ = scope_->outer;
  now_ = std::move(outer);
}

assigned resolver::branch(std::initializer_list<node*> parts) {
  assigned before = now_;
  visit_all(parts);
  return std::exchange(now_, std::move(before));
}

void resolver::use(node& name, bool reads) {
  variable* const meant = name.meaning = find(name.text, scope_);
  if (meant == nullptr) return;
  for (scope* inner = scope_->frame; inner != meant->frame; inner = inner->outer->frame) {
    meant->is_captured = true;
    if (std::ranges::find(inner->captures, meant) == inner->captures.end())
      inner->captures.push_back(meant);
  }
  if (meant->frame != scope_->frame) return;
  if (!reads) return now_.add(*meant);
  name.may_be_unbound = meant->is_deleted || !now_.has(*meant);
  meant->may_be_read_unbound |= name.may_be_unbound;
}

// Only the first iterable is outside its scope.
void resolver::visit_comprehension(node& at) {
  visit(at[0].parts[0]);
  at.opened = &open(false);
  for (const node* clause : at.parts) {
    if (clause->kind == node_kind::for_clause) declare_targets((*clause)[1]);
  }
  visit(at[0].parts[1]);
  visit_all(std::span{at.parts}.subspan(1));
  scope_ = scope_->outer;
}

void resolver::visit_if(const node& at) {
  assigned after{.places = {}, .is_reachable = false};
  for (std::size_t index = 0; index + 1 < at.parts.size(); index += 2)
    after.meet(branch({at.parts[index], at.parts[index + 1]}));
  visit(at.parts.back());
  now_.meet(after);
}

void resolver::visit_try(const node& at) {
  assigned after = branch({at.parts[0], at.parts[1]});
  for (node* const handler : std::span{at.parts}.subspan(2)) after.meet(branch({handler}));
  now_ = std::move(after);
}

void resolver::visit(node* at) {
  if (at == nullptr || !source_.can_nest(at->where)) return;
  const std::span<node* const> parts = at->parts;
  switch (at->kind) {
    case node_kind::name: return use(*at, at->op != stores);
    case node_kind::global:
    case node_kind::nonlocal:
    case node_kind::annotation: return;
    case node_kind::augmented:
      if (parts[0]->kind != node_kind::name) break;
      use(*parts[0], true);
      return visit(parts[1]);
    case node_kind::function:
      visit_all(parts.subspan(1));
      return visit_frame(*parts[0], parts.subspan(1), at->opened);
    case node_kind::comprehension: return visit_comprehension(*at);
    case node_kind::if_: return visit_if(*at);
    case node_kind::while_:
    case node_kind::for_:
      branch({parts[0], parts[1], at->kind == node_kind::for_ ? parts[2] : nullptr});
      branch({parts.back()});
      return;
    case node_kind::try_: return visit_try(*at);
    case node_kind::finally: branch({parts[1]}); return visit(parts[0]);
    case node_kind::break_:
    case node_kind::continue_:
    case node_kind::return_:
    case node_kind::raise:
      visit_all(parts);
      now_.is_reachable = false;
      return;
    default: break;
  }
  visit_all(parts);
}

}  // namespace

scope& resolve(source& from, node& module, std::deque<scope>& scopes) {
  scope* opened = nullptr;
  resolver{from, scopes}.visit_frame(module, {}, opened);
  return *opened;
}

}  // namespace MORTISE_NAMESPACE::script
