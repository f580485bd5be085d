#include "Project.h"

#include <cstdlib>

#include <sys/wait.h>

namespace kalua::test {

TEST_CASE_METHOD(Project, "A full disk is an error") {
    const int status = std::system(command("-e 'print(1)' >/dev/full 2>errors").c_str());
    CHECK((WIFEXITED(status) && WEXITSTATUS(status) == 1));
    CHECK(read("errors") == "kalua: cannot write to standard output\n");
}

} // namespace kalua::test
