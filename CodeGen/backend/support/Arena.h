// Bump allocation for data that dies all at once, and a small growable array that lives in it.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <type_traits>

namespace kalua::backend {

/// Runs no destructors. It is a memory resource too, so `std::pmr` containers can use it.
class Arena final : public std::pmr::memory_resource {
public:
    Arena() = default;
    /// For when many small ones live at once.
    explicit Arena(size_t expectedBytes) : firstChunk_(std::min(expectedBytes, kUsualChunk)) {}
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena() override;

    template <class T>
    T* uninitialized(size_t count) {
        static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
        return static_cast<T*>(take(count * sizeof(T)));
    }

    template <class T>
    std::span<T> array(size_t count) {
        T* items = uninitialized<T>(count);
        for (T* item = items; item != items + count; ++item)
            new (item) T();
        return {items, count};
    }
    template <class T>
    std::span<T> array(size_t count, const T& initial) {
        T* items = uninitialized<T>(count);
        std::uninitialized_fill_n(items, count, initial);
        return {items, count};
    }

    /// Ends the life of all that it has handed out.
    void clear();

    /// Bytes handed out since it was last cleared.
    size_t bytesTaken() const { return bytesTaken_; }

    /// While one lives, the arenas of its thread pass their memory on to each other. Returning it
    /// to the system after each of many functions would mean faulting it in again for the next.
    class Recycler;

private:
    static constexpr size_t kAlignment = 8;
    static constexpr size_t kUsualChunk = size_t{32} * 1024;
    struct Chunk {
        Chunk* previous;
        size_t size;
    };

    void* take(size_t bytes) {
        bytes = (bytes + kAlignment - 1) & ~(kAlignment - 1);
        if (bytes > static_cast<size_t>(end_ - next_))
            grow(bytes);
        void* result = next_;
        next_ += bytes;
        bytesTaken_ += bytes;
        return result;
    }
    void grow(size_t bytes);

    void* do_allocate(size_t bytes, size_t alignment) override;
    void do_deallocate(void* /*block*/, size_t /*bytes*/, size_t /*alignment*/) override {}
    bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    Chunk* last_ = nullptr;
    std::byte* next_ = nullptr;
    std::byte* end_ = nullptr;
    size_t bytesTaken_ = 0;
    size_t firstChunk_ = kUsualChunk;
};

class Arena::Recycler {
public:
    Recycler();
    Recycler(const Recycler&) = delete;
    Recycler& operator=(const Recycler&) = delete;
    ~Recycler();

private:
    friend class Arena;

    Recycler* outer_;
    /// By the logarithm of their size.
    std::array<Chunk*, 64> spares_{};
};

/// A growable array in an arena. A copy shares the items: use `assign` for an independent one.
template <class T>
class List {
public:
    T* begin() { return items_; }
    T* end() { return items_ + size_; }
    const T* begin() const { return items_; }
    const T* end() const { return items_ + size_; }
    uint32_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T& back() { return (*this)[size_ - 1]; }
    const T& back() const { return (*this)[size_ - 1]; }

    T& operator[](size_t index) {
        assert(index < size_);
        return items_[index];
    }
    const T& operator[](size_t index) const {
        assert(index < size_);
        return items_[index];
    }

    void reserve(Arena& arena, size_t capacity) {
        if (capacity > capacity_) {
            T* items = arena.uninitialized<T>(capacity);
            std::uninitialized_copy_n(items_, size_, items);
            items_ = items;
            capacity_ = static_cast<uint32_t>(capacity);
        }
    }

    void push(Arena& arena, const T& item) {
        if (size_ == capacity_)
            reserve(arena, std::max<size_t>(4, size_t{capacity_} * 2));
        items_[size_++] = item;
    }

    void insert(Arena& arena, size_t index, T item) {
        push(arena, item);
        std::rotate(begin() + index, end() - 1, end());
    }

    /// Takes a copy of `items` in fresh storage.
    void assign(Arena& arena, std::span<const T> items) {
        items_ = arena.uninitialized<T>(items.size());
        size_ = capacity_ = static_cast<uint32_t>(items.size());
        T* next = items_;
        for (const T& item : items)
            *next++ = item;
    }

    T pop() { return items_[--size_]; }
    void truncate(size_t size) { size_ = static_cast<uint32_t>(size); }
    void clear() { size_ = 0; }

    void erase(size_t index) {
        std::copy(begin() + index + 1, end(), begin() + index);
        --size_;
    }

    template <class Predicate>
    void eraseIf(Predicate predicate) {
        truncate(static_cast<size_t>(std::remove_if(begin(), end(), predicate) - begin()));
    }

private:
    T* items_ = nullptr;
    uint32_t size_ = 0;
    uint32_t capacity_ = 0;
};

} // namespace kalua::backend
