//! Random programs. They are well typed nearly always, so that they get hot, and then break their habits.
//! In a task they wait, at any depth of calls. What they compute does not depend on when a task runs.

use crate::features;
use fastrand::Rng;

/// How many functions are generated. Each may call those before it.
const FUNCTIONS: usize = 4;

const PROLOGUE: &str = r#"var tick = 0, deadline = 0, gi = 3, gf = 0.5, gn = 1, ga = null, gv = vec3(1, 2, 3), seen = [];
var ints = [1, 2, 3, 4, 5, 6, 7, 8], numbers = [1, 2.5, 3, 0.25, 5, 6, -7.5, 8], queue = [0], table = {};
var things = [null, true, 1, 1.0, "a", "1", [1], {x: 1}], words = ["", "a", "ab", "12", "idle", "\u{597d}", "0.5", "idle" $ ""];
var records = [{x: 1, hp: 2.0, act: twice}, {x: 2, hp: 0.5, act: twice}, {hp: 1.5, x: 3, act: less}, {x: 4, hp: 1.0, act: less, y: 0}];
var journal = repeat("-", 500), earlier = journal;
func note(text) { journal = len(journal) > 900 ? slice(journal, 400) : journal $ text $ ";"; }
var may_wait = false, errands = 0;
var gh = Hit(), hits = [Cast(1), Cast(2)], sensor = get_component(entity(0), "Sensor"), cells = Cells();
func farther(hit, by) { hit.Distance += by; return hit; }
func rest() { if (may_wait) wait(tick % 3 ? 0.5 : 0); }
func rested(x) { rest(); return x; }
func rest_below(n, x) { if (n <= 0) return rested(x); var kept = [x]; rest_below(n - 1, n); return kept[0]; }
func before_resting(a, b) { if (a == 3) rest(); return a < b; }
func wide(a, b, c, d, e, f, g, h, i, j, k, l) { return len([a, b, c, d, e, f, g, h, i, j, k]) + l; }
func nap() { wait(0.5); }
func errand(n, text) {
    var parcel = {n: n, label: [text $ n]};
    down(n & 31, 0);
    nap();
    assert(wide(n, n, n, n, n, n, n, n, n, n, parcel, 0) == 11 && parcel.label[0] == text $ parcel.n, "corrupted");
}
func total_atomically(items, sum) { atomic { for (var item in items) { if (item == 6) return sum; sum += item; } } }
func twice(x) { return x * 2; }
func less(x) { return x < 3 ? x : x - 1; }
func before(a, b) { return a < b; }
func down(n, x) { if (n <= 0) return x; return down(n - 1, x + n) + 1; }
func see(x) { if (len(seen) < 300) push(seen, x); }
func Nested() { gi++; gf = gi * 0.5; push(queue, gi); records[0].x++; down(len([gi, gf]), 0); }
func Progress(unused) { return tick * 1000 + len(seen); }
func Dump(unused) {
    var body = get_component(entity(0), "Body");
    print(tick, gi, gf, gn, ga, gv, ints, numbers, len(queue), table, records, seen, body.i32, body.f32, body.vec3, body.u8);
    print(gh, hits, sensor.Nearest, sensor.Last, sensor.Path, World.Scale, cells[0], cells[3]);
        DumpFeatures();
        seen = [];
    }
"#;

/// A letter, the patterns that end an expansion, and those that go deeper.
/// In a pattern, a capital letter after `@` stands for an expression, and a small one for a place.
pub type Patterns = (char, &'static [&'static str], &'static [&'static str]);

