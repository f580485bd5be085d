// Joins the spots of a run with findings.
//
// A finding is charged only with the time that its cause can explain, as Finding::Scope says. So an
// exit that was taken once does not get the blame for the hot line that it is on. Advice is ranked
// by the part of that time which it can save.
#include "report/profile/Analyses.h"

#include <algorithm>
#include <set>

namespace kalua::jit {

namespace {

using Scope = Finding::Scope;
using Tier = SampledFrame::Tier;

/// Less would be lost among the differences between two runs.
constexpr double kLeastGain = 0.01;
constexpr double kFewestSamples = 5;
/// Objects count as short-lived if no more than one in so many survives a collection.
constexpr size_t kMadePerSurvivor = 10;

class Blame {
public:
    explicit Blame(const Spots& spots) : spots_(spots) {
        if (const Recorder* recorder = spots.sampler.recorder())
            for (const Recorder::Version& version : recorder->versions())
                for (const Finding& finding : version.findings)
                    add(finding, version.serial);
        for (const Spot& spot : spots.all)
            charge(spot);
    }

    [[nodiscard]] std::vector<Profile::Place> places() const {
        std::map<std::tuple<std::string, int, std::string>, Profile::Place> explained;
        for (const Cause* cause : costliestFirst()) {
            const Remark& remark = cause->remark;
            Profile::Place& place =
                explained
                    .try_emplace({remark.source, remark.line, remark.function},
                                 Profile::Place{remark.source, remark.line, remark.function, 0, {}})
                    .first->second;
            place.share += shareOf(cause->spots);
            place.remarks.push_back(remark);
        }
        std::vector<Profile::Place> places = spots_.placesOf(unexplained_);
        for (auto& [key, place] : explained)
            places.push_back(std::move(place));
        std::ranges::stable_sort(places, std::greater(), &Profile::Place::share);
        return places;
    }

    [[nodiscard]] std::vector<Profile::Advice> advice() const {
        std::vector<Profile::Advice> advice;
        std::vector<std::vector<const Spot*>> spots;
        std::map<std::string_view, size_t> bySubject;
        for (const Cause* cause : costliestFirst()) {
            const Finding& finding = *cause->finding;
            if (gainOf(finding) == 0)
                continue;
            const size_t index =
                finding.subject.empty()
                    ? advice.size()
                    : bySubject.emplace(finding.subject, advice.size()).first->second;
            if (index == advice.size()) {
                advice.push_back({cause->remark, 0, 0, {}});
                spots.emplace_back();
            }
            advice[index].gain += gainOf(finding) * shareOf(cause->spots);
            spots[index].insert(spots[index].end(), cause->spots.begin(), cause->spots.end());
        }
        for (size_t index = 0; index < advice.size(); ++index) {
            advice[index].share = shareOf(spots[index]);
            advice[index].places = spots_.placesOf(spots[index]);
        }
        std::erase_if(advice, [&](const Profile::Advice& piece) {
            return piece.gain < kLeastGain ||
                   piece.share * static_cast<double>(spots_.samples) < kFewestSamples;
        });
        std::ranges::stable_sort(advice, std::greater(), &Profile::Advice::gain);
        return advice;
    }

private:
    /// The findings of several versions that say the same.
    struct Cause {
        const Finding* finding = nullptr;
        /// With the sum of their counts.
        Remark remark{};
        std::set<uint32_t> serials{};
        std::vector<const Spot*> spots{};
    };

    void add(const Finding& finding, uint32_t serial) {
        if (finding.gain == gain::kRuledOut)
            ruledOut_.insert(finding.subject);
        std::vector<Cause*>& known = byFunction_[finding.function];
        auto same = std::ranges::find_if(known, [&](const Cause* cause) {
            const Finding& other = *cause->finding;
            // Versions spill different variables, but for one reason.
            return other.scope == finding.scope && other.first == finding.first &&
                   other.remark.kind == finding.remark.kind &&
                   (other.remark.kind == Remark::Kind::Spill ||
                    (other.remark.line == finding.remark.line &&
                     other.remark.message == finding.remark.message));
        });
        if (same == known.end()) {
            same = known.insert(same, &causes_.emplace_back(Cause{&finding, finding.remark}));
            (*same)->remark.count = 0;
        }
        // Peeling and inlining make one decision several times over.
        const bool isCounted = finding.scope == Scope::SlowPath || finding.scope == Scope::Function;
        if ((*same)->serials.insert(serial).second || isCounted)
            (*same)->remark.count += finding.remark.count;
    }

    /// 0 if its advice does not hold for this run.
    [[nodiscard]] double gainOf(const Finding& finding) const {
        if (finding.gain <= 0 || ruledOut_.contains(finding.subject))
            return 0;
        if (finding.shortLived < 0)
            return finding.gain;
        const auto& lives = spots_.sampler.lives;
        const auto made = lives.find({finding.function, finding.shortLived});
        return made != lives.end() &&
                       made->second.survived * kMadePerSurvivor <= made->second.followed
                   ? finding.gain
                   : 0;
    }

