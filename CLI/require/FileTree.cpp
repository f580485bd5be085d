#include "require/FileTree.h"

#include "Files.h"

#include <algorithm>
#include <array>
#include <vector>

namespace kalua::cli {

namespace fs = std::filesystem;

namespace {

constexpr std::array kExtensions = {".luau", ".lua"};

fs::file_type typeOf(const Path& path) {
    std::error_code unreadable;
    return fs::status(path, unreadable).type();
}

bool isFile(const Path& path) {
    return typeOf(path) == fs::file_type::regular;
}

/// Without `.`, inner `..` or a final slash, so that a module has one spelling.
Path normal(const Path& path) {
    Path result = path.lexically_normal();
    return result.has_filename() ? result : result.parent_path();
}

bool isRoot(const Path& folder) {
    return !normal(fs::absolute(folder)).has_relative_path();
}

std::vector<Path> filesNamed(const Path& stem) {
    std::vector<Path> files;
    for (const char* extension : kExtensions)
        if (Path file = stem.string() + extension; isFile(file))
            files.push_back(std::move(file));
    return files;
}

/// The files beside a module's folder that may hold it. Some belong to the folder they are in.
std::vector<Path> filesBeside(const Path& module) {
    bool isReserved = module.filename() == "init" || module.filename() == ".config";
    return isReserved ? std::vector<Path>() : filesNamed(module);
}

Path moduleOfFile(const Path& file) {
    return normal(file.stem() == "init" ? file / ".." : Path(file).replace_extension());
}

} // namespace

std::optional<Path> fileOfModule(const Path& module) {
    for (const std::vector<Path>& files : {filesNamed(module / "init"), filesBeside(module)})
        if (!files.empty())
            return files.front();
    return std::nullopt;
}

void FileTree::reset(const Path& requirerFile) {
    requirerFile_ = requirerFile;
    cursor_ = moduleOfFile(requirerFile);
}

luarequire_NavigateResult FileTree::jumpTo(std::string absolutePath) {
    std::ranges::replace(absolutePath, '\\', '/');
    cursor_ = normal(absolutePath);
    const bool exists = cursor_.has_root_directory() &&
                        (typeOf(cursor_) == fs::file_type::directory || fileOfModule(cursor_));
    return exists ? NAVIGATE_SUCCESS : NAVIGATE_NOT_FOUND;
}

luarequire_NavigateResult FileTree::toParent() {
    if (isRoot(cursor_))
        return NAVIGATE_NOT_FOUND;
    cursor_ = normal(cursor_ / "..");
    return NAVIGATE_SUCCESS;
}

luarequire_NavigateResult FileTree::toChild(const char* name) {
    cursor_ = normal(cursor_ / Path(name));
    size_t meanings = filesBeside(cursor_).size();
    if (typeOf(cursor_) == fs::file_type::directory)
        meanings += std::max<size_t>(1, filesNamed(cursor_ / "init").size());
    if (meanings == 0)
        return NAVIGATE_NOT_FOUND;
    return meanings == 1 ? NAVIGATE_SUCCESS : NAVIGATE_AMBIGUOUS;
}

std::optional<Path> FileTree::file() const {
    // A file and a folder may share a name. Only the file can be what `@self` means.
    if (cursor_ == moduleOfFile(requirerFile_) && isFile(requirerFile_))
        return requirerFile_;
    return fileOfModule(cursor_);
}

const FileTree::Config& FileTree::config() {
    if (auto known = configByFolder_.find(cursor_); known != configByFolder_.end())
        return known->second;

    const Path luaurc = cursor_ / ".luaurc";
    const Path script = cursor_ / ".config.luau";
    Config config;
    if (isFile(luaurc) && isFile(script))
        config = {CONFIG_AMBIGUOUS};
    else if (isFile(luaurc))
        config = {CONFIG_PRESENT_JSON, luaurc, readText(luaurc)};
    else if (isFile(script))
        config = {CONFIG_PRESENT_LUAU, script, sourceFrom(readBytes(script))};
    return configByFolder_.emplace(cursor_, std::move(config)).first->second;
}

} // namespace kalua::cli
