#include "src/cli/line_reader.h"

#include <cerrno>
#include <clocale>
#include <cstdlib>

#include "src/cli/terminal.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

// From <histedit.h>, which is not needed to build the command.
enum editor_option : int { el_prompt = 0, el_editor = 2, el_signal = 3, el_hist = 10 };
enum history_operation : int {
  h_setsize = 1,
  h_enter = 10,
  h_load = 17,
  h_save = 18,
  h_setunique = 20
};
struct history_event {
  int number;
  const char* text;
};

constexpr int lines_kept = 1000;

// libedit asks for it through a function with no argument of ours.
const char* current_prompt = "";

}  // namespace

line_reader::line_reader() : is_terminal_{is_input_a_terminal()} {
  if (!is_terminal_) return;
  const result<library> code = library::open("edit");
  if (!code) return;
  std::setlocale(LC_CTYPE, "");
  if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
  editor& made = editor_.emplace(editor{*code});
  made.lines = made.code.function<void*()>("history_init").value()();
  made.state = made.code.function<void*(const char*, void*, void*, void*)>("el_init").value()(
      "mortise", stdin, stderr, stderr);
  made.set(made.state, el_editor, "emacs");
  made.set(made.state, el_signal, 1);
  made.set(made.state, el_prompt, +[](void* /*state*/) { return current_prompt; });
  made.set(made.state, el_hist, made.history.get(), made.lines);
  history_event event{};
  made.history(made.lines, &event, h_setsize, lines_kept);
  made.history(made.lines, &event, h_setunique, 1);
  if (const char* const home = std::getenv("HOME"))
    history_file_ = home + std::string{"/.mortise_history"};
  made.history(made.lines, &event, h_load, history_file_.c_str());
}

line_reader::~line_reader() {
  if (!editor_) return;
  editor_->code.function<void(void*)>("el_end").value()(editor_->state);
  editor_->code.function<void(void*)>("history_end").value()(editor_->lines);
}

std::optional<std::string> line_reader::read(const char* prompt) {
  errno = 0;
  std::string line;
  if (!editor_) {
    if (is_terminal_) std::fputs(prompt, stderr);
    for (int next = 0; !line.ends_with('\n') && (next = std::getchar()) != EOF;)
      line += static_cast<char>(next);
    if (std::ferror(stdin) == 0 || errno != EINTR) return line;
    std::clearerr(stdin);
    return std::nullopt;
  }
  current_prompt = prompt;
  int count = 0;
  const char* const typed =
      editor_->code.function<const char*(void*, int*)>("el_gets").value()(editor_->state, &count);
  if (typed == nullptr) return count < 0 && errno == EINTR ? std::nullopt : std::optional{line};
  line = typed;
  if (line.find_first_not_of(" \t\n") != std::string::npos) {
    // At once, since a wrong call of C ends the process.
    history_event event{};
    editor_->history(editor_->lines, &event, h_enter, typed);
    editor_->history(editor_->lines, &event, h_save, history_file_.c_str());
  }
  return line;
}

}  // namespace MORTISE_NAMESPACE::cli
