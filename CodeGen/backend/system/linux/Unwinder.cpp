// Up to GCC 12, the unwinder keeps its sections in a list, which each throw in the process walks.
// So there must be few. But it indexes a section only once, and one cannot be replaced while
// another thread may be unwinding. So the small pieces of a chunk share sections that have a fixed
// entry for each slice, and a piece writes only the entries of its own slices, before it first
// runs.
#include "system/Unwinder.h"

#include "runtime/CodePool.h"
#include "system/posix/FrameRegistry.h"
#include "unwind/EhFrame.h"

#include <map>

namespace kalua::backend::system {
namespace {

class OwnSection final : public Announcement {
public:
    explicit OwnSection(const PlacedCode& code)
        : section_(
              writeEhFrame(kHostTarget, code.frames, {reinterpret_cast<intptr_t>(code.start)})) {
        __register_frame(firstEntry());
    }
    ~OwnSection() override { __deregister_frame(firstEntry()); }

private:
    const uint8_t* firstEntry() const { return &section_.bytes[section_.entries.front()]; }

    EhFrame section_;
};

/// How much of a chunk one section describes.
constexpr size_t kBlockBytes = size_t{32} * 1024;
constexpr size_t kSliceBytes = SlicedEhFrame::kSliceBytes;
static_assert(CodePool::kChunkSize % kBlockBytes == 0 && kCodeGranule % kSliceBytes == 0);

class Block {
public:
    /// The one that has this address of a chunk.
    static std::shared_ptr<Block> around(const uint8_t* address, const uint8_t* chunk) {
        const uint8_t* start = address - (address - chunk) % kBlockBytes;
        if (const auto found = all().find(start); found != all().end())
            return found->second.lock();
        auto block = std::make_shared<Block>(start);
        all().emplace(start, block);
        return block;
    }

    explicit Block(const uint8_t* first)
        : start(first), section(kHostTarget, reinterpret_cast<uintptr_t>(first), kBlockBytes) {
        __register_frame(section.firstEntry());
    }
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() {
        __deregister_frame(section.firstEntry());
        all().erase(start);
    }

    const uint8_t* const start;
    SlicedEhFrame section;

private:
    using Blocks = std::map<const uint8_t*, std::weak_ptr<Block>, std::less<>>;

    /// Never destroyed, since code may outlive any static object.
    static Blocks& all() {
        static auto* const blocks = new Blocks;
        return *blocks;
    }
};

class Slices final : public Announcement {
public:
    bool fill(const PlacedCode& code) {
        const uint32_t end = code.frames.back().start + code.frames.back().size;
        for (uint32_t into = 0; into < end; into += kSliceBytes) {
            const uint8_t* slice = code.start + into;
            if (blocks_.empty() || slice == blocks_.back()->start + kBlockBytes)
                blocks_.push_back(Block::around(slice, code.chunk));
            Block& block = *blocks_.back();
            if (!block.section.fill(slice - block.start, code.frames, into))
                return false;
        }
        return true;
    }

private:
    std::vector<std::shared_ptr<Block>> blocks_;
};

} // namespace

std::vector<uint8_t> recordsAfterCode(std::span<const Frames> /*frames*/, uint32_t /*offset*/) {
    return {};
}

std::unique_ptr<Announcement> announce(const PlacedCode& code) {
    if (code.chunk == nullptr)
        return std::make_unique<OwnSection>(code);
    auto slices = std::make_unique<Slices>();
    return slices->fill(code) ? std::move(slices) : nullptr;
}

} // namespace kalua::backend::system
