#include "Files.h"

#include "system/NewFile.h"
#include "system/Process.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace kalua::cli {

namespace fs = std::filesystem;

namespace {

struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] void fail(const std::string& action, const Path& path,
                       std::error_code error = {errno, std::generic_category()}) {
    throw std::system_error(error, action + " " + path.generic_string());
}

/// Windows would blame its permissions.
void refuseFolder(const std::string& action, const Path& path) {
    if (std::error_code unknown; fs::is_directory(path, unknown))
        fail(action, path, std::make_error_code(std::errc::is_a_directory));
}

std::string readAll(std::FILE* file, const Path& path) {
    std::string content;
    std::array<char, 1 << 16> block;
    while (size_t size = std::fread(block.data(), 1, block.size(), file))
        content.append(block.data(), size);
    if (std::ferror(file))
        fail("cannot read", path);
    return content;
}

std::string withoutByteOrderMark(std::string text) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text.starts_with(kByteOrderMark))
        text.erase(0, kByteOrderMark.size());
    return text;
}

bool writeBytes(File file, std::string_view content) {
    return file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
           std::fclose(file.release()) == 0;
}

} // namespace

std::string readBytes(const Path& path) {
    if (path == kStandardInput)
        return readAll(stdin, "standard input");
    refuseFolder("cannot read", path);
    File file(std::fopen(path.string().c_str(), "rb"));
    if (!file)
        fail("cannot open", path);
    return readAll(file.get(), path);
}

std::string readText(const Path& path) {
    return withoutByteOrderMark(readBytes(path));
}

std::string sourceFrom(std::string bytes) {
    std::string source = withoutByteOrderMark(std::move(bytes));
    if (source.starts_with("#!"))
        source.erase(0, source.find('\n'));
    return source;
}

void writeWhole(const Path& path, std::string_view content) {
    refuseFolder("cannot write", path);
    std::error_code ignored;
    if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
        // A device or a pipe must be written to, not replaced.
        if (!writeBytes(File(std::fopen(path.string().c_str(), "wb")), content))
            fail("cannot write", path);
        return;
    }

    Path target = fs::exists(path, ignored) ? Path(fs::canonical(path)) : path;
    Path draft = target.parent_path() / (".kalua-" + std::to_string(system::processId()) + ".tmp");
    std::error_code error;
    if (writeBytes(File(system::createNew(draft.string().c_str())), content))
        fs::rename(draft, target, error);
    else
        error.assign(errno, std::generic_category());
    if (error) {
        fs::remove(draft, ignored);
        fail("cannot write", path, error);
    }
}

std::vector<Path> sourcesIn(const Path& folder) {
    std::vector<Path> sources;
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
        const fs::path& path = entry->path();
        if (path.filename().string().starts_with('.'))
            entry.disable_recursion_pending();
        else if ((path.extension() == ".luau" || path.extension() == ".lua") &&
                 !entry->is_directory())
            sources.emplace_back(path);
    }
    std::sort(sources.begin(), sources.end());
    return sources;
}

std::string displayName(const Path& path) {
    if (path == kStandardInput)
        return "stdin";
    std::string name = path.lexically_normal().generic_string();
    return path.has_root_path() || name.starts_with("../") ? name : "./" + name;
}

std::string chunkName(const Path& path) {
    return (path == kStandardInput ? "=" : "@") + displayName(path);
}

void printError(std::string_view message) {
    std::fflush(stdout);
    std::fwrite(message.data(), 1, message.size(), stderr);
    std::fputc('\n', stderr);
}

void printFailure(const std::exception& error) {
    printError(std::string("kalua: ") + error.what());
}

} // namespace kalua::cli
