//! Adding to JSON that may have comments. We only insert text, so taking it out can restore every byte.

use anyhow::{Context as _, Error, Result, anyhow, bail};
use jsonc_parser::ast::{Object, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;

use crate::state::ledger::Granted;

/// Goes before a lone verdict such as `"ask"`, to make it the first of several rules.
const FOR_ALL: &str = r#"{"*": "#;

/// A string in the array at `keys`, or for a rule, the string at `keys` itself.
pub struct Member {
    pub keys: Vec<String>,
    pub value: String,
    pub is_rule: bool,
}

impl Member {
    pub fn as_recorded(&self) -> (Vec<String>, String) {
        (self.keys.clone(), self.value.clone())
    }

    /// As a property of the object that the first `depth` keys lead to.
    fn property(&self, depth: usize) -> String {
        let value = Value::from(self.value.as_str());
        let innermost = if self.is_rule { value.to_string() } else { format!("[{value}]") };
        let pair = |key: &String, inner: String| format!("{}: {inner}", Value::from(key.as_str()));
        let nested =
            self.keys[depth + 1..].iter().rev().fold(innermost, |inner, key| format!("{{{}}}", pair(key, inner)));
        pair(&self.keys[depth], nested)
    }
}

/// Adds a member, and returns the pieces of text that went in: none if it is there already.
pub fn insert(text: &mut String, member: &Member) -> Result<Vec<String>> {
    let insertions = insertions(text, member)?;
    for (at, piece) in insertions.iter().rev() {
        text.insert_str(*at, piece);
    }
    Ok(insertions.into_iter().map(|(_, piece)| piece).collect())
}

fn insertions(text: &str, member: &Member) -> Result<Vec<(usize, String)>> {
    let parsed = parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default()).map_err(invalid)?;
    let mut node = parsed.value.as_ref().context("it holds no JSON: correct it")?;
    for (depth, key) in member.keys.iter().enumerate() {
        let object = match node {
            Node::Object(object) => object,
            Node::StringLit(verdict) if member.is_rule && depth > 0 => {
                let rest = format!(", {}}}", member.property(depth));
                return Ok(vec![(verdict.range.start, FOR_ALL.to_owned()), (verdict.range.end, rest)]);
            }
            _ => bail!("`{}` is not an object: correct it", member.keys[..depth].join(".")),
        };
        node = match object.get(key) {
            Some(property) => &property.value,
            None if member.is_rule => return Ok(vec![last_in(text, object, &member.property(depth))]),
            None => {
                return Ok(vec![first_in(
                    text,
                    object.range.start,
                    object.properties.is_empty(),
                    &member.property(depth),
                )]);
            }
        };
    }
    // A rule of the user's for this very command stands, whatever it says.
    if member.is_rule {
        return Ok(Vec::new());
    }
    let Node::Array(array) = node else { bail!("`{}` is not a list: correct it", member.keys.join(".")) };
    if array.elements.iter().any(|element| matches!(element, Node::StringLit(held) if held.value == member.value)) {
        return Ok(Vec::new());
    }
    let item = Value::from(member.value.as_str()).to_string();
    Ok(vec![first_in(text, array.range.start, array.elements.is_empty(), &item)])
}

/// The white space after the bracket at `open`.
fn spacing(text: &str, open: usize) -> &str {
    let rest = &text[open + 1..];
    &rest[..rest.len() - rest.trim_start().len()]
}

fn first_in(text: &str, open: usize, is_empty: bool, item: &str) -> (usize, String) {
    (open + 1, if is_empty { item.to_owned() } else { format!("{}{item},", spacing(text, open)) })
}

fn last_in(text: &str, object: &Object, item: &str) -> (usize, String) {
    let open = object.range.start;
    let space = Some(spacing(text, open)).filter(|space| !space.is_empty()).unwrap_or(" ");
    match object.properties.last() {
        Some(last) => (last.end(), format!(",{space}{item}")),
        None => (open + 1, item.to_owned()),
    }
}

pub fn take_out(text: String, granted: &Granted) -> Result<String> {
    let parse = |text: &str| CstRootNode::parse(text, &ParseOptions::default());
    let is_strict = |text: &str| serde_json::from_str::<Value>(text).is_ok();
    // The harness or the user may have rewritten the file since, and then only the values can be found.
    let exact = without_pieces(&text, &granted.inserted)
        .filter(|exact| is_strict(exact) || (!is_strict(&text) && parse(exact).is_ok()));
    let root = parse(&exact.unwrap_or(text)).map_err(invalid)?;
    if let Some(object) = root.object_value() {
        for (keys, value) in &granted.values {
            remove(&object, keys, value, &granted.inserted);
        }
    }
    Ok(root.to_string())
}

/// The text as it was before the pieces went in, if each can still be told.
fn without_pieces(text: &str, pieces: &[String]) -> Option<String> {
    let mut text = text.to_owned();
    let mut last = 0;
    for piece in pieces.iter().rev() {
        // The user may have the same opening elsewhere. Ours is the one before the closing that has just gone.
        last = if piece == FOR_ALL {
            text[..last].rfind(piece)?
        } else {
            text.find(piece).filter(|_| text.matches(piece).count() == 1)?
        };
        text.replace_range(last..last + piece.len(), "");
    }
    Some(text)
}

/// Removes a member, and each array or object around it that we brought and that is empty then.
fn remove(object: &CstObject, keys: &[String], value: &str, pieces: &[String]) {
    let Some((key, inner_keys)) = keys.split_first() else { return };
    let Some(property) = object.get(key) else { return };
    let Some(node) = property.value() else { return };
    let is_ours =
        |node: &CstNode| node.as_string_lit().is_some_and(|held| held.decoded_value().is_ok_and(|held| held == value));
    let is_empty = if let Some(inner) = node.as_object() {
        remove(&inner, inner_keys, value, pieces);
        inner.properties().is_empty()
    } else if let Some(array) = node.as_array() {
        for element in array.elements().into_iter().filter(is_ours) {
            element.remove();
        }
        array.elements().is_empty()
    } else {
        inner_keys.is_empty() && is_ours(&node)
    };
    let is_brought = pieces.iter().any(|piece| piece.contains(&format!("{}: ", Value::from(key.as_str()))));
    if is_empty && (is_brought || node.as_string_lit().is_some()) {
        property.remove();
    }
}

/// Whether a file has no setting and no comment. OpenCode and Kilo add `$schema` to each file that they load.
pub fn says_nothing(text: &str) -> bool {
    let object = serde_json::from_str::<serde_json::Map<String, Value>>(text);
    object.is_ok_and(|object| object.keys().all(|key| key == "$schema"))
}

fn invalid(error: ParseError) -> Error {
    anyhow!("line {}: it is not valid JSON: correct it", error.line_display())
}
