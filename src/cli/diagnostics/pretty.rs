//! A diagnostic with its source lines, drawn by `miette`.

use std::fmt;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents, ThemeCharacters, ThemeStyles,
};

use super::Finding;
use crate::cli::style::{self, inert, paint};
use crate::config::files::relative;
use crate::syntax::{Label, SourceFile};

/// A longer line, as in minified JSON, would fill the screen.
const LONGEST_LINE: usize = 400;

/// The labels that fall in one file.
#[derive(Debug)]
struct Snippet<'a> {
    name: String,
    file: &'a SourceFile,
    labels: Vec<LabeledSpan>,
}

pub fn render(finding: &Finding) -> String {
    let diagnostic = finding.diagnostic;
    let mut text = format!("{}\n", finding.heading());
    let mut labels: Vec<&Label> =
        std::iter::once(&diagnostic.primary).chain(&diagnostic.related).collect();
    let theme =
        GraphicalTheme { characters: ThemeCharacters::unicode(), styles: ThemeStyles::ansi() };
    let handler = GraphicalReportHandler::new_themed(theme).with_context_lines(0).with_links(false);
    while let Some(first) = labels.first().copied() {
        let in_file: Vec<&Label> =
            labels.extract_if(.., |label| label.span.file == first.span.file).collect();
        let Some(file) = finding.compilation.sources.get(first.span.file) else { continue };
        let marks =
            in_file.iter().filter_map(|label| mark(file, label, std::ptr::eq(*label, first)));
        let snippet =
            Snippet { name: relative(&file.path, finding.here), file, labels: marks.collect() };
        let mut drawn = String::new();
        if snippet.labels.is_empty() || handler.render_report(&mut drawn, &snippet).is_err() {
            text.extend(finding.locate(first.span).map(|location| format!("  at {location}\n")));
        }
        // The heading above takes the place of the one that `miette` draws.
        text.extend(drawn.split_inclusive('\n').skip_while(|line| !line.contains('╭')));
    }
    text.extend(
        diagnostic
            .help
            .iter()
            .map(|help| format!("  {} {}\n", paint(style::STRONG, "help:"), inert(help))),
    );
    text
}

/// A value that spans lines is marked on its first.
fn mark(file: &SourceFile, label: &Label, is_primary: bool) -> Option<LabeledSpan> {
    let line = Some(file.line_range(file.position(label.span.start).line))
        .filter(|line| line.len() <= LONGEST_LINE)?;
    let range = label.span.range().start.min(line.end)..label.span.range().end.min(line.end);
    let text = Some(inert(&label.text)).filter(|text| !text.is_empty());
    Some(if is_primary {
        LabeledSpan::new_primary_with_span(text, range)
    } else {
        LabeledSpan::new_with_span(text, range)
    })
}

/// Uses the file's line index, where `miette` would scan from the top for each label.
impl SourceCode for Snippet<'_> {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (first, last) = (
            self.file.position(span.offset() as u32),
            self.file.position((span.offset() + span.len()) as u32),
        );
        let range = self.file.line_range(first.line).start..self.file.line_range(last.line).end;
        let data = self.file.text[range.clone()].as_bytes();
        let (line, column, count) = (first.line - 1, first.column - 1, last.line - first.line);
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            data,
            range.into(),
            line,
            column,
            count,
        )))
    }
}

impl fmt::Display for Snippet<'_> {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Snippet<'_> {}

impl miette::Diagnostic for Snippet<'_> {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}
