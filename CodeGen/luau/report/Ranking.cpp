// Joins samples with remarks.
//
// A remark is charged only with the time that its cause can explain, as Finding::Scope says. So an
// exit that was taken once does not get the blame for the hot line that it is on.
#include "execution/Errors.h"
#include "instrument/SourceNames.h"
#include "report/Samples.h"

#include <algorithm>
#include <numeric>

namespace kalua::jit {

namespace {

using Activity = Sample::Activity;
using Scope = Finding::Scope;
using Version = Recorder::Version;

constexpr std::array kShares{&Profile::interpreter, &Profile::native,    &Profile::runtime,
                             &Profile::libraries,   &Profile::collector, &Profile::compiler,
                             &Profile::compiler};

/// What a moment in native code is taken to save.
constexpr double kSavedByNative = 2;

/// Most loops are not vectorized, and are none the worse for it. That is the cause of a loop's time
/// only if there is something to change, and nothing else is wrong there.
bool explainsLoop(const Finding& finding, const Version& version) {
    if (finding.remark.kind != Remark::Kind::NotVectorized)
        return true;
    return !finding.remark.advice.empty() &&
           std::ranges::none_of(version.findings, [&](const Finding& other) {
               const int line = other.scope == Scope::SlowPath ? other.remark.line : other.first;
               return other.scope != Scope::Function &&
                      other.remark.kind != Remark::Kind::NotVectorized && finding.first <= line &&
                      line <= finding.last;
           });
}

class Ranking {
public:
    Ranking(const vm::Global& global, const Recorder* recorder) {
        for (const vm::Proto* proto = global.loaded; proto != nullptr; proto = proto->nextLoaded) {
            byId_.emplace(proto->id, proto);
            byCode_.emplace(proto->code.data(), proto);
        }
        if (recorder != nullptr)
            for (const Version& version : recorder->versions())
                versions_.push_back(&version);
    }

    /// Gives the activity, which only now is certain.
    Activity add(const Sample& sample) {
        if (sample.activity == Activity::Compiler || sample.activity == Activity::Loader) {
            compiling_ += sample.activity == Activity::Compiler ? 1 : 0;
            return sample.activity;
        }
        if (sample.functionId != 0) {
            if (sample.activity == Activity::Collector)
                ++collecting_;
            else
                ++inFunctions_[sample.functionId].interpreting;
            return sample.activity;
        }
        Activity activity = sample.activity;
        const void* address = sample.address;
        const Version* version = versionAt(address, sample.versions);
        if (version == nullptr && sample.lastCall != nullptr) {
            address = sample.lastCall;
            version = versionAt(address, sample.versions);
            if (version != nullptr && activity == Activity::Native)
                activity = Activity::Runtime;
        }
        if (activity == Activity::Collector)
            ++collecting_;
        else if (version != nullptr)
            addNative(*version, address, activity == Activity::Native);
        else
            addInterpreted(static_cast<const vm::Instruction*>(sample.address));
        return activity;
    }

    std::vector<Profile::Place> finish(double samples) {
        shareCompiling();
        for (const auto& [place, weight] : inLines_)
            chargeLine(*versions_[place.first], place.second, weight);
        for (const auto& [id, weight] : inFunctions_)
            chargeFunction(id, weight);
        chargeCollecting();

        std::vector<Profile::Place> ranked;
        for (auto& [key, entry] : entries_) {
            std::ranges::stable_sort(entry.causes, std::greater(), &Cause::weight);
            Profile::Place& place = ranked.emplace_back(Profile::Place{
                std::get<0>(key), std::get<1>(key), entry.function, entry.weight / samples, {}});
            for (const Cause& cause : entry.causes)
                place.remarks.push_back(cause.remark);
        }
        std::ranges::stable_sort(ranked, std::greater(), &Profile::Place::share);
        return ranked;
    }

