#include "Launch.h"
#include "support/Files.h"

#include <array>
#include <cstdio>

namespace kalua::test {
namespace {

/// As the C library splits a command line: backslashes are special only before a quote.
std::wstring quoted(const std::wstring& word) {
    std::wstring text = L"\"";
    size_t backslashes = 0;
    for (const wchar_t letter : word) {
        if (letter == L'"')
            text.append(backslashes + 1, L'\\');
        text += letter;
        backslashes = letter == L'\\' ? backslashes + 1 : 0;
    }
    return text.append(backslashes, L'\\') + L"\" ";
}

/// This process's own, with another home if there is one.
std::wstring environmentWith(const std::filesystem::path& home) {
    constexpr std::wstring_view kHome = L"USERPROFILE=";
    std::wstring block;
    wchar_t* own = GetEnvironmentStringsW();
    for (std::wstring_view entry = own; !entry.empty(); entry = entry.data() + entry.size() + 1)
        if (home.empty() || !entry.starts_with(kHome))
            block.append(entry) += L'\0';
    FreeEnvironmentStringsW(own);
    if (!home.empty())
        block.append(kHome).append(home.native()) += L'\0';
    return block;
}

/// Null if there is no path.
Handle openStream(const std::filesystem::path& path, DWORD access, DWORD creation) {
    if (path.empty())
        return nullptr;
    return own(CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                           creation, FILE_ATTRIBUTE_NORMAL, nullptr),
               "CreateFile");
}

HANDLE orOwn(const Handle& stream, DWORD which) {
    return stream ? stream.get() : GetStdHandle(which);
}

Ending await(const Handle& process, std::chrono::milliseconds limit) {
    const DWORD patience = limit.count() != 0 ? static_cast<DWORD>(limit.count()) : INFINITE;
    if (WaitForSingleObject(process.get(), patience) == WAIT_TIMEOUT)
        TerminateProcess(process.get(), kLateCode);
    DWORD code = 0;
    check(WaitForSingleObject(process.get(), INFINITE) == WAIT_OBJECT_0 &&
              GetExitCodeProcess(process.get(), &code) != 0,
          "GetExitCodeProcess");
    if (code == kLateCode)
        return {.cause = "it ran out of time", .isLate = true};
    // A process that an exception ends has its code, which has a severity in the highest bits.
    if ((code & ERROR_SEVERITY_ERROR) == 0)
        return {static_cast<int>(code)};
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "exception 0x%08lX", code);
    return {.cause = text.data()};
}

} // namespace

Words commandFor(const char* program) {
    return {nameOf(absolute(pathOf(program)))};
}

Ending runProgram(const Words& words, const Surroundings& surroundings) {
    std::wstring line;
    for (const std::string& word : words)
        line += quoted(pathOf(word).native());
    std::wstring environment = environmentWith(surroundings.home);

    const bool isMerged =
        !surroundings.errors.empty() && surroundings.errors == surroundings.output;
    const Handle input = openStream(surroundings.input, GENERIC_READ, OPEN_EXISTING);
    const Handle output =
        openStream(surroundings.output, surroundings.refusesOutput ? GENERIC_READ : GENERIC_WRITE,
                   CREATE_ALWAYS);
    const Handle errors =
        isMerged ? nullptr : openStream(surroundings.errors, GENERIC_WRITE, CREATE_ALWAYS);
    STARTUPINFOW start{};
    start.cb = sizeof start;
    start.dwFlags = STARTF_USESTDHANDLES;
    start.hStdInput = orOwn(input, STD_INPUT_HANDLE);
    start.hStdOutput = orOwn(output, STD_OUTPUT_HANDLE);
    start.hStdError = orOwn(isMerged ? output : errors, STD_ERROR_HANDLE);

    // The child inherits this, so that a crash opens no dialog.
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    std::fflush(nullptr);
    PROCESS_INFORMATION child{};
    check(CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_UNICODE_ENVIRONMENT,
                         environment.data(),
                         surroundings.folder.empty() ? nullptr : surroundings.folder.c_str(),
                         &start, &child) != 0,
          words[0].c_str());
    CloseHandle(child.hThread);
    return await(Handle(child.hProcess), surroundings.limit);
}

} // namespace kalua::test