const PATTERNS: &[Patterns] = &[
    (
        'I',
        &[
            "i0",
            "i1",
            "i1",
            "gi",
            "tick",
            "0",
            "1",
            "2",
            "7",
            "-1",
            "63",
            "9223372036854775807",
            "r.x",
            "body.i32",
            "body.u8",
        ],
        &[
            "(@I + @I)",
            "(@I - @I)",
            "(@I * @I)",
            "(@I / 3)",
            "(@I % 8)",
            "(@I / (@I | 1))",
            "(@I % (@I | 1))",
            "(@I & @I)",
            "(@I # @I)",
            "(@I << @I)",
            "(@I >> @I)",
            "(~@I)",
            "(- @I)",
            "(@I ^ 2)",
            "(@I ^ 3)",
            "abs(@I)",
            "min(@I, @I)",
            "max(@I, @I)",
            "ints[@I & 7]",
            "len(@S)",
            "len(queue)",
            "len(table)",
            "floor(sin(i1) * 9)",
            "ceil(cos(tick) * 9)",
            "int(numbers[@I & 7])",
            "floor(numbers[@I & 7])",
            "(@B ? @I : @I)",
            "(@B + 1)",
            "twice(@I)",
            "r.act(@I)",
            "down(@I & 3, @I)",
            "Add(@I, @I)",
            "rested(@I)",
            "rest_below(@I & 7, @I)",
            "(@B ? rested : twice)(@I)",
            "wide(@A, @N, @S, v, r, 1, 2, 3, 4, 5, rested(@A), @I)",
            "Pair(@I)[1]",
            "random(0, 9)",
            "records[@I & 3].x",
            "find(@S, \"d\")",
            "round(sin(i1) * 9)",
            "round(numbers[@I & 7])",
            "sign(@I)",
            "pow(@I, 2)",
            "pow(@I, 3)",
            "clamp(@I, @I, @I)",
            "wrap(@I, -3, 9)",
            "wrap(@I, @I & 3, 4 + (@I & 7))",
            "random_item(ints)",
            "random_weighted([1, 0, 2.5])",
            "first(ints)",
            "last(ints)",
            "get(ints, @I & 15, @I)",
            "sum(ints)",
            "min_item(@L)",
            "max_item(@L)",
            "count(@L, @I)",
            "count(@S, \"d\")",
            "index_of(@L, @I)",
            "index_of(@S, \"d\", @I & 1)",
            "last_index_of(@L, @I)",
            "ord(chr(@I & 0xfff))",
            "parse_int(str(@I))",
            "reduce(@L, max, @I)",
            "find_index(@L, rested)",
            "min_by(@L, less)",
            "max_by(@L, rested)",
            "len(group_by(@L, sign))",
            "len(values(table))",
            "merged(r, {y: @N}).x",
            "copy(r).x",
            "deep_copy(records)[@I & 3].x",
            "(i1++)",
            "(@B ? twice : less)(@I)",
            "@H.Tags[@I & 3]",
            "cells[@I & 3]",
            "Narrow(@I >> 32)",
            "Measure(@S)",
        ],
    ),
    (
        'F',
        &["f0", "f0", "gf", "0.5", "2.0", "-0.0", "1e300", "r.hp", "v.x", "w.y", "body.f32", "body.f64"],
        &[
            "(@F + @N)",
            "(@N - @F)",
            "(@F * @N)",
            "(@N / @F)",
            "(@F % @N)",
            "(@F ^ 2)",
            "(@F ^ @N)",
            "(- @F)",
            "abs(@F)",
            "sqrt(@N)",
            "sin(@N)",
            "atan2(@N, @N)",
            "tan(@N)",
            "asin(@N)",
            "acos(@N)",
            "atan(@N)",
            "exp(@N)",
            "log(@N)",
            "log(@N, @N)",
            "pow(@F, @N)",
            "radians(@N)",
            "degrees(@N)",
            "sign(@F)",
            "clamp(@F, @N, @N)",
            "wrap(@F, -1, 2.5)",
            "lerp(@N, @N, @N)",
            "inverse_lerp(@N, @N, @N)",
            "remap(@N, @N, @N, @N, @N)",
            "smoothstep(@N, @N, @N)",
            "move_towards(@N, @N, @N)",
            "min(@F, infinity())",
            "random_float(-1, 2.5)",
            "parse_float(\"1.\" $ (@I & 7))",
            "length(@V)",
            "length(@W)",
            "length_squared(@V)",
            "dot(@V, @V)",
            "dot(@W, @W)",
            "distance(@V, @V)",
            "distance(@W, @W)",
            "angle(@V, @V)",
            "unpack(@V)[@I & 1]",
            "float(@N)",
            "min(@F, @F)",
            "max(@F, @F)",
            "Half(@N)",
            "random()",
            "@V.z",
            "records[@I & 3].hp",
            "@H.Distance",
            "@H.Point.y",
            "Measure(@H)",
            "(World.Scale * @N)",
        ],
    ),
    (
        'N',
        &["n0", "gn", "i0", "f0", "3", "1.5"],
        &[
            "@I",
            "@F",
            "(@N + @N)",
            "(@N * @N)",
            "(@N - @N)",
            "(@N / 2)",
            "(- @N)",
            "abs(@N)",
            "min(@N, @N)",
            "max(0, @N)",
            "sign(@N)",
            "clamp(@N, @N, @N)",
            "wrap(@N, 0, 5)",
            "sum(numbers)",
            "numbers[@I & 7]",
            "(@B ? @I : @F)",
            "less(@N)",
        ],
    ),
    (
        'B',
        &["(tick % 3 == 0)", "(tick % 50 == 49)", "(tick > 200)", "(i0 < i1)", "true", "body.bool"],
        &[
            "(@I < @I)",
            "(@N <= @N)",
            "(@F > @F)",
            "(@N >= @I)",
            "(3 < @N)",
            "(@I == @I)",
            "(@N != @N)",
            "(@A == @A)",
            "(@A != null)",
            "(@S == @S)",
            "(@S == \"idle\")",
            "(@S < @S)",
            "(@V == @V)",
            "(@H == @H)",
            "(@B == @B)",
            "(@B && @B)",
            "(@B || @A)",
            "(!@A)",
            "(!@F)",
            "(!@S)",
            "has(table, @I & 15)",
            "has(table, vec2(@I & 1, @I & 1))",
            "is_nan(@N)",
            "is_finite(@N)",
            "is_empty(@S)",
            "contains(@L, @N)",
            "contains(@S, @S)",
            "starts_with(@S, @S)",
            "ends_with(@S, @S)",
            "any(@L, less)",
            "all(@L, rested)",
            "IsLong(@S)",
            "IsLong(@B ? earlier : journal)",
            "(type(@A) == \"int\")",
            "(r == records[1])",
            "before(@N, @N)",
            "(Find(@I) == entity(1))",
        ],
    ),
    (
        'S',
        &["s0", "\"idle\"", "\"b\""],
        &[
            "words[@I & 7]",
            "(\"k\" $ (@I & 3))",
            "substr(@S $ @S, @I & 1, 3)",
            "substr(str(@A), 0, 4)",
            "type(@A)",
            "slice(@S, @I % 3, @I % 5)",
            "slice(format(@N, \"+.2e\"), 0, 6)",
            "capitalize(@S)",
            "trim(pad_start(@S, 5))",
            "trim_end(pad_end(@S, 5))",
            "trim_start(@S)",
            "slice(replace(@S, \"d\", @S), -4)",
            "slice(repeat(@S, @I & 3), 0, 5)",
            "rested(@S)",
            "(@S $ \"xy\")[@I & 1]",
        ],
    ),
    (
        'V',
        &["v", "gv", "body.vec3"],
        &[
            "vec3(@N, @N, @N)",
            "(@V + @V)",
            "(@V - @V)",
            "(@V * @N)",
            "(@N * @V)",
            "(@V / @N)",
            "(- @V)",
            "(@V * @V)",
            "(@V / @V)",
            "(@Q * @V)",
            "normalized(@V)",
            "cross(@V, @V)",
            "lerp(@V, @V, @N)",
            "move_towards(@V, @V, @N)",
            "reflect(@V, @V)",
            "min_parts(@V, @V)",
            "max_parts(@V, @V)",
            "clamp(@V, @V, @V)",
            "clamp_length(@V, @N)",
            "xyz(vec4(@N, 1, 2, 3))",
            "Flip(@V, @B)",
            "@H.Point",
            "sensor.Path[@I & 1]",
        ],
    ),
    (
        'W',
        &["w", "body.vec2"],
        &[
            "vec2(@N, @N)",
            "(@W + @W)",
            "(@W * @N)",
            "(@W * @W)",
            "normalized(@W)",
            "lerp(@W, @W, @N)",
            "rotated(@W, @N)",
            "xy(@V)",
        ],
    ),
    (
        'Q',
        &["quat(0, 0.6, 0, 0.8)"],
        &[
            "quat_axis_angle(@V, @N)",
            "quat_from_to(@V, @V)",
            "quat_from_euler(@V)",
            "(@Q * @Q)",
            "inverse(@Q)",
            "slerp(@Q, @Q, @N)",
        ],
    ),
    // Arrays of ints that are never empty.
    (
        'L',
        &["ints"],
        &[
            "[@I, @I]",
            "range(1 + (@I & 3))",
            "slice(ints, @I & 7)",
            "map(@L, twice)",
            "map(@L, rested)",
            "from_json(to_json(@L))",
        ],
    ),
    (
        'H',
        &["h", "h", "gh", "sensor.Nearest", "sensor.Last"],
        &["Cast(@N)", "Hit(@V, @N)", "Hit({Distance: @N})", "hits[@I & 1]", "farther(@H, @N)", "rested(@H)"],
    ),
    (
        'A',
        &["a0", "ga", "null", "r.y", "body.entity"],
        &[
            "@I",
            "@F",
            "@S",
            "@B",
            "@V",
            "@W",
            "@H",
            "things[@I & 7]",
            "table[@I & 15]",
            "table[@S]",
            "table[vec2(@I & 1, -0.0)]",
            "table[vec3(1, @I & 1, @I & 1)]",
            "filter(@L, less)",
            "find_by(@L, less)",
            "@Q",
            "[@N, @S]",
            "[[@S], rested(@A), {y: @N}][@I & 2]",
            "{x: @I}",
            "Find(@I)",
            "quat(0, 0, @N, 1)",
        ],
    ),
    ('i', &["i0", "i1", "gi", "r.x"], &["ints[@I & 7]", "records[@I & 3].x"]),
    (
        'f',
        &["f0", "gf", "r.hp", "body.f32", "body.f64", "v.y", "w.x", "gv.z"],
        &["body.vec3.x", "@h.Distance", "@h.Point.z", "sensor.Path[@I & 1].x", "World.Scale"],
    ),
    ('h', &["h", "h", "gh", "sensor.Nearest", "sensor.Last"], &["hits[@I & 1]"]),
    ('n', &["n0", "gn"], &["numbers[@I & 7]"]),
    (
        'a',
        &["a0", "ga"],
        &["table[@I & 15]", "table[@S]", "table[vec2(@I & 1, 0)]", "table[vec3(1, @I & 1, @I & 1)]"],
    ),
    // What a place may get once in a while, whatever it usually holds.
    (
        'O',
        &["2.0", "2.5", "7", "\"3\"", "true", "(0.0 / 0.0)", "(-9223372036854775807 - 1)", "null"],
        &["@N"],
    ),
    (
        'R',
        &["(tick == 150)", "(tick % 97 == 96)", "(tick % 211 == 100)", "(tick > 400 && tick < 420)"],
        &["(tick == 300)"],
    ),
    // Simple statements.
    (
        'X',
        &["i0++;", "Move();"],
        &[
            "@i = @I;",
            "@i += @I;",
            "@i = @I;",
            "@f = @F;",
            "@f += @N;",
            "@n = @N;",
            "@n += @N;",
            "@a = @A;",
            "s0 = @S;",
            "v = @V;",
            "w = @W;",
            "gv += @V;",
            "@h = @H;",
            "@h.Point = @V;",
            "@h.Distance += @N;",
            "@h.Tags[@I & 3] = @I >> 32;",
            "cells[@I & 3] = @I >> 32;",
            "for (var tag in @H.Tags) i1 += tag;",
            "for (var cell in cells) { i1 += cell; if (@B) break; }",
            "for (var e in entities_with(\"Sensor\")) { h = get_component(e, \"Sensor\").Nearest; rest(); }",
            "for (var k = 0; k < 150; k++) f0 = Cast(k).Distance;",
            "see(@H);",
            "body.vec3 += @V;",
            "body.vec2 = @W;",
            "body.i32 = @I % 1000;",
            "body.u8 = @I & 255;",
            "body.i16 = @I % 33000;",
            "body.bool = @B;",
            "body.entity = Find(@I);",
            "r = records[@I & 3];",
            "r.y = @N;",
            "records[@I & 3] = {x: @I, hp: @F, act: twice};",
            "push(queue, @I);",
            "if (len(queue) > 1) i0 = pop(queue);",
            "remove(table, @I & 15);",
            "see(@A);",
            "see(@N);",
            "see(@I);",
            "see(@B);",
            "sort(ints, before);",
            "sort_by(ints, less);",
            "reverse(ints);",
            "shuffle(ints);",
            "erase(queue, @I);",
            "erase_if(queue, less);",
            "extend(queue, @L);",
            "merge(r, {y: @N});",
            "if (@R) clear(table);",
            "if (@R) see(round(@F * 1e18));",
            "if (@R) see(wrap(@I, @I, @I));",
            "if (@R) see(sign(@O));",
            "if (@R) see(clamp(@N, 0, @O));",
            "if (@R) see(length(@A));",
            "if (@R) see(table[vec2(@O, 1)]);",
            "note(@S);",
            "earlier = journal; note(@S);",
            "note(@S); i1 = Measure(@B ? earlier : journal);",
            "note(@S); see(journal[len(journal) - 2] $ (earlier $ @S)[len(earlier) - 1]);",
            "if (@R) clear(queue);",
            "if (@R) see(table[@W]);",
            "sort([5, 3, @I, 1], before_resting);",
            "rest();",
            "if (may_wait && @B) wait();",
            "down(@I & 63, 0); rest();",
            "if (errands++ % 16 == 0) start(errand, @I, @S);",
            "{ var waits = may_wait; may_wait = false; atomic { for (var k = 0; k < 3; k++) see(@A); } may_wait = waits; }",
            "for (var k = 0; k < 4; k++) atomic { tick++; atomic { if (i1++ & 1) continue; } if (k == gi) break; }",
            "see(total_atomically(ints, @I));",
            "Reenter();",
            "a0 = [@S, @N]; Reenter(); see(a0);",
            // The place may have a type, and the compiler refuses a value that plainly cannot fit that.
            "if (@R) @i = [@O][0];",
            "if (@R) @f = [@O][0];",
            "if (@R) { i0 = @O; f0 = @O; }",
            "if (@R) see(ints[@I]);",
            "if (@R) see(1 / (@I & 1));",
            "if (@R) remove(r, \"y\");",
            "if (@R) body = get_component(entity(1), \"Body\");",
            "if (@R) see(floor(@F));",
            "assert(tick != 555);",
        ],
    ),
];

