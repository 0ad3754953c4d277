/* Small class libraries, each of which works as a well-known one does. All are used as `class(base)`. */

typedef struct {
    const char *source;
    const char *constructor;
} ClassLibrary;

/* As middleclass: the class is a proxy, and passes what is declared on to its subclasses. */
static const char proxy_library[] =
    "local function spread(class, name, value)\n"
    "  class.__instanceDict[name] = value\n"
    "  for child in pairs(class.subclasses) do\n"
    "    if child.own[name] == nil then spread(child, name, value) end\n"
    "  end\n"
    "end\n"
    "return function(base)\n"
    "  local members = {}\n"
    "  for name, value in pairs(base and base.__instanceDict or {}) do members[name] = value end\n"
    "  members.__index = members\n"
    "  local class = { super = base, own = {}, __instanceDict = members }\n"
    "  class.subclasses = setmetatable({}, { __mode = 'k' })\n"
    "  if base then base.subclasses[class] = true end\n"
    "  return setmetatable(class, {\n"
    "    __index = function(_, name) return members[name] end,\n"
    "    __newindex = function(_, name, value) class.own[name] = value spread(class, name, value) end,\n"
    "    __call = function() return setmetatable({ class = class }, members) end,\n"
    "  })\n"
    "end";

/* As classic: a class inherits through its metatable, and copies only metamethods. */
static const char chained_library[] = "local Root = { extend = function() end }\n"
                                      "Root.__index = Root\n"
                                      "function Root:__call() return setmetatable({}, self) end\n"
                                      "return function(base)\n"
                                      "  local class = { super = base or Root }\n"
                                      "  for name, value in pairs(class.super) do\n"
                                      "    if name:sub(1, 2) == '__' then class[name] = value end\n"
                                      "  end\n"
                                      "  class.__index = class\n"
                                      "  return setmetatable(class, class.super)\n"
                                      "end";

/* As hump: a class starts as a copy of its base and of its lists, and names the base in `__includes`. */
static const char including_library[] =
    "return function(base)\n"
    "  local class = {}\n"
    "  for name, value in pairs(base or {}) do\n"
    "    local is_data = type(value) == 'table' and name:sub(1, 2) ~= '__'\n"
    "    class[name] = is_data and table.move(value, 1, #value, 1, {}) or value\n"
    "  end\n"
    "  class.__index, class.__includes = class, base and { base }\n"
    "  return setmetatable(class, { __call = function() return setmetatable({}, class) end })\n"
    "end";

/* As Penlight: a class starts as a shallow copy of its base, and only a call of it runs the constructor. */
static const char copying_library[] = "return function(base)\n"
                                      "  local class = {}\n"
                                      "  for name, value in pairs(base or {}) do class[name] = value end\n"
                                      "  class.__index, class._class, class._base = class, class, base\n"
                                      "  return setmetatable(class, { __call = function()\n"
                                      "    local create = rawget(class, '_create')\n"
                                      "    local object = setmetatable(create and create() or {}, class)\n"
                                      "    if create then object:_init() end\n"
                                      "    return object\n"
                                      "  end })\n"
                                      "end";

static const ClassLibrary class_libraries[] = {
    {proxy_library, "initialize"},
    {chained_library, "new"},
    {including_library, "init"},
    {copying_library, "_init"},
};

/* Runs a check in a new runtime for each library, which is loaded as `class`. */
static inline void with_each_class_library(void (*check)(const ClassLibrary *library)) {
    for (size_t i = 0; i < COUNT(class_libraries); i++) {
        printf("the library with %s\n", class_libraries[i].constructor);
        renew_runtime();
        load("class.lua", class_libraries[i].source);
        check(&class_libraries[i]);
    }
}
