#include "src/cli/line_reader.h"

#include <histedit.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <memory>

namespace MORTISE_NAMESPACE::cli {
namespace {

constexpr int lines_kept = 1000;

// libedit asks for it through a function with no argument of ours.
const char* current_prompt = "";

}  // namespace

line_reader::line_reader() {
  if (isatty(STDIN_FILENO) == 0) return;
  std::setlocale(LC_CTYPE, "");
  if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
  editor& made = editor_.emplace(editor{});
  made.code.keep_open();  // The terminal library never frees its globals.
  made.lines = made.code.function<void*()>("history_init").value()();
  made.state = made.code.function<void*(const char*, void*, void*, void*)>("el_init").value()(
      "mortise", stdin, stderr, stderr);
  made.set(made.state, EL_EDITOR, "emacs");
  made.set(made.state, EL_SIGNAL, 1);
  made.set(made.state, EL_PROMPT, +[](void* /*state*/) { return current_prompt; });
  made.set(made.state, EL_HIST, made.history.get(), made.lines);
  HistEvent event;
  made.history(made.lines, &event, H_SETSIZE, lines_kept);
  made.history(made.lines, &event, H_SETUNIQUE, 1);
  if (const char* const home = std::getenv("HOME"))
    history_file_ = home + std::string{"/.mortise_history"};
  made.history(made.lines, &event, H_LOAD, history_file_.c_str());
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
    HistEvent event;
    editor_->history(editor_->lines, &event, H_ENTER, typed);
    editor_->history(editor_->lines, &event, H_SAVE, history_file_.c_str());
  }
  return line;
}

}  // namespace MORTISE_NAMESPACE::cli
