#pragma once

#include <string>

struct editline;
struct history;

namespace kalua::cli {

/// Lines from standard input. At a terminal they have editing, and a history in ~/.kalua_history.
class LineEditor {
public:
    enum class Outcome { Line, Cancelled, End };

    LineEditor();
    ~LineEditor();
    LineEditor(const LineEditor&) = delete;
    LineEditor& operator=(const LineEditor&) = delete;

    Outcome read(const char* prompt, std::string& line);

private:
    editline* editor_ = nullptr; ///< none unless the input is a terminal
    struct ::history* lines_ = nullptr;
    std::string historyFile_;
    const char* prompt_ = "";
};

} // namespace kalua::cli
