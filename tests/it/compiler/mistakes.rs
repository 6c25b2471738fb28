//! Plants each fault of `fixtures/mistakes.toml` in a valid bundle.

use std::collections::BTreeMap;

use bundlec::check::catalogue::RULES;
use bundlec::config::Options;
use bundlec::fix::settle;

use crate::support::memory::{Memory, ROOT_FILE, places};
use crate::support::{fixture_files, repository, snapshot};

#[derive(serde::Deserialize)]
struct Mistake {
    code: String,
    file: String,
    old: String,
    new: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

fn mistakes() -> Vec<Mistake> {
    let text = std::fs::read_to_string(repository().join("fixtures/mistakes.toml")).unwrap();
    toml::from_str::<BTreeMap<String, Vec<Mistake>>>(&text).unwrap().remove("mistake").unwrap()
}

fn every_target() -> Options {
    Options { all_targets: true, ..Options::default() }
}

/// The text as some editor might save it, with comments and blank lines strewn in.
fn resave(text: &str, random: &mut fastrand::Rng) -> (Vec<u8>, Option<usize>) {
    let padded =
        |line: &str| format!("{line}\n{}", ["", "", "", "", "\n", "# é, 中\n"][random.usize(..6)]);
    let text: String = text.lines().map(padded).collect();
    let marked = text.lines().position(|line| line.contains('»')).map(|at| at + 1);
    let text = text.replace('»', "").replace('\n', ["\n", "\r\n"][random.usize(..2)]);
    let bytes = match random.usize(..3) {
        0 => text.into_bytes(),
        1 => format!("\u{feff}{text}").into_bytes(),
        _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    };
    (bytes, marked)
}

/// The bundle with the fault, and where it must be reported. Seed 0 leaves the files as they are.
fn plant(mistake: &Mistake, seed: u64) -> (Memory, String) {
    let mut files: BTreeMap<String, String> =
        fixture_files("shop").into_iter().chain(mistake.files.clone()).collect();
    let text = files.entry(mistake.file.clone()).or_default();
    assert!(
        text.contains(&mistake.old),
        "{}: no `{}` in {}",
        mistake.code,
        mistake.old,
        mistake.file
    );
    *text = text.replacen(&mistake.old, &mistake.new, 1);
    let (memory, mut random, mut line) = (Memory::default(), fastrand::Rng::with_seed(seed), None);
    for (path, text) in files {
        let plain = || {
            (
                text.replace('»', "").into_bytes(),
                text.lines().position(|it| it.contains('»')).map(|at| at + 1),
            )
        };
        let (bytes, marked) = if seed > 0 && path.ends_with(".yml") && mistake.code != "bad-root" {
            resave(&text, &mut random)
        } else {
            plain()
        };
        memory.write(path, &bytes);
        line = line.or(marked);
    }
    (memory, format!("{}:{} {}", mistake.file, line.unwrap(), mistake.code))
}

#[test]
fn the_fixtures_are_clean() {
    for name in ["shop", "weather"] {
        assert_eq!(
            places(&Memory::of(fixture_files(name)).compile(&every_target())),
            [""; 0],
            "{name}"
        );
    }
}

#[test]
fn each_is_reported_at_its_line_and_alone() {
    let mut wrong = Vec::new();
    for (number, mistake) in (0..).zip(mistakes()) {
        let judge = |seed| {
            let (files, expected) = plant(&mistake, seed);
            let found = places(&files.compile(&every_target()));
            (found != [expected.clone()]).then(|| {
                format!("seed {seed}: {:?} should give {expected}, and gave {found:?}", mistake.new)
            })
        };
        wrong.extend(
            [0, 3 * number + 1, 3 * number + 2, 3 * number + 3].into_iter().find_map(judge),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_rule_is_planted_and_listed() {
    let mut planted: Vec<String> = mistakes().into_iter().map(|it| it.code).collect();
    planted.dedup();
    assert_eq!(planted, RULES.iter().map(|rule| rule.code).collect::<Vec<_>>());
}

#[test]
fn messages() {
    let describe = |mistake: &Mistake| {
        let compilation = plant(mistake, 0).0.compile(&every_target());
        let line = |it: &bundlec::syntax::Diagnostic| {
            let help = it.help.as_ref().map(|help| format!("  help: {help}\n")).unwrap_or_default();
            format!("{}[{}]: {}\n{help}", it.severity.name(), it.rule.code, it.message)
        };
        compilation.diagnostics.iter().map(line).collect::<String>()
    };
    snapshot("mistakes", &mistakes().iter().map(describe).collect::<String>());
}

#[test]
fn fixes_settle_and_keep_the_meaning() {
    let mut fixed = 0;
    for (mistake, seed) in mistakes().iter().flat_map(|it| (0..6).map(move |seed| (it, seed))) {
        let files = plant(mistake, seed).0;
        let (before, saved) = (files.compile(&every_target()), files.bytes(&mistake.file));
        if before.diagnostics.iter().all(|it| it.fix.is_none()) {
            continue;
        }
        let write = |path: &std::path::Path, bytes: &[u8]| {
            files.write(path, bytes);
            Ok(())
        };
        let (after, count) = settle(&files, ROOT_FILE.as_ref(), &every_target(), write).unwrap();
        assert_eq!((places(&after), count), (vec![], 1), "{}", mistake.new);
        let is_same = before
            .targets
            .iter()
            .zip(&after.targets)
            .all(|(before, after)| before.tree.same_value(&after.tree));
        assert!(
            is_same || before.has_errors() || mistake.code == "deprecated-reference",
            "{} changed its meaning",
            mistake.new
        );

        let now = files.bytes(&mistake.file);
        let common =
            |pairs: &mut dyn Iterator<Item = (&u8, &u8)>| pairs.take_while(|(a, b)| a == b).count();
        let kept = common(&mut saved.iter().zip(&now))
            + common(&mut saved.iter().rev().zip(now.iter().rev()));
        assert!(
            saved.len().saturating_sub(kept) <= 2 * mistake.new.len(),
            "{} touched other bytes",
            mistake.new
        );
        fixed += 1;
    }
    assert!(fixed >= 6 * 10, "only {fixed} fixes were tried");
}

#[test]
fn mangled_files_never_panic() {
    let mut random = fastrand::Rng::with_seed(7);
    let scraps = [
        "",
        "é",
        "${",
        "}",
        "{{",
        "<<",
        ": ",
        "- ",
        "\n",
        "[",
        "*owners",
        "null",
        "${var.cluster}",
        "1e999",
        "\"",
        "  ",
        "{}",
        "[]",
    ];
    for _ in 0..3_000 {
        let mut files = fixture_files("shop");
        for (_, text) in files.iter_mut().filter(|(path, _)| path.ends_with(".yml")) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let start = if random.bool() {
                start
            } else {
                text[..start].rfind(": ").map_or(start, |at| at + 2)
            };
            let end =
                text[start..].find('\n').map_or(start, |length| start + length * random.usize(..2));
            if random.bool() {
                text.replace_range(start..end, scraps[random.usize(..scraps.len())]);
            }
        }
        let files = Memory::of(files);
        let compilation = files.compile(&Options::default());
        assert!(compilation.has_errors() || !compilation.targets.is_empty());
        if let Some(bundle) = compilation.checked() {
            bundlec::plan::plan(&files, bundle, "nightly", Default::default()).ok();
        }
    }
}
