//! What Python code does with `dbutils`, as far as can be read without running it.

use std::collections::BTreeSet;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall, Mod, Stmt, StmtFor, StmtIf};
use ruff_python_parser::Mode;
use ruff_text_size::{Ranged, TextSize};

use super::python_depth::is_too_deep;

/// A name in the code, with its line in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub name: String,
    pub line: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Widgets that are read whatever happens, with nothing to catch a failure.
    pub widgets_read: Vec<Mention>,
    pub widgets_declared: BTreeSet<String>,
    /// Task values that are read in the same way and with no default: the task's key, then the value's.
    pub values_read: Vec<(String, Mention)>,
    pub values_set: BTreeSet<String>,
    /// The first segment of each imported module; empty for a relative import.
    pub imports: BTreeSet<String>,
    /// Whether a name is computed, `dbutils` is handed on or some code was not read, so that the lists above may be incomplete.
    pub is_dynamic: bool,
    /// The literal paths that are certainly given to `dbutils.notebook.run`.
    pub notebooks_run: Vec<Mention>,
    /// The tasks that a value is certainly asked of, with a default.
    pub tasks_asked: Vec<Mention>,
    /// The parser's words for the first piece that is certainly not Python.
    pub syntax_error: Option<Mention>,
    pub may_have_exited: bool,
    pub has_exited: bool,
}

/// IPython runs a line that starts with one of these as a magic, with no `%`.
const AUTOMAGICS: [&str; 14] = [
    "pip", "ls", "cd", "cat", "cp", "mv", "rm", "mkdir", "run", "env", "time", "sh", "sql",
    "load_ext",
];

impl Usage {
    /// Adds a piece of code that starts at `first_line` of its file.
    pub fn read(&mut self, code: &str, first_line: usize, is_cell: bool) {
        let mode = if is_cell { Mode::Ipython } else { Mode::Module };
        if is_too_deep(code, mode) {
            self.is_dynamic = true;
            return;
        }
        let parsed = ruff_python_parser::parse(code, mode.into());
        let mut reader = Reader { usage: self, code, first_line, line_ends: None, guards: 0 };
        match parsed.map(|it| it.into_syntax()) {
            Ok(Mod::Module(module)) => reader.visit_body(&module.body),
            Ok(Mod::Expression(_)) => {}
            Err(error) => {
                let fault = reader.mention(error.error.to_string(), error.location.start());
                // IPython also takes a cell that is indented as a whole.
                let starts_oddly = |line: &str| line.starts_with(char::is_whitespace);
                let is_magic = |line: &str| {
                    line.trim_end().ends_with('?')
                        || line
                            .split_whitespace()
                            .next()
                            .is_some_and(|it| it == ">>>" || AUTOMAGICS.contains(&it))
                };
                let may_be_ipython =
                    code.lines().find(|it| !it.trim().is_empty()).is_some_and(starts_oddly)
                        || code.lines().nth(fault.line - first_line).is_some_and(is_magic);
                self.syntax_error =
                    self.syntax_error.take().or((!is_cell || !may_be_ipython).then_some(fault));
                self.is_dynamic = true;
            }
        }
    }
}

struct Reader<'a> {
    usage: &'a mut Usage,
    code: &'a str,
    first_line: usize,
    line_ends: Option<Vec<usize>>,
    /// How many branches, loops, functions and `try` blocks enclose this point.
    guards: usize,
}

/// `f().widgets.get` as `f()` and the names after it. If it starts with a name, that is the first of them.
fn dotted(expression: &Expr) -> (Option<&Expr>, Vec<&str>) {
    let (mut start, mut names) = (expression, Vec::new());
    while let Expr::Attribute(attribute) = start {
        names.push(attribute.attr.as_str());
        start = &attribute.value;
    }
    names.extend(start.as_name_expr().map(|name| name.id.as_str()));
    names.reverse();
    (Some(start).filter(|it| !it.is_name_expr()), names)
}

fn literal(call: &ExprCall, name: &str, position: usize) -> Option<String> {
    Some(
        call.arguments
            .find_argument_value(name, position)?
            .as_string_literal_expr()?
            .value
            .to_str()
            .into(),
    )
}

