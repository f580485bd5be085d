#include "system/Unwinder.h"

#include "system/posix/FrameRegistry.h"
#include "unwind/EhFrame.h"

namespace kalua::backend::system {
namespace {

class Entries final : public Announcement {
public:
    explicit Entries(const PlacedCode& code)
        : section_(
              writeEhFrame(kHostTarget, code.frames, {reinterpret_cast<intptr_t>(code.start)})) {
        for (const uint32_t entry : section_.entries)
            __register_frame(&section_.bytes[entry]);
    }
    ~Entries() override {
        for (const uint32_t entry : section_.entries)
            __deregister_frame(&section_.bytes[entry]);
    }

private:
    EhFrame section_;
};

} // namespace

std::vector<uint8_t> recordsAfterCode(std::span<const Frames> /*frames*/, uint32_t /*offset*/) {
    return {};
}

std::unique_ptr<Announcement> announce(const PlacedCode& code) {
    return std::make_unique<Entries>(code);
}

} // namespace kalua::backend::system
