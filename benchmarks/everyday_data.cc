// The cost of everyday work on data and callbacks, as ratios to a direct call in the same column.
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "benchmarks/callee_types.h"
#include "benchmarks/digest.h"
#include "benchmarks/everyday.h"
#include "benchmarks/setting.h"

namespace {

using mortise::builtin_host;
using mortise::type_of;
using mortise::value;
using enum thread_use;

// Each is a column. The steps run neither attached nor contended.
constexpr setting settings[] = {
    {.table = "data", .column = "type_of"},
    {.table = "data", .column = "parsed", .is_parsed = true},
    {.table = "data", .column = "second host", .has_second_host = true},
    {.table = "data", .column = "2 threads", .threads = two},
    {.table = "data", .column = "2 threads, parsed", .is_parsed = true, .threads = two},
    {.table = "data",
     .column = "2 threads, parsed, second host",
     .is_parsed = true,
     .has_second_host = true,
     .threads = two},
};

template <class Host>
class data_column {
  using cdata = mortise::basic_cdata<Host>;
  using cpointer = mortise::basic_cpointer<Host>;
  using host_value = typename Host::value;
  using context = typename Host::context;
  static constexpr bool is_builtin = std::is_same_v<Host, builtin_host>;

 public:
  explicit data_column(const setting& where) : where_{where} {}

  void add_rows(int (*add_ints)(int, int)) const {
    const cdata record = make<widget>();
    auto* const fields = static_cast<widget*>(record.address());
    add_access("first field", record, std::string_view{"id"}, &fields->id);
    add_access("middle field", record, std::string_view{"width"}, &fields->width);
    add_access("last field", record, std::string_view{"count"}, &fields->count);

    const cdata array = make<int[16]>();
    int* const elements = static_cast<int*>(array.address());
    add_access("array element", array, 5, &elements[5]);
    add_access("through owned pointer", mortise::byref(array).value(), 6, &elements[6]);
    static int foreign[16];
    add_access("through unowned pointer", pointer_from_c(+foreign), 6, &foreign[6]);

    add_text_store(record);
    add_making();
    add_callbacks();
    add_binding(add_ints);
  }

 private:
  template <class T>
  cdata make() const {
    return cdata::make(where_.type(type_of<T>())).value();
  }
  template <class T>
  cpointer pointer_from_c(T* address) const {
    return cpointer::from(where_.retyped(address).inspect()).value();
  }

  // `step` takes the host's context.
  template <class Step>
  void add(const std::string& row, const Step& step) const {
    measure(where_.place(row), [machine = machine_, step] {
      [[maybe_unused]] const typename machine_for<Host>::scope temporaries{machine.context()};
      return step(machine.context());
    });
  }

  // `native` is the address of the part, through which each step is checked.
  template <class Whole, class Part>
  void add_access(const std::string& name, const Whole& whole, Part part, int* native) const {
    *native = 7;
    add("get " + name, [=](context in) {
      benchmark::ClobberMemory();
      if constexpr (is_builtin && std::is_same_v<Whole, cdata>) {
        return whole.template get<int>(part).value_or(0) == 7;
      } else {
        return digest_of_value<int, Host>(whole.get(part, in), in) == 7;
      }
    });
    add("set " + name, [=, seven = machine_.own(7)](context in) {
      *native = 0;
      benchmark::ClobberMemory();
      return whole.set(part, seven, in) && *native == 7;
    });
  }

  // The two texts take turns, so that each store replaces a pin.
  void add_text_store(const cdata& record) const {
    const auto* const fields = static_cast<const widget*>(record.address());
    record.set("label", machine_.own("even"), machine_.context()).value();
    add("store text in a field",
        [=, even = machine_.own("even"), odd = machine_.own("odd")](context in) {
          const bool is_even = fields->label[0] == 'e';
          return record.set("label", is_even ? odd : even, in) &&
                 fields->label[0] == (is_even ? 'o' : 'e');
        });
  }

  void add_making() const {
    add("make from a list of 2", [type = &where_.type(type_of<point>()),
                                  list = machine_.own(value::list({2, 3}))](context in) {
      const mortise::result<cdata> made = cdata::make(*type, list, in);
      return made && static_cast<const point*>(made->address())->y == 3;
    });
  }

  static int int_behind(const host_value& pointer, context in) {
    if constexpr (is_builtin) {
      return *static_cast<const int*>(pointer.template as<const void*>().value());
    } else {
      return *static_cast<const int*>(Host::inspect(in, pointer).pointer.address);
    }
  }

  void add_callbacks() const {
    using comparison = int(const void*, const void*);
    const auto make_callback = [type = &where_.type(type_of<comparison>())](context in) {
      const auto compare = [in](std::span<const host_value> arguments) {
        const int order = int_behind(arguments[0], in) - int_behind(arguments[1], in);
        if constexpr (is_builtin) {
          return value{order};
        } else {
          return Host::make(in, mortise::datum::of(order));
        }
      };
      return mortise::basic_runtime_callback<Host>::make(*type, compare, nullptr, in);
    };
    const auto callback = make_callback(machine_.context()).value();
    add("callback of 2 pointers",
        [callback, code = reinterpret_cast<comparison*>(callback.address())](context /*in*/) {
          static constexpr int numbers[] = {9, 4};
          return code(&numbers[0], &numbers[1]) == 5;
        });
    add("make, release a callback", [=](context in) { return make_callback(in).has_value(); });
  }

  void add_binding(int (*add_ints)(int, int)) const {
    add("from_pointer, 1 call",
        [pointer = pointer_from_c(add_ints),
         arguments = std::array{machine_.own(2), machine_.own(3)}](context in) {
          const auto bound = mortise::basic_function<Host>::from_pointer(pointer);
          return bound && digest_of_value<int, Host>(bound->call(arguments, in), in) == 5;
        });
  }

  setting where_;
  machine_for<Host> machine_;
};

}  // namespace

void add_everyday_data_benchmarks(int (*add_ints)(int, int)) {
  for (const setting& where : settings) {
    measure(where.place("a direct call"), [add_ints] { return add_ints(2, 3) == 5; });
    if (where.has_second_host) {
      data_column<second_host>{where}.add_rows(add_ints);
    } else {
      data_column<builtin_host>{where}.add_rows(add_ints);
    }
  }
}
