#include "Sequence.h"

#include "Call.h"
#include "Script.h"

#include <sstream>

namespace {

using Kind = Loop::Kind;

const std::map<std::string, std::span<const Form> (*)()> kGroups = {
    {"tables", tableForms}, {"values", valueForms},  {"state", stateForms},
    {"errors", errorForms}, {"memory", memoryForms},
};

bool callsHost(Kind kind) {
    return kind == Kind::Calls || kind == Kind::CallsOnce;
}

Loop makeLoop(Random& random) {
    constexpr Kind kKinds[] = {Kind::For,   Kind::While, Kind::While,
                               Kind::Waits, Kind::Calls, Kind::CallsOnce};
    const Probe& probe = random.among(allProbes());
    Kind kind = random.among(kKinds);
    // What it writes would depend on how long it waits.
    if (kind == Kind::Waits && probe.effect != Probe::Effect::Settles)
        kind = Kind::For;
    return {&probe, kind, random.oneIn(2)};
}

Place choosePlace(const Loop& loop, Random& random) {
    if (random.oneIn(5))
        return Place::BetweenRuns;
    if (callsHost(loop.kind))
        return random.oneIn(3) ? Place::BetweenResumes : Place::InFunction;
    if (loop.probe->effect == Probe::Effect::Shared)
        return Place::BetweenRuns;
    if (loop.probe->effect == Probe::Effect::Private || random.oneIn(8))
        return Place::EveryInterrupt;
    return random.oneIn(5) ? Place::AfterInterrupt : Place::InInterrupt;
}

bool isAllowed(const Form& form, Place place) {
    if (place == Place::EveryInterrupt)
        return form.has(Form::kReadsOnly);
    return place == Place::BetweenRuns || !form.has(Form::kNeedsIdleState);
}

bool isOnTopic(const Form& form, const Probe& probe) {
    for (std::string_view rest = form.topics; !rest.empty();) {
        const std::string_view topic = rest.substr(0, rest.find(' '));
        if (mentions(probe.body, topic))
            return true;
        rest.remove_prefix(std::min(topic.size() + 1, rest.size()));
    }
    return false;
}

const Form* chooseForm(const Scene& scene, std::span<const std::string> groups, Random& random) {
    constexpr int kTopicFactor = 6;
    std::vector<const Form*> lots;
    for (const std::string& group : groups)
        for (const Form& form : kGroups.at(group)())
            if (isAllowed(form, scene.place))
                lots.insert(lots.end(),
                            form.weight * (isOnTopic(form, *scene.loop.probe) ? kTopicFactor : 1),
                            &form);
    return lots.empty() ? nullptr : random.among(lots);
}

/// Replaces each field with what `exchange` gives for it as a number.
template <class Exchange>
void exchangeFields(Sequence& sequence, Exchange exchange) {
    std::vector<const Form*> forms;
    for (const auto& group : kGroups)
        for (const Form& form : group.second())
            forms.push_back(&form);
    const auto plain = [&]<class Field>(Field& field) {
        field = static_cast<Field>(exchange(static_cast<size_t>(field)));
    };
    plain(sequence.seed);
    plain(sequence.releases);
    sequence.scenes.resize(exchange(sequence.scenes.size()));
    for (Scene& scene : sequence.scenes) {
        const Probe* const probes = allProbes().data();
        Loop& loop = scene.loop;
        loop.probe = probes + exchange(loop.probe != nullptr ? loop.probe - probes : 0);
        plain(loop.kind);
        plain(loop.takesObjects);
        plain(scene.place);
        plain(scene.seed);
        scene.steps.resize(exchange(scene.steps.size()));
        for (Step& step : scene.steps) {
            step.form = forms.at(exchange(std::ranges::find(forms, step.form) - forms.begin()));
            plain(step.seed);
        }
    }
}

} // namespace

std::vector<Loop> Sequence::loops() const {
    std::vector<Loop> distinct;
    for (const Scene& scene : scenes)
        if (std::find(distinct.begin(), distinct.end(), scene.loop) == distinct.end())
            distinct.push_back(scene.loop);
    return distinct;
}

std::vector<std::string> allGroups() {
    std::vector<std::string> names;
    names.reserve(kGroups.size());
    for (const auto& group : kGroups)
        names.push_back(group.first);
    return names;
}

Sequence makeSequence(uint32_t seed, std::span<const std::string> groups) {
    Random random(seed);
    Sequence sequence{random.next(), {}, random.oneIn(6)};
    std::vector<Loop> loops(random.between(2, 4));
    for (Loop& loop : loops)
        loop = makeLoop(random);
    sequence.scenes.resize(random.between(4, 10));
    for (Scene& scene : sequence.scenes) {
        scene.loop = random.among(loops);
        scene.place = choosePlace(scene.loop, random);
        scene.seed = random.next();
        // Half are single calls, since one that the JIT notices hides another that it misses.
        for (int steps = random.oneIn(2) ? 1 : random.between(2, 6); steps > 0; --steps)
            if (const Form* form = chooseForm(scene, groups, random))
                scene.steps.push_back({form, random.next()});
    }
    return sequence;
}

std::string pack(Sequence sequence) {
    std::string text;
    exchangeFields(sequence, [&](size_t number) {
        text += std::to_string(number) + ' ';
        return number;
    });
    return text;
}

Sequence unpack(const std::string& text) {
    std::istringstream numbers(text);
    numbers.exceptions(std::ios::failbit);
    Sequence sequence{};
    exchangeFields(sequence, [&](size_t number) {
        numbers >> number;
        return number;
    });
    return sequence;
}

const char* describe(Place place) {
    switch (place) {
    case Place::BetweenRuns: return "between two runs";
    case Place::InFunction: return "in a C function";
    case Place::BetweenResumes: return "after a C function yields";
    case Place::InInterrupt: return "in an interrupt";
    case Place::AfterInterrupt: return "after an interrupt yields";
    case Place::EveryInterrupt: return "in every interrupt";
    }
    return "";
}