impl Reader<'_> {
    fn mention(&mut self, name: String, at: TextSize) -> Mention {
        let ends = self
            .line_ends
            .get_or_insert_with(|| memchr::memchr_iter(b'\n', self.code.as_bytes()).collect());
        Mention { name, line: self.first_line + ends.partition_point(|end| *end < at.to_usize()) }
    }

    fn call(&mut self, call: &ExprCall, path: &[&str]) {
        let is_certain = self.guards == 0 && !self.usage.may_have_exited;
        let has = |name: &str, position: usize| {
            call.arguments.find_argument_value(name, position).is_some()
        };
        let mut mention =
            |name, position| Some(self.mention(literal(call, name, position)?, call.start()));
        match path {
            [.., "widgets", "get"] | [.., "widgets", "getArgument"] | ["getArgument"]
                if is_certain && !has("defaultValue", 1) =>
            {
                let read = mention("name", 0);
                self.usage.widgets_read.extend(read);
            }
            [.., "widgets", "text" | "dropdown" | "combobox" | "multiselect"] => {
                match literal(call, "name", 0) {
                    // Too late for a read that has already failed.
                    Some(name)
                        if is_certain
                            && !self.usage.widgets_declared.contains(&name)
                            && self.usage.widgets_read.iter().any(|it| it.name == name) => {}
                    Some(name) => drop(self.usage.widgets_declared.insert(name)),
                    None => self.usage.is_dynamic = true,
                }
            }
            [.., "taskValues", "set"] => match literal(call, "key", 0) {
                Some(key) => drop(self.usage.values_set.insert(key)),
                None => self.usage.is_dynamic = true,
            },
            [.., "taskValues", "get"] if is_certain && has("default", 2) => {
                let task = mention("taskKey", 0);
                self.usage.tasks_asked.extend(task);
            }
            [.., "taskValues", "get"] if is_certain => {
                let read = literal(call, "taskKey", 0).zip(mention("key", 1));
                self.usage.values_read.extend(read);
            }
            [.., "dbutils", "notebook", "run"] if is_certain => {
                let path = mention("path", 0);
                self.usage.notebooks_run.extend(path);
            }
            ["exec" | "eval" | "__import__" | "globals" | "get_ipython"] => {
                self.usage.is_dynamic = true
            }
            [.., "notebook" | "sys", "exit"] => {
                self.usage.may_have_exited = true;
                self.usage.has_exited |= self.guards == 0;
            }
            _ => {}
        }
    }

    fn guarded(&mut self, is_guarded: bool, visit: impl FnOnce(&mut Self)) {
        self.guards += usize::from(is_guarded);
        visit(self);
        self.guards -= usize::from(is_guarded);
    }
}

impl<'a> Visitor<'a> for Reader<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let package = |module: &str| module.split('.').next().unwrap_or_default().to_string();
        match statement {
            Stmt::Import(import) => {
                self.usage.imports.extend(import.names.iter().map(|it| package(&it.name)))
            }
            Stmt::ImportFrom(import) => {
                self.usage.imports.insert(
                    import
                        .module
                        .as_ref()
                        .filter(|_| import.level == 0)
                        .map(|it| package(it))
                        .unwrap_or_default(),
                );
            }
            // A line magic may run any code.
            Stmt::IpyEscapeCommand(_) => self.usage.is_dynamic = true,
            // The head of these runs whatever follows.
            Stmt::If(StmtIf { test: head, .. }) | Stmt::For(StmtFor { iter: head, .. })
                if self.guards == 0 =>
            {
                self.visit_expr(head)
            }
            _ => {}
        }
        let is_plain = matches!(statement, Stmt::Expr(_) | Stmt::Assign(_) | Stmt::AnnAssign(_));
        self.guarded(!is_plain, |reader| visitor::walk_stmt(reader, statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let call = expression.as_call_expr();
        let (start, path) = dotted(call.map_or(expression, |call| &call.func));
        if !path.is_empty() {
            start.into_iter().for_each(|start| self.visit_expr(start));
            let Some(call) = call else {
                self.usage.is_dynamic |=
                    path.iter().any(|name| matches!(*name, "dbutils" | "widgets" | "taskValues"));
                return;
            };
            self.visit_arguments(&call.arguments);
            return self.call(call, &path);
        }
        match expression {
            Expr::If(choice) if self.guards == 0 => self.visit_expr(&choice.test),
            Expr::BoolOp(chain) if self.guards == 0 => {
                chain.values.iter().take(1).for_each(|it| self.visit_expr(it))
            }
            _ => {}
        }
        let is_deferred = matches!(
            expression,
            Expr::If(_)
                | Expr::BoolOp(_)
                | Expr::Lambda(_)
                | Expr::ListComp(_)
                | Expr::SetComp(_)
                | Expr::DictComp(_)
                | Expr::Generator(_)
        );
        self.guarded(is_deferred, |reader| visitor::walk_expr(reader, expression));
    }
}

/// The literal `name` that a `setup.py` passes to `setup`.
pub fn setup_name(code: &str) -> Option<String> {
    if is_too_deep(code, Mode::Module) {
        return None;
    }
    ruff_python_parser::parse_module(code).ok()?.suite().iter().find_map(|statement| {
        let call = statement.as_expr_stmt()?.value.as_call_expr()?;
        dotted(&call.func).1.ends_with(&["setup"]).then(|| literal(call, "name", 0))?
    })
}
