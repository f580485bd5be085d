// Sets of registers. One that is being worked on has room for any function's; those that are kept
// for each instruction take only the words that their own function needs, which is nearly always
// one.
#pragma once

#include "bytecode/Opcodes.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

namespace kalua::vm {

/// A set whose words lie elsewhere.
class RegisterView {
public:
    static constexpr int kPerWord = 64;
    static constexpr size_t wordsFor(int registers) { return registers / kPerWord + 1; }

    explicit RegisterView(std::span<const uint64_t> words) : words_(words) {}

    [[nodiscard]] std::span<const uint64_t> words() const { return words_; }
    [[nodiscard]] bool has(int reg) const {
        const size_t word = reg / kPerWord;
        return word < words_.size() && (words_[word] >> (reg % kPerWord) & 1) != 0;
    }
    /// Or -1.
    [[nodiscard]] int highest() const {
        for (auto word = static_cast<int>(words_.size()); word-- > 0;)
            if (words_[word] != 0)
                return (word + 1) * kPerWord - 1 - std::countl_zero(words_[word]);
        return -1;
    }

    template <typename Visit>
    void forEach(Visit visit) const {
        for (int word = 0; word < std::ssize(words_); ++word)
            for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1)
                visit(word * kPerWord + std::countr_zero(bits));
    }

    /// Visits the registers below `end` that it lacks.
    template <typename Visit>
    void forEachMissing(int end, Visit visit) const {
        for (int first = 0; first < end; first += kPerWord)
            for (uint64_t bits = ~words_[first / kPerWord] & bitsBelow(end - first); bits != 0;
                 bits &= bits - 1)
                visit(first + std::countr_zero(bits));
    }

    static constexpr uint64_t bitsBelow(int count) {
        return count >= kPerWord ? UINT64_MAX : (uint64_t{1} << std::max(count, 0)) - 1;
    }

private:
    std::span<const uint64_t> words_;
};

class RegisterSet {
public:
    RegisterSet() = default;
    explicit RegisterSet(RegisterView view) { add(view); }

    /// From `begin` up to but not including `end`.
    static RegisterSet range(int begin, int end) {
        RegisterSet set;
        set.addRange(begin, end);
        return set;
    }

    [[nodiscard]] RegisterView view() const { return RegisterView({words_.data(), used_}); }
    [[nodiscard]] bool has(int reg) const { return view().has(reg); }
    [[nodiscard]] bool isEmpty() const { return view().highest() < 0; }
    template <typename Visit>
    void forEach(Visit visit) const {
        view().forEach(visit);
    }

    void add(int reg) { addRange(reg, reg + 1); }
    void remove(int reg) { removeRange(reg, reg + 1); }
    void addRange(int begin, int end) {
        if (begin >= end)
            return;
        assert(begin >= 0 && end <= kMaxRegisters);
        use(RegisterView::wordsFor(end - 1));
        for (int word = begin / kPerWord; word * kPerWord < end; ++word)
            words_[word] |= bitsOf(word, begin, end);
    }
    void removeRange(int begin, int end) {
        for (int word = 0; word < static_cast<int>(used_); ++word)
            words_[word] &= ~bitsOf(word, begin, end);
    }

    /// Tells whether it has grown.
    bool add(RegisterView other) {
        use(other.words().size());
        uint64_t gained = 0;
        for (size_t word = 0; word < other.words().size(); ++word) {
            gained |= other.words()[word] & ~words_[word];
            words_[word] |= other.words()[word];
        }
        return gained != 0;
    }
    void remove(RegisterView other) {
        for (size_t word = 0; word < std::min(used_, other.words().size()); ++word)
            words_[word] &= ~other.words()[word];
    }
    void keepOnly(RegisterView other) {
        used_ = std::min(used_, other.words().size());
        for (size_t word = 0; word < used_; ++word)
            words_[word] &= other.words()[word];
    }

private:
    static constexpr int kPerWord = RegisterView::kPerWord;

    static uint64_t bitsOf(int word, int begin, int end) {
        return RegisterView::bitsBelow(end - word * kPerWord) &
               ~RegisterView::bitsBelow(begin - word * kPerWord);
    }
    void use(size_t count) {
        for (; used_ < count; ++used_)
            words_[used_] = 0;
    }

    size_t used_ = 0; ///< the other words are not even cleared
    std::array<uint64_t, RegisterView::wordsFor(kMaxRegisters)> words_;
};

inline bool contains(RegisterView outer, RegisterView inner) {
    RegisterSet rest(inner);
    rest.remove(outer);
    return rest.isEmpty();
}

/// One set for each instruction of a function. They start empty.
class RegisterSets {
public:
    RegisterSets(size_t count, int registers)
        : stride_(RegisterView::wordsFor(registers)), words_(count * stride_) {}

    RegisterView operator[](size_t index) const {
        return RegisterView({words_.data() + index * stride_, stride_});
    }
    /// Tells whether the set has grown. Registers for which there is no room are left out.
    bool add(size_t index, RegisterView more) {
        uint64_t gained = 0;
        uint64_t* row = words_.data() + index * stride_;
        for (size_t word = 0; word < std::min(stride_, more.words().size()); ++word) {
            gained |= more.words()[word] & ~row[word];
            row[word] |= more.words()[word];
        }
        return gained != 0;
    }

private:
    size_t stride_;
    std::vector<uint64_t> words_;
};

} // namespace kalua::vm
