// The console itself edits the line, and keeps a history for as long as it is open.
#include "system/LineEditor.h"

#include <array>
#include <cstdio>

#include <windows.h>

namespace kalua::cli::system {

namespace {

constexpr wchar_t kControlZ = 0x1A;
constexpr wchar_t kControlD = 0x04;

std::string toUtf8(std::wstring_view text) {
    std::string bytes(3 * text.size(), '\0');
    bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), int(text.size()), bytes.data(),
                                     int(bytes.size()), nullptr, nullptr));
    return bytes;
}

} // namespace

struct LineEditor::State {
    HANDLE console = GetStdHandle(STD_INPUT_HANDLE);
};

LineEditor::LineEditor() : state_(std::make_unique<State>()) {}

LineEditor::~LineEditor() = default;

// In UTF-16, since a console gives zeros for all but ASCII when it is read as UTF-8.
LineEditor::Outcome LineEditor::read(const char* prompt, std::string& line) {
    std::fputs(prompt, stdout);
    std::fflush(stdout);
    std::wstring text;
    while (!text.ends_with(L'\n')) {
        std::array<wchar_t, 4096> part;
        DWORD size = 0;
        SetLastError(ERROR_SUCCESS);
        if (ReadConsoleW(state_->console, part.data(), part.size(), &size, nullptr) == 0 ||
            size == 0) {
            const bool isCancelled = GetLastError() == ERROR_OPERATION_ABORTED;
            std::fputc('\n', stdout);
            return isCancelled ? Outcome::Cancelled : Outcome::End;
        }
        text.append(part.data(), size);
    }
    if (text.starts_with(kControlZ) || text.starts_with(kControlD))
        return Outcome::End;
    text.erase(text.find_last_not_of(L"\r\n") + 1);
    line = toUtf8(text);
    return Outcome::Line;
}

} // namespace kalua::cli::system
