//! Diagnostics in each of their forms.

mod pretty;
mod sarif;

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::style::{self, inert, paint};
use super::usage;
use crate::compile::Compilation;
use crate::config::Resolved;
use crate::config::files::relative;
use crate::syntax::{Diagnostic, Position, Sources, Span, quoted_list};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// With the source lines
    Pretty,
    /// One line each
    Concise,
    /// An array of objects
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1, for code scanning
    Sarif,
}

pub struct Finding<'a> {
    diagnostic: &'a Diagnostic,
    compilation: &'a Compilation,
    here: &'a Path,
}

pub struct Location {
    file: String,
    start: Position,
    end: Position,
}

impl std::fmt::Display for Location {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.start.line, self.start.column)
    }
}

pub fn location(sources: &Sources, span: Span, here: &Path) -> Option<Location> {
    let file = sources.get(span.file)?;
    Some(Location {
        file: relative(&file.path, here),
        start: file.position(span.start),
        end: file.position(span.end),
    })
}

pub fn findings<'a>(
    compilations: &'a [Compilation],
    here: &'a Path,
    with_warnings: bool,
) -> Vec<Finding<'a>> {
    let of = |compilation: &'a Compilation| {
        compilation.diagnostics.iter().map(move |diagnostic| Finding {
            diagnostic,
            compilation,
            here,
        })
    };
    compilations
        .iter()
        .flat_map(of)
        .filter(|it| with_warnings || it.diagnostic.is_error())
        .collect()
}

/// Prints what stands in the way of a command that needs the bundle.
pub fn print_to_stderr(
    compilation: &Compilation,
    here: &Path,
    with_warnings: bool,
) -> io::Result<()> {
    print(
        &mut anstream::stderr(),
        Format::Pretty,
        &findings(std::slice::from_ref(compilation), here, with_warnings),
    )
}

pub fn only_target<'a>(compilation: &'a Compilation, here: &Path) -> anyhow::Result<&'a Resolved> {
    match &compilation.targets[..] {
        [only] => Ok(only),
        [] => print_to_stderr(compilation, here, false)
            .map_err(Into::into)
            .and(Err(anyhow::anyhow!("the bundle has errors"))),
        several => Err(usage(format!(
            "no target is the default; choose one with `-t`: {}",
            quoted_list(several.iter().map(|it| it.target.as_str()))
        ))),
    }
}

impl Finding<'_> {
    fn locate(&self, span: Span) -> Option<Location> {
        location(&self.compilation.sources, span, self.here)
    }

    /// A fault that is in no file, such as a wrong flag, is laid at the top of the root file.
    fn location(&self) -> Location {
        let top = Position { line: 1, column: 1 };
        self.locate(self.diagnostic.primary.span).unwrap_or_else(|| Location {
            file: relative(&self.compilation.root_file, self.here),
            start: top,
            end: top,
        })
    }

    fn heading(&self) -> String {
        let Diagnostic { severity, rule, .. } = self.diagnostic;
        let colour = if self.diagnostic.is_error() { style::BAD } else { style::CAUTION };
        format!(
            "{}: {}",
            paint(colour, format_args!("{}[{}]", severity.name(), rule.code)),
            inert(&self.message())
        )
    }

    /// Names the targets when only some have the fault.
    fn message(&self) -> String {
        let Diagnostic { message, targets, .. } = self.diagnostic;
        if targets.len() < self.compilation.targets.len() {
            format!("{message} (in {})", targets.join(", "))
        } else {
            message.clone()
        }
    }

    fn message_with_help(&self) -> String {
        self.message()
            + &self
                .diagnostic
                .help
                .as_ref()
                .map(|help| format!("\nhelp: {help}"))
                .unwrap_or_default()
    }

    fn to_json(&self) -> serde_json::Value {
        let (
            Diagnostic { rule, severity, message, help, targets, .. },
            Location { file, start, .. },
        ) = (self.diagnostic, self.location());
        json!({
            "code": rule.code, "severity": severity, "message": message,
            "file": file, "line": start.line, "column": start.column, "help": help, "targets": targets,
        })
    }

    fn to_github(&self) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let Location { file, start, end } = self.location();
        let file = data(&file).replace(':', "%3A").replace(',', "%2C");
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        let (level, code) = (self.diagnostic.severity.name(), self.diagnostic.rule.code);
        format!(
            "::{level} file={file},line={},endLine={}{columns},title={code}::{}",
            start.line,
            end.line,
            data(&self.message_with_help())
        )
    }
}

pub fn print(out: &mut dyn Write, format: Format, findings: &[Finding]) -> io::Result<()> {
    match format {
        Format::Pretty => {
            findings.iter().try_for_each(|it| writeln!(out, "{}", pretty::render(it)))
        }
        Format::Concise => findings.iter().try_for_each(|it| {
            let help = it
                .diagnostic
                .help
                .as_ref()
                .map(|help| format!(" ({})", inert(help)))
                .unwrap_or_default();
            writeln!(out, "{}: {}{help}", it.location(), it.heading())
        }),
        Format::Github => findings.iter().try_for_each(|it| writeln!(out, "{}", it.to_github())),
        Format::Json => writeln!(
            out,
            "{:#}",
            findings.iter().map(Finding::to_json).collect::<serde_json::Value>()
        ),
        Format::Sarif => writeln!(out, "{:#}", sarif::log(findings)),
    }
}
