#include "Project.h"

#include <cstdlib>

#include <sys/wait.h>

namespace kalua::test {

TEST_CASE_METHOD(Project, "--perf names each piece of native code") {
    write("main.luau", "local function inner() end inner()");
    // The command replaces the shell, and so has its process id.
    REQUIRE(std::system(("echo $$ >'" + (folder / "id").string() + "'; " +
                         command("--perf --jit=eager main.luau"))
                            .c_str()) == 0);
    const std::string map = "/tmp/perf-" + std::to_string(std::stoi(read("id"))) + ".map";
    const std::string text = read(map);
    std::filesystem::remove(map);
    CHECK_THAT(text, Catch::Matches("[0-9a-f]+ [0-9a-f]+ ./main.luau\n"
                                    "[0-9a-f]+ [0-9a-f]+ ./main.luau/inner\n"));
}

TEST_CASE_METHOD(Project, "A full disk is an error") {
    const int status = std::system(command("-e 'print(1)' >/dev/full 2>errors").c_str());
    CHECK((WIFEXITED(status) && WEXITSTATUS(status) == 1));
    CHECK(read("errors") == "kalua: cannot write to standard output\n");
}

} // namespace kalua::test
