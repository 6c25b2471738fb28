//! Walking or dropping a syntax tree takes stack for each level, so code that may nest too deeply is never parsed.

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::Mode;
use ruff_python_parser::lexer::lex;

/// Python's own compiler gives up at about this depth.
const DEEPEST: usize = 1000;

/// The operators so far in the current item between two brackets, and the most in any of its items.
#[derive(Default)]
struct Level {
    operators: usize,
    most: usize,
    /// The commas between a lambda's parameters end no item.
    is_in_parameters: bool,
}

/// Every token but a name or a literal may add one level to the tree, so this never guesses too low.
pub fn is_too_deep(code: &str, mode: Mode) -> bool {
    if code.len() < DEEPEST {
        return false;
    }
    let mut lexer = lex(code, mode);
    let (mut outer, mut level) = (Vec::new(), Level::default());
    // What the open brackets and blocks add.
    let mut around = 0_usize;
    loop {
        use TokenKind::*;
        match lexer.next_token() {
            EndOfFile => return false,
            Name | Int | Float | Complex | String | Comment | NonLogicalNewline | FStringMiddle => {
            }
            Newline | Semi => level = Level::default(),
            Comma if !level.is_in_parameters => level.operators = 0,
            token @ (Lambda | Colon) => {
                level.is_in_parameters = token == Lambda;
                level.operators += 1;
            }
            Indent => around += 1,
            Dedent => around = around.saturating_sub(1),
            Lpar | Lsqb | Lbrace => {
                around += level.operators + 1;
                outer.push(std::mem::take(&mut level));
            }
            Rpar | Rsqb | Rbrace => {
                let inner = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                around = around.saturating_sub(level.operators + 1);
                level.operators = level.operators.max(inner.most) + 1;
            }
            _ => level.operators += 1,
        }
        level.most = level.most.max(level.operators);
        if around + level.operators > DEEPEST {
            return true;
        }
    }
}
