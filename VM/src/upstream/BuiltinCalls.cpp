// Builtins are found by the names of their callees, as in source, since upstream has fewer of them,
// and none at -O0. Any guess is safe, as a Builtin checks the function that it is given.
#include "bytecode/Shortcuts.h"
#include "upstream/Origins.h"
#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

class Finder {
public:
    Finder(Body& body, const GlobalFacts& facts, std::span<const GlobalName> upvalues)
        : body_(body), code_(body.code), facts_(facts), upvalues_(upvalues), origins_(body),
          names_(body.frameSize) {}

    void run() {
        origins_.walk([&](int at) {
            if (code_[at].op == Opcode::Call)
                considerCall(at);
            follow(at);
        });
        if (prefixes_.empty())
            return;
        bytecode::rewrite(body_, [&](bytecode::CodeWriter& writer, size_t at, Instruction now) {
            for (auto [prefix, end] = prefixes_.equal_range(static_cast<int>(at)); prefix != end;
                 ++prefix)
                writer.emit(prefix->second);
            writer.emitResult(now);
        });
    }

private:
    /// Where paths meet, it is the name that the last of them gave.
    [[nodiscard]] GlobalName nameIn(int reg) const {
        GlobalName name = names_[reg];
        name.isCertain &= origins_.of(reg).isWritten;
        return name;
    }

    [[nodiscard]] GlobalName nameGivenBy(Instruction now) const {
        switch (now.op) {
        case Opcode::Move: return nameIn(now.b);
        case Opcode::GetUpvalue: return upvalues_[now.b];
        case Opcode::GetImport: {
            const auto [global, member] = body_.importPaths[now.d];
            return {body_.textOf(global), member < 0 ? "" : body_.textOf(member), true};
        }
        case Opcode::GetField:
            if (const GlobalName library = nameIn(now.b);
                !library.global.empty() && library.member.empty())
                return {library.global, body_.textOf(now.d)};
            return {};
        default: return {};
        }
    }

    void follow(int at) {
        const Instruction now = code_[at];
        if (infoOf(now.op).d == Wide::Function) {
            ClosureSite& site = body_.closures[now.d];
            for (size_t index = 0; const Capture capture : site.captures) {
                GlobalName& name = site.names[index++];
                if (capture.fromUpvalue)
                    name = upvalues_[capture.index];
                else if (!capture.isCell && capture.index != now.a)
                    name = nameIn(capture.index);
            }
        }
        const GlobalName given = nameGivenBy(now);
        body_.effectsAt(at).writes.forEach([&](int reg) { names_[reg] = given; });
    }

    /// Makes one value of the open list that the call at `at` leaves.
    void closeList(int at) {
        Instruction& taker = code_[at + (code_[at + 1].op == Opcode::GetMethod ? 2 : 1)];
        const int count = code_[at].a + 1 - bytecode::firstListed(taker);
        if (count >= kMultiple)
            return;
        (taker.op == Opcode::SetList ? taker.c : taker.b) = static_cast<uint16_t>(count);
        code_[at].c = 1;
    }

    /// A shortcut needs the load beside the call.
    void sinkLoad(int at) {
        const int function = code_[at].a;
        const Instruction* load = origins_.writerOf(function);
        if (load == nullptr)
            return;
        const int loadedAt = origins_.of(function).since - 1;
        if (load->op == Opcode::GetUpvalue || origins_.sourceOf(function) < function ||
            (load->op == Opcode::GetImport && lastOtherCall_ < loadedAt))
            prefixes_.emplace(at, std::exchange(code_[loadedAt], kNothing));
    }

    void considerCall(int at) {
        const Instruction& call = code_[at];
        const auto [global, member, isCertain] = nameIn(call.a);
        const Builtin builtin = global.empty()   ? Builtin::None
                                : member.empty() ? findBuiltin("", global)
                                                 : findBuiltin(global, member);
        if (builtin == Builtin::None || infoOf(builtin).changes == Changes::Anything)
            lastOtherCall_ = at;
        if (call.c == kMultiple && isCertain && !facts_.mentionsEnvironments &&
            infoOf(builtin).result != TypeHint::Any)
            closeList(at);
        if (!hasFastForm(builtin) || (call.c > 1 && call.c != kMultiple))
            return;

        BuiltinCall prefix{static_cast<uint8_t>(builtin), static_cast<uint8_t>(call.b)};
        if (call.b <= BuiltinCall::kLooseArguments) {
            for (int index = 0; index < call.b; ++index) {
                const int place = call.a + kFrameHeader + index;
                const int source = origins_.sourceOf(place);
                prefix.loose[index] = static_cast<uint16_t>(source < call.a ? source : place);
            }
            if (hasShortcut(builtin, call.b))
                sinkLoad(at);
        }
        prefixes_.emplace(at, prefix.encode(call.a));
    }

    Body& body_;
    std::vector<Instruction>& code_;
    const GlobalFacts& facts_;
    std::span<const GlobalName> upvalues_;
    Origins origins_;
    std::vector<GlobalName> names_;
    /// What goes before each call, in order.
    std::multimap<int, Instruction> prefixes_;
    /// Of a function that might change a global.
    int lastOtherCall_ = -1;
};

} // namespace

void findBuiltinCalls(Body& body, const GlobalFacts& facts, std::span<const GlobalName> upvalues) {
    Finder(body, facts, upvalues).run();
}

} // namespace kalua::vm::upstream
