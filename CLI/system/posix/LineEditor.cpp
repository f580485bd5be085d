// libedit, with the history in ~/.kalua_history.
#include "system/LineEditor.h"

#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <iostream>

#include <histedit.h>

namespace kalua::cli::system {

namespace {

constexpr int kHistoryLength = 1000;

char* promptOf(EditLine* editor) {
    char** prompt = nullptr;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return *prompt;
}

} // namespace

struct LineEditor::State {
    EditLine* editor = nullptr;
    History* lines = nullptr;
    std::string historyFile;
    const char* prompt = "";
};

LineEditor::LineEditor() : state_(std::make_unique<State>()) {
    auto& [editor, lines, historyFile, prompt] = *state_;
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
    el_end(state_->editor);
    history_end(state_->lines);
}

LineEditor::Outcome LineEditor::read(const char* nextPrompt, std::string& line) {
    auto& [editor, lines, historyFile, prompt] = *state_;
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

} // namespace kalua::cli::system
