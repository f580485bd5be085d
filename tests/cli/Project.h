#pragma once

#include <catch2/catch.hpp>

#include <filesystem>
#include <string>

namespace kalua::test {

struct Outcome {
    int status = 0;
    std::string output;
    std::string errors;
};

/// A temporary folder, in which the real `kalua` runs as a user would run it.
class Project {
public:
    Project();
    ~Project();
    Project(const Project&) = delete;
    Project& operator=(const Project&) = delete;

    void write(const std::string& name, const std::string& content) const;
    std::string read(const std::string& name) const;
    bool has(const std::string& name) const { return exists(folder / name); }

    /// `arguments` go through the shell.
    Outcome kalua(const std::string& arguments, const std::string& input = "") const;

    /// The standard output of a call that must succeed and print no error.
    std::string outputOf(const std::string& arguments, const std::string& input = "") const;

    /// The standard error of a call that must end with `status`.
    std::string errorsOf(const std::string& arguments, int status = 1,
                         const std::string& input = "") const;

    /// Saves `source` as main.luau and gives `outputOf` it.
    std::string run(const std::string& source, const std::string& flags = "") const;

    /// The shell command that starts `kalua` in this folder, which is also its home.
    std::string command(const std::string& arguments) const;

    std::filesystem::path root;
    std::filesystem::path folder;
};

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;

} // namespace kalua::test
