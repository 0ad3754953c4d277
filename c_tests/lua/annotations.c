/* What comments tell an inspector and a save. The argument is the path of the plait command. */
#include "ray.h"

#include "saving.h"

static void append(const char *text) {
    strcat(output, text);
}

/* As `name:type[element]{members}`. A class that has a name is not entered below the top. */
static void append_field(const plait_field_info *field, int depth) {
    append(text_of("%s%s%s%s", field->name, field->name[0] ? ":" : "", field->type,
                   field->has_range ? "~" : ""));
    if (field->element) {
        append("[");
        append_field(field->element, depth + 1);
        append("]");
    }
    if (field->class_name[0] && depth > 0) {
        append(text_of("=%s", field->class_name));
        return;
    }
    for (size_t i = 0; i < field->field_count; i++) {
        append(i == 0 ? "{" : " ");
        append_field(field->fields[i], depth + 1);
    }
    if (field->field_count > 0) append("}");
}

static void print_field(const plait_field_info *field, void *user) {
    append_field(field, 0);
    append("\n");
}

static void load_tree(void) {
    bind_rays();
    load("Shapes.lua", "---@class Named\n"
                       "---@field name string\n"
                       "---@class (exact) Branch: Named\n"
                       "---@field private owner? plait.Entity # who has it\n"
                       "---@field children Branch[]\n"
                       "---@field twin Branch|nil\n"
                       "---@class Leaf\n"
                       "local Leaf = { tree = false } ---@entity\n");
    load("Tree.lua", "local other = {\n"
                     "  ---@type string\n"
                     "  unrelated = nil,\n"
                     "}\n"
                     "---@class Tree: plait.Script\n"
                     "---@range 0 5\n"
                     "---@field speed number\n"
                     "---@field met plait.Entity[]\n"
                     "---@field leaf Leaf\n"
                     "local Tree = {\n"
                     "  speed = 1,\n"
                     "  root = { name = 'a', children = {} }, ---@type Branch\n"
                     "  scores = {}, ---@type table<plait.Entity, plait.Entity[]>\n"
                     "  stats = {\n"
                     "    ---@range 1 9\n"
                     "    hp = 3,\n"
                     "    friend = nil, ---@entity\n"
                     "    at = vec2(1, 2),\n"
                     "    _hidden = 1,\n"
                     "  },\n"
                     "  drops = { { odds = 1, by = false }, {\n"
                     "    odds = 2,\n"
                     "    by = false, ---@entity\n"
                     "  } },\n"
                     "  sizes = { 1, 2.5 },\n"
                     "  empty = {},\n"
                     "  ray = nil, ---@type Ray?\n"
                     "  wrong = 'text', ---@type integer\n"
                     "  callback = false, ---@type fun(a: integer)\n"
                     "}\n"
                     "return Tree");
    OK(plait_attach(rt, 1, "Tree"));
}

CASE(the_schema_comes_from_annotations_and_defaults) {
    load_tree();
    OK(plait_list_fields(rt, "Tree", print_field, NULL));
    PRINTED("speed:float~\n"
            "root:map{name:string owner:entity children:list[map=Branch] twin:map=Branch}\n"
            "scores:map[list[entity]]\n"
            "stats:map{hp:int~ friend:entity at:vec2}\n"
            "drops:list[map{odds:int by:entity}]\n"
            "sizes:list[float]\n"
            "empty:list\n"
            "ray:Ray{Length:float Target:entity}\n"
            "wrong:string\n"
            "callback:bool\n");
    CHECK(!warnings[0]);
    plait_value value;
    CHECK(plait_get_field(rt, 1, "Tree", "unrelated", &value) == PLAIT_ERR_NOT_FOUND);
}

static plait_status set(const char *path, plait_value value) {
    return plait_set_field(rt, 1, "Tree", path, value);
}

CASE(paths_follow_tables_and_vectors) {
    load_tree();
    OK(set("root.children[0]", plait_nil()));
    OK(set("root.children[0].children[0]", plait_nil()));
    OK(set("root.children[0].owner", plait_entity_value(5)));
    OK(set("scores[1]", plait_list(NULL, 0)));
    OK(set("scores[1][0]", plait_nil()));
    OK(set("scores[1][1]", plait_entity_value(6)));
    OK(set("stats.at.y", plait_int(7)));
    OK(set("drops[2]", plait_nil()));
    OK(set("ray", plait_map(&(plait_entry){plait_string("Length"), plait_int(4)}, 1)));
    LUA("local tree = plait.instance(1, 'Tree')\n"
        "local child = tree.root.children[1]\n"
        "assert(child.owner == 5 and child.children[1].name == '' and child.twin == nil)\n"
        "assert(tree.scores[1][1] == false and tree.scores[1][2] == 6 and tree.stats.at == vec2(1, 7))\n"
        "assert(tree.drops[3].odds == 1 and tree.drops[3] ~= tree.drops[1] and tree.ray == Ray(4))");
    CHECK(plait_as_entity(field_of(1, "Tree", "stats.friend")) == PLAIT_NO_ENTITY);
    CHECK(plait_type_of(field_of(1, "Tree", "scores[1][0]")) == PLAIT_ENTITY);
    CHECK(plait_type_of(field_of(1, "Tree", "scores")) == PLAIT_MAP);

    FAILS(set("root.name", plait_int(1)), PLAIT_ERR_ARGUMENT, "'root.name': expected string");
    FAILS(set("sizes[2]", plait_string("big")), PLAIT_ERR_ARGUMENT, "got string");
    FAILS(set("empty[0]", plait_nil()), PLAIT_ERR_ARGUMENT, "---@type");
    FAILS(set("root.twin.name", plait_string("b")), PLAIT_ERR_NOT_FOUND, "'root' has no member 'twin'");
    FAILS(set("stats.at.z", plait_int(1)), PLAIT_ERR_NOT_FOUND, "'stats.at'");
    FAILS(set("sizes[-1]", plait_int(1)), PLAIT_ERR_NOT_FOUND, "'sizes' has no item -1");
    FAILS(plait_remove_item(rt, 1, "Tree", "ray.Length"), PLAIT_ERR_ARGUMENT, "can be removed");
}

