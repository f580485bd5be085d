#include "Project.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include <sys/wait.h>

namespace kalua::test {

Project::Project() {
    std::string pattern = std::filesystem::temp_directory_path() / "kalua-test-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    root = pattern;
    folder = root / "project";
    create_directory(folder);
}

Project::~Project() {
    std::error_code ignored;
    remove_all(root, ignored);
}

void Project::write(const std::string& name, const std::string& content) const {
    create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << content;
}

std::string Project::read(const std::string& name) const {
    INFO(name);
    REQUIRE(has(name));
    return (std::ostringstream() << std::ifstream(folder / name, std::ios::binary).rdbuf()).str();
}

std::string Project::command(const std::string& arguments) const {
    return "cd '" + folder.string() + "' && HOME=$PWD exec " KALUA_COMMAND " " + arguments;
}

Outcome Project::kalua(const std::string& arguments, const std::string& input) const {
    write("../input", input);
    // The limit on CPU time ends a run that would never end.
    int status = std::system(
        ("ulimit -t 120; " + command("<../input >../output 2>../errors " + arguments)).c_str());
    INFO("kalua " << arguments << "\n" << read("../errors"));
    REQUIRE(WIFEXITED(status));
    return {WEXITSTATUS(status), read("../output"), read("../errors")};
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
