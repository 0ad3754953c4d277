//! `plait lsp`, as an editor sees it. `c_tests/snake_editor/` drives it with a real one.

#![cfg(all(feature = "cli", feature = "snake"))]

mod completion;
mod diagnostics;
mod editor;
mod formatting;
mod navigation;
mod projects;
mod properties;
mod protocol;
mod rename;

const ENGINE: &str = r#"plait declarations 2
enum Input.Key(Space = 32, Left = -5)
struct Hit(entity32 Other, vec2 Point)
class Asset
class Texture: Asset
getter Asset.Name: string
function Texture:Pixel(i32 x, i32 y = 0) -> color
constant Arena.Size = vec2(960.0, 600.5)
component Body(vec2 Position, f32 Mass)
read_only Body.Mass
property Body.Look: Texture?
function Body:Push(vec2 impulse, bool wake = true)
component Sprite(vec3 Color)
function Game.Add(int a, int b = 1) -> int
function Physics.Raycast(vec2 from) -> Hit?
function overload Physics.Raycast(vec2 from, vec2 way) -> Hit?
function Assets.Load(string name) -> pending<Texture>
event Game.Scored(entity who, i32 points)
attribute Slider(f32 step)
doc Game.Add "Adds two numbers."
doc Body "Something that moves."
doc Body.Mass "In kilograms."
doc Body:Push "Gives it a shove."
doc Input.Key.Space "The long one."
"#;

const UNITS: &str = r#"// Things that fight.

enum State { Idle, Chase = 4, Flee = Chase + 1 }

const LIMIT = 3;
var army: array<Unit> = [];
var _secret = 1;

// Anything that can be hurt.
class Unit {
    var hp = 10; // What is left.
    var at: vec2;

    func init(hp) { this.hp = hp; }
    /// Takes some health.
    func hurt(amount: int = 1) { this.hp -= amount * _secret; }
}

class Creep : Unit {
    var armour = 2;
    func hurt(amount = 1) { super.hurt(max(amount - this.armour, 0)); }
}

// Makes a creep,
// and enlists it.
func spawn(hp: int, ...tags) -> Creep {
    army.push(Creep(hp + len(tags)));
    return army.last();
}
"#;