CASE(entities_at_any_depth_follow_a_prefab) {
    load_tree();
    LUA("local tree = plait.instance(1, 'Tree')\n"
        "tree.root.children[1] = { owner = 1, twin = tree.root }\n"
        "tree.scores[1], tree.stats.friend, tree.stats.hp = { 1, false, 50 }, 1, 1\n"
        "tree.drops[1].by, tree.met, tree.leaf = 1, { 1 }, { tree = 1 }");
    plait_value json;
    OK(plait_save_entities(rt, &(plait_entity){1}, 1, &json));
    OK(plait_restore_entities(rt, &(plait_entity){8}, 1, plait_as_string(json), plait_length(json)));
    LUA("local tree = plait.instance(8, 'Tree')\n"
        "assert(tree.root.children[1].owner == 8 and tree.root.children[1].twin == tree.root)\n"
        "assert(tree.scores[8][1] == 8 and tree.scores[8][3] == 50 and tree.scores[1] == nil)\n"
        "assert(tree.stats.friend == 8 and tree.stats.hp == 1 and tree.drops[1].by == 8)\n"
        "assert(tree.met[1] == 8)");
    CHECK(plait_as_entity(field_of(8, "Tree", "leaf.tree")) == 8);
    CHECK(!warnings[0]);
}

static plait_status evaluate(const char *code) {
    return plait_evaluate(rt, 1, "Tree", code, strlen(code), &results);
}

CASE(a_console_sees_fields_and_then_globals) {
    load_tree();
    OK(evaluate("ray = Ray(speed) Global = stats.hp"));
    OK(evaluate(
        "ray.Length, _G.Global, rawget(self, 'Global'), self:GetComponent('Sensor') -- and a remark"));
    CHECK(results.count == 4 && plait_as_float(results.values[0]) == 1 &&
          plait_as_int(results.values[1]) == 3);
    CHECK(plait_type_of(results.values[2]) == PLAIT_NIL && is_text(results.values[3], "Sensor of entity 1"));
    FAILS(evaluate("\nRay('x')"), PLAIT_ERR_SCRIPT, "Ray.Length");
    CHECK(!strcmp(plait_last_error(rt)->file, "console") && plait_last_error(rt)->line == 2);
}

static void check_asset(const plait_field_info *field, void *user) {
    CHECK(field->attribute_count == (strcmp(field->name, "good") ? 0 : 1));
    if (field->attribute_count == 0) return;
    CHECK(is_text(field->attributes->args[0], "a, \"b\")") &&
          plait_as_float(field->attributes->args[1]) == -2);
}

CASE(misuse_is_a_warning_at_its_line) {
    const char *source = "---@order soon\n"
                         "return {\n"
                         "  bad = 1, ---@Asset(3)\n"
                         "  misspelt = 1, ---@Aset('x')\n"
                         "  backwards = 1, ---@range 9 1\n"
                         "  friends = {}, ---@type plait.Entiy[]\n"
                         "  ---@hide\n"
                         "  [1] = 1,\n"
                         "  ---@diagnostic disable-next-line\n"
                         "  good = 1, ---@Asset('a, \"b\")', -2) for a reason\n"
                         "}";
    const char *expected[] = {
        "Bad.lua:1: @order takes an integer",
        "Bad.lua:3: @Asset: argument 1 (kind)",
        "Bad.lua:4: the engine declares no attribute 'Aset'; did you mean 'Asset'",
        "Bad.lua:5: @range takes two numbers",
        "Bad.lua:6: unknown type 'plait.Entiy'",
        "Bad.lua:7: @hide stands by no field",
    };
    OK(plait_bind_attribute(rt, "Asset(string kind, float scale = 1)"));
    load("Bad.lua", source);
    OK(plait_list_fields(rt, "Bad", check_asset, NULL));
    CHECK(!strstr(warnings, "Bad.lua:9") && !strstr(warnings, "Bad.lua:10"));

    write_file("Bad.lua", source);
    OK(plait_save_declarations(rt, path_of("engine.api")));
    CHECK(!system(text_of("cd '%s' && '%s' check --api engine.api Bad.lua 2>log", path_of(""), argument)));
    for (size_t i = 0; i < COUNT(expected); i++) {
        CHECK(strstr(warnings, expected[i]));
        CHECK(!system(text_of("grep -qF \"%s\" '%s'", expected[i], path_of("log"))));
    }
}