    void charge(const Spot& spot) {
        Cause* cause = causeOf(spot);
        (cause != nullptr ? cause->spots : unexplained_).push_back(&spot);
    }

    Cause* causeOf(const Spot& spot) {
        const SampledFrame& frame = spot.frame;
        if (spot.version != nullptr || (spot.activity == Activity::Interpreter && frame.isBack)) {
            const bool isAgain = spot.version == nullptr ||
                                 spot.version->cause == jit::Cause::Exits ||
                                 spot.version->cause == jit::Cause::Discarded;
            if (Cause* cause = isAgain ? commonestOfFunction(frame.function) : nullptr)
                return cause;
        }
        if (Cause* cause = ofInstruction(frame, spot.activity))
            return cause;
        if (spot.activity != Activity::Native)
            return nullptr;
        // To enter and leave a function is part of the call.
        const bool isOverhead =
            frame.instruction < 0 || spots_.opcodeAt(frame) == vm::Opcode::Return;
        if (isOverhead && frame.tier == Tier::Native && !spot.callers.empty())
            if (Cause* cause = ofInstruction(spot.callers[0], spot.activity))
                return cause;
        return ofLoopAround(spot);
    }

    Cause* commonestOfFunction(FunctionNumber function) {
        return best(
            function, [](const Cause& cause) { return cause.finding->scope == Scope::Function; },
            [](const Cause& cause) { return cause.remark.count; });
    }

    Cause* ofInstruction(const SampledFrame& frame, Activity activity) {
        // Code that was never compiled has no findings yet.
        if (const vm::Proto* proto = spots_.sampler.functions.protoOf(frame.function);
            proto != nullptr && frame.instruction >= 0 &&
            examined_.emplace(frame.function, frame.instruction).second)
            if (std::optional<Finding> idiom = explainIdiom(proto, frame.instruction))
                add(idioms_.emplace_back(std::move(*idiom)), 0);
        return best(
            frame.function,
            [&](const Cause& cause) {
                return cause.finding->first == frame.instruction &&
                       explains(*cause.finding, activity);
            },
            [&](const Cause& cause) {
                return std::tuple(gainOf(*cause.finding), cause.remark.count);
            });
    }

    static bool explains(const Finding& finding, Activity activity) {
        if (finding.scope == Scope::SlowPath)
            return activity == Activity::Runtime || activity == Activity::Collector;
        if (finding.scope != Scope::Instruction)
            return false;
        switch (finding.remark.kind) {
        case Remark::Kind::Allocation:
        case Remark::Kind::Fallback: return activity != Activity::Compiler;
        default: return activity == Activity::Native || activity == Activity::Runtime;
        }
    }

    /// Most loops are not vectorized, and are none the worse for it, so only advice counts here.
    Cause* ofLoopAround(const Spot& spot) {
        SampledFrame frame = spot.frame;
        for (size_t outer = 0;; frame = spot.callers[outer++]) {
            if (Cause* cause = best(
                    frame.function,
                    [&](const Cause& loop) {
                        const Finding& finding = *loop.finding;
                        return finding.scope == Scope::Loop && finding.gain > 0 &&
                               loop.serials.contains(frame.serial) &&
                               finding.first <= frame.instruction &&
                               frame.instruction <= finding.last;
                    },
                    [](const Cause& loop) { return loop.finding->first; }))
                return cause;
            if (frame.tier != Tier::Inlined || outer == spot.callers.size())
                return nullptr;
        }
    }

    template <typename Fits, typename Rank>
    Cause* best(FunctionNumber function, Fits fits, Rank rank) {
        Cause* found = nullptr;
        for (Cause* cause : byFunction_[function])
            if (fits(*cause) && (found == nullptr || rank(*cause) > rank(*found)))
                found = cause;
        return found;
    }

    /// Those that have been charged.
    [[nodiscard]] std::vector<const Cause*> costliestFirst() const {
        std::vector<std::pair<double, const Cause*>> charged;
        for (const Cause& cause : causes_)
            if (!cause.spots.empty())
                charged.emplace_back(shareOf(cause.spots), &cause);
        std::ranges::stable_sort(charged, std::greater(), [](auto row) { return row.first; });
        std::vector<const Cause*> sorted(charged.size());
        std::ranges::transform(charged, sorted.begin(), [](auto row) { return row.second; });
        return sorted;
    }

    const Spots& spots_;
    std::deque<Cause> causes_;
    std::map<FunctionNumber, std::vector<Cause*>> byFunction_;
    std::set<std::string> ruledOut_;
    std::deque<Finding> idioms_;
    std::set<std::pair<FunctionNumber, int32_t>> examined_;
    std::vector<const Spot*> unexplained_;
};

} // namespace

void blame(const Spots& spots, Profile& profile) {
    const Blame joined(spots);
    profile.places = joined.places();
    profile.advice = joined.advice();
}

} // namespace kalua::jit
