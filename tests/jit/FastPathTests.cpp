// Holds each fast path's IR to its twin in C++, on tables in every state that a path tells apart.
// The IR may refuse more. Where it accepts, it must do the same.
#include "execution/Operations.h"
#include "feedback/FieldCaches.h"
#include "graph/FastPaths.h"
#include "lower/Routines.h"
#include "reference/Interpreter.h"
#include "vm/Fixture.h"

namespace {

using namespace kalua;
using namespace kalua::jit;
using vm::Value;

constexpr std::string_view kTables = R"(
    local Class = { x = "inherited" }
    local function with(metatable) return setmetatable({ 1, 2, y = 1 }, metatable) end
    local function act() return 7 end
    local holey, roomy, grown, hashed = { 1, 2, 3, 4 }, table.create(8), {}, { 1, y = 1 }
    holey[2], roomy[1], hashed[0.5] = nil, 1, true
    grown.y = 1 grown.z = 2 grown.w = 3
    local cleared = { x = 1, y = 2 }
    cleared.x = nil
    return {}, { x = 1 }, { y = 1, x = 2 }, { 1, 2, 3 }, holey, roomy, grown, hashed, cleared,
        table.freeze({ 1, x = 1 }), with({ __index = Class }), with({ __index = act }),
        with({ __newindex = act }), with({ __len = act }), with({ __eq = act }), with({}),
        setmetatable({ x = 1 }, { __newindex = act }))";

constexpr std::string_view kOthers = R"(
    return nil, true, false, "short", string.rep("long", 80), string.rep("long", 80), print,
        string.rep("long", 79) .. tostring("lo") .. tostring("ng"),
        buffer.create(1), vector.create(1, 2, 3), vector.create(1, 2, 3), newproxy(),
        coroutine.create(print), integer.create(1), integer.create(2^52), integer.create(2^52))";

struct Paths : Fixture {
    vm::Global& global = *L->global;
    vm::String* name = vm::newString(L, "x");
    int accepted = 0;
    int refused = 0;

    Paths() { lua_gc(L, LUA_GCSTOP, 0); }

    std::vector<Value> valuesOf(std::string_view source) {
        const int before = lua_gettop(L);
        load(L, source);
        lua_call(L, 0, LUA_MULTRET);
        return {L->base + before, L->top};
    }

    std::vector<vm::Table*> freshTables() {
        std::vector<vm::Table*> tables;
        for (const Value value : valuesOf(kTables))
            tables.push_back(value.asTable());
        lua_settop(L, 0);
        return tables;
    }

    /// The bits that `path` gives, or nothing if it refuses.
    std::optional<uint64_t> run(const std::function<Ssa(VmBuilder&, const Require&)>& path) {
        backend::Function function("path", backend::Convention::Managed, {}, Type::I64);
        NativeCode code;
        VmBuilder ir(function, code);
        const BlockId refusal = ir.newColdBlock();
        const Ssa result = path(ir, [&](Ssa condition) {
            const BlockId next = ir.newBlock();
            ir.branch(condition, next, refusal);
            ir.setBlock(next);
        });
        ir.ret(result);
        ir.setBlock(refusal);
        ir.ret(ir.word(Value::kAbsent));
        const uint64_t bits = backend::interpret(function, {}, {.context = L, .global = &global});
        ++(bits == Value::kAbsent ? refused : accepted);
        return bits == Value::kAbsent ? std::nullopt : std::optional(bits);
    }

    void checkBothWays() const {
        CHECK(accepted > 0);
        CHECK(refused > 0);
    }
};

Ssa addressOf(VmBuilder& ir, const void* pointer) {
    return ir.address(pointer, Type::Ref);
}

Ssa loadFinal(VmBuilder& ir, Ssa table, Ssa cache, const Require& require) {
    const Ssa shape = ir.shapeOf(table);
    const Ssa value =
        ir.load(Type::I64, requireCachedField(ir, table, shape, cache, alias::kItems, require));
    require(isFinal(ir, value, cache));
    return value;
}

} // namespace

#define PATH_TEST(name) TEST_CASE_METHOD(Paths, "the fast path " name)

PATH_TEST("of a field's load agrees with the site's cache, and with the shared one") {
    const std::vector<vm::Table*> tables = freshTables();
    for (vm::Table* seen : tables) {
        vm::FieldSite site{};
        site.name = name;
        vm::tryLoadField(global, Value::of(seen), site);
        for (vm::Table* table : tables) {
            const auto own = run([&](VmBuilder& ir, const Require& require) {
                return loadFinal(ir, addressOf(ir, table), ir.address(&site), require);
            });
            const bool hits = site.shape == table->shape && site.load(table) != site.retryOn;
            REQUIRE(own.has_value() == hits);
            if (hits)
                CHECK(*own == vm::getIndexed(L, Value::of(table), Value::of(name)).bits);

            const auto shared = run([&](VmBuilder& ir, const Require& require) {
                return requireSharedLoad(ir, ir.address(table->shape), ir.address(name), require);
            });
            const vm::FieldCache& cache = vm::sharedLoadOf(global, table->shape, name);
            REQUIRE(shared.has_value() == (cache.name == name));
            CHECK((!shared || *shared == reinterpret_cast<uintptr_t>(&cache)));
        }
        vm::invalidateDependents(global); // the site is about to go
    }
    checkBothWays();
}

