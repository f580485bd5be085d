#include "require/Resolver.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace kalua::cli {

namespace fs = std::filesystem;

namespace {

constexpr std::array kExtensions = {".luau", ".lua"};

fs::file_type typeOf(const fs::path& path) {
    std::error_code unreadable;
    return fs::status(path, unreadable).type();
}

bool isFile(const fs::path& path) {
    return typeOf(path) == fs::file_type::regular;
}

/// Without `.`, inner `..` or a final slash, so that a module has one spelling.
fs::path normal(const fs::path& path) {
    fs::path result = path.lexically_normal();
    return result.has_filename() ? result : result.parent_path();
}

bool isRoot(const fs::path& folder) {
    return !normal(fs::absolute(folder)).has_relative_path();
}

std::vector<fs::path> filesNamed(const fs::path& stem) {
    std::vector<fs::path> files;
    for (const char* extension : kExtensions)
        if (fs::path file = stem.string() + extension; isFile(file))
            files.push_back(std::move(file));
    return files;
}

/// The files beside a module's folder that may hold it. Some belong to the folder they are in.
std::vector<fs::path> filesBeside(const fs::path& module) {
    bool isReserved = module.filename() == "init" || module.filename() == ".config";
    return isReserved ? std::vector<fs::path>() : filesNamed(module);
}

fs::path moduleOfFile(const fs::path& file) {
    return normal(file.stem() == "init" ? file / ".." : fs::path(file).replace_extension());
}

fs::path childOf(const fs::path& parent, const std::string& name) {
    fs::path child = normal(parent / name);
    size_t meanings = filesBeside(child).size();
    if (typeOf(child) == fs::file_type::directory)
        meanings += std::max<size_t>(1, filesNamed(child / "init").size());
    if (meanings != 1)
        throw std::runtime_error("could not resolve child component \"" + name + "\"" +
                                 (meanings > 1 ? " (ambiguous)" : ""));
    return child;
}

fs::path walk(fs::path module, const fs::path& steps) {
    for (const fs::path& step : steps) {
        if (step == "..") {
            if (isRoot(module))
                throw std::runtime_error("could not get parent of component \"..\"");
            module = normal(module / "..");
        } else if (!step.empty() && step != ".") {
            module = childOf(module, step.string());
        }
    }
    return module;
}

/// Splits "@name/rest" into "name" and "./rest".
std::pair<std::string, std::string> splitAlias(const std::string& request) {
    size_t slash = std::min(request.find('/'), request.size());
    return {aliasKey(request.substr(1, slash - 1)), "." + request.substr(slash)};
}

std::string withForwardSlashes(std::string path) {
    std::replace(path.begin(), path.end(), '\\', '/');
    return path;
}

bool hasValidPrefix(const std::string& request) {
    return request.starts_with("./") || request.starts_with("../") || request.starts_with('@');
}

} // namespace

std::optional<fs::path> fileOfModule(const fs::path& module) {
    for (const std::vector<fs::path>& files : {filesNamed(module / "init"), filesBeside(module)})
        if (!files.empty())
            return files.front();
    return std::nullopt;
}

fs::path Resolver::resolve(const Path& requirerFile, std::string request) {
    request = withForwardSlashes(std::move(request));
    if (!hasValidPrefix(request))
        throw std::runtime_error("require path must start with a valid prefix: ./, ../, or @");

    Path requirer = moduleOfFile(requirerFile);
    bool isSelf = request.starts_with('@') && splitAlias(request).first == "self";
    std::vector<std::string> chain;
    Path module = isSelf ? walk(requirer, splitAlias(request).second)
                         : follow(normal(requirer / ".."), request, chain);

    // A file and a folder may share a name. Only the file can be what `@self` means.
    if (module == requirer && isFile(requirerFile))
        return requirerFile;
    if (std::optional<Path> file = fileOfModule(module))
        return *file;
    throw std::runtime_error("no module present at resolved path");
}

fs::path Resolver::follow(const Path& folder, const std::string& request,
                          std::vector<std::string>& chain) {
    if (!request.starts_with('@'))
        return walk(folder, request);
    auto [name, rest] = splitAlias(request);
    return walk(findAlias(folder, name, chain), rest);
}

fs::path Resolver::findAlias(Path folder, const std::string& name,
                             std::vector<std::string>& chain) {
    if (auto first = std::find(chain.begin(), chain.end(), name); first != chain.end()) {
        std::string cycle;
        for (; first != chain.end(); ++first)
            cycle += "@" + *first + " -> ";
        throw std::runtime_error("detected alias cycle (" + cycle + "@" + name + ")");
    }
    chain.push_back(name);

    while (!aliasesOf(folder, name).contains(name)) {
        if (isRoot(folder))
            throw std::runtime_error("@" + name + " is not a valid alias");
        folder = normal(folder / "..");
    }

    std::string value = withForwardSlashes(aliasesOf(folder, name).at(name));
    if (hasValidPrefix(value))
        return follow(folder, value, chain);
    Path target = normal(value);
    if (!target.is_absolute() ||
        (typeOf(target) != fs::file_type::directory && !fileOfModule(target)))
        throw std::runtime_error("could not jump to alias \"" + value + "\"");
    return target;
}

const Aliases& Resolver::aliasesOf(const Path& folder, const std::string& wanted) {
    if (auto known = aliasesByFolder_.find(folder); known != aliasesByFolder_.end())
        return known->second;

    Path luaurc = folder / ".luaurc";
    Path script = folder / ".config.luau";
    if (isFile(luaurc) && isFile(script))
        throw std::runtime_error("could not resolve alias \"" + wanted +
                                 "\" (ambiguous configuration file)");
    Aliases aliases = isFile(luaurc)   ? readLuaurc(luaurc)
                      : isFile(script) ? readConfigScript(script)
                                       : Aliases();
    return aliasesByFolder_.emplace(folder, std::move(aliases)).first->second;
}

} // namespace kalua::cli
