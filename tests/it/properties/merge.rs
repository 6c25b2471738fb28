use bundlec::config::merge::merge;
use bundlec::syntax::{Node, Report, Span};
use serde_json::{Value as Json, json};

/// The key decides the kind of its value, so that two trees never conflict.
fn tree(random: &mut fastrand::Rng, depth: u32) -> Json {
    let keys: Vec<&str> = ["text", "number", "list", "map", "other map"]
        .into_iter()
        .filter(|_| random.bool())
        .collect();
    let entry = |key: &str| {
        let value = match key {
            _ if random.u8(..8) == 0 => Json::Null,
            "text" => json!(random.alphabetic()),
            "number" => json!(random.u8(..)),
            "list" => (0..random.usize(..3)).map(|_| random.u8(..)).collect(),
            _ if depth == 0 => json!({}),
            _ => tree(random, depth - 1),
        };
        (key.to_string(), value)
    };
    keys.into_iter().map(entry).collect()
}

fn merged(base: &Json, over: &Json) -> Json {
    let (mut node, report) = (Node::from_json(base, Span::NONE), Report::default());
    let shared = node.clone();
    merge(&mut node, Node::from_json(over, Span::NONE), &report);
    assert!(report.take().is_empty());
    assert_eq!(shared.to_json(), *base, "merging changed a tree that shares its values");
    node.to_json()
}

#[test]
fn merging_is_associative_and_loses_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let [a, b, c] = [(); 3].map(|()| tree(&mut random, 3));
        let both = merged(&a, &b);
        assert_eq!(merged(&both, &c), merged(&a, &merged(&b, &c)));
        assert_eq!((merged(&a, &Json::Null), merged(&Json::Null, &a)), (a.clone(), a.clone()));
        assert_eq!(
            both["map"]["text"],
            *[&b, &a]
                .map(|it| &it["map"]["text"])
                .into_iter()
                .find(|it| !it.is_null())
                .unwrap_or(&Json::Null)
        );
        let items = |it: &Json| it["list"].as_array().cloned().unwrap_or_default();
        assert_eq!(items(&both), [items(&a), items(&b)].concat());
    }
}
