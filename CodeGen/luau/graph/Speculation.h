// The one place that says how far the code for an instruction may rely on what is only likely.
//
// When an exit keeps being taken, its code is given up and the instruction has *failed* once more.
// Each failure lowers its Confidence by a level, and at the lowest it has no exit that can discard
// code. So recompilation is bounded. Only three guards need no confidence, since none can fail
// twice: on a function's only closure, on its shared environment, and on what `__len` returns,
// which is an error.
#pragma once

#include "graph/FrameState.h"
#include "graph/Options.h"

namespace kalua::jit {

/// What an instruction's code may exit on. Each level allows those before it.
enum class Confidence : uint8_t {
    None,
    Feedback,    ///< what the interpreter has seen here; the exit lets it see more
    Assumptions, ///< facts about the heap that hold now
    Guesses,     ///< annotations, names and what is usual, which no feedback would correct
};

class Speculation {
public:
    Speculation(const FrameState& frame, const TranslateOptions& options,
                const vm::Proto* outermost)
        : frame_(frame), options_(options), outermost_(outermost) {}

    /// Whether there are sites and feedback to read. By itself that allows no guard.
    [[nodiscard]] bool isProfiled() const { return options_.mode == Mode::Profile; }
    [[nodiscard]] bool isQuick() const { return options_.step == Step::Quick; }
    /// Whether the code here is better short than fast; see lower/Routines.cpp.
    [[nodiscard]] bool isCompact() const {
        return !isProfiled() && (!frame_.top->isInTightLoop || options_.isSimplified) &&
               !frame_.open.isDynamic();
    }
    /// What the interpreter met at an instruction. Static mode knows of nothing.
    [[nodiscard]] vm::Feedback feedbackAt(int pc) const {
        return isProfiled() ? frame_.proto()->feedback[pc] : 0;
    }
    [[nodiscard]] vm::Feedback feedback() const { return feedbackAt(frame_.pc()); }

    [[nodiscard]] bool followsFeedback() const {
        return isProfiled() && allows(Confidence::Feedback);
    }
    [[nodiscard]] bool mayAssume() const { return allows(Confidence::Assumptions); }
    [[nodiscard]] bool mayGuess() const { return allows(Confidence::Guesses); }
    /// Whether it may take what the interpreter has seen for all that will ever come.
    [[nodiscard]] bool guessesFromFeedback() const { return isProfiled() && mayGuess(); }
    [[nodiscard]] bool guessesFromFeedbackAt(int pc) const {
        return isProfiled() && confidenceAt(pc) == Confidence::Guesses;
    }
    /// The same, and the interpreter has never left its own fast path here.
    [[nodiscard]] bool expectsFastPath() const { return guessesFromFeedback() && feedback() == 0; }
    /// With no feedback to go by, static mode checks the annotations of parameters on entry.
    [[nodiscard]] bool guessesFromAnnotations() const { return !isProfiled() && mayGuess(); }
    /// Whether the function being compiled may be taken to have no closure but the one at hand.
    [[nodiscard]] bool assumesOnlyClosure() const;
    /// Whether an environment that all closures share is compiled in. In static mode only an
    /// import, which may become a constant, repays the check.
    [[nodiscard]] bool assumesEnvironment() const {
        return isProfiled() || frame_.current().op == Opcode::GetImport;
    }
    /// Whether tables may be taken to keep their fields where all of their shape have so far.
    [[nodiscard]] bool assumesInlineSlots() const;
    /// Whether the function being walked may take a shortcut whose guard has that reason.
    [[nodiscard]] bool takesShortcut(Reason reason) const;
    /// Whether an exit may take the place of an instruction that has never run.
    [[nodiscard]] bool mayLeaveOut() const;
    [[nodiscard]] bool hasFailedBefore() const {
        return confidenceAt(frame_.pc()) != Confidence::Guesses;
    }

private:
    [[nodiscard]] bool risksUnblamedFailure() const;
    [[nodiscard]] Confidence confidenceAt(int pc) const;
    /// No snapshot can describe a list of unknown length, so nothing exits within one.
    [[nodiscard]] bool allows(Confidence level) const {
        return !frame_.open.isDynamic() && confidenceAt(frame_.pc()) >= level;
    }

    const FrameState& frame_;
    const TranslateOptions& options_;
    const vm::Proto* outermost_;
};

/// Whether a version of this function or loop may still have exits in place of what has never run.
bool prunesUnvisited(const vm::Proto* proto, int loopEntry);

/// Whether the program is unlikely to make this function or class again, so that its identity is
/// worth compiling in.
bool isStable(vm::Value value);

} // namespace kalua::jit
