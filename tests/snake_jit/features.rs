//! What the generator needs to write classes, closures, modules, types, `try` and the shorthands.

use crate::generator::Patterns;

/// `Shared.snk`, which every generated program imports. It holds little, whatever is done with it.
pub const MODULE: &str = r#"enum Mood { Calm, Angry = 5, Afraid }
const STEP = 3;
var calls: int = 0, level: float = 0.5, recent = [0, 0], spot = vec2(1, 2), scale = scaler(2);

class Animal {
    var legs: int = 4, mood = Mood.Calm;
    var at = vec3(0, 0, 0);
    func weight(extra = 1) { return this.legs + extra; }
    func sound() { return "..."; }
}

func scaler(by) { return x => x * by; }
func counted(x) { calls++; recent[calls & 1] = x; return x; }
func apply(function, x) { return function(x); }
func new_queue() { return queue([0]); }
func halved(x: float) -> float { return x / 2; }
func refuse(x) { if (x & 1) error({odd: x}); return x; }
"#;

pub const PROLOGUE: &str = r#"import "Shared";
import "Shared" as shared;
class Cat : Animal {
    var lives = 9, pace: float = 1, toys = [tick];
    func init(lives = 9) { this.lives = lives; }
    func weight(extra = 1) { return super.weight(extra) + this.lives; }
    func sound() { return "meow"; }
}
class Bird : Animal {
    var perch: Animal, pace = 0.5;
    func weight(extra = 1) { rest(); return extra + gi; }
}
class Kitten : Cat {
    func init() { super.init(3); this.legs = 3; }
    func sound() { return super.sound().upper(); }
    func counter() { return by => this.lives += by; }
}
class Robot {
    var pace = 2.0, at = vec3(1, 1, 1), mood = Mood.Angry, legs = 2, greet = x => x + 1;
    func weight(extra = 1) { return extra * 2; }
    func sound() { return "beep"; }
}
func tally(total) { return by => total += by; }
func total_of(first = 0, ...others) { for (var other in others) first += other; return first; }
func whole(x: int, y: int? = null) -> int { return x + (y ?? 1); }
func guarded(function, x) { try { return function(x); } catch (e) { return e.line; } }
var pets = [Cat(), Bird(), Kitten(), Robot()], pet = pets[0], stored = tally(0), typed: int = 0;
var actions = [twice, tally(5), scaler(3), Cat(2).weight, Kitten().counter(), rested, counted, x => x - gi];
var line = new_queue(), jobs = heap(), by_pet = {};
func DumpFeatures() { print(pets, typed, calls, level, recent, spot, len(line), len(jobs), by_pet.values()); }
"#;

/// Each function has these, besides its others.
pub const LOCALS: &str = "var p = pets[tick & 1], u = actions[0], t0: int = 1, t1: float = 1;";

