// Writes the bytecode of one function or module.
//
// Variables have the first registers. Temporaries are a stack above them, since a call may change
// every register past its arguments. An instruction has the line of the node that it comes from, or
// none where CPython's has none, which is what makes the line events agree.
#pragma once

#include <map>
#include <optional>
#include <span>

#include <mortise/script/compile.h>

#include "src/script/compiler/resolver.h"

namespace MORTISE_NAMESPACE::script {

// What the generators of one source share.
struct unit {
  source& from;
  source_kind kind;
  // A `finally` is written once for each way out, so a short source can make long code.
  std::size_t instructions_left = std::size_t{1} << 22;
  std::map<const node*, code> functions{};
};

class generator {
 public:
  // `definition` is null for the module.
  generator(unit& shared, const scope& own, const node* definition, generator* outer);
  std::optional<code> run(const node& body) &&;

 private:
  // Gives back the temporaries that are taken while it lives.
  class temporaries {
   public:
    explicit temporaries(generator& of) noexcept : generator_{of}, first_{of.top_} {}
    temporaries(const temporaries&) = delete;
    ~temporaries() { generator_.top_ = first_; }

   private:
    generator& generator_;
    std::int32_t first_;
  };

  // What happens to an exception in the instructions being written.
  struct protection {
    std::optional<label> handler;
    std::int32_t caught = 0;    // the register that it goes in
    std::int32_t handled = -1;  // that of the one being handled
  };

  // A statement around this point, which `break`, `continue` and `return` must leave properly.
  struct enclosure {
    const node* statement;  // a loop, a try, a handler or a finally
    protection outside;
    std::int32_t first = 0;  // of the registers that it holds
    std::int32_t count = 0;
    label next{};  // of a loop
    label done{};
    bool runs_final_body = false;
  };

  // generator.cc
  std::int32_t take(std::size_t count = 1);
  void emit(const node* at, opcode op, operand a = {}, operand b = {}, operand c = {},
            std::uint16_t mode = 0);
  std::int32_t constant(const value& given) { return out_.constant(given); }
  void unbind(std::int32_t first, std::int32_t count);
  void clear_temporaries();
  bool can_go_on(const node& at);
  void start_variable(const variable& own, bool has_value);
  bool is_in_register(const node& name) const noexcept;
  std::int32_t capture_of(const variable& outer) const;
  void load_name(const node& name, std::int32_t to);
  void store_name(const node* at, const node& name, std::int32_t from, bool empties);
  void delete_name(const node* at, const node& name);
  void make_function(const node& at, std::int32_t to);

  // generate_expressions.cc. `to` is written last, so the expression may read it.
  void evaluate(const node& at, std::int32_t to);
  // These take a temporary if they need one.
  std::int32_t in_register(const node& at);
  std::int32_t as_operand(const node& at);
  std::int32_t in_temporary(const node& at);
  // `to` if it is the last temporary, and else a new one.
  std::int32_t scratch_for(std::int32_t to);
  void move(const node* at, std::int32_t to, std::int32_t from);
  void jump_if(const node& test, bool wanted, label target);
  void jump_if_comparison(const node& test, bool wanted, label target);
  void arithmetic(const node& at, std::int32_t to);
  void short_circuit(const node& at, std::int32_t to);
  void collection(const node& at, std::span<node* const> items, node_kind kind, std::int32_t to);
  void add_entries(const node& at, std::span<node* const> items, bool is_dict, std::int32_t to);
  void call(const node& at, std::int32_t to);
  void format(const node& at, std::int32_t to);
  void field(const node& at, std::int32_t to);
  void comprehension(const node& at, std::int32_t to);
  void clauses(std::span<node* const> rest, std::int32_t made, std::int32_t state);

  // generate_statements.cc
  void statement(const node& at);
  void simple_statement(const node& at);
  void assign(const node& at);
  void store(const node& target, std::int32_t from, bool empties);
  void unpack(const node& target, std::int32_t from);
  void augmented(const node& at);
  void delete_target(const node& target);
  void raise_statement(const node& at);
  std::int32_t loop_item(const node& target);

  // generate_control.cc
  void if_statement(const node& at);
  void while_loop(const node& at);
  void for_loop(const node& at);
  void try_except(const node& at);
  void handler(const node& at, std::int32_t caught, label done);
  void try_finally(const node& at);
  void jump_out(const node& at);
  void return_statement(const node& at);
  void protect(const protection& from_here);
  void enclose(const enclosure& around, const node& body);
  void leave(const enclosure& left);
  template <class Then>
  void leave_to(std::size_t depth, Then then);

  unit& unit_;
  const scope& scope_;
  const node* definition_;
  code_builder out_;
  std::int32_t first_temporary_;
  std::int32_t top_;
  std::int32_t register_count_;
  bool has_line_ = false;
  protection protection_;
  label protected_from_;
  std::vector<enclosure> enclosures_;
};

}  // namespace MORTISE_NAMESPACE::script
