//! What an unquoted scalar means in the YAML dialect of bundles.

use super::{Text, Value};

/// A number that remembers its spelling, so that a text field can keep `1.10` or `007` as typed.
#[derive(Clone, Debug, PartialEq)]
pub struct Number(Text);

impl Number {
    pub fn parse(text: &Text) -> Option<Number> {
        let number = Number(text.clone());
        number.as_f64().is_some().then_some(number)
    }

    pub fn spelling(&self) -> &Text {
        &self.0
    }

    /// The value, if it was written as an integer. A leading zero is decimal.
    pub fn as_i64(&self) -> Option<i64> {
        if let Ok(value) = self.0.parse() {
            return Some(value);
        }
        let digits = self.0.replace('_', "");
        let (sign, unsigned) = digits.split_at(usize::from(digits.starts_with(['-', '+'])));
        let (radix, unsigned) = match unsigned.get(..2) {
            Some("0x" | "0X") => (16, &unsigned[2..]),
            Some("0o" | "0O") => (8, &unsigned[2..]),
            Some("0b" | "0B") => (2, &unsigned[2..]),
            _ => (10, unsigned),
        };
        let has_second_sign = unsigned.starts_with(['-', '+']);
        i64::from_str_radix(&format!("{sign}{unsigned}"), radix).ok().filter(|_| !has_second_sign)
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self.0.as_str() {
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY),
            ".nan" | ".NaN" | ".NAN" => Some(f64::NAN),
            text => match self.as_i64() {
                Some(integer) => Some(integer as f64),
                None => text.replace('_', "").parse().ok().filter(|float: &f64| float.is_finite()),
            },
        }
    }

    /// The shortest plain decimal for the value.
    pub fn canonical(&self) -> String {
        match (self.as_i64(), self.as_f64()) {
            (Some(integer), _) => integer.to_string(),
            (None, Some(float)) => float.to_string(),
            (None, None) => self.0.to_string(),
        }
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(value.to_string().into())
    }
}

pub(super) fn resolve_plain(text: Text) -> Value {
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        other if matches!(other.as_bytes()[0], b'0'..=b'9' | b'-' | b'+' | b'.') => {
            Number::parse(&text).map_or(Value::String(text), Value::Number)
        }
        _ => Value::String(text),
    }
}

pub(super) fn is_timestamp(text: &str) -> bool {
    text.as_bytes().get(4) == Some(&b'-')
        && (text.parse::<jiff::civil::DateTime>().is_ok()
            || text.parse::<jiff::Timestamp>().is_ok())
}
