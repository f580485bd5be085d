-- Immutable state: reducers that clone and freeze, listeners with varargs, and sorted views.

local function merge(original, ...)
    local copy = table.clone(original)
    for index = 1, select("#", ...) do
        for key, value in pairs((select(index, ...))) do
            copy[key] = value
        end
    end
    return table.freeze(copy)
end

local function filter(list, accepts)
    local kept = {}
    for _, item in ipairs(list) do
        if accepts(item) then
            table.insert(kept, item)
        end
    end
    return kept
end

local reducers = {}

function reducers.add(state, action)
    local tasks = table.clone(state.tasks)
    table.insert(tasks, table.freeze({ id = action.id, title = action.title, isDone = false }))
    return merge(state, { tasks = tasks }, { added = state.added + 1 })
end

function reducers.finish(state, action)
    local tasks = table.clone(state.tasks)
    local task = tasks[action.place] or error({ reason = "no such task" })
    tasks[action.place] = merge(task, { isDone = true })
    return merge(state, { tasks = tasks })
end

function reducers.tidy(state)
    local open = filter(state.tasks, function(task)
        return not task.isDone and task.id > state.added - 60
    end)
    table.sort(open, function(a, b)
        return if a.title == b.title then a.id < b.id else a.title < b.title
    end)
    return merge(state, { tasks = open })
end

return function()
    local state, listeners, seen = table.freeze({ tasks = {}, added = 0 }), {}, 0
    for weight = 1, 5 do
        listeners[function(_, new)
            seen += weight * #new.tasks
        end] = true
    end
    local function fire(...)
        for listener in listeners do
            listener(...)
        end
    end
    local function dispatch(action)
        local succeeded, result = pcall(reducers[action.type], state, action)
        if succeeded then
            fire(state, result)
            state = result
        end
    end
    for id = 1, 15000 do
        dispatch({ type = "add", id = id, title = ("task %03d"):format(id * 37 % 500) })
        dispatch({ type = "finish", place = id % 45 + 1 })
        if id % 10 == 0 then
            dispatch({ type = "tidy" })
        end
    end
    return seen
end