pub const PATTERNS: &[Patterns] = &[
    (
        'I',
        &["p.legs", "calls", "t0", "typed", "STEP", "Mood.Afraid", "pet.mood", "1_000"],
        &[
            "@P.legs",
            "@P.weight()",
            "@P.weight(@I)",
            "@U(@I)",
            "@U(@I)",
            "apply(@U, @I)",
            "shared.counted(@I)",
            "recent[@I & 1]",
            "Cat(@I).lives",
            "Robot().greet(@I)",
            "(@M?.legs ?? @I)",
            "(@M?.weight(@I) ?? 0)",
            "(table[@I & 15] is int ? 1 : 0)",
            "total_of()",
            "total_of(@I, @I, @I)",
            "total_of(@I, ...@L)",
            "whole(@I)",
            "whole(@I, @B ? null : @I)",
            "guarded(refuse, @I)",
            "guarded(x => ints[x], @I)",
            "(() => @I)()",
            "(func(k = @I) { i1 += k; return i1; })()",
            "@L.map(x => x + @I).sum()",
            "@L.reduce((sum, x) => sum + x * i0, 0)",
            "ints.filter(x => x > @I).len()",
            "len({[@I & 1]: 1, [@S]: 2})",
            "(by_pet[@P] ?? 0)",
        ],
    ),
    ('F', &["p.pace", "level", "t1", "spot.x"], &["@P.pace", "@P.at.y", "halved(@N)", "(x => x * f0)(@N)"]),
    ('N', &["t1"], &["scale(@N)", "((@B ? null : @N) ?? @N)"]),
    (
        'B',
        &["(p is Cat)", "(p == pet)"],
        &[
            "(@P is Animal)",
            "(@M is Cat)",
            "(@A is Kitten)",
            "(@A is int)",
            "(@N is float)",
            "(@A is function)",
            "(@P == @P)",
            "(@U == @U)",
            "(@P.sound == p.sound)",
            "(@P.mood == Mood.Angry)",
            "@S.starts_with(@S)",
        ],
    ),
    ('S', &["p.sound()"], &["@P.sound()", "\"k\\(@I & 3)\"", "\"\\(@N:.1f)\\(@S)\".slice(0, 5)", "type(@P)"]),
    ('V', &["p.at"], &["@P.at", "@V.normalized()"]),
    ('A', &["p", "u"], &["@P", "@U", "@M?.at", "(@A ?? @A)", "copy(@P)"]),
    // Objects that have `legs`, `mood`, `at`, `pace`, `weight` and `sound`.
    (
        'P',
        &["p", "p", "pet"],
        &["pets[@I & 3]", "pets[tick & 3]", "Cat(@I)", "Kitten()", "Bird()", "rested(@P)"],
    ),
    // The same, or null.
    ('M', &["p", "pets[1].perch"], &["(@B ? null : @P)"]),
    // Functions from an int to an int.
    (
        'U',
        &["u", "u", "stored", "twice", "scale", "p.weight"],
        &[
            "actions[@I & 7]",
            "actions[tick & 1]",
            "tally(@I)",
            "scaler(@I)",
            "(x => x + @I)",
            "(x => i0 += x)",
        ],
    ),
    ('i', &["p.legs", "t0", "typed", "shared.calls"], &["@P.legs", "recent[@I & 1]"]),
    ('f', &["p.pace", "t1", "level", "spot.y"], &["@P.pace", "@P.at.z"]),
    (
        'X',
        &["p.legs++;", "p = pets[tick & 3];"],
        &[
            "p = @P;",
            "pet = @P;",
            "u = @U;",
            "stored = tally(@I);",
            "@P.at = @V;",
            "@P.mood = @B ? Mood.Calm : Mood.Afraid;",
            "pets[1].perch = @B ? null : Cat(@I);",
            "by_pet[pets[@I & 3]] = @I;",
            "t1 = @I;",
            "if (@R) t0 = things[@I & 7];",
            "if (@R) pets[0].legs = things[@I & 7];",
            "if (@R) see(whole(things[@I & 7]));",
            "if (@R) see(pets[@I & 3].lives);",
            "try { @X i1 = refuse(@I); @X } catch (e) { see(e.line); i0 += i1; }",
            "try { i0 = ints[@I & 15]; rest(); @X } catch (e) { see(e.message); @X }",
            "try { try { see(1 / (@I & 1)); } catch (e) { @X error(e); } } catch (again) { n0 = again.line; }",
            "try { @i = @I; t0 = things[@I & 7]; } catch (e) { t0++; }",
            "for (var k = 0; k < 4; k++) try { if (refuse(k + @I) == 2) break; } catch (e) { continue; }",
            "for (var k = 0; k < 3; k++) u = x => x + k++;",
            "for (var key, value in r) if (value is int) i1 += value + len(key);",
            "for (var index, item in pets) i1 += index * item.weight();",
            "{ var [first, second] = [@I, @A]; i0 = first; a0 = second; }",
            "{ func fall(n) { return n <= 0 ? i0 : fall(n - 1) + 1; } see(fall(@I & 7)); }",
            "queue.push(@I);",
            "ints.sort((a, b) => a * i1 < b * i1);",
            "line.push(@I); if (len(line) > 40) i0 = line.pop();",
            "jobs.push(@I, @I & 7); if (len(jobs) > 20) i0 = jobs.pop();",
            "if (errands++ % 16 == 0) { var own = @S; start(func(n) { errand(n, own); }, @I); }",
            "switch (p.mood) { case Mood.Calm: @X break; case Mood.Afraid: @X }",
        ],
    ),
];
