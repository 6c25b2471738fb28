//! A picture as SVG. Its colours are attributes, so it stands alone and a page's style sheet can override them.

use std::fmt::{self, Formatter};

use minijinja::HtmlEscape;

use super::layout::{Layout, lay_out};
use super::picture::{Arrow, Picture, Shape};

/// From this many shapes, each is a single small line.
const COMPACT_FROM: usize = 40;
const LONGEST_LABEL: usize = 36;
/// A page may shrink a picture of up to this width to fit, and scrolls a wider one.
const WIDEST_SHRUNK: f64 = 1700.0;
const MARGIN: f64 = 12.0;
/// Between a shape's edge and its text.
const PADDING: f64 = 12.0;
/// The width of an average letter, where the font's size is 1.
const LETTER_WIDTH: f64 = 0.62;
/// The width of a letter of the detail, where one of the label is 1.
const DETAIL_LETTER_WIDTH: f64 = 0.85;
/// A shape that shows its detail has room for at least this many letters.
const FEWEST_LETTERS: f64 = 14.0;
/// From a shape's middle down to its detail.
const DETAIL_BASELINE: f64 = 13.0;

/// Sizes in pixels.
struct Style {
    shape_height: f64,
    /// From the middle of one shape to that of the one below.
    pitch: f64,
    column_gap: f64,
    font_size: f64,
    /// From a shape's middle down to its label.
    label_baseline: f64,
    shows_detail: bool,
}

const ROOMY: Style = Style {
    shape_height: 48.0,
    pitch: 66.0,
    column_gap: 56.0,
    font_size: 13.0,
    label_baseline: -4.0,
    shows_detail: true,
};

const COMPACT: Style = Style {
    shape_height: 20.0,
    pitch: 25.0,
    column_gap: 44.0,
    font_size: 11.0,
    label_baseline: 4.0,
    shows_detail: false,
};

impl Style {
    fn width_of(&self, shape: &Shape) -> f64 {
        let letters = |text: &str| text.chars().count().min(LONGEST_LABEL) as f64;
        let mut longest = letters(&shape.label);
        if self.shows_detail {
            longest = longest.max(letters(&shape.detail) * DETAIL_LETTER_WIDTH).max(FEWEST_LETTERS);
        }
        longest * self.font_size * LETTER_WIDTH + 2.0 * PADDING
    }
}

#[derive(Clone, Copy)]
struct Column {
    left: f64,
    width: f64,
}

impl Column {
    fn right(self) -> f64 {
        self.left + self.width
    }
}

struct Svg<'a> {
    picture: &'a Picture,
    layout: Layout,
    style: Style,
    columns: Vec<Column>,
}

impl Picture {
    pub fn svg(&self) -> String {
        let layout = lay_out(self);
        let style = if self.shapes.len() >= COMPACT_FROM { COMPACT } else { ROOMY };
        let columns = columns(&self.shapes, &layout, &style);
        Svg { picture: self, layout, style, columns }.to_string()
    }
}

/// Each is as wide as its widest shape.
fn columns(shapes: &[Shape], layout: &Layout, style: &Style) -> Vec<Column> {
    let mut widths = vec![0.0_f64; layout.column_count()];
    for (shape, &column) in shapes.iter().zip(&layout.columns) {
        widths[column] = widths[column].max(style.width_of(shape));
    }
    let mut columns = Vec::new();
    let mut left = MARGIN;
    for width in widths {
        let column = Column { left, width };
        left = column.right() + style.column_gap;
        columns.push(column);
    }
    columns
}

impl fmt::Display for Svg<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_head(out)?;
        for (arrow, route) in self.picture.arrows.iter().zip(&self.layout.routes) {
            self.write_arrow(out, route)?;
            self.write_arrow_label(out, arrow, route)?;
        }
        for (at, shape) in self.picture.shapes.iter().enumerate() {
            self.write_shape(out, at, shape)?;
        }
        writeln!(out, "</svg>")
    }
}

