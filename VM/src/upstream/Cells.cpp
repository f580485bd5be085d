// Upstream shares a variable with closures by pointing at its register, from the first capture by
// reference until a CLOSEUPVALS. Between those the register is *open*, and here it holds a cell.
//
// The bytecode does not say where a variable starts, so its cell is made as late as possible: at
// the capture, or where a path without one meets a path with one. A register may thus hold a cell
// that no closure has yet. Such a cell is private, and is simply dropped when the register is
// written.
#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

/// A compiler's code takes a few, and at most one more for each level of loops.
constexpr int kMostRounds = 1100;

class CellMaker {
public:
    explicit CellMaker(Body& body)
        : body_(body), code_(body.code), open_(code_.size(), body.frameSize), live_(0, 0),
          cells_(code_.size(), body.frameSize), changes_(body.frameSize) {}

    void run() {
        findOpen();
        RegisterSets needs = bytecode::findLocalsInScope(body_);
        for (size_t at = 0; at < code_.size(); ++at)
            needs.add(at, open_[at]);
        live_ = bytecode::findLive(body_, body_.effects(), std::move(needs));
        findCells();

        for (int& reg : scratch_)
            reg = body_.newScratch();
        bytecode::rewrite(body_, [&](bytecode::CodeWriter& writer, size_t at, Instruction now) {
            writer_ = &writer;
            replace(at, now);
        });
        splitLocals();
    }

private:
    [[nodiscard]] RegisterSet capturedAt(size_t at) const {
        RegisterSet captured;
        if (infoOf(code_[at].op).d == Wide::Function)
            for (const Capture capture : body_.closures[code_[at].d].captures)
                if (capture.isCell && !capture.fromUpvalue)
                    captured.add(capture.index);
        return captured;
    }

    void findOpen() {
        for (bool loopHeadChanged = true; loopHeadChanged;) {
            loopHeadChanged = false;
            for (size_t at = 0; at < code_.size(); ++at) {
                RegisterSet after = capturedAt(at);
                after.add(open_[at]);
                if (code_[at].op == kClose)
                    after.removeRange(code_[at].a, kMaxRegisters);
                for (const int32_t offset : bytecode::successorsOf(code_[at]))
                    loopHeadChanged |= open_.add(at + offset, after.view()) && offset <= 0;
            }
        }
    }

    /// The registers that it reads as a list, or closes. A cell in one gives way to its value.
    [[nodiscard]] RegisterSet neededBare(size_t at) const {
        const Instruction now = code_[at];
        if (now.op == kClose)
            return RegisterSet::range(now.a, body_.frameSize);
        RegisterSet bare = body_.effectsAt(at).reads;
        bare.remove(capturedAt(at).view());
        const OpcodeInfo& info = infoOf(now.op);
        for (const auto& [role, reg] : {std::pair{info.a, now.a}, {info.b, now.b}, {info.c, now.c}})
            if (role == OperandRole::Read)
                bare.remove(reg);
        return bare;
    }

    /// What holds a cell after an instruction, if none is made for the sake of its successors.
    [[nodiscard]] RegisterSet leftBy(size_t at) const {
        RegisterSet cells(cells_[at]);
        if (!cells.isEmpty()) {
            body_.effectsAt(at).removeChanged(cells);
            cells.add(open_[at]);
            cells.remove(neededBare(at).view());
        }
        cells.add(capturedAt(at).view());
        return cells;
    }

    [[nodiscard]] RegisterSet wantedAfter(size_t at) const {
        RegisterSet wanted;
        for (const int32_t offset : bytecode::successorsOf(code_[at]))
            wanted.add(cells_[at + offset]);
        return wanted;
    }

    /// All ways out of an instruction agree, so no edge needs code of its own.
    void findCells() {
        for (size_t at = 0; at < code_.size(); ++at)
            cells_.add(at, open_[at]);
        for (int round = 0, changes = 1; changes != 0; ++round) {
            require(round < kMostRounds, "its jumps are too tangled");
            changes = 0;
            for (size_t at = 0; at < code_.size(); ++at)
                changes += spreadFrom(at);
            for (size_t at = code_.size(); at-- > 0;)
                changes += bytecode::hasJump(code_[at].op) ? spreadFrom(at) : 0;
        }
    }

    int spreadFrom(size_t at) {
        RegisterSet after = wantedAfter(at);
        int changes = 0;
        // Nothing may come between the parts of a generic loop, so the cell is made before them
        // all.
        if (code_[at].op == Opcode::IterNext || code_[at].op == Opcode::IterCheck) {
            RegisterSet outer = after;
            outer.removeRange(code_[at].a - 3, kMaxRegisters);
            changes += cells_.add(at, outer.view()) ? 1 : 0;
        }
        after.add(leftBy(at).view());
        for (const int32_t offset : bytecode::successorsOf(code_[at])) {
            RegisterSet arriving = after;
            arriving.keepOnly(live_[at + offset]);
            changes += cells_.add(at + offset, arriving.view()) ? 1 : 0;
        }
        return changes;
    }

