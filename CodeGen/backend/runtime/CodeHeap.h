// Executable memory for managed functions and routines. No page is ever writable and executable at
// once, and every mapping is private, so both sides of a fork go on alone.
//
// Small functions share pages, which stop being executable for the moment that another is copied
// in. So a heap and its code belong to one thread at a time. Code that other threads run while more
// is installed, and code with a frame on the machine stack, belongs in SharedCodeHeap.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <system_error>

namespace kalua::backend {

class CodePages;

/// What installed code gives its memory back to.
class CodeOwner {
public:
    CodeOwner() = default;
    CodeOwner(const CodeOwner&) = delete;
    CodeOwner& operator=(const CodeOwner&) = delete;
    virtual ~CodeOwner() = default;

    virtual void free(uint8_t* start, size_t size) noexcept = 0;
};

/// Owns one installed piece of code. It may outlive its heap.
class InstalledCode {
public:
    InstalledCode() = default;
    InstalledCode(std::shared_ptr<CodeOwner> owner, uint8_t* start, size_t size)
        : owner_(std::move(owner)), start_(start), size_(size) {}
    InstalledCode(InstalledCode&& other) noexcept;
    InstalledCode& operator=(InstalledCode&& other) noexcept;
    ~InstalledCode();

    /// Null if empty.
    const uint8_t* start() const { return start_; }
    size_t size() const { return size_; }
    explicit operator bool() const { return start_ != nullptr; }

    /// The code at an offset, as a function pointer.
    template <class Pointer>
    Pointer entry(size_t offset = 0) const {
        return reinterpret_cast<Pointer>(start_ + offset);
    }

private:
    friend struct Layout;

    std::shared_ptr<CodeOwner> owner_;
    uint8_t* start_ = nullptr;
    size_t size_ = 0;
};

class CodeHeap {
public:
    /// `limit` bounds the bytes installed at one time. `isAnnounced` means to the unwinder.
    explicit CodeHeap(size_t limit = SIZE_MAX, bool isAnnounced = true);

    /// Copies position-independent code in. If the heap is full or the system refuses, the result
    /// is empty and `error` says why.
    InstalledCode install(std::span<const uint8_t> code, std::string& error);

    size_t bytesInUse() const;
    size_t bytesMapped() const;
    bool isAnnounced() const { return isAnnounced_; }

private:
    std::shared_ptr<CodePages> pages_;
    size_t limit_;
    bool isAnnounced_;
};

/// The `error` of an installation that the system refused.
std::string describeRefusal(std::error_code refusal);

} // namespace kalua::backend
