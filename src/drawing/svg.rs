//! A picture as SVG. Its colours are attributes, so it stands alone and a page's style sheet can override them.

use std::fmt::Write;

use minijinja::HtmlEscape;

use super::Picture;
use super::layout::lay_out;

/// From this many shapes, each is a single small line.
const COMPACT_FROM: usize = 40;
const LONGEST_LABEL: usize = 30;
/// A page may shrink a picture of up to this width to fit, and scrolls a wider one.
const WIDEST_SHRUNK: f64 = 1700.0;
const MARGIN: f64 = 12.0;

fn clipped(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    if text.chars().count() > LONGEST_LABEL {
        format!("{text:.0$}…", LONGEST_LABEL - 1)
    } else {
        text
    }
}

impl Picture {
    pub fn svg(&self) -> String {
        let (layout, is_compact) = (lay_out(self), self.shapes.len() >= COMPACT_FROM);
        let (height, pitch, gap, font) =
            if is_compact { (20.0, 25.0, 44.0, 11.0) } else { (48.0, 66.0, 56.0, 13.0) };
        let mut widths = vec![0.0_f64; layout.columns.iter().max().map_or(0, |last| last + 1)];
        for (shape, column) in self.shapes.iter().zip(&layout.columns) {
            let letters = |text: &str| text.chars().count().min(LONGEST_LABEL) as f64;
            let longest = if is_compact {
                letters(&shape.label)
            } else {
                letters(&shape.label).max(letters(&shape.detail) * 0.85).max(14.0)
            };
            widths[*column] = widths[*column].max(longest * font * 0.62 + 24.0);
        }
        let lefts: Vec<f64> = widths
            .iter()
            .scan(MARGIN, |next, width| Some(std::mem::replace(next, *next + width + gap)))
            .collect();
        let place = |at: usize| {
            (
                lefts[layout.columns[at]],
                widths[layout.columns[at]],
                MARGIN + layout.heights[at] * pitch,
            )
        };
        let right =
            lefts.last().zip(widths.last()).map_or(0.0, |(left, width)| left + width) + MARGIN;
        let bottom =
            (layout.heights.iter().fold(0.0, |a: f64, b| a.max(*b)) + 0.5) * pitch + 2.0 * MARGIN;

        let mut out = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"picture{}\" width=\"{right:.0}\" height=\"{bottom:.0}\" viewBox=\"0 0 {right:.0} {bottom:.0}\" \
             font-family=\"system-ui, sans-serif\" font-size=\"{font}\" role=\"group\" aria-label=\"{}\">\n\
             <marker id=\"tip\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"6\" markerHeight=\"6\" orient=\"auto\"><path d=\"M0 0L8 4L0 8z\" fill=\"#8c96a3\"/></marker>\n",
            if right <= WIDEST_SHRUNK { " shrinks" } else { "" },
            HtmlEscape(&clipped(&self.title))
        );
        for (arrow, route) in self.arrows.iter().zip(&layout.routes) {
            let (left, width, mut y) = place(arrow.from);
            let (mut x, mut path, mut label_at) =
                (left + width, format!("M{:.0} {y:.0}", left + width), (0.0, 0.0));
            for &at in &route[1..] {
                let (left, width, next) = place(at);
                write!(
                    path,
                    "C{0:.0} {y:.0} {0:.0} {next:.0} {left:.0} {next:.0}",
                    (x + left) / 2.0
                )
                .ok();
                (label_at, x, y) =
                    ((left - 8.0, next + if next > y { 14.0 } else { -6.0 }), left + width, next);
                path.extend((at != arrow.to).then(|| format!("H{x:.0}")));
            }
            writeln!(out, "<path class=\"arrow\" d=\"{path}\" fill=\"none\" stroke=\"#8c96a3\" stroke-width=\"1.2\" marker-end=\"url(#tip)\"/>").ok();
            if !arrow.label.is_empty() {
                let ((x, y), label) = (label_at, clipped(&arrow.label));
                writeln!(out, "<text class=\"detail\" x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"end\" font-size=\"11\" fill=\"#697586\">{}</text>", HtmlEscape(&label)).ok();
            }
        }
        for (at, shape) in self.shapes.iter().enumerate() {
            let ((left, width, y), tag) = (place(at), if shape.link.is_some() { "a" } else { "g" });
            let link = shape
                .link
                .as_ref()
                .map(|link| format!(" href=\"{}\"", HtmlEscape(link)))
                .unwrap_or_default();
            let (x, top, tip) = (
                left + 12.0,
                y - height / 2.0,
                format!("{} {}", shape.label, shape.detail).replace(char::is_control, " "),
            );
            write!(
                out,
                "<{tag} class=\"shape {}\"{link}><title>{}</title>\
                 <rect x=\"{left:.0}\" y=\"{top:.0}\" width=\"{width:.0}\" height=\"{height}\" rx=\"6\" fill=\"#f6f8fa\" stroke=\"#8c96a3\"/>\
                 <text x=\"{x:.0}\" y=\"{:.0}\" font-weight=\"600\" fill=\"#1c2430\">{}</text>",
                HtmlEscape(&shape.class),
                HtmlEscape(&tip),
                y + if is_compact { 4.0 } else { -4.0 },
                HtmlEscape(&clipped(&shape.label)),
            )
            .ok();
            if !is_compact {
                write!(
                    out,
                    "<text class=\"detail\" x=\"{x:.0}\" y=\"{:.0}\" font-size=\"11\" fill=\"#697586\">{}</text>",
                    y + 13.0,
                    HtmlEscape(&clipped(&shape.detail))
                )
                .ok();
            }
            writeln!(out, "</{tag}>").ok();
        }
        out + "</svg>\n"
    }
}
