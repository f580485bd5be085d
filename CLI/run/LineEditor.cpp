#include "run/LineEditor.h"

#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <iostream>

#include <histedit.h>
#include <unistd.h>

namespace kalua::cli {

namespace {

constexpr int kHistoryLength = 1000;

char* promptOf(EditLine* editor) {
    char** prompt = nullptr;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return *prompt;
}

} // namespace

LineEditor::LineEditor() {
    if (!isatty(STDIN_FILENO))
        return;
    std::setlocale(LC_CTYPE, ""); // libedit decodes the keyboard by the locale

    HistEvent event;
    lines_ = history_init();
    history(lines_, &event, H_SETSIZE, kHistoryLength);
    history(lines_, &event, H_SETUNIQUE, 1);
    if (const char* home = std::getenv("HOME")) {
        historyFile_ = std::string(home) + "/.kalua_history";
        history(lines_, &event, H_LOAD, historyFile_.c_str());
    }

    editor_ = el_init("kalua", stdin, stdout, stderr);
    el_set(editor_, EL_EDITOR, "emacs");
    el_set(editor_, EL_SIGNAL, 1);
    el_set(editor_, EL_HIST, history, lines_);
    el_set(editor_, EL_CLIENTDATA, &prompt_);
    el_set(editor_, EL_PROMPT, promptOf);
    el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_source(editor_, nullptr);
}

LineEditor::~LineEditor() {
    if (!editor_)
        return;
    el_end(editor_);
    history_end(lines_);
}

LineEditor::Outcome LineEditor::read(const char* nextPrompt, std::string& line) {
    if (!editor_)
        return std::getline(std::cin, line) ? Outcome::Line : Outcome::End;

    prompt_ = nextPrompt;
    int size = 0;
    const char* text = el_gets(editor_, &size);
    if (!text) {
        bool isCancelled = size < 0 && errno == EINTR;
        std::cout << std::endl;
        return isCancelled ? Outcome::Cancelled : Outcome::End;
    }

    line = text;
    if (line.ends_with('\n'))
        line.pop_back();
    if (!line.empty()) {
        HistEvent event;
        history(lines_, &event, H_ENTER, line.c_str());
        if (!historyFile_.empty())
            history(lines_, &event, H_SAVE, historyFile_.c_str());
    }
    return Outcome::Line;
}

} // namespace kalua::cli