    void emit(Instruction instruction) {
        writer_->emit(instruction);
        ++emitted_;
    }

    /// Says what holds a cell from the next instruction on.
    void setCells(RegisterView cells) {
        const auto note = [&](int reg) {
            if (cells.has(reg) != now_.has(reg))
                changes_[reg].push_back(emitted_);
        };
        cells.forEach(note);
        now_.forEach(note);
        now_ = RegisterSet(cells);
    }
    void convert(Opcode op, int reg) {
        emit(makeInstruction(op, reg, reg));
        changes_[reg].push_back(emitted_);
        op == Opcode::NewCell ? now_.add(reg) : now_.remove(reg);
    }
    void wrap(const RegisterSet& registers) {
        registers.forEach([&](int reg) {
            if (!now_.has(reg))
                convert(Opcode::NewCell, reg);
        });
    }

    void readThroughCells(Instruction& now) {
        const OpcodeInfo& info = infoOf(now.op);
        const int* scratch = scratch_.data();
        for (const auto& [role, reg] :
             {std::pair{info.a, &now.a}, {info.b, &now.b}, {info.c, &now.c}}) {
            if (role != OperandRole::Read || !now_.has(*reg))
                continue;
            // An object may have to wait below the open list of its method's arguments.
            const bool isInPlace =
                now.op == Opcode::GetMethod || (now.op == Opcode::Move && !now_.has(now.a));
            const int value = isInPlace ? now.a : *scratch++;
            emit(makeInstruction(Opcode::GetCell, value, *reg));
            *reg = static_cast<uint16_t>(value);
        }
    }

    void replace(size_t at, Instruction now) {
        setCells(cells_[at]);
        const bool isJump = bytecode::hasJump(now.op);
        const RegisterSet captured = capturedAt(at);
        const RegisterSet left = leftBy(at);
        RegisterSet made = wantedAfter(at);
        made.remove(left.view());

        RegisterSet bare = neededBare(at);
        bare.keepOnly(now_.view());
        bare.forEach([&](int reg) {
            require(now.op == kClose || now.op == Opcode::Return || !open_[at].has(reg),
                    "a captured variable is used as a temporary");
            if (now.op != kClose || live_[at + 1].has(reg))
                convert(Opcode::GetCell, reg);
        });
        // A function may capture the variable that it is the first value of.
        if (captured.has(now.a) && !now_.has(now.a))
            emit(makeInstruction(Opcode::LoadNil, now.a));
        wrap(captured);
        if (isJump)
            wrap(made);
        readThroughCells(now);

        const bool writesOne =
            infoOf(now.op).a == OperandRole::Write || (now.op == Opcode::Vararg && now.b == 1);
        if (writesOne && left.has(now.a)) {
            const int cell = now.a;
            now.a = now.op == Opcode::Move ? now.b : static_cast<uint16_t>(scratch_[0]);
            if (now.op != Opcode::Move)
                emit(now);
            emit(makeInstruction(Opcode::SetCell, now.a, cell));
        } else {
            RegisterSet spared = isJump ? now_ : left;
            body_.effectsAt(at).removeChanged(spared);
            require(contains(spared.view(), (isJump ? made : left).view()),
                    "a captured variable is overwritten");
            if (now.op != kClose && !(now.op == Opcode::Move && now.a == now.b))
                emit(now);
        }
        if (!isJump) {
            setCells(left.view());
            wrap(made);
        }
    }

    /// A debugger must know at each instruction whether a variable is in a cell.
    void splitLocals() {
        std::vector<bytecode::Local> pieces;
        for (bytecode::Local local : body_.locals) {
            const uint32_t end = local.end;
            const std::vector<uint32_t>& changes = changes_[local.reg];
            auto change = std::ranges::upper_bound(changes, local.begin);
            for (; local.begin < end; local.begin = local.end, ++change) {
                local.isCell = (change - changes.begin()) % 2 != 0;
                local.end = change == changes.end() ? end : std::min(*change, end);
                if (local.begin < local.end)
                    pieces.push_back(local);
                if (change == changes.end())
                    break;
            }
        }
        body_.locals = std::move(pieces);
    }

    Body& body_;
    const std::vector<Instruction>& code_;
    RegisterSets open_;
    RegisterSets live_;
    RegisterSets cells_; ///< on entry to each instruction

    bytecode::CodeWriter* writer_ = nullptr;
    std::array<int, 3> scratch_{};
    uint32_t emitted_ = 0;
    RegisterSet now_;
    /// For each register, the new instructions from which it holds a cell and a value in turn.
    std::vector<std::vector<uint32_t>> changes_;
};

} // namespace

void makeCells(Body& body) {
    const auto makesCell = [](const ClosureSite& site) {
        return std::ranges::any_of(
            site.captures, [](Capture one) { return one.isCell && !one.fromUpvalue; });
    };
    const auto closes = [](Instruction one) { return one.op == kClose; };
    if (std::ranges::any_of(body.closures, makesCell) || std::ranges::any_of(body.code, closes))
        CellMaker(body).run();
}

} // namespace kalua::vm::upstream
