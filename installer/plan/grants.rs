//! `--allow-writes` in a JSON file of the user's. We only insert text, so revoking can restore every byte.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail};
use jsonc_parser::ast::Value as Node;
use jsonc_parser::cst::CstRootNode;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use memrepo_adapters::Grant;
use memrepo_memory::atomic;
use serde_json::Value;

use super::{Plan, Planner, Write};
use crate::state::ledger::Granted;

type Wanted = Vec<(Vec<String>, String)>;

const EMPTY: &str = "{}\n";

impl Planner<'_> {
    pub(super) fn plan_grants(&mut self) {
        let is_granted = self.allows_writes();
        let mut files: BTreeMap<_, _> =
            self.plan.after.granted.keys().map(|path| (path.clone(), Wanted::new())).collect();
        for grant in &self.harness.layout.grants {
            // Leaving takes back even the grants that the ledger does not know.
            if let Grant::JsonList { path, keys, values } = grant
                && (is_granted || self.is_leaving())
            {
                let keys: Vec<String> = keys.iter().map(|key| (*key).to_owned()).collect();
                files.entry(path.clone()).or_default().extend(values.iter().map(|value| (keys.clone(), value.clone())));
            }
        }
        for (path, values) in files {
            if let Err(error) = plan_file(&path, values, is_granted, &mut self.plan) {
                let shown = self.cx.app.show(&path);
                self.report.fail(&error.context(format!("cannot change the permissions in {shown}")));
            }
        }
    }
}

fn plan_file(path: &Path, values: Wanted, is_granted: bool, plan: &mut Plan) -> Result<()> {
    let before = atomic::read_text(path)?;
    let whole = str::from_utf8(before.as_deref().unwrap_or(EMPTY.as_bytes()))
        .map_err(|_| anyhow!("it is not UTF-8: save it as UTF-8"))?;
    let (bom, text) = whole.split_at(if whole.starts_with('\u{feff}') { 3 } else { 0 });
    let mut text = if text.trim().is_empty() { EMPTY } else { text }.to_owned();
    // With no record, the ledger was lost while the config still says that we granted these.
    let record = plan.after.granted.get(path).cloned();
    let old = record.clone().unwrap_or_else(|| Granted {
        values: if is_granted { Wanted::new() } else { values.clone() },
        ..Granted::default()
    });
    let mut new = old.clone();
    if !is_granted || !old.values.iter().all(|value| values.contains(value)) {
        text = revoke(text, &old)?;
        new = Granted { created: old.created, ..Granted::default() };
    }
    if is_granted {
        new.created |= before.is_none();
        for (keys, value) in values {
            if let Some((at, inserted)) = insertion(&text, &keys, &value)? {
                text.insert_str(at, &inserted);
                new.inserted.push(inserted);
                new.values.push((keys, value));
            }
        }
        plan.intent
            .granted
            .insert(path.to_owned(), Granted { values: [old.values, new.values.clone()].concat(), ..new.clone() });
        plan.after.granted.insert(path.to_owned(), new.clone());
    } else {
        plan.after.granted.remove(path);
    }
    let after = if text == EMPTY && (new.created || before.is_none()) {
        None
    } else {
        Some(format!("{bom}{text}").into_bytes())
    };
    plan.write(Write { backup: true, is_shared: true, ..Write::new(path.to_owned(), before, after) });
    Ok(())
}

/// Where to insert what, so that the array at `keys` holds `value`. `None` if it does already.
fn insertion(text: &str, keys: &[String], value: &str) -> Result<Option<(usize, String)>> {
    let parsed = parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default())
        .map_err(|error| anyhow!("line {}: it is not valid JSON: correct it", error.line_display()))?;
    let mut node = parsed.value.as_ref().context("it holds no JSON: correct it")?;
    // New text goes first in its object or array, spaced like what follows it.
    let first_in = |open: usize, is_empty: bool, item: String| {
        let rest = &text[open + 1..];
        Some((
            open + 1,
            if is_empty { item } else { format!("{}{item},", &rest[..rest.len() - rest.trim_start().len()]) },
        ))
    };
    for (depth, key) in keys.iter().enumerate() {
        let Node::Object(object) = node else { bail!("`{}` is not an object: correct it", keys[..depth].join(".")) };
        let Some(property) = object.get(key) else {
            let nested = keys[depth + 1..]
                .iter()
                .rev()
                .fold(format!("[{}]", Value::from(value)), |inner, key| format!("{{\"{key}\": {inner}}}"));
            return Ok(first_in(object.range.start, object.properties.is_empty(), format!("\"{key}\": {nested}")));
        };
        node = &property.value;
    }
    let Node::Array(array) = node else { bail!("`{}` is not a list: correct it", keys.join(".")) };
    let has_it = array.elements.iter().any(|element| matches!(element, Node::StringLit(held) if held.value == value));
    Ok(if has_it {
        None
    } else {
        first_in(array.range.start, array.elements.is_empty(), Value::from(value).to_string())
    })
}

fn revoke(text: String, granted: &Granted) -> Result<String> {
    let exact = granted.inserted.iter().rev().try_fold(text.clone(), |text, inserted| {
        (text.matches(inserted).count() == 1).then(|| text.replacen(inserted, "", 1))
    });
    let is_json = |text: &String| serde_json::from_str::<Value>(text).is_ok();
    // The harness or the user may have rewritten the file since, and then only the values can be found.
    let text = exact.filter(|exact| is_json(exact) || !is_json(&text)).unwrap_or(text);
    let root = CstRootNode::parse(&text, &ParseOptions::default())
        .map_err(|error| anyhow!("line {}: it is not valid JSON: correct it", error.line_display()))?;
    for (keys, value) in &granted.values {
        let Some((last, outer)) = keys.split_last() else { continue };
        let array = outer
            .iter()
            .fold(root.object_value(), |object, key| object?.object_value(key))
            .and_then(|object| object.array_value(last));
        let is_ours = |element: &jsonc_parser::cst::CstNode| {
            element.as_string_lit().and_then(|held| held.decoded_value().ok()).as_ref() == Some(value)
        };
        array.iter().flat_map(|array| array.elements()).filter(is_ours).for_each(jsonc_parser::cst::CstNode::remove);
    }
    Ok(root.to_string())
}
