// Random signatures, and who may call whom.
#include "Programs.h"

#include "Calls.h"
#include "Generator.h"
#include "ir/Parser.h"

#include <iostream>
#include <numeric>

namespace kalua::backend::test {
namespace {

/// Often more of one kind than the registers hold.
std::vector<Type> scalars(Random& random, uint32_t count) {
    const auto any = [&] { return random.pick({Type::I32, Type::I64, Type::F32, Type::F64}); };
    const Type favourite = any();
    std::vector<Type> types(count);
    std::ranges::generate(types, [&] { return random.oneIn(3) ? favourite : any(); });
    return types;
}

std::vector<Type> parameters(Random& random, uint32_t oneLongIn) {
    std::vector<Type> types = scalars(random, random.below(random.oneIn(oneLongIn) ? 28 : 4));
    types.insert(types.begin(), 2, Type::I64);
    return types;
}

std::vector<Type> atMostOneResult(Random& random) {
    return scalars(random, random.oneIn(10) ? 0 : 1);
}

std::unique_ptr<Function> generateFunction(Random& random) {
    std::unique_ptr<Function> function;
    if (random.oneIn(2)) {
        function = std::make_unique<Function>("random", Convention::Managed,
                                              std::vector{Type::I64, Type::I64}, Type::Tagged);
        function->outgoingBytes = kCalleeOffset;
        function->stackCheck = random.oneIn(2) ? std::optional(0U) : std::nullopt;
    } else {
        function = std::make_unique<Function>(
            Declaration{"random", Convention::C, parameters(random, 6), atMostOneResult(random)},
            0);
    }
    writeBody(*function, {}, random.next());
    return function;
}

/// Most are internal and share their results, so that one can take another's place.
Declarations declareFunctions(Random& random) {
    Declarations all{{"main", Convention::C, parameters(random, 6), atMostOneResult(random)}};
    const auto results = [&] { return scalars(random, random.below(random.pick({2, 4, 16}))); };
    const std::vector<Type> usualResults = results();
    for (uint32_t count = 1 + random.below(5); count > 0; --count) {
        Declaration next = all.back();
        if (random.oneIn(6)) {
            next = {"plain", Convention::C, parameters(random, 3), atMostOneResult(random)};
        } else if (all.size() == 1 || !random.oneIn(4)) {
            next = {"inner", Convention::Internal, parameters(random, 2),
                    random.oneIn(4) ? results() : usualResults};
        }
        all.push_back(next);
    }
    return all;
}

Program generateModule(Random& random) {
    const auto module = std::make_shared<const Declarations>(declareFunctions(random));
    // Each may call those after it in this order, so that links go both ways.
    std::vector<uint32_t> order(module->size());
    std::iota(order.begin(), order.end(), 0);
    for (size_t index = 2; index < order.size(); ++index)
        std::swap(order[index], order[1 + random.below(index)]);

    const uint32_t pinned = random.below(kMaxPinnedRegisters + 1);
    Program program(order.size());
    for (size_t index = 0; index < order.size(); ++index) {
        auto function = std::make_unique<Function>((*module)[order[index]], 0);
        function->module = module;
        function->symbol = order[index];
        function->pinnedRegisters = pinned;
        function->pinsParameters = pinned != 0 && (index == 0 || random.oneIn(6));
        writeBody(*function, std::span(order).subspan(index + 1), random.next());
        program[order[index]] = std::move(function);
    }
    return program;
}

} // namespace

Program generateProgram(uint64_t seed) {
    Random random{seed};
    if (random.oneIn(4))
        return generateModule(random);
    Program program;
    program.push_back(generateFunction(random));
    return program;
}

int runOnSeeds(int argc, char** argv, int (*run)(uint64_t count, uint64_t firstSeed)) {
    const std::optional<uint64_t> count = parseLiteral(Type::I64, argc > 1 ? argv[1] : "");
    const std::optional<uint64_t> firstSeed = parseLiteral(Type::I64, argc > 2 ? argv[2] : "1");
    if (!count || !firstSeed || argc > 3) {
        std::cerr << "usage: " << argv[0] << " COUNT [FIRST_SEED]\n";
        return 2;
    }
    return run(*count, *firstSeed);
}

} // namespace kalua::backend::test
