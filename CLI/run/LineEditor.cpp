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
    lines = history_init();
    history(lines, &event, H_SETSIZE, kHistoryLength);
    history(lines, &event, H_SETUNIQUE, 1);
    if (const char* home = std::getenv("HOME")) {
        historyFile = std::string(home) + "/.kalua_history";
        history(lines, &event, H_LOAD, historyFile.c_str());
    }

    editor = el_init("kalua", stdin, stdout, stderr);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, lines);
    el_set(editor, EL_CLIENTDATA, &prompt);
    el_set(editor, EL_PROMPT, promptOf);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_source(editor, nullptr);
}

LineEditor::~LineEditor() {
    if (!editor)
        return;
    el_end(editor);
    history_end(lines);
}

LineEditor::Outcome LineEditor::read(const char* nextPrompt, std::string& line) {
    if (!editor)
        return std::getline(std::cin, line) ? Outcome::Line : Outcome::End;

    prompt = nextPrompt;
    int size = 0;
    const char* text = el_gets(editor, &size);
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
        history(lines, &event, H_ENTER, line.c_str());
        if (!historyFile.empty())
            history(lines, &event, H_SAVE, historyFile.c_str());
    }
    return Outcome::Line;
}

} // namespace kalua::cli
