#define CATCH_CONFIG_RUNNER
#include "support/system/Processes.h"

#include <catch2/catch.hpp>

int main(int count, char** words) {
    kalua::test::serveErrand();
    return Catch::Session().run(count, words);
}