    /// Call it after `finish`.
    [[nodiscard]] std::vector<Profile::Unpaid> findUnpaid(double samples) const {
        std::vector<Profile::Unpaid> unpaid;
        for (const auto& [id, time] : inFunctions_)
            if (time.compiling > kSavedByNative * time.native)
                unpaid.push_back({time.place->source, time.place->line, time.place->function,
                                  time.compilations, time.compiling / samples,
                                  time.native / samples});
        std::ranges::stable_sort(unpaid, std::greater(), [](const Profile::Unpaid& function) {
            return function.compiling - kSavedByNative * function.native;
        });
        return unpaid;
    }

private:
    struct Cause {
        Remark remark;
        double weight = 0;
        /// Of the versions that have this cause, those whose counts are in `remark`.
        std::vector<const Finding*> findings{};
    };
    struct FunctionTime {
        double interpreting = 0;
        double compiling = 0;
        double native = 0;
        unsigned compilations = 0;
        const Remark* place = nullptr;
    };
    struct Entry {
        std::string function;
        double weight = 0;
        std::vector<Cause> causes;
    };

    const Version* versionAt(const void* address, size_t count) {
        const auto [known, isNew] = versionCache_.try_emplace({address, count});
        const auto* place = static_cast<const uint8_t*>(address);
        for (size_t index = count; isNew && index-- > 0 && known->second == nullptr;) {
            const Version* version = versions_[index];
            if (version->size != 0 && version->start <= place &&
                place <= version->start + version->size)
                known->second = version;
        }
        return known->second;
    }

    /// A job runs while any function does, so that time is shared out by the estimates of cost.
    void shareCompiling() {
        double total = 0;
        for (const Version* version : versions_)
            total += static_cast<double>(version->cost);
        for (const Version* version : versions_) {
            FunctionTime& time = inFunctions_[version->functionId];
            time.compiling +=
                compiling_ * static_cast<double>(version->cost) / std::max(total, 1.0);
            time.place = &version->function;
            ++time.compilations;
        }
    }

    void addNative(const Version& version, const void* address, bool isRunning) {
        inFunctions_[version.functionId].native += isRunning ? 1 : 0;
        if (const auto path = version.slowPaths.find(address);
            !isRunning && path != version.slowPaths.end() && path->second.finding != nullptr)
            return charge(*path->second.finding, 1);
        // A return address lies just past its call.
        const auto offset =
            static_cast<const uint8_t*>(address) - version.start - (isRunning ? 0 : 1);
        const auto next =
            std::ranges::upper_bound(version.lines, offset, {}, [](const backend::Stretch& start) {
                return ptrdiff_t{start.offset};
            });
        const int line = next != version.lines.begin()
                             ? static_cast<int>(std::prev(next)->origin.line)
                             : version.function.line;
        const auto index = std::ranges::lower_bound(versions_, version.row, {}, &Version::row);
        ++inLines_[{index - versions_.begin(), line}];
    }

    /// `pc` is just past a call, or is nothing of the kind.
    void addInterpreted(const vm::Instruction* pc) {
        const auto next = byCode_.lower_bound(pc);
        if (next == byCode_.begin())
            return;
        const vm::Proto* proto = std::prev(next)->second;
        if (pc <= proto->code.data() + proto->code.size())
            chargePlain(remarkAt(proto, static_cast<int>(pc - proto->code.data()) - 1, {}, ""), 1);
    }

    void chargeLine(const Version& version, int line, double weight) {
        std::vector<const Finding*> own;
        std::vector<const Finding*> around;
        for (const Finding& finding : version.findings) {
            if (finding.scope == Scope::Line && finding.first == line)
                own.push_back(&finding);
            if (finding.scope == Scope::Loop && finding.first <= line && line <= finding.last &&
                explainsLoop(finding, version))
                around.push_back(&finding);
        }
        if (own.empty() && !around.empty()) {
            const int innermost = std::ranges::max(around, {}, &Finding::first)->first;
            std::ranges::copy_if(around, std::back_inserter(own), [&](const Finding* finding) {
                return finding->first == innermost;
            });
        }
        for (const Finding* finding : own)
            charge(*finding, weight / static_cast<double>(own.size()));
        if (own.empty()) {
            Remark place = version.function;
            place.line = line;
            place.function = functionAt(place);
            chargePlain(place, weight);
        }
    }

