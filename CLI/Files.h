// Reading and writing whole files. Failures are exceptions whose text is ready for the user.
#pragma once

#include "Path.h"

#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace kalua::cli {

/// The file name that stands for standard input.
inline constexpr std::string_view kStandardInput = "-";

std::string readBytes(const Path& path);

/// The file's bytes, less a UTF-8 byte order mark.
std::string readText(const Path& path);

/// Drops a byte order mark, and leaves a `#!` line empty so that line numbers stay right.
std::string sourceFrom(std::string bytes);

/// Readers see the old content or all of the new, never a part.
void writeWhole(const Path& path, std::string_view content);

/// The .luau and .lua files below `folder`, in a fixed order, less hidden files and folders.
std::vector<Path> sourcesIn(const Path& folder);

/// How messages name a file: "./a.luau", "../a.luau", "/a.luau" or "stdin", on Windows too.
std::string displayName(const Path& path);

/// The name to give `luau_load`, such that messages show `displayName(path)`.
std::string chunkName(const Path& path);

/// Writes a line to standard error, after all that is waiting for standard output.
void printError(std::string_view message);

/// Prints a failure of the command itself, as opposed to one of the program that it runs.
void printFailure(const std::exception& error);

} // namespace kalua::cli
