// Each of the translator's and the heap's optimizations applies where it should, is counted, and
// can be switched off without changing a result.
#include "Native.h"

namespace {

struct Case {
    const char* pass;
    const char* counter;
    const char* source;
    const char* result;
};

constexpr Case kCases[] = {
    {"polymorphic-inlining", "inlining.dispatchedCallees",
     "local steps = {function(x) return x + 1 end, function(x) return x + 2 end} "
     "local sum = 0 for i = 1, 2000 do sum = steps[i % 2 + 1](sum) end return sum",
     "3000"},
    {"open-results", "inlining.directReturns",
     "local function find(i) if i % 2 == 0 then return i end return nil, 'odd' end "
     "function relay(i) return find(i) end "
     "local count = 0 for i = 1, 2000 do count += select('#', pcall(relay, i)) end return count",
     "5000"},
    {"open-results", "inlining.expectedResults",
     "local function sign(i) if i > 0 then return 1 elseif i < 0 then return -1 end end "
     "local sum = 0 for i = 1, 2000 do sum += math.abs(sign(i)) end return sum",
     "2000"},
    {"inlining", "inlining.concatHandlers",
     "local path = setmetatable({}, {__concat = function(_, n) return n + 1 end}) "
     "local sum = 0 for i = 1, 2000 do sum = path .. sum end return sum",
     "2000"},
    {"loop-cells", "escape.loopCells",
     "local function each(list, visit) for _, item in list do visit(item) end end "
     "local list, total = {1, 2, 3}, 0 for i = 1, 2000 do "
     "local sum = 0 each(list, function(item) sum += item end) total += sum end return total",
     "12000"},
    {"direct-fields", "fields.direct",
     "function area(box) return box.w * box.h end "
     "local box, sum = {w = 2, h = 3}, 0 for i = 1, 2000 do sum += area(box) end return sum",
     "12000"},
    {"direct-fields", "fields.usualSlot",
     "local all = {{n = 1}, {n = 1, a = 0}, {n = 1, b = 0}, {n = 1, c = 0}, {n = 1, d = 0}} "
     "local sum = 0 for i = 1, 2000 do sum += all[i % 5 + 1].n end return sum",
     "2000"},
    {"key-search", "keys.searches",
     "local sparse, sum = {[1000] = 1, [2000] = 2}, 0 "
     "for i = 1, 2000 do sum += sparse[i % 3 * 1000] or 0 end return sum",
     "2001"},
    {"whole-indices", "keys.wholeIndices",
     "function pair(list, at) return list[at] + list[at + 1] end "
     "local list, sum = {1, 2, 3}, 0 for i = 1, 2000 do sum += pair(list, list[2]) end return sum",
     "10000"},
    {"reciprocal-modulo", "strength.reciprocalModulos",
     "function wrap(x) return x % 7 end "
     "local sum = 0 for i = 1, 2100 do sum += wrap(i + 0.5) end return sum",
     "7350"},
    {"switch-formation", "switches.formed",
     "function step(op) if op == 0 then return 1 elseif op == 1 then return 2 "
     "elseif op == 2 then return 3 elseif op == 3 then return 4 elseif op == 4 then return 5 "
     "elseif op == 5 then return 6 elseif op == 6 then return 7 elseif op == 7 then return 8 end "
     "return 0 end local sum = 0 for i = 1, 2000 do sum += step(i % 20 / 2) end return sum",
     "3600"},
    {"table-sizing", "heap.tableRevisions",
     "local last for i = 1, 20000 do last = {} "
     "if i > 20 then last[1], last[2], last[3] = 1, 2, 3 end end return #last",
     "3"},
    {"nursery-sizing", "heap.enlargedNurseries",
     "local ring = {} for i = 1, 2000000 do ring[i % 20000 + 1] = {i, i, i, i} end return #ring",
     "20000"},
};

} // namespace

JIT_TEST("an optimization is counted, and can be switched off") {
    const Case& given = kCases[GENERATE(range(size_t{0}, std::size(kCases)))];
    const bool isOn = GENERATE(true, false);
    CAPTURE(given.counter, isOn);
    jit.mode = kalua::JitMode::Auto;
    if (!isOn)
        jit.disabledPasses = {given.pass};
    CHECK(runNative(given.source) == given.result);
    CHECK((report().counters.at(given.counter) != 0) == isOn);
}

JIT_TEST("a shortcut that fails is dropped from its whole function at once") {
    jit.mode = kalua::JitMode::Auto;
    jit.disabledPasses = {"inlining"};
    const std::string step = GENERATE("sum += items[far + # - far] ", "sum += (# - far) % 3 ");
    runNative("function total(items, far) local sum = 0 " + numbered(step, 20) +
              "return sum end local items = table.create(20, 1) "
              "for i = 1, 50000 do total(items, 2 ^ 40) end");
    const std::vector<kalua::FunctionStats> versions = versionsOf(report(), "total");
    REQUIRE(versions.size() == 2);
    CHECK(versions.back().exits.empty());
}

JIT_TEST("a table that outgrows its cell ends direct access to its shape, with a remark") {
    jit.mode = kalua::JitMode::Auto;
    jit.recordRemarks = true;
    CHECK(runNative("function third(t) return t.c end local whole, sum = {a = 1, b = 2, c = 3}, 0 "
                    "for i = 1, 2000 do sum += third(whole) end "
                    "local grown = table.clone({a = 1, b = 2}) grown.c = 4 "
                    "for i = 1, 2000 do sum += third(grown) end return sum") == "14000");
    const kalua::JitReport result = report();
    CHECK(result.counters.at("fields.indirect") != 0);
    CHECK(std::ranges::any_of(result.remarks, [](const kalua::Remark& remark) {
        return remark.message.starts_with("`t.c` now goes through a pointer");
    }));
}
