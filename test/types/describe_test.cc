// MORTISE_STRUCT on real headers. Expected positions come from offsetof, or from a store that the
// compiler made.
#include <mortise/types.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <bit>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <thread>
#include <vector>

#include "test/support/check.h"
#include "test/types/other_file.h"

using mortise::type_kind;
using mortise::type_of;

MORTISE_STRUCT(iphdr, ihl, version, tos, tot_len, id, frag_off, ttl, protocol, check, saddr, daddr);
MORTISE_STRUCT(tcphdr, th_sport, source, th_off, doff, th_flags, fin, syn, urg, window);
MORTISE_STRUCT(epoll_event, events, data);
MORTISE_STRUCT(epoll_data_t, ptr, fd, u32, u64);  // after its user, on purpose
MORTISE_STRUCT(struct stat, st_mode, st_size, st_mtime, st_atim);
MORTISE_STRUCT(struct sigaction, sa_handler, sa_sigaction, sa_mask, sa_flags);
MORTISE_STRUCT(inotify_event, wd, mask, cookie, len, name);
MORTISE_STRUCT(two_views, first, flag, second);

struct child;
struct parent {
  child* eldest;
  struct never_defined* opaque;
  std::vector<int>* not_for_c;
  int (*adopt)(parent*, child*);
};
struct child {
  parent* mother;
  child* siblings[2];
};
MORTISE_STRUCT(parent, eldest, opaque, not_for_c, adopt);
MORTISE_STRUCT(child, mother, siblings);

using four_floats = float __attribute__((vector_size(16)));
struct oddities {
  enum level : unsigned { low, high = 3 };
  const unsigned fixed : 3;
  level grade : 2;
  bool flag : 1;
  int : 0;
  long long wide : 40;
  char* __restrict restricted;
  volatile int changing;
  char none[0];
  four_floats vector;
  struct {
    int depth;
  } inner;
  mortise::big_endian<std::uint16_t> port;
};
MORTISE_STRUCT(oddities, fixed, grade, flag, wide, restricted, changing, none, vector, inner.depth,
               port);

struct __attribute__((packed)) straddling {
  std::uint8_t a : 3;
  std::uint32_t b : 30;
  std::uint8_t c : 7;
};
MORTISE_STRUCT(straddling, a, b, c);

struct plain_cell {
  int x;
};
using aligned_cell __attribute__((aligned(64))) = plain_cell;
MORTISE_STRUCT(aligned_cell, x);

struct no_members {};
MORTISE_STRUCT(no_members);