PATH_TEST("of a field's store agrees with storeCached") {
    const Value stored = Value::number(42);
    const size_t count = freshTables().size();
    for (size_t seen = 0; seen < count; ++seen) {
        vm::FieldSite site{};
        site.name = name;
        vm::tryStoreField(L, Value::of(freshTables()[seen]), site, stored);
        const std::vector<vm::Table*> tables = freshTables();
        const std::vector<vm::Table*> twins = freshTables();
        for (size_t index = 0; index < count; ++index) {
            const vm::Shape* before = tables[index]->shape;
            const auto done = run([&](VmBuilder& ir, const Require& require) {
                const Ssa table = addressOf(ir, tables[index]);
                const auto noHandler = [&] {
                    requireNoMetamethod(ir, table, vm::Metamethod::NewIndex, require);
                };
                ir.store(prepareCachedStore(ir, table, ir.address(&site), alias::kItems, noHandler,
                                            require),
                         ir.tagged(stored));
                return ir.word(0);
            });
            if (!done) {
                CHECK(tables[index]->shape == before);
                continue;
            }
            REQUIRE(twins[index]->shape == site.shape);
            REQUIRE(vm::storeCached(L, twins[index], site, stored));
            CHECK(tables[index]->shape == twins[index]->shape);
            CHECK(vm::rawGetField(global, tables[index], name) == stored);
        }
    }
    checkBothWays();
}

PATH_TEST("of a hash part's entry agrees with rawGet") {
    for (vm::Table* table : freshTables()) {
        for (const int entry : {0, 1, 7, -1}) {
            const auto read = [&](auto part) {
                return run([&](VmBuilder& ir, const Require& require) {
                    const Ssa hash = ir.hashPartOf(addressOf(ir, table));
                    const Ssa index = requireHashEntry(ir, hash, ir.i32(entry), require);
                    return ir.load(Type::I64, part(hash, index, alias::kItems));
                });
            };
            if (const auto key = read(keyAt))
                CHECK(read(valueAt) == vm::rawGet(global, table, Value{*key}).bits);
        }
    }
    checkBothWays();
}

