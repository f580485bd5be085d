// The limits of docs/limits.md that are met at run time, each from both sides where that is cheap.
#include "Fixture.h"

using Catch::Contains;

STATE_TEST("strings, buffers and arrays past their limits are refused before memory is taken") {
    memory.limit = size_t{16} << 20;
    CHECK_THAT(run("string.rep('x', 2^30 + 1)"), Contains("resulting string too large"));
    CHECK_THAT(run("string.rep('x', 2^30)"), Contains("not enough memory"));
    CHECK_THAT(run("buffer.create(2^30 + 1)"), Contains("too big"));
    CHECK_THAT(run("buffer.create(2^30)"), Contains("not enough memory"));
    CHECK_THAT(run("table.create(2^26 + 1)"), Contains("table overflow"));
    CHECK_THAT(run("table.create(2^26)"), Contains("not enough memory"));
}

TEST_CASE_METHOD(Fixture, "a full array refuses one more item, and keeps its length", "[long]") {
    run("list = table.create(2^26, true)");
    CHECK_THAT(run("list[2^26 + 1] = true"), Contains("table overflow"));
    CHECK_THAT(run("table.insert(list, true)"), Contains("table overflow"));
    CHECK(run("return #list == 2^26, list[2^26 + 1]") == "true nil");
}

STATE_TEST("a library function gives fewer than 8,000 results") {
    CHECK(run("return select('#', table.unpack({}, 1, 7990))") == "7990");
    CHECK_THAT(run("table.unpack({}, 1, 8001)"), Contains("too many results"));
    CHECK_THAT(run("string.rep('x', 8001):byte(1, -1)"), Contains("string slice too long"));
}

STATE_TEST("patterns have limits on captures and on pending choices") {
    CHECK(run("return select('#', string.match('', string.rep('()', 32)))") == "32");
    CHECK_THAT(run("string.match('', string.rep('()', 33))"), Contains("too many captures"));
    CHECK(run("return #string.match(string.rep('a', 190), string.rep('a?', 190))") == "190");
    CHECK_THAT(run("string.match(string.rep('a', 210), string.rep('a?', 210))"),
               Contains("pattern too complex"));
}

STATE_TEST("a chain of __index tables has a limit") {
    run(R"(function chain(length)
               local object = {key = "found"}
               for _ = 2, length do object = setmetatable({}, {__index = object}) end
               return object.key
           end)");
    CHECK(run("return chain(100)") == "found");
    CHECK_THAT(run("return chain(101)"), Contains("'__index' chain too long"));
}

STATE_TEST("no bits from a buffer or from string.unpack are taken for anything but a number") {
    CHECK(run(R"(
        local bytes, numbers = buffer.create(8), 0
        for top = 0, 0xFFFF do
            buffer.writeu32(bytes, 0, 0x12345678)
            buffer.writeu32(bytes, 4, top * 0x10000 + 1)
            local text = buffer.tostring(bytes)
            for _, value in {buffer.readf64(bytes, 0), buffer.readf32(bytes, 4),
                             string.unpack("d", text), (string.unpack("f", text, 5))} do
                numbers += if type(value) == "number" then 1 else 0
            end
        end
        return numbers / 0x10000)") == "4");
}
