#pragma once

#include <memory>
#include <string>

namespace kalua::cli::system {

/// Lines from standard input, which is a terminal, with editing and a history.
class LineEditor {
public:
    enum class Outcome { Line, Cancelled, End };

    LineEditor();
    ~LineEditor();
    LineEditor(const LineEditor&) = delete;
    LineEditor& operator=(const LineEditor&) = delete;

    Outcome read(const char* prompt, std::string& line);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace kalua::cli::system
