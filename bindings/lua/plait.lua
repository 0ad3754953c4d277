---@meta
-- Plait's own library, for the Lua language server. docs/lua.md describes it.

--- The engine's id of an entity. All 64 bits count, so it may be negative.
---@alias plait.Entity integer
--- An opaque id from the engine.
---@alias plait.Handle lightuserdata
---@alias plait.Task integer
--- The name of an event, from the engine's declarations or from `plait.event`.
---@alias plait.Event string

--- An object of one of the engine's classes.
---@class plait.Object

--- A result that the engine gives later. A task gets it with `plait.wait_for`.
---@class plait.Pending<T>

---@class plait.Component
---@field ID plait.Entity # the entity that it belongs to

--- What every instance has. Start a class with `---@class Door: plait.Script`.
---@class plait.Script
---@field ID plait.Entity
local Script = {}

--- Gives nil if the entity does not have the component.
---@generic T
---@param name `T`
---@return T?
function Script:GetComponent(name) end

---@param name string
---@return boolean
function Script:HasComponent(name) end

plait = {}

--- Queues a message for the entity's scripts.
---@param entity plait.Entity?
---@param method string
---@param ... any
function plait.send(entity, method, ...) end

--- Queues a message for every instance.
---@param method string
---@param ... any
function plait.broadcast(method, ...) end

--- Calls the method now, on the first of the entity's scripts that has it.
---@param entity plait.Entity?
---@param method string
---@param ... any
---@return any ...
function plait.call(entity, method, ...) end

--- The entity's instance of a Lua script, or nil.
---@param entity plait.Entity?
---@param script string
---@return table?
function plait.instance(entity, script) end

--- Any entity's component, or nil.
---@generic T
---@param entity plait.Entity?
---@param name `T`
---@return T?
function plait.get_component(entity, name) end

---@param entity plait.Entity?
---@param name string
---@return boolean
function plait.has_component(entity, name) end

--- Visits the entities that have all of these components: `for entity, body in plait.each("Body") do`.
---@generic A, B, C, D
---@param first `A`
---@param second? `B`
---@param third? `C`
---@param fourth? `D`
---@param ... string
---@return fun(): plait.Entity, A, B, C, D
function plait.each(first, second, third, fourth, ...) end

--- Switches an instance, all the scripts of an entity, or one of them off or on.
---@param subject plait.Script|plait.Entity?
---@param enabled boolean
---@param script? string
function plait.set_enabled(subject, enabled, script) end

--- Whether an instance runs. For an entity: whether any of its scripts does, or the one that is named.
---@param subject plait.Script|plait.Entity?
---@param script? string
---@return boolean
function plait.is_enabled(subject, script) end

--- The same, but one that is only switched off counts too.
---@param subject plait.Script|plait.Entity?
---@param script? string
---@return boolean
function plait.is_alive(subject, script) end

--- False for nil, for an object or a buffer that the engine has withdrawn, and for a component that is gone.
---@param value any
---@return boolean
function plait.is_valid(value) end

--- Declares an event, such as `"Died"` or `"Died(entity who)"`, and gives its name.
---@param declaration string
---@return plait.Event
function plait.event(declaration) end

--- Listens with a function, or with a method of the running instance. The listener ends with that instance.
---@param event plait.Event
---@param listener function|string
function plait.subscribe(event, listener) end

--- Ends one listener of the running instance, or all that it has for the event. Gives whether there was any.
---@param event plait.Event
---@param listener? function|string
---@return boolean
function plait.unsubscribe(event, listener) end

--- Calls the event's listeners now, in every language.
---@param event plait.Event
---@param ... any
function plait.emit(event, ...) end

--- Runs a function as a task, which ends with the instance that starts it.
---@param body function
---@param ... any
---@return plait.Task
function plait.start(body, ...) end

--- In a task: waits for seconds of game time, or for the next frame.
---@param seconds? number
function plait.wait(seconds) end

--- The same in unscaled time, which goes on while the game is paused.
---@param seconds? number
function plait.wait_unscaled(seconds) end

--- In a task: waits for a pending result and gives it, for an event and gives its arguments, or for another
--- task and gives whether that ended with no error.
---@generic T
---@param what plait.Pending<T>|plait.Event|plait.Task
---@return T
---@return any ...
function plait.wait_for(what) end

--- Calls a function, during which the task is not interrupted and cannot wait. Gives its results.
---@param body function
---@param ... any
---@return any ...
function plait.atomic(body, ...) end

---@param task plait.Task
function plait.pause(task) end

---@param task plait.Task
function plait.resume(task) end

---@param task plait.Task
function plait.stop(task) end

---@param task plait.Task
---@return "ready"|"waiting"|"paused"|"done"|"failed"
function plait.state(task) end

--- Ready tasks share a frame's budget in proportion to priority, from 1 to 100.
---@param task plait.Task
---@param priority integer
function plait.set_priority(task, priority) end

---@return plait.Task?
function plait.current_task() end

--- Game time in seconds: the sum of every frame's `dt`.
---@return number
function plait.time() end

--- The same as if the time scale had always been 1.
---@return number
function plait.unscaled_time() end

--- Marks a table among a class's defaults as one that all instances share, in place of a copy for each.
---@generic T: table
---@param value T
---@return T
function plait.shared(value) end

