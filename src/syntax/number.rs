//! Numbers as the YAML dialect of bundles spells them.

use super::Text;

/// A number that remembers its spelling, so that a text field can keep `1.10` or `007` as typed.
#[derive(Clone, Debug, PartialEq)]
pub struct Number(Text);

impl Number {
    pub fn parse(text: &Text) -> Option<Number> {
        // Settles a path such as `../src/a.py` with no attempt to parse it.
        if text.contains('/') {
            return None;
        }
        let number = Number(text.clone());
        if number.as_f64().is_some() { Some(number) } else { None }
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
        let sign_length = if digits.starts_with(['-', '+']) { 1 } else { 0 };
        let (sign, unsigned) = digits.split_at(sign_length);
        let (radix, unsigned) = match unsigned.get(..2) {
            Some("0x" | "0X") => (16, &unsigned[2..]),
            Some("0o" | "0O") => (8, &unsigned[2..]),
            Some("0b" | "0B") => (2, &unsigned[2..]),
            _ => (10, unsigned),
        };
        let has_second_sign = unsigned.starts_with(['-', '+']);
        if has_second_sign {
            return None;
        }
        i64::from_str_radix(&format!("{sign}{unsigned}"), radix).ok()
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
        if let Some(integer) = self.as_i64() {
            return integer.to_string();
        }
        match self.as_f64() {
            Some(float) => float.to_string(),
            None => self.0.to_string(),
        }
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(value.to_string().into())
    }
}