pub struct Generator {
    rng: Rng,
    /// How many functions there are to call.
    functions: usize,
    /// How often a pattern is one of `features`, in eighths. Programs with few of those have other hot paths.
    feature_share: u8,
}

impl Generator {
    /// A script with `Run(n)`, which may fail; `Task(n)`, which does the same but waits;
    /// `Progress()`, which says how far it has come; and `Dump()`, which prints its state.
    pub fn program(seed: u64) -> String {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            functions: 0,
            feature_share: [3, 0, 5][(seed % 3) as usize],
        };
        let mut functions = String::new();
        for _ in 0..FUNCTIONS {
            functions += &generator.function();
        }
        let last = FUNCTIONS - 1;
        let features = features::PROLOGUE;
        format!(
            "{PROLOGUE}{features}{functions}func work(n) {{\n    deadline = tick + 120;\n    \
             for (var i = 0; i < 12; i++) see(f{last}_(i + n, i * 0.5));\n    return tick;\n}}\n\
             func Run(n) {{ may_wait = false; return work(n); }}\n\
             func Task(n) {{ may_wait = true; print(work(n)); }}\n"
        )
    }

    fn function(&mut self) -> String {
        let name = self.functions;
        let body = self.block(2, 1);
        self.functions += 1;
        let locals = features::LOCALS;
        let call =
            name.checked_sub(1).map_or(String::new(), |callee| format!("    see(f{callee}_(i1, f0));\n"));
        format!(
            "func f{name}_(i0, f0) {{\n    if (++tick > deadline) return 0;\n    \
             var i1 = tick, n0 = 0, s0 = \"idle\", a0 = null, v = vec3(f0, 1, 0), w = vec2(1, 2), r = records[0];\n    \
             var body = get_component(entity(0), \"Body\"), h = Cast(f0);\n    {locals}\n{body}{call}    return {};\n}}\n",
            self.expand(if name.is_multiple_of(2) { "@N" } else { "[i0, i1, f0, n0, s0, a0, v, w, h]" }, 2)
        )
    }

    fn block(&mut self, depth: usize, indent: usize) -> String {
        let mut text = String::new();
        for _ in 0..2 + depth {
            let statement = self.statement(depth, indent);
            text += &format!("{}{statement}\n", "    ".repeat(indent));
        }
        text
    }

    fn statement(&mut self, depth: usize, indent: usize) -> String {
        let counter = format!("c{indent}");
        let opening = match self.rng.usize(..if depth == 0 { 1 } else { 12 }) {
            1 | 2 => "if (@B) {".into(),
            3 => format!("for (var {counter} = 0; {counter} < 6; {counter}++) {{ tick++; i1 += {counter};"),
            4 => format!(
                "for (var {counter} = 0; {counter} < 9; {counter}++) {{ if (@B) continue; if (@B) break;"
            ),
            5 => format!("for (var {counter} in numbers) {{ n0 += {counter};"),
            6 => format!("for (var {counter} in records) {{ r = {counter}; tick++;"),
            7 if self.functions > 0 => {
                let call = format!("a0 = f{}_(@I, @F);", self.rng.usize(..self.functions));
                return self.expand(&call, 1);
            }
            8 => {
                return self.expand(
                    "switch (@I & 3) { case 0: @X case 1: @X break; default: if (@R) return @N; }",
                    2,
                );
            }
            _ => return self.expand("@X", 3),
        };
        format!(
            "{}\n{}{}}}",
            self.expand(&opening, 2),
            self.block(depth - 1, indent + 1),
            "    ".repeat(indent)
        )
    }

    fn expand(&mut self, pattern: &str, depth: usize) -> String {
        let mut pieces = pattern.split('@');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let mut tables = [PATTERNS, features::PATTERNS];
            if self.rng.u8(..8) < self.feature_share {
                tables.reverse();
            }
            let (_, leaves, branches) =
                tables.into_iter().flatten().find(|(letter, ..)| piece.starts_with(*letter)).unwrap();
            let is_leaf = depth == 0 || self.rng.usize(..if piece.starts_with('X') { 20 } else { 3 }) == 0;
            let choice = self.rng.choice(if is_leaf { *leaves } else { *branches }).unwrap();
            text += &self.expand(choice, depth.saturating_sub(1));
            text += &piece[1..];
        }
        text
    }
}
