#include "translate/Budget.h"

namespace kalua::jit {

namespace {

/// The budget of a translation: this much, and more for each bytecode instruction. An ordinary
/// function takes about 50 for each instruction of each walk.
constexpr ptrdiff_t kBaseWork = 3'000'000;
constexpr ptrdiff_t kWorkPerInstruction = 1'000;
constexpr ptrdiff_t kWorkPerVisit = 16;
/// The most that the passes are given, since not all of them take linear time.
constexpr size_t kMaxIr = 150'000;
constexpr size_t kMaxStateValues = 1'000'000;

} // namespace

WorkBudget::WorkBudget(const vm::Proto* proto)
    : left_(kBaseWork + kWorkPerInstruction * std::ssize(proto->code)) {}

void WorkBudget::spend(const Graph& g, const State& state, size_t visits) {
    size_t size = kWorkPerVisit + state.slots.size();
    for (const auto& [number, object] : state.objects)
        size += object.parts.size();
    left_ -= static_cast<ptrdiff_t>(size * visits);
    const bool isTooLarge =
        g.ir.function().instructions.size() > kMaxIr || g.exits.stateValues() > kMaxStateValues;
    if (left_ < 0 || (isTooLarge && !g.options.isSimplified))
        throw OverBudget{};
}

} // namespace kalua::jit
