//! What Python code does with `dbutils`, as far as can be read without running it.

use std::collections::BTreeSet;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall, Stmt};
use ruff_text_size::Ranged;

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
    /// Whether a name is computed or `dbutils` is handed to other code, so that the lists above may be incomplete.
    pub is_dynamic: bool,
    /// Whether any code could not be parsed.
    pub is_unparsed: bool,
}

impl Usage {
    /// Adds a piece of code that starts at `first_line` of its file.
    pub fn read(&mut self, code: &str, first_line: usize) {
        match ruff_python_parser::parse_module(code) {
            Ok(module) => Reader { usage: self, code, first_line, guards: 0 }.visit_body(module.suite()),
            Err(_) => self.is_unparsed = true,
        }
    }
}

struct Reader<'a> {
    usage: &'a mut Usage,
    code: &'a str,
    first_line: usize,
    /// How many branches, loops, functions and `try` blocks enclose this point.
    guards: usize,
}

/// `dbutils.widgets.get` as its names.
fn dotted(expression: &Expr) -> Option<Vec<&str>> {
    match expression {
        Expr::Name(name) => Some(vec![name.id.as_str()]),
        Expr::Attribute(attribute) => {
            dotted(&attribute.value).map(|path| [path, vec![attribute.attr.as_str()]].concat())
        }
        _ => None,
    }
}

fn literal(call: &ExprCall, name: &str, position: usize) -> Option<String> {
    Some(call.arguments.find_argument_value(name, position)?.as_string_literal_expr()?.value.to_str().into())
}

impl Reader<'_> {
    fn call(&mut self, call: &ExprCall, path: &[&str]) {
        let line = self.first_line + self.code[..call.start().to_usize()].matches('\n').count();
        let usage = &mut *self.usage;
        match path {
            [.., "widgets", "get"] if self.guards == 0 => {
                usage.widgets_read.extend(literal(call, "name", 0).map(|name| Mention { name, line }));
            }
            [.., "widgets", "text" | "dropdown" | "combobox" | "multiselect"] => match literal(call, "name", 0) {
                // Too late for a read that has already failed.
                Some(name)
                    if self.guards == 0
                        && usage.widgets_read.iter().any(|it| it.name == name)
                        && !usage.widgets_declared.contains(&name) => {}
                Some(name) => drop(usage.widgets_declared.insert(name)),
                None => usage.is_dynamic = true,
            },
            [.., "taskValues", "set"] => match literal(call, "key", 0) {
                Some(key) => drop(usage.values_set.insert(key)),
                None => usage.is_dynamic = true,
            },
            [.., "taskValues", "get"]
                if self.guards == 0 && call.arguments.find_argument_value("default", 2).is_none() =>
            {
                let names = literal(call, "taskKey", 0).zip(literal(call, "key", 1));
                usage.values_read.extend(names.map(|(task, name)| (task, Mention { name, line })));
            }
            ["exec" | "eval" | "__import__" | "globals" | "get_ipython"] => usage.is_dynamic = true,
            // Code after an early exit may never run.
            [.., "notebook" | "sys", "exit"] => self.guards += 1,
            _ => {}
        }
    }
}

impl<'a> Visitor<'a> for Reader<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let package = |module: &str| module.split('.').next().unwrap_or_default().to_string();
        match statement {
            Stmt::Import(import) => self.usage.imports.extend(import.names.iter().map(|it| package(&it.name))),
            Stmt::ImportFrom(import) => {
                self.usage.imports.insert(
                    import.module.as_ref().filter(|_| import.level == 0).map(|it| package(it)).unwrap_or_default(),
                );
            }
            _ => {}
        }
        let guard = usize::from(!matches!(statement, Stmt::Expr(_) | Stmt::Assign(_) | Stmt::AnnAssign(_)));
        self.guards += guard;
        visitor::walk_stmt(self, statement);
        self.guards -= guard;
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if let Expr::Call(call) = expression
            && let Some(path) = dotted(&call.func)
        {
            self.visit_arguments(&call.arguments);
            return self.call(call, &path);
        }
        if let Some(path) = dotted(expression) {
            self.usage.is_dynamic |= path.iter().any(|name| matches!(*name, "dbutils" | "widgets" | "taskValues"));
            return;
        }
        let guard = usize::from(matches!(expression, Expr::If(_) | Expr::BoolOp(_) | Expr::Lambda(_)));
        self.guards += guard;
        visitor::walk_expr(self, expression);
        self.guards -= guard;
    }
}

/// The literal `name` that a `setup.py` passes to `setup`.
pub fn setup_name(code: &str) -> Option<String> {
    ruff_python_parser::parse_module(code).ok()?.suite().iter().find_map(|statement| {
        let call = statement.as_expr_stmt()?.value.as_call_expr()?;
        dotted(&call.func)?.ends_with(&["setup"]).then(|| literal(call, "name", 0))?
    })
}