    /// The line may have been inlined from another function.
    [[nodiscard]] std::string functionAt(const Remark& place) const {
        const vm::Proto* innermost = nullptr;
        for (const auto& [id, proto] : byId_)
            if (proto->line <= place.line && place.line <= proto->notes.back().line &&
                (innermost == nullptr || proto->line > innermost->line) &&
                vm::shortSource(proto->source->view()) == place.source)
                innermost = proto;
        return innermost != nullptr ? vm::nameOf(innermost) : place.function;
    }

    void chargeFunction(int32_t id, FunctionTime time) {
        const double weight = time.interpreting + time.compiling;
        if (weight == 0)
            return;
        std::vector<const Finding*> causes;
        double total = 0;
        for (const Version* version : versions_) {
            for (const Finding& finding : version->findings) {
                if (finding.scope == Scope::Function && finding.first == id) {
                    causes.push_back(&finding);
                    total += static_cast<double>(finding.remark.count);
                }
            }
        }
        for (const Finding* cause : causes)
            charge(*cause, weight * static_cast<double>(cause->remark.count) / total);
        if (const auto proto = byId_.find(id); causes.empty() && proto != byId_.end())
            chargePlain(remarkAt(proto->second, -1, {}, ""), time.interpreting);
    }

    /// A collection starts wherever the program happens to be, so its time is shared among the
    /// allocations, in proportion to their own.
    void chargeCollecting() {
        std::vector<std::pair<Entry*, Cause*>> allocations;
        double total = 0;
        for (auto& [key, entry] : entries_) {
            for (Cause& cause : entry.causes) {
                if (cause.remark.kind == Remark::Kind::Allocation) {
                    allocations.emplace_back(&entry, &cause);
                    total += cause.weight;
                }
            }
        }
        // Little allocation in native code cannot answer for much collecting.
        constexpr double kMostPerSample = 4;
        for (const auto& [entry, cause] : allocations) {
            const double share = cause->weight * std::min(collecting_ / total, kMostPerSample);
            entry->weight += share;
            cause->weight += share;
        }
    }

    Entry& entryFor(const Remark& place, bool isExplained, double weight) {
        Entry& entry = entries_[{place.source, place.line, isExplained}];
        entry.function = place.function;
        entry.weight += weight;
        return entry;
    }

    void chargePlain(const Remark& place, double weight) { entryFor(place, false, weight); }

    void charge(const Finding& finding, double weight) {
        std::vector<Cause>& causes = entryFor(finding.remark, true, weight).causes;
        // Versions spill different variables, but for one reason.
        auto cause = std::ranges::find_if(causes, [&](const Cause& known) {
            return known.remark.kind == finding.remark.kind &&
                   (known.remark.kind == Remark::Kind::Spill ||
                    known.remark.message == finding.remark.message);
        });
        if (cause == causes.end()) {
            cause = causes.insert(cause, {finding.remark});
            cause->remark.count = 0;
        }
        cause->weight += weight;
        if (std::ranges::count(cause->findings, &finding) == 0) {
            cause->findings.push_back(&finding);
            cause->remark.count += finding.remark.count;
        }
    }

    std::vector<const Version*> versions_;
    std::map<std::pair<const void*, size_t>, const Version*> versionCache_;
    std::map<int32_t, const vm::Proto*> byId_;
    std::map<const vm::Instruction*, const vm::Proto*> byCode_;

    /// By index of version, and line.
    std::map<std::pair<size_t, int>, double> inLines_;
    std::map<int32_t, FunctionTime> inFunctions_;
    double collecting_ = 0;
    double compiling_ = 0;
    /// By source, line, and whether the time has a cause.
    std::map<std::tuple<std::string, int, bool>, Entry> entries_;
};

} // namespace

Profile rank(std::span<const Sample> samples, const vm::Global& global, const Recorder* recorder) {
    Profile profile;
    profile.samples = samples.size();
    const auto total = static_cast<double>(samples.size());
    Ranking ranking(global, recorder);
    for (const Sample& sample : samples)
        profile.*kShares[static_cast<size_t>(ranking.add(sample))] += 1 / total;
    profile.places = ranking.finish(total);
    profile.unpaid = ranking.findUnpaid(total);
    return profile;
}

} // namespace kalua::jit
