//! Runs the examples of the README and `docs/`. The first line of each is a comment: either a file name, and then
//! the example is run and must print what its `=> text` comments say; or `from PATH`, and then it must be an excerpt
//! of that tested file, in which a line that ends in `...` stands for any lines.

use crate::{Desk, files_below, root};
use std::path::PathBuf;

fn pages() -> Vec<(PathBuf, String)> {
    let readme = root().join("README.md");
    let mut pages = files_below("docs", "md");
    pages.push((readme.clone(), std::fs::read_to_string(readme).unwrap()));
    pages
}

/// The fenced blocks that hold code, and not commands or plain text.
fn examples(page: &str) -> impl Iterator<Item = &str> {
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|(language, _)| !["sh", "text"].contains(language)).map(|(_, code)| code)
}

fn is_excerpt(excerpt: &str, file: &str) -> bool {
    let file: Vec<_> = file.lines().map(str::trim).collect();
    // A block inside a list ends with the indentation of its closing fence.
    let lines: Vec<_> = excerpt.trim_end().lines().map(str::trim).collect();
    let mut rest = &file[..];
    let is_gap = |line: &&str| line.trim_end_matches(" */").ends_with("...");
    for run in lines.split(is_gap).filter(|run| !run.is_empty()) {
        match rest.windows(run.len()).position(|window| window == run) {
            Some(start) => rest = &rest[start + run.len()..],
            None => return false,
        }
    }
    true
}

fn fault_in(desk: &Desk, code: &str) -> Option<String> {
    let (first, rest) = code.split_once('\n')?;
    let heading = first.trim_matches([' ', '/', '*', '-', ';', '#']);
    if let Some(path) = heading.strip_prefix("from ") {
        let file = std::fs::read_to_string(root().join(path)).unwrap_or_default();
        return (!is_excerpt(rest, &file)).then(|| format!("not an excerpt of {path}"));
    } else if ![".cs", ".lua", ".snk", ".sasm"].iter().any(|extension| heading.ends_with(extension)) {
        return Some("its first line names no file".into());
    }
    desk.write(heading, code);
    let has_callbacks = code.contains("OnCreate") || code.contains("OnUpdate");
    let is_snake_module = heading.ends_with(".snk") && !code.contains("_Main");
    let frames = if has_callbacks || is_snake_module { "--frames 3" } else { "" };
    let outcome = desk.plait(&format!("run {heading} {frames}"));
    let is_claim = |(before, _): &(&str, &str)| ["//", "--", ";"].iter().any(|mark| before.ends_with(mark));
    let mut claims = code.lines().filter_map(|line| line.rsplit_once(" => ")).filter(is_claim);
    let mut printed = outcome.out.lines();
    let all_printed = claims.all(|(_, claim)| printed.any(|line| line == claim));
    (outcome.code != 0 || !all_printed).then(|| format!("{outcome:?}"))
}

#[test]
fn every_example_works() {
    let mut faults = Vec::new();
    let mut count = 0;
    for (path, page) in pages() {
        let desk = Desk::with(&[]);
        for code in examples(&page) {
            count += 1;
            faults.extend(fault_in(&desk, code).map(|fault| format!("{}: {fault}\n{code}", path.display())));
        }
    }
    assert!(faults.is_empty() && count > 0, "{}", faults.join("\n"));
}

#[test]
fn a_wrong_example_is_caught() {
    let desk = Desk::with(&[]);
    assert!(fault_in(&desk, "-- a.lua\nprint(1) -- => 2\n").is_some());
    assert!(fault_in(&desk, "// from LICENSE\nGPL License\n").is_some());
    assert!(fault_in(&desk, "print(1)\n").is_some());
}

#[test]
fn every_link_leads_somewhere() {
    for (path, page) in pages() {
        let prose = page.split('`').step_by(2).collect::<String>();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let exists = target.contains("://") || path.with_file_name(target).exists();
            assert!(exists, "{} links to {target}", path.display());
        }
    }
}

#[test]
fn every_path_in_the_architecture_exists() {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let prose: String = page.split("```").step_by(2).collect();
    let mut paths = Vec::new();
    for quoted in prose.split('`').skip(1).step_by(2) {
        let first_word = quoted.split(' ').next().unwrap();
        let is_made_later = first_word.starts_with("out/") || first_word.starts_with('~');
        if first_word.contains('/') && !is_made_later {
            paths.push(first_word);
        }
    }

    assert!(paths.contains(&"src/runtime/engine/gate.rs"));
    paths.retain(|path| !root().join(path).exists());
    assert_eq!(paths, [""; 0]);
}

#[test]
fn the_page_on_the_c_api_names_every_function() {
    let page = std::fs::read_to_string(root().join("docs/c-api.md")).unwrap();
    let promised = std::fs::read_to_string(root().join("c_tests/packages/abi.txt")).unwrap();
    let functions = promised.lines().filter(|line| line.starts_with("function "));
    let names = functions.filter_map(|line| line.split(" (").next()?.rsplit([' ', '*']).next());
    let missing: Vec<_> = names.filter(|name| !page.contains(&format!("`{name}`"))).collect();
    assert_eq!(missing, [""; 0]);
}
