// How the time and the peak memory of building and compiling grow from a function of 10,000
// instructions to one of 100,000.
#include "Timing.h"
#include "kalua/Backend.h"

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <cstdlib>

namespace {

size_t bytesInUse = 0;
size_t peakBytes = 0;

} // namespace

// The backend takes its memory from here.
[[gnu::noinline]] void* operator new(size_t bytes) {
    void* block = std::malloc(bytes);
    if (block == nullptr)
        throw std::bad_alloc();
    bytesInUse += malloc_usable_size(block);
    peakBytes = std::max(peakBytes, bytesInUse);
    return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
    bytesInUse -= malloc_usable_size(block);
    std::free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept {
    operator delete(block);
}

namespace kalua::bench {
namespace {

using namespace ir;

/// Code over more variables than there are registers, in which little can be folded.
class Program {
public:
    Program() {
        for (int32_t index = 0; index < kVariables; ++index)
            variables_.push_back(builder_.variable(builder_.load(Type::I64, field(index))));
    }

    /// Four instructions.
    void straight() {
        const Value loaded = builder_.load(Type::I64, field(next(64)));
        const Value mixed = builder_.binary(Binary::Xor, builder_.get(any()), loaded);
        const Variable target = any();
        builder_.set(target, builder_.add(builder_.get(target), mixed));
        builder_.store(field(next(64)), mixed);
    }

    void branchy() {
        const Block left = builder_.newBlock();
        const Block right = next(4) == 0 ? builder_.newColdBlock() : builder_.newBlock();
        const Block after = builder_.newBlock();
        builder_.branch(test(), left, right);
        for (const Block arm : {left, right}) {
            builder_.setBlock(arm);
            straight();
            builder_.jump(after);
        }
        builder_.setBlock(after);
    }

    void looped() { nest(kDepth); }

    /// A counted loop that copies 32 bytes in each iteration, one by one.
    void unrolled() {
        const Value to = builder_.load(Type::I64, field(next(64)));
        const Variable index = builder_.variable(builder_.i64(0));
        const Block body = builder_.newBlock();
        const Block after = builder_.newBlock();
        builder_.jump(body);
        builder_.setBlock(body);
        for (int32_t offset = 0; offset < kUnrolling; ++offset) {
            const Value at = builder_.add(builder_.get(index), builder_.i64(offset));
            const Value byte = builder_.load(
                Type::I32, {.base = builder_.parameter(0), .index = at, .access = Access::U8});
            builder_.store({.base = to, .index = at, .access = Access::U8}, byte);
        }
        builder_.set(index, builder_.add(builder_.get(index), builder_.i64(kUnrolling)));
        builder_.branch(
            builder_.compare(Condition::Less, builder_.get(index), builder_.i64(1 << 20)), body,
            after);
        builder_.setBlock(after);
    }

    Function finish() {
        Value sum = builder_.i64(0);
        for (const Variable variable : variables_)
            sum = builder_.add(sum, builder_.get(variable));
        builder_.ret(sum);
        return builder_.finish();
    }

private:
    static constexpr int32_t kVariables = 24;
    static constexpr int kDepth = 20;
    static constexpr int32_t kUnrolling = 32;

    int32_t next(int32_t limit) {
        random_ = random_ * 6364136223846793005 + 1442695040888963407;
        return static_cast<int32_t>((random_ >> 33) % limit);
    }
    Variable any() { return variables_[next(kVariables)]; }
    Memory field(int32_t index) const {
        return {.base = builder_.parameter(0), .offset = index * 8};
    }
    Value test() {
        const Value a = builder_.get(any());
        return builder_.compare(Condition::Less, a, builder_.load(Type::I64, field(next(64))));
    }

    void nest(int depth) {
        const Block head = builder_.newBlock();
        const Block body = builder_.newBlock();
        const Block after = builder_.newBlock();
        builder_.jump(head);
        builder_.setBlock(head);
        builder_.branch(test(), body, after);
        builder_.setBlock(body);
        straight();
        if (depth > 1)
            nest(depth - 1);
        builder_.jump(head);
        builder_.setBlock(after);
    }

    Builder builder_{"large", {Type::I64}, Type::I64};
    std::vector<Variable> variables_;
    uint64_t random_ = 1;
};

using Piece = void (Program::*)();

Code compilePieces(Piece piece, size_t count, const Options& options = {}) {
    Program program;
    for (size_t index = 0; index < count; ++index)
        (program.*piece)();
    return program.finish().compile(options);
}

unsigned instructionsIn(Piece piece, size_t count) {
    const Code code = compilePieces(piece, count, {.recordPasses = true});
    return code.stats().functions[0].passes[0].instructionsBefore;
}

void scaling(benchmark::State& state, Piece piece) {
    constexpr size_t kSample = 50;
    const unsigned perSample = instructionsIn(piece, 2 * kSample) - instructionsIn(piece, kSample);
    const size_t count = 10'000 * kSample / perSample;
    const auto peakOf = [&](size_t pieces, BestTime& best) {
        // Otherwise only the large function pays for fresh pages, which the allocator gives back.
        malloc_trim(0);
        const size_t before = peakBytes = bytesInUse;
        best.measure([&] { return compilePieces(piece, pieces); });
        return static_cast<double>(peakBytes - before);
    };

    BestTime small;
    BestTime large;
    double smallBytes = 0;
    double largeBytes = 0;
    for ([[maybe_unused]] const auto iteration : state) {
        smallBytes = peakOf(count, small);
        largeBytes = peakOf(count * 10, large);
    }
    state.counters["instructions"] = instructionsIn(piece, count * 10);
    state.counters["ms"] = large.seconds * 1e3;
    state.counters["megabytes"] = largeBytes / 1e6;
    state.counters["time_growth"] = large.seconds / small.seconds;
    state.counters["memory_growth"] = largeBytes / smallBytes;
}

BENCHMARK_CAPTURE(scaling, straight, &Program::straight)->Iterations(8);
BENCHMARK_CAPTURE(scaling, branchy, &Program::branchy)->Iterations(8);
BENCHMARK_CAPTURE(scaling, looped, &Program::looped)->Iterations(8);
BENCHMARK_CAPTURE(scaling, unrolled, &Program::unrolled)->Iterations(8);

} // namespace
} // namespace kalua::bench
