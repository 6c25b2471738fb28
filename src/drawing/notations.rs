//! A picture in the languages of other tools.

use serde_json::{Value as Json, json};

use super::Picture;

impl Picture {
    pub fn mermaid(&self) -> String {
        let plain = |c: char| {
            if c.is_alphanumeric() || " _-.,".contains(c) {
                c.to_string()
            } else {
                format!("#{};", u32::from(c))
            }
        };
        let text = |text: &str| text.chars().map(plain).collect::<String>();
        let shapes = self.shapes.iter().enumerate().map(|(at, it)| {
            format!("  n{at}[\"{}<br><small>{}</small>\"]\n", text(&it.label), text(&it.detail))
        });
        let label = |label: &str| {
            if label.is_empty() { String::new() } else { format!("|\"{}\"|", text(label)) }
        };
        let arrows = self
            .arrows
            .iter()
            .map(|it| format!("  n{} -->{} n{}\n", it.from, label(&it.label), it.to));
        std::iter::once("flowchart LR\n".into()).chain(shapes).chain(arrows).collect()
    }

    pub fn dot(&self) -> String {
        let text = |text: &str| {
            text.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ")
        };
        let shapes = self.shapes.iter().enumerate().map(|(at, it)| {
            format!("  n{at} [label=\"{}\\n{}\"];\n", text(&it.label), text(&it.detail))
        });
        let label = |label: &str| {
            if label.is_empty() { String::new() } else { format!(" [label=\"{}\"]", text(label)) }
        };
        let arrows = self
            .arrows
            .iter()
            .map(|it| format!("  n{} -> n{}{};\n", it.from, it.to, label(&it.label)));
        let body: String = shapes.chain(arrows).collect();
        format!(
            "digraph \"{}\" {{\n  rankdir=LR;\n  node [shape=box, style=rounded];\n{body}}}\n",
            text(&self.title)
        )
    }

    pub fn json(&self) -> Json {
        let edge = |it: &super::Arrow| json!({ "from": self.shapes[it.from].label, "to": self.shapes[it.to].label, "label": it.label });
        json!({ "nodes": self.shapes, "edges": self.arrows.iter().map(edge).collect::<Json>() })
    }
}
