// The search for plain text that systems other than Linux use.
#include "system/Search.h"

#include <catch2/catch.hpp>

#include <random>

using kalua::vm::system::searchByHash;

TEST_CASE("the rolling hash finds the first match, as std::string does") {
    std::mt19937 random(1);
    const auto word = [&](size_t size) {
        std::string text;
        while (text.size() < size)
            text += "a\0\xff"[random() % 3];
        return text;
    };
    for (int round = 0; round < 5000; ++round) {
        const std::string text = word(random() % 60);
        const std::string wanted = word(1 + random() % 5);
        REQUIRE(searchByHash(text, wanted) == text.find(wanted));
    }
}

TEST_CASE("the rolling hash passes over millions of near matches") {
    const std::string wanted = std::string(2'000'000, 'a') + 'b';
    CHECK(searchByHash(std::string(2'000'000, 'a') + wanted, wanted) == 2'000'000);
}
