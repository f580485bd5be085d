// Safepoint tables, as a collector and a deoptimizer read them.
#include "Compile.h"
#include "ir/Parser.h"
#include "runtime/SafepointEncoding.h"

#include <catch2/catch.hpp>

using namespace kalua::backend;
using Kind = ValueLocation::Kind;

namespace {

std::vector<Type> typesIn(const LocationList& list) {
    std::vector<Type> types;
    for (const ValueLocation& location : list)
        types.push_back(location.type);
    return types;
}

} // namespace

TEST_CASE("every location survives its encoding") {
    std::vector<ValueLocation> locations;
    for (const Type type :
         {Type::I32, Type::I64, Type::Tagged, Type::Ref, Type::F32, Type::F64, Type::V128}) {
        for (uint64_t place = 0; place < 200; ++place) {
            const uint64_t bits = std::rotr(place - 100, static_cast<int>(place));
            locations.insert(locations.end(), {{Kind::Register, type, place % 32},
                                               {Kind::Frame, type, place * 8},
                                               {Kind::Constant, type, bits},
                                               {Kind::Address, type, bits}});
        }
    }
    std::vector<uint8_t> bytes;
    for (const ValueLocation& location : locations)
        safepoint_encoding::writeLocation(bytes, location);
    const uint8_t* next = bytes.data();
    CHECK(std::ranges::all_of(locations, [&](const ValueLocation& written) {
        const ValueLocation read = safepoint_encoding::readLocation(next);
        return read.kind == written.kind && read.type == written.type &&
               read.payload == written.payload;
    }));
    CHECK(next == bytes.data() + bytes.size());
}

TEST_CASE("the roots are the live references, in the state or not, and checks share an exit") {
    const std::unique_ptr<Function> function = parse(R"(function "f"(ref, i32) -> tagged managed {
entry:
  %object = parameter ref index=0
  %count = parameter i32 index=1
  %field = load tagged %object
  %flag = load i32 %object offset=8
  s0 = state tagged:-1, %count, %field, address:ref:0x1000
  guard %count id=1 state=s0
  guard %flag id=1 state=s0
  coldcall id=2 state=s0
  return %object
})");
    const Target target = GENERATE(Target::X64, Target::A64);
    const CompileResult result = compile(*function, {.target = target, .verify = true});
    REQUIRE(result.safepoints.size() == 2);
    const Safepoint call = result.safepoints[0];
    const Safepoint exit = result.safepoints[1];
    CHECK(call.id == 2);
    CHECK(typesIn(call.state) == std::vector{Type::Tagged, Type::I32, Type::Tagged, Type::Ref});
    CHECK(typesIn(call.roots) == std::vector{Type::Tagged, Type::Ref});
    CHECK(typesIn(exit.state) == typesIn(call.state));
    CHECK(typesIn(exit.roots) == std::vector{Type::Tagged});
}
