// One generated corpus, and Mortise's answers compared with the compiler's. See corpus.py.
#pragma once

#include <mortise/call.h>
#include <mortise/cdecl.h>
#include <mortise/data.h>

#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

struct tally {
  int right = 0;
  int refused = 0;  // where that is the right answer
};

struct corpus_request {
  int seed;
  int types;
  int functions;
  std::string compiler;
  std::string other_compiler;  // to find disputes with; empty for none
  std::string emulator{};
  mortise::target machine = mortise::target::native;
  bool is_ms_abi = false;
};
// Returns the corpus's folder.
std::string generate_corpus(const corpus_request& asked);

class corpus {
 public:
  // Gives one form of the type with this name, or null to pass over all that uses it.
  using form = std::function<const mortise::ctype*(const std::string& name)>;

  explicit corpus(const std::string& folder, mortise::target machine = mortise::target::native);

  // The form that parsing corpus.h gives.
  form parsed() const;

  // These fail the test for each wrong answer.
  tally check_layouts(const form& types) const;
  tally check_calls(const form& types, mortise::backend backend) const;
  // With a raw handler, and with one that takes values.
  tally check_callbacks(const form& types) const;

  // For macOS: compares the classifier's places with those in which Clang's code had the values.
  tally check_places() const;

  // Has a VM call the function of this name. If there is a `handler`, the one argument is instead a
  // function of the VM's that takes as many values as `arguments` has, and returns the handler's.
  using values = std::span<const mortise::value>;
  using handler = std::function<mortise::value(values arguments)>;
  using vm_call = std::function<mortise::result<mortise::value>(
      const std::string& name, values arguments, const handler& called_back)>;
  tally check_vm(const vm_call& call) const;

 private:
  struct signature {
    mortise::type_ref type(std::size_t fixed, bool is_variadic) const;

    mortise::calling_convention convention{};
    mortise::type_ref returns;
    std::vector<mortise::type_ref> parameters;
    bool must_be_refused = false;
    std::string definitions;  // of its structs, for messages
  };
  std::optional<signature> signature_of(const nlohmann::json& function, const form& types,
                                        mortise::backend backend) const;
  static bool has_value(const mortise::ctype& type, const unsigned char* bytes,
                        const nlohmann::json& expected);
  const mortise::ctype& declared(const nlohmann::json& name) const;

  mortise::declarations declarations_;
  std::optional<mortise::library> library_;  // only for this machine
  nlohmann::json expected_;
  std::map<std::string, const nlohmann::json*> types_;
};
