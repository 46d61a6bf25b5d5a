//! Puts the viewer's files and the data together as one HTML file.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use include_dir::{Dir, include_dir};
use sha2::{Digest, Sha256};

use super::Data;

const PAGE: &str = include_str!("../../../viewer/page.html");
static SCRIPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/viewer/script");
static STYLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/viewer/style");

pub fn render(data: &Data) -> Result<Vec<u8>> {
    let mut script = String::new();
    add_module("main.js", &mut Vec::new(), &mut script)?;
    let mut styles: Vec<_> = STYLES.files().collect();
    styles.sort_by_key(|file| file.path());
    let style = styles.iter().filter_map(|file| file.contents_utf8()).collect::<String>().replace('\r', "");
    // Only this script and this style may run, nothing may be fetched, and no text may become HTML.
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
        fingerprint(&script),
        fingerprint(&style)
    );
    let page = PAGE
        .replace("{{policy}}", &policy)
        .replace("<!-- style -->", &format!("<style>{style}</style>"))
        .replace("<!-- script -->", &format!("<script type=\"module\">{script}</script>"));
    let (before, after) = page.split_once("<!-- data -->").context("the page has no place for its data")?;
    // With no `<`, no text can end the element that holds it.
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok([before, "<script type=\"application/json\" id=\"data\">", &json, "</script>", after].concat().into_bytes())
}

/// Appends a module after those that it imports. They come to share one scope, so a top-level name may be used only once.
fn add_module<'a>(name: &'a str, added: &mut Vec<&'a str>, script: &mut String) -> Result<()> {
    if added.contains(&name) {
        return Ok(());
    }
    added.push(name);
    let source = SCRIPTS.get_file(name).and_then(|file| file.contents_utf8());
    let mut body = String::new();
    let mut is_in_import = false;
    for line in source.with_context(|| format!("the viewer has no {name}"))?.lines() {
        is_in_import |= line.starts_with("import ");
        if !is_in_import {
            body.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
        } else if let Some((_, imported)) = line.split_once("from \"./") {
            add_module(imported.trim_end_matches("\";"), added, script)?;
            is_in_import = false;
        }
    }
    script.push_str(&body);
    Ok(())
}

fn fingerprint(source: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(source)))
}
