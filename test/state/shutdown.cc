// Usage: shutdown WAY. A C thread calls a callback every 50 us, and is joined in atexit.
#include <mortise/call.h>
#include <mortise/state.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace {

constexpr int fallback = -1;
std::atomic<bool> must_stop{false};
std::atomic<int> calls{0};
int (*function)(int);
pthread_t caller;

void* keep_calling(void* /*unused*/) {
  while (!must_stop) {
    const int answer = function(20);
    if (answer != 21 && answer != fallback) std::abort();
    ++calls;
    usleep(50);
  }
  return nullptr;
}

void join_caller() {
  for (const int before = calls; calls < before + 2;) usleep(50);
  must_stop = true;
  pthread_join(caller, nullptr);
}

std::optional<mortise::attached> static_scope;

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view way = argv[1];
  mortise::set_callback_error_hook([](const mortise::error& failure) noexcept {
    if (failure.code() != mortise::errc::closed &&
        failure.code() != mortise::errc::callback_released)
      std::abort();
  });
  const auto interp = mortise::interpreter::create().value();
  std::optional<mortise::attached> scope{interp.attach().value()};
  const mortise::callback<int(int)> add{
      [&](int number) {
        mortise::thread_state::current()->dictionary()->set("last", number).value();
        return number + 1;
      },
      fallback};
  scope.reset();
  function = add.get();
  pthread_create(&caller, nullptr, &keep_calling, nullptr);
  std::atexit(&join_caller);
  while (calls < 2) usleep(50);

  if (way == "close") interp.close().value();
  if (way == "static_scope") static_scope.emplace(interp.attach().value());
  if (way == "exit_attached") {
    scope.emplace(interp.attach().value());
    usleep(100);
    std::exit(0);
  }
}