impl Svg<'_> {
    /// The column of a shape or a lane.
    fn column(&self, at: usize) -> Column {
        self.columns[self.layout.columns[at]]
    }

    /// The height of the middle of a shape or a lane.
    fn middle(&self, at: usize) -> f64 {
        MARGIN + self.layout.heights[at] * self.style.pitch
    }

    fn write_head(&self, out: &mut Formatter) -> fmt::Result {
        let width = self.columns.last().map_or(0.0, |column| column.right()) + MARGIN;
        let mut lowest = 0.0_f64;
        for &height in &self.layout.heights {
            lowest = lowest.max(height);
        }
        let height = (lowest + 0.5) * self.style.pitch + 2.0 * MARGIN;
        let class = if width <= WIDEST_SHRUNK { "picture shrinks" } else { "picture" };
        writeln!(
            out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"{class}\" \
             width=\"{width:.0}\" height=\"{height:.0}\" viewBox=\"0 0 {width:.0} {height:.0}\" \
             font-family=\"system-ui, sans-serif\" font-size=\"{}\" role=\"group\" aria-label=\"{}\">",
            self.style.font_size,
            HtmlEscape(&clipped(&self.picture.title))
        )?;
        writeln!(
            out,
            "<marker id=\"tip\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" \
             markerWidth=\"6\" markerHeight=\"6\" orient=\"auto\">\
             <path d=\"M0 0L8 4L0 8z\" fill=\"#8c96a3\"/></marker>"
        )
    }

    /// A curve across each gap between columns, and a straight line along each lane.
    fn write_arrow(&self, out: &mut Formatter, route: &[usize]) -> fmt::Result {
        let [start, ref stops @ ..] = *route else { return Ok(()) };
        let mut x = self.column(start).right();
        let mut y = self.middle(start);
        write!(out, "<path class=\"arrow\" d=\"M{x:.0} {y:.0}")?;
        for &stop in stops {
            let left = self.column(stop).left;
            let next_y = self.middle(stop);
            let halfway = (x + left) / 2.0;
            write!(out, "C{halfway:.0} {y:.0} {halfway:.0} {next_y:.0} {left:.0} {next_y:.0}")?;
            x = self.column(stop).right();
            y = next_y;
            let is_lane = stop >= self.picture.shapes.len();
            if is_lane {
                write!(out, "H{x:.0}")?;
            }
        }
        writeln!(
            out,
            "\" fill=\"none\" stroke=\"#8c96a3\" stroke-width=\"1.2\" marker-end=\"url(#tip)\"/>"
        )
    }

    /// Just before the tip, on the side that the arrow does not come from.
    fn write_arrow_label(
        &self,
        out: &mut Formatter,
        arrow: &Arrow,
        route: &[usize],
    ) -> fmt::Result {
        const BEFORE_TIP: f64 = 8.0;
        const BELOW: f64 = 14.0;
        const ABOVE: f64 = 6.0;
        if arrow.label.is_empty() {
            return Ok(());
        }
        let [.., previous, end] = *route else { return Ok(()) };
        let tip = self.middle(end);
        let x = self.column(end).left - BEFORE_TIP;
        let y = if tip > self.middle(previous) { tip + BELOW } else { tip - ABOVE };
        writeln!(
            out,
            "<text class=\"detail\" x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"end\" \
             font-size=\"11\" fill=\"#697586\">{}</text>",
            HtmlEscape(&clipped(&arrow.label))
        )
    }

    fn write_shape(&self, out: &mut Formatter, at: usize, shape: &Shape) -> fmt::Result {
        let tag = if shape.link.is_some() { "a" } else { "g" };
        write!(out, "<{tag} class=\"shape {}\"", HtmlEscape(&shape.class))?;
        if let Some(link) = &shape.link {
            write!(out, " href=\"{}\"", HtmlEscape(link))?;
        }
        let tooltip = format!("{} {}", shape.label, shape.detail).replace(char::is_control, " ");
        write!(out, "><title>{}</title>", HtmlEscape(&tooltip))?;

        let Column { left, width } = self.column(at);
        let height = self.style.shape_height;
        let top = self.middle(at) - height / 2.0;
        write!(
            out,
            "<rect x=\"{left:.0}\" y=\"{top:.0}\" width=\"{width:.0}\" height=\"{height}\" \
             rx=\"6\" fill=\"#f6f8fa\" stroke=\"#8c96a3\"/>"
        )?;
        self.write_shape_text(out, at, shape)?;
        writeln!(out, "</{tag}>")
    }

    fn write_shape_text(&self, out: &mut Formatter, at: usize, shape: &Shape) -> fmt::Result {
        let x = self.column(at).left + PADDING;
        let y = self.middle(at) + self.style.label_baseline;
        write!(
            out,
            "<text x=\"{x:.0}\" y=\"{y:.0}\" font-weight=\"600\" fill=\"#1c2430\">{}</text>",
            HtmlEscape(&clipped(&shape.label))
        )?;
        if !self.style.shows_detail {
            return Ok(());
        }
        let y = self.middle(at) + DETAIL_BASELINE;
        write!(
            out,
            "<text class=\"detail\" x=\"{x:.0}\" y=\"{y:.0}\" font-size=\"11\" fill=\"#697586\">{}</text>",
            HtmlEscape(&clipped(&shape.detail))
        )
    }
}

fn clipped(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    if text.chars().count() <= LONGEST_LABEL {
        return text;
    }
    let start: String = text.chars().take(LONGEST_LABEL - 1).collect();
    format!("{start}…")
}