--- As `type`, but names vectors, handles, components, structs and the engine's objects.
---@param value any
---@return string
function plait.type(value) end

--- An immutable value of 32-bit floats.
---@class vec2
---@field x number
---@field y number
---@field zero vec2
---@field one vec2
---@field unit_x vec2
---@field unit_y vec2
---@operator add(vec2): vec2
---@operator sub(vec2): vec2
---@operator mul(vec2|number): vec2
---@operator div(vec2|number): vec2
---@operator unm: vec2
---@overload fun(x: number, y: number): vec2
---@overload fun(): vec2
---@field length fun(self: vec2): number
---@field length_squared fun(self: vec2): number
---@field normalized fun(self: vec2): vec2
---@field dot fun(self: vec2, other: vec2): number
---@field unpack fun(self: vec2): number, number
---@field distance fun(self: vec2, other: vec2): number
---@field angle fun(self: vec2, other: vec2): number
---@field lerp fun(self: vec2, to: vec2, t: number): vec2
---@field move_towards fun(self: vec2, target: vec2, step: number): vec2
---@field reflect fun(self: vec2, normal: vec2): vec2
---@field min fun(self: vec2, other: vec2): vec2
---@field max fun(self: vec2, other: vec2): vec2
---@field clamp fun(self: vec2, low: vec2, high: vec2): vec2
---@field clamp_length fun(self: vec2, most: number): vec2
---@field rotated fun(self: vec2, radians: number): vec2
vec2 = {}

--- An immutable value of 32-bit floats.
---@class vec3
---@field x number
---@field y number
---@field z number
---@field zero vec3
---@field one vec3
---@field unit_x vec3
---@field unit_y vec3
---@field unit_z vec3
---@operator add(vec3): vec3
---@operator sub(vec3): vec3
---@operator mul(vec3|number): vec3
---@operator div(vec3|number): vec3
---@operator unm: vec3
---@overload fun(x: number, y: number, z: number): vec3
---@overload fun(): vec3
---@field length fun(self: vec3): number
---@field length_squared fun(self: vec3): number
---@field normalized fun(self: vec3): vec3
---@field dot fun(self: vec3, other: vec3): number
---@field unpack fun(self: vec3): number, number, number
---@field distance fun(self: vec3, other: vec3): number
---@field angle fun(self: vec3, other: vec3): number
---@field lerp fun(self: vec3, to: vec3, t: number): vec3
---@field move_towards fun(self: vec3, target: vec3, step: number): vec3
---@field reflect fun(self: vec3, normal: vec3): vec3
---@field min fun(self: vec3, other: vec3): vec3
---@field max fun(self: vec3, other: vec3): vec3
---@field cross fun(self: vec3, other: vec3): vec3
---@field clamp fun(self: vec3, low: vec3, high: vec3): vec3
---@field clamp_length fun(self: vec3, most: number): vec3
---@field xy fun(self: vec3): vec2
vec3 = {}

--- An immutable value of 32-bit floats.
---@class vec4
---@field x number
---@field y number
---@field z number
---@field w number
---@field zero vec4
---@field one vec4
---@field unit_x vec4
---@field unit_y vec4
---@field unit_z vec4
---@field unit_w vec4
---@operator add(vec4): vec4
---@operator sub(vec4): vec4
---@operator mul(vec4|number): vec4
---@operator div(vec4|number): vec4
---@operator unm: vec4
---@overload fun(x: number, y: number, z: number, w: number): vec4
---@overload fun(): vec4
---@field length fun(self: vec4): number
---@field length_squared fun(self: vec4): number
---@field normalized fun(self: vec4): vec4
---@field dot fun(self: vec4, other: vec4): number
---@field unpack fun(self: vec4): number, number, number, number
---@field distance fun(self: vec4, other: vec4): number
---@field angle fun(self: vec4, other: vec4): number
---@field lerp fun(self: vec4, to: vec4, t: number): vec4
---@field move_towards fun(self: vec4, target: vec4, step: number): vec4
---@field reflect fun(self: vec4, normal: vec4): vec4
---@field min fun(self: vec4, other: vec4): vec4
---@field max fun(self: vec4, other: vec4): vec4
---@field clamp fun(self: vec4, low: vec4, high: vec4): vec4
---@field clamp_length fun(self: vec4, most: number): vec4
---@field xyz fun(self: vec4): vec3
vec4 = {}

--- An immutable value of 32-bit floats.
---@class quat
---@field x number
---@field y number
---@field z number
---@field w number
---@field identity quat
---@operator mul(quat): quat
---@operator mul(vec3): vec3
---@overload fun(x: number, y: number, z: number, w: number): quat
---@overload fun(): quat
---@field length fun(self: quat): number
---@field length_squared fun(self: quat): number
---@field normalized fun(self: quat): quat
---@field dot fun(self: quat, other: quat): number
---@field unpack fun(self: quat): number, number, number, number
---@field inverse fun(self: quat): quat
---@field slerp fun(self: quat, to: quat, t: number): quat
---@field axis_angle fun(axis: vec3, radians: number): quat
---@field from_to fun(from: vec3, to: vec3): quat
---@field from_euler fun(angles: vec3): quat
quat = {}
