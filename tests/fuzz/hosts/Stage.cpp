#include "Stage.h"

#include "Call.h"
#include "Script.h"

#include <cmath>

namespace {

/// Native code calls an idle interrupt at one poll in this many, or more often.
constexpr int kMostSkipped = 128;
constexpr int kTrackedTag = 7;

std::string showNumber(double number) {
    char text[32];
    std::snprintf(text, sizeof text, "%.17g", number);
    return std::isnan(number) ? "nan" : text;
}

std::string showString(std::string_view text) {
    constexpr size_t kLongest = 200;
    std::string shown(text.substr(0, std::min(text.find("0x"), kLongest)));
    std::replace_if(
        shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    return join("\"", shown, shown.size() < text.size() ? "...\"" : "\"");
}

} // namespace

Stage::Stage(const Tier& tier, Report& report)
    : tier(tier), report(report), main_(openState(tier, memory)) {
    lua_callbacks(main_)->userdata = this;
    lua_setuserdatadtor(main_, kTrackedTag, [](lua_State*, void* data) { destroy(data); });
}

void Stage::pushShared(lua_State* L, std::string_view name) const {
    lua_getref(L, references_.find(name)->second);
}

std::string Stage::show(lua_State* L, int index) const {
    switch (lua_type(L, index)) {
    case LUA_TBOOLEAN: return lua_toboolean(L, index) != 0 ? "true" : "false";
    case LUA_TNUMBER: return showNumber(lua_tonumber(L, index));
    case LUA_TINTEGER: return join(lua_tointeger64(L, index, nullptr), "i");
    case LUA_TVECTOR: {
        const float* lanes = lua_tovector(L, index);
        return join("vector(", showNumber(lanes[0]), ", ", showNumber(lanes[1]), ", ",
                    showNumber(lanes[2]), ")");
    }
    case LUA_TSTRING: {
        size_t size = 0;
        const char* text = lua_tolstring(L, index, &size);
        return showString({text, size});
    }
    default:
        const auto named = names_.find(lua_topointer(L, index));
        return named != names_.end() ? named->second : lua_typename(L, lua_type(L, index));
    }
}

void Stage::write(const std::string& text) {
    if (!isMuted_)
        report.write(text);
}

std::string Stage::watch(lua_State* L) {
    watched_.push_back(lua_weakref(L, -1));
    return join(lua_typename(L, lua_type(L, -1)), watched_.size());
}

std::string Stage::survivors(lua_State* L) {
    collector(L, LUA_GCCOLLECT);
    std::string alive;
    for (size_t index = 0; index < watched_.size(); ++index) {
        if (const int type = lua_getweakref(L, watched_[index]); type != LUA_TNIL)
            alive += join(" ", lua_typename(L, type), index + 1);
        lua_pop(L, 1);
    }
    return alive;
}

void Stage::pushTracked(lua_State* L, bool isTagged) {
    void* data = isTagged ? lua_newuserdatatagged(L, sizeof(Tracked), kTrackedTag)
                          : lua_newuserdatadtor(L, sizeof(Tracked), destroy);
    *static_cast<Tracked*>(data) = {this, isDestroyed_.size()};
    isDestroyed_.push_back(false);
}

void Stage::destroy(void* data) {
    const auto [stage, number] = *static_cast<Tracked*>(data);
    if (stage->isDestroyed_[number])
        stage->report.fail("a destructor ran twice");
    if (stage->isStopped_)
        stage->report.fail("a destructor ran while the collector was stopped");
    if (stage->quietCall != nullptr)
        stage->report.fail("a destructor ran in a call that does not collect", stage->quietCall);
    stage->isDestroyed_[number] = true;
}

int Stage::collector(lua_State* L, int operation, int data) {
    // Upstream's collector runs on after it was asked for a step or a collection.
    isStopped_ = false;
    const int result = lua_gc(L, operation, data);
    isStopped_ = operation == LUA_GCSTOP;
    return result;
}

void Stage::makeCalls(lua_State* L) {
    isCalling_ = true;
    for (const Step& step : scene_->steps)
        Call(*this, L, step.seed, scene_->loop.probe->body).make(*step.form);
    isCalling_ = false;
}

void Stage::setSignal(lua_State* L, bool isDone) const {
    lua_getref(L, signal_);
    lua_pushboolean(L, static_cast<int>(isDone));
    lua_rawsetfield(L, -2, "done");
    lua_pop(L, 1);
}

void Stage::land(lua_State* L) {
    countdown_ = 0;
    hasLanded_ = true;
    makeCalls(L);
    if (scene_->loop.kind == Loop::Kind::Waits)
        setSignal(L, true);
}

int Stage::hostFunction(lua_State* L) {
    Stage& stage = of(L);
    if (stage.countdown_ == 0 || --stage.countdown_ > 0)
        return 0;
    if (stage.scene_->place == Place::BetweenResumes)
        return lua_yield(L, 0);
    stage.land(L);
    return 0;
}

void Stage::interrupt(lua_State* L, int gc) {
    Stage& stage = of(L);
    if (gc >= 0 || stage.isCalling_ || stage.countdown_ == 0)
        return;
    const Place place = stage.scene_->place;
    if (place == Place::EveryInterrupt) {
        stage.isMuted_ = true;
        // Now and then, so that the calls meet many states of the loop at little cost.
        constexpr int kLastCallback = 120;
        if (++stage.countdown_ % 7 < 2 && stage.countdown_ < kLastCallback)
            stage.makeCalls(L);
        stage.isMuted_ = false;
    } else if ((place == Place::InInterrupt || place == Place::AfterInterrupt) &&
               --stage.countdown_ == 0) {
        if (place == Place::AfterInterrupt && lua_isyieldable(L) != 0) {
            lua_yield(L, 0);
            return;
        }
        stage.land(L);
        if (stage.raisesOnLanding_)
            luaL_error(L, "interrupted");
    }
}

std::pair<std::string, bool> Stage::runLoop(int iterations) {
    lua_checkstack(thread_, LUA_MINSTACK);
    pushShared(thread_, "loop");
    lua_pushinteger(thread_, iterations);
    pushShared(thread_, "host");
    lua_getref(thread_, signal_);
    for (const char* name : kLoopObjects)
        pushShared(thread_, name);
    int status = lua_resume(thread_, nullptr, lua_gettop(thread_) - 1);
    if (status == LUA_YIELD) {
        land(main_);
        status = lua_resume(thread_, nullptr, 0);
    }
    std::string outcome = join(status == LUA_OK ? "" : "the error ", show(thread_, -1));
    lua_resetthread(thread_);
    return {std::move(outcome), status == LUA_OK};
}

void Stage::playScene() {
    Random random(scene_->seed);
    const Place place = scene_->place;
    const bool isInterrupted = place == Place::InInterrupt || place == Place::AfterInterrupt;
    const bool needsInterrupt = isInterrupted || place == Place::EveryInterrupt;
    lua_callbacks(main_)->interrupt = random.oneIn(3) || needsInterrupt ? interrupt : nullptr;
    write(join("\n", sourceOf(scene_->loop), scene_->loop.takesObjects ? " -- parameters" : ""));

    // One long run enters native code at the loop, and several enter it at the function.
    constexpr int kWarmRuns[][2] = {{1, 30}, {6, 20}, {6, 20}, {3, 600}};
    const auto [runs, length] = random.among(kWarmRuns);
    std::string outcome;
    for (int run = 0; run < runs; ++run)
        outcome = runLoop(length).first;
    write(join("\n  gives ", outcome, "; then ", describe(place), ":"));

    // The first poll is at the function's entry.
    const int delay = random.between(2, 5);
    hasLanded_ = false;
    raisesOnLanding_ = random.oneIn(10);
    if (place == Place::BetweenRuns || place == Place::EveryInterrupt)
        land(main_);
    if (place != Place::BetweenRuns)
        countdown_ = scene_->loop.kind == Loop::Kind::CallsOnce ? 1 : delay;
    if (isInterrupted)
        setSignal(main_, false);
    auto [last, hasEnded] = runLoop(needsInterrupt ? (delay + 2) * kMostSkipped : 40);
    // A fast version polls only once in a stretch of iterations.
    constexpr int kLongestStretch = 1024;
    if (isInterrupted && hasEnded && !hasLanded_)
        std::tie(last, hasEnded) = runLoop((delay + 2) * kMostSkipped * kLongestStretch);
    countdown_ = 0;
    if (isInterrupted && hasEnded && !hasLanded_)
        report.fail("a long loop did not call the interrupt");
    if (!hasLanded_)
        land(main_);
    setSignal(main_, true);
    if (isInterrupted && !hasEnded)
        last = runLoop(2).first;
    write(join("\n  gives ", last));
}

void Stage::setUp(const Sequence& sequence) {
    Random random(sequence.seed);
    lua_State* L = main_;
    const auto share = [&](const char* name) {
        references_[name] = lua_ref(L, -1);
        names_[lua_topointer(L, -1)] = name;
        lua_pop(L, 1);
    };
    thread_ = lua_newthread(L);
    share("thread");
    lua_pushcfunction(L, hostFunction, "host");
    share("host");
    lua_newtable(L);
    signal_ = lua_ref(L, -1);
    lua_pop(L, 1);
    setSignal(L, true);

    loadChunk(L, scriptFor(sequence.loops()), report);
    lua_newuserdata(L, 8);
    lua_call(L, 1, 2);
    for (int index = 1; lua_rawgeti(L, 2, index) != LUA_TNIL; ++index)
        share(join("loop", index).c_str());
    while (lua_next(L, 1) != 0)
        share(lua_tostring(L, -2));
    lua_settop(L, 0);

    // Without a metatable to start from, many loops would only fail and never get hot.
    const bool areTypesGiven = !random.oneIn(4);
    const auto giveMetatable = [&] {
        pushShared(L, "Meta");
        lua_setmetatable(L, -2);
        lua_pop(L, 1);
    };
    pushShared(L, "proxy");
    giveMetatable();
    for (const std::string_view type : kSharedMetatableTypes) {
        if (areTypesGiven && type != "string") {
            pushSampleOf(L, type);
            giveMetatable();
        }
    }
    write(areTypesGiven ? "all types but string have the metatable Meta" : "proxy has Meta");
    if (random.oneIn(3)) {
        luaL_sandbox(L);
        write("\nluaL_sandbox()");
    }
}

void Stage::release() {
    lua_State* L = main_;
    write("\nthe host empties every table, upvalue, environment and metatable");
    for (const auto& [name, reference] : references_) {
        const int type = lua_getref(L, reference);
        if (type == LUA_TTABLE) {
            lua_setreadonly(L, 1, 0);
            lua_cleartable(L, 1);
        } else if (lua_isLfunction(L, 1) != 0) {
            lua_pushvalue(L, LUA_GLOBALSINDEX);
            lua_setfenv(L, 1);
            for (int upvalue = 1; lua_getupvalue(L, 1, upvalue) != nullptr; ++upvalue) {
                lua_pop(L, 1);
                lua_pushnil(L);
                lua_setupvalue(L, 1, upvalue);
            }
        }
        lua_pushnil(L);
        lua_setmetatable(L, 1);
        lua_settop(L, 0);
    }
    for (const std::string_view type : kSharedMetatableTypes) {
        pushSampleOf(L, type);
        lua_pushnil(L);
        lua_setmetatable(L, 1);
        lua_settop(L, 0);
    }
    if (const std::string alive = survivors(L); !alive.empty())
        report.fail("a dead object outlives a full collection", alive);
}

void Stage::play(const Sequence& sequence) {
    setUp(sequence);
    const std::vector<Loop> loops = sequence.loops();
    for (const Scene& next : sequence.scenes) {
        scene_ = &next;
        const auto number = std::find(loops.begin(), loops.end(), next.loop) - loops.begin() + 1;
        references_["loop"] = references_[join("loop", number)];
        playScene();
    }
    checkHeap(main_, report);
    if (sequence.releases)
        release();
    isStopped_ = false;
    closeState(main_, memory, report);
    if (std::find(isDestroyed_.begin(), isDestroyed_.end(), false) != isDestroyed_.end())
        report.fail("a destructor never ran");
}