PATH_TEST("of a search for a name agrees with rawGetField") {
    lua_checkstack(L, 100);
    std::vector<vm::Table*> tables = freshTables();
    for (const Value table : valuesOf(R"(
            local function filled(t, count)
                for i = 1, count do t["k" .. i] = i end
                t.k2 = nil
                return t
            end
            return filled({}, 5), filled({}, 30), filled({}, 300), filled({ [true] = 1 }, 9))"))
        tables.push_back(table.asTable());
    const Search search{GENERATE(true, false), true, GENERATE(true, false)};
    for (const Search parts : {search, Search{true, false, search.provesMissing}}) {
        for (vm::Table* table : tables) {
            for (const char* text :
                 {"x", "y", "w", "k1", "k2", "k3", "k9", "k29", "k299", "none"}) {
                vm::String* key = vm::newString(L, text);
                const auto value = run([&](VmBuilder& ir, const Require& require) {
                    const auto found = [&](const backend::Memory& place) {
                        ir.ret(ir.load(Type::I64, place));
                    };
                    searchName(ir, addressOf(ir, table), addressOf(ir, key), parts, alias::kItems,
                               found, require);
                    if (!parts.provesMissing)
                        ir.setBlock(ir.newColdBlock());
                    return ir.tagged(Value::nil());
                });
                if (value)
                    CHECK(*value == vm::rawGetField(global, table, key).bits);
            }
        }
    }
    checkBothWays();
}

PATH_TEST("of an import gives the site's value for its environment alone") {
    const std::vector<vm::Table*> tables = freshTables();
    vm::ImportSite site{};
    site.environment = tables[0];
    site.value = Value::number(5);
    for (vm::Table* environment : tables) {
        const auto value = run([&](VmBuilder& ir, const Require& require) {
            return ir.load(Type::I64, requireCachedImport(ir, ir.address(&site),
                                                          addressOf(ir, environment), require));
        });
        CHECK(value == (environment == tables[0] ? std::optional(site.value.bits) : std::nullopt));
    }
    checkBothWays();
}

PATH_TEST("of an item's load agrees with rawGet") {
    for (vm::Table* table : freshTables()) {
        for (const double key : {-1.0, -0.0, 0.5, 1.0, 1.5, 2.0, 4.0, 9.0, 0x1p32 + 1, 0.0 / 0.0}) {
            const auto item = run([&](VmBuilder& ir, const Require& require) {
                const Ssa index = requireWhole(ir, ir.f64(key), require);
                return ir.load(Type::I64, requireItem(ir, addressOf(ir, table), index, require));
            });
            if (item)
                CHECK(*item == vm::rawGet(global, table, Value::canonical(key)).bits);
        }
    }
    checkBothWays();
}

PATH_TEST("of appending agrees with canAppend") {
    for (const Value item : {Value::number(1), Value::nil()}) {
        for (vm::Table* table : freshTables()) {
            const uint32_t end = table->arrayEnd;
            const bool fits = vm::canAppend(table) && !item.isNil();
            const auto done = run([&](VmBuilder& ir, const Require& require) {
                extendArray(ir, addressOf(ir, table), ir.word(end), Operand::boxed(ir.tagged(item)),
                            require);
                return ir.word(0);
            });
            CHECK(done.has_value() == fits);
            CHECK(table->arrayEnd == end + (fits ? 1 : 0));
            table->arrayEnd = end;
        }
    }
    checkBothWays();
}

PATH_TEST("of a length agrees with the operator") {
    for (vm::Table* table : freshTables()) {
        const auto length = run([&](VmBuilder& ir, const Require& require) {
            requireNoMetamethod(ir, addressOf(ir, table), vm::Metamethod::Len, require);
            return requireLength(ir, addressOf(ir, table), require);
        });
        if (length)
            CHECK(static_cast<double>(*length) == vm::length(L, Value::of(table)).asNumber());
    }
    checkBothWays();
}

PATH_TEST("of equality agrees with the operator") {
    lua_checkstack(L, 100);
    std::vector<Value> values = valuesOf(kOthers);
    std::ranges::copy(valuesOf(kTables), std::back_inserter(values));
    for (const Value a : values) {
        const auto isPlain = run([&](VmBuilder& ir, const Require& require) {
            requireIdentity(ir, Operand::boxed(ir.tagged(a)), true, require);
            return ir.word(0);
        });
        for (const Value b : values)
            if (isPlain)
                CHECK(vm::equal(L, a, b) == (a == b));
    }
    checkBothWays();
}

PATH_TEST("of the write barrier has work where writeBarrier has") {
    lua_checkstack(L, 100);
    vm::Table* old = valuesOf("return {}")[0].asTable();
    lua_gc(L, LUA_GCCOLLECT, 0);
    lua_gc(L, LUA_GCSTOP, 0);
    vm::Table* young = valuesOf("return {}")[0].asTable();
    for (vm::Table* owner : {old, young}) {
        for (const Value value : valuesOf(kOthers)) {
            const auto hasWork = run([&](VmBuilder& ir, const Require& require) {
                require(isClean(ir, addressOf(ir, owner)));
                require(mayBeObject(ir, ir.tagged(value)));
                return ir.word(0);
            });
            const bool isOwnerClean = (owner->flags & vm::flag::kClean) != 0;
            // The IR's one comparison also lets nil and the booleans through.
            const bool isSpare = value.isNil() || value.isBoolean();
            CHECK(hasWork.has_value() == (isOwnerClean && (value.isObject() || isSpare)));
        }
    }
    checkBothWays();
}

PATH_TEST("of a poll agrees with isPollDue") {
    for (const bool hasInterrupt : {false, true}) {
        for (const bool isCollectionDue : {true, false}) {
            lua_callbacks(L)->interrupt = hasInterrupt ? +[](lua_State*, int) {} : nullptr;
            global.heap.collectionDue = isCollectionDue ? 1 : 0;
            const auto isDue = run([&](VmBuilder& ir, const Require& require) {
                require(ir.isSet(isPollDue(ir, true)));
                return ir.word(0);
            });
            CHECK(isDue.has_value() == vm::isPollDue(L));
        }
    }
    checkBothWays();
}

TEST_CASE("every routine compiles without a frame, for every target") {
    for (const Target target : {Target::X64, Target::A64}) {
        for (const Cpu cpu : {Cpu::Baseline, Cpu::Modern}) {
            for (const Routine routine : kRoutines) {
                const backend::CompileResult result =
                    backend::compile(*buildRoutine(routine), {.target = target,
                                                              .cpu = cpu,
                                                              .optimize = false,
                                                              .verify = true,
                                                              .layout = kManagedLayout});
                CAPTURE(target, cpu, routine);
                CHECK(result.stats.skipped.empty());
            }
        }
    }
}