#define EIGHT(p) p##0, p##1, p##2, p##3, p##4, p##5, p##6, p##7
#define SIXTY_FOUR(p)                                                                        \
  EIGHT(p##0), EIGHT(p##1), EIGHT(p##2), EIGHT(p##3), EIGHT(p##4), EIGHT(p##5), EIGHT(p##6), \
      EIGHT(p##7)
#define MANY                                                                                \
  SIXTY_FOUR(a), SIXTY_FOUR(b), SIXTY_FOUR(c), SIXTY_FOUR(d), SIXTY_FOUR(e), SIXTY_FOUR(f), \
      SIXTY_FOUR(g), SIXTY_FOUR(h)
#define DESCRIBE_EXPANDED(...) MORTISE_STRUCT(__VA_ARGS__)
struct largest {
  short MANY;
};
DESCRIBE_EXPANDED(largest, MANY);

namespace {

// Checks the field against the bits that `set_all` turns on.
template <class T>
void check_bits(const char* name, void (*set_all)(T&)) {
  INFO(std::string{name});
  alignas(T) unsigned char bytes[sizeof(T)]{};
  set_all(*reinterpret_cast<T*>(bytes));
  std::size_t first = 0;
  std::size_t width = 0;
  while ((bytes[first / 8] >> first % 8 & 1) == 0) ++first;
  for (const unsigned char byte : bytes) width += std::popcount(byte);

  const mortise::field_info& field = *type_of<T>().field(name);
  CHECK(field.is_bit_field);
  CHECK(field.bit_offset == first);
  CHECK(field.bit_width == width);
}

}  // namespace

#define CHECK_BITS(Type, member) check_bits<Type>(#member, [](auto& object) { --object.member; })
#define CHECK_MEMBER(Type, member)                                                               \
  do {                                                                                           \
    CHECK(type_of<Type>().field(#member)->bit_offset == 8 * offsetof(Type, member));             \
    CHECK(type_of<Type>().field(#member)->bit_width == 8 * sizeof(std::declval<Type>().member)); \
  } while (false)

TEST_CASE("threads that first ask for bit-fields at once get one table") {
  std::vector<const mortise::field_info*> seen(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (auto& slot : seen)
      threads.emplace_back([&slot] { slot = type_of<straddling>().field("b"); });
  }
  for (const mortise::field_info* field : seen) CHECK(field == type_of<straddling>().field("b"));
}

TEST_CASE("bit-fields are found where the compiler put them") {
  CHECK(type_of<iphdr>().size() == sizeof(iphdr));
  CHECK(type_of<iphdr>().alignment() == alignof(iphdr));
  CHECK_BITS(iphdr, ihl);
  CHECK_BITS(iphdr, version);
  CHECK_MEMBER(iphdr, daddr);
  CHECK_BITS(straddling, b);
  CHECK_BITS(straddling, c);
  CHECK_BITS(oddities, wide);
  check_bits<oddities>("flag", [](oddities& object) { object.flag = true; });
  check_bits<oddities>("grade", [](oddities& object) { object.grade = oddities::high; });
  CHECK(type_of<oddities>().field("fixed")->bit_width == 3);
  CHECK(type_of<oddities>().field("fixed")->type->is_const());
}

TEST_CASE("members of anonymous unions and structs are listed like any other") {
  CHECK_MEMBER(tcphdr, th_sport);
  CHECK_MEMBER(tcphdr, source);
  CHECK_MEMBER(tcphdr, window);
  CHECK_BITS(tcphdr, th_off);
  CHECK_BITS(tcphdr, doff);
  CHECK_BITS(tcphdr, urg);
}

TEST_CASE("a packed member keeps its offset, and a description may follow its user's") {
  static_assert(type_of<epoll_event>().size() == sizeof(epoll_event));
  CHECK_MEMBER(epoll_event, data);
  CHECK(type_of<epoll_event>().field("data")->type == &type_of<epoll_data_t>());
  CHECK(type_of<epoll_data_t>().kind() == type_kind::union_type);
}

TEST_CASE("a member whose name is a macro keeps that name") {
  CHECK(type_of<struct stat>().name() == "struct stat");
  CHECK(type_of<struct stat>().field("st_mtime")->offset() == offsetof(struct stat, st_mtime));
  const mortise::field_info& handler = *type_of<struct sigaction>().field("sa_handler");
  CHECK(handler.offset() == offsetof(struct sigaction, sa_handler));
  CHECK(handler.type->name() == "void (*)(int)");
}

TEST_CASE("a member of an undescribed type is opaque, but has its size") {
  const mortise::ctype& time = *type_of<struct stat>().field("st_atim")->type;
  CHECK(time.tag() == "timespec");
  CHECK(time.size() == sizeof(timespec));
  CHECK(time.fields().empty());
  CHECK(type_of<struct stat>().field("st_uid") == nullptr);
}

TEST_CASE("structs may point to each other, and to anything") {
  const mortise::ctype& described = type_of<parent>();
  CHECK(&described.field("eldest")->type->element() == &type_of<child>());
  CHECK(&type_of<child>().field("mother")->type->element() == &described);
  CHECK_FALSE(described.field("opaque")->type->element().is_complete());
  CHECK_FALSE(described.field("not_for_c")->type->element().is_complete());
  CHECK(described.field("adopt")->type->name() == "int (*)(parent *, child *)");
}

TEST_CASE("GNU forms and qualifiers are understood") {
  const mortise::ctype& described = type_of<oddities>();
  CHECK_MEMBER(oddities, restricted);
  CHECK_MEMBER(oddities, none);
  CHECK_MEMBER(oddities, inner.depth);
  CHECK(described.field("restricted")->type == &type_of<char*>());
  CHECK(described.field("changing")->type == &type_of<int>());
  CHECK(described.field("none")->type->name() == "char[0]");
  CHECK(described.field("vector")->type->kind() == type_kind::vector);
  CHECK(described.field("vector")->type->length() == 4);
  CHECK(described.field("port")->type->is_big_endian());

  const mortise::field_info& flexible = *type_of<inotify_event>().field("name");
  CHECK(flexible.offset() == offsetof(inotify_event, name));
  CHECK(flexible.type->name() == "char[]");
  CHECK_FALSE(flexible.is_bit_field);
}

TEST_CASE("a typedef's alignment is kept") {
  CHECK(type_of<plain_cell>().alignment() == alignof(aligned_cell));
  CHECK(type_of<plain_cell>().canonical().alignment() == alignof(plain_cell));
}

TEST_CASE("an empty struct has C++'s size, and an empty record GNU C's") {
  CHECK(type_of<no_members>().size() == sizeof(no_members));
  CHECK(type_of<mortise::record<>>().size() == 0);
}

TEST_CASE("512 members can be listed") {
  CHECK(type_of<largest>().fields().size() == 512);
  CHECK_MEMBER(largest, a00);
  CHECK_MEMBER(largest, b77);
  CHECK_MEMBER(largest, h77);
}

TEST_CASE("files that list different members each keep a whole description") {
  constexpr const mortise::ctype& here = type_of<two_views>();
  const mortise::ctype& there = two_views_in_other_file();
  CHECK(here.field("second")->offset() == offsetof(two_views, second));
  CHECK(there.field("third")->offset() == offsetof(two_views, third));
  CHECK(there.field("flag")->bit_offset == here.field("flag")->bit_offset);
  CHECK(there.field("flag")->bit_width == 3);
  CHECK(mortise::compatible(here, there));
}

enum class signal_colour : unsigned char { red = 200, amber, green = 1 };
MORTISE_ENUM(signal_colour, signal_colour::red, signal_colour::green);

TEST_CASE("MORTISE_ENUM gives names, and may leave some out") {
  constexpr const mortise::ctype& colour = type_of<signal_colour>();
  static_assert(colour.enumerators().size() == 2 && colour.size() == sizeof(signal_colour));
  static_assert(colour.enumerators()[0].name == "red");
  static_assert(colour.enumerators()[0].value == static_cast<int>(signal_colour::red));

  const auto matches = [](std::initializer_list<mortise::enumerator> all) {
    return mortise::compatible(
        colour, mortise::enum_type("signal_colour", type_of<unsigned char>(), all).value());
  };
  CHECK(matches({{"red", 200}, {"amber", 201}, {"green", 1}}));
  CHECK_FALSE(matches({{"red", 200}, {"amber", 201}, {"green", 2}}));
  CHECK_FALSE(matches({{"red", 200}}));
}
