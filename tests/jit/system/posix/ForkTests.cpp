#include "Native.h"

#include <sys/wait.h>
#include <unistd.h>

JIT_TEST("both sides of a fork go on compiling and running") {
    runNative("function before(x) return x + 1 end before(0)");
    // Each side puts other code at the same address, and runs it after the other has done so.
    const auto compileOwn = [&](const std::string& factor) {
        return runNative("function own(x) return before(x) * " + factor + " end return own(1)");
    };
    std::array<int, 2> parentIsDone{};
    REQUIRE(pipe(parentIsDone.data()) == 0);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        const bool isRight = compileOwn("3") == "6";
        close(parentIsDone[1]);
        char none = 0;
        _exit(isRight && read(parentIsDone[0], &none, 1) == 0 && run("return own(2)") == "9" ? 0
                                                                                             : 1);
    }
    CHECK(compileOwn("5") == "10");
    close(parentIsDone[0]);
    close(parentIsDone[1]);
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(run("return own(2)") == "15");
    CHECK(rowOf(report(), "own").asmCount > 0);
}
