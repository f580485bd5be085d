#pragma once

#include "support/Files.h"
#include "support/system/Processes.h"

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

    void write(const std::string& name, const std::string& content) const;
    std::string read(const std::string& name) const;
    bool has(const std::string& name) const { return exists(folder / pathOf(name)); }

    /// `arguments` are split at spaces, but not within single quotes.
    Outcome kalua(const std::string& arguments, const std::string& input = "") const {
        return kalua(arguments, input, surroundings());
    }
    Outcome kalua(const std::string& arguments, const std::string& input,
                  const Surroundings& around) const;
    /// This folder, which is also the home, and files beside it for the streams.
    Surroundings surroundings() const;

    /// The standard output of a call that must succeed and print no error.
    std::string outputOf(const std::string& arguments, const std::string& input = "") const;

    /// The standard error of a call that must end with `status`.
    std::string errorsOf(const std::string& arguments, int status = 1,
                         const std::string& input = "") const;

    /// Saves `source` as main.luau and gives `outputOf` it.
    std::string run(const std::string& source, const std::string& flags = "") const;

    /// For a POSIX shell, what starts `kalua` in this folder, which is also its home.
    std::string command(const std::string& arguments) const;

    TemporaryFolder root;
    std::filesystem::path folder = root / "project";
};

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;

} // namespace kalua::test
