// Builtins in line. In either mode, the name in the source is a hint that is checked once, and so
// are the types of the arguments: a failure leaves for the interpreter, and the next version makes
// a call. BuiltinNumbers.cpp has those that compute.
#include "runtime/Operations.h"
#include "translate/Translator.h"

namespace kalua::jit {

using vm::Builtin;

constexpr int kMostInlineBytes = 16;

void Translator::builtinPrefix() {
    const vm::Instruction now = current();
    const auto prefix = vm::BuiltinCall::decode(now);
    const int first = now.a + vm::kFrameHeader;
    const bool isLoose = prefix.count <= vm::BuiltinCall::kLooseArguments;
    std::vector<int> registers(argumentCount(first, prefix.count));
    for (int index = 0; index < std::ssize(registers); ++index)
        registers[index] = isLoose ? prefix.loose[index] : first + index;
    const bool metOther = (feedback() & vm::feedback::kOtherType) != 0;
    if (!metOther && callBuiltin(static_cast<Builtin>(prefix.builtin), registers, top->pc + 1))
        return;
    for (size_t index = 0; isLoose && index < registers.size(); ++index)
        assign(first + static_cast<int>(index), reg(registers[index]));
}

bool Translator::callBuiltin(Builtin builtin, std::span<const int> registers, int call) {
    const int function = current().a;
    const Operand callee = reg(function);
    const vm::Value expected = global.builtins[static_cast<size_t>(builtin)];
    if (open.isDynamic() || strikesAt(top->pc) > 1 || !expected.isFunction() ||
        callee.isVirtual() || (callee.isConstant() && callee.value() != expected))
        return false;
    if (!callee.isConstant() && !mayGuess())
        return false;
    if (builtin == Builtin::Pcall &&
        (registers.empty() || !reg(registers[0]).mayBe(types::kFunction)))
        return false;
    if (!callee.isConstant())
        guard(
            equal(boxed(callee), fixed(Type::I64, ir.global(),
                                       offset::kBuiltins + static_cast<int>(builtin) * kSlotBytes)),
            Reason::Callee);

    const int wanted = resultsWanted(call);
    const auto builtinValue = [&](Builtin which) {
        return Operand::constant(global.builtins[static_cast<size_t>(which)]);
    };
    if (builtin == Builtin::Pcall)
        return inlineProtectedCall(registers, wanted);
    std::vector<Operand> results;
    if (builtin == Builtin::Select && !registers.empty()) {
        std::optional<std::vector<Operand>> chosen = selectFromSlots(registers, wanted);
        if (!chosen)
            return false;
        results = std::move(*chosen);
    } else if (builtin == Builtin::Assert && !registers.empty() && mayGuess()) {
        guard(opposite(hasType(reg(registers[0]), types::kFalsy)), Reason::Type);
        for (const int index : registers)
            results.push_back(reg(index));
    } else if ((builtin == Builtin::Pairs || builtin == Builtin::Ipairs) && !registers.empty() &&
               mayGuess()) {
        const Operand table =
            Operand::pointer(guardPointer(real(registers[0]), types::kTable), types::kTable);
        if (builtin == Builtin::Pairs)
            results = {builtinValue(Builtin::Next), table, Operand::nil()};
        else
            results = {builtinValue(Builtin::IpairsStep), table, Operand::constant(0.0)};
    } else if (builtin == Builtin::StringByte && registers.size() == 3 && wanted > 1 &&
               wanted <= kMostInlineBytes && mayGuess()) {
        results = loadBytes(registers, wanted);
    } else if (const std::optional<Operand> value = inlineBuiltin(builtin, registers, wanted)) {
        if (value->form != Form::None)
            results.push_back(*value);
    } else {
        return false;
    }
    top->pc = call;
    giveResults(function, results, wanted);
    return true;
}

std::optional<Operand> Translator::inlineBuiltin(Builtin builtin, std::span<const int> registers,
                                                 int wanted) {
    if ((registers.empty() && builtin != Builtin::Random) || !vm::hasFastForm(builtin))
        return std::nullopt;
    // These can do without the address of a virtual object.
    std::optional<Operand> value;
    if (!mayGuess())
        value = std::nullopt;
    else if (builtin == Builtin::Type || builtin == Builtin::Typeof)
        value = typeName(Operand(reg(registers[0])), builtin == Builtin::Typeof);
    else if (builtin == Builtin::SetMetatable && registers.size() == 2)
        value = setMetatable(registers[0], registers[1]);
    else if (builtin == Builtin::GetMetatable)
        value = getMetatable(Operand(reg(registers[0])));
    if (value)
        return value;

    for (const int index : registers)
        real(index);
    std::vector<Operand> arguments;
    for (const int index : registers)
        arguments.push_back(reg(index));
    const vm::BuiltinInfo& info = vm::infoOf(builtin);
    if (builtin == Builtin::StringByte && strikesAt(top->pc) == 1 && wanted == 1)
        value = inlineString(builtin, arguments);
    else if (!mayGuess() || builtin == Builtin::Random || (isCompact() && info.library == "table"))
        value = std::nullopt;
    else if (info.library == "math")
        value = inlineMath(builtin, arguments);
    else if (info.library == "bit32")
        value = inlineBits(builtin, arguments);
    else if (info.library == "integer")
        value = inlineInteger(builtin, arguments);
    else if (info.library == "vector")
        value = inlineVector(builtin, arguments);
    else if (info.library == "buffer")
        value = inlineBuffer(builtin, arguments);
    else if (info.library == "string")
        value = inlineString(builtin, arguments);
    else if (builtin == Builtin::TableInsert && arguments.size() == 2)
        value = insertItem(arguments[0], arguments[1]);
    else if (builtin == Builtin::TableRemove && arguments.size() == 1 &&
             (wanted == 0 || wanted == 1))
        value = removeLastItem(arguments[0]);
    if (value || (info.result == vm::TypeHint::Any && wanted != 0 && wanted != 1))
        return value;
    return runBuiltin(builtin, arguments, isProfiled() && mayGuess() && feedback() == 0);
}

// Out of line, but without a frame if the fast form will do. If it is trusted to, the real function
// is left to the interpreter, and then nothing here can call or collect.
Operand Translator::runBuiltin(Builtin builtin, std::span<const Operand> arguments,
                               bool trustsFastForm) {
    const int count = static_cast<int>(arguments.size());
    for (int index = 0; index < count; ++index)
        store(ir.outgoing(), (index + 1) * kSlotBytes, alias::kStack, storable(arguments[index]));
    const bool changesTables = builtin == Builtin::TableInsert || builtin == Builtin::TableRemove ||
                               builtin == Builtin::RawSet || builtin == Builtin::SetMetatable;
    // A collection may discard this very code.
    alias::Set writes =
        alias::of(alias::kBuffers) |
        (trustsFastForm ? alias::kAllocation : alias::kCollection | alias::of(alias::kSettled));
    if (changesTables || (builtin == Builtin::ToString && !trustsFastForm))
        writes = alias::kAll;
    if (trustsFastForm)
        takeSnapshot(); // or a stressed exit would come after the effect
    const Ssa value =
        help(trustsFastForm ? Helper::TryBuiltin : Helper::CallBuiltin,
             {outgoing(0, count + 1), ir.i32(count), ir.i32(static_cast<int>(builtin))}, writes);
    if (trustsFastForm) {
        here.firstValue = ir.function().instructions.size(); // a form that gives up has no effect
        guard(holds(Condition::NotEqual, value, word(vm::Value::kAbsent)), Reason::Type);
    }
    switch (vm::infoOf(builtin).result) {
    case vm::TypeHint::Number: return Operand::number(ir.bitcast(Type::F64, value));
    case vm::TypeHint::String: return Operand::boxed(value, types::kString);
    case vm::TypeHint::Table: return Operand::boxed(value, types::kTable);
    default: return Operand::boxed(value);
    }
}

std::optional<Operand> Translator::typeName(const Operand& value, bool isTypeof) {
    if (isTypeof && !assumeUnused(vm::bitOf(vm::Metamethod::Type)))
        return std::nullopt;
    constexpr std::array<std::pair<Types, int>, 9> known{{{types::kNil, LUA_TNIL},
                                                          {types::kBoolean, LUA_TBOOLEAN},
                                                          {types::kNumber, LUA_TNUMBER},
                                                          {types::kString, LUA_TSTRING},
                                                          {types::kTable, LUA_TTABLE},
                                                          {types::kFunction, LUA_TFUNCTION},
                                                          {types::kVector, LUA_TVECTOR},
                                                          {types::kInteger, LUA_TINTEGER},
                                                          {types::kBuffer, LUA_TBUFFER}}};
    for (const auto& [set, type] : known)
        if (value.is(set))
            return Operand::constant(vm::Value::of(global.typeNames[type]));

    // See Global::typeNamesByTag.
    const auto numberIndex = std::ssize(global.typeNamesByTag) - 1;
    const Ssa bits = bitsOf(value);
    const Ssa byTag =
        plus(apply(Op::ShiftRight, bits, vm::kTagShift), -static_cast<int>(vm::Tag::SmallInteger));
    const Ssa index = ir.select(
        holds(Condition::AboveEqual, bits, word(vm::Value::kTrue)), plus(bits, numberIndex),
        ir.select(hasType(value, types::kNumber), ir.i64(numberIndex), byTag));
    const Ssa name = ir.load(
        Type::Tagged, slotAt(ir.global(), index, backend::kImmutable, offset::kTypeNamesByTag));
    Attempt attempt(*this, false);
    attempt.prefer(holds(Condition::NotEqual, name, word(vm::Value::kAbsent)));
    return attempt.finish(Operand::boxed(name, types::kString), [&] {
        return runBuiltin(isTypeof ? Builtin::Typeof : Builtin::Type, std::array{value});
    });
}

// Whether a table with this metatable is sure not to be weak, and so may stay virtual.
bool Translator::staysStrong(const Operand& metatable) {
    constexpr uint16_t mode = vm::bitOf(vm::Metamethod::Mode);
    if (const vm::Table* known = metatable.constantTable();
        known != nullptr && (known->shape->metamethods & mode) != 0)
        return false;
    if (!assumeUnused(mode))
        guard(lacksMetamethods(pointerOf(metatable, types::kTable), mode), Reason::Metatable);
    return true;
}

std::optional<Operand> Translator::setMetatable(int table, int metatable) {
    const bool isWeak = reg(metatable).isVirtual() && reg(metatable).is(types::kTable) &&
                        (state.objects.at(reg(metatable).object()).layout->metamethods &
                         vm::bitOf(vm::Metamethod::Mode)) != 0;
    Operand meta = real(metatable);
    if (!meta.mayBe(types::kTable))
        return std::nullopt;
    const Ssa pointer = guardPointer(meta, types::kTable);
    meta = meta.isConstant() ? meta : Operand::pointer(pointer, types::kTable);
    const Operand object = reg(table);
    if (object.isVirtual() && object.is(types::kTable) &&
        state.objects.at(object.object()).parts[0].is(types::kNil) && !isWeak &&
        staysStrong(meta)) {
        vm::Shape* shape = nullptr;
        if (vm::Table* known = meta.constantTable()) {
            const vm::Value index = vm::metamethod(global, known, vm::Metamethod::Index);
            assume({.kind = Assumption::Kind::Index, .table = known, .value = index});
            known->flags |= vm::flag::kMetatable;
            shape = global.shapes.inheriting(L, global.shapes.root(),
                                             index.isTable() ? index : vm::Value::absent());
        }
        VirtualObject& changed = state.objects.at(object.object());
        changed.parts[0] = meta;
        changed.shape = shape;
        return object;
    }

    const Ssa owner = guardPointer(real(table), types::kTable);
    const Operand result = Operand::pointer(owner, types::kTable);
    Attempt attempt(*this, false);
    attempt.prefer(lacksFlags(owner, vm::flag::kReadOnly | vm::flag::kWatched | vm::flag::kClean,
                              alias::kBarrier));
    attempt.prefer(isNull(metatableOf(owner)));
    attachMetatable(owner, shapeOf(owner), meta, false);
    attempt.finish({}, [&] {
        runBuiltin(Builtin::SetMetatable, std::array{result, meta});
        return Operand{};
    });
    return result;
}

std::optional<Operand> Translator::getMetatable(const Operand& object) {
    if (!object.mayBe(types::kTable) || !assumeUnused(vm::bitOf(vm::Metamethod::Metatable)))
        return std::nullopt;
    if (object.isVirtual())
        return state.objects.at(object.object()).parts[0];
    Attempt attempt(*this, false);
    const Ssa metatable = metatableOf(requirePointer(attempt, object, types::kTable));
    return attempt.finish(Operand::boxed(ir.select(isSet(metatable), tag(metatable, vm::Tag::Table),
                                                   tagged(vm::Value::nil()))),
                          [&] { return runBuiltin(Builtin::GetMetatable, std::array{object}); });
}

Operand Translator::insertItem(const Operand& list, const Operand& value) {
    Attempt attempt(*this, true);
    const Ssa table = requirePointer(attempt, list, types::kTable);
    guard(lacksFlags(table, vm::flag::kReadOnly, alias::kReadOnly), Reason::Metatable);
    const Ssa bits = storable(value);
    const Ssa end = arrayEndOf(table);
    attempt.prefer(lacksHoles(table));
    attempt.prefer(isSet(end));
    appendItem(attempt, table, end, value, bits);
    return attempt.finish({}, [&] {
        runBuiltin(Builtin::TableInsert,
                   std::array{Operand::pointer(table, types::kTable),
                              Operand::boxed(ir.bitcast(Type::Tagged, bits))});
        return Operand{};
    });
}

Operand Translator::removeLastItem(const Operand& list) {
    const Ssa table = guardPointer(list, types::kTable);
    guard(lacksFlags(table, vm::flag::kReadOnly, alias::kReadOnly), Reason::Metatable);
    Attempt attempt(*this, false);
    const Ssa last = plus(arrayEndOf(table), -1);
    attempt.prefer(holdsFor(Condition::Greater, last, 0));
    attempt.prefer(lacksHoles(table));
    // The nominal size must not be one that only `arrayEnd` implies.
    const Ssa size =
        widen(load(Type::I32, arrayOf(table), offset::kNominalSize, alias::kItems, Access::U8));
    attempt.prefer(holds(
        Condition::BelowEqual,
        ir.select(holdsFor(Condition::Equal, size, vm::Table::kLargeArray), size, last), size));
    const backend::Memory place = slotAt(arrayOf(table), last, alias::kItems);
    const Operand item = Operand::boxed(ir.load(Type::Tagged, place), types::kAny & ~types::kNil);
    ir.store(place, tagged(vm::Value::nil()));
    store(table, offset::kArrayEnd, alias::kArrayEnd, narrow(last));
    return attempt.finish(item, [&] {
        return runBuiltin(Builtin::TableRemove, std::array{Operand::pointer(table, types::kTable)});
    });
}

Ssa Translator::byteOf(Ssa string, Ssa place, int32_t further) {
    // The bytes may move, but only in a call.
    return ir.load(Type::I32,
                   {.base = load(Type::I64, string, offset::kStringBytes, alias::kBuffers),
                    .offset = further,
                    .alias = backend::kImmutable,
                    .index = place,
                    .access = Access::U8});
}

// `string.byte(s, first, last)`, where that range has all the bytes that are wanted.
std::vector<Operand> Translator::loadBytes(std::span<const int> registers, int wanted) {
    const Ssa string = guardPointer(real(registers[0]), types::kString);
    const Ssa place = plus(intArgument(real(registers[1])), -1);
    const Ssa end = plus(widen(place), wanted);
    const Ssa last = ir.unary(Op::SignExtend, Type::I64, intArgument(real(registers[2])));
    guard(holds(Condition::LessEqual, end, lengthOfString(string).ssa), Reason::Bounds);
    guard(holds(Condition::LessEqual, end, last), Reason::Bounds);
    std::vector<Operand> bytes(wanted);
    for (int index = 0; index < wanted; ++index)
        bytes[index] = Operand::whole(widen(byteOf(string, place, index)), {0, UINT8_MAX});
    return bytes;
}

std::optional<Operand> Translator::inlineString(Builtin builtin,
                                                std::span<const Operand> arguments) {
    const auto character = [&](Ssa code) {
        return Operand::pointer(
            ir.load(Type::Ref, slotAt(ir.global(), code, backend::kImmutable, offset::kCharacters)),
            types::kString);
    };
    if (builtin == Builtin::StringChar) {
        if (arguments.size() != 1)
            return std::nullopt;
        const Ssa byte = intArgument(arguments[0]);
        guard(holdsFor(Condition::BelowEqual, byte, UINT8_MAX), Reason::Bounds);
        return character(byte);
    }
    if (builtin == Builtin::StringLen)
        return lengthOfString(guardPointer(arguments[0], types::kString));

    // What is left takes one byte: `byte(s, i)`, or `byte` or `sub` from i to i.
    const bool isSub = builtin == Builtin::StringSub;
    const bool isRange = arguments.size() == 3 && !arguments[1].isSame(arguments[2]);
    if (arguments.size() > 3 || (isSub && arguments.size() < 3) ||
        (isRange && !(isSub && isProfiled())))
        return std::nullopt;
    const Ssa string = guardPointer(arguments[0], types::kString);
    const Ssa place = arguments.size() > 1 ? plus(intArgument(arguments[1]), -1) : ir.i32(0);
    // A scanner reads one past the end now and then, and gets nothing.
    Attempt attempt(*this, !isSub && mayGuess());
    if (isRange) {
        const BlockId longer = split(equal(plus(intArgument(arguments[2]), -1), place));
        const BlockId single = ir.block();
        ir.setBlock(longer);
        attempt.join.add(runBuiltin(builtin, arguments, true));
        ir.setBlock(single);
    }
    const Ssa size = fixed(Type::I32, string, offset::kStringSize);
    attempt.require(holds(Condition::Below, place, size), Reason::Bounds);
    const Ssa byte = byteOf(string, place, 0);
    return attempt.finish(isSub ? character(byte) : Operand::whole(widen(byte), {0, UINT8_MAX}),
                          [&] { return runBuiltin(builtin, arguments); });
}

} // namespace kalua::jit
