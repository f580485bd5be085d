#include "report/PageTime.h"

#include <array>

namespace kalua::cli {

namespace {

using Frame = Profile::Frame;
using Stack = Profile::Stack;

/// A frame with a smaller share is left to its caller: it would be about a pixel wide.
constexpr double kNarrowestFrame = 0.001;

// The words are those of the page's legend, and follow the enums.
constexpr std::array kTiers = {"interpreted", "native", "inlined", "C"};
constexpr std::array kEventKinds = {"compilation", "exit", "minor collection", "major step"};

/// What the VM does under a frame of the program, if it is not that frame's own code.
const char* workOf(Profile::Activity activity) {
    switch (activity) {
    case Profile::Activity::Runtime: return "slow paths";
    case Profile::Activity::Collector: return "collecting";
    case Profile::Activity::Compiler: return "compiling";
    default: return nullptr;
    }
}

/// The stacks as a tree of calls.
class FlameGraph {
public:
    /// With `foldsRecursion`, a Luau function that is already on the stack takes its samples in
    /// its outermost frame.
    FlameGraph(const Profile& profile, bool foldsRecursion) {
        for (const Stack& stack : profile.stacks)
            add(stack, foldsRecursion);
    }

    /// Each node follows its parent, and the wider of two siblings comes first.
    Json rows() const {
        Json rows = Json::array();
        const double fewest = kNarrowestFrame * static_cast<double>(nodes_.front().samples);
        std::vector<std::pair<size_t, int>> waiting = {{0, 0}};
        while (!waiting.empty()) {
            const auto [index, depth] = waiting.back();
            waiting.pop_back();
            const Node& node = nodes_[index];
            const size_t tier = std::ranges::max_element(node.byTier) - node.byTier.begin();
            rows.push_back({{"depth", depth},
                            {"function", node.function},
                            {"samples", node.samples},
                            {"kind", node.work != nullptr ? node.work : kTiers.at(tier)}});
            const auto first = std::ssize(waiting);
            for (const auto& [key, child] : node.children)
                if (static_cast<double>(nodes_[child].samples) >= fewest)
                    waiting.emplace_back(child, depth + 1);
            std::ranges::stable_sort(waiting.begin() + first, waiting.end(), {},
                                     [&](const auto& next) { return nodes_[next.first].samples; });
        }
        return rows;
    }

private:
    struct Node {
        /// Negative for the root and for the VM's own work.
        int64_t function = -1;
        const char* work = nullptr;
        size_t samples = 0;
        std::array<size_t, kTiers.size()> byTier{};
        std::map<int64_t, size_t> children{};
    };

    size_t childOf(size_t parent, int64_t function, const char* work = nullptr) {
        const size_t child =
            nodes_[parent].children.try_emplace(function, nodes_.size()).first->second;
        if (child == nodes_.size())
            nodes_.push_back({function, work});
        return child;
    }

    void add(const Stack& stack, bool foldsRecursion) {
        std::vector<const Frame*> path;
        for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
            if (foldsRecursion && frame->tier != Frame::Tier::C)
                path.erase(std::ranges::find(path, frame->function, &Frame::function), path.end());
            path.push_back(&*frame);
        }
        size_t node = 0;
        nodes_[node].samples += stack.samples;
        for (const Frame* frame : path) {
            node = childOf(node, static_cast<int64_t>(frame->function));
            nodes_[node].samples += stack.samples;
            nodes_[node].byTier.at(static_cast<size_t>(frame->tier)) += stack.samples;
        }
        if (const char* work = workOf(stack.activity)) {
            node = childOf(node, -1 - static_cast<int64_t>(stack.activity), work);
            nodes_[node].samples += stack.samples;
        }
    }

    std::vector<Node> nodes_{{.work = "all"}};
};

/// The samples of a function or a line. One that is on a stack several times counts once.
struct Tally {
    size_t own = 0;
    size_t total = 0;
    const Stack* latest = nullptr;

