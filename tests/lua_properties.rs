//! Seeded property tests of the parts of Lua that Plait has written or patched.
#![cfg(feature = "lua")]

use plait::languages::{LUA, PROVIDERS};
use plait::lua::Lua;
use plait::runtime::{Runtime, Status, Value, Values};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeMap;

fn run(rt: &Runtime, code: &str) -> Values {
    let mut results = Values::default();
    let lua = rt.language_as::<Lua>(LUA).unwrap();
    lua.run_string("test", code, &mut results).unwrap_or_else(|error| panic!("{error}"));
    results
}

fn runtime() -> Runtime {
    Runtime::new(&PROVIDERS).unwrap()
}

/// A class whose defaults, nested defaults and file-level locals are these numbers.
fn class(numbers: &[i64]) -> String {
    let [field, nested, local] = numbers else { unreachable!() };
    format!(
        "local C = {{ field = {field}, stats = {{ nested = {nested} }} }}
         local count = {local}
         function C:Get() return self.field, self.stats.nested, count end
         function C:Set(which, n)
           if which == 0 then self.field = n elseif which == 1 then self.stats.nested = n else count = n end
         end
         return C"
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn decimal_numerals_read_as_rust_reads_them(
        numeral in "-?(0{0,400}[0-9]{1,20}\\.[0-9]{0,25}|\\.0{0,330}[0-9]{1,900}|[0-9]{300,900}\\.)([eE][-+]?[0-9]{1,3})?"
    ) {
        let expected: f64 = numeral.parse().unwrap();
        let rt = runtime();
        let read = run(&rt, &format!("return tonumber('{numeral}')"));
        prop_assert_eq!(read.first(), Value::Float(expected));
    }

    #[cfg(not(feature = "lua-external"))]
    #[test]
    fn vectors_are_keys_by_value(writes in prop::collection::vec(([-2..3_i8, -2..3, -2..3], 0..4_i64), 0..200)) {
        let mut code = "local t = {}\n".to_owned();
        let mut model = BTreeMap::new();
        for ([x, y, z], value) in writes {
            // Negating twice over makes some of the zeroes negative.
            code += &format!("t[-vec3({}, {}, {})] = {value} > 0 and {value} or nil\n", -x, -y, -z);
            model.insert((x, y, z), value);
        }
        code += "local sum = 0
                 for key, value in pairs(t) do
                   assert(t[vec3(key.x + 0, key.y + 0, key.z + 0)] == value and not t[vec2(key.x, key.y)])
                   sum = sum + value * (key.x * 100 + key.y * 10 + key.z + 1000)
                 end
                 return sum + 0.0";

        let weigh = |((x, y, z), value): ((i8, i8, i8), i64)| {
            value * (i64::from(x) * 100 + i64::from(y * 10 + z) + 1000)
        };
        let sum = run(&runtime(), &code);
        prop_assert_eq!(sum.first(), Value::Float(model.into_iter().map(weigh).sum::<i64>() as f64));
    }

    /// An edit reaches a value exactly when the game has left it at the old default.
    #[test]
    fn reloads_follow_the_rule_for_defaults(
        steps in prop::collection::vec((any::<bool>(), 0..3_usize, 0..3_i64), 1..20)
    ) {
        let rt = runtime();
        let mut defaults = [0; 3];
        let mut live = [0; 3];
        rt.load_source("C.lua", class(&defaults).as_bytes(), false).unwrap();
        rt.attach(1, rt.find_script("C").unwrap()).unwrap();

        for (is_edit, which, number) in steps {
            let mut results = Values::default();
            if is_edit {
                if live[which] == defaults[which] {
                    live[which] = number;
                }
                defaults[which] = number;
                rt.load_source("C.lua", class(&defaults).as_bytes(), false).unwrap();
                run(&rt, "collectgarbage()");
            } else {
                live[which] = number;
                rt.call_method(1, "Set", &[Value::Int(which as i64), Value::Int(number)], &mut results).unwrap();
            }
            rt.call_method(1, "Get", &[], &mut results).unwrap();
            prop_assert_eq!(results.as_slice(), live.map(Value::Int));
        }
    }

    #[test]
    fn any_source_loads_or_names_its_file(
        source in "(local |function |end |return |x|\\(|\\)|\\{|\\}|=|\\[\\[|'|\n|1|\\.\\.|--|vec3|蛇| |\0){0,30}"
    ) {
        if let Err(error) = runtime().load_source("Odd.lua", source.as_bytes(), false) {
            prop_assert!(matches!(error.status, Status::Compile | Status::Script), "{}", error);
            prop_assert_eq!(&error.file, "Odd.lua");
        }
    }
}
