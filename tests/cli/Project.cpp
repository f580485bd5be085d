#include "Project.h"

#include <optional>
#include <utility>

namespace kalua::test {

namespace {

/// Anything else that a shell would interpret must be quoted, so that none is taken to work.
void splitInto(Words& words, const std::string& arguments) {
    std::optional<std::string> word;
    bool isQuoted = false;
    for (const char letter : arguments + ' ') {
        if (letter == ' ' && !isQuoted) {
            if (word)
                words.push_back(*std::exchange(word, std::nullopt));
            continue;
        }
        if (!isQuoted && std::string_view("\"\\$*?<>|&;").find(letter) != std::string_view::npos)
            FAIL(letter << " is not quoted in " << arguments);
        isQuoted ^= letter == '\'';
        word = word.value_or("") + (letter == '\'' ? "" : std::string(1, letter));
    }
    REQUIRE_FALSE(isQuoted);
}

} // namespace

Project::Project() {
    create_directory(folder);
}

void Project::write(const std::string& name, const std::string& content) const {
    create_directories((folder / pathOf(name)).parent_path());
    writeFile(folder / pathOf(name), content);
}

std::string Project::read(const std::string& name) const {
    return readFile(folder / pathOf(name));
}

std::string Project::command(const std::string& arguments) const {
    std::string line = "cd '" + nameOf(folder) + "' && HOME=$PWD exec ";
    for (const std::string& word : commandFor(KALUA_COMMAND))
        line += "'" + word + "' ";
    return line + arguments;
}

Surroundings Project::surroundings() const {
    return {.folder = folder,
            .home = folder,
            .input = root / "input",
            .output = root / "output",
            .errors = root / "errors",
            .limit = std::chrono::minutes(5)};
}

Outcome Project::kalua(const std::string& arguments, const std::string& input,
                       const Surroundings& around) const {
    writeFile(around.input, input);
    Words words = commandFor(KALUA_COMMAND);
    splitInto(words, arguments);
    const Ending ending = runProgram(words, around);
    const std::string errors = readFile(around.errors);
    INFO("kalua " << arguments << "\n" << errors << ending.cause);
    REQUIRE(ending.cause.empty());
    return {ending.status, readFile(around.output), errors};
}

std::string Project::outputOf(const std::string& arguments, const std::string& input) const {
    Outcome outcome = kalua(arguments, input);
    INFO("kalua " << arguments << "\n" << outcome.errors);
    CHECK(outcome.errors.empty());
    CHECK(outcome.status == 0);
    return outcome.output;
}

std::string Project::errorsOf(const std::string& arguments, int status,
                              const std::string& input) const {
    Outcome outcome = kalua(arguments, input);
    INFO("kalua " << arguments << "\n" << outcome.errors);
    CHECK(outcome.status == status);
    return outcome.errors;
}

std::string Project::run(const std::string& source, const std::string& flags) const {
    write("main.luau", source);
    return outputOf("main.luau " + flags);
}

} // namespace kalua::test