    void add(const Stack& stack, bool isOwn) {
        own += isOwn ? stack.samples : 0;
        total += std::exchange(latest, &stack) != &stack ? stack.samples : 0;
    }
};

void addTallies(Json& json, const Profile& profile) {
    struct Line : Tally {
        size_t function = 0;
        /// Its samples in the code of each compilation.
        std::map<int, size_t> byRow;
    };
    std::vector<Tally> functions(profile.functions.size());
    std::map<std::pair<std::string_view, int>, Line> lines;
    std::map<int, size_t> rows;
    for (const Stack& stack : profile.stacks) {
        // What happened to be running is not what was compiled. The costs say what was.
        if (stack.activity == Profile::Activity::Compiler)
            continue;
        // A C function has no lines, so its time is that of the line that calls it.
        bool isInnermost = true;
        for (const Frame& frame : stack.frames) {
            functions[frame.function].add(stack, &frame == &stack.frames.front());
            if (frame.tier == Frame::Tier::C)
                continue;
            Line& line = lines[{profile.functions[frame.function].source, frame.line}];
            if (line.total == 0)
                line.function = frame.function;
            line.add(stack, isInnermost);
            if (frame.row >= 0)
                line.byRow[frame.row] += stack.samples;
            if (std::exchange(isInnermost, false) && frame.row >= 0)
                rows[frame.row] += stack.samples;
        }
    }

    json["functions"] = Json::array();
    for (size_t index = 0; index < functions.size(); ++index) {
        const Profile::Function& function = profile.functions[index];
        json["functions"].push_back({{"name", function.name},
                                     {"source", function.source},
                                     {"line", function.line},
                                     {"own", functions[index].own},
                                     {"total", functions[index].total}});
    }
    json["lines"] = Json::array();
    for (const auto& [place, line] : lines)
        json["lines"].push_back({{"source", place.first},
                                 {"line", place.second},
                                 {"function", profile.functions[line.function].name},
                                 {"own", line.own},
                                 {"total", line.total},
                                 {"byRow", line.byRow}});
    json["byRow"] = rows;
}

Json placesOf(const std::vector<Profile::Place>& places) {
    Json rows = Json::array();
    for (const Profile::Place& place : places)
        rows.push_back({{"source", place.source},
                        {"line", place.line},
                        {"function", place.function},
                        {"share", place.share}});
    return rows;
}

Json timelineOf(const Profile& profile) {
    Json rows = Json::array();
    for (const Profile::Event& event : profile.timeline)
        rows.push_back({{"kind", kEventKinds.at(static_cast<size_t>(event.kind))},
                        {"start", std::llround(event.start * 1e6)},
                        {"end", std::llround(event.end * 1e6)},
                        {"row", event.row},
                        {"source", event.source},
                        {"line", event.line},
                        {"function", event.function},
                        {"reason", event.reason},
                        {"count", event.count}});
    return rows;
}

} // namespace

Json pageTime(const Profile& profile) {
    Json json = {{"samples", profile.samples}, {"seconds", profile.seconds}};
    json["shares"] = {{"interpreted", profile.interpreter}, {"native", profile.native},
                      {"slow paths", profile.runtime},      {"C", profile.libraries},
                      {"collecting", profile.collector},    {"compiling", profile.compiler}};
    for (const char* list : {"advice", "costs", "unpaid"})
        json[list] = Json::array();
    for (const Profile::Advice& advice : profile.advice)
        json["advice"].push_back({{"remark", toJson(advice.remark)},
                                  {"share", advice.share},
                                  {"gain", advice.gain},
                                  {"places", placesOf(advice.places)}});
    for (const Profile::Cost& cost : profile.costs)
        json["costs"].push_back({{"what", cost.what},
                                 {"why", cost.why},
                                 {"share", cost.share},
                                 {"places", placesOf(cost.places)}});
    for (const Profile::Unpaid& function : profile.unpaid)
        json["unpaid"].push_back({{"source", function.source},
                                  {"line", function.line},
                                  {"function", function.function},
                                  {"compilations", function.compilations},
                                  {"compiling", function.compiling},
                                  {"native", function.native}});
    addTallies(json, profile);
    json["flame"] = FlameGraph(profile, true).rows();
    json["unfoldedFlame"] = FlameGraph(profile, false).rows();
    json["timeline"] = timelineOf(profile);
    return json;
}

} // namespace kalua::cli
